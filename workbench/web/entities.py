"""Search, and the page of an entity."""

from typing import Any

from starlette.responses import Response

from workbench.errors import GraphError, StoreUnavailable
from workbench.web import pictures
from workbench.web.visit import Visit

_PICTURE_CHOOSES_FROM = 300  # facts in each direction


def search(visit: Visit) -> Response:
    paging, found = visit.paging(20), None
    query, kind = visit.query.get("q", "").strip(), visit.query.get("type")
    if query or kind:
        found = visit.bench.search_entities(
            query or None, types=[kind] if kind else [], limit=paging.size, offset=paging.offset
        )
        visit.heard(found)
    types = sorted(row["label"] for row in visit.bench.catalog().entity_types)
    return visit.page("search", found=found, types=types, paging=paging)


def show(visit: Visit) -> Response:
    bench, key, as_of = visit.bench, visit.query.get("key", ""), visit.query.get("as_of")
    if not key:
        return search(visit)
    try:
        entity = visit.heard(bench.show(key, as_of=as_of, limit=1))
    except StoreUnavailable:
        raise
    except GraphError as error:
        if error.code != "not_found":
            raise
        # One that was retracted still has a past. For a key that never was, this raises too.
        return visit.page("gone", error, key=key, **_changes(visit, key))

    key, paging, events = entity.key, visit.paging(20), visit.paging(10, "events")
    predicate = visit.query.get("predicate")
    # `show` has just brought the index up to date.
    asked: dict[str, Any] = {"depth": 1, "detail": "full", "as_of": as_of, "refresh": False}
    asked["predicates"] = [predicate] if predicate else []
    facts = bench.neighborhood(
        key,
        direction=visit.query.get("direction", "both"),
        limit=paging.size,
        offset=paging.offset,
        **asked,
    )
    sides = [
        (
            bench.neighborhood(key, direction=side, limit=_PICTURE_CHOOSES_FROM, **asked),
            visit.link(direction=side, page=None) + "#facts",
        )
        for side in ("in", "out")
    ]
    happened = bench.read(
        "timeline",
        scope=[f"key:{key}"],
        as_of=as_of,
        limit=events.size,
        offset=events.offset,
        refresh=False,
    )
    return visit.page(
        "entity",
        entity=entity,
        facts=visit.heard(facts),
        paging=paging,
        directions=[
            ("both", "All", None),
            ("in", "Incoming", sides[0][0].total),
            ("out", "Outgoing", sides[1][0].total),
        ],
        picture=pictures.of_entity(key, sides),
        predicates=sorted(row["name"] for row in bench.catalog().predicates),
        happened=visit.heard(happened),
        events=events,
        **_changes(visit, key),
    )


def _changes(visit: Visit, key: str) -> dict[str, Any]:
    paging = visit.paging(20, "changes")
    found = visit.bench.history(entity=key, limit=paging.size, offset=paging.offset)
    return {"history": visit.heard(found), "changes": paging}

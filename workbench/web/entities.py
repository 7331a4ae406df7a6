"""Search, and the page of an entity."""

from typing import Any

from starlette.responses import Response

from workbench.errors import GraphError, StoreUnavailable
from workbench.web import pictures
from workbench.web.request import Request

_PICTURE_CHOOSES_FROM = 300  # facts in each direction


def search(request: Request) -> Response:
    paging, found = request.paging(20), None
    query, kind = request.query.get("q", "").strip(), request.query.get("type")
    if query or kind:
        found = request.bench.search_entities(
            query or None, types=[kind] if kind else [], limit=paging.size, offset=paging.offset
        )
        request.with_warnings(found)
    types = sorted(row["label"] for row in request.bench.catalog().entity_types)
    return request.page("search", found=found, types=types, paging=paging)


def show(request: Request) -> Response:
    bench, key, as_of = request.bench, request.query.get("key", ""), request.query.get("as_of")
    if not key:
        return search(request)
    try:
        entity = request.with_warnings(bench.show(key, as_of=as_of, limit=1))
    except StoreUnavailable:
        raise
    except GraphError as error:
        if error.code != "not_found":
            raise
        # One that was retracted still has a past. For a key that never was, this raises too.
        return request.page("gone", error, key=key, **_changes(request, key))

    key, paging, events = entity.key, request.paging(20), request.paging(10, "events")
    predicate = request.query.get("predicate")
    # `show` has just brought the index up to date.
    asked: dict[str, Any] = {"depth": 1, "detail": "full", "as_of": as_of, "refresh": False}
    asked["predicates"] = [predicate] if predicate else []
    facts = bench.neighborhood(
        key,
        direction=request.query.get("direction", "both"),
        limit=paging.size,
        offset=paging.offset,
        **asked,
    )
    sides = {
        side: bench.neighborhood(key, direction=side, limit=_PICTURE_CHOOSES_FROM, **asked)
        for side in ("in", "out")
    }
    links = {side: request.link(direction=side, page=None) + "#facts" for side in sides}
    happened = bench.read(
        "timeline",
        scope=[f"key:{key}"],
        as_of=as_of,
        limit=events.size,
        offset=events.offset,
        refresh=False,
    )
    return request.page(
        "entity",
        entity=entity,
        facts=request.with_warnings(facts),
        paging=paging,
        directions=[
            ("both", "All", None),
            ("in", "Incoming", sides["in"].total),
            ("out", "Outgoing", sides["out"].total),
        ],
        picture=pictures.of_entity(key, sides.values(), links),
        predicates=sorted(row["name"] for row in bench.catalog().predicates),
        happened=request.with_warnings(happened),
        events=events,
        **_changes(request, key),
    )


def _changes(request: Request, key: str) -> dict[str, Any]:
    paging = request.paging(20, "changes")
    found = request.bench.history(entity=key, limit=paging.size, offset=paging.offset)
    return {"history": request.with_warnings(found), "changes": paging}

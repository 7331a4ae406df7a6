"""Search, and the page of an entity."""

from datetime import UTC, datetime
from typing import Any

from starlette.responses import Response

from ontology.keys import CODE
from plans.times import parse_instant, shift
from workbench.errors import GraphError, StoreUnavailable, bad
from workbench.web import claims, pictures
from workbench.web.request import Request
from workbench.web.text import is_retired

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
    bench, key, as_of = request.bench, request.query.get("key", ""), _true_on(request)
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
    known, rules = None, request.paging(20, "rules")
    if key.startswith(CODE):
        known = bench.knowledge(
            key, as_of=as_of, limit=rules.size, offset=rules.offset, refresh=False
        )
        request.with_warnings(known)
    states = {one["key"]: one["properties"].get("state") for one in facts.nodes or ()}
    return request.page(
        "entity",
        entity=entity,
        as_of=as_of,
        known=known,
        rules=rules,
        retired={name: state for name, state in states.items() if is_retired(state)},
        merges=[(one, shift(one.at, -1e-6)) for one in entity.merges],
        facts=request.with_warnings(facts),
        paging=paging,
        directions=[
            ("both", "All", None),
            ("in", "Incoming", sides["in"].total),
            ("out", "Outgoing", sides["out"].total),
        ],
        picture=pictures.of_entity(key, sides.values(), links, as_of),
        predicates=claims.predicate_names(request),
        happened=request.with_warnings(happened),
        events=events,
        **_changes(request, key),
    )


def _true_on(request: Request) -> str | None:
    """Return the moment to read at, or None for now. A date alone means the end of that day."""
    typed = request.query.get("as_of")
    if typed is None:
        return None
    try:
        moment = parse_instant(typed)
    except ValueError as error:
        raise bad(f"{error}.") from None
    if ":" in typed:
        return moment
    # Dates are in UTC, but the reviewer's own today may be the day before or after.
    now = datetime.now(UTC)
    is_today = moment[:10] in (now.date().isoformat(), now.astimezone().date().isoformat())
    return None if is_today else f"{moment[:10]}T23:59:59.999999Z"


def _changes(request: Request, key: str) -> dict[str, Any]:
    paging = request.paging(20, "changes")
    found = request.bench.history(entity=key, limit=paging.size, offset=paging.offset)
    return {"history": request.with_warnings(found), "changes": paging}

"""The inbox, turning an item into a fact, and settling it."""

import os
from contextlib import suppress

from starlette.responses import RedirectResponse, Response

from inbox.item import OPEN
from ontology.records import RECORD_TYPES
from workbench.errors import GraphError, bad
from workbench.results.review import InboxItem
from workbench.web import claims, quality
from workbench.web.outcomes import to_plan
from workbench.web.request import Request
from workbench.web.text import item_url

_TABS = ("open", "applied", "rejected", "closed")
_RECORDS = {
    "note": "A note",
    "decision": "A decision",
    "policy": "A policy",
    "bug_pattern": "A bug",
}


def listing(request: Request) -> Response:
    bench, paging, status = request.bench, request.paging(25), request.query.get("status", "open")
    found = request.with_warnings(
        bench.inbox_list(status=status, limit=paging.size, offset=paging.offset)
    )
    tabs = [(name, name.title(), bench.inbox_list(status=name, limit=1).total) for name in _TABS]
    return request.page("inbox", found=found, status=status, tabs=tabs, paging=paging)


def show(request: Request) -> Response:
    (item,) = request.with_warnings(request.bench.inbox_show(request.id)).items
    is_open, plan = item.status in OPEN, None
    if item.linked_plan_id:
        with suppress(GraphError):  # a dead plan may have been pruned
            plan = request.bench.plan(item.linked_plan_id, limit=1)
    return request.page(
        "item",
        item=item,
        is_open=is_open,
        plan=plan,
        finding_id=item.finding_id,
        finding=quality.find(request, item.finding_id) if item.finding_id and is_open else None,
        records=_RECORDS,
        predicates=claims.predicate_names(request),
    )


def _open_item(request: Request) -> InboxItem:
    (item,) = request.bench.inbox_show(request.id).items
    if item.status not in OPEN:
        raise GraphError("inbox_item_closed", f"{item.closed_by} has settled this item already.")
    return item


def propose(request: Request) -> Response:
    payload = _open_item(request).payload or {}
    return to_plan(request, lambda: request.bench.propose(payload))


def record(request: Request) -> Response:
    """Write the item as a note or a bug, or propose it as a rule."""
    item, form = _open_item(request), request.form
    kind = form.get("type", "")
    summary, why = form.edited("summary", item.summary), form.edited("why", item.details)
    if kind not in _RECORDS or not summary:
        raise bad("Say what is true, and what kind of thing it is.")
    if kind == "decision" and not why:
        raise bad("A decision needs its rationale: say why.")
    needs = RECORD_TYPES[kind].needs if kind in RECORD_TYPES else ()
    details = dict.fromkeys(needs, "general") | {"rationale": why}
    scope = [_scope(request, place) for place in form.lines("places")]
    evidence = form.lines("evidence")
    return to_plan(
        request,
        lambda: request.bench.record(
            kind, summary, scope=scope, details=details, evidence=evidence, verify=True
        ),
    )


def _scope(request: Request, place: str) -> str:
    """Return the scope for a typed place. With no `kind:` before it, it is a path that exists."""
    if ":" in place:
        return place
    # A record may be written at once, and the warning on a mistyped path would come too late.
    if not os.path.lexists(request.bench.root / place.partition("#")[0]):
        raise bad(f"There is no file or folder {place}. If it is yet to come, write path:{place}.")
    return f"path:{place}"


def state_fact(request: Request) -> Response:
    """Propose the item as a fact between two entities, on the word of the person who agrees."""
    item, names = _open_item(request), ("subject", "predicate", "object")
    op = {
        "op": "assert_claim",
        **{name: request.form.get(name, "").strip() or None for name in names},
        "description": request.form.edited("description", item.summary),
        "truth": "user_decision",
        "evidence": request.form.lines("evidence"),
    }
    return to_plan(request, lambda: request.bench.propose([op]))


def settle(request: Request) -> Response:
    bench, form, by = request.bench, request.form, request.by
    plan, reason = (form.get(name, "").strip() or None for name in ("plan", "reason"))
    match form.get("verdict"):
        case "claim":
            bench.inbox_claim(request.id, by=by)
        case "applied":
            bench.inbox_mark_applied(request.id, by=by, plan=plan)
        case "rejected":
            bench.inbox_mark_rejected(request.id, by=by, reason=reason or "")
        case "closed":
            bench.inbox_close(request.id, by=by, plan=plan, reason=reason)
        case _:
            raise bad("Choose what to do with the item.")
    return RedirectResponse(item_url(request.id), 303)

"""The inbox, and settling an item."""

from starlette.responses import RedirectResponse, Response

from inbox.item import OPEN
from workbench.errors import GraphError
from workbench.web.text import item_url
from workbench.web.visit import Visit

_TABS = ("open", "applied", "rejected", "closed")


def listing(visit: Visit) -> Response:
    bench, paging, status = visit.bench, visit.paging(25), visit.query.get("status", "open")
    found = visit.heard(bench.inbox_list(status=status, limit=paging.size, offset=paging.offset))
    tabs = [(name, name.title(), bench.inbox_list(status=name, limit=1).total) for name in _TABS]
    return visit.page("inbox", found=found, status=status, tabs=tabs, paging=paging)


def show(visit: Visit, error: GraphError | None = None) -> Response:
    found = visit.heard(visit.bench.inbox_show(visit.id))
    (item,) = found.items
    return visit.page(
        "item",
        error,
        found=found,
        item=item,
        is_open=item.status in OPEN,
        plan_id=visit.console.proposed_for.get(item.item_id),
    )


def settle(visit: Visit) -> Response:
    bench, form = visit.bench, visit.form
    by, verdict = form.get("by", ""), form.get("verdict")
    plan, reason = (form.get(name, "").strip() or None for name in ("plan", "reason"))
    try:
        if verdict == "claim":
            bench.inbox_claim(visit.id, by=by)
        elif verdict == "applied":
            bench.inbox_mark_applied(visit.id, by=by, plan=plan)
        elif verdict == "rejected":
            bench.inbox_mark_rejected(visit.id, by=by, reason=reason or "")
        elif verdict == "closed":
            bench.inbox_close(visit.id, by=by, plan=plan, reason=reason)
        else:
            raise GraphError("validation_error", "Choose what to do with the item.")
    except GraphError as error:
        return show(visit, error)
    visit.console.reviewer = by.strip()
    return RedirectResponse(item_url(visit.id), 303)

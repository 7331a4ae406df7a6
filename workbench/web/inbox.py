"""The inbox, and settling an item."""

from starlette.responses import RedirectResponse, Response

from inbox.item import OPEN
from workbench.errors import GraphError, bad
from workbench.web.request import Request
from workbench.web.text import item_url

_TABS = ("open", "applied", "rejected", "closed")


def listing(request: Request) -> Response:
    bench, paging, status = request.bench, request.paging(25), request.query.get("status", "open")
    found = request.with_warnings(
        bench.inbox_list(status=status, limit=paging.size, offset=paging.offset)
    )
    tabs = [(name, name.title(), bench.inbox_list(status=name, limit=1).total) for name in _TABS]
    return request.page("inbox", found=found, status=status, tabs=tabs, paging=paging)


def show(request: Request, error: GraphError | None = None) -> Response:
    found = request.with_warnings(request.bench.inbox_show(request.id))
    (item,) = found.items
    return request.page(
        "item",
        error,
        found=found,
        item=item,
        is_open=item.status in OPEN,
        plan_id=request.console.proposed_for.get(item.item_id),
    )


def settle(request: Request) -> Response:
    bench, form = request.bench, request.form
    by, verdict = form.get("by", ""), form.get("verdict")
    plan, reason = (form.get(name, "").strip() or None for name in ("plan", "reason"))
    try:
        if verdict == "claim":
            bench.inbox_claim(request.id, by=by)
        elif verdict == "applied":
            bench.inbox_mark_applied(request.id, by=by, plan=plan)
        elif verdict == "rejected":
            bench.inbox_mark_rejected(request.id, by=by, reason=reason or "")
        elif verdict == "closed":
            bench.inbox_close(request.id, by=by, plan=plan, reason=reason)
        else:
            raise bad("Choose what to do with the item.")
    except GraphError as error:
        return show(request, error)
    request.console.reviewer = by.strip()
    return RedirectResponse(item_url(request.id), 303)

"""What the forms that make a plan have in common: who approves, and where they lead."""

from collections.abc import Callable
from typing import Any

from starlette.responses import RedirectResponse, Response

from workbench.errors import GraphError
from workbench.results.base import Model
from workbench.results.plan import Plan, as_message
from workbench.web.request import Receipt, Request
from workbench.web.steps import Step
from workbench.web.text import checksum, plan_url


def to_plan(request: Request, make: Callable[[], Plan], back: Step | None = None) -> Response:
    """Make a plan and lead to its page. The inbox item that it was made for, if any, is linked."""
    if item_id := request.form.get("item") or request.query.get("item"):
        request.bench.inbox_show(item_id)  # an unknown one is refused before anything is done
    try:
        plan = make()
    except GraphError as error:
        if isinstance(error.detail, Plan) and error.detail.status == "invalid":
            # The person wrote no payload, so the numbers of its ops would only puzzle.
            issue = error.detail.issues[0].model_copy(update={"op_index": None, "field": None})
            raise GraphError(error.code, as_message(issue)) from None
        raise
    if plan.mutation_id:
        receipt = Receipt(plan.outcome, plan.verification, plan.warnings)
        request.console.receipts[plan.plan_id] = receipt
    if back:
        request.console.ways_back[plan.plan_id] = back
    if item_id:
        try:
            request.bench.inbox_link(item_id, plan=plan.plan_id)
        except GraphError as error:
            # Someone settled the item meanwhile. The plan stands, so its page must be shown.
            if error.code != "inbox_item_closed":
                raise
    return RedirectResponse(plan_url(plan.plan_id), 303)


def approver(request: Request) -> dict[str, Any]:
    """Return the arguments that approve a plan as it is made, or none if the console cannot sign."""
    if request.signing.obstacle:
        return {}
    return {"by": request.by, "signing_key": request.console.key}


def check_unchanged(request: Request, name: str, shown: Model) -> None:
    """Refuse a form that would approve something other than what its page showed."""
    if request.form.get(f"seen:{name}") != checksum(shown):
        message = f"The {name} changed while you were looking at it, so nothing was done."
        raise GraphError("conflict", f"{message} This is how it is now.")

"""The queue, the history, one plan, and the verdicts on it."""

import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import cast

from starlette.responses import RedirectResponse, Response

from ontology.keys import CODE
from plans.plan import OPEN
from workbench.errors import GraphError
from workbench.results.changes import tone
from workbench.results.plan import Change, Plan
from workbench.results.reading import ClaimPayload
from workbench.web import diff, pictures
from workbench.web.request import Receipt, Request
from workbench.web.text import plan_url

QUEUE = {"review_required": "Waiting", "approved": "Approved", "validated": "Low risk"}
HISTORY = {
    "committed": "Committed",
    "abandoned": "Rejected",
    "conflict": "In conflict",
    "expired": "Expired",
    "invalid": "Invalid",
}
_PLANS_A_PAGE, _CHANGES_A_PAGE = 20, 100


def listing(section: str, tabs: dict[str, str], request: Request) -> Response:
    bench, paging = request.bench, request.paging(_PLANS_A_PAGE)
    status = request.query.get("status", next(iter(tabs)))
    found = request.with_warnings(
        bench.plans(status=status, limit=paging.size, offset=paging.offset)
    )
    plans = [bench.plan(row.plan_id, limit=sys.maxsize) for row in found.plans]
    return request.page(
        "plans",
        section=section,
        status=status,
        tabs=[(name, tabs[name], bench.plans(status=name, limit=1).total) for name in tabs],
        rows=[
            (plan, diff.headline(plan, row.summary), _tally(plan))
            for plan, row in zip(plans, found.plans, strict=True)
        ],
        total=found.total,
        paging=paging,
    )


def _tally(plan: Plan) -> list[tuple[str, str, int]]:
    totals = Counter(map(tone, plan.changes))
    return [(name, sign, totals[name]) for name, sign in diff.SIGNS.items() if totals[name]]


def show_commit(request: Request) -> Response:
    """Lead from a commit's id to the page of its plan."""
    entries = request.bench.history(mutation=request.id, limit=1).entries
    return RedirectResponse(plan_url(entries[0].plan_id), 303)


def show(request: Request) -> Response:
    console, paging = request.console, request.paging(_CHANGES_A_PAGE)
    plan = request.with_warnings(request.bench.plan(request.id, limit=sys.maxsize))
    if receipt := console.receipts.get(plan.plan_id):
        request.warnings += receipt.warnings
    # An entity that is only mentioned leaves nothing to judge.
    changes = sorted(plan.changes, key=lambda one: one.action == "add" and not one.after)
    changes = changes[paging.offset :][: paging.size]
    # What a plan would create has no page until it is committed. Code has one from the index.
    added = {one.key or "" for one in plan.changes if (one.kind, one.action) == ("entity", "add")}
    unborn = set() if plan.mutation_id else {key for key in added if not key.startswith(CODE)}
    waiting = request.bench.plans(status="review_required", limit=2).plans
    return request.page(
        "plan",
        plan=plan,
        is_open=plan.status in OPEN,
        title=diff.headline(plan, "A plan with no changes"),
        tally=_tally(plan),
        cards=[diff.card(change) for change in changes],
        unborn=unborn,
        drawing=pictures.of_plan(request.bench, plan, unborn) if paging.number == 1 else None,
        paging=paging,
        receipt=receipt,
        reverted=_plan_of(request, plan.reverts) if plan.reverts else None,
        descriptions={} if plan.mutation_id else _descriptions(request, changes),
        next_plan=next((row for row in waiting if row.plan_id != plan.plan_id), None),
    )


def _plan_of(request: Request, mutation_id: str) -> str | None:
    # An import may have brought a revert without the commit that it undoes.
    with suppress(GraphError):
        return request.bench.history(mutation=mutation_id, limit=1).entries[0].plan_id
    return None


def _descriptions(request: Request, changes: list[Change]) -> dict[str, str | None]:
    """Look up the descriptions of restated claims, as a change lists only what differs."""
    found = {}
    for one in changes:
        is_kept = (
            one.before is not None and not one.unchanged and "description" not in (one.after or {})
        )
        if one.kind == "claim" and one.key and is_kept and tone(one) != "remove":
            entries = request.bench.history(claim=one.key).entries
            claims = (cast(ClaimPayload, row.payload) for row in entries if row.kind == "claim")
            found[one.key] = next((claim["description"] for claim in claims), None)
    return found


def approve(request: Request) -> Response:
    """Approve, commit and verify. For a plan that is committed, that is only to verify."""
    bench, digest = request.bench, request.form.get("digest", "")  # None would approve anything
    try:
        bench.approve(request.id, by=request.by, digest=digest, key=request.console.key)
    except GraphError as error:
        if error.code != "already_committed":
            raise
    done = bench.commit(request.id, verify=True)
    request.console.receipts[done.plan_id] = Receipt(done.outcome, done.verification, done.warnings)
    return RedirectResponse(plan_url(done.plan_id), 303)


def reject(request: Request) -> Response:
    plan = request.bench.reject(request.id, by=request.by, reason=request.form.get("reason", ""))
    return RedirectResponse(plan_url(plan.plan_id), 303)


def revert(request: Request) -> Response:
    mutation, reason = request.form.get("mutation", ""), request.form.get("reason", "").strip()
    return _proposed(request, lambda: request.bench.revert(mutation, reason=reason or None))


def _proposed(request: Request, make: Callable[[], Plan]) -> Response:
    try:
        plan = make()
    except GraphError as error:
        if not isinstance(error.detail, Plan):
            raise
        plan = error.detail  # it is stored, and its page lists all that is in its way
    return RedirectResponse(plan_url(plan.plan_id), 303)

"""One plan, and the verdicts on it."""

import re
import sys
from contextlib import suppress
from typing import cast

from starlette.responses import RedirectResponse, Response

from ontology.keys import CODE
from plans.plan import DEAD, OPEN
from workbench.errors import GraphError, bad
from workbench.results.changes import tone
from workbench.results.command import Command, Message
from workbench.results.plan import Change, Plan
from workbench.results.reading import ClaimPayload, HistoryEntry
from workbench.web import conflicts, diff, pictures, queue
from workbench.web.outcomes import to_plan
from workbench.web.request import Receipt, Request
from workbench.web.text import plan_url

_CHANGES_A_PAGE, _MOST_LATER_COMMITS = 100, 5
# The page shows the first two in full, and the last is advice on writing a payload.
_UNSHOWN_WARNINGS = ("conflict", "stale_evidence", "missing_expected_entity_version")


def show_commit(request: Request) -> Response:
    """Lead from a commit's id to the page of its plan."""
    entries = request.bench.history(mutation=request.id, limit=1).entries
    return RedirectResponse(plan_url(entries[0].plan_id), 303)


def show(request: Request) -> Response:
    console, paging = request.console, request.paging(_CHANGES_A_PAGE)
    plan = request.bench.plan(request.id, limit=sys.maxsize, diffs=True)
    request.warnings += [
        one
        for one in plan.warnings
        if not (isinstance(one, Message) and one.code in _UNSHOWN_WARNINGS)
    ]
    if receipt := console.receipts.get(plan.plan_id):
        request.warnings += receipt.warnings
    changes = diff.in_reading_order(plan)[paging.offset :][: paging.size]
    # What a plan would create has no page until it is committed. Code has one from the index.
    added = {one.key or "" for one in plan.changes if (one.kind, one.action) == ("entity", "add")}
    unborn = set() if plan.mutation_id else {key for key in added if not key.startswith(CODE)}
    filters = queue.filters(request)
    refused = request.error.detail if request.error else None
    return request.page(
        "plan",
        plan=plan,
        is_open=plan.status in OPEN,
        headline=diff.headline(plan, "A plan with no changes"),
        groups=diff.groups(plan, changes),
        listed=len(changes),
        can_amend=plan.status in OPEN and len({one.op_index for one in plan.changes}) > 1,
        conflicts=conflicts.explain(plan),
        problems=conflicts.other_problems(plan),
        later=_later_commits(request, plan),
        # Then the page itself says why, and the error's message would only repeat that.
        is_dead_end=isinstance(refused, Plan)
        and refused.plan_id == plan.plan_id
        and refused.status in DEAD,
        place=request.bench.plan_queue(plan.plan_id, **filters),
        filters=filters,
        terminal=_in_the_terminal(request, plan),
        unborn=unborn,
        drawing=pictures.of_plan(request.bench, plan, unborn) if paging.number == 1 else None,
        paging=paging,
        receipt=receipt,
        reverted=_plan_of(request, plan.reverts) if plan.reverts else None,
        descriptions={} if plan.mutation_id else _descriptions(request, changes),
    )


def _in_the_terminal(request: Request, plan: Plan) -> str:
    """Return the command that reviews a plan where a key's passphrase can be asked for."""
    pot, key = request.bench.pot, request.console.key
    words = ["review", plan.plan_id, *(("--key", key) if key else ())]
    return Command.of(*words, pot=None if pot == "default" else pot)


def _later_commits(request: Request, plan: Plan) -> list[HistoryEntry]:
    """Return the latest commits that touched the entities in a plan's conflicts."""
    found: dict[str, HistoryEntry] = {}
    keys = dict.fromkeys(one.key for one in plan.conflicts or () if one.key)
    for key in list(keys)[:_MOST_LATER_COMMITS]:
        with suppress(GraphError):  # a risk may have risen over an entity that is not stored
            entries = request.bench.history(entity=key, since=plan.created_at).entries
            found |= {one.plan_id: one for one in entries if one.kind == "plan" and one.mutation_id}
    latest = sorted(found.values(), key=lambda one: one.occurred_at, reverse=True)
    return latest[:_MOST_LATER_COMMITS]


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
    if request.form.ticked("drop"):
        raise bad(
            "You ticked changes to leave out, and approving would commit them too. "
            "Leave them out first, or clear the ticks."
        )
    try:
        bench.approve(request.id, by=request.by, digest=digest, key=request.console.key)
    except GraphError as error:
        if error.code != "already_committed":
            raise
    done = bench.commit(request.id, verify=True)
    request.console.receipts[done.plan_id] = Receipt(done.outcome, done.verification, done.warnings)
    return _go_to(request, done)


def reject(request: Request) -> Response:
    plan = request.bench.reject(request.id, by=request.by, reason=request.form.get("reason", ""))
    return _go_to(request, plan)


def amend(request: Request) -> Response:
    """Leave the ticked ops out, and show what is left for approval."""
    ticked = request.form.ticked("drop")
    if not ticked or not all(re.fullmatch("[0-9]{1,9}", one) for one in ticked):
        raise bad("Tick the changes to leave out.")
    drop, reason = list(map(int, ticked)), request.form.get("reason", "")
    return _go_to(request, request.bench.amend(request.id, drop=drop, by=request.by, reason=reason))


def _go_to(request: Request, plan: Plan) -> Response:
    return RedirectResponse(plan_url(plan.plan_id, queue.filters(request)), 303)


def revert(request: Request) -> Response:
    mutation, reason = request.form.get("mutation", ""), request.form.get("reason", "").strip()
    plan = request.bench.revert(mutation, reason=reason or None)
    return RedirectResponse(plan_url(plan.plan_id), 303)


def propose(request: Request) -> Response:
    """Propose the payload that a form holds. No page sends one, but the first release had this."""
    return to_plan(request, lambda: request.bench.propose(request.form.get("payload", "")))

"""Commands for the people who judge plans."""

import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from plans.plan import OPEN
from plans.times import brief
from workbench.cli.command import Call, DryRun, Limit, Offset, PlanId, argument, option
from workbench.cli.plan_text import commit_lines, plan_lines, problem_lines
from workbench.cli.terminal import Line, more, write
from workbench.errors import GraphError, StoreUnavailable
from workbench.results.plan import Plan
from workbench.results.review import PlanList, Pruned
from workbench.results.wording import clipped, count

By = Annotated[str, option("The reviewer's name.", metavar="NAME")]


def plans_list(
    call: Call,
    status: Annotated[str | None, option("Such as review_required.")] = None,
    risk: Annotated[str | None, option("Only this risk.", metavar="low|medium|high")] = None,
    proposer: Annotated[str | None, option("Only this proposer's.", metavar="NAME")] = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> None:
    """List plans, newest first."""
    call.reply(
        call.bench.plans(status=status, risk=risk, proposer=proposer, limit=limit, offset=offset),
        _list_lines,
    )


def plans_show(
    call: Call,
    plan_id: PlanId,
    limit: Annotated[int, option("List at most this many changes.")] = 200,
) -> None:
    """Print a plan as a diff, with the text that it cites."""
    call.reply(call.bench.plan(plan_id, limit=limit), plan_lines)


def plans_prune(call: Call, dry_run: DryRun = False) -> None:
    """Drop invalid, conflicting, expired and rejected plans. Committed ones stay."""
    call.reply(call.bench.prune_plans(dry_run=dry_run), _pruned_lines)


def approve(
    call: Call,
    plan_id: PlanId,
    by: By,
    digest: Annotated[str | None, option("Approve only if the plan has this digest.")] = None,
) -> None:
    """Approve a plan, so that it can be committed."""
    call.render_detail = problem_lines
    call.reply(call.bench.approve(plan_id, by=by, digest=digest), _verdict_lines)


def reject(
    call: Call, plan_id: PlanId, by: By, reason: Annotated[str, option("Why, for the proposer.")]
) -> None:
    """Abandon an open plan."""
    call.reply(call.bench.reject(plan_id, by=by, reason=reason), _verdict_lines)


def review(
    call: Call,
    plan_id: Annotated[str | None, argument("Only this plan.", "[PLAN_ID]")] = None,
    by: Annotated[
        str | None, option("Your name. It is asked for if not given.", metavar="NAME")
    ] = None,
) -> None:
    """Walk through the waiting plans, oldest first: approve and commit, reject, or skip."""
    if call.json:
        message = "`review` is a dialogue. Programs use `plans list`, `plans show`, `approve` and `reject`."
        raise GraphError("usage_error", message)
    waiting = [plan_id] if plan_id else _waiting(call)
    for number, one in enumerate(waiting, 1):
        # A reviewer must be able to see all that an approval covers.
        plan = call.bench.plan(one, limit=sys.maxsize)
        write([(f"Plan {number} of {len(waiting)}", "cyan"), *plan_lines(plan)])
        write((f"warning: {warning}", "yellow") for warning in plan.warnings)
        if plan.status not in OPEN:
            continue
        answer = _ask(["approve and commit"] * plan.committable + ["reject", "skip", "quit"])
        if answer == "q":
            break
        if answer != "s":
            by = by or call.settings["actor"] or typer.prompt("Your name")
            _decide(call, plan, answer, by)
        write([""])
    left = call.bench.plans(status="review_required", limit=1)
    write(
        [
            f"Waiting for review: {count(left.total, 'plan')}.",
            f"Next: {left.recommended_next_action}",
        ]
    )


def _waiting(call: Call) -> list[str]:
    found: list[str] = []
    while page := call.bench.plans(status="review_required", limit=1000, offset=len(found)).plans:
        found += [plan.plan_id for plan in page]
    return found[::-1]


def _ask(choices: list[str]) -> str:
    question = ", ".join(f"[{choice[0]}]{choice[1:]}" for choice in choices)
    while True:
        try:
            answer = typer.prompt(question, default="s").strip().lower()
        except typer.Abort:
            write([""])
            return "q"
        for choice in choices:
            if answer and choice.startswith(answer):
                return choice[0]


def _decide(call: Call, plan: Plan, answer: str, by: str) -> None:
    try:
        if answer == "r":
            write(
                _verdict_lines(
                    call.bench.reject(plan.plan_id, by=by, reason=typer.prompt("Reason"))
                )
            )
            return
        call.bench.approve(plan.plan_id, by=by, digest=plan.digest)
        done = call.bench.commit(plan.plan_id, verify=True)
        write(commit_lines(done))
        if shortfall := done._shortfall():
            write([(f"degraded: {shortfall}", "red")])
            call.exit_code = 3
    except StoreUnavailable:
        raise
    except GraphError as error:
        write([(f"error: {error.message}", "red")])
        call.exit_code = call.exit_code or 1


def _list_lines(result: PlanList) -> Iterator[Line]:
    yield count(result.total, "plan")
    for plan in result.plans:
        is_stuck = plan.status in OPEN and not plan.committable
        about = [
            plan.status.replace("_", " "),
            *[f"{plan.risk} risk"] * bool(plan.risk),
            f"by {plan.proposer}",
        ]
        yield (
            f"{plan.plan_id}  {', '.join(about)}, {brief(plan.created_at)}"
            + "  (can no longer commit)" * is_stuck
        )
        yield f"    {clipped(plan.summary)}", "dim"
    yield from more(len(result.plans), result.total)


def _verdict_lines(plan: Plan) -> Iterator[Line]:
    if plan.rejection:
        yield f"{plan.plan_id} is rejected. Nothing was written."
    elif plan.approval:
        yield f"{plan.plan_id} is approved by {plan.approval.approved_by}. It is not committed yet."


def _pruned_lines(result: Pruned) -> Iterator[Line]:
    kinds = ", ".join(f"{number} {status}" for status, number in result.by_status.items())
    yield f"{'Would drop' if result.dry_run else 'Dropped'} {count(result.pruned, 'dead plan')}" + (
        f": {kinds}." if kinds else "."
    )

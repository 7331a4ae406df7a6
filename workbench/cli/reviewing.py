"""Commands for the people who judge plans."""

from collections.abc import Iterator
from typing import Annotated, Any

from plans.plan import OPEN
from plans.text import clip_line
from plans.times import format_time
from workbench.api import Workbench
from workbench.cli.command import Call
from workbench.cli.flags import argument, flags_of, method_command, option
from workbench.cli.plan_text import plan_lines, problem_lines
from workbench.cli.terminal import Line, more
from workbench.errors import GraphError
from workbench.results.plan import Plan
from workbench.results.review import Countersigned, PlanList, Pruned
from workbench.results.wording import count


def _countersigned_lines(result: Countersigned) -> Iterator[Line]:
    if result.countersigned:
        signed = count(len(result.countersigned), "commit")
        yield f"Countersigned {signed}, in {result.mutation_id}.", "green"
    yield f"Without a signer's word: {count(result.total, 'risky commit')}."
    for commit in result.unsigned:
        yield f"{commit.mutation_id}  {commit.risk} risk, by {commit.proposer}, {format_time(commit.at)}"
        yield f"    {clip_line(commit.summary)}"
        yield f"    {commit.cause}; see `graph plans show {commit.plan_id}`", "dim"
    yield from more(len(result.unsigned), result.total, "the rest is listed once these are signed")


def _list_lines(result: PlanList) -> Iterator[Line]:
    yield count(result.total, "plan")
    for plan in result.plans:
        is_stuck = plan.status in OPEN and not plan.committable
        status, risk = plan.status.replace("_", " "), f", {plan.risk} risk" if plan.risk else ""
        stuck = "  (can no longer commit)" if is_stuck else ""
        yield f"{plan.plan_id}  {status}{risk}, by {plan.proposer}, {format_time(plan.created_at)}{stuck}"
        yield f"    {clip_line(plan.summary)}", "dim"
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


_KEY = option(
    "--key", help="The SSH key to sign with. Default: git's user.signingkey.", metavar="FILE"
)

plans_list = method_command(Workbench.plans, _list_lines)
plans_prune = method_command(Workbench.prune_plans, _pruned_lines)
approve = method_command(Workbench.approve, _verdict_lines, refusal=problem_lines, key=_KEY)
reject = method_command(Workbench.reject, _verdict_lines)
confirm = method_command(
    Workbench.confirm,
    plan_lines,
    refusal=problem_lines,
    key=argument("KEY"),
    at=option(metavar="REF"),
    about=option(metavar="CODE"),
    signing_key=_KEY,
)
withdraw = method_command(
    Workbench.withdraw, plan_lines, refusal=problem_lines, key=argument("KEY"), signing_key=_KEY
)
dismiss = method_command(
    Workbench.dismiss,
    plan_lines,
    refusal=problem_lines,
    finding_id=argument("FINDING_ID"),
    signing_key=_KEY,
)
countersign = method_command(
    Workbench.countersign, _countersigned_lines, mutation_ids=argument("[MUTATION_ID]..."), key=_KEY
)


@flags_of(Workbench.plan, without=["diffs"])
def plans_show(call: Call, **flags: Any) -> None:
    plan = call.bench.plan(**flags)
    if flags["payload"] and not call.json:
        call.document({}, plan.payload, "graph propose --file PAYLOAD")
    else:
        call.reply(plan, plan_lines)


@flags_of(Workbench.amend)
def amend(
    call: Call,
    drop: Annotated[
        list[str], option(help="The ops to leave out, as 1 or 1,3.", metavar="OP_INDEX")
    ],
    more_ops: Annotated[list[str] | None, argument("[OP_INDEX]...", "More of them.")] = None,
    **flags: Any,
) -> None:
    from workbench.cli.review_dialogue import op_indexes

    indexes = op_indexes(" ".join([*drop, *(more_ops or ())]))
    call.reply(call.bench.amend(drop=indexes, **flags), plan_lines)


def review(
    call: Call,
    plan_id: Annotated[str | None, argument("[PLAN_ID]", "Only this plan.")] = None,
    by: Annotated[
        str | None, option(help="Your name. It is asked for if not given.", metavar="NAME")
    ] = None,
    key: Annotated[str | None, _KEY] = None,
    stale: Annotated[
        bool, option(help="Walk through the stale claims: keep, point elsewhere, retire, or skip.")
    ] = False,
) -> None:
    """Walk through the waiting plans, oldest first: approve, drop an op, reject, or skip."""
    from workbench.cli.review_dialogue import PlanDialogue
    from workbench.cli.stale_dialogue import StaleDialogue

    if call.json:
        instead = (
            "`quality stale-facts`, `confirm` and `withdraw`"
            if stale
            else "`plans list`, `plans show`, `approve` and `reject`"
        )
        raise GraphError("usage_error", f"`review` is a dialogue. Programs use {instead}.")
    if stale and plan_id:
        raise GraphError("usage_error", "--stale walks through claims, so it takes no plan.")
    if stale:
        StaleDialogue(call, by, key).run()
    else:
        PlanDialogue(call, by, key).run(plan_id)

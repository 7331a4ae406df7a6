"""Commands for the people who judge plans."""

from collections.abc import Iterator
from typing import Annotated

from plans.plan import OPEN
from plans.text import clip_line
from plans.times import brief
from workbench.cli.command import Call, DryRun, Limit, Offset, PlanId, argument, option
from workbench.cli.plan_text import plan_lines, problem_lines
from workbench.cli.terminal import Line, more
from workbench.errors import GraphError
from workbench.results.plan import Plan
from workbench.results.review import Countersigned, PlanList, Pruned
from workbench.results.wording import count

By = Annotated[str, option("The reviewer's name.", metavar="NAME")]
ByAtOnce = Annotated[str | None, option("Who approves and commits it at once.", metavar="NAME")]
Key = Annotated[
    str | None, option("The SSH key to sign with. Default: git's user.signingkey.", metavar="FILE")
]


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
    payload: Annotated[bool, option("Print its ops, fit for `propose`.", "--payload")] = False,
) -> None:
    """Print a plan as a diff, with the text that it cites."""
    plan = call.bench.plan(plan_id, limit=limit, payload=payload)
    if payload and not call.json:
        call.document({}, plan.payload, "graph propose --file PAYLOAD")
    else:
        call.reply(plan, plan_lines)


def plans_prune(call: Call, dry_run: DryRun = False) -> None:
    """Drop invalid, conflicting, expired and rejected plans. Committed ones stay."""
    call.reply(call.bench.prune_plans(dry_run=dry_run), _pruned_lines)


def approve(
    call: Call,
    plan_id: PlanId,
    by: By,
    digest: Annotated[str | None, option("Approve only if the plan has this digest.")] = None,
    key: Key = None,
) -> None:
    """Approve a plan, so that it can be committed."""
    call.render_detail = problem_lines
    call.reply(call.bench.approve(plan_id, by=by, digest=digest, key=key), _verdict_lines)


def reject(
    call: Call, plan_id: PlanId, by: By, reason: Annotated[str, option("Why, for the proposer.")]
) -> None:
    """Abandon an open plan."""
    call.reply(call.bench.reject(plan_id, by=by, reason=reason), _verdict_lines)


def amend(
    call: Call,
    plan_id: PlanId,
    drop: Annotated[list[str], option("The ops to leave out, as 1 or 1,3.", metavar="OP_INDEX")],
    more_ops: Annotated[list[str] | None, argument("More of them.", "[OP_INDEX]...")] = None,
    by: Annotated[str | None, option("The reviewer's name.", metavar="NAME")] = None,
    reason: Annotated[str | None, option("Why, for the proposer.")] = None,
) -> None:
    """Leave ops out of an open plan. It is rejected, and the rest becomes a new plan."""
    from workbench.cli.review_dialogue import op_indexes

    indexes = op_indexes(" ".join([*drop, *(more_ops or ())]))
    call.reply(call.bench.amend(plan_id, drop=indexes, by=by, reason=reason), plan_lines)


def withdraw(
    call: Call,
    target: Annotated[str, argument("A claim's key, or an entity's.", "KEY")],
    reason: Annotated[str, option("Why it is withdrawn.")],
    ended: Annotated[bool, option("It was true until now.", "--ended")] = False,
    by: ByAtOnce = None,
    key: Key = None,
) -> None:
    """Propose to retract a fact, or an entity with its facts."""
    call.render_detail = problem_lines
    plan = call.bench.withdraw(target, reason=reason, ended=ended, by=by, signing_key=key)
    call.reply(plan, plan_lines)


def dismiss(
    call: Call,
    finding_id: Annotated[str, argument("The finding, as `quality` printed it.", "FINDING_ID")],
    reason: Annotated[str, option("Why it is no problem.")],
    by: ByAtOnce = None,
    key: Key = None,
) -> None:
    """Propose to keep a finding away until its facts change."""
    call.render_detail = problem_lines
    call.reply(call.bench.dismiss(finding_id, reason=reason, by=by, signing_key=key), plan_lines)


def countersign(
    call: Call,
    mutation_ids: Annotated[
        list[str] | None, argument("The commits to sign.", "[MUTATION_ID]...")
    ] = None,
    every: Annotated[bool, option("Sign all that are listed.", "--all")] = False,
    by: Annotated[str | None, option("The signer's name.", metavar="NAME")] = None,
    key: Key = None,
) -> None:
    """List the risky commits that no signer stands behind, or sign them."""
    result = call.bench.countersign(mutation_ids or (), all=every, by=by, key=key)
    call.reply(result, _countersigned_lines)


def review(
    call: Call,
    plan_id: Annotated[str | None, argument("Only this plan.", "[PLAN_ID]")] = None,
    by: Annotated[
        str | None, option("Your name. It is asked for if not given.", metavar="NAME")
    ] = None,
    key: Key = None,
) -> None:
    """Walk through the waiting plans, oldest first: approve, drop an op, reject, or skip."""
    from workbench.cli.review_dialogue import Dialogue

    if call.json:
        message = "`review` is a dialogue. Programs use `plans list`, `plans show`, `approve` and `reject`."
        raise GraphError("usage_error", message)
    Dialogue(call, by, key).run(plan_id)


def _countersigned_lines(result: Countersigned) -> Iterator[Line]:
    if result.countersigned:
        signed = count(len(result.countersigned), "commit")
        yield f"Countersigned {signed}, in {result.mutation_id}.", "green"
    yield f"Without a signer's word: {count(result.total, 'risky commit')}."
    for commit in result.unsigned:
        yield f"{commit.mutation_id}  {commit.risk} risk, by {commit.proposer}, {brief(commit.at)}"
        yield f"    {clip_line(commit.summary)}"
        yield f"    {commit.cause}; see `graph plans show {commit.plan_id}`", "dim"
    yield from more(len(result.unsigned), result.total, "the rest is listed once these are signed")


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

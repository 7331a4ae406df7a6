"""Take a plan through the door, or say why it cannot go."""

from plans.batch import BadBatch
from plans.plan import DEAD, Plan
from plans.preconditions import Clash
from plans.times import brief
from workbench.errors import GraphError
from workbench.read import arguments
from workbench.read.plan_view import CHANGES_SHOWN, clash_issues, plan_view, told
from workbench.results import plan as results
from workbench.session import Session
from workbench.store import door, plan_table
from workbench.write.people import approved
from workbench.write.verify import verify


def commit(session: Session, plan: Plan, approved_by: str | None) -> tuple[Plan, door.Receipt]:
    """`plan` has its work loaded. Its state is read again under the write lock."""
    store = session.memory
    with session.events.step(
        "commit", plan=plan.id, actor=session.actor or plan.proposer, **plan.counts
    ) as event:
        with store.db.writing(store.pot):
            now = session.now()
            plan = arguments.stored_plan(session, plan.id)._replace(
                work=plan.work, digest=plan.digest
            )
            if plan.status != "committed":
                plan = _cleared(session, plan, approved_by, now)
            try:
                receipt = door.commit(store, plan, now)
            except door.Clashed as clashed:
                plan = conflicted(session, plan, clashed.found)
                plan_table.update(store, plan)
            except BadBatch as fault:
                message = f"The write door refused {plan.id}: {fault}. Nothing was written."
                raise GraphError("invalid", message) from None
        if plan.status == "conflict":
            raise refusal(session, plan)
        event |= {"mutation": receipt.entry.id, "outcome": receipt.outcome}
        return plan._replace(status="committed", mutation_id=receipt.entry.id), receipt


def commit_and_report(
    session: Session,
    plan: Plan,
    approved_by: str | None,
    read_back: bool,
    limit: int = CHANGES_SHOWN,
) -> results.Plan:
    plan, receipt = commit(session, plan, approved_by)
    result = plan_view(session, plan, limit)
    result.outcome = receipt.outcome
    result.warnings += receipt.warnings
    if read_back:
        result.verification = verify(session, plan, receipt.entry)
        result.warnings += result.verification.warnings
    return result


def _cleared(session: Session, plan: Plan, approved_by: str | None, now: str) -> Plan:
    if plan.status in DEAD:
        raise refusal(session, plan)
    if plan.approval and plan.approval["digest"] == plan.digest:
        return plan
    try:
        if approved_by is not None and (
            session.config.review_inline_approval or not plan.needs_approval
        ):
            return approved(session, plan, approved_by, now)
        if plan.needs_approval:
            message = f"This {plan.risk}-risk plan needs approval from someone other than {plan.proposer}."
            if approved_by is not None:
                message += " The config turns --approved-by off."
            elif plan.approval:
                message += " It has changed since it was approved."
            raise GraphError("review_required", message)
    except GraphError as error:
        error.detail = plan_view(session, plan._replace(status="review_required"))
        error.next_action = error.detail.recommended_next_action
        raise
    return plan


def conflicted(session: Session, plan: Plan, found: list[Clash]) -> Plan:
    return plan._replace(status="conflict", issues=[*clash_issues(session, found), *plan.issues])


def refusal(session: Session, plan: Plan) -> GraphError:
    """Why a dead plan cannot go on, with the plan as the detail."""
    problems = [issue for issue in plan.issues if issue.severity != "warning"]
    code, message = plan.status, f"The plan is {plan.status}."
    if plan.rejection:
        message = (
            f"The plan was rejected by {plan.rejection['rejected_by']}: {plan.rejection['reason']}"
        )
    elif plan.status == "expired":
        message = f"The plan expired at {brief(plan.expires_at)}. Propose it again."
    elif problems:
        code = problems[0].code if plan.status == "invalid" else code
        more = f" ({len(problems) - 1} more in `issues`)" if len(problems) > 1 else ""
        message = told(problems[0]) + more
    view = plan_view(session, plan)
    return GraphError(code, message, detail=view, next_action=view.recommended_next_action)


def alive(session: Session, plan: Plan) -> Plan:
    if plan.status in DEAD:
        raise refusal(session, plan)
    return plan

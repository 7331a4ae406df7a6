"""Commit a plan through the write door, or raise the reason why it cannot be."""

from contextlib import AbstractContextManager, nullcontext

from plans.batch import BadBatch
from plans.fingerprints import change_fingerprints
from plans.mismatch import Mismatch
from plans.plan import DEAD, Plan, Work
from plans.times import format_time
from workbench.errors import GraphError
from workbench.read import arguments
from workbench.read.plan_checks import changed_pins, checkout_of, proposers_root, sources_of
from workbench.read.plan_view import mismatch_issues, plan_view
from workbench.results import plan as results
from workbench.session import Session
from workbench.source.repo import repository_stamp
from workbench.source.review_settings import review_settings
from workbench.store import door, plan_table, rejection_table
from workbench.write.clash_items import close_settled
from workbench.write.inbox import close_linked
from workbench.write.people import approved, missing_approval
from workbench.write.verify import verify


def commit(session: Session, plan: Plan, approved_by: str | None) -> tuple[Plan, door.Receipt]:
    """Commit a plan whose work is loaded. Its status is read again under the write lock."""
    store = session.memory
    with session.events.step(
        "commit", plan=plan.id, actor=session.actor or plan.proposer, **plan.counts
    ) as event:
        with store.db.writing(store.pot):
            plan = arguments.stored_plan(session, plan.id)._replace(
                work=plan.work, digest=plan.digest
            )
            if plan.status != "committed":
                plan = _cleared(session, plan, approved_by)
            checkout = checkout_of(session, sources_of(session, plan))
            repository = repository_stamp(session)
            singletons = sorted(
                n for n, row in session.ontology.predicates.items() if row.singleton
            )
            try:
                with _around_door(session, plan):
                    now = session.now()
                    receipt = door.commit(
                        store, plan, now, checkout, singletons, repository, session.head_cache
                    )
                close_linked(session, plan, receipt.entry)
                if plan.work and _meets_clash(plan.work):
                    close_settled(session, receipt.entry.seq - 1, receipt.entry)
                if plan.work and plan.needs_approval and receipt.outcome == "applied":
                    rejection_table.remove(store, change_fingerprints(plan.work.batch))
            except door.Mismatched as mismatched:
                plan = conflicted(session, plan, mismatched.found)
            except BadBatch as fault:
                message = f"The write door refused {plan.id}: {fault}. Nothing was written."
                raise GraphError("invalid", message) from None
        if plan.status == "conflict":
            raise refusal(session, plan)
        event |= {"mutation": receipt.entry.id, "outcome": receipt.outcome}
        return plan._replace(status="committed", mutation_id=receipt.entry.id), receipt


def _around_door(session: Session, plan: Plan) -> AbstractContextManager[None]:
    if plan.status == "committed" or not (plan.work and plan.work.redaction):
        return nullcontext()
    from workbench.write.redact import committing

    return committing(session, plan)


def _meets_clash(work: Work) -> bool:
    entities = work.pre.before["entities"].values()
    return bool(work.batch.edge_settlements) or any("clashes" in image for image in entities)


def commit_and_report(
    session: Session, plan: Plan, approved_by: str | None, read_back: bool
) -> results.Plan:
    plan, receipt = commit(session, plan, approved_by)
    if receipt.entry.redacts:
        from workbench.write.purge import finish

        finish(session)
    result = plan_view(session, plan)
    result.outcome = receipt.outcome
    result.warnings += receipt.warnings
    if receipt.outcome == "applied" and not plan.needs_approval:
        result.warnings += _stale_on_arrival(session, plan)
    if read_back:
        result.verification = verify(session, plan, receipt.entry)
        result.warnings += result.verification.warnings
    return result


def _stale_on_arrival(session: Session, plan: Plan) -> list[str]:
    """Return a warning if a low plan's cited text changed between propose and commit."""
    changes = list(changed_pins(session, plan).values())
    if not changes:
        return []
    others = f" So did {len(changes) - 1:,} more." if len(changes) > 1 else ""
    return [f"It is stale already, since its evidence changed after propose. {changes[0]}.{others}"]


def _cleared(session: Session, plan: Plan, approved_by: str | None) -> Plan:
    """The plan with the approval that it needs, if it has that or is given it here."""
    if plan.status in DEAD:
        raise refusal(session, plan)
    cause = missing_approval(session, plan)
    if cause is None or (approved_by is None and not plan.needs_approval):
        return plan
    settings = review_settings(session)
    try:
        can_name = settings.inline_approval and not settings.signers
        if approved_by is not None and (can_name or not plan.needs_approval):
            return approved(session, plan, approved_by)
        message = (
            f"This {plan.risk}-risk plan needs approval from someone other than {plan.proposer}."
        )
        if plan.approval:
            message += f" The one that it has does not count: {cause}."
        if approved_by is not None and settings.signers:
            message += " Approvals must be signed here, and --approved-by is only a name."
        elif approved_by is not None:
            message += " The config turns --approved-by off."
        raise GraphError("review_required", message)
    except GraphError as error:
        error.detail = plan_view(session, plan._replace(status="review_required"))
        error.next_action = error.detail.recommended_next_action
        raise


def conflicted(session: Session, plan: Plan, found: list[Mismatch]) -> Plan:
    """Mark a plan as a conflict. It stays open if all that differs is code in another clone."""
    issues = mismatch_issues(session, found)
    is_final = proposers_root(session, plan) is not None or any(mismatch.key for mismatch in found)
    if not is_final:
        help_ = "It was proposed in another checkout, and stays open for one that has that code."
        issues = [issue._replace(suggestion=help_, command=None) for issue in issues]
    plan = plan._replace(status="conflict", issues=[*issues, *plan.issues])
    if is_final:
        plan_table.update(session.memory, plan)
    return plan


def refusal(session: Session, plan: Plan) -> GraphError:
    """Return the error for a plan that is invalid, conflicting, expired or rejected."""
    problems = [issue for issue in plan.issues if issue.severity != "warning"]
    code, message = plan.status, f"The plan is {plan.status}."
    if rejection := plan.rejection:
        verdict = f"amended to {rest}" if (rest := rejection.get("amended_to")) else "rejected"
        message = f"The plan was {verdict} by {rejection['rejected_by']}: {rejection['reason']}"
    elif plan.status == "expired":
        message = f"The plan expired at {format_time(plan.expires_at)}. Propose it again."
    elif problems:
        code = problems[0].code if plan.status == "invalid" else code
        more = f"({len(problems) - 1} more in `issues`)" if len(problems) > 1 else ""
        message = results.as_message(problems[0], more)
    view = plan_view(session, plan)
    return GraphError(code, message, detail=view, next_action=view.recommended_next_action)


def raise_if_dead(session: Session, plan: Plan) -> Plan:
    """Return the plan, or raise its refusal if it can never commit."""
    if plan.status in DEAD:
        raise refusal(session, plan)
    return plan

"""Who proposes and who approves. Names are an audit record, not authentication."""

from plans.plan import Plan, same_person
from plans.screen import screen
from workbench.errors import GraphError
from workbench.session import Session


def checked_text(text: str, what: str) -> str:
    """Text from a flag, held to the same rules as text in a payload."""
    if not text.strip():
        raise GraphError("validation_error", f"{what} must not be blank.")
    if faults := screen(text)[1]:
        raise GraphError(faults[0].code, f"{what}: {faults[0]} {faults[0].suggestion}")
    return text.strip()


def proposer(session: Session, harness: str | None = None) -> str:
    return checked_text(session.actor or harness or "cli", "The actor's name")


def approved(session: Session, plan: Plan, by: str, now: str) -> Plan:
    with session.events.step(
        "approve", plan=plan.id, actor=by, risk=plan.risk, **plan.counts
    ) as event:
        by = checked_text(by, "The approver's name")
        if plan.needs_approval and same_person(by, plan.proposer):
            message = f"{by} proposed this plan, so someone else has to approve it."
            raise GraphError("self_approval", message)
        event["outcome"] = "approved"
        approval = {"approved_by": by, "approved_at": now, "digest": plan.digest}
        return plan._replace(status="approved", approval=approval)

"""Who proposes and who approves. Unless approvals are signed, a name is only an audit record."""

from plans.content_checks import check_content
from plans.plan import Plan, same_person
from workbench.errors import GraphError, bad
from workbench.session import Session
from workbench.source import ssh
from workbench.source.review_settings import review_settings
from workbench.source.ssh import KeyName


def checked_text(text: str, what: str) -> str:
    """Return a flag's text, stripped. Raises if it is blank or breaks a payload's rules."""
    if not text.strip():
        raise bad(f"{what} must not be blank.")
    _, faults = check_content(text)
    for fault in faults:
        raise GraphError(fault.code, f"{what}: {fault} {fault.suggestion}")
    return text.strip()


def proposer(session: Session, harness: str | None = None) -> str:
    return checked_text(session.actor or harness or "cli", "The actor's name")


def approved(session: Session, plan: Plan, by: str, key: KeyName | None = None) -> Plan:
    """The plan with a person's approval, which is signed if a key is given or signers are set."""
    with session.events.step(
        "approve", plan=plan.id, actor=by, risk=plan.risk, **plan.counts
    ) as event:
        by = checked_text(by, "The approver's name")
        proposers = (plan.proposer, *plan.other_proposers)
        if plan.needs_approval and any(same_person(by, name) for name in proposers):
            message = f"{by} proposed this plan, so someone else has to approve it."
            raise GraphError("self_approval", message)
        approval = {"approved_by": by, "approved_at": session.now(), "digest": plan.digest}
        if plan.needs_approval and (review_settings(session, to_approve=True).signers or key):
            from workbench.read.signatures import approval_message

            message = approval_message(approval)
            approval["signature"] = signed(session, message, by, approval["approved_at"], key)
        event["outcome"] = "approved"
        return plan._replace(status="approved", approval=approval)


def signed(session: Session, message: str, by: str, at: str, key: KeyName | None) -> str:
    """Sign a message, and make sure that the project's signers accept the signature."""
    from workbench.read.signatures import Signers

    signature = ssh.sign(
        message, ssh.signing_key(session.workspace.root, key), session.caller.interactive
    )
    if objection := Signers(session).objection(message, signature, by, at):
        raise GraphError("unknown_signer", f"{objection}.")
    return signature


def missing_approval(session: Session, plan: Plan) -> str | None:
    """Why a plan's approval does not count now, or None if it does."""
    if plan.approval is None:
        return "nobody has approved it"
    if plan.approval["digest"] != plan.digest:
        return "it has changed since it was approved"
    if not (plan.needs_approval and review_settings(session, to_approve=True).signers):
        return None
    from workbench.read.signatures import Signers

    return Signers(session).objection_to_approval(plan.approval, session.now())

"""Plans that the product makes at a person's word: withdrawing a fact, and dismissing a finding."""

from typing import NamedTuple

from plans.issues import Issue
from plans.model import Fact, Json, is_derived, phrase
from plans.plan import PRODUCT
from workbench.errors import GraphError
from workbench.quality import dismissals
from workbench.quality.finding import fact_op
from workbench.quality.reports import find_finding
from workbench.read.claim import assertions_of_claim
from workbench.read.graph import Graph
from workbench.read.plan_view import plan_view
from workbench.results.plan import Plan
from workbench.session import Session
from workbench.source.ssh import KeyName
from workbench.write.commit import commit_and_report, raise_if_dead
from workbench.write.people import checked_text, proposer
from workbench.write.propose import propose
from workbench.write.review import approve


class Approver(NamedTuple):
    """The person who approves and commits a plan in the step that makes it."""

    name: str
    key: KeyName | None


def withdraw(session: Session, key: str, reason: str, ended: bool, by: Approver | None) -> Plan:
    reason = checked_text(reason, "The reason")
    verb = "end_relation_validity" if ended else "retract_claim"
    notes = []
    with session.memory.db.reading():
        graph = Graph.at(session)
        if is_claim_key(key):
            row = assertions_of_claim(graph, key)[0]
            fact = graph.fact_of(row) or row.fact
            operations = [fact_op(verb, fact, reason=reason)]
            if (others := len(graph.claims(fact)) - 1) > 0:
                message = f"It reaches every source of {phrase(fact)}: {others:,} more."
                notes.append(Issue("other_claims", message, "warning"))
        elif ended:
            facts = _lasting_facts(graph, graph.entity(key).key)
            operations = [fact_op(verb, fact, reason=reason) for fact in facts]
        else:
            operations = [{"op": verb, "subject": graph.entity(key).key, "reason": reason}]
    return submit_for_key(session, "withdraw", key, operations, notes, by)


def submit_for_key(
    session: Session,
    command: str,
    key: str,
    operations: list[Json],
    notes: list[Issue],
    by: Approver | None,
    name: str = PRODUCT,
) -> Plan:
    """Propose, as `name`, a command's ops for a claim or entity. Commit them if `by` is given."""
    try:
        return _submit(session, command, operations, notes, by, name)
    except GraphError as error:
        if isinstance(error.detail, Plan) and error.detail.status == "invalid":
            # The user wrote no payload, so advice on its ops would only puzzle.
            step = session.command("history", "--claim" if is_claim_key(key) else "--entity", key)
            raise GraphError(error.code, error.detail.issues[0].message, next_action=step) from None
        raise


def is_claim_key(key: str) -> bool:
    return key.strip().lower().startswith("claim:")


def _lasting_facts(graph: Graph, key: str) -> list[Fact]:
    """The facts of an entity that memory holds to be true now."""
    lasting = (
        row for row in graph.state.touching(key) if row.live(graph.as_of) and not is_derived(row)
    )
    if facts := sorted(set(filter(None, map(graph.fact_of, lasting)))):
        return facts
    message = f"Memory holds no live fact of {key}, so there is nothing to end."
    raise GraphError("claim_not_found", message, next_action=graph.session.command("show", key))


def dismiss(session: Session, finding_id: str, reason: str, by: Approver | None) -> Plan:
    reason = checked_text(reason, "The reason")
    with session.memory.db.reading():
        graph = Graph.of_memory(session)
        operation = dismissals.dismissal_op(graph, find_finding(graph, finding_id), reason)
    return _submit(session, "dismiss", [operation], [], by, PRODUCT)


def _submit(
    session: Session,
    command: str,
    operations: list[Json],
    notes: list[Issue],
    by: Approver | None,
    name: str,
) -> Plan:
    author = {"harness": PRODUCT, "surface": command, "user": proposer(session)}
    payload = {"operations": operations, "created_by": author}
    plan = raise_if_dead(session, propose(session, payload, None, notes, name=name))
    if by is None:
        return plan_view(session, plan)
    try:
        plan = approve(session, plan.id, by.name, key=by.key)
    except GraphError as error:
        if error.detail is None:
            error.message += f" The plan {plan.id} waits for review."
            error.next_action = session.command("review", plan.id)
        raise
    return commit_and_report(session, plan, None, read_back=True)

"""Correcting a claim: rewording it, or replacing its fact with the right one."""

from collections.abc import Sequence
from typing import NamedTuple

from ontology.keys import fold
from ontology.truth import EVENT_TRUTH
from plans.model import Assertion, Fact, Json
from workbench.errors import bad
from workbench.quality.finding import fact_op
from workbench.read.graph import Graph
from workbench.results.plan import Plan
from workbench.session import Session
from workbench.write.confirm import live_claims, renewed_evidence
from workbench.write.corrections import is_claim_key, submit_for_key
from workbench.write.people import checked_text, proposer


class Correction(NamedTuple):
    """What a person says is right. None leaves a part as it is."""

    reason: str
    subject: str | None
    predicate: str | None
    object: str | None
    description: str | None
    evidence: Sequence[str]
    ended: bool


def correct(session: Session, key: str, wanted: Correction) -> Plan:
    wanted = wanted._replace(reason=checked_text(wanted.reason, "The reason"))
    if not is_claim_key(key):
        raise bad(f"{key[:80]!r} is not the key of a claim.")
    with session.memory.db.reading():
        graph = Graph.at(session)
        row = live_claims(graph, key)[0]
        old = graph.fact_of(row) or row.fact
        new = _wanted_fact(graph, old, wanted)
        operations = (
            [_rewording(graph, row, old, wanted)]
            if new == old
            else _replacement(row, old, new, wanted)
        )
    # The words are the caller's own, so someone else has to approve them.
    return submit_for_key(session, "correct", key, operations, [], None, proposer(session))


def _wanted_fact(graph: Graph, old: Fact, wanted: Correction) -> Fact:
    def end(typed: str | None, stored: str, what: str) -> str:
        if typed is None:
            return stored
        key = checked_text(typed, what)
        # Another spelling of the same entity must not retract its fact.
        return stored if graph.state.canonical(graph.normal_key(key)) == stored else key

    predicate = old.predicate if wanted.predicate is None else wanted.predicate
    return old._replace(
        subject=end(wanted.subject, old.subject, "The subject"),
        predicate=old.predicate if fold(predicate) == fold(old.predicate) else predicate,
        object=end(wanted.object, old.object, "The object"),
    )


def _rewording(graph: Graph, row: Assertion, fact: Fact, wanted: Correction) -> Json:
    """Return the op that states a claim again. Stale evidence is pinned anew, as by `confirm`."""
    text = row.description
    if wanted.description is not None and wanted.description != text:
        text = checked_text(wanted.description, "The text")
    if text == row.description and not wanted.evidence:
        raise bad("The correction says the same as the claim.")
    evidence = [*renewed_evidence(graph, row, None), *wanted.evidence]
    return fact_op("assert_claim", fact, description=text, evidence=evidence, reason=wanted.reason)


def _replacement(row: Assertion, old: Fact, new: Fact, wanted: Correction) -> list[Json]:
    """Return the ops that close a fact, and state another on the person's word."""
    text = wanted.description
    if not text or text == row.description:
        text = wanted.reason  # the old text describes the wrong fact
    closing = "end_relation_validity" if wanted.ended else "retract_claim"
    statement = fact_op(
        "assert_claim",
        new,
        truth=EVENT_TRUTH if row.truth == EVENT_TRUTH else "user_decision",
        description=text,
        evidence=list(wanted.evidence),
        valid_from=None if wanted.ended else row.valid_from,
        valid_until=row.valid_until,
    )
    return [fact_op(closing, old, reason=wanted.reason), statement]

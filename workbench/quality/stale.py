"""Claims whose cited text has changed, and unpinned ones that nobody has confirmed for too long."""

from collections.abc import Iterator

from plans.model import Assertion, phrase
from plans.times import shift
from workbench.quality.finding import Finding, Options, fact_op
from workbench.read.graph import Graph, deciding


def scan(graph: Graph, options: Options) -> Iterator[Finding]:
    soonest = min(kind.fresh_days for kind in graph.session.ontology.types.values())
    rows = graph.memory.perishable_claims(graph.as_of, shift(graph.as_of, -soonest * 86400))
    seen = set()
    # In order of source, each cited file is read once.
    rows.sort(key=lambda row: row.source)
    changes = {row.id: graph.staleness.changed(row) for row in rows}
    stale = [row for row in rows if changes[row.id] or graph.staleness.aged(row)]
    for row in graph.without_backing(stale):
        changed = changes[row.id]
        reason = changed or graph.staleness.aged(row)
        if row.claim_key in seen or not (fact := graph.fact_of(row)):
            continue
        seen.add(row.claim_key)
        refs = [item["source_ref"] for item in row.evidence]
        op = fact_op("assert_claim", fact, evidence=refs, description=row.description)
        action = "Check that it still holds, then state it again with the payload."
        if row.approved_by and not changed:
            # Saying the same again leaves an approved claim as it is. A new date renews it.
            op["observed_at"] = graph.as_of[:10]
        if changed and len(deciding(graph.claims(fact))) == 1 and not _cites_anything(graph, row):
            op = fact_op("end_relation_validity", fact, reason=f"Its evidence is gone: {changed}.")
            action = "State it again with new evidence, or end it with the payload."
        yield Finding(
            "stale-fact",
            # Going stale again after a restatement is a new finding.
            (row.claim_key, row.observed_at, "evidence" if changed else "age"),
            "warning" if changed else "info",
            f"{phrase(fact)} is stale: {reason}.",
            action,
            fact.ends,
            [row],
            [op],
            "evidence_changed" if changed else "age",
        )


def _cites_anything(graph: Graph, row: Assertion) -> bool:
    return any(
        graph.staleness.sources.cite(item["source_ref"]).problem is None for item in row.evidence
    )

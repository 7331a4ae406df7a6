"""Facts that no source is sure of."""

from collections.abc import Iterable, Iterator

from plans.model import Assertion, phrase
from workbench.quality.finding import Finding, fact_op
from workbench.read.graph import Graph

THRESHOLD = 0.5


def scan(graph: Graph, threshold: float = THRESHOLD) -> Iterator[Finding]:
    rows = graph.memory.live(graph.as_of).below("confidence", threshold).rows(Assertion)
    return among(graph, rows, threshold)


def among(
    graph: Graph, rows: Iterable[Assertion], threshold: float = THRESHOLD
) -> Iterator[Finding]:
    for fact in filter(None, {graph.fact_of(row) for row in rows if row.confidence < threshold}):
        claims = graph.claims(fact)
        if claims and (best := max(claim.confidence for claim in claims)) < threshold:
            yield Finding(
                "low-confidence",
                fact,
                "info",
                f"{phrase(fact)} has a confidence of only {best:g}.",
                "Confirm it with evidence, or retract it with the payload.",
                fact.ends,
                claims,
                [fact_op("retract_claim", fact, reason="It could not be confirmed.")],
            )

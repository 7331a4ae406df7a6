"""Facts that no source is sure of."""

from collections.abc import Collection, Iterable, Iterator

from plans.model import Assertion, phrase
from workbench.quality.finding import THRESHOLD, Finding, Options, fact_op
from workbench.read.graph import Graph


def scan(graph: Graph, options: Options) -> Iterator[Finding]:
    unsure = graph.memory.live(graph.as_of).below("confidence", options.threshold)
    return _findings(graph, unsure.rows(Assertion), options.threshold)


def among(graph: Graph, keys: Collection[str], claims: Collection[Assertion]) -> Iterator[Finding]:
    return _findings(graph, claims, THRESHOLD)


def _findings(graph: Graph, rows: Iterable[Assertion], threshold: float) -> Iterator[Finding]:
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

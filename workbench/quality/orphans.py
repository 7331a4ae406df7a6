"""Entities that no fact ties to the rest of the graph."""

from collections.abc import Collection, Iterator

from plans.approved import DISMISSAL_PREFIX
from plans.model import RETRACTED, Assertion
from workbench.quality.finding import Finding, Options
from workbench.read.graph import Graph
from workbench.store.snapshot import INDEX_SEQ, StoreSnapshot


def scan(graph: Graph, options: Options) -> Iterator[Finding]:
    keys = graph.memory.unlinked_keys(graph.as_of)
    # A winner's only fact may be with its own loser, and so hidden.
    return among(graph, {*keys, *map(graph.state.canonical, graph.memory.merged_keys)}, ())


def among(graph: Graph, keys: Collection[str], claims: Collection[Assertion]) -> Iterator[Finding]:
    for entity in graph.state.entities(sorted(keys)):
        key = entity.key
        # An event is worth keeping by itself.
        if entity.retracted or entity.merged_into or entity.type == "Activity":
            continue
        if key.startswith(DISMISSAL_PREFIX):
            continue
        if any(graph.facts(end, [key], 20) for end in ("subject", "object")) or _is_indexed(
            graph, key
        ):
            continue
        rows = [
            row
            for row in graph.state.touching(key)
            if row.status != RETRACTED and graph.fact_of(row)
        ]
        if any(row.end > max(graph.as_of, row.valid_from) for row in rows):
            continue
        summary, action = f"{key} has no live fact.", "Link it, or retract it with the payload."
        ops = [{"op": "retract_claim", "subject": key, "reason": "Nothing refers to it."}]
        if rows:
            ops = []
            action = "Its facts have all ended. Leave it, since retracting it would deny them."
        yield Finding("orphan-entity", (key,), "info", summary, action, [key], ops=ops)


def _is_indexed(graph: Graph, key: str) -> bool:
    index = graph.session.index
    return bool(index and StoreSnapshot(index, INDEX_SEQ).entities([key]))

"""Findings among the rows that one commit touched. The cost follows the plan, not the graph."""

from plans.batch import Effects
from workbench.quality import conflicts, duplicates, low_confidence, orphans
from workbench.read.graph import Graph


def findings_around(graph: Graph, effects: Effects) -> dict[str, dict[str, str]]:
    """For each report, the summaries of its findings by their ids."""
    rows = [row for pair in effects.assertions for row in pair if row]
    keys = {new.key for _, new in effects.entities} | {
        key for row in rows for key in (row.subject, row.object)
    }
    graph.state.load(keys)
    reports = {
        "duplicate_candidates": duplicates.among(graph, keys),
        "conflicting_claims": conflicts.among(graph, filter(None, map(graph.fact_of, rows))),
        "orphan_entities": orphans.among(graph, keys),
        "low_confidence": low_confidence.among(graph, rows),
    }
    return {
        name: {finding.id: finding.summary for finding in found} for name, found in reports.items()
    }

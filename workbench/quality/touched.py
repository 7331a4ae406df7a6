"""Findings among the rows that one commit touched. The cost follows the plan, not the graph."""

from plans.batch import Effects
from workbench.read.graph import Graph
from workbench.report_table import REPORTS


def findings_around(graph: Graph, effects: Effects) -> dict[str, dict[str, str]]:
    """For each report, the summaries of its findings by their ids."""
    rows = [row for pair in effects.assertions for row in pair if row]
    keys = {new.key for _, new in effects.entities} | {
        key for row in rows for key in (row.subject, row.object)
    }
    graph.state.load(keys)
    return {
        report.name.replace("-", "_"): {one.id: one.summary for one in among(graph, keys, rows)}
        for report in REPORTS
        if (among := getattr(report.load(), "among", None))
    }

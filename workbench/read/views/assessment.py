"""How complete, fresh and sound a view's answer is, under Potpie's names."""

from typing import Any

from ontology.subgraphs import View
from workbench.read.graph import deciding
from workbench.read.search.run import Search
from workbench.read.views.items import Entry
from workbench.results.search import Coverage, CoverageStatus, ViewFreshness, ViewQuality


def coverage_status(search: Search, shown: int) -> CoverageStatus:
    """Say whether the answer has all that matches. Potpie compares it with the limit instead."""
    if not shown:
        return "empty"
    is_whole = shown == len(search.hits) and search.is_complete and not search.partial
    return "complete" if is_whole else "partial"


def assessment(view: View, search: Search, entries: list[Entry]) -> dict[str, Any]:
    """Return a view's `coverage`, `freshness` and `quality`."""
    status = coverage_status(search, len(entries))
    stale = sum(entry.hit.stale is not None for entry in entries)
    claims = (row for entry in entries for rows in entry.rows.values() for row in deciding(rows))
    is_sound = bool(entries) and not stale and not search.partial
    return {
        "coverage": [Coverage(view=view.name, status=status, candidate_pool=len(search.hits))],
        "freshness": ViewFreshness(
            as_of=search.graph.as_of,
            latest_observed_at=max((row.observed_at for row in claims), default=None),
            source_refs_count=len({ref for entry in entries for ref in entry.sources}),
            stale_count=stale,
        ),
        "quality": ViewQuality(
            status="ok" if is_sound else "watch",
            coverage_statuses=[status],
            confidence="low" if not is_sound else "high" if status == "complete" else "medium",
        ),
    }

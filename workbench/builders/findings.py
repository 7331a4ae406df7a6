"""What builds counted and what they left out. It stands until its source is built again."""

from typing import NamedTuple

from workbench.source.language_gaps import PathsByGap, stored_gaps
from workbench.store.cache import Cache


class Gap(NamedTuple):
    """Something that the index lacks, and why."""

    kind: str  # skipped, problem, dangling, or note for a warning of the whole build
    path: str
    reason: str
    line: int | None = None


class Findings(NamedTuple):
    gaps: dict[str, list[Gap]]  # by source, as the counts are
    counts: dict[str, dict[str, int]]
    language_gaps: PathsByGap


def read_findings(cache: Cache) -> Findings:
    gaps, counts = cache.get("state", "findings", ({}, {}))
    by_source = {source: list(map(Gap._make, some)) for source, some in gaps.items()}
    return Findings(by_source, counts, stored_gaps(cache))


def save_findings(
    cache: Cache, gaps: dict[str, list[Gap]], counts: dict[str, dict[str, int]]
) -> None:
    plain = {source: list(map(tuple, some)) for source, some in gaps.items() if some}
    counted = {source: some for source, some in counts.items() if some}
    cache.put("state", "findings", (plain, counted))

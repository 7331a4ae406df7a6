"""What builds counted and what they left out. It stands until its source is built again."""

from typing import NamedTuple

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


def read_findings(cache: Cache) -> Findings:
    gaps, counts = cache.get("state", "findings", ({}, {}))
    return Findings({source: list(map(Gap._make, some)) for source, some in gaps.items()}, counts)


def save_findings(cache: Cache, findings: Findings) -> None:
    gaps = {source: list(map(tuple, some)) for source, some in findings.gaps.items() if some}
    counts = {source: some for source, some in findings.counts.items() if some}
    cache.put("state", "findings", (gaps, counts))

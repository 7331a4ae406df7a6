"""The table of quality reports. Front ends read it without importing any report.

A report is a row here and a module in `quality/`. The module has `scan(graph, options)`, which
yields the findings of the whole graph. If it also has `among(graph, keys, claims)`, which yields
those around some entities and claims, then each commit is checked with that.
"""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple


class Report(NamedTuple):
    name: str
    module: str
    description: str
    takes_mirror: bool = False
    takes_since: bool = False

    def load(self) -> ModuleType:
        return import_module(f"workbench.quality.{self.module}")


REPORTS = (
    Report("duplicate-candidates", "duplicates", "entities that may be one thing"),
    Report("stale-facts", "stale", "claims that are old or whose code changed", takes_since=True),
    Report("conflicting-claims", "conflicts", "facts that cannot both be true"),
    Report("orphan-entities", "orphans", "entities with no live fact"),
    Report("low-confidence", "low_confidence", "facts that no source is sure of"),
    Report("projection-drift", "drift", "tables that differ from the log", takes_mirror=True),
)

"""Graph Workbench. What this module exports is the public Python API; all else is private."""

from importlib import import_module
from typing import TYPE_CHECKING

from workbench.version import __version__ as __version__

if TYPE_CHECKING:
    from workbench.api import Workbench
    from workbench.errors import GraphError, StoreUnavailable
    from workbench.results.bulk import BulkResult, IngestResult
    from workbench.results.code import Build, Chain, Impact
    from workbench.results.context import Context
    from workbench.results.mirror import Mirrored
    from workbench.results.plan import Plan, Record
    from workbench.results.reading import Entity, History, Neighborhood
    from workbench.results.review import Countersigned, Inbox, PlanList, Pruned
    from workbench.results.search import Matches, SemanticIndex, View
    from workbench.results.status import Catalog, Pots, Status, Subgraph
    from workbench.results.units import Units
    from workbench.results.upkeep import Check, Exported, Imported, Quality

__all__ = [
    "Build",
    "BulkResult",
    "Catalog",
    "Chain",
    "Check",
    "Context",
    "Countersigned",
    "Entity",
    "Exported",
    "GraphError",
    "History",
    "Impact",
    "Imported",
    "Inbox",
    "IngestResult",
    "Matches",
    "Mirrored",
    "Neighborhood",
    "Plan",
    "PlanList",
    "Pots",
    "Pruned",
    "Quality",
    "Record",
    "SemanticIndex",
    "Status",
    "StoreUnavailable",
    "Subgraph",
    "Units",
    "View",
    "Workbench",
]

_HOMES = (
    "errors", "api", "results.plan", "results.reading", "results.bulk", "results.status",
    "results.review", "results.upkeep", "results.code", "results.search", "results.context",
    "results.units", "results.mirror",
)  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Loaded on first use, so that a command pays only for what it runs.
        for home in _HOMES if name in __all__ else ():
            found = getattr(import_module(f"workbench.{home}"), name, None)
            if getattr(found, "__module__", None) == f"workbench.{home}":
                return found
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")

"""Graph Workbench. What this module exports is the public Python API; all else is private."""

from importlib import import_module
from typing import TYPE_CHECKING

from workbench.version import __version__ as __version__

if TYPE_CHECKING:
    from workbench.api import Workbench
    from workbench.errors import GraphError, StoreUnavailable
    from workbench.results.bulk import BulkResult, IngestResult
    from workbench.results.code import Build, Chain, CodeKnowledge, Impact
    from workbench.results.context import Context
    from workbench.results.extract import Extract
    from workbench.results.mirror import Mirrored
    from workbench.results.plan import Plan, Record
    from workbench.results.reading import ClaimDetail, Entity, History, Neighborhood
    from workbench.results.review import Countersigned, Inbox, PlanList, PlanQueue, Pruned, Signing
    from workbench.results.search import Matches, SemanticIndex, View
    from workbench.results.status import Catalog, Pots, Status, Subgraph
    from workbench.results.sync import Synced
    from workbench.results.trial import FinishedUnit, Trial
    from workbench.results.units import Units
    from workbench.results.upkeep import Check, Exported, Imported, Quality

__all__ = [
    "Build",
    "BulkResult",
    "Catalog",
    "Chain",
    "Check",
    "ClaimDetail",
    "CodeKnowledge",
    "Context",
    "Countersigned",
    "Entity",
    "Exported",
    "Extract",
    "FinishedUnit",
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
    "PlanQueue",
    "Pots",
    "Pruned",
    "Quality",
    "Record",
    "SemanticIndex",
    "Signing",
    "Status",
    "StoreUnavailable",
    "Subgraph",
    "Synced",
    "Trial",
    "Units",
    "View",
    "Workbench",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Load an export on first use, so that a command pays only for what it runs."""
        if name not in __all__:
            raise AttributeError(f"module 'workbench' has no attribute {name!r}")
        from pkgutil import iter_modules

        results = iter_modules(import_module("workbench.results").__path__, "results.")
        homes = ["errors", "api", *(module.name for module in results)]
        modules = (import_module(f"workbench.{home}") for home in homes)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

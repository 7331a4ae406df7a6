"""Named slices of the graph, and the views that each one declares."""

from typing import NamedTuple

from ontology.predicates import ANY


class Subgraph(NamedTuple):
    name: str
    description: str
    entity_types: tuple[str, ...]
    borrows: tuple[str, ...] = ()  # predicates whose home is another subgraph


class View(NamedTuple):
    name: str
    subgraph: str
    description: str
    predicates: tuple[str, ...]  # the facts by which an item is in the view
    items: tuple[str, ...] = ()  # their types; none means any
    needs: str = "scope or query"  # or "scope", or nothing
    # How a scope is read. `within`: it, its contents and its folders. `inherited`: its service and
    # repository too. `nearest`: of those, the first that has an item. `walk`: step by step from it.
    reach: str = "within"
    brings: tuple[str, ...] = ()  # facts that come with an item, wherever they lead
    follows: tuple[str, ...] = ()  # facts that come with what those lead to
    placed_by: tuple[str, ...] = ()  # if only some of the predicates give an item its environment
    is_events: bool = False

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.predicates + self.brings + self.follows))


# fmt: off
SUBGRAPHS = (
    Subgraph("debugging", "Bugs, the fixes that were tried, and how they turned out.",
             ("BugPattern", "Fix", "Activity", "Service", "CodeAsset")),
    Subgraph("recent_changes", "What happened, when, and who did it.",
             ("Activity", "Period", "Person", "Team", "Service", "CodeAsset")),
    Subgraph("infra_topology", "Services, what they need, and where they run.",
             ("Service", "Repository", "Environment", "DataStore", "Cluster", "Dependency",
              "APIContract", "Adapter", "ConfigVariable", "DeploymentTarget"),
             ("OWNED_BY", "PROVIDES")),
    Subgraph("decisions", "Decisions, policies and preferences, and where they hold.",
             ("Preference", "Policy", "Decision", "Repository", "Service", "CodeAsset")),
    Subgraph("features", "What the product does, and which code does it.",
             ("Feature", "Repository", "Service", "CodeAsset")),
    Subgraph("code_topology", "The code and the people who own it.",
             ("Repository", "Service", "CodeAsset", "Team", "Person"), ("DEFINED_IN",)),
    Subgraph("knowledge", "Notes and documents, and what they are about.",
             ("Document", "Concept", "Observation", "Repository", "Service", "CodeAsset"),
             ("RELATED_TO", "MENTIONS", "AFFECTS")),
    Subgraph("admin", "The whole graph, for inspection.", (ANY,), (ANY,)),
)

_BUGS = ("REPRODUCES", "RESOLVED", "ATTEMPTED_FIX_FAILED")
_EVENTS = ("TOUCHED", "PERFORMED", "AUTHORED", "MENTIONS")
_DECISIONS, _RULES = ("DECIDED", "AFFECTS"), ("POLICY_APPLIES_TO",)
_FEATURES = ("PROVIDES", "IMPLEMENTED_IN")
_NOTES = ("RELATED_TO", "REFERENCES", "CITES", "RATIONALE_FOR", "SIMILAR_TO", "SHARES_DATA_WITH",
          "PARTICIPATES_IN")

VIEWS = (
    View("prior_occurrences", "debugging", "Bugs like this one, with their fixes.",
         _BUGS, ("BugPattern",), brings=_BUGS, follows=("VERIFIED",), placed_by=("REPRODUCES",)),
    View("timeline", "recent_changes", "Events, newest first.",
         _EVENTS, ("Activity",), needs="", brings=_EVENTS, is_events=True),
    View("service_neighborhood", "infra_topology", "What surrounds a service.",
         ("DEFINED_IN", "DEPLOYED_TO", "DEPENDS_ON", "USES", "USES_ADAPTER", "CONFIGURES",
          "DEPLOYED_WITH", "HOSTED_ON", "OWNED_BY", "EXPOSES"), needs="scope", reach="walk"),
    View("active_decisions", "decisions", "Decisions that still stand.",
         _DECISIONS, ("Decision",), reach="inherited", brings=_DECISIONS),
    View("preferences_for_scope", "decisions", "Rules and preferences that hold in a place.",
         _RULES, ("Policy", "Preference"), reach="inherited", brings=_RULES),
    View("feature_context", "features", "Features and their code.",
         _FEATURES, ("Feature",), brings=_FEATURES),
    View("ownership_by_path", "code_topology", "Who owns a path, service or repository.",
         ("OWNED_BY", "MAINTAINED_BY"), ("Team", "Person"), needs="scope", reach="nearest",
         brings=("MEMBER_OF",)),
    View("document_context", "knowledge", "Documents about a place or topic.",
         _NOTES, ("Document", "Observation", "Concept"), brings=_NOTES),
    View("inspection_slice", "admin", "Facts of every kind.", (ANY,), needs="", brings=(ANY,)),
)
# fmt: on

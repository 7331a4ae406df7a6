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
    predicates: tuple[str, ...]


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

VIEWS = (
    View("prior_occurrences", "debugging", "Bugs like this one, with their fixes.",
         ("REPRODUCES", "RESOLVED", "ATTEMPTED_FIX_FAILED", "VERIFIED")),
    View("timeline", "recent_changes", "Events, newest first.",
         ("TOUCHED", "PERFORMED", "AUTHORED", "MENTIONS")),
    View("service_neighborhood", "infra_topology", "What surrounds a service.",
         ("DEFINED_IN", "DEPLOYED_TO", "DEPENDS_ON", "USES", "USES_ADAPTER", "CONFIGURES",
          "DEPLOYED_WITH", "HOSTED_ON", "OWNED_BY", "EXPOSES")),
    View("active_decisions", "decisions", "Decisions that still stand.", ("DECIDED", "AFFECTS")),
    View("preferences_for_scope", "decisions", "Rules and preferences that hold in a place.",
         ("POLICY_APPLIES_TO",)),
    View("feature_context", "features", "Features and their code.",
         ("PROVIDES", "IMPLEMENTED_IN")),
    View("ownership_by_path", "code_topology", "Who owns a path, service or repository.",
         ("OWNED_BY", "MEMBER_OF")),
    View("document_context", "knowledge", "Documents about a place or topic.", ("RELATED_TO",)),
    View("inspection_slice", "admin", "Facts of every kind.", (ANY,)),
)
# fmt: on

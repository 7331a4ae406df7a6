"""The relations that may hold between entities."""

from collections.abc import Mapping
from typing import Any, NamedTuple

ANY = "*"
SCOPE = "@Scope"  # stands for every type whose row has scope=True
PLACE_PREDICATES = ("DECIDED", "AFFECTS", "POLICY_APPLIES_TO")  # where a decision or policy holds


class Predicate(NamedTuple):
    name: str
    subjects: tuple[str, ...]
    objects: tuple[str, ...]
    subgraph: str
    category: str
    description: str
    singleton: bool = False  # one object at a time for a subject and environment
    contradicts: str | None = None  # cannot hold together with this one on the same pair
    reflexive: bool = False  # may link an entity to itself
    properties_schema: Mapping[str, Any] | None = None


_SERVICE, _ACTIVITY, _PEOPLE = ("Service",), ("Activity",), ("Person", "Team")
_PLACES = (SCOPE, "CodeAsset")
_CODE, _IDEAS = ("CodeAsset",), ("CodeAsset", "Document", "Concept")
_INFRA, _CHANGES = "infra_topology", "recent_changes"
_P = Predicate

# fmt: off
PREDICATES = (
    _P("DEFINED_IN", _SERVICE, ("Repository",), _INFRA, "topology",
       "The service's code lives in the repository."),
    _P("DEPLOYED_TO", _SERVICE, ("Environment",), _INFRA, "topology",
       "The service runs in the environment."),
    _P("DEPENDS_ON", _SERVICE, _SERVICE, _INFRA, "topology",
       "The service needs the other one to work."),
    _P("USES", _SERVICE, ("DataStore", "Dependency"), _INFRA, "topology",
       "The service relies on the store or package."),
    _P("USES_ADAPTER", _SERVICE, ("Adapter",), _INFRA, "topology",
       "The service reaches a provider through the adapter."),
    _P("CONFIGURES", ("Service", "Adapter"), ("ConfigVariable",), _INFRA, "topology",
       "The setting steers the service or adapter."),
    _P("DEPLOYED_WITH", _SERVICE, ("DeploymentTarget",), _INFRA, "topology",
       "The service ships as this workload."),
    _P("EXPOSES", _SERVICE, ("APIContract",), _INFRA, "topology",
       "The service answers at the endpoint."),
    _P("HOSTED_ON", ("Environment", "DeploymentTarget"), ("Cluster",), _INFRA, "topology",
       "The cluster supplies the machines."),
    _P("PROVIDES", ("Repository", "Service"), ("Feature",), "features", "topology",
       "Users get the feature from here."),
    _P("IMPLEMENTED_IN", ("Feature",), ("Repository", "Service", "CodeAsset"), "features",
       "topology", "The feature's code is here."),
    _P("OWNED_BY", ("Service", "Repository"), _PEOPLE, "code_topology", "ownership",
       "Who answers for it. One owner at a time.", singleton=True),
    _P("MEMBER_OF", ("Person",), ("Team",), "code_topology", "people",
       "The person is on the team."),
    _P("TOUCHED", _ACTIVITY, _PLACES, _CHANGES, "timeline",
       "The activity changed this."),
    _P("PERFORMED", _PEOPLE, _ACTIVITY, _CHANGES, "timeline",
       "Who carried the activity out."),
    _P("AUTHORED", _PEOPLE, _ACTIVITY, _CHANGES, "timeline",
       "Who wrote the change behind the activity."),
    _P("IN_PERIOD", _ACTIVITY, ("Period",), _CHANGES, "timeline",
       "The activity falls inside the period."),
    _P("MENTIONS", _ACTIVITY, (ANY,), _CHANGES, "timeline",
       "The activity names this without changing it."),
    _P("POLICY_APPLIES_TO", ("Preference", "Policy"), _PLACES, "decisions", "memory",
       "The rule or preference holds here."),
    _P("REPRODUCES", ("BugPattern",), _PLACES, "debugging", "memory",
       "The bug shows up here."),
    _P("RESOLVED", ("Fix",), ("BugPattern",), "debugging", "memory",
       "The fix cured the bug.", contradicts="ATTEMPTED_FIX_FAILED"),
    _P("ATTEMPTED_FIX_FAILED", ("Fix",), ("BugPattern",), "debugging", "memory",
       "The fix was tried and the bug stayed.", contradicts="RESOLVED"),
    _P("VERIFIED", ("Activity", *_PEOPLE), ("Fix",), "debugging", "memory",
       "Who or what put the fix to the test."),
    _P("DECIDED", ("Decision",), (SCOPE,), "decisions", "memory",
       "The decision was taken for this scope."),
    _P("AFFECTS", ("Decision",), (ANY,), "decisions", "memory",
       "The decision has consequences for this."),
    _P("CONTAINS", _IDEAS, _IDEAS, "code_topology", "code",
       "A folder, file, class, document or concept holds the other."),
    _P("IMPORTS", _CODE, _CODE, "code_topology", "code",
       "The code loads the file or package.", reflexive=True),
    _P("CALLS", _CODE, _CODE, "code_topology", "code",
       "The code calls the function, or constructs the class.", reflexive=True),
    _P("EXTENDS", _IDEAS, _IDEAS, "code_topology", "code",
       "It inherits from, embeds or implements the other.", reflexive=True),
    _P("REFERENCES", _IDEAS, _IDEAS, "code_topology", "code",
       "It names the other: a type used, a link, a module in a string.", reflexive=True),
    _P("MAINTAINED_BY", _CODE, _PEOPLE, "code_topology", "ownership",
       "Who looks after the code. It may have several."),
    _P("CITES", _IDEAS, _IDEAS, "knowledge", "knowledge",
       "It gives the other as a source."),
    _P("SIMILAR_TO", _IDEAS, _IDEAS, "knowledge", "knowledge",
       "The two are alike in meaning or purpose."),
    _P("SHARES_DATA_WITH", _IDEAS, _IDEAS, "knowledge", "knowledge",
       "The two read or write the same data."),
    _P("RATIONALE_FOR", _IDEAS, _IDEAS, "knowledge", "knowledge",
       "It explains why the other is as it is."),
    _P("PARTICIPATES_IN", _IDEAS, ("Concept",), "knowledge", "knowledge",
       "It is one of several things that together make the concept."),
    _P("RELATED_TO", (ANY,), (ANY,), "admin", "generic",
       "A link that no other predicate fits."),
)
# fmt: on

"""The kinds of thing that the graph knows."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class EntityType(NamedTuple):
    name: str
    prefix: str
    body: str  # how the rest of a key is usually spelled
    category: str
    fresh_days: int  # how long an unpinned claim about it is trusted
    description: str
    scope: bool = False  # policies, decisions and bugs can apply to it
    identity: str = "slug_alias"
    lifecycle: Mapping[str, tuple[str, ...]] = {}  # state -> the states it may move to
    properties_schema: Mapping[str, Any] | None = None


_POLICY_STATES = {"proposed": ("active", "deprecated"), "active": ("deprecated",), "deprecated": ()}
_DECISION_STATES = {
    "proposed": ("accepted", "rejected"),
    "accepted": ("deprecated", "superseded"),
    "superseded": ("deprecated",),
    "rejected": (),
    "deprecated": (),
}
RETIRED_STATES = ("rejected", "deprecated", "superseded")  # reads leave these out by default
_EXTERNAL, _HASH = "external_id", "content_hash"
_T = EntityType

# fmt: off
ENTITY_TYPES = (
    _T("Repository", "repo", "<host>/<org>/<name>", "topology", 7,
       "A version-controlled body of code.", scope=True),
    _T("Service", "service", "<slug>", "topology", 7,
       "Something that is deployed and runs as one unit.", scope=True),
    _T("Environment", "environment", "<slug>", "topology", 7,
       "A stage that services run in, such as prod.", scope=True),
    _T("DataStore", "datastore", "<slug>", "topology", 7,
       "A database, cache, queue or bucket.", scope=True),
    _T("Cluster", "cluster", "<slug>", "topology", 7,
       "A pool of machines that hosts workloads.", scope=True),
    _T("Dependency", "dependency", "<ecosystem>:<name>", "topology", 7,
       "A package that comes from outside the project.", identity=_EXTERNAL),
    _T("APIContract", "api_contract", "<service>:<method>:<path>", "topology", 7,
       "One endpoint that a service offers to callers.", identity=_EXTERNAL),
    _T("Adapter", "adapter", "<domain>:<slug>", "topology", 7,
       "A swappable connector to a provider or backend."),
    _T("ConfigVariable", "config", "<service-or-env>:<name>", "topology", 7,
       "A setting, by its name. Never store its secret value."),
    _T("DeploymentTarget", "deployment_target", "<environment>:<slug>", "topology", 7,
       "The workload or mechanism that a service ships as.", scope=True),
    _T("CodeAsset", "code", "<repo>:<path>[#<Symbol>]", "code", 7,
       "A folder, file, class or function."),
    _T("Feature", "feature", "<slug>", "product", 84,
       "Something that the product does for its users."),
    _T("Team", "team", "<slug>", "people", 7,
       "A group that can own things."),
    _T("Person", "person", "<handle>", "people", 7,
       "One human being."),
    _T("Activity", "activity", "<source>:<id>", "timeline", 14,
       "Something that happened: a merge, a deploy, an incident.", identity=_EXTERNAL),
    _T("Period", "period", "daily:<pot>:<yyyy-mm-dd>", "timeline", 14,
       "A stretch of time that groups activities."),
    _T("Preference", "preference", "<slug>", "memory", 84,
       "How people here like things done."),
    _T("Policy", "policy", "<slug>", "memory", 84,
       "A rule that work must follow.", lifecycle=_POLICY_STATES),
    _T("BugPattern", "bug_pattern", "<slug>", "memory", 84,
       "A failure, described so that it is recognised next time."),
    _T("Fix", "fix", "<slug-or-hash>", "memory", 84,
       "A remedy that was tried on a bug, whether or not it worked.", identity=_HASH),
    _T("Decision", "decision", "<slug-or-hash>", "memory", 168,
       "A choice that was made, with its reasons.", identity=_HASH, lifecycle=_DECISION_STATES),
    _T("Document", "document", "<slug-or-hash>", "evidence", 30,
       "A written source: a note, runbook or page.", identity=_HASH),
    _T("Concept", "concept", "<slug>", "evidence", 168,
       "An idea or theme that documents speak of."),
    _T("Observation", "observation", "<hash>", "evidence", 30,
       "A remark or value that has no entity of its own.", identity=_HASH),
    _T("QualityIssue", "quality", "<slug-or-hash>", "hygiene", 30,
       "A known flaw in the graph itself.", identity=_HASH),
)
# fmt: on

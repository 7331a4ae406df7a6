from typing import Any, Literal

from pydantic import Field
from typing_extensions import TypedDict

from workbench.results.base import Listing, Model, OpenDict
from workbench.results.plan import PlanStatus, Rejection, RiskLevel


class Claim(Model):
    """One source's statement of a fact."""

    claim_key: str
    truth: str
    confidence: float
    stated_by: str
    approved_by: str | None
    description: str | None
    evidence: list[dict[str, Any]]
    valid_from: str
    valid_until: str | None
    observed_at: str
    stale: bool
    stale_reason: str | None
    properties: dict[str, Any]
    derived: bool = False  # from the checkout, so only editing that changes it


class Citation(Model):
    """A pinned item of evidence, and what became of its text."""

    source_ref: str
    status: Literal["fresh", "moved", "changed", "gone", "elsewhere"]
    reason: str | None
    now_at: str | None  # None if the code has no place left
    first_line: int
    lines: list[str]  # as they are now
    truncated: bool
    diff: str | None = None  # unified: the text then and now
    commit: str | None = None  # the git commit that first changed it
    note: str = ""  # why either of those is not known


ClaimStatus = Literal["live", "future", "ended", "retracted", "hidden"]  # a merge hides it


class ClaimDetail(Listing):
    """`total` and `truncated` refer to `others`."""

    subject: str
    predicate: str
    object: str
    environment: str | None
    status: ClaimStatus
    reason: str | None  # why it was last changed or closed
    claim: Claim
    citations: list[Citation]
    others: list[Claim]  # the other live claims of its fact


class Merge(Model):
    key: str
    into: str
    at: str


class FactFields(Model):
    """The fields of a fact in both `show` and the views."""

    predicate: str
    from_key: str
    to_key: str
    from_: str = Field(serialization_alias="from", repr=False)
    to: str = Field(repr=False)
    environment: str | None
    fact: str
    truth: str
    score: float
    claim_key: str
    source_refs: list[str]
    valid_until: str | None
    stale: bool
    stale_reason: str | None
    elsewhere: str | None = None  # where its cited code is, if not in this checkout


class Relation(FactFields):
    """A fact, shown once with the fields of its approved claim, else its strongest."""

    confidence: float
    stated_by: str
    approved_by: str | None
    source_system: str | None
    valid_from: str
    claim_count: int
    depth: int = 1
    claims: list[Claim] | None = None


class Entity(Listing):
    """`total` and `truncated` refer to `relations`."""

    key: str
    type: str
    name: str
    title: str | None
    summary: str | None
    description: str | None
    properties: dict[str, Any]
    state: str | None
    version: int
    approved_fields: list[str]  # such as summary or properties.rationale
    merged_keys: list[str]
    merges: list[Merge] = []  # of `merged_keys`, and those dated after the time that was read
    moved_from: list[str]  # the keys under which memory knew it before it moved
    relations: list[Relation]


class GraphNode(OpenDict):
    key: str
    labels: list[str]
    properties: dict[str, Any]


GraphEdge = TypedDict(
    "GraphEdge", {"predicate": str, "from": str, "to": str, "properties": dict[str, Any]}
)


class Neighborhood(Listing):
    entity_key: str
    depth: int
    direction: str
    predicates: list[str]
    detail: str
    as_of: str
    known_at: str | None
    node_count: int
    relation_count: int
    relations: list[Relation]
    nodes: list[GraphNode] | None = None
    edges: list[GraphEdge] | None = None


class PlanPayload(OpenDict):
    risk: RiskLevel | None
    created_by: dict[str, Any]
    created_at: str
    expires_at: str
    committed_at: str | None
    approval: dict[str, Any] | None
    rejection: Rejection | None
    reverts: str | None
    reverted_by: str | None
    diff: dict[str, int]
    validation_issues: list[dict[str, Any]]
    validation_issue_count: int


class ClaimPayload(OpenDict):
    predicate: str
    subject_key: str
    object_key: str
    environment: str | None
    valid_at: str
    valid_until: str | None
    invalid_at: str | None
    invalidation: Literal["ended", "retracted"] | None
    reason: str | None
    observed_at: str
    stated_by: str
    approved_by: str | None
    confidence: float
    evidence_strength: str
    fact: str
    description: str | None
    source_system: str | None
    source_ref: str | None
    properties: dict[str, Any]


class EntityPayload(OpenDict):
    """It also has each other field of the entity that is set, such as `summary`."""

    key: str
    type: str


class HistoryEntry(Model):
    kind: Literal["plan", "entity", "claim"]
    id: str
    status: PlanStatus | Literal["current", "revised", "invalidated", "retracted", "merged"]
    occurred_at: str
    summary: str
    actor: str
    plan_id: str
    mutation_id: str | None
    claim_key: str | None = None
    truth: str | None = None
    subgraph: str | None = None
    entity_keys: list[str] = []
    source_refs: list[str] = []
    evidence: list[dict[str, Any]] = []
    payload: PlanPayload | ClaimPayload | EntityPayload


class History(Listing):
    filters: dict[str, str]
    entries: list[HistoryEntry]
    entry_count: int

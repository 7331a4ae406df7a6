from typing import Any

from pydantic import Field

from workbench.results.base import Model, Result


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


class Relation(Model):
    """A fact, shown once with the fields of its approved claim, else its strongest."""

    predicate: str
    from_key: str
    to_key: str
    from_: str = Field(serialization_alias="from", repr=False)
    to: str = Field(repr=False)
    environment: str | None
    fact: str
    truth: str
    confidence: float
    score: float
    claim_key: str
    stated_by: str
    approved_by: str | None
    source_refs: list[str]
    source_system: str | None
    valid_from: str
    valid_until: str | None
    claim_count: int
    stale: bool
    stale_reason: str | None
    depth: int = 1
    claims: list[Claim] | None = None


class Entity(Result):
    """`total` and `truncated` speak of `relations`."""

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
    relations: list[Relation]
    total: int
    truncated: bool


class Neighborhood(Result):
    entity_key: str
    depth: int
    direction: str
    predicates: list[str]
    detail: str
    as_of: str
    known_at: str | None
    node_count: int
    relation_count: int
    total: int
    truncated: bool
    relations: list[Relation]
    nodes: list[dict[str, Any]] | None = None
    edges: list[dict[str, Any]] | None = None


class HistoryEntry(Model):
    kind: str  # plan, entity or claim
    id: str
    status: str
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
    payload: dict[str, Any]


class History(Result):
    filters: dict[str, str]
    entries: list[HistoryEntry]
    entry_count: int
    total: int
    truncated: bool

from typing import Any, Literal

from workbench.results.base import Listing, Model, Result
from workbench.results.reading import FactFields

CoverageStatus = Literal["complete", "partial", "empty"]


class Word(Model):
    word: str
    stem: str
    rows: int  # an estimate, for a very common word
    instead_of: str | None


class Candidate(Model):
    key: str
    rank: int
    score: float


class Stage(Model):
    name: Literal["text", "vector", "fused", "final"]
    total: int
    candidates: list[Candidate]


class Phrase(Model):
    phrase: str
    keys: list[str]


class Expected(Model):
    key: str
    stage: Literal["never_stored", "not_live", "filtered", "not_recalled", "ranked_out", "returned"]
    reason: str
    ranks: dict[str, int]


class Explanation(Model):
    query: str | None
    words: list[Word]
    ignored: list[str]
    stages: list[Stage]
    covered: list[Phrase]
    missed: list[str]
    expected: Expected | None


class Found(Listing):
    """What a search found, and how far that can be relied on."""

    total_is_exact: bool  # else there are at least `total`
    partial: bool
    partial_reason: str | None
    empty_reason: str | None


class Ranked(Found):
    match_mode: Literal["lexical", "hybrid", "none"]  # none without a query
    as_of: str
    explain: Explanation | None


class Support(Model):
    """A claim that an entity was found by."""

    claim_key: str
    predicate: str
    subject_key: str
    object_key: str
    environment: str | None
    fact: str
    truth: str
    source_refs: list[str]


class Match(Model):
    key: str
    labels: list[str]
    name: str
    summary: str | None
    description: str | None
    state: str | None
    score: float
    is_exact: bool
    stale: bool
    stale_reason: str | None
    elsewhere: str | None = None  # where its cited code is, if not in this checkout
    source_refs: list[str]
    supporting_claims: list[Support]
    breakdown: dict[str, float] | None


class Matches(Ranked):
    entities: list[Match]


class Related(Model):
    """A fact of an item, in short, with what its other end is."""

    predicate: str
    from_key: str
    to_key: str
    environment: str | None
    text: str | None
    outcome: str | None  # of a verification
    stale: bool


class Link(FactFields):
    """The same in full, under Potpie's names."""

    type: str
    direction: str
    related_key: str
    valid_at: str
    observed_at: str
    properties: dict[str, Any]


class Item(Model):
    entity_key: str
    entity_type: str
    score: float
    summary: str
    status: str | None
    source_refs: list[str]
    truth: str | None
    stale: bool
    stale_reason: str | None
    elsewhere: str | None = None  # where its cited code is, if not in this checkout
    coverage_status: CoverageStatus  # that of its view
    relation_count: int  # of which `related` lists the first
    relation_predicates: list[str]
    related_keys: list[str]
    related: list[Related]
    relations: list[Link] | None
    description: str | None
    properties: dict[str, Any] | None
    breakdown: dict[str, float] | None


class Event(Model):
    activity_key: str
    occurred_at: str | None
    verb: str | None
    fact: str
    predicate: str | None
    actor_key: str | None
    target_key: str | None
    related_key: str | None
    related_name: str | None
    target_keys: list[str]
    target_count: int
    truth: str | None
    evidence_strength: str | None
    source_refs: list[str]
    source_system: str | None
    score: float
    stale: bool
    breakdown: dict[str, float] | None


class Coverage(Model):
    view: str
    status: CoverageStatus  # complete if all that matches is listed
    candidate_pool: int  # how many matched


class ViewFreshness(Model):
    as_of: str
    latest_observed_at: str | None  # of the claims behind what is listed
    source_refs_count: int
    stale_count: int


class ViewQuality(Model):
    status: Literal["ok", "watch"]  # watch if it is empty, has a stale item, or is `partial`
    coverage_statuses: list[CoverageStatus]
    confidence: Literal["high", "medium", "low"]


class View(Ranked):
    """The timeline has `events`, and every other view `items`."""

    view: str
    subgraph: str
    backed: bool = True  # Potpie has views that no reader serves; here each has one
    coverage: list[Coverage]
    freshness: ViewFreshness
    quality: ViewQuality
    read_shape: str
    inline_relations: list[str]
    inline_relation_count: int
    detail: str
    relations_detail: str
    source_refs: list[str]
    items: list[Item]
    events: list[Event]
    event_count: int


class SemanticIndex(Result):
    model: str
    added: int  # texts that had no vector

from typing import Any, Literal

from workbench.results.base import Listing, Model, OpenDict, Result
from workbench.results.code import LanguageGap


class Backend(Model):
    profile: str
    ready: bool
    location: str
    exists: bool
    format: int
    counts: dict[str, int]


class PotName(OpenDict):
    id: str
    name: str


class LastCommit(OpenDict):
    mutation_id: str
    at: str


class IndexStatus(OpenDict):
    location: str
    built_at: str
    repo: str | None
    entities: int
    claims: int


class Status(Result):
    version: str
    workspace: str
    pot: PotName
    backend: Backend
    plans: dict[str, int]
    last_commit: LastCommit | None
    health_status: Literal["ok", "empty"]
    index: IndexStatus | None
    language_gaps: list[LanguageGap] = []  # as of the last build
    unpushed: int | None = None  # commits that `sync` would send; None if there is no remote


class Pot(Model):
    id: str
    name: str
    active: bool
    mutations: int
    last_commit_at: str | None


class Pots(Listing):
    pots: list[Pot]


class EntityType(OpenDict):
    label: str
    key_prefix: str
    key_shape: str
    identity_policy: str
    category: str
    scope: bool
    freshness_ttl_hours: int | float
    lifecycle: dict[str, list[str]]  # from each state to the next ones
    description: str
    properties_schema: dict[str, Any] | None


class Predicate(OpenDict):
    name: str
    category: str
    subgraph: str | None
    allowed_pairs: list[list[str]]  # the types of subject and object
    singleton: bool
    properties_schema: dict[str, Any] | None
    description: str


class ViewInfo(OpenDict):
    name: str
    subgraph: str
    predicates: list[str]
    item_types: list[str]
    needs: str | None
    description: str


class Catalog(Result):
    profile: str
    entity_types: list[EntityType]
    predicates: list[Predicate]
    truth_classes: list[str]
    source_authorities: list[str]
    mutation_operations: list[str]
    subgraphs: list[str]
    views: list[ViewInfo]
    templates: list[str]
    descriptions: dict[str, str]  # of the truth classes, authorities, ops and subgraphs
    operation_risks: dict[str, str]
    commands: list[str] = []


class Subgraph(Result):
    name: str
    description: str
    entity_types: list[EntityType]
    predicates: list[Predicate]
    views: list[ViewInfo]
    examples: list[dict[str, Any]]

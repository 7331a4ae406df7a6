from typing import Any

from workbench.results.base import Model, Result


class Backend(Model):
    profile: str
    ready: bool
    location: str
    exists: bool
    format: int
    counts: dict[str, int]


class Status(Result):
    version: str
    workspace: str
    pot: dict[str, str]
    backend: Backend
    plans: dict[str, int]
    last_commit: dict[str, str] | None
    health_status: str
    index: dict[str, Any] | None  # location, built_at, repo, entities and claims


class Pot(Model):
    id: str
    name: str
    active: bool
    mutations: int
    last_commit_at: str | None


class Pots(Result):
    pots: list[Pot]
    total: int
    truncated: bool


class Catalog(Result):
    profile: str
    entity_types: list[dict[str, Any]]
    predicates: list[dict[str, Any]]
    truth_classes: list[str]
    source_authorities: list[str]
    mutation_operations: list[str]
    subgraphs: list[str]
    views: list[dict[str, Any]]
    templates: list[str]
    descriptions: dict[str, str]  # of the truth classes, authorities, ops and subgraphs
    operation_risks: dict[str, str]
    commands: list[str] = []


class Subgraph(Result):
    name: str
    description: str
    entity_types: list[dict[str, Any]]
    predicates: list[dict[str, Any]]
    views: list[dict[str, Any]]
    examples: list[dict[str, Any]]

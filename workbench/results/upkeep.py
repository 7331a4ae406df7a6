from typing import Any

from workbench.results.base import Model, Result


class Finding(Model):
    finding_id: str
    kind: str
    severity: str
    summary: str
    classification: str | None
    entity_keys: list[str]
    claim_keys: list[str]
    predicates: list[str]
    source_refs: list[str]
    suggested_action: str
    payload: dict[str, Any] | None  # ops that repair it


class Quality(Result):
    report: str
    status: str  # ok, watch or degraded
    filters: dict[str, Any]
    metrics: dict[str, Any]
    findings: list[Finding]
    finding_count: int
    total: int
    truncated: bool


class Check(Result):
    ok: bool
    status: str  # ok or degraded
    chain_ok: bool
    tables_ok: bool
    mutations: int
    problems: list[str]
    total: int
    truncated: bool
    repaired: bool = False
    unsigned: int = 0  # risky commits that the present signers do not stand behind

    def _shortfall(self) -> str | None:
        return None if self.ok else f"The store fails its check. {self.problems[0]}"


class Exported(Result):
    path: str
    entries: int


class Held(Model):
    mutation_id: str
    line: int
    item_id: str
    reason: str


class Imported(Result):
    """`total` and `truncated` speak of `held`."""

    status: str  # imported, no_op or needs_review
    entries: int
    imported: int
    already_present: int
    held: list[Held]
    total: int
    truncated: bool

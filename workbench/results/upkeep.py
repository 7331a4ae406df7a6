from typing import Any, Literal, NotRequired

from workbench.results.base import Listing, Model, OpenDict, Result
from workbench.results.wording import count


class Side(Model):
    """What one commit says in a clash between clones."""

    mutation_id: str
    holds: bool  # whether the graph now says the same
    says: str
    proposer: str
    approved_by: str | None
    at: str
    payload: dict[str, Any]  # ops that settle the clash in its favour


class Finding(Model):
    finding_id: str
    kind: str
    severity: Literal["info", "warning", "error"]
    summary: str
    classification: str | None
    entity_keys: list[str]
    claim_keys: list[str]
    predicates: list[str]
    source_refs: list[str]
    suggested_action: str
    payload: dict[str, Any] | None  # ops that repair it
    dismissible: bool = False
    dismissal: str | None = None  # of a dismissed finding: the entity whose summary is the reason
    diff: str | None = None  # of a stale fact: the cited text then and now, unified
    commit: str | None = None  # the git commit that first changed that text
    disputed: str | None = None  # of a clash: what its sides disagree on, in words
    sides: list[Side] = []  # of a clash, the one that holds first


class QualityFilters(OpenDict):
    subgraph: str | None
    threshold: float
    limit: int
    mirror: NotRequired[str | None]
    since: NotRequired[str | None]
    about: NotRequired[str]
    dismissed: NotRequired[bool]


class Metrics(OpenDict):
    quality_counts: dict[str, int]  # by report
    quality_reports: list[str]
    severities: dict[str, int]
    total_findings: int
    dismissed: int


class Quality(Listing):
    report: str
    status: Literal["ok", "watch", "degraded"]
    filters: QualityFilters
    metrics: Metrics
    findings: list[Finding]
    finding_count: int


class Loss(Model):
    """A row of a damaged store that the new one lacks. In the table `log`, it is a commit."""

    pot: str
    table: str
    id: str
    is_exported: bool  # a readable commit that rests on a lost one; it is in one of the `exports`


class Salvage(Model):
    """How a damaged file was replaced. It covers every pot."""

    damaged_file: str  # where the old one is kept, beside a `report.json` that lists every loss
    commits: int  # in the new store
    from_branch: int  # how many of them
    lost: list[Loss]  # commits first
    lost_count: int
    lost_commit_count: int
    unknown: list[str]  # the tables that may have lost more rows than can be named
    exports: list[str] = []
    redaction_plans: dict[str, str] = {}  # by pot: a plan that replaces a lost redaction

    @property
    def shortfall(self) -> str | None:
        """Say which commits are or may be lost. None if every one was recovered."""
        if self.lost_commit_count:
            at_least = "At least " if "log" in self.unknown else ""
            return f"{at_least}{count(self.lost_commit_count, 'commit')} could not be recovered."
        if "log" in self.unknown:
            return (
                "Part of the log cannot be read. Any commits there that were never pushed are lost."
            )
        return None


class Check(Listing):
    ok: bool
    status: Literal["ok", "degraded"]
    chain_ok: bool
    tables_ok: bool
    mutations: int
    problems: list[str]
    repaired: bool = False
    unsigned: int = 0  # risky commits that the present signers do not stand behind
    salvage: Salvage | None = None  # if `repair` replaced the file

    def _shortfall(self) -> str | None:
        if self.salvage and self.salvage.shortfall:
            return f"The store was replaced. {self.salvage.shortfall}"
        return None if self.ok else f"The store fails its check. {self.problems[0]}"


class Exported(Result):
    path: str
    entries: int


class Held(Model):
    mutation_id: str
    line: int
    item_id: str
    reason: str


class NewClash(Model):
    finding_id: str
    item_id: str
    summary: str


class Imported(Listing):
    """`total` and `truncated` refer to `held`."""

    status: Literal["imported", "no_op", "needs_review"]
    entries: int
    imported: int
    already_present: int
    held: list[Held]
    clashes: list[NewClash] = []
    clash_count: int = 0

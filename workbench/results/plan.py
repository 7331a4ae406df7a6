from typing import Any, Literal, NotRequired

from plans import issues
from plans.mismatch import MismatchKind
from workbench.results.base import Listing, Model, OpenDict
from workbench.results.command import Message

PlanStatus = Literal[
    "validated",
    "review_required",
    "approved",
    "committed",
    "invalid",
    "conflict",
    "expired",
    "abandoned",
]
VerificationStatus = Literal["ok", "watch", "degraded", "partial"]
RiskLevel = Literal["low", "medium", "high"]


class Issue(Model):
    code: str
    message: str
    severity: Literal["error", "conflict", "warning"]
    op_index: int | None = None
    field: str | None = None
    suggestion: str | None = None
    command: list[str] | None = None  # the words of the command that the suggestion names

    def __str__(self) -> str:
        return str(issues.Issue(**dict(self)))


def as_message(issue: Issue | issues.Issue, more: str = "") -> Message:
    """Return an issue's text, with a suggestion that names a command kept apart."""
    plain = issues.Issue(issue.code, issue.message, op_index=issue.op_index, field=issue.field)
    if issue.command:
        return Message.of(str(plain), f"{issue.suggestion} {more}", issue.command, issue.code)
    return Message.of(str(issue), more, code=issue.code)


class Conflict(Model):
    """One thing that a plan rests on, and that is no longer as the plan saw it."""

    kind: MismatchKind
    about: str | None  # an entity's key, a fact, or a ref to cited text
    key: str | None  # the entity whose history has the later work
    field: str | None
    expected: Any  # when the plan was proposed
    found: Any
    wanted: Any  # what the plan would leave
    diff: str | None = None  # of cited text: unified, as it was proposed and as it is now
    note: str = ""  # what that diff lacks, or why there is none


class Change(Model):
    kind: Literal["entity", "claim", "record"]  # a record is a commit, a plan or an inbox item
    action: str
    key: str | None
    subject: str | None = None
    predicate: str | None = None
    object: str | None = None
    environment: str | None = None
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    unchanged: dict[str, Any] | None = None  # fields that stay, and that an approval covers too
    reason: str | None
    op_index: int | None = None  # the last op that bears on it; None in a revert


class Diff(Model):
    entity_upserts: int = 0
    edge_upserts: int = 0
    edge_deletes: int = 0
    invalidations: int = 0
    claims_asserted: int = 0
    claims_retracted: int = 0
    claim_keys: list[str] = []


class Risk(Model):
    """One reason why a plan needs review."""

    level: RiskLevel
    kind: str | None  # such as merge; None if an earlier release rated the plan
    message: str
    key: str | None  # the entity that it is about
    op_index: int | None


class Approval(Model):
    approved_by: str
    approved_at: str
    digest: str
    signature: str | None = None


class Rejection(OpenDict):
    rejected_by: str
    rejected_at: str
    reason: str
    amended_to: NotRequired[str]  # the plan that holds the rest of it
    dropped: NotRequired[list[int]]  # the ops that were left out of that


class HistoryPointer(OpenDict):
    mutation_id: str


class Regression(OpenDict):
    """How the number of findings of one quality report changed."""

    before: int
    after: int
    delta: int
    new: int


class SimilarRule(Model):
    """A live decision or policy at the same place as one that a plan adds."""

    similar_to: str  # the key of the plan's own
    key: str
    summary: str
    place: str
    approved_by: str | None
    similarity: float  # of their words, from 0 to 1


class CitedText(Model):
    source_ref: str
    first_line: int
    lines: list[str]
    truncated: bool
    stale_reason: str | None


class Verification(Model):
    ok: bool
    status: VerificationStatus
    plan_id: str
    pot_id: str
    claim_keys: list[str]
    readback_claim_keys: list[str] = []
    missing_claim_keys: list[str] = []
    readback_count: int = 0
    effects_checked: int = 0
    mismatches: list[str] = []
    quality_status: Literal["ok", "watch", "unknown"] = "unknown"
    quality_counts: dict[str, int] = {}
    quality_delta: dict[str, int] = {}
    quality_regressions: dict[str, Regression] = {}
    checked_reports: list[str] = []
    warnings: list[str] = []
    detail: str | None = None


class Plan(Listing):
    """A plan at any stage. `total` and `truncated` refer to `changes`."""

    plan_id: str
    status: PlanStatus | Literal["recorded"]
    risk: RiskLevel | None
    auto_applicable: bool
    committable: bool  # it is open, and nothing that it rests on is known to have changed
    proposer: str
    created_at: str
    expires_at: str
    digest: str | None
    idempotency_key: str | None
    risks: list[Risk] = []  # the gravest first
    risk_reasons: list[str]  # the same, as text
    issues: list[Issue]
    rejected_operations: list[Issue]
    diff: Diff
    claim_keys: list[str]
    changes: list[Change]
    downgrades: list[str]
    approval: Approval | None
    rejection: Rejection | None
    reverts: str | None
    reverted_by: str | None = None  # the commit that undid it, unless that was undone too
    amends: str | None = None
    inbox_items: list[str] = []  # the items that its commit settles
    conflicts: list[Conflict] | None = None
    cited: list[CitedText] | None = None
    similar: list[SimilarRule] | None = None
    payload: dict[str, Any] | None = None
    expected_subgraph_versions: dict[str, int]
    current_subgraph_versions: dict[str, int]
    mutation_id: str | None = None
    applied_at: str | None = None
    outcome: str | None = None  # applied, no_op, already_committed or dry_run
    new_subgraph_versions: dict[str, int] | None = None
    history_pointer: HistoryPointer | None = None
    verification: Verification | None = None

    def _shortfall(self) -> str | None:
        return self.verification.detail if self.verification and not self.verification.ok else None


class Record(Plan):
    """Its status is `recorded` once it is committed."""

    record_id: str
    mutations_applied: int

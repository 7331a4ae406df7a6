from typing import Any, Literal

from workbench.results.base import Listing, Model, OpenDict, Result
from workbench.results.plan import PlanStatus, RiskLevel


class PlanRow(Model):
    plan_id: str
    status: PlanStatus
    risk: RiskLevel | None
    proposer: str
    created_at: str
    expires_at: str
    mutation_id: str | None
    committable: bool
    summary: str
    reverted_by: str | None = None  # the commit that undid it, unless that was undone too
    unpushed: bool = False  # `sync` would send its commit


class PlanList(Listing):
    plans: list[PlanRow]


class PlanQueue(Result):
    """The plans of one status as a reviewer walks through them, the newest first."""

    total: int
    by_risk: dict[str, int]  # how many there would be with each risk as the filter
    by_proposer: dict[str, int]
    position: int | None  # of the given plan, from 1; None if it is not among them
    previous: str | None
    next: str | None  # after the last plan comes the first


class Signing(Result):
    """How an approval would be signed."""

    required: bool  # the config names signers
    key: str | None  # None if approvals go unsigned, or no key is named
    obstacle: Literal["missing_key", "key_locked"] | None  # to signing with no prompt


class Pruned(Result):
    pruned: int
    by_status: dict[str, int]
    dry_run: bool


class UnsignedCommit(Model):
    mutation_id: str
    plan_id: str
    at: str
    risk: RiskLevel
    proposer: str
    approved_by: str | None
    summary: str
    cause: str


class Countersigned(Listing):
    """`total` and `truncated` refer to `unsigned`."""

    countersigned: list[str]  # the ids that were signed now
    mutation_id: str | None  # of the commit that holds the countersignature
    unsigned: list[UnsignedCommit]


class Author(OpenDict):
    surface: str
    actor: str


class AssessmentView(Model):
    by: str
    at: str
    axes: dict[str, str]
    reason: str | None
    evidence: list[str]


class InboxItem(Model):
    item_id: str
    inbox_id: str
    pot_id: str
    status: Literal["pending", "claimed", "applied", "rejected", "closed"]
    summary: str
    details: str | None
    evidence: list[str]
    source_refs: list[str]
    suspected_subgraphs: list[str]
    payload: dict[str, Any] | None
    finding_id: str | None = None  # of the quality finding that it was filed for
    created_by: Author
    created_at: str
    claimed_by: str | None
    claimed_at: str | None
    lease_expires_at: str | None
    closed_by: str | None
    closed_at: str | None
    linked_plan_id: str | None
    linked_mutation_id: str | None
    rejection_reason: str | None
    assessment: AssessmentView | None = None  # the latest, of a hypothesis about a diff


class Inbox(Listing):
    action: str
    filters: dict[str, str] = {}
    item: InboxItem | None
    items: list[InboxItem]
    item_count: int
    already_filed: int = 0

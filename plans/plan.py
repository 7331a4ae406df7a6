"""A plan and its states."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ontology.keys import fold
from plans.batch import MutationBatch
from plans.issues import Issue
from plans.model import Json
from plans.preconditions import Preconditions

RISKS = ("low", "medium", "high")
OPEN = ("validated", "review_required", "approved")
DEAD = ("invalid", "conflict", "expired", "abandoned")
STATUSES = (*OPEN, "committed", *DEAD)
TTL_SECONDS = 3600
REVIEW_TTL_SECONDS = 7 * 86400


class RiskReason(NamedTuple):
    risk: str
    reason: str
    op_index: int | None = None


class Work(NamedTuple):
    """What a plan will do, and what that rests on. An approval is bound to its digest."""

    batch: MutationBatch
    pre: Preconditions
    notes: Sequence[Json] = ()

    def to_json(self) -> Json:
        return {"batch": self.batch._asdict(), "pre": self.pre._asdict(), "notes": self.notes}

    @classmethod
    def from_json(cls, value: Json) -> "Work":
        return cls(MutationBatch(**value["batch"]), Preconditions(**value["pre"]), value["notes"])


class Plan(NamedTuple):
    id: str
    status: str
    risk: str | None
    proposer: str
    created_at: str
    expires_at: str
    idempotency_key: str | None = None
    mutation_id: str | None = None
    content: str = ""  # a hash of the payload's ops
    created_by: Mapping[str, Any] = {}
    seen_version: int = 0  # the length of the log at propose
    counts: Mapping[str, int] = {}
    issues: Sequence[Issue] = ()
    risk_reasons: Sequence[RiskReason] = ()
    approval: Json | None = None  # approved_by, approved_at, digest
    rejection: Json | None = None  # rejected_by, rejected_at, reason
    reverts: str | None = None  # the mutation that it undoes
    digest: str = ""
    work: Work | None = None  # not loaded by listings

    def at(self, now: str) -> "Plan":
        """The plan as it stands at a time: an open one expires without being written to."""
        expired = self.status in OPEN and now >= self.expires_at
        return self._replace(status="expired") if expired else self

    @property
    def needs_approval(self) -> bool:
        return self.risk != "low"


def same_person(one: str, other: str) -> bool:
    return fold(one) == fold(other)

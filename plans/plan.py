"""A plan and its states."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ontology.keys import fold
from plans.batch import MutationBatch
from plans.issues import Issue
from plans.model import Json
from plans.preconditions import Preconditions
from plans.redaction.record import Copy
from plans.risk import Risk, RiskReason

OPEN = ("validated", "review_required", "approved")
DEAD = ("invalid", "conflict", "expired", "abandoned")
STATUSES = (*OPEN, "committed", *DEAD)
PRODUCT = "graph"  # the proposer of the plans that `confirm`, `withdraw` and `dismiss` make
INGEST = "graph ingest"  # it rejects its own plans when they are out of date
TTL_SECONDS = 3600
REVIEW_TTL_SECONDS = 7 * 86400


class Work(NamedTuple):
    """What a plan will do, and what that rests on."""

    batch: MutationBatch
    pre: Preconditions
    notes: Sequence[Json] = ()
    salt: str = ""  # of the hashes of its texts; see entry.py
    redaction: Json | None = None  # its reason, erasures and seals; see plans/redaction/
    copies: Sequence[Copy] = ()  # of a redaction's text, outside the log

    def to_json(self) -> Json:
        return self._asdict() | {"batch": self.batch._asdict(), "pre": self.pre._asdict()}

    @classmethod
    def from_json(cls, value: Json) -> "Work":
        batch, pre = MutationBatch(**value["batch"]), Preconditions(**value["pre"])
        copies = [Copy(*copy) for copy in value.get("copies", ())]
        return cls(
            batch, pre, value["notes"], value.get("salt", ""), value.get("redaction"), copies
        )


class Plan(NamedTuple):
    id: str
    status: str
    risk: Risk | None
    proposer: str
    created_at: str
    expires_at: str
    idempotency_key: str | None = None
    mutation_id: str | None = None
    fingerprint: str | None = None  # of a plan that needs review: the same for the same changes
    content: str = ""  # a hash of the payload's ops
    created_by: Mapping[str, Any] = {}
    seen_version: int = 0  # the length of the log at propose
    counts: Mapping[str, int] = {}
    issues: Sequence[Issue] = ()
    risk_reasons: Sequence[RiskReason] = ()
    approval: Json | None = None  # approved_by, approved_at, digest, and maybe a signature
    rejection: Json | None = None  # rejected_by, rejected_at, reason, and maybe amended_to
    reverts: str | None = None  # the mutation that it undoes
    amends: str | None = None  # the plan that this is the rest of
    inbox_items: Sequence[str] = ()  # the items that its commit settles
    other_proposers: Sequence[str] = ()  # they proposed the same while it waited
    checkout: str | None = None  # the folder in which its evidence was pinned
    digest: str = ""  # an approval is bound to it
    work: Work | None = None  # not loaded by listings
    operations: str | None = None  # the payload's ops as JSON; loaded only when asked for

    def at(self, now: str) -> "Plan":
        """Return the plan as it is at a time. An open one becomes expired, with no write."""
        expired = self.status in OPEN and now >= self.expires_at
        return self._replace(status="expired") if expired else self

    @property
    def needs_approval(self) -> bool:
        return self.risk != "low"


def same_person(one: str, other: str) -> bool:
    return fold(one) == fold(other)

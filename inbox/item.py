"""An inbox item, and the changes of status that it allows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from inbox.hypothesis import Sighting

OPEN = ("pending", "claimed")
STATUSES = (*OPEN, "applied", "rejected", "closed")
LEASE_SECONDS = 1800


class Refused(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Item(NamedTuple):
    item_id: str
    created_at: str
    created_by: Mapping[str, str]
    summary: str
    details: str | None = None
    evidence: Sequence[str] = ()
    source_refs: Sequence[str] = ()
    suspected_subgraphs: Sequence[str] = ()
    payload: Mapping[str, object] | None = None  # ops that would settle it
    fingerprint: str | None = None  # what it was filed for, so that it is filed once
    status: str = "pending"
    claimed_by: str | None = None
    claimed_at: str | None = None
    lease_expires_at: str | None = None
    closed_by: str | None = None
    closed_at: str | None = None
    linked_plan_id: str | None = None
    linked_mutation_id: str | None = None
    rejection_reason: str | None = None
    sightings: Sequence[Sighting] = ()  # if it is a hypothesis about a diff; the newest first

    def at(self, now: str) -> "Item":
        """Return the item as it is at a time. An expired lease leaves it pending, with no write."""
        if self.status == "claimed" and now >= (self.lease_expires_at or ""):
            return self._replace(
                status="pending", claimed_by=None, claimed_at=None, lease_expires_at=None
            )
        return self

    def _open(self, now: str) -> "Item":
        item = self.at(now)
        if item.status not in OPEN:
            raise Refused(
                "inbox_item_closed", f"{item.item_id} is {item.status}, and cannot change."
            )
        return item

    def _free_for(self, by: str, now: str) -> "Item":
        item = self._open(now)
        if item.claimed_by and item.claimed_by.casefold() != by.casefold():
            message = f"{item.claimed_by} holds {item.item_id} until {item.lease_expires_at}."
            raise Refused("inbox_item_claimed", message)
        return item

    def claim(self, by: str, now: str, until: str) -> "Item":
        """Take the item, or renew one's own lease."""
        item = self._free_for(by, now)
        return item._replace(
            status="claimed",
            claimed_by=by,
            claimed_at=item.claimed_at or now,
            lease_expires_at=until,
        )

    def reopened(self) -> "Item":
        """Return the item as pending, whoever held or closed it."""
        free = self._replace(claimed_by=None, claimed_at=None, lease_expires_at=None)
        return free._replace(
            status="pending", closed_by=None, closed_at=None, rejection_reason=None
        )

    def link(self, plan_id: str, now: str) -> "Item":
        """Name the plan that would settle the item. Anyone may, whoever holds it."""
        return self._open(now)._replace(linked_plan_id=plan_id)

    def finish(
        self,
        status: str,
        by: str,
        now: str,
        plan_id: str | None,
        mutation_id: str | None,
        reason: str | None,
    ) -> "Item":
        item = self._free_for(by, now)
        needs, is_given = {
            "applied": ("a plan that was committed", mutation_id),
            "rejected": ("a reason", reason),
            "closed": ("a plan, a mutation or a reason", plan_id or reason),
        }[status]
        if not is_given:
            raise Refused("validation_error", f"An item can be {status} only with {needs}.")
        return item._replace(
            status=status,
            closed_by=by,
            closed_at=now,
            lease_expires_at=None,
            linked_plan_id=plan_id,
            linked_mutation_id=mutation_id,
            rejection_reason=reason,
        )

"""Ops that close claims. None of them deletes anything."""

from pydantic import Field

from plans.claim_rules import state_claim
from plans.draft import Draft, from_the_checkout
from plans.fields import PredicateName, Ref
from plans.issues import Invalid, did_you_mean, near
from plans.key_rules import check_link
from plans.model import ENDED, RETRACTED, Assertion, Entity, Fact, phrase
from plans.ops.base import FactOp
from plans.preconditions import Watch
from plans.times import format_time


class EndRelationValidity(FactOp):
    """Say that a fact was true until `valid_until`, or until now."""

    name = "end_relation_validity"
    risk = "medium"

    predicate: PredicateName

    def lower(self, draft: Draft) -> None:
        fact = _fact(self, draft, self.predicate)
        if self.valid_from and not self.valid_until:
            message = "An ending takes its time from `valid_until`, not `valid_from`."
            raise Invalid("bad_window", "valid_from", message, "Rename the field, or leave it out.")
        _end(draft, fact, self.valid_until or self.occurred_at or draft.now, self.reason)
        self.want(draft, "reason", "Tell the reviewer why it no longer holds.")


class RetractClaim(FactOp):
    """Say that a fact was never true. With only a subject, retract that entity and its claims."""

    name = "retract_claim"
    risk = "medium"

    reason: str

    def lower(self, draft: Draft) -> None:
        if self.predicate:
            fact = _fact(self, draft, self.predicate)
            for row in _claims(draft, fact, None):
                draft.invalidate(row, RETRACTED, None, self.reason)
        elif self.object or self.value is not None or self.environment:
            message = "It names part of a fact, but no `predicate`."
            help_ = (
                "Add the predicate. To retract a whole entity, give only `subject` and `reason`."
            )
            raise Invalid("missing_predicate", "predicate", message, help_)
        else:
            self._retract_entity(draft)

    def _retract_entity(self, draft: Draft) -> None:
        own, *former = draft.code_names(self.subject.normal)
        keys = [entity.key for entity in draft.state.entities(former) if not entity.retracted]
        entity = draft.state.entity(own)
        if entity and entity.retracted and self._has_clash(draft, entity):
            keys.append(own)  # retracting it again settles the clash
        elif not keys or (entity and not entity.retracted):
            keys.append(draft.existing(self.subject, "subject").key)
        for key in keys:
            self._retract_key(draft, key)

    @staticmethod
    def _has_clash(draft: Draft, entity: Entity) -> bool:
        rows = draft.state.touching(entity.key)
        return "retracted" in entity.clashes or any(row.clash for row in rows)

    def _retract_key(self, draft: Draft, key: str) -> None:
        if not ((stored := draft.state.stored(key)) and stored.retracted):
            draft.rest_on([key])
        if draft.indexed(key):
            draft.still_derived(key, "subject")
        draft.watch(Watch(key))
        draft.watch(Watch(object=key))
        for row in draft.state.touching(key):
            if row.status != RETRACTED or row.clash:
                draft.invalidate(row, RETRACTED, None, self.reason, with_entity=key)
        draft.change(key, {"retracted": True}, self.reason)


class SupersedeClaim(FactOp):
    """End a fact, and state in its place the same with another object."""

    name = "supersede_claim"
    risk = "high"

    predicate: PredicateName
    superseded_by: Ref = Field(description="The new object.")
    reason: str

    def lower(self, draft: Draft) -> None:
        old = _fact(self, draft, self.predicate)
        target = draft.touch(self.superseded_by, "superseded_by")
        if target == old.object:
            message = f"{target} cannot supersede itself."
            raise Invalid("self_supersede", "superseded_by", message, "Name the new object.")
        check_link(draft.ontology, old.subject, self.predicate, target, "superseded_by")
        _end(draft, old, self.valid_from or draft.now, self.reason, superseded_by=target)
        draft.touch(self.subject, "subject")
        state_claim(draft, old._replace(object=target), self.claim_fields(draft))
        self.want_description(draft)


def _fact(op: FactOp, draft: Draft, predicate: str) -> Fact:
    subject, target = draft.resolve(op.subject, "subject"), draft.resolve(op.target(), "object")
    draft.rest_on([subject, target])
    return Fact(subject, predicate, target, op.environment or "")


def _end(draft: Draft, fact: Fact, at: str, reason: str | None, **cause: str) -> None:
    rows = _claims(draft, fact, at)
    start = min(row.valid_from for row in rows)
    if at < start:
        message = f"{phrase(fact)} holds from {format_time(start)}, so it cannot end at {format_time(at)}."
        help_ = "Give a later time. If it never held, use retract_claim."
        raise Invalid("bad_window", "valid_until", message, help_)
    for row in rows:
        draft.invalidate(row, ENDED, at, reason, **cause)


def _claims(draft: Draft, fact: Fact, after: str | None) -> list[Assertion]:
    """Return the fact's assertions, or those that hold `after` a time. Raises if none do."""
    subject, predicate, target, environment = fact
    every = []
    for form in draft.stored_forms(fact):
        draft.watch(Watch(*form))
        every += draft.state.about(form.subject, predicate, form.object)
    kept = [row for row in every if row.status != RETRACTED]
    kept = [row for row in kept if after is None or row.end > max(after, row.valid_from)]
    kept += [row for row in every if row.clash and row not in kept]  # closing it again settles it
    rows = [row for row in kept if row.environment == environment]
    elsewhere = {row.environment for row in kept if row.environment != environment}
    # A past claim with no environment must not be hit in place of the live ones that have one.
    live = {row.environment for row in kept if row.end > draft.now}
    is_derived = not environment and draft.derived.assertions(subject, predicate, target)
    if rows and (environment or "" in live or not live):
        if is_derived:
            draft.still_derived(phrase(fact), "object")
        return rows
    if is_derived:
        raise from_the_checkout(phrase(fact), "object")
    if elsewhere:
        names = ", ".join(sorted(name or "(none)" for name in elsewhere))
        message = (
            f"{phrase(Fact(subject, predicate, target))} holds only in these environments: {names}."
        )
        help_ = "Set `environment` to one of them; an op reaches one environment."
        raise Invalid("environment_mismatch", "environment", message, help_)
    if closed := [row for row in every if row.environment == environment]:
        ends = [row.end for row in closed if row.status != RETRACTED]
        how = f"ended at {format_time(max(ends))}" if ends else "was retracted"
        help_ = f"See `graph history --entity {subject}`."
        message, command = f"{phrase(fact)} already {how}.", ("history", "--entity", subject)
        raise Invalid("claim_not_found", "object", message, help_, command)
    others = {
        row.object for row in draft.state.about(subject, predicate, None) if row.live(draft.now)
    }
    matches = (
        near(target, others) if draft.state.entity(subject) else draft.state.near_keys(subject)
    )
    help_ = did_you_mean(matches, f"See `graph neighborhood --entity {subject}`.")
    lookup = None if matches else ("neighborhood", "--entity", subject)
    raise Invalid("claim_not_found", "object", f"There is no claim {phrase(fact)}.", help_, lookup)

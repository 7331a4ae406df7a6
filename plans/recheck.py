"""Whether a stored plan can still be committed, and as which batch."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from plans.approved import deciding_places, state_after, without_repeats
from plans.batch import MutationBatch, fact_of, find, stated, upserted
from plans.mismatch import Difference, Mismatch, distinct, field_mismatch
from plans.model import (
    CLAIM_CONTENT,
    Assertion,
    Entity,
    Json,
    changed_content,
    changed_fields,
    phrase,
)
from plans.overlay import Overlay
from plans.plan import Plan
from plans.preconditions import merge_duplicates, mismatches
from plans.risk import RISKS, RiskReason, Surroundings, rate


class Checkout(NamedTuple):
    """What a plan rests on outside the memory."""

    surroundings: Surroundings
    evidence_change: Callable[[Json], str | None]  # why a pin no longer holds, if it does not


class Rechecked(NamedTuple):
    batch: MutationBatch
    mismatches: list[Mismatch]


def recheck(plan: Plan, state: Overlay, version: int, at: str, checkout: Checkout) -> Rechecked:
    """Check a plan against the graph, which has `version` commits, and rate it again.

    A reviewed plan keeps exactly its batch. A low one makes room for what others stated meanwhile.
    """
    assert plan.work is not None and plan.risk is not None
    batch, pre = plan.work.batch, plan.work.pre
    found = mismatches(batch, pre, state, at, strict=plan.needs_approval)
    if plan.needs_approval:
        found += unshown_content(batch, pre.before, state, at, can_apply=not found)
        found += [
            evidence_mismatch(item["source_ref"], change)
            for item in pre.cited
            if (change := checkout.evidence_change(item))
        ]
    elif version != plan.seen_version and not found:
        batch = without_repeats(merge_duplicates(batch, pre.before, state, at), state, at)
    # A revert has the risk of the commit that it undoes.
    if not found and not plan.reverts:
        found += [
            risen(one, plan.risk)
            for one in rate(batch, state, at, checkout.surroundings)
            if RISKS.index(one.risk) > RISKS.index(plan.risk)
        ]
    return Rechecked(batch, distinct(found))


def evidence_mismatch(ref: str, change: str) -> Mismatch:
    difference = Difference("evidence", ref, found=change)
    return Mismatch(
        "Its evidence", "the text that it cited", f"a change ({change})", None, difference
    )


def risen(reason: RiskReason, was: str) -> Mismatch:
    found = f"{reason.risk} ({reason.reason.rstrip('.')})"
    difference = Difference("risk", reason.key, was, reason.reason)
    return Mismatch("Its risk", was, found, reason.key, difference)


def unshown_content(
    batch: MutationBatch, before: Json, state: Overlay, at: str, can_apply: bool
) -> Iterator[Mismatch]:
    """Where a reviewed batch would now approve or replace something that its diff did not show."""
    upserts = {upsert["key"]: upsert for upsert in batch.entity_upserts}
    for key in (item["key"] for item in batch.entity_approvals):
        if entity := state.entity(key):
            was = Entity(**before["entities"][key]) if key in before["entities"] else None
            yield from _unshown_fields(was, entity, upserts.get(key), at)
    for edge in (*batch.edge_upserts, *batch.edge_approvals):
        yield from _unshown_claim(edge, before["assertions"].get(edge["id"]), state, at)
    if batch.entity_approvals and can_apply:
        after = state_after(batch, state, at)
        for key in (item["key"] for item in batch.entity_approvals):
            for row in deciding_places(after, key, at):
                if not row.approved_by:
                    difference = Difference("place", key, found=row.object)
                    yield Mismatch(
                        f"The places of {key}", "those shown", f"also {row.object}", key, difference
                    )


def _unshown_fields(
    was: Entity | None, entity: Entity, upsert: Json | None, at: str
) -> Iterator[Mismatch]:
    expected, found = was.content if was else {}, entity.content
    wanted = upserted(was, upsert, at).content if upsert else expected
    for name in _neither(found, expected, wanted):
        values = expected.get(name), found.get(name), wanted.get(name)
        yield field_mismatch(entity.key, entity.key, name, *values)


def _unshown_claim(edge: Json, was: Json | None, state: Overlay, at: str) -> Iterator[Mismatch]:
    fact = fact_of(edge)
    old = Assertion(**was) if was else None
    new = stated(old, edge, at, "")
    if old:
        rows = [row for row in [find(state, edge)] if row]
        expected = old.content
    else:
        # The claim that it adds may have been stated meanwhile, and then starts earlier.
        statements = state.statements(fact)
        rows = statements.from_source(new.source) if statements else []
        rows = [row for row in rows if row.overlaps(new.valid_from, new.end) and row.live(at)]
        expected = {}
    for row in rows:
        found = row.content
        names = _neither(found, expected, new.content) if old else changed_content(row, new)
        for name in (name for name in CLAIM_CONTENT if name in names):
            if old or name != "valid_from":
                values = expected.get(name), found[name], new.content[name]
                yield field_mismatch(phrase(fact), row.subject, name, *values)


def _neither(found: Json, expected: Json, wanted: Json) -> list[str]:
    """The fields that are neither as the plan saw them nor as it would leave them."""
    return sorted(set(changed_fields(found, expected)) & set(changed_fields(found, wanted)))

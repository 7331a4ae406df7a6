"""What a person approved, and what a reviewed plan approves beyond the changes that it makes.

Approved content is what a medium or high plan wrote. Decisions and policies, called rules here,
are approved whole: a reviewer sees all of a rule's fields and places, so none is added unseen.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from ontology.predicates import PLACE_PREDICATES
from plans.batch import MutationBatch, Stamp, apply, fact_of, find, identity, stated
from plans.model import RETRACTED, Assertion, Json, changed_content, image
from plans.overlay import Overlay
from plans.times import FOREVER

RULE_PREFIXES = ("decision:", "policy:")
DISMISSAL_PREFIX = "quality:dismissed:"  # of the entity that keeps a dismissed finding away
# A countersignature is an event with these properties: by, at, commits and signature.
COUNTERSIGNATURE_PREFIX = "activity:countersignature:"
EXTRACTED_PREFIX = "activity:extraction:"  # of the record that `extract` is done with a file
BOOKKEEPING_PREFIXES = DISMISSAL_PREFIX, COUNTERSIGNATURE_PREFIX, EXTRACTED_PREFIX  # no knowledge

# The key of a decision record is made from its repository and path. See builders/document_ops.py.
_RECORD_KEY = re.compile(r"decision:[^:]+:.+\.(?:md|markdown|mdx|rst)(?:~[0-9a-f]{8})?")


def is_record(key: str) -> bool:
    """Whether the key names a decision record. It goes by the key, since no index may be built yet."""
    return _RECORD_KEY.fullmatch(key) is not None


def is_approved_rule(state: Overlay, key: str) -> bool:
    """Whether a person approved any field or place of this decision or policy."""
    entity = state.entity(key) if key.startswith(RULE_PREFIXES) else None
    if entity is None:
        return False
    return bool(entity.approved) or any(row.approved_by for row in places_of(state, key))


def places_of(state: Overlay, key: str) -> list[Assertion]:
    """The claims, past ones too, that say where a rule holds."""
    return [
        row
        for row in state.about(key, None, None)
        if row.predicate in PLACE_PREDICATES and row.status != RETRACTED
    ]


def is_covered(row: Assertion, others: Iterable[Assertion], since: str = "") -> bool:
    """Whether one of the others holds for all of the row's window, from `since` on."""
    start = max(row.valid_from, since)
    return any(
        other.status != RETRACTED and other.valid_from <= start and row.end <= other.end
        for other in others
    )


def approved_twin(state: Overlay, edge: Json, now: str) -> Assertion | None:
    """The approved assertion that an edge upsert states again, if there is one.

    That is the one with its id, or one of the same fact and source that a racing plan added.
    """
    statements = state.statements(fact_of(edge))
    if statements is None:
        return None
    if own := find(state, edge):
        return own if own.approved_by else None
    new = stated(None, edge, now, "")
    twins = (row for row in statements.from_source(new.source) if row.approved_by)
    return next((row for row in twins if row.overlaps(new.valid_from, new.end)), None)


def without_repeats(batch: MutationBatch, state: Overlay, now: str) -> MutationBatch:
    """Leave out the upserts that say what an approved claim says. It stays exactly as approved."""

    def is_repeat(edge: Json) -> bool:
        twin = approved_twin(state, edge, now) if state.may_have_claims(edge["subject"]) else None
        if twin is None or edge.get("observed_at", twin.observed_at) != twin.observed_at:
            return False
        if twin.id == edge["id"] and "evidence" in edge:
            return False  # a stale pin may be renewed on equal text, such as one of two copies
        return not changed_content(twin, stated(twin, edge, now, ""))

    return batch._replace(edge_upserts=[edge for edge in batch.edge_upserts if not is_repeat(edge)])


def state_after(batch: MutationBatch, state: Overlay, now: str) -> Overlay:
    """The graph as it would be if a person approved the batch and it were committed now."""
    effects = apply(batch, state, Stamp(now, "proposer", "approver"))
    after = Overlay(state)
    after.put(effects.entities, effects.assertions)
    return after


def with_whole_rules(
    batch: MutationBatch, before: Json, state: Overlay, now: str, described: Mapping[str, Json]
) -> MutationBatch:
    """Add to a reviewed batch the approval of all fields and places of the rules that it states.

    The same goes for a claim's value, which lives in an Observation. `described` has the entities
    to which an op gave fields, even the stored ones. The images of what was written earlier go into
    `before`, where the reviewer's diff finds them.
    """
    named = [(upsert["key"], upsert) for upsert in batch.entity_upserts]
    named += [(edge["subject"], edge) for edge in batch.edge_upserts]
    named = [
        (key, item) for key, item in (*named, *described.items()) if key.startswith(RULE_PREFIXES)
    ]
    named += [
        (e["object"], e) for e in batch.edge_upserts if e["object"].startswith("observation:")
    ]
    if not named:
        return batch
    after = state_after(batch, state, now)
    whole: dict[str, int | None] = {}
    for name, item in named:
        if (entity := after.entity(after.canonical(name))) and not entity.retracted:
            whole.setdefault(entity.key, item.get("op_index"))
    in_batch = {edge["id"] for edge in batch.edges()}
    entities, edges = [], []
    for key, op_index in whole.items():
        origin = {} if op_index is None else {"op_index": op_index}
        entities.append({"key": key, **origin})
        if stored := state.entity(key):
            before["entities"][key] = image(stored)
        for row in deciding_places(after, key, now):
            if row.id not in in_batch:
                edges.append(identity(row) | origin)
                before["assertions"][row.id] = image(row)
    return batch._replace(entity_approvals=entities, edge_approvals=edges)


def deciding_places(state: Overlay, key: str, now: str) -> Iterator[Assertion]:
    """The claims that make a rule hold from now on, without those that only back an approved one."""
    by_fact: dict[tuple[str, str, str], list[Assertion]] = {}
    for row in places_of(state, key):
        if row.overlaps(now, FOREVER):
            place = row.predicate, state.canonical(row.object), row.environment
            by_fact.setdefault(place, []).append(row)
    for _, rows in sorted(by_fact.items()):
        approved = [row for row in rows if row.approved_by]
        yield from (row for row in rows if row.approved_by or not is_covered(row, approved, now))

"""The MutationBatch, and what applying one does.

Logs keep batches for good and rebuild the tables from them, so the meaning that `apply` gives to
each field is part of the storage format.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from ontology.truth import TRUTH_CLASSES
from plans.model import (
    ENDED,
    RETRACTED,
    STATED,
    TEXT_FIELDS,
    Assertion,
    Entity,
    Fact,
    Json,
    changed_fields,
    image,
    to_json,
)
from plans.overlay import Overlay
from plans.times import COMMIT

FORMAT = 2
MAX_ENTITIES, MAX_EDGES, MAX_INVALIDATIONS = 5_000, 10_000, 2_000
IDENTITY = ("id", "claim_key", "subject", "predicate", "object")
# What an entity upsert says about itself. `patched` lists the fields that a patch_entity set, and
# `from_state` is the state that a transition_state left.
UPSERT_NOTES = ("key", "type", "reason", "op_index", "patched", "from_state")
TIMES = ("valid_from", "valid_until", "observed_at")
SET_BY_THE_DOOR = frozenset(("version", "approved", "approved_by", "clashes", "clash"))
_ENTITY_FIELDS = frozenset(Entity._fields) - SET_BY_THE_DOOR | {"spelling", *UPSERT_NOTES}
_EDGE_FIELDS = frozenset(Assertion._fields) - SET_BY_THE_DOOR | {"op_index"}
_BLANK_CLAIM = Assertion("", "", "", "", "")._asdict()


class State(Protocol):
    """The rows that a batch is applied to. An Overlay is one."""

    def load(self, keys: Iterable[str]) -> None: ...

    def entity(self, key: str) -> Entity | None: ...

    def assertion(
        self, id_: str, subject: str, predicate: str, target: str
    ) -> Assertion | None: ...


class Stamp(NamedTuple):
    """When a batch is applied, who proposed it, and who approved it."""

    at: str
    proposer: str
    approver: str = ""  # "" for a low-risk batch, even if someone put their name to it
    format: int = FORMAT


class MutationBatch(NamedTuple):
    """The verbs, applied in this order. An upsert holds only the fields that it sets.

    An item may have an `op_index`, which names the last op of the payload that changed it.
    """

    entity_upserts: Sequence[Json] = ()  # key, type and fields; a null property is removed
    edge_upserts: Sequence[Json] = ()  # an assertion's identity and fields
    edge_deletes: Sequence[Json] = ()  # an assertion's identity; for stores without history
    invalidations: Sequence[Json] = ()  # an assertion's identity, `status`, `at` and `reason`
    entity_approvals: Sequence[Json] = ()  # the key of an entity that is approved in all its fields
    edge_approvals: Sequence[Json] = ()  # the identity of an assertion that is approved as it is
    edge_settlements: Sequence[Json] = ()  # the identity of an assertion whose clash is over

    def edges(self) -> Iterator[Json]:
        yield from self.edge_upserts
        yield from self.edge_deletes
        yield from self.invalidations
        yield from self.edge_approvals
        yield from self.edge_settlements

    def keys(self) -> set[str]:
        keys = {item["key"] for item in (*self.entity_upserts, *self.entity_approvals)}
        edges = list(self.edges())
        return keys.union([edge["subject"] for edge in edges], [edge["object"] for edge in edges])

    def merges(self) -> list[tuple[str, str]]:
        """The loser and the winner of each merge."""
        upserts = self.entity_upserts
        return [(one["key"], one["merged_into"]) for one in upserts if one.get("merged_into")]

    def counts(self) -> dict[str, int]:
        gone = sum(bool(item.get("retracted")) for item in self.entity_upserts)
        return {
            "entity_upserts": len(self.entity_upserts) - gone,
            "edge_upserts": len(self.edge_upserts),
            "edge_deletes": len(self.edge_deletes),
            "invalidations": len(set(map(fact_of, self.invalidations))) + gone,
            "claims_asserted": len(self.edge_upserts),
            "claims_retracted": len(self.invalidations),
        }

    def claim_keys(self) -> list[str]:
        return list(dict.fromkeys(edge["claim_key"] for edge in self.edge_upserts))


class Effects(NamedTuple):
    """The rows that a batch changes, each as it was and as it will be."""

    entities: list[tuple[Entity | None, Entity]]
    assertions: list[tuple[Assertion | None, Assertion]]
    deleted: list[Assertion]

    def before_images(self) -> Json:
        rows = [old for old, _ in self.assertions if old] + self.deleted
        return {
            "entities": {old.key: image(old) for old, _ in self.entities if old},
            "assertions": {old.id: image(old) for old in rows},
        }


class BadBatch(ValueError):
    pass


def fact_of(edge: Json) -> Fact:
    return Fact(edge["subject"], edge["predicate"], edge["object"], edge.get("environment", ""))


def source_of(edge: Json) -> str:
    evidence = edge.get("evidence")
    return evidence[0]["source_ref"] if evidence else ""


def identity(row: Assertion) -> Json:
    fields = {name: getattr(row, name) for name in IDENTITY}
    return fields | {"environment": row.environment} if row.environment else fields


def over_caps(batch: MutationBatch) -> Iterator[str]:
    # The claims of a retracted entity go with it, and no smaller plan could do that.
    gone = {upsert["key"] for upsert in batch.entity_upserts if upsert.get("retracted")}
    closed = {fact_of(edge) for edge in batch.invalidations if "with_entity" not in edge}
    for count, most, what in (
        (len(batch.entity_upserts), MAX_ENTITIES, "entities"),
        (len(batch.edge_upserts) + len(batch.edge_deletes), MAX_EDGES, "edges"),
        (len(closed) + len(gone), MAX_INVALIDATIONS, "invalidations"),
    ):
        if count > most:
            yield f"The plan has {count:,} {what}; the most is {most:,}."


def named_fields(upsert: Json) -> set[str]:
    """Return the fields that an entity's upsert writes, with each property as `properties.NAME`."""
    names = {name for name in (*TEXT_FIELDS, "state", "retracted", "merged_into") if name in upsert}
    if "merged_at" in upsert:
        names.add("merged_into")
    return names.union(f"properties.{name}" for name in upsert.get("properties", ()))


def field_value(entity: Entity, name: str) -> Any:
    if name.startswith("properties."):
        return entity.properties.get(name.removeprefix("properties."))
    return getattr(entity, name)


def upsert_of(entity: Entity, name: str) -> Json:
    """Return the part of an upsert that gives one field the value that it has in this entity."""
    value = field_value(entity, name)
    if name.startswith("properties."):
        return {"properties": {name.removeprefix("properties."): value}}
    return {name: value, "merged_at": entity.merged_at} if name == "merged_into" else {name: value}


def upserted(old: Entity | None, upsert: Json, at: str) -> Entity:
    """An entity after an upsert. Its version counts the upserts that changed something."""
    fields = {k: v for k, v in upsert.items() if k not in UPSERT_NOTES and k != "spelling"}
    if not (old or fields):
        return Entity(upsert["key"], upsert["type"], upsert.get("spelling"), version=1)
    base = old or Entity(upsert["key"], upsert["type"], upsert.get("spelling"))
    if "properties" in fields:
        merged = {**base.properties, **fields["properties"]}
        fields["properties"] = {k: v for k, v in merged.items() if v is not None}
    if fields.get("merged_at") == COMMIT:
        fields["merged_at"] = at
    new = base._replace(**fields) if fields else base
    if old and new == old and to_json(new.properties) == to_json(old.properties):
        return old
    return new._replace(version=base.version + 1)


def _with_approved_fields(old: Entity | None, new: Entity, upsert: Json, stamp: Stamp) -> Entity:
    """Mark the fields that a reviewed upsert wrote, and unmark those that any other changed."""
    if not (stamp.approver or new.approved):
        return new
    if new is old and stamp.format == 1:
        return new  # in format 1, an upsert that changes nothing writes no row
    content = new.content
    approved = set(new.approved) - set(changed_fields(old.content if old else {}, content))
    if stamp.approver:
        approved |= {*upsert, *(f"properties.{name}" for name in upsert.get("properties", ()))}
        if old is None and "spelling" in upsert:
            approved.add("name")
    return _approved(new, approved & content.keys())


def _approved(entity: Entity, names: set[str]) -> Entity:
    if names == set(entity.approved):
        return entity
    return entity._replace(approved=tuple(sorted(names)))


def _settled(entity: Entity, written: set[str]) -> Entity:
    """End the clashes over the fields that a commit writes."""
    if written.isdisjoint(entity.clashes):
        return entity
    left = {name: mark for name, mark in entity.clashes.items() if name not in written}
    return entity._replace(clashes=left)


def stated(old: Assertion | None, upsert: Json, at: str, by: str) -> Assertion:
    start = old._asdict() if old else _BLANK_CLAIM
    valid_from = old.valid_from if old else at
    fields = {**start, "valid_from": valid_from, "observed_at": at, "stated_by": by, **upsert}
    fields.pop("op_index", None)
    for name in TIMES:
        if name in upsert and upsert[name] == COMMIT:
            fields[name] = at
    return Assertion._make(fields.values())  # `start` has put them in order


def _with_approver(old: Assertion | None, new: Assertion, stamp: Stamp) -> Assertion:
    """Set who approved a claim: a reviewed upsert does, and any other change clears it."""
    if stamp.approver:
        return new._replace(approved_by=stamp.approver)
    if old and old.approved_by and changed_fields(old.content, new.content):
        return new._replace(approved_by="")
    return new


def invalidated(old: Assertion, invalidation: Json, at: str) -> Assertion:
    reason = invalidation.get("reason")
    if RETRACTED in (invalidation["status"], old.status):
        return old._replace(status=RETRACTED, reason=reason)
    when = at if invalidation["at"] == COMMIT else invalidation["at"]
    # An ending never lengthens a window, and one before the start leaves it empty.
    until = max(old.valid_from, min(old.end, when))
    return old._replace(status=ENDED, valid_until=until, reason=reason)


def find(state: State, edge: Json) -> Assertion | None:
    return state.assertion(edge["id"], edge["subject"], edge["predicate"], edge["object"])


def apply(batch: MutationBatch, state: State, stamp: Stamp) -> Effects:
    """What the batch does to `state`, which is left as it is."""
    state.load(batch.keys())
    deleted = [row for edge in batch.edge_deletes if (row := find(state, edge))]
    return Effects(_entities(batch, state, stamp), _assertions(batch, state, stamp), deleted)


def _entities(
    batch: MutationBatch, state: State, stamp: Stamp
) -> list[tuple[Entity | None, Entity]]:
    found: dict[str, Entity] = {}
    for upsert in batch.entity_upserts:
        old = state.entity(upsert["key"])
        new = upserted(old, upsert, stamp.at)
        new = _with_approved_fields(old, new, upsert, stamp)
        found[new.key] = _settled(new, named_fields(upsert)) if new.clashes else new
    for item in batch.entity_approvals if stamp.approver else ():
        entity = found.get(item["key"]) or state.entity(item["key"])
        if entity is None:
            raise BadBatch(f"it approves {item['key']}, which is no entity")
        newly_approved = entity.content.keys() - entity.approved
        found[entity.key] = _settled(_approved(entity, set(entity.content)), newly_approved)
    pairs = ((state.entity(key), new) for key, new in found.items())
    return [(old, new) for old, new in pairs if new is not old]


def _assertions(
    batch: MutationBatch, state: State, stamp: Stamp
) -> list[tuple[Assertion | None, Assertion]]:
    rows: dict[str, tuple[Assertion | None, Assertion]] = {}

    def current(edge: Json, verb: str) -> tuple[Assertion | None, Assertion]:
        if edge["id"] in rows:
            return rows[edge["id"]]
        if row := find(state, edge):
            return row, row
        raise BadBatch(f"it {verb} the assertion {edge['id']}, which is not there")

    for upsert in batch.edge_upserts:
        old = find(state, upsert)
        new = stated(old, upsert, stamp.at, stamp.proposer)
        rows[new.id] = old, _with_approver(old, new, stamp)
    for invalidation in batch.invalidations:
        old, new = current(invalidation, "invalidates")
        rows[new.id] = old, invalidated(new, invalidation, stamp.at)
    for edge in batch.edge_approvals if stamp.approver else ():
        old, new = current(edge, "approves")
        if not new.approved_by:
            rows[new.id] = old, new._replace(approved_by=stamp.approver)
    for edge in batch.edge_settlements:
        rows[edge["id"]] = current(edge, "settles")
    # Any write to a claim ends its clash.
    return [(old, new._replace(clash="") if new.clash else new) for old, new in rows.values()]


def check_structure(batch: MutationBatch) -> None:
    """Raise BadBatch if a batch is malformed. The door trusts no earlier stage."""
    for items, name in ((batch.entity_upserts, "key"), (batch.edge_upserts, "id")):
        if len({item.get(name) for item in items}) < len(items):
            raise BadBatch(f"two upserts have the same {name}")
    for item in batch.entity_upserts:
        if not item.keys() <= _ENTITY_FIELDS or not (item.get("key") and item.get("type")):
            raise BadBatch(f"an entity upsert has the fields {sorted(item)}")
    for edge in batch.edges():
        if not all(map(edge.get, IDENTITY)):
            raise BadBatch(f"an edge lacks one of {', '.join(IDENTITY)}")
    for edge in batch.edge_upserts:
        if not edge.keys() <= _EDGE_FIELDS:
            raise BadBatch(f"an edge upsert has the fields {sorted(edge)}")
    for edge in batch.invalidations:
        if edge.get("status") != RETRACTED and not (edge.get("status") == ENDED and edge.get("at")):
            raise BadBatch("an invalidation neither ends nor retracts")


def check_effects(effects: Effects, state: Overlay) -> None:
    """Raise BadBatch if a row has a bad value, or leads to an entity that does not exist."""
    made = {new.key for _, new in effects.entities}
    for _, entity in effects.entities:
        winner = entity.merged_into
        if winner and (winner == entity.key or not (winner in made or state.entity(winner))):
            raise BadBatch(f"{entity.key} cannot be merged into {winner}")
    for _, row in effects.assertions:
        for key in (row.subject, row.object):
            if key not in made and not state.entity(key):
                raise BadBatch(f"an edge leads to {key}, which is no entity")
        if row.valid_from > row.end:
            raise BadBatch(f"the window of {row.claim_key} runs backwards")
        if (
            row.truth not in TRUTH_CLASSES
            or row.status not in (STATED, ENDED, RETRACTED)
            or not 0 <= row.confidence <= 1
        ):
            raise BadBatch(f"{row.claim_key} has a bad truth class, status or confidence")

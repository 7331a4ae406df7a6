"""The MutationBatch, and what applying one does.

Logs keep batches for good and rebuild the tables from them, so the meaning that `apply` gives to
each field is part of the storage format.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ontology.truth import TRUTH_CLASSES
from plans.model import ENDED, RETRACTED, STATED, Assertion, Entity, Fact, Json, image, to_json
from plans.overlay import Overlay
from plans.times import COMMIT

MAX_ENTITIES, MAX_EDGES, MAX_INVALIDATIONS = 5_000, 10_000, 2_000
IDENTITY = ("id", "claim_key", "subject", "predicate", "object")
_TIMES = ("valid_from", "valid_until", "observed_at")
_ENTITY_FIELDS = frozenset(Entity._fields) - {"version"} | {"spelling", "reason"}
_EDGE_FIELDS = frozenset(Assertion._fields)


class MutationBatch(NamedTuple):
    """The four verbs, applied in this order. An upsert holds only the fields that it sets."""

    entity_upserts: Sequence[Json] = ()  # key, type and fields; a null property is removed
    edge_upserts: Sequence[Json] = ()  # an assertion's identity and fields
    edge_deletes: Sequence[Json] = ()  # an assertion's identity; for stores without history
    invalidations: Sequence[Json] = ()  # an assertion's identity, `status`, `at` and `reason`

    def edges(self) -> Iterator[Json]:
        yield from self.edge_upserts
        yield from self.edge_deletes
        yield from self.invalidations

    def keys(self) -> set[str]:
        keys = {item["key"] for item in self.entity_upserts}
        return keys | {edge[end] for edge in self.edges() for end in ("subject", "object")}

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
    return edge["subject"], edge["predicate"], edge["object"], edge.get("environment", "")


def identity(row: Assertion) -> Json:
    fields = {name: getattr(row, name) for name in IDENTITY}
    return fields | {"environment": row.environment} if row.environment else fields


def over_caps(batch: MutationBatch) -> Iterator[str]:
    counts = batch.counts()
    for count, most, what in (
        (len(batch.entity_upserts), MAX_ENTITIES, "entities"),
        (counts["edge_upserts"] + counts["edge_deletes"], MAX_EDGES, "edges"),
        (counts["invalidations"], MAX_INVALIDATIONS, "invalidations"),
    ):
        if count > most:
            yield f"The plan has {count:,} {what}; the most is {most:,}."


def upserted(old: Entity | None, upsert: Json, at: str) -> Entity:
    """An entity after an upsert. Its version counts the upserts that changed something."""
    base = old or Entity(upsert["key"], upsert["type"], upsert.get("spelling"))
    fields = {k: v for k, v in upsert.items() if k not in ("key", "type", "spelling", "reason")}
    if "properties" in fields:
        merged = {**base.properties, **fields["properties"]}
        fields["properties"] = {k: v for k, v in merged.items() if v is not None}
    if fields.get("merged_at") == COMMIT:
        fields["merged_at"] = at
    new = base._replace(**fields) if fields else base
    if old and new == old and to_json(new.properties) == to_json(old.properties):
        return old
    return new._replace(version=base.version + 1)


def stated(old: Assertion | None, upsert: Json, at: str, by: str) -> Assertion:
    fields = {"observed_at": at, "stated_by": by, **upsert}
    for name in _TIMES:
        if fields.get(name) == COMMIT:
            fields[name] = at
    return old._replace(**fields) if old else Assertion(**{"valid_from": at, **fields})


def invalidated(old: Assertion, invalidation: Json, at: str) -> Assertion:
    reason = invalidation.get("reason")
    if RETRACTED in (invalidation["status"], old.status):
        return old._replace(status=RETRACTED, reason=reason)
    when = at if invalidation["at"] == COMMIT else invalidation["at"]
    # An ending never lengthens a window, and one before the start leaves it empty.
    until = max(old.valid_from, min(old.end, when))
    return old._replace(status=ENDED, valid_until=until, reason=reason)


def find(state: Overlay, edge: Json) -> Assertion | None:
    rows = state.assertions(edge["subject"], edge["predicate"], edge["object"])
    return next((row for row in rows if row.id == edge["id"]), None)


def apply(batch: MutationBatch, state: Overlay, at: str, by: str) -> Effects:
    """What the batch does to `state`, which is left as it is."""
    state.load(batch.keys())
    entities = []
    for upsert in batch.entity_upserts:
        was = state.entity(upsert["key"])
        if (entity := upserted(was, upsert, at)) is not was:
            entities.append((was, entity))
    rows: dict[str, tuple[Assertion | None, Assertion]] = {}
    for upsert in batch.edge_upserts:
        old = find(state, upsert)
        rows[upsert["id"]] = old, stated(old, upsert, at, by)
    deleted = [row for edge in batch.edge_deletes if (row := find(state, edge))]
    for invalidation in batch.invalidations:
        old, new = rows.get(invalidation["id"]) or (row := find(state, invalidation), row)
        if new is None:
            raise BadBatch(f"it invalidates the assertion {invalidation['id']}, which is not there")
        rows[new.id] = old, invalidated(new, invalidation, at)
    return Effects(entities, list(rows.values()), deleted)


def check_structure(batch: MutationBatch) -> None:
    """The door's own check, which trusts no earlier stage."""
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
    """Every row must be whole, and lead to entities that exist."""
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

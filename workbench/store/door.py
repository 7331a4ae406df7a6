"""The one write door. Nothing becomes a fact any other way."""

import json
from typing import NamedTuple

from ontology.keys import skeleton
from ontology.vocabulary import Ontology
from plans.adoption import rehearse_entry
from plans.batch import (
    BadBatch,
    Effects,
    MutationBatch,
    apply,
    check_effects,
    check_structure,
    over_caps,
)
from plans.model import Assertion, Entity, Json, Nothing, to_json
from plans.overlay import Overlay
from plans.plan import Plan
from plans.preconditions import Clash, clashes, fold_twins, overwritten
from plans.times import shift
from workbench.store import log, plan_table
from workbench.store.schema import OPEN
from workbench.store.seal import seal
from workbench.store.snapshot import (
    CLAIM_COLUMNS,
    ENTITY_COLUMNS,
    INDEX_SEQ,
    StoreSnapshot,
    assertion_of,
    entity_of,
)
from workbench.store.sqlite import SQLite
from workbench.store.store import Store
from workbench.store.words import claim_words, entity_words

BODY_FORMAT = 1
_VERSIONED = ("pot", "known_from", "known_to")


class Clashed(Exception):
    def __init__(self, found: list[Clash]) -> None:
        self.found = found


class Receipt(NamedTuple):
    entry: log.Entry
    outcome: str  # applied, no_op or already_committed
    warnings: list[str]


def commit(store: Store, plan: Plan, now: str) -> Receipt:
    """Check, apply, log and mark a stored plan, all in one transaction.

    Raises Clashed when a precondition fails, and BadBatch when the batch is malformed.
    """
    with store.db.writing(store.pot):
        store.db.last_plan = plan.id
        if entry := log.by_plan(store, plan.id):
            return Receipt(entry, "already_committed", [])
        assert plan.work is not None
        batch, pre, notes = plan.work
        check_structure(batch)
        # A revert is no bigger than what it undoes, though it counts under other verbs.
        if not plan.reverts and (too_many := next(over_caps(batch), None)):
            raise BadBatch(too_many)
        if plan.needs_approval and (plan.approval or {}).get("digest") != plan.digest:
            raise BadBatch("it has no approval that is bound to its present content")

        head = log.head(store)
        # Times rise strictly along the log, so that an export sorted by time keeps its order.
        at = max(now, shift(head.known_at, 1e-6)) if head.seq else now
        state = Overlay(StoreSnapshot(store, head.seq))
        if found := clashes(batch, pre, state, at):
            raise Clashed(found)
        if head.seq != plan.seen_version:
            batch = fold_twins(batch, pre.before, state, at)
        effects = apply(batch, state, at, plan.proposer)
        check_effects(effects, state)

        body = _body(plan, at) | {
            "batch": batch._asdict(),
            "before": effects.before_images(),
            "redirects": {loser: winner for loser, winner in pre.redirects.items() if winner},
            "notes": notes,
        }
        entry = _append(store, head, to_json(body), body, effects)
        plan_table.update(store, plan._replace(status="committed", mutation_id=entry.id))
        warnings = [
            f"Another plan created {upsert['key']} first; its {name} was overwritten."
            for upsert in batch.entity_upserts
            if upsert["key"] not in pre.before["entities"]
            and (entity := state.entity(upsert["key"]))
            for name, _, _ in overwritten(upsert, None, entity)
        ]
        return Receipt(entry, "applied" if any(effects) else "no_op", warnings)


def _body(plan: Plan, at: str) -> Json:
    return {
        "format": BODY_FORMAT,
        "at": at,
        "plan_id": plan.id,
        "proposer": plan.proposer,
        "proposed_at": plan.created_at,
        "created_by": plan.created_by,
        "approval": plan.approval,
        "risk": plan.risk,
        "risk_reasons": plan.risk_reasons,
        "idempotency_key": plan.idempotency_key,
        "content": plan.content,
        "reverts": plan.reverts,
    }


def adopt(store: Store, text: str, body: Json, ontology: Ontology) -> log.Entry:
    """Append an entry that another clone committed, as it is. Raises like `commit`."""
    with store.db.writing(store.pot):
        batch, head = MutationBatch(**body["batch"]), log.head(store)
        check_structure(batch)
        snapshot = StoreSnapshot(store, head.seq)
        effects, found = rehearse_entry(body, snapshot, ontology)
        if found:
            raise Clashed(found)
        entry = _append(store, head, text, body, effects)
        plan_table.insert(store, plan_table.from_log(body, entry))
        return entry


def replace(index: Store, plan: Plan, now: str, anew: bool) -> None:
    """Commit a build's plan. The index keeps no history, so what goes is deleted, and has no caps."""
    assert plan.work is not None
    db, batch = index.db, plan.work.batch
    assert isinstance(db, SQLite)
    with db.writing(index.pot):
        check_structure(batch)
        state = Overlay(Nothing() if anew else StoreSnapshot(index, INDEX_SEQ))
        effects = apply(batch, state, now, plan.proposer)
        check_effects(effects, state)
        if anew:
            db.execute("DELETE FROM entities")
            db.execute("DELETE FROM claims")
            db.reset_words()
        claims = [old for old, _ in effects.assertions if old] + effects.deleted
        db.delete_with_words("claims", "claim_key", index.pot, (row.claim_key for row in claims))
        db.delete_with_words(
            "entities", "key", index.pot, (old.key for old, _ in effects.entities if old)
        )
        # Versions count changes in memory, and a rebuilt index must equal an updated one.
        entities = [new._replace(version=0) for _, new in effects.entities if not new.retracted]
        _insert(index, INDEX_SEQ, entities, [new for _, new in effects.assertions])
        index.rows("DELETE FROM plans WHERE pot = ?")
        plan_table.insert(index, plan._replace(status="committed"))
        index.save_setting("built_at", now)


def rebuild(store: Store) -> None:
    """Make the tables and the search index anew from the log."""
    with store.db.writing(store.pot):
        store.rows("DELETE FROM entities WHERE pot = ?")
        store.rows("DELETE FROM claims WHERE pot = ?")
        store.db.reset_words()
        if isinstance(db := store.db, SQLite):
            # In a file, pots share the search index, so the other pots' rows go back into it.
            rows = db.execute(f"SELECT num, {ENTITY_COLUMNS} FROM entities")
            db.add_words("entities", ((row[0], entity_words(entity_of(row[1:]))) for row in rows))
            rows = db.execute(f"SELECT num, {CLAIM_COLUMNS} FROM claims")
            db.add_words("claims", ((row[0], claim_words(assertion_of(row[1:]))) for row in rows))
        for entry, text in log.entries(store):
            body = json.loads(text)
            state = Overlay(StoreSnapshot(store, entry.seq - 1))
            effects = apply(MutationBatch(**body["batch"]), state, entry.at, body["proposer"])
            sealed = _write(store, entry.seq, effects)
            store.db.execute(
                "UPDATE log SET seal = ? WHERE pot = ? AND seq = ?", (sealed, store.pot, entry.seq)
            )
            plan = plan_table.find(store, entry.plan_id)
            if plan is None or plan.mutation_id != entry.id:
                store.rows("DELETE FROM plans WHERE pot = ? AND id = ?", entry.plan_id)
                plan_table.insert(store, plan_table.from_log(body, entry))


def _append(store: Store, head: log.Entry, text: str, body: Json, effects: Effects) -> log.Entry:
    entry = log.following(head, text, body["at"], body["plan_id"])
    sealed = _write(store, entry.seq, effects)
    columns = ", ".join(log.Entry._fields)
    store.rows(
        f"INSERT INTO log (pot, {columns}, seal, body) VALUES (?{', ?' * 8})", *entry, sealed, text
    )
    return entry


def _write(store: Store, seq: int, effects: Effects) -> str:
    """Write the rows, and return their seal."""
    db, pot = store.db, store.pot
    if effects.deleted:
        raise BadBatch("it deletes edges, and the memory store deletes nothing")
    db.execute_many(
        f"UPDATE entities SET known_to = ? WHERE pot = ? AND key = ? AND known_to = {OPEN}",
        [(seq, pot, old.key) for old, _ in effects.entities if old],
    )
    db.execute_many(
        "UPDATE claims SET known_to = ? WHERE pot = ? AND claim_key = ? AND id = ?"
        f" AND known_to = {OPEN}",
        [(seq, pot, old.claim_key, old.id) for old, _ in effects.assertions if old],
    )
    _insert(
        store, seq, [new for _, new in effects.entities], [new for _, new in effects.assertions]
    )
    return seal(
        store, seq, sum(old is not None for old, _ in (*effects.entities, *effects.assertions))
    )


def _insert(store: Store, seq: int, entities: list[Entity], claims: list[Assertion]) -> None:
    db, pot = store
    db.insert_with_words(
        "entities",
        (*_VERSIONED, "skeleton", *Entity._fields),
        [(pot, seq, OPEN, *_entity_row(entity)) for entity in entities],
        list(map(entity_words, entities)),
    )
    db.insert_with_words(
        "claims",
        (*_VERSIONED, *Assertion._fields),
        [(pot, seq, OPEN, *_claim_row(row)) for row in claims],
        list(map(claim_words, claims)),
    )


def _entity_row(entity: Entity) -> tuple[object, ...]:
    properties = to_json(entity.properties) if entity.properties else "{}"
    return skeleton(entity.key), *entity[:-2], int(entity.retracted), properties


def _claim_row(row: Assertion) -> tuple[object, ...]:
    evidence = to_json(row.evidence) if row.evidence else "[]"
    return *row[:-2], evidence, to_json(row.extra) if row.extra else "{}"

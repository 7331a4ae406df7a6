"""The one write door. Nothing becomes a fact any other way."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ontology.keys import skeleton
from plans.batch import (
    BadBatch,
    Effects,
    MutationBatch,
    Stamp,
    apply,
    check_effects,
    check_structure,
    over_caps,
)
from plans.entry import batch_of, new_body, plan_digest, signed_part
from plans.merging.arrival import effects_at_home, effects_here, with_unchanged_rows
from plans.merging.history import History
from plans.mismatch import Mismatch
from plans.model import Assertion, Entity, Json, to_json
from plans.overlay import Overlay
from plans.plan import Plan
from plans.preconditions import overwritten
from plans.recheck import Checkout, recheck
from plans.times import shift
from workbench.store import count_table, log, plan_table, redactions, repository_table
from workbench.store.head_cache import HeadCache
from workbench.store.merging import stored_history
from workbench.store.query import CLAIM_COLUMNS, ENTITY_COLUMNS, assertion_of, entity_of
from workbench.store.row_checksum import row_checksum
from workbench.store.schema import OPEN
from workbench.store.snapshot import INDEX_SEQ
from workbench.store.sqlite import SQLite
from workbench.store.store import Store
from workbench.store.words import claim_words, entity_words

_VERSIONED = ("pot", "known_from", "known_to")


class Mismatched(Exception):
    def __init__(self, found: list[Mismatch]) -> None:
        self.found = found


class Receipt(NamedTuple):
    entry: log.Entry
    outcome: str  # applied, no_op or already_committed
    warnings: list[str]


def commit(
    store: Store,
    plan: Plan,
    now: str,
    checkout: Checkout,
    singletons: list[str],
    repository: Json,
    cache: HeadCache,
) -> Receipt:
    """Check, apply, log and mark a stored plan, all in one transaction.

    Raises Mismatched when a precondition fails, and BadBatch when the batch is malformed.
    """
    with store.db.writing(store.pot):
        store.db.last_plan = plan.id
        if entry := log.by_plan(store, plan.id):
            return Receipt(entry, "already_committed", [])
        assert plan.work is not None
        work = plan.work
        batch, pre = work.batch, work.pre
        check_structure(batch)
        # A revert is no bigger than what it undoes, though it counts under other verbs.
        if not plan.reverts and (too_many := next(over_caps(batch), None)):
            raise BadBatch(too_many)
        if plan.needs_approval and (plan.approval or {}).get("digest") != plan.digest:
            raise BadBatch("it has no approval that is bound to its present content")

        head = log.head(store)
        at = shift(now, 1e-6) if now == head.known_at else now
        state = Overlay(cache.at(head))
        batch, found = recheck(plan, state, head.seq, at, checkout)
        if found:
            raise Mismatched(found)
        approver = plan.approval["approved_by"] if plan.approval and plan.needs_approval else ""
        effects = apply(batch, state, Stamp(at, plan.proposer, approver))
        check_effects(effects, state)

        logged = plan
        if head.seq != plan.seen_version and not plan.needs_approval:
            # A low plan may meet other rows than it saw. The log says what really happened.
            met = pre._replace(before=effects.before_images())
            logged = plan._replace(work=work._replace(batch=batch, pre=met))
            logged = logged._replace(digest=plan_digest(signed_part(logged)))
        body = new_body(logged, at, log.heads(store, head), singletons, repository)
        text = to_json(body)
        entry = log.following(store, head, body, text)
        written = with_unchanged_rows(effects, batch, state)
        _append(store, entry, text, body, written)
        plan_table.update(store, plan._replace(status="committed", mutation_id=entry.id))
        warnings = [
            f"Another plan created {upsert['key']} first; its {name} was overwritten."
            for upsert in batch.entity_upserts
            if upsert["key"] not in pre.before["entities"]
            and (entity := state.entity(upsert["key"]))
            for name, *_ in overwritten(upsert, None, entity)
        ]
        cache.advance(head, entry, written)
        return Receipt(entry, "applied" if any(effects) or entry.redacts else "no_op", warnings)


def adopt(
    store: Store, history: History, text: str, body: Json, admit: Callable[[Overlay], None]
) -> log.Entry:
    """Append an entry that another clone committed, as it is. Its parents must be here.

    `admit` is given the graph that the commit had seen, and raises to keep it out. So does a
    malformed batch, with BadBatch. What else this store holds never does.
    """
    with store.db.writing(store.pot):
        check_structure(batch_of(body))
        entry = log.arriving(store, body, text)
        at_home, seen = effects_at_home(history, entry.commit, body)
        check_effects(at_home, seen)
        admit(seen)
        _append(
            store, entry, text, body, effects_here(history, entry.commit, body, (at_home, seen))
        )
        plan_table.replace(store, plan_table.from_log(body, entry))
        return entry


@contextmanager
def replacing(index: Store, anew: bool) -> Iterator[None]:
    """Hold a build's one transaction, for `replace` and `record_build`. `anew` empties the index."""
    db = index.db
    assert isinstance(db, SQLite)
    with db.writing(index.pot):
        if not anew:
            yield
            return
        db.execute("DELETE FROM entities")
        db.execute("DELETE FROM claims")
        db.reset_words()
        with db.bulk_loading("claims"):
            yield


def replace(index: Store, batch: MutationBatch, state: Overlay, stamp: Stamp) -> Effects:
    """Write a build's batch. The index keeps no history, so what goes is deleted, and has no caps."""
    db = index.db
    assert isinstance(db, SQLite)
    check_structure(batch)
    effects = apply(batch, state, stamp)
    check_effects(effects, state)
    claims = [old for old, _ in effects.assertions if old] + effects.deleted
    db.delete_with_words("claims", "claim_key", index.pot, (row.claim_key for row in claims))
    db.delete_with_words(
        "entities", "key", index.pot, (old.key for old, _ in effects.entities if old)
    )
    # Versions count changes in memory, and a rebuilt index must equal an updated one.
    entities = [new._replace(version=0) for _, new in effects.entities if not new.retracted]
    _insert(index, INDEX_SEQ, entities, [new for _, new in effects.assertions])
    return effects


def record_build(index: Store, plan: Plan) -> None:
    """Keep a build's plan, in place of the last one's."""
    index.rows("DELETE FROM plans WHERE pot = ?")
    plan_table.insert(index, plan._replace(status="committed"))
    index.save_setting("built_at", plan.created_at)


def copy_entry(store: Store, text: str) -> None:
    """Append an entry from a damaged store's log, with no rows. `rebuild` must follow."""
    body = json.loads(text)
    _append(store, log.arriving(store, body, text), text, body, Effects([], [], []))


def rebuild(store: Store) -> None:
    """Make the tables and the search index anew from the log."""
    with store.db.writing(store.pot):
        store.rows("DELETE FROM entities WHERE pot = ?")
        store.rows("DELETE FROM claims WHERE pot = ?")
        store.rows("DELETE FROM repositories WHERE pot = ?")
        store.rows("DELETE FROM counts WHERE pot = ?")
        store.db.reset_words()
        if isinstance(db := store.db, SQLite):
            # In a file, pots share the search index, so the other pots' rows go back into it.
            rows = db.execute(f"SELECT num, {ENTITY_COLUMNS} FROM entities")
            db.add_words("entities", ((row[0], entity_words(entity_of(row[1:]))) for row in rows))
            rows = db.execute(f"SELECT num, {CLAIM_COLUMNS} FROM claims")
            db.add_words("claims", ((row[0], claim_words(assertion_of(row[1:]))) for row in rows))
        history, entry = stored_history(store), log.Entry()
        for stored, text in log.entries(store):
            body = json.loads(text)
            entry = log.placed(store, entry, stored, body)
            if entry != stored:
                log.save_place(store, entry)
            effects = effects_here(history, entry.commit, body)
            checksum = _write(store, entry.seq, effects)
            store.db.execute(
                "UPDATE log SET seal = ? WHERE pot = ? AND seq = ?",
                (checksum, store.pot, entry.seq),
            )
            repository_table.add_commit(store, body)
            plan = plan_table.find(store, entry.plan_id)
            if plan is None or plan.mutation_id != entry.id:
                plan_table.replace(store, plan_table.from_log(body, entry))


def _append(store: Store, entry: log.Entry, text: str, body: Json, effects: Effects) -> None:
    erased = redactions.erased_bodies(store, entry, body)
    checksum = _write(store, entry.seq, effects)
    columns = ", ".join(log.Entry._fields)
    sql = f"INSERT INTO log (pot, {columns}, seal, body) VALUES (?{', ?' * (len(entry) + 2)})"
    store.rows(sql, *entry, checksum, text)
    repository_table.add_commit(store, body)
    for target, new_text in erased:
        log.save_erased(store, target, new_text)
        plan_table.take_erased_header(store, target.plan_id, json.loads(new_text))
    if erased:
        rebuild(store)  # the tables are a function of the bodies


def _write(store: Store, seq: int, effects: Effects) -> str:
    """Write the rows, and return their checksum."""
    db, pot = store.db, store.pot
    if effects.deleted:
        raise BadBatch("it deletes edges, and the memory store deletes nothing")
    count_table.add_effects(store, effects)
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
    return row_checksum(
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
    approved = to_json(entity.approved) if entity.approved else ""
    clashes = to_json(entity.clashes) if entity.clashes else ""
    return skeleton(entity.key), *entity[:-4], int(entity.retracted), properties, approved, clashes


def _claim_row(row: Assertion) -> tuple[object, ...]:
    evidence = to_json(row.evidence) if row.evidence else "[]"
    return *row[:-2], evidence, to_json(row.extra) if row.extra else "{}"

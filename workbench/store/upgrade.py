"""Fill in what a new format adds to an older store. It runs in the transaction of the migration."""

import heapq
import json
import os
from contextlib import suppress
from typing import Any

from plans.entry import batch_of, plan_digest, replay, signed_part
from plans.fingerprints import change_fingerprints, plan_fingerprint
from plans.model import to_json
from plans.overlay import Overlay
from plans.plan import Plan
from workbench.store import count_table, door, log, plan_table, rejection_table, repository_table
from workbench.store.database import Database
from workbench.store.query import CLAIM_COLUMNS, ENTITY_COLUMNS, Query, assertion_of, entity_of
from workbench.store.schema import OPEN
from workbench.store.snapshot import StoreSnapshot
from workbench.store.store import Store
from workbench.store.words import claim_words, entity_words

# A damaged row must not keep the store from opening. `graph check` reports it afterwards.
_DAMAGE = (ValueError, TypeError, KeyError, AttributeError)


def upgrade_rows(db: Database, old_format: int) -> None:
    if old_format == 1:
        for (pot,) in db.rows("SELECT pot FROM log UNION SELECT pot FROM plans"):
            store = Store(db, pot)
            upgrade_plans(store)
            if _place_entries(store):
                door.rebuild(store)
            else:
                _mark_approved_rows(store)
                _list_repositories(store)
                with suppress(*_DAMAGE):
                    count_table.recount(store)


def _place_entries(store: Store) -> bool:
    """Fill in the log's new columns, and return whether the tables must be rebuilt from it.

    They must if commits were imported out of the order of time, which now decides between them, or
    if a commit wrote an entity and left no version of it, or if a text that is not English is now
    indexed under other words. A damaged log is left to `graph check`.
    """
    previous, is_intact, is_outdated = log.Entry(), True, False
    for stored, text in log.entries(store):
        if log.follows(previous, stored, text):
            body = json.loads(text)
            entry = log.placed(store, previous, stored, body)
            if entry != stored:
                log.save_place(store, entry)
            versions = Query(store, "entities").equal(known_from=entry.seq).count()
            is_outdated |= bool(entry.seen) or versions < len(batch_of(body).entity_upserts)
        else:
            is_intact = False
        previous = stored
    return is_intact and (is_outdated or _has_other_words(store))


def _has_other_words(store: Store) -> bool:
    """Whether some row's text is now indexed under other words than in format 1."""

    def rows(table: str, columns: str) -> list[Any]:
        join = f"{table} JOIN {table}_words w ON w.rowid = num"
        return store.rows(f"SELECT words, {columns} FROM {join} WHERE pot = ?")

    with suppress(*_DAMAGE):
        return any(
            entity_words(entity_of(row)) != old for old, *row in rows("entities", ENTITY_COLUMNS)
        ) or any(
            claim_words(assertion_of(row)) != old for old, *row in rows("claims", CLAIM_COLUMNS)
        )
    return False


def _list_repositories(store: Store) -> None:
    written = store.rows(
        "SELECT key, at FROM entities JOIN log ON log.pot = entities.pot AND seq = known_from"
        " WHERE entities.pot = ? AND key >= 'code:' AND key < 'code;'"
    )
    with suppress(*_DAMAGE):
        repository_table.add_keys(store, written)


def _mark_approved_rows(store: Store) -> None:
    """Replay the reviewed commits, and those that replaced an approved row, in their order."""
    queue = sorted(Query(store, "log").equal(reviewed=1).column("seq"))
    done = 0
    while queue:
        if (seq := heapq.heappop(queue)) > done:
            done = seq
            with suppress(*_DAMAGE):
                for later in _mark_commit(store, seq):
                    heapq.heappush(queue, later)


def _mark_commit(store: Store, seq: int) -> set[int]:
    """Mark the rows of one commit, and return the commits that replaced a marked one."""
    effects = replay(log.body(store, seq), Overlay(StoreSnapshot(store, seq - 1)))
    # The plus sign keeps the planner off the index by commit, as in StoreSnapshot.
    written = f"pot = ? AND +known_from = {seq:d}"
    store.db.execute_many(
        f"UPDATE entities SET approved = ? WHERE {written} AND key = ?",
        [
            (to_json(new.approved), store.pot, new.key)
            for _, new in effects.entities
            if new.approved
        ],
    )
    store.db.execute_many(
        f"UPDATE claims SET approved_by = ? WHERE {written} AND claim_key = ? AND id = ?",
        [
            (new.approved_by, store.pot, new.claim_key, new.id)
            for _, new in effects.assertions
            if new.approved_by
        ],
    )
    return {
        later
        for table, column in (("entities", "approved"), ("claims", "approved_by"))
        for (later,) in store.rows(
            f"SELECT known_to FROM {table} WHERE pot = ? AND known_from = ? AND {column} <> ''", seq
        )
        if later != OPEN
    }


def upgrade_plans(store: Store) -> None:
    for listed in plan_table.uncommitted(store):
        with suppress(*_DAMAGE):
            plan = plan_table.with_work(store, listed)
            upgraded = _upgraded_plan(plan)
            plan_table.replace(store, upgraded)
            if plan.rejection and plan.work and rejection_table.is_by_person(plan):
                rejection_table.add(store, plan, change_fingerprints(plan.work.batch))


def _upgraded_plan(plan: Plan) -> Plan:
    """The plan with a digest of format 2. An approval of its old digest goes on to the new one."""
    assert plan.work is not None
    batch, pre = plan.work.batch, plan.work.pre
    was_approved = plan.approval and plan.approval["digest"] == plan.digest
    if plan.needs_approval:
        evidence = (item for edge in batch.edge_upserts for item in edge.get("evidence", ()))
        # A revert puts old pins back, which need not hold.
        pre = pre._replace(cited=[item for item in evidence if "pin" in item and not plan.reverts])
        plan = plan._replace(fingerprint=plan_fingerprint(batch, pre.before))
    assert plan.work is not None
    plan = plan._replace(work=plan.work._replace(pre=pre, salt=os.urandom(16).hex()))
    plan = plan._replace(digest=plan_digest(signed_part(plan)))
    if plan.approval and was_approved:
        plan = plan._replace(approval=plan.approval | {"digest": plan.digest})
    return plan

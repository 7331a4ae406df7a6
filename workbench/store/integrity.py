"""Queries that compare the tables with the log."""

from collections import Counter

from workbench.store.query import Query
from workbench.store.row_checksum import TABLES
from workbench.store.schema import OPEN
from workbench.store.store import Store


def unlogged_plans(store: Store) -> list[str]:
    """Return the ids of committed plans that have no log entry."""
    entry = "SELECT 1 FROM log WHERE log.pot = plans.pot AND log.plan_id = plans.id"
    return (
        Query(store, "plans").where(f"status = 'committed' AND NOT EXISTS ({entry})").column("id")
    )


def unmarked_plans(store: Store) -> list[str]:
    """Return the ids of plans in the log that are not marked as committed."""
    plan = "SELECT 1 FROM plans p WHERE p.pot = log.pot AND p.id = log.plan_id AND mutation_id = log.id"
    return Query(store, "log").where(f"NOT EXISTS ({plan})").column("plan_id")


def checksums(store: Store) -> dict[int, str]:
    """Return the stored row checksum of each log entry."""
    return dict(Query(store, "log").fetch("seq, seal"))


def replaced_rows(store: Store) -> Counter[int]:
    """Count the rows that each log entry closed."""
    replaced: Counter[int] = Counter()
    for table in TABLES:
        sql = f"SELECT known_to, COUNT(*) FROM {table} WHERE pot = ? AND known_to <> {OPEN} GROUP BY known_to"
        replaced.update(dict(store.rows(sql)))
    return replaced


def stray_rows(store: Store, table: str, last: int) -> int:
    """Count the rows that come from no log entry up to `last`."""
    rows = Query(store, table)
    return rows.below("known_from", 1).count() + rows.where("known_from > ?", last).count()


def skeletons(store: Store, seq: int) -> dict[str, str]:
    """Return the stored skeleton of each key that a commit wrote."""
    return dict(Query(store, "entities").equal(known_from=seq).fetch("key, skeleton"))

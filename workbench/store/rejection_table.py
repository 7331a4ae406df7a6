"""The changes that people turned down, so that whoever proposes one again is told why."""

from collections.abc import Collection
from typing import NamedTuple

from plans.plan import INGEST, Plan, same_person
from plans.text import clip
from workbench.store.store import Store

_MOST_REASON = 1000  # characters; a row is kept for each change of the plan


class Rejection(NamedTuple):
    plan_id: str
    rejected_by: str
    rejected_at: str
    reason: str


def is_by_person(plan: Plan) -> bool:
    """Whether a reviewer rejected the plan. Its proposer or `ingest` may only have taken it back."""
    by = plan.rejection["rejected_by"] if plan.rejection else INGEST
    return by != INGEST and not same_person(by, plan.proposer)


def add(store: Store, plan: Plan, fingerprints: Collection[str]) -> None:
    assert plan.rejection is not None
    by, at, reason = (plan.rejection[name] for name in Rejection._fields[1:])
    reason = clip(reason, _MOST_REASON)
    remove(store, fingerprints)
    store.db.execute_many(
        f"INSERT INTO rejections (pot, fingerprint, {', '.join(Rejection._fields)})"
        " VALUES (?, ?, ?, ?, ?, ?)",
        [(store.pot, fingerprint, plan.id, by, at, reason) for fingerprint in fingerprints],
    )


def remove(store: Store, fingerprints: Collection[str]) -> None:
    store.db.execute_many(
        "DELETE FROM rejections WHERE pot = ? AND fingerprint = ?",
        [(store.pot, fingerprint) for fingerprint in find(store, fingerprints)],
    )


def has_any(store: Store) -> bool:
    return bool(store.rows("SELECT 1 FROM rejections WHERE pot = ? LIMIT 1"))


def find(store: Store, fingerprints: Collection[str]) -> dict[str, Rejection]:
    sql = f"SELECT fingerprint, {', '.join(Rejection._fields)} FROM rejections WHERE pot = ?"
    rows = store.among(f"{sql} AND fingerprint IN", fingerprints)
    return {fingerprint: Rejection(*rest) for fingerprint, *rest in rows}

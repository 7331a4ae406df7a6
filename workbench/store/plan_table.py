"""Stored plans. A committed plan's work lives on in its log entry alone."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from plans.entry import ID_LENGTH, batch_of, plan_digest, signed_part
from plans.issues import Issue
from plans.model import Json, digest, to_json
from plans.plan import DEAD, OPEN, Plan, Work
from plans.preconditions import Preconditions
from plans.risk import RiskReason
from workbench.store import integrity, log
from workbench.store.query import Query
from workbench.store.store import Store

_COLUMNS = Plan._fields[: Plan._fields.index("content")]
_DETAILS = Plan._fields[len(_COLUMNS) : Plan._fields.index("work")]
COLUMNS = ", ".join(f"plans.{name}" for name in (*_COLUMNS, "details"))
_COMMIT_SEQ = "(SELECT seq FROM log WHERE pot = plans.pot AND plan_id = plans.id)"


def plan_of(row: Sequence[Any]) -> Plan:
    details = json.loads(row[len(_COLUMNS)])
    details["issues"] = [Issue(*issue) for issue in details["issues"]]
    details["risk_reasons"] = [RiskReason(*reason) for reason in details["risk_reasons"]]
    return Plan(**dict(zip(_COLUMNS, row, strict=False)), **details)


def _details(plan: Plan) -> str:
    return to_json({name: getattr(plan, name) for name in _DETAILS})


def insert(store: Store, plan: Plan) -> None:
    import pydantic_core

    work = plan.work if plan.status != "committed" else None
    store.rows(
        f"INSERT INTO plans (pot, {', '.join(_COLUMNS)}, details, work, operations)"
        f" VALUES (?{', ?' * (len(_COLUMNS) + 3)})",
        *plan[: len(_COLUMNS)],
        _details(plan),
        # It is never hashed as text, so it needs no canonical form, which is slow to write.
        work and pydantic_core.to_json(work.to_json()).decode(),
        plan.operations,
    )


def replace(store: Store, plan: Plan) -> None:
    store.rows("DELETE FROM plans WHERE pot = ? AND id = ?", plan.id)
    insert(store, plan)


def update(store: Store, plan: Plan) -> None:
    drop_work = ", work = NULL" if plan.status == "committed" else ""
    store.db.execute(
        f"UPDATE plans SET status = ?, mutation_id = ?, details = ?{drop_work} WHERE pot = ? AND id = ?",
        (plan.status, plan.mutation_id, _details(plan), store.pot, plan.id),
    )


def take_erased_header(store: Store, plan_id: str, body: Json) -> None:
    """Erase from a committed plan what was erased from its body, with its ops and their hashes."""
    if (plan := find(store, plan_id)) is None:
        return
    header = {name: body[name] for name in ("content", "created_by", "idempotency_key")}
    replace(store, plan._replace(**header, fingerprint=None))
    store.rows("DELETE FROM plan_keys WHERE pot = ? AND plan_id = ?", plan.id)


def find(store: Store, plan_id: str) -> Plan | None:
    rows = store.rows(f"SELECT {COLUMNS} FROM plans WHERE pot = ? AND id = ?", plan_id)
    return plan_of(rows[0]) if rows else None


def with_work(store: Store, plan: Plan) -> Plan:
    """The plan with its work loaded. The digest is that of the work as it is stored now."""
    text = store.value("SELECT work FROM plans WHERE pot = ? AND id = ?", plan.id)
    if text is not None:
        work = Work.from_json(json.loads(text))
        plan = plan._replace(work=work)
        # Only a plan of format 1 has no salt, and only until the migration gives it one.
        found = plan_digest(signed_part(plan)) if work.salt else digest(text, ID_LENGTH)
        return plan._replace(digest=found)
    entry = log.by_plan(store, plan.id)
    return plan._replace(work=logged_work(log.body(store, entry.seq))) if entry else plan


def logged_work(body: Json) -> Work:
    pre = Preconditions.empty()._replace(before=body["before"])
    return Work(batch_of(body), pre, body["notes"], redaction=body.get("redaction"))


def operations(store: Store, plan_id: str) -> list[Json] | None:
    """The ops that a plan was made from, if they were kept."""
    text = store.value("SELECT operations FROM plans WHERE pot = ? AND id = ?", plan_id)
    return None if text is None else json.loads(text)


def holding_key(store: Store, key: str, now: str) -> Plan | None:
    """The open or committed plan that has this idempotency key. A dead plan gives its key up.

    Its `content` is that of the request which came with the key.
    """
    rows = store.rows(f"SELECT {COLUMNS} FROM plans WHERE pot = ? AND idempotency_key = ?", key)
    plans = list(map(plan_of, rows))
    sql = "SELECT plan_id, content FROM plan_keys WHERE pot = ? AND idempotency_key = ?"
    for plan_id, content in store.rows(sql, key):
        if plan := find(store, plan_id):
            plans.append(plan._replace(content=content))
    standing = (plan.at(now) for plan in plans)
    return next((plan for plan in standing if plan.status in (*OPEN, "committed")), None)


def add_key(store: Store, key: str, plan_id: str, content: str) -> None:
    """Let one more idempotency key lead to a plan."""
    store.rows("DELETE FROM plan_keys WHERE pot = ? AND idempotency_key = ?", key)
    sql = "INSERT INTO plan_keys (pot, idempotency_key, plan_id, content) VALUES (?, ?, ?, ?)"
    store.rows(sql, key, plan_id, content)


def prune(store: Store, now: str, dry_run: bool) -> Counter[str]:
    """Delete the plans that can never commit, and count them by status."""
    dead = f"FROM plans WHERE pot = ? AND {STATUS_AT} IN {DEAD}"
    rows = store.rows(f"SELECT status {dead}", now)
    if not dry_run:
        store.rows(f"DELETE {dead}", now)
        plans = "SELECT 1 FROM plans WHERE plans.pot = plan_keys.pot AND plans.id = plan_id"
        store.rows(f"DELETE FROM plan_keys WHERE pot = ? AND NOT EXISTS ({plans})")
    return Counter(status if status in DEAD else "expired" for (status,) in rows)


def uncommitted(store: Store, key_prefix: str = "") -> list[Plan]:
    """The plans that still have their work and whose idempotency key starts so, oldest first."""
    where = "pot = ? AND work IS NOT NULL AND COALESCE(idempotency_key, '') LIKE ?"
    sql = f"SELECT {COLUMNS} FROM plans WHERE {where} ORDER BY created_at, id"
    return list(map(plan_of, store.rows(sql, f"{key_prefix}%")))


def open_with_fingerprint(store: Store, fingerprint: str, now: str) -> list[Plan]:
    sql = f"SELECT {COLUMNS} FROM plans WHERE pot = ? AND fingerprint = ? ORDER BY created_at"
    plans = (plan_of(row).at(now) for row in store.rows(sql, fingerprint))
    return [plan for plan in plans if plan.status in OPEN]


def forget_log_after(store: Store, seq: int) -> None:
    """Mend the plans of a log that was put together anew from this entry on."""
    for plan_id in integrity.unlogged_plans(store):
        store.rows("DELETE FROM plans WHERE pot = ? AND id = ?", plan_id)
    for plan in uncommitted(store):
        if plan.seen_version > seq:  # a log of the same length is no longer the one that it saw
            update(store, plan._replace(seen_version=-1))


def recent_ids(store: Store) -> list[str]:
    sql = "SELECT id FROM plans WHERE pot = ? ORDER BY created_at DESC LIMIT 1000"
    return [plan_id for (plan_id,) in store.rows(sql)]


def from_log(body: Json, entry: log.Entry) -> Plan:
    """The committed plan that a log entry stands for."""
    return Plan(
        id=entry.plan_id,
        status="committed",
        risk=body["risk"],
        proposer=body["proposer"],
        created_at=body["proposed_at"],
        expires_at=body["at"],
        idempotency_key=body["idempotency_key"],
        mutation_id=entry.id,
        content=body["content"],
        created_by=body["created_by"],
        seen_version=entry.seq - 1,
        counts=batch_of(body).counts(),
        risk_reasons=[RiskReason(*reason) for reason in body["risk_reasons"]],
        approval=body["approval"],
        reverts=body["reverts"],
        digest=body.get("digest", ""),
    )


# An open plan expires without being written to, so its status in SQL depends on the time.
STATUS_AT = f"CASE WHEN status IN {OPEN} AND expires_at <= ? THEN 'expired' ELSE status END"


def select(
    store: Store, now: str, status: str | None, risk: str | None = None, proposer: str | None = None
) -> Query:
    """Select plans by their status at a time, their risk and their proposer. None stands for any."""
    plans = Query(store, "plans").equal(risk=risk)
    if status in OPEN:  # unlike STATUS_AT, this can use the index by status
        plans = plans.where("status = ? AND expires_at > ?", status, now)
    elif status is not None:
        plans = plans.where(f"{STATUS_AT} = ?", now, status)
    if proposer is not None:
        # LOWER knows only ASCII.
        plans = plans.where("LOWER(proposer) = ?", proposer.encode().lower().decode())
    return plans


def page(plans: Query, limit: int, offset: int, *, by_commit: bool) -> list[Plan]:
    """Return some of the selected plans, the last proposed or the last committed first."""
    order = _COMMIT_SEQ if by_commit else "created_at"
    sql = f"{plans.sql(COLUMNS)} ORDER BY {order} DESC, id DESC LIMIT ? OFFSET ?"
    return list(map(plan_of, plans.store.rows(sql, *plans.values, limit, offset)))


class Listed(NamedTuple):
    """What a list of plans is ordered and filtered by."""

    created_at: str
    id: str
    risk: str | None
    proposer: str


def reverted_by(store: Store) -> dict[str, str]:
    """Map each commit that is undone to its revert. A revert that was reverted does not count."""
    where = "pot = ? AND status = 'committed' AND risk <> 'low' AND details LIKE ?"
    sql = f"SELECT {COLUMNS} FROM plans WHERE {where} ORDER BY {_COMMIT_SEQ} DESC"
    undone: dict[str, str] = {}
    for plan in map(plan_of, store.rows(sql, '%"reverts":"%')):
        if plan.reverts and plan.mutation_id and plan.mutation_id not in undone:
            undone[plan.reverts] = plan.mutation_id
    return undone


def pots(store: Store) -> set[str]:
    """Return the names of all pots in the store's database that have a plan."""
    # One step through the index for each pot. DISTINCT would read every plan.
    names, name = set(), ""
    while name := store.db.rows("SELECT MIN(pot) FROM plans WHERE pot > ?", (name,))[0][0]:
        names.add(name)
    return names

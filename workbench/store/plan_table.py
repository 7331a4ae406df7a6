"""Stored plans. A committed plan's work lives on in its log entry alone."""

import json
from collections.abc import Sequence
from typing import Any

from plans.batch import MutationBatch
from plans.issues import Issue
from plans.model import Json, digest, to_json
from plans.plan import OPEN, Plan, RiskReason, Work
from plans.preconditions import Preconditions
from workbench.store import log
from workbench.store.store import Store

_COLUMNS = Plan._fields[: Plan._fields.index("content")]
_DETAILS = Plan._fields[len(_COLUMNS) : -1]
COLUMNS = ", ".join(f"plans.{name}" for name in (*_COLUMNS, "details"))


def plan_of(row: Sequence[Any]) -> Plan:
    details = json.loads(row[len(_COLUMNS)])
    details["issues"] = [Issue(*issue) for issue in details["issues"]]
    details["risk_reasons"] = [RiskReason(*reason) for reason in details["risk_reasons"]]
    return Plan(**dict(zip(_COLUMNS, row, strict=False)), **details)


def _details(plan: Plan) -> str:
    return to_json({name: getattr(plan, name) for name in _DETAILS})


def insert(store: Store, plan: Plan) -> Plan:
    """Store a new plan, and give it back with its digest."""
    work = None
    if plan.work is not None and plan.status != "committed":
        work = to_json(plan.work.to_json())
        plan = plan._replace(digest=digest(work, 32))
    store.rows(
        f"INSERT INTO plans (pot, {', '.join(_COLUMNS)}, details, work)"
        f" VALUES (?{', ?' * (len(_COLUMNS) + 2)})",
        *plan[: len(_COLUMNS)],
        _details(plan),
        work,
    )
    return plan


def update(store: Store, plan: Plan) -> None:
    drop_work = ", work = NULL" if plan.status == "committed" else ""
    store.db.execute(
        f"UPDATE plans SET status = ?, mutation_id = ?, details = ?{drop_work} WHERE pot = ? AND id = ?",
        (plan.status, plan.mutation_id, _details(plan), store.pot, plan.id),
    )


def find(store: Store, plan_id: str) -> Plan | None:
    rows = store.rows(f"SELECT {COLUMNS} FROM plans WHERE pot = ? AND id = ?", plan_id)
    return plan_of(rows[0]) if rows else None


def with_work(store: Store, plan: Plan) -> Plan:
    """The plan with its work loaded. The digest is that of the work as it is stored now."""
    text = store.value("SELECT work FROM plans WHERE pot = ? AND id = ?", plan.id)
    if text is not None:
        return plan._replace(work=Work.from_json(json.loads(text)), digest=digest(text, 32))
    entry = log.by_plan(store, plan.id)
    return plan._replace(work=logged_work(log.body(store, entry.seq))) if entry else plan


def logged_work(body: Json) -> Work:
    pre = Preconditions.empty()._replace(before=body["before"])
    return Work(MutationBatch(**body["batch"]), pre, body["notes"])


def holding_key(store: Store, key: str, now: str) -> Plan | None:
    """The open or committed plan that has this idempotency key. A dead plan gives its key up."""
    rows = store.rows(f"SELECT {COLUMNS} FROM plans WHERE pot = ? AND idempotency_key = ?", key)
    plans = (plan_of(row).at(now) for row in rows)
    return next((plan for plan in plans if plan.status in (*OPEN, "committed")), None)


def recent_ids(store: Store) -> list[str]:
    sql = "SELECT id FROM plans WHERE pot = ? ORDER BY created_at DESC LIMIT 1000"
    return [plan_id for (plan_id,) in store.rows(sql)]


def from_log(body: Json, entry: log.Entry) -> Plan:
    """The committed plan that a log entry stands for."""
    return Plan(
        id=body["plan_id"],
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
        counts=MutationBatch(**body["batch"]).counts(),
        risk_reasons=[RiskReason(*reason) for reason in body["risk_reasons"]],
        approval=body["approval"],
        reverts=body["reverts"],
    )


# An open plan expires without being written to, so its status in SQL depends on the time.
STATUS_AT = f"CASE WHEN status IN {OPEN} AND expires_at <= ? THEN 'expired' ELSE status END"

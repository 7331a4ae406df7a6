"""A reviewer's verdicts, and clearing away dead plans."""

from collections import Counter

from plans.plan import DEAD, Plan
from workbench.errors import GraphError
from workbench.read import arguments
from workbench.read.plan_view import plan_view
from workbench.read.plans import blockers
from workbench.results.review import Pruned
from workbench.session import Session
from workbench.store import plan_table
from workbench.write.commit import alive, conflicted
from workbench.write.people import approved, checked_text


def _open_plan(session: Session, plan_id: str) -> Plan:
    plan = alive(
        session, plan_table.with_work(session.memory, arguments.stored_plan(session, plan_id))
    )
    if plan.mutation_id:
        raise GraphError(
            "already_committed",
            f"{plan.id} is committed already.",
            detail=plan_view(session, plan),
            next_action=session.command("revert", plan.mutation_id),
        )
    return plan


def approve(session: Session, plan_id: str, by: str, digest: str | None) -> Plan:
    with session.memory.db.writing(session.pot):
        plan = _open_plan(session, plan_id)
        if digest not in (None, plan.digest):
            message = "The plan is not the one that was reviewed: its digest differs."
            raise GraphError(
                "digest_mismatch", message, next_action=session.command("plans", "show", plan.id)
            )
        if found := blockers(session, plan):
            plan = conflicted(session, plan, found)
        elif not plan.approval or plan.approval["digest"] != plan.digest:
            plan = approved(session, plan, by, session.now())
        plan_table.update(session.memory, plan)
    return alive(session, plan)


def reject(session: Session, plan_id: str, by: str, reason: str) -> Plan:
    by, reason = checked_text(by, "The reviewer's name"), checked_text(reason, "The reason")
    with (
        session.events.step("reject", plan=plan_id, actor=by) as event,
        session.memory.db.writing(session.pot),
    ):
        rejection = {"rejected_by": by, "rejected_at": session.now(), "reason": reason}
        plan = _open_plan(session, plan_id)._replace(status="abandoned", rejection=rejection)
        plan_table.update(session.memory, plan)
        event["outcome"] = plan.status
    return plan


def prune(session: Session, dry_run: bool) -> Pruned:
    store = session.memory
    with store.db.writing(store.pot):
        now, dead = session.now(), f"FROM plans WHERE pot = ? AND {plan_table.STATUS_AT} IN {DEAD}"
        rows = store.rows(f"SELECT status {dead}", now)
        counts = Counter(status if status in DEAD else "expired" for (status,) in rows)
        if not dry_run:
            store.rows(f"DELETE {dead}", now)
    return Pruned(
        pruned=len(rows),
        by_status=dict(counts),
        dry_run=dry_run,
        recommended_next_action=session.command("plans", "list"),
    )

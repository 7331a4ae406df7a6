"""Propose and commit in one step."""

from collections.abc import Sequence
from typing import Any

from plans.issues import Issue
from workbench.read.graph import Graph
from workbench.read.plan_view import plan_view
from workbench.results.plan import Plan
from workbench.session import Session
from workbench.write.commit import commit_and_report, raise_if_dead
from workbench.write.propose import propose


def mutate(
    session: Session,
    value: Any,
    notes: Sequence[Issue],
    ttl: int | None,
    approved_by: str | None,
    verify: bool,
    dry_run: bool = False,
    lenient: bool = False,
) -> Plan:
    rehearsal = Graph.of_memory(session).memory if dry_run else None
    plan = raise_if_dead(
        session, propose(session, value, ttl, notes, rehearsal=rehearsal, lenient=lenient)
    )
    if dry_run:
        result = plan_view(session, plan)
        result.outcome = "dry_run"
        result.recommended_next_action = "the same command without --dry-run"
        return result
    if plan.status == "review_required" and approved_by is None:
        return plan_view(session, plan)
    return commit_and_report(session, plan, approved_by, verify)

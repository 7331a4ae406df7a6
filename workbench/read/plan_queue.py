"""A plan's place among those that wait, and what the queue can be filtered by."""

from collections import Counter
from collections.abc import Iterable

from plans.plan import STATUSES, Plan
from plans.risk import RISKS
from workbench.read import arguments
from workbench.results.review import PlanQueue
from workbench.session import Session
from workbench.store import plan_table
from workbench.store.plan_table import Listed


def plan_queue(
    session: Session, plan_id: str | None, status: str, risk: str | None, proposer: str | None
) -> PlanQueue:
    status, now = arguments.choice(status, STATUSES, "plan status"), session.now()
    if risk is not None:
        risk = arguments.choice(risk, RISKS, "risk")
    selected = plan_table.select(session.memory, now, status, None, proposer and proposer.strip())
    of_proposer = selected.rows(Listed)
    of_risk = plan_table.select(session.memory, now, status, risk).rows(Listed)
    queue = sorted((one for one in of_proposer if risk in (None, one.risk)), reverse=True)
    ids = [one.id for one in queue]

    position, before, after = None, list[str](), ids
    if plan_id is not None:
        plan = arguments.stored_plan(session, plan_id)
        if plan.id in ids:
            position = ids.index(plan.id) + 1
            before, after = ids[: position - 1], ids[position:]
        else:
            first = _first_version(session, plan)
            newer = sum((one.created_at, one.id) > (first.created_at, first.id) for one in queue)
            before, after = ids[:newer], ids[newer:]
    return PlanQueue(
        total=len(ids),
        by_risk=Counter(one.risk for one in of_proposer if one.risk),
        by_proposer=_by_proposer(of_risk),
        position=position,
        previous=before[-1] if before else None,
        next=next(iter(after + before), None),
        recommended_next_action=session.command("review"),
    )


def _first_version(session: Session, plan: Plan) -> Plan:
    """Return the plan that this one is the rest of, since that is where its reviewer was."""
    while plan.amends and (earlier := plan_table.find(session.memory, plan.amends)):
        plan = earlier
    return plan


def _by_proposer(plans: Iterable[Listed]) -> dict[str, int]:
    """Count plans by proposer. As for the filter, the case of ASCII letters does not matter."""
    spellings: dict[bytes, str] = {}
    names = sorted(one.proposer for one in plans)
    return Counter(spellings.setdefault(name.encode().lower(), name) for name in names)

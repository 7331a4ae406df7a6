"""The lists of plans: the queue and the history."""

import sys

from starlette.responses import Response

from plans.risk import RISKS
from workbench.results.plan import Plan
from workbench.results.review import PlanRow
from workbench.web import diff
from workbench.web.request import Request

QUEUE = {"review_required": "Waiting", "approved": "Approved", "validated": "Low risk"}
HISTORY = {
    "committed": "Committed",
    "abandoned": "Rejected",
    "conflict": "In conflict",
    "expired": "Expired",
    "invalid": "Invalid",
}
_PLANS_A_PAGE = 20


def filters(request: Request) -> dict[str, str]:
    """Return the filters in a page's URL. They stay with a reviewer from plan to plan."""
    names = ("status", "risk", "proposer")
    return {name: request.query[name] for name in names if name in request.query}


def listing(section: str, tabs: dict[str, str], request: Request) -> Response:
    bench, paging, query = request.bench, request.paging(_PLANS_A_PAGE), request.query
    status = query.get("status", next(iter(tabs)))
    risk, proposer = query.get("risk"), query.get("proposer")
    found = bench.plans(
        status=status, risk=risk, proposer=proposer, limit=paging.size, offset=paging.offset
    )
    request.with_warnings(found)
    queues = {
        name: bench.plan_queue(status=name, risk=risk, proposer=proposer)
        for name in {status, *tabs}
    }
    by_risk = queues[status].by_risk
    return request.page(
        "plans",
        section=section,
        status=status,
        tabs=[(name, label, queues[name].total) for name, label in tabs.items()],
        risks={name: by_risk.get(name, 0) for name in reversed(RISKS)},
        proposers=queues[status].by_proposer,
        is_filtered=bool(risk or proposer),
        filters=filters(request) if section == "queue" else {},
        rows=with_headlines(request, found.plans),
        total=found.total,
        paging=paging,
    )


def with_headlines(
    request: Request, rows: list[PlanRow]
) -> list[tuple[PlanRow, Plan, diff.Headline]]:
    """Load the plans of a list, since a row alone does not say what its plan changes."""
    plans = [request.bench.plan(row.plan_id, limit=sys.maxsize) for row in rows]
    return [
        (row, plan, diff.headline(plan, row.summary)) for row, plan in zip(rows, plans, strict=True)
    ]

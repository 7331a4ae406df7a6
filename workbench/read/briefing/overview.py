"""What the memory holds, and how an agent's plans were judged. It reads a bounded number of rows."""

from collections.abc import Iterator

from ontology.entity_types import RETIRED_STATES
from plans.plan import Plan, same_person
from plans.times import FOREVER, shift
from workbench.read.briefing.reminders import KINDS
from workbench.read.graph import Graph
from workbench.read.plan_view import one_line
from workbench.results.briefing import Overview, Verdict
from workbench.session import Session
from workbench.store import log, plan_table
from workbench.store.query import Query

_MOST_COUNTED, _MOST_PLANS = 1000, 200
_RECENT_SECONDS = 14 * 86400  # a plan may wait one week, and its verdict is news for another
_JUDGED = ("review_required", "approved", "committed", "abandoned")


def overview(session: Session, agent: str) -> Overview:
    graph = Graph(session, log.head(session.memory).seq, session.now(), session.index)
    counts = {}
    for name, kind in KINDS.items():
        prefix = session.ontology.types[name].prefix
        sides = (
            side.live_entities.between("key", f"{prefix}:", f"{prefix};") for side in graph.sides
        )
        states = [state for side in sides for state in side.column("state", _MOST_COUNTED)]
        standing = sum(state not in RETIRED_STATES for state in states)
        counts[kind] = standing if len(states) < _MOST_COUNTED else _MOST_COUNTED
    verdicts = list(_verdicts(session, agent, graph.as_of))
    return Overview(counts, _MOST_COUNTED, bool(graph.memory.seq), bool(graph.index), verdicts)


def _verdicts(session: Session, agent: str, now: str) -> Iterator[Verdict]:
    """Yield the agent's recent plans that wait for a person or that one has judged, newest first."""
    recent = Query(session.memory, "plans").one_of("status", _JUDGED)
    recent = recent.between("created_at", shift(now, -_RECENT_SECONDS), FOREVER)
    reviewed = recent.containing("details", '"approved_by"', '"rejected_by"')
    for plans in (reviewed, recent.equal(status="review_required")):
        for stored in plan_table.page(plans, _MOST_PLANS, 0, by_commit=False):
            plan = stored.at(now)
            is_news = plan.status != "expired" and (plan.needs_approval or plan.rejection)
            if is_news and _is_proposed_by(plan, agent, session.actor):
                approval, rejection = plan.approval or {}, plan.rejection or {}
                yield Verdict(
                    plan_id=plan.id,
                    status=plan.status,
                    summary=one_line(plan),
                    reviewer=rejection.get("rejected_by") or approval.get("approved_by", ""),
                    reason=rejection.get("reason", ""),
                    amended_to=rejection.get("amended_to"),
                )


def _is_proposed_by(plan: Plan, agent: str, actor: str | None) -> bool:
    """Whether the agent proposed it. MCP records a client's own name, such as `claude-code`."""
    return any(
        same_person(name, actor) if actor else name.casefold().startswith(agent)
        for name in (plan.proposer, *plan.other_proposers)
    )

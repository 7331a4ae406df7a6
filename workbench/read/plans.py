"""Plans as a reviewer sees them."""

from collections.abc import Iterator
from itertools import islice

from plans.model import Json
from plans.overlay import Overlay
from plans.plan import OPEN, STATUSES, Plan, Work
from plans.preconditions import Clash, clashes
from plans.secrets import mask
from workbench.read import arguments
from workbench.read.plan_view import clash_issues, one_line, plan_view
from workbench.results import plan as results
from workbench.results.review import PlanList, PlanRow
from workbench.session import Session
from workbench.source.evidence import Missing, Sources, is_watched
from workbench.store import log, plan_table
from workbench.store.snapshot import StoreSnapshot

_MOST_CITED, _MOST_LINES, _LINE_WIDTH = 50, 40, 240
_COMMIT_NUMBER = "(SELECT seq FROM log WHERE pot = plans.pot AND plan_id = plans.id)"


def blockers(session: Session, plan: Plan) -> list[Clash]:
    """What would make an open plan conflict if it were committed now."""
    if plan.status not in OPEN:
        return []
    work = plan.work or plan_table.with_work(session.memory, plan).work
    assert work is not None
    state = Overlay(StoreSnapshot(session.memory, log.head(session.memory).seq))
    return clashes(work.batch, work.pre, state, session.now())


def list_plans(
    session: Session,
    status: str | None,
    risk: str | None,
    proposer: str | None,
    limit: int,
    offset: int,
) -> PlanList:
    warnings: list[str] = []
    limit, offset = arguments.capped(limit, warnings), arguments.at_least(0, offset, "--offset")
    now, where, values = session.now(), "pot = ?", []
    if status is not None:
        where += f" AND {plan_table.STATUS_AT} = ?"
        status = arguments.choice(status, STATUSES, "plan status")
        values += [now, status]
    if risk is not None:
        where += " AND risk = ?"
        values.append(arguments.choice(risk, ("low", "medium", "high"), "risk"))
    if proposer is not None:
        where += " AND LOWER(proposer) = ?"
        values.append(proposer.strip().encode().lower().decode())  # LOWER knows only ASCII
    total = session.memory.value(f"SELECT COUNT(*) FROM plans WHERE {where}", *values)
    # Commits are undone from the last one back, and may have been proposed in another order.
    order = _COMMIT_NUMBER if status == "committed" else "created_at"
    sql = f"SELECT {plan_table.COLUMNS} FROM plans WHERE {where} ORDER BY {order} DESC LIMIT ? OFFSET ?"
    page = session.memory.rows(sql, *values, limit, min(offset, total))  # SQL's integers are small
    found = [plan_table.plan_of(row).at(now) for row in page]
    rows = [
        PlanRow.model_validate(
            plan._asdict()
            | {
                "plan_id": plan.id,
                "committable": plan.status in OPEN and not blockers(session, plan),
                "summary": one_line(plan),
            }
        )
        for plan in found
    ]
    step = (
        ("review",)
        if any(row.status == "review_required" for row in rows)
        else ("plans", "show", rows[0].plan_id)
        if rows
        else ("status",)
    )
    return PlanList(
        plans=rows,
        total=total,
        truncated=len(rows) < total,
        warnings=warnings,
        recommended_next_action=session.command(*step),
    )


def show_plan(session: Session, plan_id: str, limit: int) -> results.Plan:
    plan = plan_table.with_work(session.memory, arguments.stored_plan(session, plan_id))
    found = blockers(session, plan)
    result = plan_view(
        session, plan._replace(issues=[*clash_issues(session, found), *plan.issues]), limit
    )
    if found:
        result.committable = result.auto_applicable = False
        result.warnings.insert(0, "This plan can no longer commit: what it rests on has changed.")
        result.recommended_next_action = session.command("propose", "--file", "PAYLOAD")
    cited = list(islice(_cited(session, plan.work), _MOST_CITED + 1)) if plan.work else []
    result.cited = cited[:_MOST_CITED]
    if len(cited) > _MOST_CITED:
        result.warnings.append(f"Only the first {_MOST_CITED} cited texts are shown.")
    result.warnings += [
        f"Cited text is stale. {one.stale_reason}." for one in result.cited if one.stale_reason
    ]
    return result


def _cited(session: Session, work: Work) -> Iterator[results.CitedText]:
    """The text behind the claims that the plan states, and behind those that it changes."""
    sources = Sources(session.workspace.root)
    items: dict[str, Json] = {}
    for row in (*work.batch.edge_upserts, *work.pre.before["assertions"].values()):
        for item in row.get("evidence", ()):
            items.setdefault(item["source_ref"], item)
    for ref, item in items.items():
        if not is_watched(ref) or "pin" not in item:
            continue
        change = sources.change(item)
        try:
            first, lines = (
                sources.cited(sources.ref(ref)) if change else sources.find(ref, item["pin"])
            )
        except Missing:
            first, lines = 0, []
        yield results.CitedText(
            source_ref=ref,
            first_line=first,
            lines=[line[:_LINE_WIDTH] for line in mask("\n".join(lines[:_MOST_LINES])).split("\n")]
            if lines
            else [],
            truncated=len(lines) > _MOST_LINES,
            stale_reason=change,
        )

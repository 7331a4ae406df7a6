"""Plans as a reviewer sees them."""

from collections.abc import Iterator
from itertools import islice

from plans.model import Json
from plans.plan import OPEN, STATUSES, Plan, Work
from plans.risk import RISKS
from plans.secrets import mask
from plans.text import clip_and_count
from workbench.errors import GraphError
from workbench.read import arguments
from workbench.read.graph import Graph
from workbench.read.plan_checks import blockers, mismatches_now, sources_of
from workbench.read.plan_view import mismatch_issues, one_line, plan_view
from workbench.read.sharing import unpushed
from workbench.read.similar_rules import similar_rules
from workbench.results import plan as results
from workbench.results.command import Message
from workbench.results.review import PlanList, PlanRow
from workbench.session import Session
from workbench.source.evidence import Sources, is_watched
from workbench.store import plan_table

_MOST_CITED, _MOST_LINES, _LINE_WIDTH = 50, 40, 2000
_MOST_CONFLICTS, _MOST_DIFFS = 100, 5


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
    if status is not None:
        status = arguments.choice(status, STATUSES, "plan status")
    if risk is not None:
        risk = arguments.choice(risk, RISKS, "risk")
    now = session.now()
    selected = plan_table.select(session.memory, now, status, risk, proposer and proposer.strip())
    total = selected.count()
    offset = min(offset, total)  # the database's integers are small
    # Commits are undone from the last one back, and may have been proposed in another order.
    page = plan_table.page(selected, limit, offset, by_commit=status == "committed")
    found = [plan.at(now) for plan in page]
    has_commits = any(plan.mutation_id for plan in found)
    undone = plan_table.reverted_by(session.memory) if has_commits else {}
    unsent = unpushed(session) if has_commits else set()
    rows = [
        PlanRow.model_validate(
            plan._asdict()
            | {
                "plan_id": plan.id,
                "committable": plan.status in OPEN and not blockers(session, plan),
                "summary": one_line(plan),
                "reverted_by": undone.get(plan.mutation_id or ""),
                "unpushed": plan.mutation_id in unsent,
            }
        )
        for plan in found
    ]
    step = ["plans", "show", rows[0].plan_id] if rows else ["status"]
    if any(row.status == "review_required" for row in rows):
        step = ["review"]
    return PlanList(
        plans=rows,
        total=total,
        truncated=len(rows) < total,
        warnings=warnings,
        recommended_next_action=session.command(*step),
    )


def show_plan(
    session: Session, plan_id: str, limit: int, with_payload: bool, with_diffs: bool
) -> results.Plan:
    plan = plan_table.with_work(session.memory, arguments.stored_plan(session, plan_id))
    found = blockers(session, plan)
    result = plan_view(
        session, plan._replace(issues=[*mismatch_issues(session, found), *plan.issues]), limit
    )
    if found:
        result.committable = result.auto_applicable = False
        warning = "This plan can no longer commit: what it rests on has changed."
        result.warnings.insert(0, Message.of(warning, code="conflict"))
        result.recommended_next_action = session.command("propose", "--file", "PAYLOAD")
    if plan.status == "conflict" and plan.work and plan.risk:
        found = mismatches_now(session, plan)
    result.conflicts = [
        results.Conflict(key=one.key, **one.difference._asdict()) for one in found[:_MOST_CONFLICTS]
    ]
    if len(found) > _MOST_CONFLICTS:
        result.warnings.append(f"Only {_MOST_CONFLICTS} of {len(found):,} conflicts are shown.")
    if plan.mutation_id:
        result.reverted_by = plan_table.reverted_by(session.memory).get(plan.mutation_id)
    if with_payload:
        author = {"created_by": plan.created_by} if plan.created_by else {}
        result.payload = {**author, "operations": operations_of(session, plan)}
    if plan.work and plan.status in OPEN:
        result.similar = list(similar_rules(Graph.at(session), plan.work))
    sources = sources_of(session, plan)
    if with_diffs and plan.work:
        _add_diffs(result.conflicts, sources, plan.work)
    cited = list(islice(_cited(sources, plan.work), _MOST_CITED + 1)) if plan.work else []
    result.cited = cited[:_MOST_CITED]
    if len(cited) > _MOST_CITED:
        result.warnings.append(f"Only the first {_MOST_CITED} cited texts are shown.")
    result.warnings += [
        Message.of(f"Cited text is stale. {one.stale_reason}.", code="stale_evidence")
        for one in result.cited
        if one.stale_reason
    ]
    return result


def _add_diffs(conflicts: list[results.Conflict], sources: Sources, work: Work) -> None:
    """Show how the cited text changed. Each diff reads git's history, so only a few are made."""
    changed = [one for one in conflicts if one.kind == "evidence"]
    if not changed:
        return
    from workbench.source.blame import Blamer

    blamer = Blamer(sources)
    items = {item["source_ref"]: item for item in work.pre.cited if sources.change(item)}
    for conflict in changed[:_MOST_DIFFS]:
        conflict.diff, _, conflict.note = blamer.blame(items[conflict.about])
    for conflict in changed[_MOST_DIFFS:]:
        conflict.note = f"Only the first {_MOST_DIFFS} cited texts are compared."


def operations_of(session: Session, plan: Plan) -> list[Json]:
    """The ops that a plan was made from. It is an error if they were not kept."""
    if (operations := plan_table.operations(session.memory, plan.id)) is not None:
        return operations
    if plan.reverts:
        cause = "a revert is made from the log, not from ops"
    elif any(reason.kind == "redact" for reason in plan.risk_reasons):
        cause = "a redaction names places, and keeps no text"
    elif plan.risk is None:
        cause = "those of a refused payload are not stored"
    else:
        cause = "it was loaded in bulk, imported, redacted, or proposed by an earlier release"
    raise GraphError("no_payload", f"{plan.id} has no ops: {cause}.")


def _cited(sources: Sources, work: Work) -> Iterator[results.CitedText]:
    """The text behind the claims that the plan states, and behind those that it changes."""
    items: dict[str, Json] = {}
    for row in (*work.batch.edge_upserts, *work.pre.before["assertions"].values()):
        for item in row.get("evidence", ()):
            items.setdefault(item["source_ref"], item)
    for ref, item in items.items():
        if not is_watched(item):
            continue
        verdict = sources.check(item)
        first, lines = verdict.span.first if verdict.span else 0, sources.lines_of(verdict)
        shown = mask("\n".join(lines[:_MOST_LINES])).split("\n") if lines else []
        yield results.CitedText(
            source_ref=ref,
            first_line=first,
            lines=[clip_and_count(line, _LINE_WIDTH) for line in shown[:_MOST_LINES]],
            truncated=len(lines) > _MOST_LINES,
            stale_reason=sources.change(item),
        )

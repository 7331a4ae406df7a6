"""Plans, and every version of entities and claims, newest first."""

from typing import NamedTuple

from ontology.truth import TRUTH_CLASSES
from plans.approved import BOOKKEEPING_PREFIXES
from plans.model import ENDED, RETRACTED, STATED, Assertion, Entity, image, phrase, with_short_pin
from plans.plan import Plan
from workbench.errors import GraphError
from workbench.read import arguments
from workbench.read.graph import Graph
from workbench.read.plan_view import one_line
from workbench.read.relations import source_refs, source_system
from workbench.results.reading import History, HistoryEntry
from workbench.session import Session
from workbench.store import plan_table
from workbench.store.history import DatedPlan, Timeline, Version


class Filters(NamedTuple):
    entity: str | None = None
    claim: str | None = None
    subgraph: str | None = None
    plan: str | None = None
    mutation: str | None = None
    since: str | None = None
    until: str | None = None


def history(session: Session, filters: Filters, limit: int, offset: int) -> History:
    end = arguments.at_least(0, offset, "--offset") + arguments.capped(limit, session.warnings)
    page, total = _timeline(session, filters).page(offset, end)
    now = session.now()
    has_commits = any(isinstance(item, DatedPlan) and item.plan.mutation_id for item in page)
    undone = plan_table.reverted_by(session.memory) if has_commits else {}
    entries = [_entry(item, now, undone) for item in page]
    keys = (key for entry in entries for key in entry.entity_keys)
    newest = next((key for key in keys if not key.startswith(BOOKKEEPING_PREFIXES)), None)
    return History(
        filters={name: value for name, value in filters._asdict().items() if value is not None},
        entries=entries,
        entry_count=len(entries),
        total=total,
        truncated=len(entries) < total,
        recommended_next_action=session.command(*(("show", newest) if newest else ("status",))),
    )


def _timeline(session: Session, filters: Filters) -> Timeline:
    keys: list[str] = []
    claim_key = subgraph = None
    if filters.entity is not None:
        graph = Graph.at(session)
        keys = graph.state.names(graph.state.canonical(graph.stored(filters.entity).key))
    if filters.claim is not None:
        claim_key = "claim:" + filters.claim.strip().lower().removeprefix("claim:")
    if filters.subgraph is not None:
        subgraph = arguments.choice(filters.subgraph, session.ontology.subgraphs, "subgraph")
    timeline = Timeline(session.memory, keys, claim_key, subgraph)
    if claim_key and not (keys or subgraph or timeline.plans.count()):
        message = f"There is no claim {filters.claim!r} in the pot {session.pot}."
        raise GraphError("not_found", message, next_action=session.command("history"))
    if filters.plan is not None:
        timeline.keep_plan(arguments.stored_plan(session, filters.plan).id)
    if filters.mutation is not None:
        timeline.keep_plan(arguments.mutation(session, filters.mutation).plan_id)
    timeline.keep_period(*arguments.window(filters.since, filters.until))
    return timeline


def _entry(item: Version | DatedPlan, now: str, undone: dict[str, str]) -> HistoryEntry:
    if isinstance(item, DatedPlan):
        return _plan_entry(item.plan.at(now), item.at, undone.get(item.plan.mutation_id or ""))
    if isinstance(item.row, Entity):
        return _entity_entry(item.row, item)
    return _claim_entry(item.row, item, now)


def _plan_entry(plan: Plan, at: str, reverted_by: str | None) -> HistoryEntry:
    return HistoryEntry(
        kind="plan",
        id=plan.id,
        status=plan.status,
        occurred_at=at,
        summary=one_line(plan),
        actor=plan.proposer,
        plan_id=plan.id,
        mutation_id=plan.mutation_id,
        payload={
            "risk": plan.risk,
            "created_by": plan.created_by,
            "created_at": plan.created_at,
            "expires_at": plan.expires_at,
            "committed_at": at if plan.mutation_id else None,
            "approval": plan.approval,
            "rejection": plan.rejection,
            "reverts": plan.reverts,
            "reverted_by": reverted_by,
            "diff": plan.counts,
            "validation_issues": [issue._asdict() for issue in plan.issues[:20]],
            "validation_issue_count": len(plan.issues),
        },
    )


def _entity_entry(entity: Entity, version: Version) -> HistoryEntry:
    status = "retracted" if entity.retracted else "merged" if entity.merged_into else "current"
    winner = f" into {entity.merged_into}" if entity.merged_into else ""
    return HistoryEntry(
        kind="entity",
        id=entity.key,
        status="revised" if version.is_replaced else status,
        summary=f"{entity.key}{winner}, version {entity.version}",
        entity_keys=[entity.key],
        payload=image(entity),
        **version.commit._asdict(),
    )


def _claim_entry(claim: Assertion, version: Version, now: str) -> HistoryEntry:
    is_over = claim.status == RETRACTED or claim.end <= now
    return HistoryEntry(
        kind="claim",
        id=claim.id,
        status="revised" if version.is_replaced else "invalidated" if is_over else "current",
        summary=phrase(claim.fact),
        claim_key=claim.claim_key,
        truth=claim.truth,
        subgraph=claim.subgraph,
        entity_keys=[claim.subject, claim.object],
        source_refs=source_refs(claim),
        evidence=list(map(with_short_pin, claim.evidence)),
        payload={
            "predicate": claim.predicate,
            "subject_key": claim.subject,
            "object_key": claim.object,
            "environment": claim.environment or None,
            "valid_at": claim.valid_from,
            "valid_until": claim.valid_until,
            "invalid_at": {ENDED: claim.valid_until, RETRACTED: version.commit.occurred_at}.get(
                claim.status
            ),
            "invalidation": None if claim.status == STATED else claim.status,
            "reason": claim.reason,
            "observed_at": claim.observed_at,
            "stated_by": claim.stated_by,
            "approved_by": claim.approved_by or None,
            "confidence": claim.confidence,
            "evidence_strength": TRUTH_CLASSES[claim.truth].strength,
            "fact": claim.description or phrase(claim.fact),
            "description": claim.description,
            "source_system": source_system(claim),
            "source_ref": claim.source or None,
            "properties": claim.extra,
        },
        **version.commit._asdict(),
    )

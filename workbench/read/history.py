"""Plans, and every version of entities and claims, newest first."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ontology.truth import TRUTH_CLASSES
from plans.model import ENDED, RETRACTED, STATED, Assertion, Entity, image, phrase, to_json
from plans.times import FOREVER
from workbench.errors import GraphError
from workbench.read import arguments
from workbench.read.graph import Graph
from workbench.read.plan_view import one_line
from workbench.read.relations import source_refs, source_system
from workbench.results.reading import History, HistoryEntry
from workbench.session import Session
from workbench.store import log, plan_table
from workbench.store.schema import OPEN
from workbench.store.snapshot import assertion_of, entity_of


class Filters(NamedTuple):
    entity: str | None = None
    claim: str | None = None
    subgraph: str | None = None
    plan: str | None = None
    mutation: str | None = None
    since: str | None = None
    until: str | None = None


class _Where:
    """The conditions on one table. The first parameter is always the pot."""

    def __init__(self, pot: str) -> None:
        self.sql, self.values = "t.pot = ?", [pot]

    def add(self, sql: str, *values: Any) -> None:
        self.sql += f" AND {sql}"
        self.values += values


def history(session: Session, filters: Filters, limit: int, offset: int) -> History:
    warnings: list[str] = []
    end = arguments.at_least(0, offset, "--offset") + arguments.capped(limit, warnings)
    plans, entities, claims = _conditions(session, filters)
    now, total = session.now(), 0
    found: list[tuple[tuple[str, int], Callable[[Sequence[Any], str], HistoryEntry], Any]] = []
    for rank, (table, where, columns, entry) in enumerate((
        ("claims", claims, Assertion._fields, _claim_entry),
        ("entities", entities, Entity._fields, _entity_entry),
    )):  # fmt: skip
        total += _count(session, table, where)
        most = min(end, total)  # an offset may be beyond SQL's integers
        sql = (
            f"SELECT l.at, l.id, l.plan_id, p.proposer, t.known_to, t.{', t.'.join(columns)}"
            f" FROM (SELECT * FROM {table} t WHERE {where.sql} ORDER BY {_order(filters)} LIMIT {most:d}) t"
            " JOIN log l ON l.pot = t.pot AND l.seq = t.known_from"
            " JOIN plans p ON p.pot = l.pot AND p.id = l.plan_id ORDER BY t.num DESC"
        )
        rows = session.memory.db.execute(sql, where.values).fetchall()
        found += [((row[0], rank), entry, row) for row in rows]
    total += _count(session, "plans", plans)
    sql = (
        f"SELECT {_PLAN_TIME} AS moment, {plan_table.COLUMNS.replace('plans.', 't.')} FROM plans t"
        f" WHERE {plans.sql} ORDER BY moment DESC LIMIT {min(end, total):d}"
    )
    found += [
        ((row[0], 2), _plan_entry, row) for row in session.memory.db.execute(sql, plans.values)
    ]

    found.sort(key=lambda item: item[0], reverse=True)
    entries = [entry(row, now) for _, entry, row in found[offset:end]]
    newest = next((key for entry in entries for key in entry.entity_keys), None)
    return History(
        filters={name: value for name, value in filters._asdict().items() if value is not None},
        entries=entries,
        entry_count=len(entries),
        total=total,
        truncated=len(entries) < total,
        warnings=warnings,
        recommended_next_action=session.command(*(("show", newest) if newest else ("status",))),
    )


_PLAN_TIME = "COALESCE((SELECT at FROM log WHERE pot = t.pot AND plan_id = t.id), t.created_at)"


def _order(filters: Filters) -> str:
    # With a narrow filter, sorting its few rows beats walking the whole pot in order.
    return "+t.num DESC" if filters.entity or filters.claim else "t.known_from DESC, t.num DESC"


def _count(session: Session, table: str, where: _Where) -> int:
    sql = f"SELECT COUNT(*) FROM {table} t WHERE {where.sql}"
    return int(session.memory.db.execute(sql, where.values).fetchone()[0])


def _conditions(session: Session, filters: Filters) -> tuple[_Where, _Where, _Where]:
    plans, entities, claims = (_Where(session.pot) for _ in range(3))
    needles: list[list[str]] = []  # an open plan has no rows yet, so its work is searched
    if filters.entity is not None:
        graph = Graph.at(session)
        names = graph.state.names(graph.state.canonical(graph.stored(filters.entity).key))
        marks = ", ".join("?" * len(names))
        entities.add(f"t.key IN ({marks})", *names)
        ends = (
            f"SELECT num FROM claims WHERE pot = ? AND {end} IN ({marks})"
            for end in ("subject", "object")
        )
        claims.add(f"t.num IN ({' UNION '.join(ends)})", *[session.pot, *names] * 2)
        needles.append(names)
    if filters.claim is not None:
        key = "claim:" + filters.claim.strip().lower().removeprefix("claim:")
        claims.add("t.claim_key = ?", key)
        needles.append([key])
    if filters.subgraph is not None:
        name = arguments.choice(filters.subgraph, session.ontology.subgraphs, "subgraph")
        claims.add("t.subgraph = ?", name)
        needles.append([name])
    if filters.claim is not None or filters.subgraph is not None:
        entities.add("1 = 0")
    if needles:
        _plans_touching(plans, entities, claims, needles)
    if filters.claim is not None and not _count(session, "plans", plans) and len(needles) == 1:
        message = f"There is no claim {filters.claim!r} in the pot {session.pot}."
        raise GraphError("not_found", message, next_action=session.command("history"))

    wanted = [arguments.stored_plan(session, filters.plan).id] if filters.plan is not None else []
    if filters.mutation is not None:
        wanted.append(arguments.mutation(session, filters.mutation).plan_id)
    for plan_id in wanted:
        plans.add("t.id = ?", plan_id)
        for where in (entities, claims):
            where.add("t.known_from = ?", (log.by_plan(session.memory, plan_id) or log.Entry()).seq)
    for sign, moment in zip(
        (">=", "<="), arguments.window(filters.since, filters.until), strict=True
    ):
        if moment in ("", FOREVER):
            continue
        plans.add(f"{_PLAN_TIME} {sign} ?", moment)
        for where in (entities, claims):
            where.add(
                f"+t.known_from IN (SELECT seq FROM log WHERE pot = ? AND at {sign} ?)",
                session.pot,
                moment,
            )
    return plans, entities, claims


def _plans_touching(
    plans: _Where, entities: _Where, claims: _Where, needles: list[list[str]]
) -> None:
    commits = (
        f"SELECT t.known_from FROM claims t WHERE {claims.sql}"
        f" UNION SELECT t.known_from FROM entities t WHERE {entities.sql}"
    )
    held = " AND ".join(
        "(" + " OR ".join(["REPLACE(t.work, ?, '') <> t.work"] * len(group)) + ")"
        for group in needles
    )
    pot = plans.values[0]
    plans.add(
        f"(t.id IN (SELECT plan_id FROM log WHERE pot = ? AND seq IN ({commits})) OR ({held}))",
        pot, *claims.values, *entities.values, *(to_json(text) for group in needles for text in group),
    )  # fmt: skip


def _plan_entry(row: Sequence[Any], now: str) -> HistoryEntry:
    plan = plan_table.plan_of(row[1:]).at(now)
    return HistoryEntry(
        kind="plan",
        id=plan.id,
        status=plan.status,
        occurred_at=row[0],
        summary=one_line(plan),
        actor=plan.proposer,
        plan_id=plan.id,
        mutation_id=plan.mutation_id,
        payload={
            "risk": plan.risk,
            "created_by": plan.created_by,
            "created_at": plan.created_at,
            "expires_at": plan.expires_at,
            "committed_at": row[0] if plan.mutation_id else None,
            "approval": plan.approval,
            "rejection": plan.rejection,
            "reverts": plan.reverts,
            "diff": plan.counts,
            "validation_issues": [issue._asdict() for issue in plan.issues[:20]],
            "validation_issue_count": len(plan.issues),
        },
    )


def _committed(row: Sequence[Any]) -> dict[str, Any]:
    return {"occurred_at": row[0], "mutation_id": row[1], "plan_id": row[2], "actor": row[3]}


def _entity_entry(row: Sequence[Any], now: str) -> HistoryEntry:
    entity = entity_of(row[5:])
    status = "retracted" if entity.retracted else "merged" if entity.merged_into else "current"
    winner = f" into {entity.merged_into}" if entity.merged_into else ""
    return HistoryEntry(
        kind="entity",
        id=entity.key,
        status=status if row[4] == OPEN else "revised",
        summary=f"{entity.key}{winner}, version {entity.version}",
        entity_keys=[entity.key],
        payload=image(entity),
        **_committed(row),
    )


def _claim_entry(row: Sequence[Any], now: str) -> HistoryEntry:
    claim = assertion_of(row[5:])
    is_over = claim.status == RETRACTED or claim.end <= now
    return HistoryEntry(
        kind="claim",
        id=claim.id,
        status="revised" if row[4] != OPEN else "invalidated" if is_over else "current",
        summary=phrase(claim.fact),
        claim_key=claim.claim_key,
        truth=claim.truth,
        subgraph=claim.subgraph,
        entity_keys=[claim.subject, claim.object],
        source_refs=source_refs(claim),
        evidence=list(claim.evidence),
        payload={
            "predicate": claim.predicate,
            "subject_key": claim.subject,
            "object_key": claim.object,
            "environment": claim.environment or None,
            "valid_at": claim.valid_from,
            "valid_until": claim.valid_until,
            "invalid_at": {ENDED: claim.valid_until, RETRACTED: row[0]}.get(claim.status),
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
        **_committed(row),
    )

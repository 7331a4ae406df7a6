"""Read a commit back, on a connection of its own, as any reader would find it."""

import json

from plans.batch import BadBatch, Effects
from plans.merging.arrival import effects_here
from plans.model import Assertion, Fact
from plans.plan import Plan
from workbench.errors import StoreUnavailable
from workbench.quality.touched import findings_around
from workbench.read.graph import Graph
from workbench.results.plan import Regression, Verification
from workbench.session import Session, open_session
from workbench.store import log, redactions
from workbench.store.merging import stored_history
from workbench.store.read_back import RowPair, mismatched_rows

_MOST_LISTED = 50


def verify(session: Session, plan: Plan, entry: log.Entry) -> Verification:
    assert plan.work is not None
    result = Verification(
        ok=False,
        status="partial",
        plan_id=plan.id,
        pot_id=session.pot,
        claim_keys=plan.work.batch.claim_keys(),
    )
    with session.events.step("verify", plan=plan.id, actor=session.actor or plan.proposer) as event:
        try:
            with open_session(session.caller) as fresh, fresh.memory.db.reading():
                _read_back(fresh, entry, result)
        except (StoreUnavailable, ValueError) as error:
            result.ok, result.status = False, "partial"
            result.detail = f"It is committed, but could not be read back: {error}"
        event |= {
            "effects": result.effects_checked,
            "claims": result.readback_count,
            "outcome": result.status,
        }
    return result


def _read_back(session: Session, entry: log.Entry, result: Verification) -> None:
    before, after = (Graph(session, seq, entry.at) for seq in (entry.seq - 1, entry.seq))
    missing: set[str] = set()
    try:
        if (text := log.intact_text(session.memory, entry)) is None:
            raise BadBatch("the log entry is missing or was altered")
        # What must be there is worked out from the log, not from the rows under test.
        body = json.loads(text)
        effects = effects_here(stored_history(session.memory), entry.commit, body)
        mismatches = _compare(after, effects, missing)
        for kept, _ in redactions.erased_bodies(session.memory, entry, body):
            mismatches.append(f"The commit {kept.id} still holds the text.")
    except (BadBatch, TypeError) as fault:
        result.status, result.missing_claim_keys = "degraded", result.claim_keys
        result.mismatches = [f"The commit cannot be worked out again: {fault}."]
        result.detail = result.mismatches[0]
        return
    result.effects_checked = len(effects.entities) + len(effects.assertions)
    if "redaction" in body:
        result.effects_checked += len(body["redaction"]["erasures"])
    result.readback_claim_keys = [key for key in result.claim_keys if key not in missing]
    result.missing_claim_keys = [key for key in result.claim_keys if key in missing]
    result.readback_count = len(result.readback_claim_keys)
    result.mismatches = mismatches[:_MOST_LISTED]

    earlier, later = (findings_around(graph, effects) for graph in (before, after))
    result.checked_reports = list(later)
    for report, findings in later.items():
        was, now = len(earlier[report]), len(findings)
        result.quality_counts[report], result.quality_delta[report] = now, now - was
        if new := [summary for key, summary in findings.items() if key not in earlier[report]]:
            result.quality_regressions[report] = Regression(
                before=was, after=now, delta=now - was, new=len(new)
            )
            result.warnings += [f"New finding: {summary}" for summary in new[:3]]
    result.quality_status = "watch" if result.quality_regressions else "ok"
    result.ok = not mismatches
    result.status = "degraded" if mismatches else result.quality_status
    if mismatches:
        result.detail = (
            f"It is committed, but {len(mismatches)} effects did not read back. {mismatches[0]}"
        )


def _compare(graph: Graph, effects: Effects, missing: set[str]) -> list[str]:
    """List the rows that do not read back, and add their claim keys to `missing`."""
    ends = {key for _, row in effects.assertions for key in row.fact.ends}
    graph.state.load(ends | {entity.key for _, entity in effects.entities})
    pairs: list[RowPair] = [(one, graph.state.entity(one.key)) for _, one in effects.entities]
    pairs += [(row, _found(graph, row)) for _, row in effects.assertions]
    wrong = list(mismatched_rows(pairs, graph.memory))
    missing.update(row.claim_key for row, _ in wrong if isinstance(row, Assertion))
    return [problem for _, problem in wrong]


def _found(graph: Graph, row: Assertion) -> Assertion | None:
    subject, target = map(graph.state.canonical, row.fact.ends)
    statements = graph.state.statements(Fact(subject, row.predicate, target, row.environment))
    return statements.by_id.get(row.id) if statements else None

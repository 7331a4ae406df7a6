"""Turn a stored plan into the result that the API returns."""

from collections.abc import Sequence

from plans.changes import list_changes
from plans.issues import Issue
from plans.mismatch import Mismatch
from plans.model import Json
from plans.plan import OPEN, Plan
from plans.redaction.changes import erasure_changes
from workbench.results import plan as results
from workbench.results.wording import count
from workbench.session import Session
from workbench.store import log, redactions

CHANGES_SHOWN = 200
_MOST_CLASHES = 100


def plan_view(session: Session, plan: Plan, limit: int = CHANGES_SHOWN) -> results.Plan:
    changes = _changes(session, plan)
    claim_keys = plan.work.batch.claim_keys() if plan.work else []
    issues = [issue._asdict() for issue in plan.issues]
    fields = {
        "plan_id": plan.id,
        "auto_applicable": plan.status == "validated",
        "committable": plan.status in OPEN,
        "downgrades": [str(issue) for issue in plan.issues if issue.code == "downgraded"],
        "digest": plan.digest or None,
        "risks": [
            {**one._asdict(), "level": one.risk, "message": one.reason} for one in plan.risk_reasons
        ],
        "risk_reasons": [f"{one.risk}: {one.reason}" for one in plan.risk_reasons],
        "issues": issues,
        "rejected_operations": [
            i for i in issues if i["severity"] != "warning" and i["op_index"] is not None
        ],
        "diff": {**plan.counts, "claim_keys": claim_keys},
        "claim_keys": claim_keys,
        "changes": changes[:limit],
        "total": len(changes),
        "truncated": len(changes) > limit,
        "expected_subgraph_versions": {"_global": plan.seen_version},
        "current_subgraph_versions": {"_global": log.head(session.memory).seq},
        "warnings": summarised([issue for issue in plan.issues if issue.severity == "warning"]),
        "recommended_next_action": next_step(session, plan),
    }
    if entry := log.by_plan(session.memory, plan.id):
        fields["applied_at"] = entry.at
        fields["new_subgraph_versions"] = {"_global": entry.seq}
        fields["history_pointer"] = {"mutation_id": entry.id}
    return results.Plan.model_validate(plan._asdict() | fields)


def _changes(session: Session, plan: Plan) -> list[Json]:
    if plan.work is None:
        return []
    if plan.work.redaction:
        return list(erasure_changes(plan.work, redactions.remainders(session.memory)))
    return list_changes(plan.work, plan.needs_approval)


def next_step(session: Session, plan: Plan) -> str:
    if plan.mutation_id:
        return session.command("history", "--mutation", plan.mutation_id)
    if plan.rejection and "amended_to" in plan.rejection:
        return session.command("plans", "show", plan.rejection["amended_to"])
    if plan.status == "review_required":
        return session.command("review", plan.id)
    if plan.status in ("validated", "approved"):
        return session.command("commit", plan.id, "--verify")
    return session.command("propose", "--file", "PAYLOAD")


def mismatch_issues(session: Session, found: Sequence[Mismatch]) -> list[Issue]:
    issues = []
    for mismatch in found[:_MOST_CLASHES]:
        help_, command = "Check that it still holds, then propose again.", None
        if mismatch.key:
            command = ("history", "--entity", mismatch.key)
            help_ = f"See `{session.command(*command)}`, then propose again."
        issues.append(
            Issue("conflict", mismatch.message, "conflict", suggestion=help_, command=command)
        )
    if len(found) > len(issues):
        issues.append(
            Issue("conflict", f"{len(found) - len(issues):,} more mismatches.", "conflict")
        )
    return issues


def summarised(warnings: Sequence[Issue]) -> list[str]:
    """Return the first few warnings of each code as text. `issues` has them all."""
    kinds: dict[str, list[Issue]] = {}
    for issue in warnings:
        kinds.setdefault(issue.code, []).append(issue)
    lines: list[str] = []
    for code, issues in kinds.items():
        lines += map(results.as_message, issues[:3])
        if len(issues) > 3:
            lines.append(f"{len(issues) - 3:,} more of the kind {code}.")
    return lines


def one_line(plan: Plan) -> str:
    """Summarize a plan by its first problem, its gravest risk, or else its size."""
    if problem := next((issue for issue in plan.issues if issue.severity != "warning"), None):
        return problem.message
    if reasons := plan.risk_reasons:
        others = f" (and {count(len(reasons) - 1, 'more reason')} for review)"
        return reasons[0].reason + (others if len(reasons) > 1 else "")
    sizes = {
        "entities": plan.counts.get("entity_upserts"),
        "claims": plan.counts.get("edge_upserts"),
    }
    return ", ".join(f"{what}: {size:,}" for what, size in sizes.items() if size) or "No change."

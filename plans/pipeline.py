"""From a parsed request and a snapshot to a plan. Nothing here reads a clock or writes a byte."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ontology import keys
from ontology.vocabulary import Ontology
from plans.batch import over_caps
from plans.draft import Draft
from plans.issues import Issue, did_you_mean
from plans.model import Cite, Cited, Nothing, Snapshot
from plans.parse import Request
from plans.plan import REVIEW_TTL_SECONDS, RISKS, TTL_SECONDS, Plan, Work
from plans.properties import property_issues
from plans.secrets import mask
from plans.times import shift

_MOST_MATCHED = 5  # looking for near matches is slow


class Setting(NamedTuple):
    """What the world supplies to a plan."""

    ontology: Ontology
    now: str
    nonce: str  # 32 random hex digits, from which ids are made
    proposer: str
    ttl: int | None = None
    cite: Cite = Cited
    derived: Snapshot = Nothing()  # the index

    def draft(self, snapshot: Snapshot) -> Draft:
        return Draft(snapshot, self.ontology, self.now, self.nonce[12:28], self.cite, self.derived)


def make_plan(request: Request, snapshot: Snapshot, setting: Setting) -> Plan:
    draft = setting.draft(snapshot)
    first_use: dict[str, int] = {}
    for index, op in request.ops:
        for ref in op.refs():
            first_use.setdefault(ref.normal, index)
    draft.state.load(first_use)
    for draft.op_index, op in request.ops:
        op.run(draft)

    batch = draft.batch()
    issues = [*request.issues, *_not_repeated(draft.issues, request.issues)]
    issues += _spelling_variants(draft, first_use)
    issues += _unknown_code(draft, first_use)
    issues += property_issues(draft, batch, first_use)
    help_ = "Split it, or use `graph bulk apply` with a smaller --chunk-size."
    issues += [
        Issue("limit_exceeded", text, "error", None, "operations", help_)
        for text in over_caps(batch)
    ]
    author = request.header.created_by
    plan = new_plan(setting, draft, issues)
    return plan._replace(
        idempotency_key=request.header.idempotency_key,
        content=request.content,
        created_by=author.model_dump(exclude_none=True) if author else {},
    )


def new_plan(setting: Setting, draft: Draft, issues: list[Issue]) -> Plan:
    work = Work(draft.batch(), draft.pre, draft.notes)
    severities = {issue.severity for issue in issues}
    risk = max((reason.risk for reason in draft.risks), key=RISKS.index, default="low")
    status = "validated" if risk == "low" else "review_required"
    if severities - {"warning"}:
        status = "invalid" if "error" in severities else "conflict"
    elif not any(work.batch):
        issues.append(Issue("no_change", "The graph already says all of this.", "warning"))
    ttl = setting.ttl or (REVIEW_TTL_SECONDS if status == "review_required" else TTL_SECONDS)
    issues.sort(key=lambda issue: (issue.severity == "warning", issue.op_index or 0))
    plan = Plan(
        id=f"mutation-plan:{setting.nonce[:12]}",
        status=status,
        risk=None,
        proposer=setting.proposer,
        created_at=setting.now,
        expires_at=shift(setting.now, ttl),
        issues=[_safe(issue) for issue in issues],
    )
    if status in ("invalid", "conflict"):
        return plan
    reasons = sorted(dict.fromkeys(draft.risks), key=lambda reason: -RISKS.index(reason.risk))
    return plan._replace(risk=risk, risk_reasons=reasons, counts=work.batch.counts(), work=work)


def _not_repeated(later: list[Issue], earlier: list[Issue]) -> Iterable[Issue]:
    """A field that could not be read is not also reported as missing, nor anything twice."""
    told = {
        (issue.op_index, (issue.field or "").partition(".")[0])
        for issue in earlier
        if issue.severity == "error"
    }
    codes = set()
    for issue in later:
        code = (
            issue.op_index,
            issue.code,
            issue.field,
            issue.severity == "warning" and issue.message,
        )
        if (issue.op_index, issue.field) not in told and code not in codes:
            codes.add(code)
            yield issue


def _spelling_variants(draft: Draft, first_use: dict[str, int]) -> Iterable[Issue]:
    created = [key for key in draft.created() if not key.startswith(keys.CODE)]
    groups = defaultdict(list)
    known = {*draft.state.spelled_like(created), *draft.derived.spelled_like(created)}
    for key in sorted(known):
        groups[keys.skeleton(key)].append(key)
    for key in (key for key in created if key not in known):
        group = groups[keys.skeleton(key)]
        if group:
            message = f"{key} is new, but {group[0]} differs from it only in spelling."
            help_ = f"If they are one thing, write {group[0]}."
            yield Issue("possible_duplicate", message, "warning", first_use.get(key), None, help_)
        group.append(key)


def _unknown_code(draft: Draft, first_use: dict[str, int]) -> Iterable[Issue]:
    """A key that names no code is never found from the code, so what it is told is as good as lost."""
    created = {key for key in draft.created() if key.startswith(keys.CODE)}
    if not created or isinstance(draft.derived, Nothing):
        return
    unknown = sorted(created - {entity.key for entity in draft.derived.entities(created)})
    for number, key in enumerate(unknown):
        matches = draft.derived.near_keys(key) if number < _MOST_MATCHED else []
        help_ = did_you_mean(matches, "If it is new, `graph build` will find it.")
        message = f"The index of the code has no {key}."
        yield Issue("unknown_code", message, "warning", first_use.get(key), None, help_)


def _safe(issue: Issue) -> Issue:
    """Messages quote the payload, and are stored."""
    message, field, suggestion = (
        text and mask(text).encode(errors="backslashreplace").decode().replace("\0", "\\0")[:2000]
        for text in (issue.message, issue.field, issue.suggestion)
    )
    return issue._replace(message=message or "", field=field, suggestion=suggestion)

"""From a parsed request and a snapshot to a plan. Nothing here reads a clock or writes a byte."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ontology import keys
from ontology.vocabulary import Ontology
from plans.approved import with_whole_rules, without_repeats
from plans.batch import MutationBatch, over_caps
from plans.draft import Draft
from plans.entry import plan_digest, signed_part
from plans.fingerprints import plan_fingerprint
from plans.issues import Issue, did_you_mean
from plans.merging.clash import Clash
from plans.model import Cite, Cited, FormerKeys, Json, Nothing, Snapshot, to_json
from plans.parse import Request
from plans.plan import REVIEW_TTL_SECONDS, TTL_SECONDS, Plan, Work
from plans.properties import property_issues
from plans.recheck import Checkout
from plans.risk import RiskReason, highest, rate
from plans.secrets import mask
from plans.snapshot_cache import SnapshotCache
from plans.times import shift

_MOST_MATCHED = 5  # looking for near matches is slow


class Setting(NamedTuple):
    """The inputs of planning other than the payload and the graph: clock, ids and checkout."""

    ontology: Ontology
    now: str
    nonce: str  # 64 random hex digits, from which the ids and the salt are made
    proposer: str
    checkout: Checkout
    ttl: int | None = None
    cite: Cite = Cited
    former_keys: FormerKeys = lambda key: ()
    find_clash: Callable[[str], Clash | None] = lambda clash_id: None

    def draft(self, snapshot: Snapshot | SnapshotCache) -> Draft:
        index = self.checkout.surroundings.derived or Nothing()
        return Draft(
            snapshot,
            self.ontology,
            self.now,
            self.nonce[12:28],
            cite=self.cite,
            evidence_change=self.checkout.evidence_change,
            former_keys=self.former_keys,
            find_clash=self.find_clash,
            derived=index,
        )


def make_plan(request: Request, snapshot: Snapshot | SnapshotCache, setting: Setting) -> Plan:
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
        operations=request.operations if plan.work else None,
        created_by=author.model_dump(exclude_none=True) if author else {},
    )


def new_plan(
    setting: Setting,
    draft: Draft,
    issues: list[Issue],
    reverts: str | None = None,
    reasons: Sequence[RiskReason] = (),
) -> Plan:
    """Rate a draft and make a plan of it. A revert brings its own `reasons` in place of a rating."""
    plan = Plan(
        id=f"mutation-plan:{setting.nonce[:12]}",
        status="validated",
        risk=None,
        proposer=setting.proposer,
        created_at=setting.now,
        expires_at=shift(setting.now, setting.ttl or TTL_SECONDS),
        reverts=reverts,
    )
    if severities := {issue.severity for issue in issues} - {"warning"}:
        plan = plan._replace(status="invalid" if "error" in severities else "conflict")
    else:
        plan = _with_work(plan, setting, draft, reasons)
        if plan.work and not any(plan.work.batch):
            issues.append(Issue("no_change", "The graph already says all of this.", "warning"))
    issues.sort(key=lambda issue: (issue.severity == "warning", issue.op_index or 0))
    return plan._replace(issues=[_safe(issue) for issue in issues])


def _with_work(plan: Plan, setting: Setting, draft: Draft, reasons: Sequence[RiskReason]) -> Plan:
    stored, now, pre = draft.stored, setting.now, draft.pre
    batch = without_repeats(draft.batch(), stored, now)
    reasons = reasons or rate(batch, stored, now, setting.checkout.surroundings)
    if reasons:
        batch = with_whole_rules(batch, pre.before, stored, now, draft.described)
        pins = _pinned_evidence(batch, pre.before)
        pre = pre._replace(cited=[pin for pin in pins if not setting.checkout.evidence_change(pin)])
        plan = plan._replace(
            status="review_required",
            expires_at=shift(now, setting.ttl or REVIEW_TTL_SECONDS),
            fingerprint=plan_fingerprint(batch, pre.before),
        )
    work = Work(batch, pre, draft.notes, salt=setting.nonce[32:])
    plan = plan._replace(
        risk=highest(reasons), risk_reasons=reasons, counts=batch.counts(), work=work
    )
    return plan._replace(digest=plan_digest(signed_part(plan)))


def _pinned_evidence(batch: MutationBatch, before: Json) -> Iterator[Json]:
    """Each pin of the claims that a reviewed batch would approve, once."""
    seen = set()
    stored = before["assertions"]
    unapproved = (edge for edge in batch.edge_approvals if "approved_by" not in stored[edge["id"]])
    for edge in (*batch.edge_upserts, *unapproved):
        row = stored.get(edge["id"], {}) | edge
        for item in row.get("evidence", ()):
            pinned = {"source_ref": item["source_ref"], "pin": item.get("pin")}
            if pinned["pin"] and (text := to_json(pinned)) not in seen:
                seen.add(text)
                yield pinned


def _not_repeated(later: list[Issue], earlier: list[Issue]) -> Iterable[Issue]:
    """Drop duplicate issues, and those about a field that already failed to parse."""
    reported = {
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
        if (issue.op_index, issue.field) not in reported and code not in codes:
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
    """Warn of each new code key that the index lacks, since no read of code would find it."""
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
    """Mask credentials and unstorable characters in an issue, which may quote the payload."""
    message, field, suggestion = (
        text and mask(text).encode(errors="backslashreplace").decode().replace("\0", "\\0")[:2000]
        for text in (issue.message, issue.field, issue.suggestion)
    )
    return issue._replace(message=message or "", field=field, suggestion=suggestion)

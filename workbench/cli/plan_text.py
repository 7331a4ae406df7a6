"""A plan as a diff."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ontology.vocabulary import BUILT_IN
from plans.model import phrase
from plans.plan import OPEN
from plans.times import brief
from workbench.cli.terminal import Line, more, shown
from workbench.results.plan import Change, Plan
from workbench.results.wording import count

_SIGNS = {
    "approve": "=",
    "add": "+",
    "restore": "+",
    "retract": "-",
    "end": "-",
    "hide": "-",
    "delete": "-",
}
_COLOURS = {"+": "green", "-": "red", "~": "yellow", "=": "cyan"}
_NOTES = {
    "retract": "retracted: it was never true",
    "restore": "brought back",
    "restate": "stated again",
    "approve": "written earlier; approving this plan approves it too",
    "hide": "hidden by the merge",
    "delete": "deleted",
}
_TIMES = ("valid_from", "valid_until", "observed_at", "merged_at")
_MOST_LINES = 50


def plan_lines(plan: Plan) -> Iterator[Line]:
    risk = f", {plan.risk} risk" if plan.risk else ""
    yield f"{plan.plan_id}  {plan.status.replace('_', ' ')}{risk}, proposed by {plan.proposer}"
    if plan.amends:
        yield f"It is what is left of {plan.amends}."
    if plan.changes:
        yield ""
        # Only a plan of several ops can lose one, and only while it is open.
        has_choice = plan.status in OPEN and len({one.op_index for one in plan.changes}) > 1
        for change in plan.changes:
            yield from _change_lines(change, has_choice)
        yield from more(len(plan.changes), plan.total, "--limit shows more of the changes")
        yield ""
    for cited in plan.cited or ():
        yield (
            f"Evidence {cited.source_ref}" + (" (as it is now)" if cited.stale_reason else ""),
            "cyan",
        )
        yield from (
            f"  {number:>5} | {line.expandtabs(4)}"
            for number, line in enumerate(cited.lines, cited.first_line)
        )
        yield "        | ..." if cited.truncated else ""
    yield from _similar_lines(plan)
    yield from (f"Downgraded: {text}" for text in plan.downgrades[:_MOST_LINES])
    yield from more(_MOST_LINES, len(plan.downgrades), "--json lists every downgrade")
    if plan.risk == "low":
        yield "Risk is low: it only adds to the graph, or updates what needs no review."
    elif plan.risk:
        yield f"Risk is {plan.risk}, so it needs approval:"
        yield from (f"  {reason}" for reason in plan.risk_reasons[:_MOST_LINES])
        yield from more(_MOST_LINES, len(plan.risk_reasons), "--json lists every reason")
    yield from problem_lines(plan)
    if plan.outcome == "dry_run":
        yield "This was a dry run: nothing was stored."
    elif plan.rejection:
        yield f"Rejected by {plan.rejection['rejected_by']}: {plan.rejection['reason']}"
        if "amended_to" in plan.rejection:
            yield f"The rest of it is {plan.rejection['amended_to']}."
    elif plan.mutation_id:
        yield from commit_lines(plan)
    elif plan.committable:
        by = f"Approved by {plan.approval.approved_by}. " if plan.approval else ""
        yield f"{by}Nothing is written yet. The plan expires at {brief(plan.expires_at)}."


def _similar_lines(plan: Plan) -> Iterator[Line]:
    for key, rules in groupby(plan.similar or (), lambda rule: rule.similar_to):
        yield f"In force where {key} would hold, the most alike first:", "cyan"
        for rule in rules:
            by = f", approved by {rule.approved_by}" if rule.approved_by else ""
            yield f"  {rule.key}  (at {rule.place}{by})"
            yield f"      {rule.summary}"
        yield ""


def problem_lines(plan: Plan) -> Iterator[Line]:
    problems = [issue for issue in plan.issues if issue.severity != "warning"]
    yield from ((f"  {issue}  [{issue.code}]", "red") for issue in problems[:_MOST_LINES])
    yield from more(_MOST_LINES, len(problems), "--json lists every problem")


def commit_lines(plan: Plan) -> Iterator[Line]:
    diff = plan.diff
    parts = [
        f"{count(number, noun)} {verb}"
        for number, noun, verb in (
            (diff.entity_upserts, "entity", "written"),
            (diff.edge_upserts, "claim", "stated"),
            (diff.invalidations, "fact", "closed"),
        )
        if number
    ]
    by = f", approved by {plan.approval.approved_by}" if plan.approval else ""
    if plan.outcome == "already_committed":
        yield f"Already committed as {plan.mutation_id} at {brief(plan.applied_at)}; nothing was written now."
    elif plan.outcome == "no_op" or not parts:
        yield f"No change: the graph already said all of it. Logged as {plan.mutation_id}."
    else:
        yield f"Committed as {plan.mutation_id}{by}: {', '.join(parts)}.", "green"
    if check := plan.verification:
        if check.ok:
            watch = " It brings new quality findings." if check.status == "watch" else ""
            yield (
                f"Verified ({check.status}): {count(check.effects_checked, 'effect')} read back.{watch}",
                "green",
            )
        yield from ((f"  {mismatch}", "red") for mismatch in check.mismatches)


def _change_lines(change: Change, with_op: bool) -> Iterator[Line]:
    sign = _SIGNS.get(change.action, "~")
    before, after = dict(change.before or {}), dict(change.after or {})
    title, note = change.key or "", _NOTES.get(change.action)
    if change.kind == "claim":
        title = phrase(
            (
                change.subject or "",
                change.predicate or "",
                change.object or "",
                change.environment or "",
            )
        )
    if change.action == "merge":
        note = f"merged into {after.pop('merged_into')} from {_value('merged_at', after.pop('merged_at'))}"
    elif "merged_into" in after:
        note = f"no longer merged into {before['merged_into']}"
        after = {name: value for name, value in after.items() if not name.startswith("merged_")}
    elif change.action == "move":
        note = f"becomes {after.pop('fact')}"
    elif change.action == "end":
        note = f"ends at {_value('valid_until', after['valid_until'])}"
    elif change.action == "add" and change.kind == "claim":
        start, until = after.pop("valid_from"), after.pop("valid_until", None)
        window = f"from {_value('valid_from', start)}" + (
            f" until {_value('valid_until', until)}" if until else ""
        )
        note = f"{after.pop('truth')}, {window}"
        predicate = BUILT_IN.predicates.get(change.predicate or "")
        if predicate and after.get("subgraph") == predicate.subgraph:
            del after["subgraph"]
    if after.pop("retracted", None):
        after = {}
    op = f"[op {change.op_index}] " if with_op and change.op_index is not None else ""
    yield f"{op}{sign} {title}" + (f"  ({note})" if note else ""), _COLOURS[sign]

    if sign == "-" and "valid_from" in before:
        yield f"    was: {before['truth']} by {before.get('stated_by')}, from {brief(before['valid_from'])}"
        after = {name: before[name] for name in ("description", "evidence") if name in before}
        before = {}
    elif sign == "-":
        after = {}
    old, new = _flat(before), _flat(after)
    for name, value in new.items():
        was = f"{_value(name, old.get(name))} -> " if before else ""
        if name == "evidence" and was == f"{_value(name, value)} -> ":
            was = "pinned again to the text as it is now: "
        yield f"    {name}: {was}{_value(name, value)}"
    for name, value in _flat(change.unchanged or {}).items():
        yield f"    {name}: {_value(name, value)}" + ("" if sign == "=" else "  (as before)")
    if change.reason:
        yield f"    reason: {change.reason}"


def _flat(fields: dict[str, Any]) -> dict[str, Any]:
    properties = {
        f"properties.{name}": value for name, value in fields.get("properties", {}).items()
    }
    return {name: value for name, value in fields.items() if name != "properties"} | properties


def _evidence(item: dict[str, Any]) -> str:
    notes = [item["authority"]] if "authority" in item else []
    if "metadata" in item:
        notes.append(shown(item["metadata"]))
    return f"{item['source_ref']} ({', '.join(notes)})" if notes else item["source_ref"]


def _value(name: str, value: Any) -> str:
    if name in _TIMES:
        return "the moment of commit" if value == "commit" else brief(value)
    if name == "evidence" and value:
        return ", ".join(map(_evidence, value))
    return shown(value or None if name == "evidence" else value)

"""A plan as the terminal shows it."""

from collections.abc import Iterator
from itertools import groupby

from ontology.vocabulary import BUILT_IN
from plans.plan import OPEN
from plans.times import format_time
from workbench.cli.terminal import Line, more
from workbench.results.changes import SIGNS, describe, title
from workbench.results.plan import Change, Plan
from workbench.results.wording import count

_COLOURS = {"+": "green", "-": "red", "~": "yellow", "=": "cyan"}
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
        if plan.reverted_by:
            yield f"It was reverted by {plan.reverted_by}.", "yellow"
    elif plan.committable:
        by = f"Approved by {plan.approval.approved_by}. " if plan.approval else ""
        yield f"{by}Nothing is written yet. The plan expires at {format_time(plan.expires_at)}."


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
        yield f"Already committed as {plan.mutation_id} at {format_time(plan.applied_at)}; nothing was written now."
    elif any(risk.kind == "redact" for risk in plan.risks):
        yield f"Committed as {plan.mutation_id}{by}: the text is erased.", "green"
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
    row = describe(change, format_time)
    sign = "=" if change.action == "approve" else SIGNS[row.tone]
    note, fields = row.note, {field.name: field for field in row.fields}
    if change.action == "add" and change.kind == "claim":
        note = f"{fields.pop('truth').value}, from {fields.pop('valid_from').text}"
        if (until := fields.pop("valid_until", None)) and until.value:
            note += f" until {until.text}"
    predicate, subgraph = BUILT_IN.predicates.get(change.predicate or ""), fields.get("subgraph")
    if (
        predicate
        and subgraph
        and (subgraph.state, subgraph.value) == ("stated", predicate.subgraph)
    ):
        del fields["subgraph"]
    op = f"[op {change.op_index}] " if with_op and change.op_index is not None else ""
    yield f"{op}{sign} {title(change)}" + (f"  ({note})" if note else ""), _COLOURS[sign]

    if row.tone == "remove" and "valid_from" in fields:
        by = f" by {fields.pop('stated_by').value}" if "stated_by" in fields else ""
        yield f"    was: {fields.pop('truth').value}{by}, from {fields.pop('valid_from').text}"
    for name, field in fields.items():
        text = field.text
        if field.state == "changed":
            text = f"{field.old_text} -> {text}"
        elif field.state == "repinned":
            text = f"pinned again to the text as it is now: {text}"
        elif field.state == "kept" and sign != "=":
            text += "  (as before)"
        yield f"    {name}: {text}"
    if change.reason:
        yield f"    reason: {change.reason}"

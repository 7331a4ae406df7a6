"""The verdict on a diff. It follows from the hypotheses, the finished units and the code alone."""

from collections.abc import Iterator

from inbox.hypothesis import Assessment, Sighting, failed_rule, is_finding
from inbox.item import Item
from workbench.errors import GraphError
from workbench.read.trial.diff import Diff, Place
from workbench.read.trial.following import follow, is_on_other_branch
from workbench.read.units.checksums import part_checksum, unit_id
from workbench.read.units.report import undone_warning
from workbench.read.units.unit import Group
from workbench.results.trial import (
    CODE_CHANGED,
    EVIDENCE_CHANGED,
    NEVER_ASSESSED,
    WAITING,
    Judged,
    OpenUnit,
    Trial,
)
from workbench.store import inbox_table, reviewed_code


def trial(diff: Diff, gate: bool) -> Trial:
    session, ends = diff.session, diff.sides.ends
    judged = [one for item in inbox_table.select(session.memory) if (one := judge(diff, item))]
    judged.sort(key=lambda one: (one.path, one.line, one.summary, one.item_id))
    findings = [one for one in judged if one.rule is None]
    unassessed = [one for one in judged if one.rule in WAITING]
    units = list(open_units(diff))
    result = Trial(
        status="findings" if findings else "incomplete" if unassessed or units else "clean",
        from_commit=ends.base,
        to_commit=ends.target,
        findings=findings,
        dropped=[one for one in judged if one.rule not in (None, *WAITING)],
        unassessed=unassessed,
        units_not_finished=units,
        units_total=len(diff.units),
    )
    result.warnings += filter(None, [ends.warning])
    if diff.sides.undone:
        result.warnings.append(undone_warning(diff.sides))
    if not diff.units:
        result.warnings.append("The diff is empty, so nothing was judged. --from names its start.")
    result.recommended_next_action = _next(diff, result)
    # In CI, a forgotten --from would compare a checkout with itself.
    has_start = diff.comparison.from_ref or diff.comparison.to_ref
    if gate and (result.status != "clean" or not (diff.units or has_start)):
        cause = f"The trial's status is {result.status}." if diff.units else result.warnings[-1]
        step = result.recommended_next_action
        raise GraphError("trial_gate", cause, detail=session.reply(result), next_action=step)
    return result


def open_units(diff: Diff) -> Iterator[OpenUnit]:
    finished = reviewed_code.finished(diff.session.memory, diff.checksums)
    for number, group in enumerate(diff.units, 1):
        if to_read := _not_read(group, finished):
            paths = [edit.path for edit in group.edits]
            yield OpenUnit(
                unit_id=unit_id(group.parts), number=number, paths=paths, to_read=to_read
            )


def _not_read(group: Group, finished: set[str]) -> list[str]:
    return [
        f"{edit.path}#{part.symbol}" if part.symbol else edit.path
        for edit, part in group.parts
        if part_checksum(edit, part) not in finished
    ]


def sighting_in(diff: Diff, item: Item) -> tuple[Sighting, Place] | None:
    """Return the sighting of a hypothesis that fits this diff best, with its place."""

    def fit(pair: tuple[Sighting, Place]) -> tuple[bool, bool]:
        sighting, place = pair
        assessment = sighting["assessment"]
        is_assessed = assessment is not None and assessment["part"] == place.checksum
        return is_assessed, place.code == sighting["anchor"]["code"]

    found = [(one, place) for one in item.sightings if (place := follow(diff, one["anchor"]))]
    return max(found, key=fit, default=None)


def judge(diff: Diff, item: Item) -> Judged | None:
    """Apply the rules to an item, or return None if it is no hypothesis about this diff."""
    if not (found := sighting_in(diff, item)):
        return None
    sighting, place = found
    assessment = sighting["assessment"]
    rule, reason = _rule(diff, item, sighting, place) or (None, None)
    return Judged(
        item_id=item.item_id,
        path=place.edit.path,
        line=place.line,
        symbol=place.part.symbol or None,
        is_deleted=place.is_deleted,
        summary=item.summary,
        details=item.details,
        found_by=item.created_by["actor"],
        assessed_by=assessment and assessment["by"],
        axes=assessment["axes"] if assessment else {},
        assessor_reason=assessment and assessment["reason"],
        evidence=[one["ref"] for one in assessment["evidence"]] if assessment else [],
        plan_id=item.linked_plan_id,
        rule=rule,
        reason=reason,
    )


def _rule(diff: Diff, item: Item, sighting: Sighting, place: Place) -> tuple[str, str] | None:
    if item.status == "rejected":
        return "rejected", f"{item.closed_by} rejected it: {item.rejection_reason}"
    anchor, assessment = sighting["anchor"], sighting["assessment"]
    if place.code != anchor["code"]:
        if is_on_other_branch(diff, anchor, place):
            return "other_branch", f"It is about other code, on {anchor['branch']}."
        return CODE_CHANGED, "Its code was edited since."
    if assessment is None:
        return NEVER_ASSESSED, "Nobody has assessed it."
    if assessment["part"] != place.checksum:
        return CODE_CHANGED, "It was assessed under another file name, or against other old code."
    if ref := _changed_evidence(diff, assessment):
        return EVIDENCE_CHANGED, f"Its evidence {ref} has changed since."
    others = [one for one in item.sightings if one["anchor"]["code"] != place.code]
    if assessment["axes"]["support"] == "contradicted" and any(map(is_finding, others)):
        return "fixed", "It was a finding, and the code as it is now no longer does that."
    return failed_rule(assessment)


def _changed_evidence(diff: Diff, assessment: Assessment) -> str | None:
    for one in assessment["evidence"]:
        if not diff.checksums.issuperset(one["parts"]):
            return one["ref"]
        if "pin" in one and diff.sources.change({"source_ref": one["ref"], "pin": one["pin"]}):
            return one["ref"]
    return None


def _next(diff: Diff, result: Trial) -> str:
    if result.units_not_finished:
        return diff.command("units", "--unit", str(result.units_not_finished[0].number))
    if result.unassessed:
        return diff.session.command("hypothesis", "assess", "--help")
    if unrecorded := [one for one in result.findings if not one.plan_id]:
        return diff.command("hypothesis", "record", unrecorded[0].item_id)
    return (
        diff.command("trial", "--markdown")
        if diff.units
        else diff.session.command("trial", "--help")
    )

"""Filing and assessing hypotheses about a diff, and keeping a finding as a bug pattern."""

from collections.abc import Mapping, Sequence

from inbox.hypothesis import AXES, Anchor, Assessment, Sighting, failed_rule
from inbox.item import OPEN, Item
from plans.model import digest, to_json
from plans.plan import Plan, same_person
from workbench.errors import GraphError
from workbench.read import arguments
from workbench.read.inbox import inbox_view, stored_item
from workbench.read.trial.diff import Diff, Place, list_choices
from workbench.read.trial.verdict import judge, open_units, sighting_in
from workbench.read.units.checksums import part_checksum, unit_id
from workbench.results.review import Inbox
from workbench.results.trial import FinishedUnit
from workbench.store import inbox_table, reviewed_code
from workbench.write import inbox
from workbench.write.commit import raise_if_dead
from workbench.write.people import checked_text, proposer
from workbench.write.propose import propose
from workbench.write.record import record_ops


def add(diff: Diff, at: str, summary: str, details: str | None) -> Inbox:
    session, place = diff.session, diff.place(checked_text(at, "--at"))
    summary, anchor = checked_text(summary, "--summary"), diff.anchor(place)
    identity = to_json([place.checksum, place.offset, summary])
    item, is_new = inbox.file_item(
        session,
        summary,
        details=checked_text(details, "--details") if details else None,
        evidence=[f"file:{place.edit.path}#L{place.line}"],
        fingerprint=f"hypothesis:{digest(identity, 24)}",
        sightings=[Sighting(anchor=anchor, assessment=None)],
    )
    result = inbox_view(session, "add", [item])
    result.already_filed = int(not is_new)
    unit = next(group for group in diff.units if (place.edit, place.part) in group.parts)
    result.recommended_next_action = diff.command("hypothesis", "finish", unit_id(unit.parts))
    return result


def checked_axes(given: Mapping[str, str]) -> dict[str, str]:
    """Return the four answers, or refuse one with the values that its axis has."""
    axes = {axis: text.strip().lower().replace("-", "_") for axis, text in given.items()}
    for axis, value in axes.items():
        if value not in AXES[axis]:
            choices = ", ".join(AXES[axis])
            raise arguments.bad(f"--{axis} cannot be {given[axis]!r}. Use one of: {choices}.")
    return axes


def assess(
    diff: Diff, item_id: str, axes: dict[str, str], evidence: Sequence[str], reason: str | None
) -> Inbox:
    session, by = diff.session, proposer(diff.session)
    cited = [diff.evidence(checked_text(ref, "--evidence")) for ref in evidence]
    with session.memory.db.writing(session.pot):
        item, place = _hypothesis(diff, item_id)
        if same_person(by, item.created_by["actor"]):
            message = (
                f"{by} filed this hypothesis, so another actor has to assess it. Give --actor."
            )
            raise GraphError("self_assessment", message)
        if item.status == "rejected":
            raise GraphError("inbox_item_closed", f"{item.item_id} is rejected, and cannot change.")
        assessment = Assessment(
            by=by,
            at=session.now(),
            axes=axes,
            reason=checked_text(reason, "--reason") if reason else None,
            evidence=cited,
            part=place.checksum,
        )
        item = _assessed(item, diff.anchor(place), assessment)
        inbox_table.save(session.memory, item)
    result = inbox_view(session, "assess", [item])
    is_meant_as_finding = all(axes[axis] == values[0] for axis, values in AXES.items())
    if is_meant_as_finding and (failed := failed_rule(assessment)):
        _, why = failed
        result.warnings.append(f"It will be dropped. {why} Assess it again to mend that.")
    result.recommended_next_action = diff.command("trial")
    return result


def _assessed(item: Item, anchor: Anchor, assessment: Assessment) -> Item:
    """Store an assessment in place of any of the same change. Only a finding stays open."""
    others = [
        one
        for one in item.sightings
        if not one["assessment"] or one["assessment"]["part"] != assessment["part"]
    ]
    item = item._replace(sightings=[Sighting(anchor=anchor, assessment=assessment), *others])
    if item.status == "applied":
        return item
    item = item.reopened()
    if failed := failed_rule(assessment):
        _, why = failed
        return item.finish("closed", assessment["by"], assessment["at"], None, None, why)
    return item


def _hypothesis(diff: Diff, item_id: str) -> tuple[Item, Place]:
    item = stored_item(diff.session, item_id)
    if not item.sightings:
        message = f"{item.item_id} is no hypothesis. `trial` lists those of the diff."
        raise GraphError("validation_error", message, next_action=diff.command("trial"))
    if not (found := sighting_in(diff, item)):
        path = item.sightings[0]["anchor"]["path"]
        message = (
            f"{item.item_id} is about a change to {path} that this diff"
            " does not hold. Give the --from and --to under which it was filed."
        )
        raise GraphError("outside_diff", message, next_action=diff.command("trial"))
    _, place = found
    return item, place


def finish(diff: Diff, typed: str) -> FinishedUnit:
    session, wanted = diff.session, "unit:" + typed.strip().lower().removeprefix("unit:")
    units = {unit_id(group.parts): group for group in diff.units}
    if wanted not in units:
        choices = [f"{name} ({group.edits[0].path})" for name, group in units.items()]
        message = (
            f"There is no unit {typed!r}; an edit gives a unit a new id."
            f" The diff has {list_choices(choices)}."
        )
        raise GraphError("not_found", message, next_action=diff.command("units"))
    with session.memory.db.writing(session.pot):
        checksums = [part_checksum(*pair) for pair in units[wanted].parts]
        reviewed_code.finish(session.memory, checksums, session.now())
        left = list(open_units(diff))
    step = ("units", "--unit", str(left[0].number)) if left else ("trial",)
    return FinishedUnit(
        unit_id=wanted,
        paths=[edit.path for edit in units[wanted].edits],
        units_left=len(left),
        recommended_next_action=diff.command(*step),
    )


def record(diff: Diff, item_id: str) -> Plan:
    """Propose a finding as a bug pattern on its code. It pins nothing, so it outlives the fix."""
    session = diff.session
    item, place = _hypothesis(diff, item_id)
    judged = judge(diff, item)
    assert judged is not None  # it has a place
    if judged.rule:
        message = f"{item.item_id} is no finding. {judged.reason}"
        raise GraphError("not_a_finding", message, next_action=diff.command("trial"))
    symbol = "" if place.is_deleted else place.part.symbol
    scope = f"path:{session.workspace.root / place.edit.path}" + (f"#{symbol}" if symbol else "")
    # The checker's account comes first, since the finder's was only a suspicion.
    cause = judged.assessor_reason or item.details
    details = {"kind": "review_finding"} | ({"root_cause": cause} if cause else {})
    ops = record_ops(session, "bug_pattern", item.summary, [scope], details, [item.item_id])
    plan = raise_if_dead(session, propose(session, ops, None))
    if item.status in OPEN:
        inbox.link(session, item.item_id, plan.id)
    return plan

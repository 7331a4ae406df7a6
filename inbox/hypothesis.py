"""A suspected fault in a diff, its assessment, and the rules that make it a finding or drop it."""

from typing import NotRequired, TypedDict

# The values of each axis. A finding has the first of each.
AXES = {
    "support": ("supported", "contradicted", "insufficient"),
    "attribution": ("caused", "pre_existing", "unknown"),
    "value": ("actionable", "low_value", "unknown"),
    "novelty": ("new", "duplicate", "already_delivered"),
}
_FAILURES = {
    "support": ("not_supported", "Its support is {}."),
    "attribution": ("not_caused", "Its attribution is {}."),
    "value": ("not_actionable", "Its value is {}."),
    "novelty": ("not_new", "Its novelty is {}."),
}


class Anchor(TypedDict):
    """The changed code that a hypothesis is about, as it was last seen."""

    path: str
    symbol: str  # "" for the lines that lie in no symbol
    offset: int  # of the line, among the symbol's own
    code: str  # the checksum of that code
    # These tell the same change, edited since, from a later change to the same file.
    file_before: str
    base: str | None
    branch: str | None


class Evidence(TypedDict):
    ref: str
    parts: list[str]  # the checksums of the changed code that it cites
    problem: NotRequired[str]  # why it did not resolve
    pin: NotRequired[dict[str, object]]


class Assessment(TypedDict):
    by: str
    at: str
    axes: dict[str, str]
    reason: str | None
    evidence: list[Evidence]
    part: str  # the checksum of the change that was assessed


class Hypothesis(TypedDict):
    anchor: Anchor
    assessment: Assessment | None


def failed_rule(assessment: Assessment) -> tuple[str, str] | None:
    """Return the first rule that an assessment fails, with the reason. None makes a finding."""
    for axis, (needed, *_) in AXES.items():
        if (given := assessment["axes"][axis]) != needed:
            rule, reason = _FAILURES[axis]
            return rule, reason.format(given)
    for item in assessment["evidence"]:
        if "problem" in item:
            return "evidence_unresolved", f"{item['ref']} does not resolve: {item['problem']}."
    if not any(item["parts"] for item in assessment["evidence"]):
        return "evidence_outside_diff", "None of its evidence is in the diff."
    return None

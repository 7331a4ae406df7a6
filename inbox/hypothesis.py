"""A suspected fault in a diff, its assessment, and the rules that make it a finding or drop it."""

from typing import NotRequired, TypedDict

# The values of each axis. A finding has the first of each.
AXES = {
    "support": ("supported", "contradicted", "insufficient"),
    "attribution": ("caused", "pre_existing", "unknown"),
    "value": ("actionable", "low_value", "unknown"),
    "novelty": ("new", "duplicate", "already_delivered"),
}
_RULES = {
    "support": "not_supported",
    "attribution": "not_caused",
    "value": "not_actionable",
    "novelty": "not_new",
}
_MEANINGS = {
    "contradicted": "The code does not do that.",
    "insufficient": "There is too little to show it.",
    "pre_existing": "It was there before this change.",
    "low_value": "It is not worth mending.",
    "duplicate": "Another hypothesis says the same.",
    "already_delivered": "The author has been told already.",
}


class Anchor(TypedDict):
    """The changed code that a hypothesis is about, in one version."""

    path: str
    symbol: str  # "" for the lines that lie in no symbol
    offset: int  # of the line, among the symbol's own
    code: str  # the checksum of that code
    # These tell the same change, edited since, from a later change to the same file.
    changed_lines: list[str]  # checksums of some lines that the change adds and removes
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


class Sighting(TypedDict):
    """A hypothesis on one version of its code. Each version keeps its own assessment."""

    anchor: Anchor
    assessment: Assessment | None


def is_finding(sighting: Sighting) -> bool:
    return sighting["assessment"] is not None and not failed_rule(sighting["assessment"])


def failed_rule(assessment: Assessment) -> tuple[str, str] | None:
    """Return the first rule that an assessment fails, with the reason. None makes a finding."""
    for axis, (needed, *_) in AXES.items():
        if (given := assessment["axes"][axis]) != needed:
            return _RULES[axis], _MEANINGS.get(given, f"Its {axis} is unknown.")
    for item in assessment["evidence"]:
        if "problem" in item:
            return "evidence_unresolved", f"{item['ref']} does not resolve: {item['problem']}."
    if not any(item["parts"] for item in assessment["evidence"]):
        return "evidence_outside_diff", "None of its evidence is in the diff."
    return None

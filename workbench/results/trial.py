from typing import Literal

from workbench.results.base import Model, Result

# The rules under which a hypothesis still waits for someone.
WAITING = ("never_assessed", "code_changed", "evidence_changed")
NEVER_ASSESSED, CODE_CHANGED, EVIDENCE_CHANGED = WAITING


class Judged(Model):
    """A hypothesis, and what the rules make of it."""

    item_id: str
    path: str
    line: int
    symbol: str | None
    is_deleted: bool  # then `line` is where the code was
    summary: str
    details: str | None
    found_by: str
    assessed_by: str | None
    axes: dict[str, str]  # support, attribution, value and novelty, once it is assessed
    assessor_reason: str | None
    evidence: list[str]
    plan_id: str | None  # of the bug pattern that was proposed for it
    rule: str | None  # what keeps it from being a finding
    reason: str | None


class OpenUnit(Model):
    unit_id: str
    number: int
    paths: list[str]
    to_read: list[str]  # its changed symbols and files that nobody has read as they are now


class Trial(Result):
    status: Literal["clean", "findings", "incomplete"]
    from_commit: str | None
    to_commit: str | None  # None for the working tree
    findings: list[Judged]
    dropped: list[Judged]
    unassessed: list[Judged]
    units_not_finished: list[OpenUnit]
    units_total: int


class FinishedUnit(Result):
    unit_id: str
    paths: list[str]
    units_left: int

"""What a hook tells an agent. These are plain tuples, as loading pydantic would double its time."""

from typing import Literal, NamedTuple

Origin = Literal["decided_by_person", "derived_from_code", "inferred_by_agent", "stale"]


class Reminder(NamedTuple):
    """A decision, rule or earlier bug."""

    id: str  # the same for as long as it need not be said again
    origin: Origin
    kind: str
    key: str  # "" for a rule of an instruction file
    text: str
    place: str  # where it holds or was seen; "." is the whole repository
    source: str
    fix: str = ""
    is_proposed: bool = False
    stale_reason: str | None = None
    elsewhere: str | None = None


class StaleClaim(NamedTuple):
    """A claim whose cited text has changed."""

    id: str
    claim_key: str
    fact: str
    text: str
    reason: str
    approved_by: str


class Briefing(NamedTuple):
    reminders: list[Reminder]
    omitted: int  # further ones, which the conversation has not had either
    made_stale: list[StaleClaim] = []
    found_stale: list[str] = []  # ids of the claims that were stale when their file was read


class Verdict(NamedTuple):
    """How the review of a plan stands."""

    plan_id: str
    status: str
    summary: str
    reviewer: str
    reason: str
    amended_to: str | None


class Overview(NamedTuple):
    counts: dict[str, int]  # by kind, and none above `most_counted`
    most_counted: int
    has_memory: bool
    has_index: bool
    verdicts: list[Verdict]

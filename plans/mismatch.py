"""One way in which the graph or the checkout is no longer as a plan saw it."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from plans.model import Assertion, Json, phrase, to_json, with_short_pin
from plans.text import clip

MismatchKind = Literal[
    "field",  # of an entity or a claim; the values are that field's
    "version",  # the values are numbers
    "merge",  # the values are the keys that it redirects to, or None
    "gone",  # the entity was retracted
    "claims",  # the values are lists of `standing`, but only those that differ
    "window",  # `wanted` is the end of the claim's window, which has passed
    "clash",  # `found` is the id of a new clash's finding, or None if one was settled
    "place",  # `found` is a place of a rule that the plan did not show
    "evidence",  # `found` says how the cited text changed
    "risk",  # `found` is the reason for the higher risk
    "redaction",
]


class Difference(NamedTuple):
    """A mismatch as values, for a front end to word."""

    kind: MismatchKind
    about: str | None = None  # an entity's key, a fact, or a ref to cited text
    expected: Any = None
    found: Any = None
    wanted: Any = None  # what the plan would leave
    field: str | None = None


class Mismatch(NamedTuple):
    what: str
    expected: str
    found: str
    key: str | None  # the entity at which to look for the later work; None if a file changed
    difference: Difference

    @property
    def message(self) -> str:
        return f"{self.what}: expected {self.expected}, found {self.found}."


def field_mismatch(
    about: str, key: str, name: str, expected: Any, found: Any, wanted: Any
) -> Mismatch:
    """Return the mismatch in one field of an entity or a claim."""
    if name == "evidence":
        expected, found, wanted = (
            items and list(map(with_short_pin, items)) for items in (expected, found, wanted)
        )
    difference = Difference("field", about, expected, found, wanted, name)
    return Mismatch(f"The {name} of {about}", excerpt(expected), excerpt(found), key, difference)


def excerpt(value: object, width: int = 120) -> str:
    return "nothing" if value is None else clip(to_json(value), width)


def standing(*rows: Assertion | None) -> list[Json]:
    """Return whether and when each of some claims holds, and who stated it."""
    names = ("status", "truth", "valid_from", "valid_until", "stated_by", "reason")
    return [
        {"fact": phrase(row.fact)} | {name: getattr(row, name) for name in names}
        for row in rows
        if row
    ]


def distinct(found: Iterable[Mismatch]) -> list[Mismatch]:
    """Drop the repeats, as several checks may meet the same change."""
    return list({one.message: one for one in found}.values())

"""The changes of a plan, laid out as cards."""

import re
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from plans.model import TEXT_FIELDS, Json
from workbench.results import changes
from workbench.results.invisible import escape_json
from workbench.results.plan import Change, Plan
from workbench.web.text import when, words

SIGNS = changes.SIGNS | {"remove": "\N{MINUS SIGN}"}
_UNQUOTED = (*TEXT_FIELDS, "truth", "subgraph", "status", "state", "stated_by", "merged_into")
_FIRST = (*TEXT_FIELDS, "merged_into", "truth", "evidence", "valid_from", "valid_until")
_DETAILS = {
    "truth": "",
    "stated_by": "by",
    "valid_from": "from",
    "valid_until": "until",
    "confidence": "confidence",
    "subgraph": "in",
}
_MOST_WORDS = 600  # comparing takes quadratic time

Pieces = list[tuple[str, bool]]  # text, and whether it differs from the other side


class Field(NamedTuple):
    name: str
    new: Pieces
    old: Pieces | None = None
    evidence: list[Json] | None = None  # in place of `new`, when there is nothing to compare


class Card(NamedTuple):
    row: changes.Row
    sign: str
    fields: list[Field]
    details: list[str]  # a claim's truth, window and so on, which share one line


def headline(plan: Plan, fallback: str) -> str:
    """Return a title for a plan: its gravest risk, or else its main change."""
    if plan.reverts:
        return f"Reverts commit {plan.reverts[:8]}"
    if gravest := next((one for one in plan.risks if one.level == plan.risk), None):
        return _and_more(gravest.message.removesuffix("."), len(plan.risks) - 1)
    if not plan.changes:
        return fallback
    first = min(plan.changes, key=lambda one: one.action == "add" and one.kind == "entity")
    return _and_more(f"{changes.ACTIONS[first.action].verb} {changes.title(first)}", plan.total - 1)


def _and_more(line: str, others: int) -> str:
    return f"{line}, and {others:,} more" if others else line


def card(change: Change) -> Card:
    row = changes.describe(change, when)
    short = {one.name: one for one in row.fields if one.name in _DETAILS and one.state != "changed"}
    details = [
        words(one.value) if name == "truth" else f"{label} {_format(name, one.value, one.text)}"
        for name, label in _DETAILS.items()
        if (one := short.get(name))
    ]
    rest = sorted((one for one in row.fields if one != short.get(one.name)), key=_position)
    return Card(row, SIGNS[row.tone], list(map(_field, rest)), details)


def _position(field: changes.Field) -> tuple[bool, int]:
    return field.state == "kept", _FIRST.index(field.name) if field.name in _FIRST else len(_FIRST)


def _field(field: changes.Field) -> Field:
    name = field.name
    label, new = name if "." in name else words(name), _format(name, field.value, field.text)
    if field.state == "repinned":
        return Field(label, [(f"{new}, pinned again to the text as it is now", False)])
    if field.state != "changed":
        return Field(label, [(new, False)], evidence=field.value if name == "evidence" else None)
    if field.old_value is None and name != "valid_until":
        return Field(label, [(new, False)], old=[])
    return Field(label, *_compare(new, _format(name, field.old_value, field.old_text)))


def _format(name: str, value: Any, text: str) -> str:
    return value if name in _UNQUOTED and isinstance(value, str) else escape_json(text)


def _compare(new: str, old: str) -> tuple[Pieces, Pieces]:
    ours, theirs = (re.findall(r"\w+|\s+|.", text) for text in (new, old))
    if max(len(ours), len(theirs)) > _MOST_WORDS:
        return [(new, False)], [(old, False)]
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    if matcher.ratio() < 0.5:  # marks on nearly every word say nothing
        return [(new, False)], [(old, False)]
    steps = matcher.get_opcodes()
    return (
        [("".join(ours[a:b]), step != "equal") for step, a, b, _, _ in steps if a < b],
        [("".join(theirs[a:b]), step != "equal") for step, _, _, a, b in steps if a < b],
    )

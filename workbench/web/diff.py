"""The changes of a plan, laid out as cards, and two texts laid side by side."""

import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import groupby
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


class Headline(NamedTuple):
    title: str  # the gravest risk, or else the main change
    gist: str | None  # the proposer's own words on that
    tally: list[tuple[str, str, int]]  # each tone with its sign and its number of changes


class Group(NamedTuple):
    """The cards of one op, which can only be left out together."""

    op_index: int | None
    cards: list[Card]
    total: int  # with those on other pages


class Line(NamedTuple):
    text: str
    tone: str  # add, remove, gap, or "" where both sides agree


def headline(plan: Plan, fallback: str) -> Headline:
    """Sum a plan up. The title names one thing, so pages put the plan's size beside it."""
    totals = Counter(map(changes.tone, plan.changes))
    tally = [(name, sign, totals[name]) for name, sign in SIGNS.items() if totals[name]]
    main = sorted(plan.changes, key=lambda one: one.action == "add" and one.kind == "entity")
    if plan.reverts:
        return Headline(f"Reverts commit {plan.reverts[:8]}", None, tally)
    if gravest := next((one for one in plan.risks if one.level == plan.risk), None):
        title = gravest.message.removesuffix(".")
        main = [one for one in plan.changes if one.op_index == gravest.op_index]
    elif main:
        title = f"{changes.ACTIONS[main[0].action].verb} {changes.title(main[0])}"
    else:
        title = fallback
    return Headline(title, next(filter(None, map(_gist, main)), None), tally)


def _gist(change: Change) -> str | None:
    after = change.after or {}
    return change.reason or next(
        filter(None, map(after.get, ("title", "summary", "description"))), None
    )


def in_reading_order(plan: Plan) -> list[Change]:
    """Return a plan's changes with those of each op together, and the gravest op first."""
    # An entity that is only mentioned leaves nothing to judge.
    ordered = sorted(plan.changes, key=lambda one: one.action == "add" and not one.after)
    ranks = {op: rank for rank, op in enumerate(dict.fromkeys(one.op_index for one in ordered))}
    return sorted(ordered, key=lambda one: ranks[one.op_index])


def groups(plan: Plan, shown: list[Change]) -> list[Group]:
    totals = Counter(one.op_index for one in plan.changes)
    return [
        Group(op_index, list(map(card, same)), totals[op_index])
        for op_index, same in groupby(shown, lambda one: one.op_index)
    ]


def card(change: Change) -> Card:
    row = changes.describe(change, when)
    short = {one.name: one for one in row.fields if one.name in _DETAILS and one.state != "changed"}
    details = [
        words(one.value)
        if name == "truth"
        else f"{prefix} {format_field(name, one.value, one.text)}"
        for name, prefix in _DETAILS.items()
        if (one := short.get(name))
    ]
    rest = sorted((one for one in row.fields if one != short.get(one.name)), key=_position)
    return Card(row, SIGNS[row.tone], list(map(_field, rest)), details)


def _position(field: changes.Field) -> tuple[bool, int]:
    return field.state == "kept", _FIRST.index(field.name) if field.name in _FIRST else len(_FIRST)


def _field(field: changes.Field) -> Field:
    name = field.name
    new = format_field(name, field.value, field.text)
    if field.state == "repinned":
        return Field(label(name), [(f"{new}, pinned again to the text as it is now", False)])
    if field.state != "changed":
        return Field(
            label(name), [(new, False)], evidence=field.value if name == "evidence" else None
        )
    if field.old_value is None and name != "valid_until":
        return Field(label(name), [(new, False)], old=[])
    return Field(label(name), *compare(new, format_field(name, field.old_value, field.old_text)))


def label(name: str) -> str:
    return name if "." in name else words(name)


def format_field(name: str, value: Any, text: str) -> str:
    """Return a field's text for a page, where prose needs no quotes."""
    return value if name in _UNQUOTED and isinstance(value, str) else escape_json(text)


def compare(new: str, old: str) -> tuple[Pieces, Pieces]:
    """Split two texts into pieces, and mark the words in which they differ."""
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


def then_and_now(diff: str) -> tuple[list[Line], list[Line]]:
    """Split a unified diff into its two sides."""
    then, now = list[Line](), list[Line]()
    for line in diff.split("\n")[3:]:  # after the two names and the first hunk's header
        mark, text = line[:1], line[1:]
        if mark == "-":
            then.append(Line(text, "remove"))
        elif mark == "+":
            now.append(Line(text, "add"))
        else:
            both = Line(text, "") if mark == " " else Line("…" if mark == "@" else line, "gap")
            then.append(both)
            now.append(both)
    return then, now

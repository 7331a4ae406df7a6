"""The changes of a plan, as rows of a diff."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from plans.model import TEXT_FIELDS, Json, phrase
from workbench.results.plan import Change, Plan
from workbench.web.text import as_json, when, words

# Action -> what a row calls it, and whether it adds, takes away or alters.
_ACTIONS = {
    "add": ("Adds", "add"),
    "restore": ("Brings back", "add"),
    "end": ("Ends", "remove"),
    "retract": ("Retracts", "remove"),
    "hide": ("Hides", "remove"),
    "delete": ("Deletes", "remove"),
    "update": ("Changes", "alter"),
    "restate": ("States again", "alter"),
    "approve": ("Also approves", "alter"),
    "merge": ("Merges", "alter"),
    "move": ("Moves", "alter"),
}
SIGNS = {"add": "+", "remove": "\N{MINUS SIGN}", "alter": "~"}
_TIMES = ("valid_from", "valid_until", "observed_at", "merged_at")
_WORDS = (*TEXT_FIELDS, "truth", "subgraph", "status", "state", "stated_by", "merged_into", "fact")
_FIRST = (*TEXT_FIELDS, "merged_into", "truth", "evidence", "valid_from", "valid_until")
_UNSAID = ("retracted", "fact", "observed_at")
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


class Row(NamedTuple):
    change: Change
    verb: str
    tone: str
    sign: str
    note: str
    fields: list[Field]
    details: list[str]  # the standing of a claim that comes or goes, in short


def tone(change: Change) -> str:
    return _ACTIONS[change.action][1]


def headline(plan: Plan, fallback: str) -> str:
    """What stands out in a plan, in a line."""
    if plan.reverts:
        return f"Reverts commit {plan.reverts[:8]}"
    if gravest := next((one for one in plan.risks if one.level == plan.risk), None):
        return _and_more(gravest.message.removesuffix("."), len(plan.risks) - 1)
    if not plan.changes:
        return fallback
    first = min(plan.changes, key=lambda one: one.action == "add" and one.kind == "entity")
    fact = (first.subject or "", first.predicate or "", first.object or "", first.environment or "")
    line = f"{_ACTIONS[first.action][0]} {phrase(fact) if first.kind == 'claim' else first.key}"
    return _and_more(line, plan.total - 1)


def _and_more(line: str, others: int) -> str:
    return f"{line}, and {others:,} more" if others else line


def row(change: Change) -> Row:
    verb, kind = _ACTIONS[change.action]
    before, after, note = _flat(change.before), _flat(change.after), ""
    after.pop("retracted", None)
    if change.action == "end":
        note = f"It was true until {when(after['valid_until'])}."
    elif change.action == "retract":
        note = "It was never true."
    elif change.action == "approve":
        note = "It was written earlier. Approving this plan approves it too."
    elif change.action == "merge":
        before = {name: value for name, value in before.items() if value is not None}
    if kind == "remove":
        # What goes is shown as it stood.
        before, after = {}, {k: v for k, v in before.items() if k not in _UNSAID}
    details = list(_details(after)) if change.kind == "claim" and not before else []
    unchanged = _flat(change.unchanged)
    details += _details(unchanged)
    fields = [*_fields(before, after), *_fields({}, unchanged)]
    return Row(change, verb, kind, SIGNS[kind], note, fields, details)


def _details(fields: Json) -> Iterator[str]:
    """Takes the fields that it words out of `fields`."""
    for name, label in _DETAILS.items():
        if name in fields:
            value = fields.pop(name)
            yield f"{label} {words(value) if name == 'truth' else _shown(name, value)}".strip()


def _flat(fields: Json | None) -> Json:
    flat = dict(fields or {})
    return flat | {f"properties.{k}": value for k, value in flat.pop("properties", {}).items()}


def _fields(before: Json, after: Json) -> Iterator[Field]:
    for name in sorted(after, key=lambda one: _FIRST.index(one) if one in _FIRST else len(_FIRST)):
        label, new = name if "." in name else name.replace("_", " "), _shown(name, after[name])
        if not before:
            yield Field(label, [(new, False)], evidence=after[name] if name == "evidence" else None)
            continue
        old = _shown(name, before.get(name))
        if before.get(name) is None and name != "valid_until":
            yield Field(label, [(new, False)], [])
        elif old != new:
            yield Field(label, *_compared(new, old))
        elif name == "evidence":
            yield Field(label, [(f"{new}, pinned again to the text as it is now", False)])
        else:  # such as two times in one minute
            yield Field(label, *_compared(as_json(after[name]), as_json(before.get(name))))


def _shown(name: str, value: Any) -> str:
    if name in _TIMES:
        return when(value)
    if value is None or (name == "evidence" and not value):
        return "(none)"
    if name == "evidence":
        notes = [{k: v for k, v in one.items() if k not in ("source_ref", "pin")} for one in value]
        return ", ".join(
            one["source_ref"] + f" {as_json(note)}" * bool(note)
            for one, note in zip(value, notes, strict=True)
        )
    return value if name in _WORDS and isinstance(value, str) else as_json(value)


def _compared(new: str, old: str) -> tuple[Pieces, Pieces]:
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

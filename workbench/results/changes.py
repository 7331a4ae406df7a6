"""A plan's changes as a reviewer sees them. The terminal and the console only lay them out."""

import json
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from plans.model import Json, phrase
from plans.times import COMMIT
from workbench.results.plan import Change

Tone = Literal["add", "remove", "alter"]
State = Literal["stated", "changed", "repinned", "kept"]
FormatTime = Callable[[str | None], str]


class Action(NamedTuple):
    verb: str
    tone: Tone
    note: str = ""  # it may name fields of the change, in braces


ACTIONS = {
    "add": Action("Adds", "add"),
    "restore": Action("Brings back", "add", "brought back"),
    "end": Action("Ends", "remove", "ends at {valid_until}"),
    "retract": Action("Retracts", "remove", "retracted: it was never true"),
    "hide": Action("Hides", "remove", "hidden by the merge"),
    "delete": Action("Deletes", "remove", "deleted"),
    "erase": Action("Erases from", "alter", "a text is erased for good"),
    "update": Action("Changes", "alter"),
    "restate": Action("States again", "alter", "stated again"),
    "approve": Action(
        "Also approves", "alter", "written earlier; approving this plan approves it too"
    ),
    "settle": Action("Settles", "alter", "no longer in dispute between clones"),
    "merge": Action("Merges", "alter", "merged into {merged_into} from {merged_at}"),
    "move": Action("Moves", "alter", "becomes {fact}"),
}
SIGNS: dict[str, str] = {"add": "+", "remove": "-", "alter": "~"}
_TIMES = ("valid_from", "valid_until", "observed_at", "merged_at")


class Field(NamedTuple):
    name: str  # such as summary or properties.port
    state: State
    value: Any
    text: str
    old_value: Any = None
    old_text: str = ""


class Row(NamedTuple):
    change: Change
    verb: str
    tone: Tone
    note: str
    fields: list[Field]  # for a removal, those of what is removed


def tone(change: Change) -> str:
    return ACTIONS[change.action].tone


def title(change: Change) -> str:
    """Return the fact of a claim, or the key of an entity."""
    fact = (change.subject, change.predicate, change.object, change.environment)
    return phrase([part or "" for part in fact]) if change.kind == "claim" else change.key or ""


def describe(change: Change, format_time: FormatTime) -> Row:
    """Work out a change's note and fields from its `before`, `after` and `unchanged`."""
    action = ACTIONS[change.action]
    before, after = _flatten(change.before), _flatten(change.after)
    times = {name: format_field(name, after.get(name), format_time) for name in _TIMES}
    note, hidden = action.note.format_map(after | times), ["retracted", "fact"]
    if action.tone == "remove":
        before, after = {}, before
        hidden.append("observed_at")
    elif change.action == "merge" and not before.get("merged_into"):
        hidden += ["merged_into", "merged_at"]  # the note has them
    elif change.action != "merge" and "merged_into" in after:
        note = f"no longer merged into {before['merged_into']}"
        hidden += ["merged_into", "merged_at"]

    def field(name: str, value: Any, state: State) -> Field:
        text = format_field(name, value, format_time)
        if state != "changed":
            return Field(name, state, value, text)
        old = before.get(name)
        old_text = format_field(name, old, format_time)
        if text == old_text and name == "evidence":
            state = "repinned"
        elif text == old_text:  # such as two times in one minute
            text, old_text = format_value(value), format_value(old)
        return Field(name, state, value, text, old_value=old, old_text=old_text)

    state: State = "changed" if before else "stated"
    fields = [field(name, value, state) for name, value in after.items() if name not in hidden]
    fields += [field(name, value, "kept") for name, value in _flatten(change.unchanged).items()]
    return Row(change, action.verb, action.tone, note, fields)


def _flatten(fields: Json | None) -> Json:
    flat = dict(fields or {})
    properties = flat.pop("properties", {})
    return flat | {f"properties.{name}": value for name, value in properties.items()}


def format_field(name: str, value: Any, format_time: FormatTime) -> str:
    """Return the value of an entity's or a claim's field as text."""
    if name in _TIMES:
        return "the moment of commit" if value == COMMIT else format_time(value)
    if name == "evidence":
        return ", ".join(map(_evidence, value)) if value else format_value(None)
    return format_value(value)


def _evidence(item: Json) -> str:
    notes = [item["authority"]] if "authority" in item else []
    if "metadata" in item:
        notes.append(format_value(item["metadata"]))
    if (path := item.get("pin", {}).get("path", "")) not in item["source_ref"]:
        notes.append(f"pinned in {path}")
    if "replaced_by" in item:
        notes.append(f"replaced by {item['replaced_by']}")
    return f"{item['source_ref']} ({', '.join(notes)})" if notes else item["source_ref"]


def format_value(value: object) -> str:
    return "(none)" if value is None else json.dumps(value, ensure_ascii=False)

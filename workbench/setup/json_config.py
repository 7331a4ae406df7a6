"""Adding a value to a JSON file and taking it out, with every other character left as it is.

The file may have comments and trailing commas. A fault in it raises ValueError.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from plans.decode import DECODER
from plans.jsonc import to_strict, without_comments

Keys = Sequence[str | int]  # the way to a value: names in objects, and positions in lists

_GAP = re.compile(r"[\s,:]*")
_REST_OF_LINE = re.compile(r"[ \t]*(?://[^\r\n]*)?(?=\r?\n)")


class _Member(NamedTuple):
    start: int
    value: int
    end: int


def parse(text: str) -> Any:
    plain = to_strict(text)
    return DECODER.decode(plain) if plain.strip() else {}


def render(keys: Keys, value: Any) -> str:
    return json.dumps(_nested(keys, value), indent=2)


def added(text: str, keys: Keys, value: Any, newline: str) -> str:
    """Insert a value, with the objects and lists that are missing on the way to it."""
    if not (plain := to_strict(text)).strip():
        gap = newline if text and not text.endswith("\n") else ""
        return text + gap + (render(keys, value) + "\n").replace("\n", newline)
    brace, (key, *rest) = plain.index("{"), keys
    while member := _members(plain, brace).get(key):
        brace, (key, *rest) = member.value, rest
    return _inserted(text, brace, key, _nested(rest, value), newline)


def removed(text: str, keys: Keys, newline: str) -> Iterator[str]:
    """Yield each text that `added` may have started from, with the barest last."""
    plain = to_strict(text)
    braces = [root := plain.index("{")]
    for key in keys[:-1]:
        braces.append(_members(plain, braces[-1])[key].value)
    for brace, key in reversed(list(zip(braces, keys, strict=True))):
        start, _, end = _members(to_strict(text), brace)[key]
        if without_comments(text[start:end]) != text[start:end]:
            return  # someone's comment would go with it
        yield (text := _without(text, start, end, is_item=isinstance(key, int)))
        if _members(to_strict(text), brace):
            return
        head, tail = text[: brace + 1], text[brace + 1 :]
        yield head + tail.removeprefix(newline + _indent(text, brace))
        if not tail.lstrip().startswith(("}", "]")):
            return
    before, after = text[:root], tail.lstrip()[1:].removeprefix(newline)
    yield before.removesuffix(newline) + after
    yield before + after


def _nested(keys: Keys, value: Any) -> Any:
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value


def _members(plain: str, brace: int) -> dict[str | int, _Member]:
    """Return the members of the object, or the items of the list, that opens at `brace`."""

    def skip(at: int) -> int:
        gap = _GAP.match(plain, at)
        return gap.end() if gap else at

    members: dict[str | int, _Member] = {}
    start = skip(brace + 1)
    while plain[start] not in "}]":
        key, value = len(members), start
        if plain[brace] == "{":
            key, end = DECODER.raw_decode(plain, start)
            value = skip(end)
        end = DECODER.raw_decode(plain, value)[1]
        members[key], start = _Member(start, value, end), skip(end)
    return members


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(text: str) -> str:
    """Return the file's unit of indentation."""
    found = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return found[0] if found else "  "


def _inserted(text: str, brace: int, key: str | int, value: Any, newline: str) -> str:
    """Insert a member first, so that no line that is there needs a comma, but an item last.

    The user's hooks then keep their places and their order.
    """
    others = sorted(_members(to_strict(text), brace).values())
    label = "" if isinstance(key, int) else f"{json.dumps(key)}: "
    after, comma = brace + 1, "," if others else ""
    if others and isinstance(key, int):
        head, tail = text[: others[-1].end], text[others[-1].end :]
        if without_comments(tail).lstrip().startswith(","):  # a trailing comma stays at the end
            return f"{head},{json.dumps(value)}{tail}"
        text, after, comma = f"{head},{tail}", len(head) + 1, ""
    rest = _REST_OF_LINE.match(text, after)
    at = rest.end() if rest else after
    if others and not rest:
        return f"{text[:at]}{label}{json.dumps(value)}{comma}{text[at:]}"
    outer = _indent(text, brace)
    inner = _indent(text, others[0].start) if others else outer + _step(text)
    member = f"\n{label}{json.dumps(value, indent=inner.removeprefix(outer) or '  ')}"
    end = comma if others or rest else newline + outer
    return text[:at] + member.replace("\n", newline + inner) + end + text[at:]


def _without(text: str, start: int, end: int, is_item: bool) -> str:
    """Cut a member with the comma that came with it, and with its line if it has one to itself."""
    bare = without_comments(text)
    before, after = bare[:start].rstrip(), bare[end:].lstrip()
    head, tail = text[:start], text[end:]
    was_appended = is_item and len(before) == start  # on the line of the item before it
    if before.endswith(",") and (was_appended or not after.startswith(",")):
        head = text[: len(before) - 1] + text[len(before) : start]
    elif after.startswith(","):
        comma = len(text) - len(after)
        tail = text[end:comma] + text[comma + 1 :]
    if re.match(r"\r?\n", tail):
        head = re.sub(r"\r?\n[ \t]*\Z", "", head)
    return head + tail

"""Adding one entry to a JSON file and taking it out, with every other character left as it is.

The file may have comments and trailing commas. A fault in it raises ValueError.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from plans.decode import DECODER
from plans.jsonc import to_strict, without_comments
from plans.model import Json

_GAP = re.compile(r"[\s,:]*")
_REST_OF_LINE = re.compile(r"[ \t]*(?://[^\r\n]*)?(?=\r?\n)")


class _Member(NamedTuple):
    start: int
    value: int
    end: int


class JsonConfig(NamedTuple):
    table: str
    name: str

    def parse(self, text: str) -> Any:
        plain = to_strict(text)
        return DECODER.decode(plain) if plain.strip() else {}

    def render(self, entry: Json) -> str:
        return json.dumps({self.table: {self.name: entry}}, indent=2)

    def added(self, text: str, entry: Json, newline: str) -> str:
        if not (plain := to_strict(text)).strip():
            gap = newline if text and not text.endswith("\n") else ""
            return text + gap + (self.render(entry) + "\n").replace("\n", newline)
        root = plain.index("{")
        if table := _members(plain, root).get(self.table):
            return _inserted(text, table.value, self.name, entry, newline)
        return _inserted(text, root, self.table, {self.name: entry}, newline)

    def removed(self, text: str, newline: str) -> Iterator[str]:
        """Each text that `added` may have started from, with the barest last."""
        plain = to_strict(text)
        root = plain.index("{")
        table = _members(plain, root)[self.table].value
        for brace, name in ((table, self.name), (root, self.table)):
            start, _, end = _members(to_strict(text), brace)[name]
            if without_comments(text[start:end]) != text[start:end]:
                return  # someone's comment would go with it
            yield (text := _without(text, start, end))
            if _members(to_strict(text), brace):
                return
            head, tail = text[: brace + 1], text[brace + 1 :]
            yield head + tail.removeprefix(newline + _indent(text, brace))
            if not tail.lstrip().startswith("}"):
                return
        before, after = text[:root], tail.lstrip()[1:].removeprefix(newline)
        yield before.removesuffix(newline) + after
        yield before + after


def _members(plain: str, brace: int) -> dict[str, _Member]:
    def skip(at: int) -> int:
        gap = _GAP.match(plain, at)
        return gap.end() if gap else at

    members, start = {}, skip(brace + 1)
    while plain[start] != "}":
        name, end = DECODER.raw_decode(plain, start)
        value = skip(end)
        end = DECODER.raw_decode(plain, value)[1]
        members[name], start = _Member(start, value, end), skip(end)
    return members


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _inserted(text: str, brace: int, name: str, value: Json, newline: str) -> str:
    """As the first member, so that no line that is there needs a comma."""
    others = _members(to_strict(text), brace)
    rest = _REST_OF_LINE.match(text, brace + 1)
    at = rest.end() if rest else brace + 1
    if others and not rest:
        return f"{text[:at]}{json.dumps({name: value})[1:-1]},{text[at:]}"
    outer = _indent(text, brace)
    inner = _indent(text, min(others.values()).start) if others else outer + (outer or "  ")
    member = f'\n"{name}": {json.dumps(value, indent=inner.removeprefix(outer) or "  ")}'
    end = "," if others else "" if rest else newline + outer
    return text[:at] + member.replace("\n", newline + inner) + end + text[at:]


def _without(text: str, start: int, end: int) -> str:
    """A member goes with one comma, and with its line if it has one to itself."""
    bare = without_comments(text)
    before, after = bare[:start].rstrip(), bare[end:].lstrip()
    head, tail = text[:start], text[end:]
    if after.startswith(","):
        comma = len(text) - len(after)
        tail = text[end:comma] + text[comma + 1 :]
    elif before.endswith(","):
        head = text[: len(before) - 1] + text[len(before) : start]
    if re.match(r"\r?\n", tail):
        head = re.sub(r"\r?\n[ \t]*\Z", "", head)
    return head + tail

"""A JSON or TOML manifest, with the line of each value, which neither parser gives."""

import re
from collections.abc import Iterator
from typing import Any

from workbench.source.manifests.base import Reading
from workbench.source.manifests.values import at, strings

Place = tuple[str | int, ...]  # the keys and indexes that lead to a value

_TOKEN = re.compile(
    r'"""(?:\\[\s\S]|[^\\])*?"{3,5}|'
    r"'''[\s\S]*?'{3,5}|"
    r""""(?:\\.|[^"\\])*"|'[^']*'|#.*|[\n\[\]{}=:,]|[^\s\[\]{}=:,."'#]+"""
)
_KINDS: dict[type, str] = {dict: "a table", list: "a list", str: "text"}


class Tables:
    def __init__(self, reading: Reading, path: str) -> None:
        self._reading, self.path = reading, path
        self._data = reading.manifest(path)
        self._lines = dict(_places(reading.text(path)))

    def line(self, *place: str | int) -> int | None:
        return self._lines.get(place)

    def problem(self, reason: str, *place: str | int) -> None:
        self._reading.problem(self.path, reason, self.line(*place))

    def get(self, *place: str) -> Any:
        return at(self._data, *place)

    def expect(self, kind: type, *place: str) -> Any:
        """Return a value of this kind. One of another kind is reported, and counts as empty."""
        value = self.get(*place)
        if value and not isinstance(value, kind):
            self.problem(f"{'.'.join(place)} is left out: it must be {_KINDS[kind]}", *place)
        return value if isinstance(value, kind) else kind()

    def texts(self, *place: str) -> list[str]:
        """One text, or those in a list or table."""
        value = self.get(*place)
        return strings(list(value.values()) if isinstance(value, dict) else value)


def _places(text: str) -> Iterator[tuple[Place, int]]:
    """Yield the line of each key and item of a valid text. JSON reads like one inline table of TOML."""
    line = 1
    table: Place = ()  # of the last [header]
    key: list[str] = []
    value: Place | None = () if text.lstrip().startswith("{") else None  # the one that comes next
    opened: list[tuple[Place, int | None]] = []  # each open bracket, with a list's current index
    wants_key = value is None
    for token in _TOKEN.findall(text):
        if token == "\n" and not opened and value is None:
            key, wants_key = [], True
        elif token == "\n" or token[0] == "#":
            pass
        elif wants_key and token in "[]":
            table = tuple(key)  # empty at the bracket that opens a header
        elif token in ("]", "}"):
            opened.pop()
            value, wants_key = None, False
        elif token == ",":
            place, index = opened.pop()
            opened.append((place, None if index is None else index + 1))
            value, key, wants_key = (
                None if index is None else (*place, index + 1),
                [],
                index is None,
            )
        elif wants_key and token in "=:":
            value, wants_key = (*(opened[-1][0] if opened else table), *key), False
        elif wants_key:
            key.append(token.strip("\"'").replace("\\/", "/"))
            yield (*(opened[-1][0] if opened else table), *key), line
        elif value is not None:
            if value and isinstance(value[-1], int):
                yield value, line
            if token in "[{":
                opened.append((value, 0 if token == "[" else None))
            value, key, wants_key = (*value, 0) if token == "[" else None, [], token == "{"
        line += token.count("\n")

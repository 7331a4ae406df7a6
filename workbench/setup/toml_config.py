"""Adding one table to a TOML file and taking it out, with every other character left as it is.

A fault in the file raises ValueError.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from plans.model import Json


class TomlConfig(NamedTuple):
    table: str
    name: str

    def parse(self, text: str) -> Any:
        return tomllib.loads(text, parse_float=str)  # `nan` would not equal itself

    def render(self, entry: Json) -> str:
        lines = (f"{key} = {json.dumps(value)}" for key, value in entry.items())
        return "\n".join((f"[{self.table}.{self.name}]", *lines))

    def added(self, text: str, entry: Json, newline: str) -> str:
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        return text + f"{gap}{self.render(entry)}\n".replace("\n", newline)

    def removed(self, text: str, newline: str) -> Iterator[str]:
        """Each text that `added` may have started from, with the likeliest last."""
        if (around := self._around(text)) is None:
            return
        head, tail = around
        if not tail:
            yield head.removesuffix(newline * 2)
        yield (head.removesuffix(newline) if re.search(r"\n\r?\n\Z", head) else head) + tail

    def _around(self, text: str) -> tuple[str, str] | None:
        """What is before and after the table, if it stands by itself and has no comment in it."""
        alone = {self.table: {self.name: self.parse(text)[self.table][self.name]}}
        lines = re.findall(r"[^\n]*\n|[^\n]+", text)
        for first, line in enumerate(lines):
            if not (line.lstrip().startswith("[") and self.name in line):
                continue
            # The parser tells a header from a line of a long string, and where the table ends.
            for last in range(first + 1, len(lines) + 1):
                table = "".join(lines[first:last])
                with suppress(ValueError):
                    if "#" not in table and self.parse(table) == alone:
                        self.parse(head := "".join(lines[:first]))
                        return head, "".join(lines[last:])
        return None

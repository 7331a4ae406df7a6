"""Adding one table to a TOML file and taking it out, with every other character left as it is.

A fault in the file raises ValueError.
"""

import json
import re
import textwrap
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from plans.model import Json
from workbench.setup.json_config import Keys

_WIDTH = 100


def parse(text: str) -> Any:
    return tomllib.loads(text, parse_float=str)  # `nan` would not equal itself


def render(keys: Keys, value: Json) -> str:
    lines = [f"[{'.'.join(map(str, keys))}]"]
    for key, setting in value.items():
        text = json.dumps(setting)
        if len(text) > _WIDTH:  # a list of names
            text = f"[\n{textwrap.indent(textwrap.fill(text[1:-1], _WIDTH - 2), '  ')}\n]"
        lines.append(f"{key} = {text}")
    return "\n".join(lines)


def added(text: str, keys: Keys, value: Json, newline: str) -> str:
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return text + f"{gap}{render(keys, value)}\n".replace("\n", newline)


def removed(text: str, keys: Keys, newline: str) -> Iterator[str]:
    """Yield each text that `added` may have started from, with the likeliest last."""
    if (around := _around(text, *map(str, keys))) is None:
        return
    head, tail = around
    if not tail:
        yield head.removesuffix(newline * 2)
    yield (head.removesuffix(newline) if re.search(r"\n\r?\n\Z", head) else head) + tail


def _around(text: str, parent: str, name: str) -> tuple[str, str] | None:
    """Return what is before and after the table, if it stands by itself and has no comment in it."""
    alone = {parent: {name: parse(text)[parent][name]}}
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    for first, line in enumerate(lines):
        if not (line.lstrip().startswith("[") and name in line):
            continue
        # The parser tells a header from a line of a long string, and where the table ends.
        for last in range(first + 1, len(lines) + 1):
            table = "".join(lines[first:last])
            with suppress(ValueError):
                if "#" not in table and parse(table) == alone:
                    parse(head := "".join(lines[:first]))
                    return head, "".join(lines[last:])
    return None

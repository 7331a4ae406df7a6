"""Telling the lines of an export apart, without checking what they hold."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO


def open_export(path: Path) -> TextIO:
    file = path.open("rb")
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), "replace")


def numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        if line := line.strip(" \t\r\n\ufeff\x1a"):
            yield number, line


def id_of(line: str) -> str | None:
    """The id of the entry on a line, which another tool may have laid out anew."""
    if found := re.match('{"id":"([0-9a-f]{32})","entry":{', line):
        return found[1]
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    match value:
        case {"id": str(mutation_id), "entry": {"batch": _}}:
            return mutation_id
    return None


def is_export(lines: Iterable[str]) -> bool:
    """Whether a file starts with an entry, or with a conflict marker and then one."""
    return any(id_of(line) for (_, line), _ in zip(numbered(lines), range(2), strict=False))

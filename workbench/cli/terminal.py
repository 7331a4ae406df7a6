"""Writing text for people. Stored text is data: it cannot move the cursor or forge a line."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

import typer

from workbench.results.invisible import escape_text

Line = str | tuple[str, str]  # with its colour


def write(lines: Iterable[Line], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    coloured = stream.isatty() and not os.environ.get("NO_COLOR")
    encoding = stream.encoding or "utf-8"
    for line in lines:
        text, colour = (line, "") if isinstance(line, str) else line
        text = escape_text(text).encode(encoding, "backslashreplace").decode(encoding)
        if coloured and colour:
            text = typer.style(text, dim=True) if colour == "dim" else typer.style(text, fg=colour)
        stream.write(text + "\n")


def table(rows: Sequence[Sequence[object]], indent: str = "  ") -> list[Line]:
    cells = [[escape_text(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells]


def more(listed: int, total: int, how: str = "--limit and --offset reach the rest") -> list[Line]:
    return [(f"Showing {listed:,} of {total:,}; {how}.", "yellow")] if listed < total else []

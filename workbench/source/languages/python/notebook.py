"""Jupyter notebooks: their cells as Python, with the line of the file that each line stands on."""

import ast
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from workbench.source.languages.python.syntax import parse_or_none
from workbench.source.text import Unreadable

_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_LINE_END = re.compile(r"\r\n?|\n")
# IPython's own lines: %magic, !command, `x = !command` and `name?`.
_MAGIC = re.compile(r"(\s*(?:[\w, ]+=\s*)?)((?:%{1,2}[a-zA-Z]|!(?!=)).*|\?.*|[\w.*]+\?\??\s*)")
_RUNS_LINE = re.compile(r"%(?:time|timeit|prun)\s+(?:-[nr]\s*\d+\s+|-\w+\s+)*(.+)")
_RUNS_CELL = re.compile(r"%%(?:time|timeit|capture|prun|debug|python3?)\b")


class Line(NamedTuple):
    number: int  # in the notebook's file, where several may stand on one
    code: str


def cells(text: str) -> list[list[Line]]:
    """Return the lines of each cell. Prose becomes comments, and outputs are left out."""
    try:
        notebook = json.loads(text)
        numbers = _string_lines(text, notebook)
        metadata = notebook.get("metadata") or {}
        kernel = (metadata.get("kernelspec") or {}).get("language")
        language = kernel or (metadata.get("language_info") or {}).get("name") or "python"
        if not language.lower().startswith("python"):
            raise Unreadable(f"it is a notebook in {language[:40]}, and only Python ones are read")
        return [_cell(cell, at, numbers) for at, cell in enumerate(notebook["cells"])]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unreadable("it is no Jupyter notebook of format 4") from None


def statements(text: str) -> tuple[list[ast.stmt], bool]:
    """Return the statements of all cells, and whether one has syntax errors."""
    found, has_errors = [], False
    for cell in filter(None, cells(text)):
        source = "\n".join(line.code for line in cell)
        body = parse_or_none(source)
        if body is None:
            from workbench.source.languages.python.recovery import recover

            body, is_broken = recover(source)
            has_errors |= is_broken
        for node in ast.walk(ast.Module(body, [])):
            for field in ("lineno", "end_lineno"):
                if number := getattr(node, field, None):
                    setattr(node, field, cell[min(number, len(cell)) - 1].number)
        found += body
    return found, has_errors


def plain_text(text: str) -> str:
    """Return the cells without their JSON, each line where it stands in the file."""
    rows: list[list[str]] = [[] for _ in range(text.count("\n") + 1)]
    for cell in cells(text):
        for number, code in cell:
            rows[number - 1].append(code)
    return "\n".join(map(" ".join, rows))


def _string_lines(text: str, notebook: Any) -> dict[tuple[str | int, ...], int]:
    """Map the place of each string in the JSON to its line, which `json` does not tell."""
    numbers, line, done = {}, 1, 0
    for place, found in zip(_strings(notebook, ()), _STRING.finditer(text), strict=True):
        line, done = line + text.count("\n", done, found.start()), found.start()
        numbers[place] = line
    return numbers


def _strings(value: Any, place: tuple[str | int, ...]) -> Iterator[tuple[str | int, ...]]:
    """Yield the place of each string in the order of the text. A key has the empty place."""
    if isinstance(value, str):
        yield place
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from _strings(item, (*place, at))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield ()
            yield from _strings(item, (*place, key))


def _cell(cell: Any, position: int, numbers: dict[tuple[str | int, ...], int]) -> list[Line]:
    place, source = ("cells", position, "source"), cell.get("source", [])
    if isinstance(source, str):
        pieces = [(numbers[place], source)]
    else:
        pieces = [(numbers[*place, at], piece) for at, piece in enumerate(source)]
    lines: list[Line] = []
    is_open = False  # whether the last piece ended within a line
    for number, piece in pieces:
        *whole, rest = _LINE_END.split(piece)
        for code in [*whole, rest] if rest else whole:
            start = lines.pop() if is_open else Line(number, "")
            lines.append(Line(start.number, start.code + code))
            is_open = False
        is_open = is_open or bool(rest)
    if cell["cell_type"] != "code":
        return [Line(number, f"# {code}") for number, code in lines]
    codes = _without_magics([line.code for line in lines])
    return [line._replace(code=code) for line, code in zip(lines, codes, strict=True)]


def _without_magics(rows: list[str]) -> list[str]:
    """Respell IPython's lines as Python. Their text stays, as a string, since pins compare it."""
    if not any(map(_MAGIC.fullmatch, rows)) or parse_or_none("\n".join(rows)) is not None:
        return rows
    first = next(row for row in rows if row.strip()).lstrip()
    if first.startswith("%%") and not _RUNS_CELL.match(first):
        return [f"({row!r},)" for row in rows]  # the cell is in another language
    found, is_continued = [], False
    for row in rows:
        magic = _MAGIC.fullmatch(row)
        timed = magic and _RUNS_LINE.fullmatch(magic[2])
        if is_continued:
            found.append(f"# {row}")
        elif magic and timed and parse_or_none(timed[1]):
            found.append(magic[1] + timed[1])
        else:
            found.append(f"{magic[1]}({magic[2]!r},)" if magic else row)
        is_continued = bool(magic or is_continued) and row.endswith("\\")
    return found

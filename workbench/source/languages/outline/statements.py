"""Find what an SQL script creates without its grammar.

The grammar knows few of the dialects and none of their procedural languages, and one statement that
it does not know spoils those after it. So a script with errors is only split into statements.
"""

import re
from collections.abc import Iterator

from workbench.source.languages.base import Symbol

_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))
    |(?P<tag>\$(?:[a-z_]\w*)?\$).*?(?:(?P=tag)|\Z)
    |\bE'(?:\\.|[^'\\])*'|'[^']*'|"[^"]*"|`[^`]*`
    |^[ \t]*(?P<batch>GO|/)[ \t]*$|\w+|;""",
    re.VERBOSE | re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_DELIMITER = re.compile(r"^[ \t]*DELIMITER[ \t]+(\S+)[ \t]*\n", re.MULTILINE | re.IGNORECASE)
_PART = r"""(?:"[^"\n]+"|`[^`\n]+`|\[[^\]\n]+\]|[\w@$#]+)"""
_CREATE = re.compile(
    rf"""CREATE\s+(?:(?!ON\b|AS\b)[^\s(;]+\s+){{0,8}}?
    (?P<kind>TABLE|VIEW|FUNCTION|PROCEDURE|PROC|TRIGGER|INDEX|TYPE|SEQUENCE)\s+
    (?:CONCURRENTLY\s+)?(?:IF\s+NOT\s+EXISTS\s+)?(?!ON\b)(?P<name>{_PART}(?:\.{_PART})*)""",
    re.VERBOSE | re.IGNORECASE,
)
_NOT_BLOCKS = ("IF", "LOOP", "WHILE", "REPEAT", "FOR")  # after END, they close no BEGIN or CASE


def created(source: str) -> Iterator[Symbol]:
    """Yield a symbol for each `CREATE` statement."""
    line, counted = 1, 0
    for start, stop in _statements(source):
        if found := _CREATE.match(source, start, stop):
            line, counted = line + source.count("\n", counted, start), start
            kind = "function" if found["kind"][0] in "pP" else found["kind"].lower()
            last = line + source[start:stop].rstrip().count("\n")
            yield Symbol(re.sub(r'["`\[\]]', "", found["name"]), kind, line, last)


def _statements(source: str) -> Iterator[tuple[int, int]]:
    """Yield where each statement starts and stops. MySQL's `DELIMITER` replaces the semicolon."""
    start, delimiter = 0, ";"
    for change in [*_DELIMITER.finditer(source), None]:
        stop = change.start() if change else len(source)
        if delimiter == ";":
            yield from _split(source, start, stop)
        else:
            for piece in source[start:stop].split(delimiter):
                if first := next(_split(source, start, start + len(piece)), None):
                    yield first[0], start + len(piece)
                start += len(piece) + len(delimiter)
        if change:
            start, delimiter = change.end(), change[1]


def _split(source: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    tokens = [one for one in _TOKEN.finditer(source, start, stop) if not one["comment"]]
    words = [one[0].upper() for one in tokens]
    has_batches = any(one["batch"] for one in tokens)  # SQL Server's `GO`, or Oracle's `/`
    first, depth, is_routine = 0, 0, False
    for at, token in enumerate(tokens):
        word = words[at]
        if at == first:
            found = _CREATE.match(source, token.start(), stop)
            is_routine = bool(found and found["kind"][:4].upper() in ("FUNC", "PROC", "TRIG"))
        if is_routine and word in ("BEGIN", "CASE") and words[at - 1] != "END":
            depth += 1
        elif is_routine and word == "END" and "".join(words[at + 1 : at + 2]) not in _NOT_BLOCKS:
            depth -= 1
        is_end = word == ";" and depth <= 0 and not (is_routine and has_batches)
        if is_end or token["batch"] or at == len(tokens) - 1:
            end = token.start() if token["batch"] else token.end() if is_end else stop
            yield tokens[first].start(), end
            first, depth = at + 1, 0

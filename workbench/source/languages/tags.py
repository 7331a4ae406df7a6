"""What the readers of templates share: tags, their names, and code written out line for line."""

import re
from collections.abc import Iterable, Iterator

Piece = tuple[int, str]  # generated code, after the offset of what it stands for

# Each pattern also matches without its end, so that nothing is read twice.
COMMENT = r"<!--.*?(?:-->|\Z)"
ATTRIBUTES = r"""(?:=\s*+"[^"]*+"?|=\s*+'[^']*+'?|[^<>])*+"""
_ATTRIBUTE = re.compile(
    r"""([^\s="'/<>]++)(?:\s*+=\s*+(?:"([^"]*+)|'([^']*+)|([^\s"'>]++))["']?)?"""
)
_BRACKETS = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|([()])""", re.DOTALL)


def attributes(text: str, start: int, end: int) -> Iterator[tuple[str, str, int]]:
    """Yield the name, the value and the value's offset of each attribute in a part of a text."""
    for found in _ATTRIBUTE.finditer(text, start, end):
        group = found.lastindex or 1
        yield found[1], found[group] if group > 1 else "", found.start(group)


def closing_bracket(text: str, start: int) -> int:
    """Return the offset of the `)` that closes the `(` at `start`, or the text's length."""
    depth = 0
    for found in _BRACKETS.finditer(text, start):
        if found[1]:
            depth += 1 if found[1] == "(" else -1
            if not depth:
                return found.start()
    return len(text)


def pascal_case(name: str) -> str:
    """Turn `price-tag` into `PriceTag`."""
    return "".join(word[:1].upper() + word[1:] for word in re.split(r"[-_/]", name))


def tag_names(path: str) -> set[str]:
    """Return the names under which a framework may register a component, with no import."""
    stem = path.rpartition(".")[0].removesuffix("/index")
    below = f"/{stem}".rpartition("/components/")[2]
    return {pascal_case(stem.rpartition("/")[2]), pascal_case(below)}


def loop_over(items: str, names: str) -> str:
    """Return JavaScript that opens a block in which the first of some names is one of the items."""
    return f"for (const $item of ({items})) {{ const [{names}] = [$item];"


def on_own_lines(text: str, pieces: Iterable[Piece]) -> str:
    """Join pieces of code so that each starts on the line that it has in the text."""
    parts, done, owed = [], 0, 0
    for offset, code in pieces:
        owed += text.count("\n", done, offset)
        done = max(done, offset)
        parts += ["\n" * owed, code]
        owed = min(owed, 0) - code.count("\n")
    return "".join(parts)

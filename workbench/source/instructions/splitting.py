"""Split an instruction file into its front matter and its rules.

Both are read by line. The front matter that clients write and accept is often not YAML
(`globs: *.ts, *.tsx`), and a Markdown parser takes longer to load than a hook may run.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?=[\w#\n-])(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+)[ \t]*:(.*(?:\n(?:[ \t#-].*)?$)*)", re.MULTILINE)
_YAML_NOISE = re.compile(r"(?:^|[ \t])#.*|\A[ \t]*[|>][+-]?$|^[ \t]*- ", re.MULTILINE)
_VALUE = re.compile(r"(?:\{[^\n{}]*(?:\{[^\n{}]*\}[^\n{}]*)*\}|[^,\n])+")
_COMMENT = re.compile(r"^ {0,3}<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-{3,}|\*{3,}|_{3,})[ \t]*$")
_BULLET = re.compile(r"( {0,3})[-*+•]\s+")
_NUMBER = re.compile(r" {0,3}\d+[.)]\s")
_FENCE = re.compile(r"\s*(?:[-*+] +)?(`{3,}(?=[^`]*$)|~{3,})")
IMPORT = re.compile(r"@(\S+\.md)")


class Item(NamedTuple):
    """A list item or a paragraph, with the code, steps or table that follow it."""

    line: int
    topic: str  # its headings and its list's lead-in, without which "Never:" would be lost
    text: str


def front_matter(text: str) -> tuple[dict[str, str], str]:
    """Return the fields, and the text with empty lines in their place."""
    matter = _FRONT_MATTER.match(text)
    if matter is None:
        return {}, text
    found = _FIELD.findall(matter[1])
    fields = {name: _YAML_NOISE.sub("", value).strip() for name, value in found}
    return (fields, _blank(matter) + text[matter.end() :]) if fields else ({}, text)


def values(field: str) -> list[str]:
    """Split a field that is a list, in brackets or not, at the commas that are outside braces."""
    if field.startswith("[") and field.endswith("]"):
        field = field[1:-1]
    found = (value.strip("\"' \t") for value in _VALUE.findall(field))
    return [value for value in found if value not in ("", "null", "~")]


def items(text: str) -> Iterator[Item]:
    headings: dict[int, str] = {}
    lead_in = ""
    blocks = _blocks(_COMMENT.sub(_blank, text))
    for at, (line, lines) in enumerate(blocks):
        if heading := _HEADING.match(lines[0]):
            level = len(heading[1])
            headings = {above: words for above, words in headings.items() if above < level}
            headings[level], lead_in = heading[2].strip("# \t:"), ""
            continue
        bullet = _BULLET.match(lines[0])
        words = " ".join("\n".join(lines)[bullet.end() if bullet else 0 :].split())
        if not bullet:
            is_before_list = at + 1 < len(blocks) and _BULLET.match(blocks[at + 1][1][0])
            is_label = words.rstrip("*_").endswith(":") or not words.rstrip("*_").endswith(".")
            if is_before_list and is_label and len(lines) == 1 and not IMPORT.fullmatch(words):
                lead_in = words.strip("*_: ")
                continue
            lead_in = words.rpartition(". ")[2][:-1] if words.endswith(":") else ""
        if words:
            topic = [*list(headings.values())[-2:], lead_in if bullet else ""]
            yield Item(line, " > ".join(filter(None, topic)), words)


def _blocks(text: str) -> list[tuple[int, list[str]]]:
    """Group lines into headings, list items and paragraphs, each with its first line's number."""
    blocks: list[tuple[int, list[str]]] = []
    current: list[str] = []
    fence, is_after_blank = "", False
    for number, line in enumerate(text.split("\n"), 1):
        if fence:
            if line.strip().startswith(fence):
                fence = ""
            current.append(line)
            continue
        if _UNDERLINE.match(line):
            is_title = len(current) == 1 and not is_after_blank and not _BULLET.match(current[0])
            if is_title and line.strip()[0] in "=-":
                current[0] = f"{'#' if '=' in line else '##'} {current[0]}"
            current = []
        elif line.strip():
            is_alone = _HEADING.match(line) or IMPORT.fullmatch(line.strip())
            if is_alone or not current or _starts_block(line, current, is_after_blank):
                current = []
                blocks.append((number, current))
            current.append(line)
            if is_alone:
                current = []
            elif opening := _FENCE.match(line):
                fence = opening[1]
        is_after_blank = not line.strip()
    return blocks


def _starts_block(line: str, current: list[str], is_after_blank: bool) -> bool:
    if bullet := _BULLET.match(line):
        outer = _BULLET.match(current[0])
        if outer:
            return len(bullet[1]) < len(outer[1]) + 2
        return not (bullet[1] and any(map(_NUMBER.match, current)))
    if _NUMBER.match(line):
        # Steps that a sentence introduces stay with it. Numbered rules stand alone.
        is_introduced = not _NUMBER.match(current[0]) and current[0].rstrip("*_ ").endswith(":")
        return not is_introduced and not line.startswith("  ")
    return is_after_blank and not line.startswith((" ", "\t", "```", "~~~", "|"))


def _blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")

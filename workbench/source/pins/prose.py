"""The tokens of a document: the words of its prose, and the lines of its listings."""

import re
import unicodedata

from workbench.source.languages.table import ending
from workbench.source.pins.base import Span, Token
from workbench.source.pins.reading import Flat

_BREAK = "\0paragraph"
_QUOTED = re.compile(r"(?: {0,3}> ?)*")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)]|#+)\s|\s*\|")
_RULE = re.compile(r"\s*([-=~^*#+])\1{2,}\s*")
_STARTS_LISTING = re.compile(r"\s*(?:\.\. (?:code|sourcecode|doctest|math|raw).*|(?!\.\. ).*::\s*)")
_INLINE_CODE = re.compile(r"\\.|(?P<ticks>`++).*?(?<!`)(?P=ticks)(?!`)|`+", re.DOTALL)
_SPACES = re.compile(r"\n[ \t>]*| (?=\S)|([^\S\n]+)")
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n.*?\n\1$", re.DOTALL | re.MULTILINE)


class Prose(Flat):
    def __init__(self, path: str, text: str) -> None:
        self._lines = text.split("\n")
        is_markdown = ending(path) in (".md", ".markdown", ".mdx")
        if is_markdown:
            lines, listings = _read_markdown(text)
        else:
            lines, listings = self._lines, _indented_listings(self._lines)
        tokens, is_new, depth = [], True, 0
        for number, line in enumerate(lines, 1):
            if number in listings:
                tokens.append(Token(self._lines[number - 1], number, number))
                is_new = True
                continue
            rest = _QUOTED.sub("", line, count=1)
            if not rest.strip():
                is_new = True
                continue
            quotes = line[: len(line) - len(rest)].count(">")
            rule = _RULE.fullmatch(rest)
            words = [f"\0rule{rule[1]}"] if rule else rest.split()
            if is_new or quotes > depth or _ITEM.match(rest):
                # How far a paragraph is indented says which item or note it belongs to.
                words.insert(0, f"{_BREAK} {quotes} {_indent(rest)}")
                depth = quotes
            tokens += [Token(unicodedata.normalize("NFC", word), number, number) for word in words]
            is_new = bool(rule) or rest.startswith("#")
        super().__init__(tokens)

    def of_symbol(self, name: str, spans: list[Span]) -> list[Token]:
        [(first, last)] = spans
        if _RULE.fullmatch(self._lines[first - 1]):
            first += 1
        if first < last and _RULE.fullmatch(self._lines[first]):
            first += 1
        return super().of_symbol(name, [Span(first + 1, last)])


def _read_markdown(text: str) -> tuple[list[str], set[int]]:
    """Return the lines with bullets and inline code normalized, and which are in listings."""
    from markdown_it import MarkdownIt

    lines = text.split("\n")
    front = _FRONT_MATTER.match(text)
    numbers = set(range(1, front[0].count("\n") + 2)) if front else set()
    for token in MarkdownIt().disable("inline").parse(text):
        start, stop = token.map or (0, 0)
        is_preformatted = token.type == "html_block" and "<pre" in token.content
        if token.type in ("fence", "code_block") or is_preformatted:
            numbers.update(range(start + 1, stop + 1))
        elif token.type == "list_item_open" and token.markup in ("*", "+"):
            lines[start] = lines[start].replace(token.markup, "-", 1)
        elif token.type == "inline" and "`" in token.content:
            block = _INLINE_CODE.sub(_keep_spaces, "\n".join(lines[start:stop]))
            lines[start:stop] = block.split("\n")
    return lines, numbers


def _keep_spaces(code: re.Match[str]) -> str:
    """Spell out the white space in inline code, but for a single space, which wrapping may break."""
    if not code["ticks"]:
        return code[0]
    return _SPACES.sub(lambda run: f"\0{run[1].encode().hex()}\0" if run[1] else run[0], code[0])


def _indented_listings(lines: list[str]) -> set[int]:
    """Return the lines of reST's literal blocks and doctests, and those between fences."""
    numbers, margin, is_fenced, is_doctest = set(), None, False, False
    for number, line in enumerate(lines, 1):
        code = line.strip()
        is_doctest = bool(code) and (is_doctest or code.startswith(">>>"))
        if not code:
            continue
        if margin is not None and _indent(line) <= margin:
            margin = None
        if re.fullmatch(r"```\w*", code):
            is_fenced = not is_fenced
        if is_fenced or is_doctest or margin is not None:
            numbers.add(number)
        elif _STARTS_LISTING.fullmatch(line):
            margin = _indent(line)
    return numbers


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())

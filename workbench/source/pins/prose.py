"""The tokens of a document: the words of its prose, and the lines of its listings."""

import re

from workbench.source.languages.table import ending
from workbench.source.pins.base import Span, Token
from workbench.source.pins.reading import Flat

_BREAK = "\0paragraph"
_QUOTED = re.compile(r"(?: {0,3}> ?)*")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)]|#+)\s|\s*\|")
_RULE = re.compile(r"\s*([-=~^*#+])\1{2,}\s*")
_STARTS_LISTING = re.compile(r"\s*(?:\.\. (?:code|sourcecode|doctest|math|raw).*|(?!\.\. ).*::\s*)")
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n.*?\n\1$", re.DOTALL | re.MULTILINE)


class Prose(Flat):
    def __init__(self, path: str, text: str) -> None:
        self._lines = text.split("\n")
        is_markdown = ending(path) in (".md", ".markdown", ".mdx")
        listings = _markdown_listings(text) if is_markdown else _indented_listings(self._lines)
        tokens, is_new, depth = [], True, 0
        for number, line in enumerate(self._lines, 1):
            if number in listings:
                tokens.append(Token(line, number, number))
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
            tokens += [Token(word, number, number) for word in words]
            is_new = bool(rule) or rest.startswith("#")
        super().__init__(tokens)

    def of_symbol(self, name: str, spans: list[Span]) -> list[Token]:
        [(first, last)] = spans
        if _RULE.fullmatch(self._lines[first - 1]):
            first += 1
        if first < last and _RULE.fullmatch(self._lines[first]):
            first += 1
        return super().of_symbol(name, [Span(first + 1, last)])


def _markdown_listings(text: str) -> set[int]:
    from markdown_it import MarkdownIt

    front = _FRONT_MATTER.match(text)
    numbers = set(range(1, front[0].count("\n") + 2)) if front else set()
    for token in MarkdownIt().disable("inline").parse(text):
        is_preformatted = token.type == "html_block" and "<pre" in token.content
        if token.map and (token.type in ("fence", "code_block") or is_preformatted):
            start, stop = token.map
            numbers.update(range(start + 1, stop + 1))
    return numbers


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

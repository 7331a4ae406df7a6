"""One way to read a file: as lines of text, as prose, or as code."""

import re
from bisect import bisect_left, bisect_right
from typing import Protocol

from workbench.source.languages.table import COMPONENTS, NOTEBOOK, ending, language_of
from workbench.source.pins.base import Span, Token

DOCUMENTS = (".md", ".markdown", ".mdx", ".rst")
_PLAIN_PROSE = re.compile(
    r"(?:^|/)(?:readme|licen[cs]e|notice|copying|changelog)$|\.(?:txt|text|adoc)$", re.I
)
_LISTS = re.compile(r"requirements|constraints|cmakelists|robots", re.I)  # end in .txt all the same


class Reading(Protocol):
    tokens: list[Token]

    def of_symbol(self, name: str, spans: list[Span]) -> list[Token]:
        """Return the tokens of a symbol or section, without its own name."""


class Flat:
    """Tokens with no tree, in which a symbol is all that stands on its lines."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens

    def of_symbol(self, name: str, spans: list[Span]) -> list[Token]:
        found = []
        for first, last in spans:
            start = bisect_left(self.tokens, first, key=lambda token: token.first)
            stop = bisect_right(self.tokens, last, key=lambda token: token.first)
            found += self.tokens[start:stop]
        return found


def as_text(lines: list[str]) -> Flat:
    return Flat([Token(line, number, number) for number, line in enumerate(lines, 1)])


def by_meaning(path: str, text: str) -> Reading | None:
    """Read a file for what it means. None if it is in no known form, or has syntax errors."""
    language = language_of(path)
    if language is None:
        if ending(path) in DOCUMENTS or (_PLAIN_PROSE.search(path) and not _LISTS.search(path)):
            from workbench.source.pins.prose import Prose

            return Prose(path, text)
        return None
    if language.name in ("css", "markup"):
        from workbench.source.pins import web

        return Flat(web.css(path, text) if language.name == "css" else web.markup(text))
    if language.is_outlined:
        from workbench.source.pins.syntax import outlined

        tree = outlined.read(language, text)
        return None if tree and tree.has_errors else tree
    if ending(path) in (*COMPONENTS, NOTEBOOK):
        from workbench.source.pins.embedded import read_component, read_notebook

        return (read_notebook if ending(path) == NOTEBOOK else read_component)(path, text)
    from workbench.source.pins.syntax.tree import read

    return read(language.name, path, text)

"""A language's grammar, and the two halves of its query file."""

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import tree_sitter
from tree_sitter import Node, Query

from workbench.source.languages.outline.macros import blank, blank_macros
from workbench.source.languages.table import Language
from workbench.source.languages.tree import syntax_tree

COMMENTS = (
    "comment",
    "line_comment",
    "block_comment",
    "multiline_comment",
    "documentation_comment",
    "marginalia",
)
_FOLDER = Path(__file__).with_name("queries")
_DIVIDER = "\n; Pins\n"
_INHERITS = "; inherits: "
# Kotlin's grammar takes `annotation class` for an expression, and wants a semicolon or a new line
# after a class's last member.
_KOTLIN_ANNOTATION = re.compile(r"\bannotation(?= class \w+[ \t]*(?:[({<]|$))", re.MULTILINE)
_KOTLIN_ONE_LINER = re.compile(
    r"^((?=[^\n\"/*]*\b(?:class|object|interface)\b)(?=.*\{).*[^\s{;]) (?=\}[) \t]*$)",
    re.MULTILINE,
)


class _Halves(NamedTuple):
    outline: str
    pins: str


def parse_tree(language: Language, source: str) -> Node:
    """Parse a file, first blanking or swapping what its grammar would misread. No byte moves."""
    if language.grammar in ("tree_sitter_c", "tree_sitter_cpp"):
        source = blank_macros(source)
    elif language.name == "kotlin":
        source = _KOTLIN_ANNOTATION.sub(lambda found: blank(found[0]), source)
        source = _KOTLIN_ONE_LINER.sub(r"\1;", source)
    # Several grammars need the last line to end.
    return syntax_tree(_grammar(language), source.removesuffix("\n") + "\n")


@cache
def outline_query(language: Language) -> Query:
    return Query(tree_sitter.Language(_grammar(language)()), _halves(language.name).outline)


@cache
def pin_query(language: Language) -> Query:
    return Query(tree_sitter.Language(_grammar(language)()), _halves(language.name).pins)


def _grammar(language: Language) -> Callable[[], object]:
    grammar: Callable[[], object] = import_module(language.grammar).language
    return grammar


def _halves(name: str) -> _Halves:
    source = (_FOLDER / f"{name}.scm").read_text(encoding="utf-8")
    outline, _, pins = source.partition(_DIVIDER)
    if not source.startswith(_INHERITS):
        return _Halves(outline, pins)
    base = _halves(source.partition("\n")[0].removeprefix(_INHERITS))
    return _Halves(outline + base.outline, pins + base.pins)

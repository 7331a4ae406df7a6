"""Finds the members, components, directives and pipes that an Angular template uses.

What a template uses counts as used by its class.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from workbench.source.languages.base import CONVENTION, REFERENCES, Edge, Links, Project
from workbench.source.languages.javascript import terms as t
from workbench.source.languages.javascript.configs import join
from workbench.source.languages.javascript.terms import Term, Use
from workbench.source.languages.tags import ATTRIBUTES, COMMENT, attributes, closing_bracket

PIPE = "|"  # before the name of a pipe, which is kept among the selectors
_TOKEN = re.compile(
    rf"{COMMENT}|\{{\{{(?P<output>.*?)(?:\}}\}}|\Z)|@let\s(?P<let>[^;]*+)"
    r"|(?P<block>@(?:if|else if|for|switch|case|defer)\s*+\()"
    rf"|<(?P<element>[a-zA-Z][\w:-]*+)(?P<attributes>{ATTRIBUTES})",
    re.DOTALL,
)
_NAMES = re.compile(
    r"""'[^']*+'?|"[^"]*+"?|(?<!\|)\|\s*+(?P<pipe>\w++)|[{,]\s*+[\w$]++\s*+:"""
    r"|(?P<link>\.)?(?P<chain>[a-zA-Z_$][\w$]*+(?:(?:\(\))?[?!]?\.[\w$]++)*+)(?P<call>\s*+\()?"
)
_LOCAL = re.compile(r"(?:\blet[\s-]++|\bas\s++|\s#|@for\s*+\(\s*+)([\w$]++)")
_SELECTOR_PART = re.compile(r"\[([\w-]+)[^\]]*\]|^([\w-]+)")


class Template(NamedTuple):
    symbol: str  # of the component's class
    term: Term  # the same
    line: int
    url: str  # if it is in a file of its own
    text: str  # if it is not


class Templates:
    def __init__(self, project: Project) -> None:
        self._project = project

    def link(self, links: Links, template: Template) -> list[Use]:
        """Link the components, directives and pipes of a template, and return its other uses."""
        file = join(posixpath.dirname(links.path), template.url)
        is_listed = template.url and file in self._project.files
        source = (self._project.read(file) or "") if is_listed else template.text
        local = set(_LOCAL.findall(source))
        uses: list[Use] = []
        at, done = template.line, 0
        for offset, marks, code in _bindings(source):
            if not template.url:
                at, done = at + source.count("\n", done, offset), offset
            for found in _NAMES.finditer(code):
                if found["pipe"]:
                    marks.add(PIPE + found["pipe"])
                elif found["chain"]:
                    uses += _uses(found, template, local, at)
            self._link_selected(links, marks, template.symbol, at)
        return uses

    def _link_selected(self, links: Links, marks: set[str], owner: str, at: int) -> None:
        for mark in sorted(marks):
            by_selector = defaultdict(list)
            for needed, path, symbol in self._selectors.get(mark, ()):
                if needed <= marks:
                    by_selector[needed].append((path, symbol))
            for (path, symbol), *rivals in by_selector.values():
                if rivals:  # which one is in scope, only Angular's modules say
                    for _, name in [(path, symbol), *rivals]:
                        links.add_unresolved(name, at)
                else:
                    links.add(Edge(REFERENCES, "template", owner, path, symbol, at, CONVENTION))

    @cached_property
    def _selectors(self) -> dict[str, list[tuple[frozenset[str], str, str]]]:
        """Each selector's parts, file and class, under one of those parts."""
        found = defaultdict(list)
        for path in self._project.sources("javascript"):
            for selector, symbol in (self._project.surface(path) or {}).get(t.SELECTORS, ()):
                plain = re.sub(r":not\([^()]*\)", "", selector)
                needed = {f"[{key}]" if key else tag for key, tag in _SELECTOR_PART.findall(plain)}
                if needed := {selector} if selector.startswith(PIPE) else needed:
                    found[min(needed)].append((frozenset(needed), path, symbol))
        return found


def _bindings(source: str) -> Iterator[tuple[int, set[str], str]]:
    """Yield the offset of each tag or block, what a selector may match in it, and its expressions."""
    position = 0
    while token := _TOKEN.search(source, position):
        position = token.end()
        if token["block"]:
            position = closing_bracket(source, token.end() - 1)
            yield token.start(), set(), source[token.end() : position]
        elif token["element"]:
            marks, codes = {token["element"]}, list[str]()
            for key, value, _ in attributes(source, *token.span("attributes")):
                marks.add(f"[{key.strip('[]()*')}]")
                codes += [value] if key[0] in "[(*" else re.findall(r"\{\{([^{}]*)", value)
            yield token.start(), marks, "; ".join(codes)
        elif code := token["output"] or token["let"]:
            yield token.start(), set(), code


def _uses(found: re.Match[str], template: Template, local: set[str], at: int) -> Iterator[Use]:
    """Yield a use for each step of `cart.lines().total(...)`, which starts at the component."""
    steps = re.split(
        r"[?!]?\.", found["chain"].removeprefix("this.") + ("()" if found["call"] else "")
    )
    is_member = not found["link"] and steps[0].removesuffix("()") not in local
    term: Term = (t.TYPE, template.term, ()) if is_member else None
    for step in steps[:8]:
        name = step.removesuffix("()")
        term = term and (t.MEMBER, term, name)
        if name == step:
            yield "template", template.symbol, at, term, ""
        elif name != "$any":
            yield "call", template.symbol, at, term, name
            term = term and (t.CALL, term, (), ())

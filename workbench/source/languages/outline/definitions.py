"""Turn the matches of an outline query into definitions with qualified names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node, QueryCursor

from workbench.source.languages.outline.grammar import COMMENTS, outline_query
from workbench.source.languages.table import Language
from workbench.source.languages.tree import end_line, line, parts, text

SCOPE = "scope"  # the kind of what qualifies its members and is no symbol, as Rust's `impl`
FUNCTIONS = ("function", "method", "constructor")
_VALUES = ("variable", "constant", "property", "field")
_NAMESPACES = ("module", "namespace", "variable")  # their functions are no methods
_GENERICS = re.compile(r"(?<=\w)\s*<[^<>]*>")
_SEPARATOR = re.compile(r"\s*(?:::|[.:])\s*(?=[\w~\"`\[])")
_LONGEST_NAME = 150


class Match(NamedTuple):
    pattern: int
    captures: dict[str, list[Node]]
    settings: dict[str, str | None]  # from `#set!`


@dataclass
class Definition:
    name: str
    kind: str
    nodes: list[Node]  # in order: its attributes, the definition itself, and its here-documents
    name_node: Node | None
    members: range  # the bytes in which what is defined belongs to it
    is_declaration: bool = False  # it has no body, which may stand elsewhere
    is_global: bool = False  # its name is whole, wherever it stands

    @property
    def extent(self) -> range:
        return range(self.nodes[0].start_byte, self.nodes[-1].end_byte)

    @property
    def line(self) -> int:
        return line(self.nodes[0])

    @property
    def end_line(self) -> int:
        return end_line(self.nodes[-1])


class Matches:
    """What a language's outline query finds in one syntax tree."""

    def __init__(self, language: Language, root: Node) -> None:
        query = outline_query(language)
        self._by_capture: dict[str, list[Match]] = defaultdict(list)
        for pattern, captures in QueryCursor(query).matches(root):
            match = Match(pattern, captures, query.pattern_settings(pattern))
            for name in captures:
                self._by_capture[name].append(match)
        self._attached, self._wrappers = set(self.nodes("attached")), set(self.nodes("wrapper"))
        self._trailing: dict[int, list[Node]] = defaultdict(list)
        for node in self.nodes("trailing"):
            self._trailing[line(node)].append(node)

    def nodes(self, capture: str) -> list[Node]:
        found = self._by_capture.get(capture, ())
        return [node for match in found for node in match.captures[capture]]

    def of_family(self, family: str) -> Iterator[tuple[str, Node, Match]]:
        """Yield the kind, node and match of each capture that is named `family.kind`."""
        for capture, matches in self._by_capture.items():
            if capture.startswith(f"{family}."):
                kind = capture.partition(".")[2]
                yield from ((kind, match.captures[capture][0], match) for match in matches)

    def definitions(self) -> list[Definition]:
        """Return the definitions and scopes, each before those that it holds."""
        found = [
            (kind, node, match, family == "declaration")
            for family in ("definition", "declaration")
            for kind, node, match in self.of_family(family)
        ]
        first_pattern: dict[Node, int] = {}
        unqualified = []
        for kind, node, match, is_declaration in sorted(found, key=lambda one: one[2].pattern):
            # One declaration of C has a definition for each of its declarators.
            is_shared = "declarator" in match.captures and node.type != "function_definition"
            subject = match.captures["declarator"][0] if is_shared else node
            if first_pattern.setdefault(subject, match.pattern) == match.pattern:
                unqualified.append(self._definition(kind, node, match, is_declaration))
        unqualified.sort(key=lambda one: (one.extent.start, -one.extent.stop, one.name))
        qualified = list(_qualify([one for one in unqualified if one.name]))
        defined = {one.name for one in qualified if not one.is_declaration and one.kind != SCOPE}
        return [one for one in qualified if not (one.is_declaration and one.name in defined)]

    def _definition(self, kind: str, node: Node, match: Match, is_declaration: bool) -> Definition:
        names = sorted(match.captures.get("name", ()), key=lambda name: name.start_byte)
        if not names and "prefix" not in match.settings:
            names = node.children_by_field_name("name")[:1]
        holder: Node | None = node
        if declarators := match.captures.get("declarator"):
            name_node, is_function = _declared(declarators[0])
            names, holder = [name_node], node.child_by_field_name("body")
            if is_function and kind in _VALUES:
                kind = "function"
        name = (match.settings.get("prefix") or "") + ".".join(map(_spelling, names))
        return Definition(
            name=name[:_LONGEST_NAME],
            kind=kind,
            nodes=self._with_neighbours(node),
            name_node=names[-1] if names else None,
            members=range(holder.start_byte, holder.end_byte) if holder else range(0),
            is_declaration=is_declaration,
            is_global="global" in match.settings,
        )

    def _with_neighbours(self, node: Node) -> list[Node]:
        while node.parent and node.parent in self._wrappers:
            node = node.parent
        nodes = [node]
        above = node.prev_sibling if self._attached else None
        while above and (above in self._attached or above.type in COMMENTS):
            if above in self._attached:
                nodes.insert(0, above)
            above = above.prev_sibling
        while (below := self._trailing.get(end_line(nodes[-1]))) and (
            below[-1].end_byte > nodes[-1].end_byte
        ):
            nodes += below
        return nodes


def _qualify(definitions: list[Definition]) -> Iterator[Definition]:
    """Put the names of what holds them before those of definitions, and drop local variables."""
    around: list[Definition] = []
    for one in definitions:
        while around and around[-1].extent.stop < one.extent.stop:
            around.pop()
        holders = (
            other
            for other in reversed(around)
            if other.extent != one.extent and one.extent.start in other.members
        )
        if not one.is_global and (holder := next(holders, None)):
            is_local = holder.kind in FUNCTIONS or holder.kind in _VALUES
            if is_local and (one.kind in _VALUES or one.is_declaration):
                continue
            one.name = f"{holder.name}.{one.name}"
            if one.kind == "function" and not is_local and holder.kind not in _NAMESPACES:
                one.kind = "method"
        around.append(one)
        yield one


def _declared(declarator: Node) -> tuple[Node, bool]:
    """Return the name within a declarator of C or C++, and whether it names a function."""
    is_function = False
    while declarator.type.endswith("_declarator") and (inner := parts(declarator)):
        if declarator.type not in ("parenthesized_declarator", "attributed_declarator"):
            is_function = declarator.type == "function_declarator"
        unnamed = inner[0] if declarator.type == "attributed_declarator" else inner[-1]
        declarator = declarator.child_by_field_name("declarator") or unnamed
    return declarator, is_function or bool(re.search(r"\boperator\b", text(declarator)))


def _spelling(name: Node) -> str:
    """Return a name with dots between its parts, and without quotes or type arguments."""
    written = " ".join(text(name)[: 4 * _LONGEST_NAME].split())
    qualifier, *operator = re.split(r"(?=\boperator\b)", written, maxsplit=1)
    count = 1
    while count:
        qualifier, count = _GENERICS.subn("", qualifier)
    if operator:
        # A conversion's node has its parameters too, and `operator ==` is `operator==`.
        symbol = re.sub(r"(?<!operator)\(.*", "", re.sub(r" (?=\W)|(?<=\W) ", "", operator[0]))
        return qualifier.replace("::", ".") + symbol.replace("::", " ").replace("...", "")
    return re.sub(r"[\"`]", "", _SEPARATOR.sub(".", qualifier)).lstrip(".")

"""A parsed file's tokens, and which of them belong to a symbol."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator
from importlib import import_module

from tree_sitter import Node

from workbench.source.languages.tree import line, text
from workbench.source.pins.base import CLOSE, CODE, DIRECTIVE, OWN_NAME, WORD, Span, Token
from workbench.source.pins.syntax.bindings import is_bound, scope_of
from workbench.source.pins.syntax.walk import Walk

_DEFINES = re.compile(r"declarat|definition|signature|_spec|_elem|assignment|pair|enum_|parameter")
_OF_FILE = re.compile(r"#!|#.*coding[:=]")
_NAME_FIELDS = ("name", "left", "key", "property", "pattern")
_SELECTORS = (".", "?.", "->", "?->", "::")
_LABELLED = ("keyword_argument", "argument", "pair", "jsx_attribute")


def read(language: str, path: str, source: str) -> "Tree | None":
    """Read code. Return None if it has syntax errors, or is nested too deeply to walk."""
    walk: Walk = import_module(f"{__package__}.{language}").Rules(source)
    root = walk.parse(path, source)
    if root.has_error:
        return None
    walk.source = b" " * root.start_byte + (root.text or b"")  # the parser may have patched it
    try:
        walk.branch(root)
    except RecursionError:
        return None
    return Tree(walk, root)


class Tree:
    def __init__(self, walk: Walk, root: Node) -> None:
        self._walk, self._root = walk, root
        self.tokens = walk.tokens

    def of_symbol(self, name: str, spans: list[Span]) -> list[Token]:
        """Return the tokens of a symbol's nodes. One that a comment declares has none."""
        found: dict[int, Token] = {}
        scopes = set()
        for span in spans:
            for definition, named_at in self._definitions(name, span):
                scopes.add(scope_of(definition))
                extent = self._extent(definition, span)
                found |= {at: self.tokens[at] for at in extent if at not in found}
                for at in (*named_at, *self._self_references(name, definition)):
                    found[at] = self.tokens[at]._replace(text=OWN_NAME)
        found |= self._rebindings(name, scopes, found)
        return [found[at] for at in sorted(found)]

    def _rebindings(self, name: str, scopes: set[Node], own: Container[int]) -> dict[int, Token]:
        """Return the tokens of the other statements that give a symbol a value in its scope."""
        found: dict[int, Token] = {}
        owner, _, short = name.rpartition(".")
        for use, node in self._walk.names.get(short, ()):
            if use in own or not is_bound(node) or (scope := scope_of(node)) not in scopes:
                continue
            if owner and scope == self._root:  # a method that is declared outside its type
                continue
            statement = self._member(node, Span(line(node), line(node)))
            if statement is None:
                continue
            for at in (*self._walk.extents[statement.id], *self._conditions(statement, scope)):
                found.setdefault(at, self.tokens[at])
            for at in (use, *self._self_references(short, statement)):
                found[at] = self.tokens[at]._replace(text=OWN_NAME)
        return found

    def _conditions(self, node: Node, scope: Node) -> Iterator[int]:
        """Yield the tokens of the `if`s, loops and so on around a node, without their bodies."""
        while (parent := node.parent) and parent != scope:
            if not self._walk.is_list(parent):
                yield from self._outside_lists(parent)
            elif label := parent.child_by_field_name("value"):  # of a `case`
                yield from self._walk.extents[label.id]
            node = parent

    def _outside_lists(self, node: Node) -> set[int]:
        found, todo = set(self._walk.extents.get(node.id, ())), [node]
        while todo:
            child = todo.pop()
            if self._walk.is_list(child):
                found.difference_update(self._walk.extents.get(child.id, ()))
            else:
                todo += child.named_children
        return {at for at in found if self.tokens[at].kind != WORD}

    def _uses(self, name: str, span: Span) -> list[tuple[int, Node]]:
        """Return the tokens on some lines that spell the last part of a name, with their nodes."""
        short = name.rpartition(".")[2]
        found = []
        for spelling in (short, f"${short}"):
            uses = self._walk.names.get(spelling, [])
            start = bisect_left(uses, span.first, key=lambda use: self.tokens[use[0]].first)
            stop = bisect_left(uses, span.last + 1, key=lambda use: self.tokens[use[0]].first)
            found += uses[start:stop]
        return sorted(found, key=lambda use: use[0])

    def _definitions(self, name: str, span: Span) -> list[tuple[Node, list[int]]]:
        """Return the nodes that define a symbol, each with the token that names it.

        Where several on one line might, all of them count.
        """
        declared: dict[Node, list[int]] = {}
        mentioned: dict[Node, list[int]] = {}
        for at, node in self._uses(name, span):
            if member := self._member(node, span):
                is_direct = member == self._member(node, Span(line(node), line(node)))
                if is_direct and _is_declared(node):
                    declared.setdefault(member, [at])
                else:
                    mentioned.setdefault(member, [at] if is_direct else [])
        if declared or mentioned:
            return list((declared or mentioned).items())
        # It has no name in the code, as a default export has none.
        return [(node, []) for node in self._members_on(span)]

    def _member(self, node: Node, span: Span) -> Node | None:
        """Return the smallest statement or member around a node that covers some lines."""
        while parent := node.parent:
            if self._walk.is_list(parent) and (extent := self._walk.extents.get(node.id)):
                starts_above = line(self._walk.first_node(node)) <= span.first
                if starts_above and self.tokens[extent[-1]].last >= span.last:
                    return node
            node = parent
        return None

    def _members_on(self, span: Span) -> list[Node]:
        """Return the outermost nodes that lie within some lines, or else those that start there."""
        found, todo = [], self._root.named_children
        while todo:
            node = todo.pop()
            extent = self._walk.extents.get(node.id)
            if extent and line(node) <= span.last and self.tokens[extent[-1]].last >= span.first:
                if line(node) >= span.first:
                    found.append(node)
                else:
                    todo += node.named_children
        return found

    def _extent(self, definition: Node, span: Span) -> list[int]:
        """Return a definition's tokens, with directives above it and comments beside its end."""
        tokens, own = self.tokens, self._walk.extents[definition.id]
        start = self._walk.extents[self._walk.first_node(definition).id].start
        above, top = [], tokens[start].first
        for at in range(start - 1, -1, -1):
            token = tokens[at]
            if token.kind == CLOSE and token.last < top - 1:
                continue
            if token.kind not in (WORD, DIRECTIVE) or token.last < top - 2:
                break
            top = token.first
            if token.kind == DIRECTIVE and self._starts_line(at) and not _OF_FILE.match(token.text):
                above.append(at)
        last, stop = max(tokens[own[-1]].last, span.last), own.stop
        while stop < len(tokens) and tokens[stop].kind != CODE and tokens[stop].first <= last:
            stop += 1
        beside = [at for at in range(own.stop, stop) if tokens[at].kind in (WORD, DIRECTIVE)]
        # A Python block takes in the comments below it.
        inside = [at for at in range(start, own.stop) if tokens[at].first <= last]
        return [*above, *inside, *beside]

    def _starts_line(self, at: int) -> bool:
        return at == 1 or self.tokens[at - 1].last < self.tokens[at].first

    def _self_references(self, name: str, definition: Node) -> list[int]:
        """Return the tokens by which a definition refers to itself."""
        own = self._walk.extents[definition.id]
        owner = name.rpartition(".")[0].rpartition(".")[2]
        span = Span(self.tokens[own[0]].first, self.tokens[own[-1]].last)
        found = []
        for at, node in self._uses(name, span):
            if at not in own or node.type.endswith(("_fragment", "variable_name")):
                continue
            if self.tokens[at - 1].text in _SELECTORS:
                receiver = self._receiver(node)
                is_own = bool(owner) and (
                    receiver == owner or self._walk.is_self(receiver, definition)
                )
            else:
                is_own = (not owner or self._walk.CALLS_METHODS_BARE) and not _is_label(node)
            if is_own:
                found.append(at)
        return found

    @staticmethod
    def _receiver(member: Node) -> str:
        return text(member.parent.child(0)) if member.parent else ""


def _is_declared(name: Node) -> bool:
    parent = name.parent
    if parent is None or not _DEFINES.search(parent.type):
        return False
    return any(name in parent.children_by_field_name(field) for field in _NAME_FIELDS)


def _is_label(name: Node) -> bool:
    """Whether a name is that of a key, a parameter or an argument, which others rely on."""
    parent = name.parent
    if parent is None or "property_identifier" in name.type or name.type == "field_identifier":
        return True
    is_named = parent.type in _LABELLED and parent.child_by_field_name("name") == name
    return is_named or "parameter" in parent.type

"""The walk that turns a syntax tree into tokens. Each language's rules are a subclass.

Every inner node gives a mark at each of its ends. The marks hold the structure, so commas,
semicolons and grouping brackets can be left out.
"""

import re
from collections.abc import Iterable, Mapping
from typing import ClassVar

from tree_sitter import Node

from workbench.source.languages.tree import end_line, line, parts, text
from workbench.source.pins.base import CLOSE, DIRECTIVE, OPEN, Token, comment_words
from workbench.source.pins.syntax.literals import number, unescape

Piece = Token | Node  # of a string: its text, or code within it

_DIRECTIVE = re.compile(
    r"#!|//(?:go:|line |export |extern )|//\s*\+build|///\s*<|//#|#.*\bcoding[:=]"
    r"|.*#\s*(?:type:|noqa|nosec|pragma\b|(?:fmt|pylint|mypy|pyright|ruff|isort|flake8|cython):)"
    r"|[/*#\s]*(?:@ts-|@flow|@jsx|[@#]__\w+__|eslint[- ]|prettier-ignore|biome-ignore|tslint:"
    r"|(?:istanbul|c8|v8) ignore|webpack[A-Z]|@vite-|nolint|lint:|NOSONAR|NOPMD|CHECKSTYLE"
    r"|noinspection|phpcs:|@phpstan-ignore|@psalm-suppress|@codeCoverageIgnore)"
)
_COMMENTS = ("comment", "line_comment", "block_comment", "html_comment")
_LOOPS = ("for_statement", "for_clause")  # where a semicolon says which part is which


class Walk:
    LISTS: ClassVar[tuple[str, ...]] = ()  # nodes whose children are statements or members
    NUMBERS: ClassVar[tuple[str, ...]] = ()
    STRINGS: ClassVar[tuple[str, ...]] = ()  # made of quotes, text, escapes and code
    VERBATIM: ClassVar[tuple[str, ...]] = ()  # count as their text
    UNBRACKETED: ClassVar[tuple[str, ...]] = ()  # whose own round brackets are optional
    ALIASES: ClassVar[Mapping[str, str]] = {}  # two types of node that mean the same
    SELVES: ClassVar[tuple[str, ...]] = ("this",)  # what a method calls itself on
    CALLS_METHODS_BARE: ClassVar[bool] = False

    def __init__(self, source: str) -> None:
        self.source = source.encode()
        self.tokens: list[Token] = []
        self.extents: dict[int, range] = {}  # the tokens of each node, by its id
        self.names: dict[str, list[tuple[int, Node]]] = {}  # each with the number of its token
        self._line = 1  # on which the latest code ended

    def parse(self, path: str, source: str) -> Node:
        raise NotImplementedError

    def rewrite(self, node: Node, parent: Node) -> bool:
        """Give the tokens of a node that has a rule of its own, and return whether it has."""
        return False

    def keeps_comma(self, parent: Node) -> bool:
        return False

    def is_list(self, node: Node) -> bool:
        return node.type in self.LISTS

    def is_self(self, receiver: str, definition: Node) -> bool:
        return receiver in self.SELVES

    def first_node(self, definition: Node) -> Node:
        """Return the earliest sibling that is part of a definition's meaning."""
        while (above := definition.prev_named_sibling) and above.type == "decorator":
            definition = above
        return definition

    def visit(self, node: Node, parent: Node) -> None:
        kind, start = node.type, len(self.tokens)
        if kind in _COMMENTS:
            self.comment(node)
            return
        if not node.is_named and not node.child_count:
            self._punctuation(node, parent)
            return
        if self.rewrite(node, parent):
            pass
        elif kind in self.NUMBERS:
            self.emit(number(text(node)), node)
        elif kind in self.STRINGS:
            self.string(self._pieces(node), node)
        elif kind in self.VERBATIM or not node.child_count:
            self.name(text(node), node)
        elif kind in ("parenthesized_expression", "parenthesized_type"):
            self.unwrap(node)
        elif kind != "empty_statement" or not self.is_list(parent):
            self.branch(node)
        self.extents[node.id] = range(start, len(self.tokens))

    def branch(self, node: Node, label: str = "") -> None:
        """Give a node's children between its two marks."""
        label = self.open(node, label)
        end, follows_else = node.start_byte, False
        for child in node.children:
            if child.start_byte > end:
                self._hidden(end, child.start_byte, child)
            if follows_else and child.type not in _COMMENTS:
                # Some grammars have no node that tells this branch from the other.
                self.open(child, "else")
                self.visit(child, node)
                self.close("else")
                follows_else = False
            else:
                self.visit(child, node)
                follows_else |= child.type == "else" and node.type == "if_statement"
            end = child.end_byte
        if node.end_byte > end:
            self._hidden(end, node.end_byte, node)
        self.close(label)

    def open(self, node: Node, label: str = "") -> str:
        label = label or self.ALIASES.get(node.type, node.type)
        if self.is_list(node):
            label = f"list {label}"
        first = line(node)
        self.tokens.append(Token(f"\0({label}", first, first, OPEN))
        return label

    def close(self, label: str) -> None:
        self.tokens.append(Token(f"\0){label}", self._line, self._line, CLOSE))

    def unwrap(self, node: Node, dropped: tuple[str, ...] = ("(", ")")) -> None:
        """Give what a node holds, as if the node were not there."""
        for child in node.children:
            if child.type not in dropped:
                self.visit(child, node)
        self._line = end_line(node)

    def emit(self, value: str, node: Node) -> None:
        self._line = end_line(node)
        self.tokens.append(Token(value, line(node), self._line))

    def name(self, value: str, node: Node) -> None:
        self.names.setdefault(value, []).append((len(self.tokens), node))
        self.emit(value, node)

    def comment(self, node: Node) -> None:
        words = text(node)
        if _DIRECTIVE.match(words):
            # A formatter adds a space after the `#`. Go's directives are none with such a space.
            spaced = " ".join(re.sub("^#(?!!)", "# ", words).split())
            self.tokens.append(Token(spaced, line(node), end_line(node), DIRECTIVE))
        else:
            self.tokens += comment_words(words, line(node))

    def string(self, pieces: Iterable[Piece], node: Node, label: str = "string") -> None:
        """Give the value of a string, however it was split into pieces."""
        label = self.open(node, label)
        self.join(pieces, node)
        self._line = end_line(node)
        self.close(label)

    def join(self, pieces: Iterable[Piece], node: Node) -> None:
        """Give one token for each stretch of text, and the tokens of the code between them."""
        stretch: list[Token] = []
        comments, start = [], len(self.tokens)
        for piece in [*pieces, None]:
            if isinstance(piece, Token):
                stretch.append(piece)
            elif piece and piece.type in _COMMENTS:
                comments.append(piece)
            else:
                if value := "".join(one.text for one in stretch):
                    self.tokens.append(Token(f'"{value}', stretch[0].first, stretch[-1].last))
                stretch = []
                if piece:
                    self.visit(piece, node)
        if len(self.tokens) == start:
            self.emit('"', node)
        for comment in comments:
            self.comment(comment)

    def _pieces(self, node: Node) -> Iterable[Piece]:
        for child in node.children:
            if child.type == "escape_sequence":
                yield piece(unescape(text(child)), child)
            elif child.type.endswith(("_fragment", "_content")):
                yield piece(text(child), child)
            elif text(child) not in ('"', "'"):
                yield child

    def _punctuation(self, node: Node, parent: Node) -> None:
        kind = node.type
        if kind == ",":
            before = node.prev_sibling
            while before and before.type in _COMMENTS:
                before = before.prev_sibling
            is_hole = before is not None and before.type in (",", "[", "(")
            counts = is_hole or self.keeps_comma(parent)
        elif kind == ";":
            counts = parent.type in _LOOPS
        else:
            counts = kind not in ("(", ")") or parent.type not in self.UNBRACKETED
        if value := " ".join(text(node).split()):
            if counts:
                self.emit(value, node)
            self._line = end_line(node)

    def _hidden(self, start: int, stop: int, near: Node) -> None:
        """Give text that the grammar put in no node, so that none goes unseen."""
        if hidden := self.source[start:stop].replace(b"\\\n", b"").strip(b" \t\n\f;"):
            at = line(near)
            self.tokens.append(Token(hidden.decode(errors="replace"), at, at))


def piece(value: str, node: Node) -> Token:
    return Token(value, line(node), end_line(node))


def only_part(node: Node) -> Node | None:
    """Return a node's named child, if it has exactly one."""
    found = parts(node)
    return found[0] if len(found) == 1 else None

"""What counts in the languages that are read in outline. Each one's query file has its rules."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container

from tree_sitter import Node, QueryCursor

from workbench.source.languages.outline.definitions import FUNCTIONS, SCOPE, Definition, Matches
from workbench.source.languages.outline.grammar import COMMENTS, parse_tree, pin_query
from workbench.source.languages.table import Language
from workbench.source.languages.tree import end_line, line, parts, text
from workbench.source.pins.base import CODE, DIRECTIVE, Span, Token, comment_words
from workbench.source.pins.syntax.literals import number
from workbench.source.pins.syntax.tree import Tree
from workbench.source.pins.syntax.walk import Walk

_MARKERS = re.compile(r"^[ \t]*(?:--+|/[/*]!)", re.MULTILINE)  # beyond those of `comment_words`
_LEADING_ZERO = re.compile(r"0[0-9_]")  # octal in some of these languages, and not in others


def read(language: Language, source: str) -> "OutlinedTree | None":
    """Read code, even with syntax errors. Return None if it is nested too deeply to walk."""
    root = parse_tree(language, source)
    walk = Rules(source, QueryCursor(pin_query(language)).captures(root))
    try:
        walk.file(root)
    except RecursionError:
        return None
    return OutlinedTree(walk, root, Matches(language, root).definitions())


class Rules(Walk):
    SELVES = ("this", "self", "Self")
    CALLS_METHODS_BARE = True

    def __init__(self, source: str, captures: dict[str, list[Node]]) -> None:
        super().__init__(source)
        self.blanked: set[int] = set()  # the tokens of text that the grammar was not shown
        self._line_ends = [found.start() for found in re.finditer(b"\n", self.source)]
        self._marked: dict[str, set[Node]] = defaultdict(set)
        self._marked.update((name, set(nodes)) for name, nodes in captures.items())

    def file(self, root: Node) -> None:
        """Give the tokens of a whole file, with what was blanked at its two ends."""
        label, end = self.open(root), 0
        for child in root.children:
            self._hidden(end, child.start_byte, child)
            self.visit(child, root)
            end = child.end_byte
        self._hidden(end, len(self.source), root)
        self.close(label)

    def is_list(self, node: Node) -> bool:
        return node in self._marked["list"]

    def visit(self, node: Node, parent: Node) -> None:
        marked, start = self._marked, len(self.tokens)
        if node.type in COMMENTS or node in marked["prose"]:
            self.comment(node)
        elif node in marked["optional"] or (node.type == "," and self._is_trailing(node, parent)):
            pass
        elif node in marked["breaks"] and self._starts_statement(node):
            self.emit(f"\n{text(node)}", node)
        elif node in marked["quoted"]:
            self.emit(f'"{_unquoted(text(node))}', node)
        elif node in marked["text"]:
            self.name(text(node), node)
        elif node in marked["number"] and not _LEADING_ZERO.match(text(node)):
            self.emit(number(text(node)), node)
        elif (
            node in marked["brackets"] and self.source[node.start_byte : node.end_byte] == node.text
        ):
            self.unwrap(node, dropped=("(", ")", "{", "}"))
        elif node.child_count:
            self.branch(node)
        elif value := text(node).strip():
            self.name(value.lower() if node in marked["caseless"] else value, node)
        self.extents[node.id] = range(start, len(self.tokens))

    def comment(self, node: Node) -> None:
        words = text(node)
        if node in self._marked["directive"] or (words.startswith("#!") and line(node) == 1):
            spaced = " ".join(words.split())
            self.tokens.append(Token(spaced, line(node), end_line(node), DIRECTIVE))
        else:
            self.tokens += comment_words(_MARKERS.sub("", words.rstrip()), line(node))

    def _hidden(self, start: int, stop: int, near: Node) -> None:
        count = len(self.tokens)
        super()._hidden(start, stop, near)
        if len(self.tokens) > count:
            self.blanked.add(count)
            # It stands on its own lines, so that a pin on those lines covers it.
            gap = self.source[start:stop]
            above = bisect_left(self._line_ends, start) + 1
            first = above + gap.count(b"\n", 0, len(gap) - len(gap.lstrip()))
            words = " ".join(self.tokens[count].text.split())
            self.tokens[count] = Token(words, first, above + gap.rstrip().count(b"\n"))

    def _starts_statement(self, token: Node) -> bool:
        """Whether a token starts a line outside round and square brackets, where lines run on."""
        if not token.prev_sibling or end_line(token.prev_sibling) == line(token):
            return False
        around = token.parent
        while around and not self.is_list(around):
            if around.children[0].type in ("(", "["):
                return False
            around = around.parent
        return True

    def _is_trailing(self, comma: Node, parent: Node) -> bool:
        """Whether a comma only ends a list. That of `(x,)` makes a tuple."""
        after = comma.next_sibling
        while after and after.type in COMMENTS:
            after = after.next_sibling
        if after and not (after.end_byte - after.start_byte == 1 and text(after) in ")]}>"):
            return False
        if parent not in self._marked["tuple"] or text(after) != ")":
            return True
        return len(parts(parent)) > 1 and sum(one.type == "," for one in parent.children) > 1


class OutlinedTree(Tree):
    """A tree whose symbols are the nodes that the outline query captured."""

    def __init__(self, walk: Rules, root: Node, definitions: list[Definition]) -> None:
        super().__init__(walk, root)
        self.has_errors, self._blanked = root.has_error, walk.blanked
        self._by_place: dict[tuple[str, Span], list[Definition]] = defaultdict(list)
        self._functions = {one.name for one in definitions if one.kind in FUNCTIONS}
        for one in definitions:
            if one.kind != SCOPE:
                self._by_place[one.name, Span(one.line, one.end_line)].append(one)

    def is_sound(self, name: str, spans: list[Span]) -> bool:
        """Whether a symbol was parsed without error, whatever the rest of its file holds."""
        found = [self._by_place[name, span] for span in spans]
        nodes = (node for some in found for one in some for node in one.nodes)
        return all(found) and not any(node.has_error for node in nodes)

    def _extent(self, definition: Node, span: Span) -> list[int]:
        """Add the macro that stands before a definition, as in `EXPORT int open()`."""
        before = self._walk.extents[definition.id].start - 1
        is_own = before in self._blanked and self.tokens[before].last >= span.first - 1
        extent = super()._extent(definition, span)
        return [before, *extent] if is_own else extent

    def _definitions(self, name: str, span: Span) -> list[tuple[Node, list[int]]]:
        return [
            (node, self._name_token(one))
            for one in self._by_place[name, span]
            for node in one.nodes
            if self._walk.extents.get(node.id)
        ]

    def _name_token(self, definition: Definition) -> list[int]:
        extent = self._walk.extents.get(definition.name_node.id, ()) if definition.name_node else ()
        return [at for at in extent if self.tokens[at].kind == CODE][-1:]

    def _rebindings(self, name: str, scopes: set[Node], own: Container[int]) -> dict[int, Token]:
        return {}  # the query makes each binding a span of the symbol

    def _self_references(self, name: str, definition: Node) -> list[int]:
        found = super()._self_references(name, definition)
        if name not in self._functions:
            return found
        # A variable is often named like its function, so only a call is taken to mean the function.
        return [at for at in found if self._next_code(at) == "("]

    def _next_code(self, at: int) -> str:
        following = (self.tokens[later] for later in range(at + 1, len(self.tokens)))
        return next((token.text for token in following if token.kind == CODE), "")


def _unquoted(literal: str) -> str:
    """Return what stands between a string's quotes, with no escape before either kind of quote."""
    if literal[:1] not in "'\"" or literal[0] in re.sub(r"\\.", "", literal[1:-1]):
        return f"\0{literal}"  # it is of another form, or several strings in a row
    return re.sub(r"\\(['\"])|(\\.)", lambda found: found[1] or found[2], literal[1:-1])

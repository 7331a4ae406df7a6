"""One pass over a syntax tree. The handlers of its nodes are in the modules beside this one."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from workbench.source.languages.export_names import DEFAULT
from workbench.source.languages.javascript import jsdoc
from workbench.source.languages.javascript import terms as t
from workbench.source.languages.javascript.recorder import Recorder
from workbench.source.languages.javascript.scopes import Scope
from workbench.source.languages.javascript.terms import Term
from workbench.source.languages.tree import end_line, line, text

# Deeper nodes are read later, as if nothing were known of their value. That bounds both the stack
# and the depth of terms.
_DEPTH = 80
FUNCTIONS = {"arrow_function", "function_expression", "generator_function"}


class Hint(NamedTuple):
    """What the surroundings of a node say about it."""

    name: str | None = None  # of its Symbol; "" for the object that is a module's exports
    doc: str = ""
    span: Node | None = None
    expected: Term = None
    this: Term = None  # set for a method
    exported: bool = False


PLAIN = Hint()
Handler = Callable[["Walker", Node, Scope, Hint], Term]


class Walker(Recorder):
    def __init__(self, handlers: dict[str, Handler], typescript: bool) -> None:
        super().__init__()
        self.typescript = typescript
        self.namespaces: dict[str, Scope] = {}
        self.casts: dict[int, str] = {}  # /** @type {A} */ (a), by the offset of the bracket
        self.in_type = False
        self.export_name = DEFAULT  # of a nameless function or class in `module.exports =`
        self._handlers = handlers
        self._depth = 0
        self._later: list[tuple[Node, Scope, Hint]] = []

    def run(self, root: Node, scope: Scope) -> None:
        self._later.append((root, scope, PLAIN))
        while self._later:
            self.visit(*self._later.pop())

    def visit(self, node: Node | None, scope: Scope, hint: Hint = PLAIN) -> Term:
        if node is None:
            return None
        if self._depth >= _DEPTH:
            self._later.append((node, scope, hint))
            return None
        self._depth += 1
        term = None
        if handler := self._handlers.get(node.type):
            term = handler(self, node, scope, hint)
        else:
            for child in node.named_children:
                self.visit(child, scope)
        self._depth -= 1
        return term

    def field(self, node: Node, name: str, scope: Scope, hint: Hint = PLAIN) -> Term:
        return self.visit(node.child_by_field_name(name), scope, hint)

    def type(self, node: Node | None, scope: Scope, hint: Hint = PLAIN) -> Term:
        """Read a type. Only an object type takes the hint, to name its members."""
        if node and node.type in ("member_expression", "call_expression"):  # import("./a").B
            return (t.TYPE, self.visit_as(node, scope, "type"), ())
        return self.visit(node, scope, hint if node and node.type == "object_type" else PLAIN)

    def visit_as(self, node: Node | None, scope: Scope, kind: str, name: str = "") -> Term:
        """Read an expression and record its use as `kind`, not as a value; "" records none."""
        count = len(self._uses)
        before, self.in_type = self.in_type, self.in_type or kind == "type"
        term = self.visit(node, scope)
        self.in_type = before
        if len(self._uses) > count:
            last_kind, _, _, last_term, _ = self._uses[-1]
            if last_term is term and last_kind == "value":
                self._uses.pop()
        if kind and node:
            self.use(kind, scope, line(node), term, name)
        return term

    def documented(self, node: Node, scope: Scope) -> Iterator[tuple[Node, str]]:
        """Yield the children of a node, each with the comment above it."""
        doc, doc_end, code = "", -1, None
        for child in node.named_children:
            kind = child.type
            if kind == "comment":
                words, start = text(child), line(child)
                self.comment(words, start, scope)
                if code and start == end_line(code) and not words.startswith("/**"):
                    continue
                if not (words.startswith("//") and doc and start == doc_end + 1):
                    doc = words
                elif doc.startswith("//"):
                    doc += "\n" + words
                doc_end = end_line(child)
            elif kind == "decorator":
                self.visit(child, scope)
                doc_end = end_line(child)
            else:
                yield child, doc if doc and line(child) <= doc_end + 1 else ""
                doc, code = "", child

    def comment(self, words: str, start: int, scope: Scope) -> None:
        if not self.typescript and words.startswith("/**") and "@" in words:
            jsdoc.declare(self, words, start, scope)

    def tags(self, doc: str, scope: Scope, node: Node) -> jsdoc.Tags:
        if self.typescript or "@" not in doc or not doc.startswith("/**"):
            return jsdoc.NO_TAGS
        return jsdoc.read(self, doc, max(line(node) - doc.count("\n") - 1, 1), scope)

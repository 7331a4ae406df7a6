"""The steps of one file as they are written, and the scopes that need no other file."""

from collections.abc import Generator
from typing import Any, NamedTuple

from tree_sitter import Node

from workbench.source.languages.java import shapes as s
from workbench.source.languages.java.shapes import Step, Written
from workbench.source.languages.tree import line, parts, text

# A visit yields each child that it wants read, and is sent the slot of that child's value.
Visit = Generator[Node, int, int]
Void = Generator[Node, int, None]  # the visit of a node that has no value

PRIMITIVE_NODES = frozenset({"integral_type", "floating_point_type", "boolean_type", "void_type"})
ANNOTATIONS = frozenset({"annotation", "marker_annotation"})
_TYPE_DEPTH = 12


def dotted(node: Node | None) -> str:
    """Return a qualified name without the spaces, annotations and type arguments inside it."""
    names = []
    while node and (children := parts(node)):
        if node.type != "generic_type":
            names.append(text(children[-1]))
        node = children[0]
    return ".".join([text(node), *reversed(names)])


def with_dimensions(written: Written, dimensions: Node | None) -> Written:
    for _ in range(min(text(dimensions).count("["), _TYPE_DEPTH)):
        written = (s.ARRAY, written)
    return written


class LocalType(NamedTuple):
    """A type variable or a local class."""

    full: Written
    erased: Written  # as it stands within a bound


class Writer:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.symbol: str | None = None
        self.scope: str | None = None  # the key of the class that is being read
        self.variables: dict[str, tuple[int, str | None]] = {}
        self.types: dict[str, LocalType] = {}
        self.shadowed: list[tuple[dict[str, Any], str, Any]] = []
        self._shared: dict[Any, int] = {}
        self._entered: tuple[str | None, str | None] = (None, None)

    def add(self, *step: Any) -> int:
        if self._entered != (self.symbol, self.scope):
            self._entered = (self.symbol, self.scope)
            self.steps.append((s.ENTER, *self._entered))
        self.steps.append(step)
        return len(self.steps) + len(s.PRESET) - 1

    def once(self, what: Any, code: int, *operands: Any) -> int:
        """Add a step, or reuse the same one from earlier in this symbol."""
        key = (self.symbol, self.scope, code, what)
        if key not in self._shared:
            self._shared[key] = self.add(code, *operands)
        return self._shared[key]

    def declare(self, table: dict[str, Any], name: str, value: Any) -> None:
        self.shadowed.append((table, name, table.get(name)))
        table[name] = value

    def variable(self, name: Node | None, slot: int) -> None:
        self.declare(self.variables, text(name), (slot, self.scope))

    def leave(self, mark: int) -> None:
        """End the scope that began when `shadowed` had this length."""
        while len(self.shadowed) > mark:
            table, name, before = self.shadowed.pop()
            if before is None:
                del table[name]
            else:
                table[name] = before

    def named(self, name: str, in_bound: bool = False) -> Written:
        if name in self.types:
            return self.types[name].erased if in_bound else self.types[name].full
        head, dot, rest = name.partition(".")
        if dot and head in self.types and isinstance(local := self.types[head].full, str):
            return f"{local}.{rest}"
        return name or None

    def written(self, node: Node | None, depth: int = 0, in_bound: bool = False) -> Written:
        if node is None or depth > _TYPE_DEPTH:
            return None
        kind = node.type
        if kind == "type_identifier":
            name = text(node)
            return None if name == "var" else self.named(name, in_bound)
        if kind in PRIMITIVE_NODES:
            return text(node)
        if kind == "generic_type":
            children = parts(node)
            name = self.named(dotted(children[0]), in_bound)
            arguments = [self.written(one, depth + 1, in_bound) for one in parts(children[-1])]
            return (name, *arguments) if arguments and isinstance(name, str) else name
        if kind in ("scoped_type_identifier", "scoped_identifier", "identifier"):
            return self.named(dotted(node), in_bound)
        if kind == "array_type":
            element = self.written(node.child_by_field_name("element"), depth + 1, in_bound)
            return with_dimensions(element, node.child_by_field_name("dimensions"))
        if kind in ("wildcard", "annotated_type"):
            children = parts(node)
            for child in children:
                if child.type in ANNOTATIONS:
                    self.use(child.child_by_field_name("name"), "annotation")
            return self.written(children[-1], depth + 1, in_bound) if children else None
        return None

    def typed(self, written: Written, node: Node, kind: str = "type") -> int:
        if written is None:
            return s.UNKNOWN
        if written in s.PRIMITIVES:
            return s.SLOT[written]
        return self.once((written, kind), s.TYPE, written, line(node), kind)

    def use(self, node: Node | None, kind: str = "type") -> int:
        return self.typed(self.written(node), node, kind) if node else s.UNKNOWN

    def type_parameters(self, node: Node | None) -> tuple[str, ...]:
        """Declare type parameters. Bounds hold erased variables, as they may name each other."""
        found = {}
        for parameter in parts(node):
            children = {child.type: child for child in parts(parameter)}
            found[text(children.get("type_identifier"))] = parts(children.get("type_bound"))
        for name in found:
            self.declare(self.types, name, LocalType((s.VARIABLE, name), (s.VARIABLE, name)))
        for name, nodes in found.items():
            if nodes:
                first = self.named(dotted(nodes[0]), in_bound=True)
                erased = (s.VARIABLE, name, *(first[2:] if isinstance(first, tuple) else [first]))
                self.types[name] = LocalType(erased, erased)
                bounds = [self.written(one, in_bound=True) for one in nodes]
                self.types[name] = LocalType((s.VARIABLE, name, *bounds), erased)
                for bound, one in zip(bounds, nodes, strict=True):
                    self.typed(bound, one)
        return tuple(found)

"""Reads the top level of a Go file: its package, imports and declarations."""

import re
from typing import Any

from tree_sitter import Node

from workbench.source.languages.base import Parsed, Symbol
from workbench.source.languages.go import terms as t
from workbench.source.languages.go.grammar import read_tree
from workbench.source.languages.go.terms import Term
from workbench.source.languages.go.walker import Walker
from workbench.source.languages.tree import comment_before, end_line, line, parts, text

_INITIALIZER_DEPTH = 40
_DIRECTIVE = re.compile(r"(go|nolint|lint):\S|\+build ")
_GO_BUILD = re.compile(r"^//go:build[ \t](.*)", re.MULTILINE)
_PLUS_BUILD = re.compile(r"^//[ \t]*\+build[ \t](.*)", re.MULTILINE)


def read_file(source: str) -> Parsed:
    root = read_tree(source)
    reader = _Reader(source.encode())
    todo = root.named_children[::-1]
    while todo:
        node = todo.pop()
        if node.is_error:
            todo += node.named_children[::-1]
        else:
            reader.read(node)
    reader.surface[t.IMPORTED] = tuple((name, path) for name, path, _ in reader.imports)
    declared = (one for one in reader.symbols if one.name in reader.surface)
    methods = [(one.name, one.line) for one in declared if one.kind == "method"]
    body = (reader.imports, reader.walker.finish(), methods)
    return Parsed(reader.symbols, reader.surface, body, root.has_error, reader.doc)


def _doc(node: Node) -> str:
    doc = comment_before(node)
    return "" if _DIRECTIVE.match(doc) else doc


def _constraint(header: str) -> str:
    """Return the build constraint, with the older `+build` lines put in the `go:build` form."""
    if found := _GO_BUILD.search(header):
        return found[1].strip()
    lines = (" || ".join(one.split()).replace(",", " && ") for one in _PLUS_BUILD.findall(header))
    return " && ".join(f"({one})" for one in lines)


def _specs(node: Node) -> list[Node]:
    groups = (parts(child) if child.type.endswith("_list") else [child] for child in parts(node))
    return [spec for group in groups for spec in group]


class _Reader:
    def __init__(self, source: bytes) -> None:
        self.walker = Walker()
        self._source = source
        self.symbols: list[Symbol] = []
        self.surface: dict[str, Any] = {}
        self.imports: list[tuple[str, str, int]] = []
        self.doc = ""

    def read(self, node: Node) -> None:
        walker = self.walker
        walker.owner = None
        mark = walker.enter()
        match node.type:
            case "package_clause" if t.PACKAGE not in self.surface:
                self.surface[t.PACKAGE] = "".join(map(text, parts(node)[:1]))
                self.surface[t.BUILD] = _constraint(self._source[: node.start_byte].decode())
                self.doc = _doc(node)
            case "import_declaration":
                for spec in _specs(node):
                    if path := text(spec.child_by_field_name("path")).strip('"`'):
                        self.imports.append((self._name(spec), path, line(spec)))
            case "function_declaration":
                self._function(node, self._name(node), "function")
            case "method_declaration":
                self._method(node)
            case "type_declaration":
                for spec in _specs(node):
                    self._type(spec, node)
                    walker.leave(mark)
            case "var_declaration" | "const_declaration":
                self._variables(node)
        walker.leave(mark)

    def _name(self, node: Node) -> str:
        return text(node.child_by_field_name("name"))

    def _symbol(self, name: str, kind: str, node: Node, group: Node | None = None) -> str | None:
        if name in ("", "_"):
            return None
        doc = _doc(group if group and line(group) == line(node) else node)
        self.symbols.append(Symbol(name, kind, line(node), end_line(node), doc))
        return name

    def _function(self, node: Node, name: str, kind: str) -> None:
        symbol = self.walker.owner = self._symbol(name, kind, node)
        constraints = self.walker.type_parameters(node, symbol)
        signature = self.walker.function(node)
        if symbol and symbol != "init":  # nothing can refer to init
            self.surface[symbol] = (t.FUNCTION, signature, constraints)

    def _method(self, node: Node) -> None:
        receivers = parts(node.child_by_field_name("receiver"))
        written = text(receivers[0].child_by_field_name("type")) if receivers else ""
        receiver, *parameters = re.findall(r"\w+", written) or [""]
        for position, parameter in enumerate(parameters):
            self.walker.bind(parameter, (t.PARAMETER, position, receiver))
        name = self._name(node)
        self._function(node, f"{receiver}.{name}" if receiver and name else "", "method")

    def _type(self, spec: Node, group: Node) -> None:
        walker, declared = self.walker, spec.child_by_field_name("type")
        if declared is None:
            return
        kind = {"struct_type": "class", "interface_type": "interface"}.get(declared.type, "type")
        symbol = walker.owner = self._symbol(self._name(spec), kind, spec, group)
        constraints = walker.type_parameters(spec, symbol)
        if kind == "class":
            term = walker.struct(declared, symbol)
        elif kind == "interface":
            term = walker.interface(declared, symbol)
            for method in parts(declared) if symbol else ():
                if method.type == "method_elem":
                    self._symbol(f"{symbol}.{self._name(method)}", "method", method)
        else:
            term = walker.visit(declared)
        if symbol:
            entry = t.ALIAS if spec.type == "type_alias" else t.TYPE
            term = self._standalone(term)
            self.surface[symbol] = (entry, term, constraints)
            match term:
                case (t.INTERFACE, *_):
                    self.surface.setdefault(t.INTERFACES, {})[symbol] = term
                case (t.STRUCT, fields, embedded) if embedded:
                    self.surface.setdefault(t.EMBEDS, {})[symbol] = [
                        fields[one] for one in embedded
                    ]

    def _variables(self, group: Node) -> None:
        walker = self.walker
        kind = "constant" if group.type == "const_declaration" else "variable"
        terms: list[Term] = []
        for spec in _specs(group):
            names = [text(one) for one in spec.children_by_field_name("name") if one.is_named]
            symbols = [self._symbol(name, kind, spec, group) for name in names]
            walker.owner = next(filter(None, symbols), None)
            # A constant with neither a type nor a value repeats the one before it.
            if spec.child_by_field_name("type") or spec.child_by_field_name("value"):
                terms = walker.declared_types(spec, len(names))
            for symbol, term in zip(symbols, terms + [None] * len(names), strict=False):
                if symbol:
                    self.surface[symbol] = (t.VARIABLE, self._standalone(term), ())

    def _standalone(self, term: Term, depth: int = _INITIALIZER_DEPTH) -> Term:
        """Inline the steps that a term refers to, as other files cannot read those."""
        if isinstance(term, int):
            term, *_ = self.walker.steps[term]
        match term:
            case (operation, *_) if operation not in t.SHAPES and not depth:
                return None
            case (t.CALL | t.INDEX | t.EITHER as operation, operand, others):
                others = tuple(self._standalone(one, depth - 1) for one in others)
                return (operation, self._standalone(operand, depth - 1), others)
            case (operation, operand, *rest) if operation not in t.SHAPES:
                return (operation, self._standalone(operand, depth - 1), *rest)
        return term

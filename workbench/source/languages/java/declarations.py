"""Packages, imports, classes and their members."""

from typing import Any

from tree_sitter import Node

from workbench.source.languages.base import Parsed, Symbol
from workbench.source.languages.java import shapes as s
from workbench.source.languages.java.grammar import read_tree
from workbench.source.languages.java.shapes import Header, Written
from workbench.source.languages.java.statements import Statements
from workbench.source.languages.java.writer import (
    ANNOTATIONS,
    LocalType,
    Visit,
    Void,
    dotted,
    with_dimensions,
)
from workbench.source.languages.tree import comment_before, end_line, line, parts, text

_KINDS = {
    "class_declaration": "class",
    "interface_declaration": "interface",
    "annotation_type_declaration": "interface",
    "enum_declaration": "enum",
    "record_declaration": "record",
}
_CONSTRUCTORS = ("constructor_declaration", "compact_constructor_declaration")
_METHODS = ("method_declaration", "annotation_type_element_declaration", *_CONSTRUCTORS)
_OF_OBJECT = {("equals", 1), ("hashCode", 0), ("toString", 0)}
_CLASS_DEPTH = 64


def read(source: str) -> Parsed:
    root, file = read_tree(source), Declarations()
    # A compact source file has methods outside any class, and imports java.base unasked.
    is_compact = not root.has_error and any(one.type == "method_declaration" for one in parts(root))
    file.walk(file.implicit_class(root) if is_compact else file.each(root.named_children))
    imported = [(name, static, wildcard) for name, static, wildcard, _ in file.imports]
    if is_compact:
        imported.append((f"{s.MODULE_PREFIX}java.base", False, True))
    named, local = ({key: tuple(one) for key, one in table.items()} for table in file.headers)
    surface: dict[str, Any] = {
        s.PACKAGE: file.package,
        s.IMPORTED: imported,
        s.CLASSES: named,
        **file.members[False],
    }
    if file.module:
        surface[s.MODULE] = file.module
    body = (file.imports, local, file.members[True], file.steps)
    return Parsed(file.symbols, surface, body, root.has_error or file.cut_short, file.doc)


class Declarations(Statements):
    def __init__(self) -> None:
        super().__init__()
        self.package = self.doc = ""
        self.module: tuple[str, list[str], list[str]] | None = None
        self.cut_short = False
        self.symbols: list[Symbol] = []
        self.imports: list[tuple[str, bool, bool, int]] = []  # name, static, wildcard, line
        # By whether the class is local.
        self.headers: tuple[dict[str, Header], ...] = ({}, {})
        self.members: tuple[dict[str, list[Any]], ...] = ({}, {})
        self.kinds: list[str] = []  # of the classes that are being read
        self.abstract: list[tuple[Any, ...]] = []  # the signatures of its methods with no body
        self.in_code = False
        self.readers |= dict.fromkeys(_KINDS, self.named_class)
        self.readers |= dict.fromkeys(_METHODS, self.method)

    def on_package_declaration(self, node: Node) -> Visit:
        children = parts(node)
        self.package = dotted(children[-1]) if children else ""
        # A comment that opens with a single star is a licence, not documentation.
        above = node.prev_sibling
        if text(above).startswith("/**") and "copyright" not in text(above).lower():
            self.doc = comment_before(node)
        return self.each([child for child in children if child.type in ANNOTATIONS])

    def on_import_declaration(self, node: Node) -> None:
        kinds = {child.type: child for child in node.children}
        name = dotted(kinds.get("scoped_identifier") or kinds.get("identifier"))
        if name and text(node).split()[1:2] == ["module"]:
            self.imports.append((s.MODULE_PREFIX + name, False, True, line(node)))
        elif name:
            self.imports.append((name, "static" in kinds, "asterisk" in kinds, line(node)))

    def on_module_declaration(self, node: Node) -> None:
        self.doc = comment_before(node)
        exported: list[str] = []
        passed_on: list[str] = []
        self.module = dotted(node.child_by_field_name("name")), exported, passed_on
        for directive in parts(node.child_by_field_name("body")):
            if directive.type in ("uses_module_directive", "provides_module_directive"):
                for name in parts(directive):
                    self.use(name)
            elif directive.type == "exports_module_directive":
                exported.append(dotted(directive.child_by_field_name("package")))
            elif "transitive" in map(text, directive.children_by_field_name("modifiers")):
                passed_on.append(dotted(directive.child_by_field_name("module")))

    def implicit_class(self, root: Node) -> Void:
        """Read a compact source file as the body of a class that has no name."""
        self.scope = f"{s.LOCAL}0"
        self.headers[True][self.scope] = Header("anonymous", None, None, variables=(), supers=[])
        for child in parts(root):
            self.in_code = child.type not in _KINDS
            if child.type == "local_variable_declaration":
                yield from self.on_field_declaration(child)
            else:
                yield child

    def define(self, name: str, kind: str, node: Node) -> None:
        """Add a symbol, and make it the current one."""
        self.symbol = f"{self.symbol}.{name}" if self.symbol else name
        doc = comment_before(node)
        self.symbols.append(Symbol(self.symbol, kind, line(node), end_line(node), doc))

    def member(self, name: str) -> list[Any]:
        """Return a member's entry, or a throwaway if a syntax error left it outside its class."""
        local = (self.scope or "").startswith(s.LOCAL)
        if self.scope is None or self.headers[local][self.scope].symbol != self.symbol:
            return [None]
        return self.members[local].setdefault(f"{self.scope}.{name}", [None])

    def flags(self, node: Node) -> int:
        first = node.child(0)
        words = {one.type for one in first.children} if first and first.type == "modifiers" else ()
        flags = s.STATIC if "static" in words else 0
        if "private" in words:
            return flags | s.PRIVATE
        if "public" in words or "protected" in words or self.kinds[-1:] == ["interface"]:
            return flags
        return flags | s.PACKAGE_ONLY

    def too_deep(self) -> bool:
        deep = len(self.kinds) >= _CLASS_DEPTH
        self.cut_short |= deep
        return deep

    def named_class(self, node: Node) -> Void:
        name, kind = text(node.child_by_field_name("name")), _KINDS[node.type]
        if not name or self.too_deep():
            return
        key = f"{self.scope}.{name}" if self.scope else name
        if self.in_code:
            key = f"{s.LOCAL}{len(self.headers[True])}"
            self.declare(self.types, name, LocalType(key, key))
        outside, mark = self.symbol, len(self.shadowed)
        self.define(name, "interface" if kind == "interface" else "class", node)
        yield from self.annotations(node)
        variables = self.type_parameters(node.child_by_field_name("type_parameters"))
        supers: list[Written] = []
        if kind == "enum":
            supers.append(("java.lang.Enum", key if self.in_code else name))
        for clause in node.named_children:
            if clause.type in ("superclass", "super_interfaces", "extends_interfaces", "permits"):
                word = text(clause.child(0))
                for listed in parts(clause):
                    for one in parts(listed) if listed.type == "type_list" else [listed]:
                        self.typed(written := self.written(one), one, word)
                        if word != "permits":
                            supers.append(written)
        header = Header(kind, self.symbol, self.scope, variables, supers, self.flags(node))
        yield from self.class_body(key, header, node.child_by_field_name("body"), node)
        self.leave(mark)
        self.symbol = outside

    def anonymous(self, body: Node, base: Written) -> Visit:
        """Read an anonymous class. Its methods are named as parts of the enclosing symbol."""
        if self.too_deep():
            return s.UNKNOWN
        key = f"{s.LOCAL}{len(self.headers[True])}"
        header = Header("anonymous", self.symbol, self.scope, variables=(), supers=[base])
        yield from self.class_body(key, header, body, body)
        return self.typed(key, body, "new")

    def class_body(self, key: str, header: Header, body: Node | None, node: Node) -> Void:
        headers = self.headers[key[0] == s.LOCAL]
        headers[key] = header
        before = (self.scope, self.abstract, self.in_code)
        self.scope, self.abstract = key, []
        self.kinds.append(header.kind)
        if header.kind == "enum":
            (_, own), *_ = header.supers  # Enum<own> comes first
            flags = s.STATIC | s.IMPLICIT
            self.member("values").append(((), (s.ARRAY, own), flags, ()))
            self.member("valueOf").append((("java.lang.String",), own, flags, ()))
        children = parts(body)
        if children and children[-1].type == "enum_body_declarations":
            children += parts(children.pop())
        for child in children:
            self.in_code = child.type not in _KINDS and child.type != "ERROR"
            yield child
        if header.kind == "record":
            yield from self.components(node)
        if header.kind == "interface" and len(self.abstract) == 1:
            headers[key] = header._replace(function=self.abstract[0])
        self.kinds.pop()
        self.scope, self.abstract, self.in_code = before

    def components(self, record: Node) -> Void:
        """Declare each record component as a field, an accessor and a constructor parameter."""
        outside, types, flags = self.symbol, [], s.IMPLICIT
        for node in parts(record.child_by_field_name("parameters")):
            name, written = self.declared(node)
            types.append(written)
            flags |= s.VARARGS if node.type == "spread_parameter" else 0
            entry = self.member(text(name))
            entry[0] = (written, s.PRIVATE)
            if text(name) and all(parameters for parameters, *_ in entry[1:]):
                entry.append(((), written, 0, ()))
                self.define(text(name), "method", node)
            yield from self.annotations(node)
            self.typed(written, node)
            self.symbol = outside
        constructors = self.member(text(record.child_by_field_name("name")))
        constructors.append((tuple(types), None, flags, ()))

    def method(self, node: Node) -> Void:
        name = text(node.child_by_field_name("name"))
        if not name:
            return
        before, mark = (
            (self.symbol, self.returning, self.in_lambda, self.in_code),
            len(self.shadowed),
        )
        entry = self.member(name)
        self.define(name, "method" if self.symbol else "function", node)
        yield from self.annotations(node)
        variables = self.type_parameters(node.child_by_field_name("type_parameters"))
        returns = self.written(result := node.child_by_field_name("type"))
        returns = with_dimensions(returns, node.child_by_field_name("dimensions"))
        self.returning = (self.typed(returns, result or node), -1)
        self.in_lambda, self.in_code = False, True
        flags, types = self.flags(node), []
        for one in parts(node.child_by_field_name("parameters")):
            if one.type in ("formal_parameter", "spread_parameter"):
                yield from self.annotations(one)
                parameter, written = self.declared(one)
                self.variable(parameter, self.typed(written, one))
                types.append(written)
                flags |= s.VARARGS if one.type == "spread_parameter" else 0
        signature = (tuple(types), returns, flags, variables)
        if node.type != "compact_constructor_declaration":
            entry.append(signature)
        if not node.child_by_field_name("body") and (name, len(types)) not in _OF_OBJECT:
            self.abstract.append(signature)
        for child in node.named_children:
            if child.type in ("throws", "block", "constructor_body"):
                yield child
        yield from self.child(node, "value")
        self.leave(mark)
        self.symbol, self.returning, self.in_lambda, self.in_code = before

    def on_field_declaration(self, node: Node) -> Void:
        """Declare fields. Only a static one is a symbol, as only it can be imported."""
        outside = self.symbol
        flags = self.flags(node) | (s.STATIC if self.kinds[-1:] == ["interface"] else 0)
        common = self.written(node.child_by_field_name("type"))
        for one in node.children_by_field_name("declarator"):
            if name := text(one.child_by_field_name("name")):
                written = with_dimensions(common, one.child_by_field_name("dimensions"))
                self.member(name)[0] = (written, flags)
                if flags & s.STATIC:
                    self.define(name, "variable", node)
                yield from self.annotations(node)
                target = (self.typed(written, one), -1)
                yield from self.with_target(one.child_by_field_name("value"), target)
                self.symbol = outside

    on_constant_declaration = on_field_declaration

    def on_enum_constant(self, node: Node) -> Void:
        outside, name = self.symbol, text(node.child_by_field_name("name"))
        if not name or not self.scope:
            return
        own = self.scope if self.scope[0] == s.LOCAL else self.scope.rpartition(".")[2]
        self.member(name)[0] = (own, s.STATIC)
        self.define(name, "variable", node)
        yield from self.annotations(node)
        if node.child_by_field_name("arguments"):
            yield from self.arguments(node, s.NEW, self.add(s.THIS, None), line(node), "new")
        if body := node.child_by_field_name("body"):
            yield from self.anonymous(body, own)
        self.symbol = outside

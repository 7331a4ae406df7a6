"""Reads statements: blocks, loops, imports and exports."""

import re

from tree_sitter import Node

from workbench.source.languages.javascript import terms as t
from workbench.source.languages.javascript.bindings import assign_exports, bind, export
from workbench.source.languages.javascript.definitions import returned, statements
from workbench.source.languages.javascript.expressions import narrowed
from workbench.source.languages.javascript.nodes import first_part, parts, property_name, string
from workbench.source.languages.javascript.scopes import BOTH, Scope
from workbench.source.languages.javascript.terms import Term
from workbench.source.languages.javascript.walker import Handler, Hint, Walker
from workbench.source.languages.tree import line, text

_REFERENCE = re.compile(r"""///\s*<reference\s+path\s*=\s*["']([^"']+)["']""")
_INHERITS = re.compile(
    r"([\w$]+)\.prototype\s*=\s*(?:Object\.create\(([\w$]+)\.prototype|new ([\w$]+))"
)
_BLOCKS = ("statement_block", "for_statement", "switch_body")


def _program(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    for child in node.named_children:
        if child.type not in ("comment", "hash_bang_line"):
            break
        if found := _REFERENCE.match(text(child)):
            path = found[1] if found[1].startswith(".") else f"./{found[1]}"
            w.module("reference", path, scope, line(child))
    statements(w, node, scope)


def _block(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    statements(w, node, Scope(scope) if node.type in _BLOCKS else scope)


def _wrapper(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    """Read a statement that passes its comment on to what it holds."""
    term = None
    for child in parts(node):
        if child.type == "assignment_expression" and not w.typescript:
            start = (child.text or b"")[:200].decode(errors="replace")
            if ".prototype" in start and (found := _INHERITS.match(start)):
                base = w.table.name(scope, found[2] or found[3])
                w.inheritance(scope, line(child), found[1], base)
        term = w.visit(child, scope, hint)
    return term


def _if(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    test = node.child_by_field_name("condition")
    w.visit(test, scope)
    w.field(node, "consequence", narrowed(w, test, scope))
    w.field(node, "alternative", scope)


def _for_each(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    inner = Scope(scope)
    source = w.field(node, "right", scope)
    item: Term = t.PRIMITIVE
    if text(node.child_by_field_name("operator")) == "of":
        item = source and (t.EACH, source)
    if kind := node.child_by_field_name("kind"):
        home = scope.hoist if kind.type == "var" else inner
        bind(w, node.child_by_field_name("left"), item, inner, home)
    w.field(node, "body", inner)


def _try(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    tried = Scope(scope)
    tried.optional = True
    w.field(node, "body", tried)
    if handler := node.child_by_field_name("handler"):
        inner = Scope(scope)
        bind(w, handler.child_by_field_name("parameter"), None, inner, inner)
        w.field(handler, "body", inner)
    w.field(node, "finalizer", scope)


def _return(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    for value in parts(node):
        returned(w, value, scope, hint.doc)


def _names(specifier: Node) -> tuple[str, str]:
    """Return the two names of `a as b`."""
    name = property_name(specifier.child_by_field_name("name")) or "default"
    if alias := specifier.child_by_field_name("alias"):
        return name, property_name(alias) or "default"
    return name, "default" if specifier.children[-1].type == "default" else name


def _import(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    clause = next(iter(parts(node)), node)
    source = node.child_by_field_name("source") or clause.child_by_field_name("source")
    kind = "type" if any(child.type == "type" for child in node.children) else "import"
    module = w.module(kind, string(source) or "", scope, line(node))
    bound: list[tuple[str, Term]] = []
    for part in parts(clause):
        if part.type == "identifier":
            whole = clause.type == "import_require_clause"
            bound.append((text(part), module if whole else w.table.member(module, "default")))
        elif part.type == "namespace_import":
            bound += [(text(name), module) for name in parts(part)]
        elif part.type == "named_imports":
            names = (_names(one) for one in parts(part) if one.type == "import_specifier")
            bound += [(alias, w.table.member(module, name)) for name, alias in names]
    for name, term in bound:
        w.table.define(scope, name, term, BOTH)


def _import_alias(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    inner = parts(node)
    if len(inner) >= 2:
        key = w.table.declare(scope, text(inner[0]), BOTH)
        w.table.entries[key] = w.visit(inner[-1], scope)
        if hint.exported:
            export(w, scope, text(inner[0]), (t.REF, key))


def _export(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    words = {child.type for child in node.children}
    own = scope.exports == t.EXPORTS
    mine = Hint(None, hint.doc, node)
    if declaration := node.child_by_field_name("declaration"):
        term = w.visit(declaration, scope, mine._replace(exported="default" not in words))
        if "default" in words:
            export(w, scope, "default", term)
        return
    if "default" in words or "=" in words:
        value = node.child_by_field_name("value") or first_part(node)
        key = t.DEFAULT if "default" in words else t.ASSIGNED
        if not own:
            w.visit(value, scope)
        elif value and value.type == "identifier":  # it may name a type
            w.table.put(t.EXPORTS, key, w.table.name(scope, text(value), BOTH))
        else:
            assign_exports(w, value, scope, mine, key)
        return
    specifier = string(node.child_by_field_name("source"))
    module = w.module("export", specifier, scope, line(node)) if specifier else None
    if specifier and own and "*" in words:
        w.star(specifier)
    for part in parts(node):
        if part.type == "namespace_export":
            export(w, scope, property_name(part.children[-1]) or "default", module)
        for one in parts(part) if part.type == "export_clause" else ():
            if one.type == "export_specifier" and one.child_count:
                name, alias = _names(one)
                term = w.table.member(module, name) if module else w.table.name(scope, name, BOTH)
                export(w, scope, alias, w.use("export", scope, line(one), term))


def _comment(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    w.comment(text(node), line(node), scope)


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys((*_BLOCKS, "switch_case", "switch_default", "ERROR"), _block),
    **dict.fromkeys(("expression_statement", "ambient_declaration"), _wrapper),
    "program": _program,
    "if_statement": _if,
    "for_in_statement": _for_each,
    "try_statement": _try,
    "return_statement": _return,
    "import_statement": _import,
    "import_alias": _import_alias,
    "export_statement": _export,
    "comment": _comment,
}

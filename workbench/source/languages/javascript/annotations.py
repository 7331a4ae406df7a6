"""Reads TypeScript's type expressions."""

from tree_sitter import Node

from workbench.source.languages.javascript import terms as t
from workbench.source.languages.javascript.nodes import first_part, parts, string
from workbench.source.languages.javascript.respelling import TYPE_IMPORT
from workbench.source.languages.javascript.scopes import BOTH, TYPE, Scope
from workbench.source.languages.javascript.terms import Term
from workbench.source.languages.javascript.walker import Handler, Hint, Walker
from workbench.source.languages.tree import line, text


def type_parameters(w: Walker, node: Node, scope: Scope) -> tuple[str, ...]:
    keys = []
    for one in parts(node.child_by_field_name("type_parameters")) if w.typescript else ():
        key = w.table.declare(scope, text(one.child_by_field_name("name")), TYPE)
        bound, default = w.field(one, "constraint", scope), w.field(one, "value", scope)
        w.table.entries[t.TYPES + key] = (t.VARIABLE, bound or default)
        keys.append(key)
    return tuple(keys)


def type_arguments(w: Walker, node: Node, scope: Scope) -> tuple[Term, ...]:
    if not w.typescript:
        return ()
    return tuple(w.type(one, scope) for one in parts(node.child_by_field_name("type_arguments")))


def named_type(w: Walker, node: Node, scope: Scope, kind: str) -> Term:
    """Read a type that is given by name, and record a use of it as `kind`."""
    arguments: tuple[Term, ...] = ()
    if node.type == "generic_type":
        arguments = type_arguments(w, node, scope)
        node = node.child_by_field_name("name") or node
    if node.type not in ("type_identifier", "nested_type_identifier"):
        return None
    imported = TYPE_IMPORT.match(written := text(node))
    names = written[imported.end() :] if imported else written
    first, *rest = (name.strip() for name in names.split(".", 20))
    if imported:
        term = w.module("type", imported[1], scope, line(node))
    else:
        term = w.table.name(scope, first, BOTH if rest else TYPE)
    for name in rest:
        term = w.table.member(term, name)
    w.use(kind, scope, line(node), term, rest[-1] if rest else first)
    return (t.TYPE, term, arguments)


def _reference(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    return named_type(w, node, scope, "type")


def _inner(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    return w.type(first_part(node), scope, hint)


def _union(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    options, todo = [], [node]
    while todo:
        one = todo.pop()
        if one.type == node.type:
            todo += reversed(parts(one))
        else:
            options.append(w.type(one, scope, hint))
    return t.either(options)


def _predefined(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    return None if node.text in (b"any", b"unknown", b"object") else t.PRIMITIVE


def _array(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    return t.array(_inner(w, node, scope, hint))


def _tuple(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    items = (one.child_by_field_name("type") or one for one in parts(node))
    return (t.TUPLE, tuple(w.type(item, scope) for item in items))


def _query(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    return t.copy(w.visit_as(first_part(node), scope, "type"))


def _lookup(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    inner = parts(node)
    terms = [w.type(one, scope) for one in inner]
    if len(inner) != 2 or not terms[0]:
        return None
    name = string(first_part(inner[1])) if inner[1].type == "literal_type" else None
    return t.copy(w.table.member(terms[0], name)) if name else (t.ITEM, terms[0], None)


def _conditional(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    inner = Scope(scope)
    for one in parts(node):
        w.type(one, inner)


def _binder(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    """Declare the type variable of `infer U` or `[K in T]`."""
    inner = parts(node)
    if inner:
        w.table.define(scope, text(inner[0]), (t.VARIABLE, None), TYPE)
    for one in inner[1:]:
        w.type(one, scope)


def _predicate(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    return (t.GUARD, w.type(node.child_by_field_name("type"), scope))


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(("type_identifier", "nested_type_identifier", "generic_type"), _reference),
    **dict.fromkeys(("type_annotation", "type_predicate_annotation", "constraint"), _inner),
    **dict.fromkeys(("opting_type_annotation", "omitting_type_annotation"), _inner),
    "optional_type": _inner,
    **dict.fromkeys(("parenthesized_type", "readonly_type", "default_type"), _inner),
    **dict.fromkeys(("union_type", "intersection_type"), _union),
    **dict.fromkeys(("infer_type", "mapped_type_clause"), _binder),
    "predefined_type": _predefined,
    "literal_type": lambda *_: t.PRIMITIVE,
    "this_type": lambda *_: t.SELF,
    "array_type": _array,
    "tuple_type": _tuple,
    "type_query": _query,
    "lookup_type": _lookup,
    "conditional_type": _conditional,
    "type_predicate": _predicate,
}

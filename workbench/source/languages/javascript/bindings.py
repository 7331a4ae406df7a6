"""Reads variables, destructuring patterns and assignments."""

import re

from tree_sitter import Node

from workbench.source.languages.javascript import terms as t
from workbench.source.languages.javascript.nodes import parts, property_name, string, unwrap
from workbench.source.languages.javascript.scopes import VALUE, Scope, dotted
from workbench.source.languages.javascript.terms import Term
from workbench.source.languages.javascript.walker import FUNCTIONS, Handler, Hint, Walker
from workbench.source.languages.tree import line, text

_DEFINITIONS = {*FUNCTIONS, "class"}
_ALIASES = {"identifier", "member_expression"}
_NOTHING = re.compile(rb"void 0|undefined|null")
_REQUIRE = re.compile(rb"(?:_\w+\(|\(?await\s+)?(?:require|import)\s*\([^()]*\)\)?[\w$.]*")
_PATH = re.compile(r"[\w$]+(?:\.#?[\w$]+){0,8}")
_PATTERN_DEPTH = 20


def define(w: Walker, value: Node | None, scope: Scope, hint: Hint, kind: str | None) -> Term:
    """Read the value of a variable or property. `hint.expected` is its declared type.

    A function or class is a Symbol by itself; anything else is one if a `kind` is given.
    """
    inner = unwrap(value)
    if inner and inner.type in _DEFINITIONS:
        term = w.visit(value, scope, hint)
        if hint.expected and inner.type != "class" and t.tag_of(term) == t.FUNCTION:
            function = t.Function(*term)
            return tuple(function._replace(result=function.result or (t.RESULT, hint.expected)))
        return term
    if not kind or not hint.name or not hint.span:
        term = w.visit(value, scope, hint)
        return t.copy(hint.expected) or term
    w.symbol(hint.name, kind, hint.span, hint.doc)
    term = w.visit(value, scope.owned_by(hint.name), hint)
    return (t.NAMED, hint.name, t.copy(hint.expected) or term)


def is_alias(value: Node | None) -> bool:
    inner = unwrap(value)
    return bool(inner and (inner.type in _ALIASES or _is_import(inner)))


def _is_import(value: Node | None) -> bool:
    short = value and value.end_byte - value.start_byte < 300
    return bool(value and short and _REQUIRE.fullmatch(value.text or b""))


def bind(w: Walker, pattern: Node | None, term: Term, scope: Scope, home: Scope) -> list[Node]:
    """Declare in `home` the names of a pattern that destructures `term`, and return them."""
    names = []
    todo = [(pattern, term, 0)]
    while todo:
        node, term, depth = todo.pop()
        if node is None:
            continue
        kind = node.type
        if depth > _PATTERN_DEPTH:
            term = None
        if kind in ("identifier", "shorthand_property_identifier_pattern"):
            w.table.add("", w.table.declare(home, text(node)), term)
            names.append(node)
        elif kind in ("assignment_pattern", "object_assignment_pattern"):
            default = t.copy(w.field(node, "right", scope))
            todo.append((node.child_by_field_name("left"), term or default, depth + 1))
        elif kind == "rest_pattern":
            todo += [(one, t.copy(term), depth + 1) for one in parts(node)]
        elif kind == "array_pattern":
            position = 0
            for one in node.children:
                if one.type == ",":
                    position += 1
                elif one.is_named:
                    item = term if one.type == "rest_pattern" else term and (t.ITEM, term, position)
                    todo.append((one, item, depth + 1))
        elif kind == "object_pattern":
            for one in parts(node):
                if one.type == "rest_pattern":
                    todo.append((one, term, depth + 1))
                    continue
                key = one.child_by_field_name("key") or one.child_by_field_name("left") or one
                if key.type == "computed_property_name":
                    w.visit(key, scope)
                name = property_name(key)
                part = w.table.member(term, name) if name else None
                todo.append((one.child_by_field_name("value") or one, part, depth + 1))
    return names


def export(w: Walker, scope: Scope, name: str, term: Term) -> None:
    w.table.put(scope.exports, t.member_key(scope.exports, name), term)


def _variables(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    home = scope.hoist if node.type == "variable_declaration" else scope
    doc, span = hint.doc, hint.span or node
    single = node.named_child_count == 1
    for one, own_doc in w.documented(node, scope):
        if one.type == "variable_declarator":
            mine = Hint(None, own_doc or doc, span if single else one, exported=hint.exported)
            _variable(w, one, scope, home, mine)
            doc = ""
        else:
            w.visit(one, scope)


def _variable(w: Walker, node: Node, scope: Scope, home: Scope, hint: Hint) -> None:
    pattern, value = node.child_by_field_name("name"), node.child_by_field_name("value")
    if pattern is None:
        return
    simple = pattern.type == "identifier"
    name = dotted(scope.owner, text(pattern)) if simple else None
    public = scope.top and home is home.hoist and (hint.exported or not _is_import(value))
    typed = scope.owned_by(name) if public else scope
    declared = w.field(node, "type", typed) if w.typescript else None
    if "@type" in hint.doc:
        declared = w.tags(hint.doc, Scope(typed), node).type
    if not simple:
        term = w.visit(value, scope)
        for one in bind(w, pattern, declared or term, scope, home):
            if hint.exported:
                key = w.table.declare(home, text(one))
                if name := dotted(scope.owner, text(one)):
                    w.symbol(name, "variable", one, hint.doc)
                    w.table.entries[key] = (t.NAMED, name, w.table.entries[key])
                export(w, scope, text(one), (t.REF, key))
        return
    key = w.table.declare(home, text(pattern), VALUE)
    mine = Hint(name, hint.doc, hint.span, expected=declared)
    term = define(w, value, scope, mine, "variable" if public else None)
    w.table.add("", key, term)
    chained = public and value and value.type == "assignment_expression"
    match term:
        case (t.NAMED, _, assigned) if chained and w.table.entries.get(t.ASSIGNED, ()) is assigned:
            w.table.put(t.EXPORTS, t.ASSIGNED, (t.REF, key))  # var app = module.exports = ...
    if declared:
        w.table.fixed.add(key)
    if hint.exported:
        export(w, scope, text(pattern), (t.REF, key))


def assign_exports(w: Walker, value: Node | None, scope: Scope, hint: Hint, key: str) -> Term:
    """Read the value of `module.exports =`, `export =` or `export default`."""
    inner = unwrap(value)
    name, kind = hint.name, None
    if inner and not name:
        if inner.type in _DEFINITIONS:
            name = text(inner.child_by_field_name("name"))
            name = name or (w.export_name if key == t.ASSIGNED else "default")
        elif inner.type == "object" and key == t.ASSIGNED:
            name = ""
        elif not is_alias(inner):
            name, kind = "default", "variable"
    if "@type" in hint.doc and value and not (inner and inner.type in FUNCTIONS):
        hint = hint._replace(expected=w.tags(hint.doc, Scope(scope), value).type)
    if inner and inner.type == "object" and not kind:  # its own members are the better targets
        term = w.visit(value, scope, hint._replace(name=name))
    else:
        term = define(w, value, scope, hint._replace(name=name), kind)
    w.table.add(t.EXPORTS, key, term)
    return term


def _member_name(path: str, scope: Scope) -> tuple[str | None, bool]:
    """Return the Symbol for what is assigned to `a.b.c`, and whether it is an export."""
    if not _PATH.fullmatch(path):
        return None, False
    for prefix in ("module.exports.", "exports."):
        if path.startswith(prefix):
            return path.removeprefix(prefix).replace(".prototype", ""), True
    if path.startswith("this."):
        match scope.this:
            case (t.OBJECT, _, *symbol):
                return dotted(next(iter(symbol), scope.owner), path.removeprefix("this.")), False
        return None, False
    return dotted(scope.owner, path.replace(".prototype", "")), False


def _assignment(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
    if left is None:
        return w.visit(right, scope)
    if not hint.span:
        hint = hint._replace(span=node)
    if left.type == "identifier":
        target = w.table.name(scope, text(left))
        value = w.visit(right, scope, hint)
        w.use("value", scope, line(left), target if scope.owner else None)
        w.table.assign(target, value)
        return value
    path = text(left) if left.end_byte - left.start_byte < 200 else ""
    if path == "module.exports" and not shadowed(scope, "module"):
        return assign_exports(w, right, scope, hint, t.ASSIGNED)
    if left.type == "subscript_expression" and (index := string(left.child_by_field_name("index"))):
        path = f"{text(left.child_by_field_name('object'))}.{index}"
    elif left.type != "member_expression":
        w.visit(left, scope)
        return w.visit(right, scope)
    target = w.visit_as(left, scope, "")
    name, exported = _member_name(path, scope)
    inner = unwrap(right)
    if inner and inner.end_byte - inner.start_byte < 10 and _NOTHING.fullmatch(inner.text or b""):
        w.visit(right, scope)
        exported, right = False, None
    declared = None
    if "@type" in hint.doc and not (inner and inner.type in FUNCTIONS):
        declared = w.tags(hint.doc, Scope(scope), node).type
    on_prototype = scope.top and ".prototype." in path
    kind = "variable" if exported else "property" if on_prototype else None
    _, this, _ = target if t.tag_of(target) == t.MEMBER and not exported else (None, None, None)
    if hint.name or is_alias(right):
        kind = None
    mine = Hint(hint.name or name, hint.doc, hint.span, expected=declared, this=this)
    value = define(w, right, scope, mine, kind)
    if exported or not w.typescript or scope.top:
        w.table.assign(target, value)
    return value


def shadowed(start: Scope, name: str) -> bool:
    """Whether a function's own variable hides a name of CommonJS.

    At the top of a file such a name is the real one, as in `require = createRequire(...)`.
    """
    scope: Scope | None = start
    while scope and not scope.top:
        if name in scope.names:
            # The parameters of `define(function (require, exports) {...})` are the real ones too.
            return not ("exports" in scope.names and "require" in scope.names)
        scope = scope.parent
    return False


def _augmented(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    target, value = w.field(node, "left", scope), w.field(node, "right", scope)
    if text(node.child_by_field_name("operator")) not in ("||=", "??="):
        return None
    if target and (t.tag_of(target) != t.MEMBER or not w.typescript):
        w.table.assign(target, value)
    return t.either([target, value])


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(("lexical_declaration", "variable_declaration"), _variables),
    "using_declaration": _variables,
    "assignment_expression": _assignment,
    "augmented_assignment_expression": _augmented,
}

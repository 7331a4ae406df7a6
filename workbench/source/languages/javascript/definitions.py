"""Reads functions, classes, object literals, interfaces, type aliases, enums and namespaces."""

from tree_sitter import Node

from workbench.source.languages.javascript import annotations
from workbench.source.languages.javascript import terms as t
from workbench.source.languages.javascript.bindings import bind, define, export, is_alias
from workbench.source.languages.javascript.jsdoc import Tags
from workbench.source.languages.javascript.nodes import first_part, parts, property_name, unwrap
from workbench.source.languages.javascript.scopes import BOTH, TYPE, VALUE, Scope, dotted
from workbench.source.languages.javascript.terms import Term
from workbench.source.languages.javascript.walker import FUNCTIONS, PLAIN, Handler, Hint, Walker
from workbench.source.languages.tree import line, text

_METHODS = {"method_definition", "method_signature", "abstract_method_signature"}
_FIELDS = {"field_definition", "public_field_definition", "property_signature"}
_DATA = {"string", "number", "true", "false", "null", "array", "template_string", "regex", "object"}
_DATA |= {"predefined_type", "array_type", "literal_type", "tuple_type", "new_expression"}


def _parameters(
    w: Walker, node: Node, scope: Scope, tags: Tags, expected: Term
) -> tuple[tuple[Term, ...], int, int]:
    """Declare a function's parameters. Return their types, and the least and most arguments."""
    only = node.child_by_field_name("parameter")
    documented = [term for name, term in tags.parameters.items() if "." not in name]
    types: list[Term] = []
    least = most = 0
    for one in [only] if only else parts(node.child_by_field_name("parameters")):
        pattern, declared, default, is_field = one, None, None, False
        if one.type in ("required_parameter", "optional_parameter"):
            pattern = one.child_by_field_name("pattern") or one
            declared, default = w.field(one, "type", scope), w.field(one, "value", scope)
            if pattern.type == "this":
                scope.this = declared
                continue
            for before in one.children if pattern.start_byte > one.start_byte else ():
                if before.type == "decorator":
                    w.visit(before, scope)
                is_field |= before.type in ("accessibility_modifier", "readonly")
        elif documented:
            name = text(one.child_by_field_name("left") or one).lstrip(".")
            declared = tags.parameters.get(name)
            if not name.isidentifier() and len(types) < len(documented):
                declared = documented[len(types)]
        rest = pattern.type == "rest_pattern"
        if rest and declared and t.tag_of(declared) != t.BUILTIN and not w.typescript:
            declared = t.array(declared)
        given = expected and not rest and (t.PARAMETER, expected, len(types))
        term = t.copy(declared) or given or t.copy(default)
        names = bind(w, pattern, term, scope, scope)
        if declared:
            w.table.fixed.update(w.table.declare(scope, text(name)) for name in names)
        if is_field and t.tag_of(scope.this) == t.OBJECT:
            w.table.put_member(t.holder_key(scope.this), text(pattern), term)
        types.append(declared and (t.EACH, declared) if rest else declared)
        most = t.MANY if rest else most + 1
        least += not rest and one.type == "required_parameter" and default is None
    return tuple(types), least, most


def function(w: Walker, node: Node, scope: Scope, hint: Hint, key: str = "") -> Term:
    kind = node.type
    own_name = text(node.child_by_field_name("name")) if kind in FUNCTIONS else ""
    name = hint.name or dotted(scope.owner, own_name)
    w.symbol(name, "method" if hint.this else "function", hint.span or node, hint.doc)
    body = node.child_by_field_name("body")
    if name and not key and body and kind != "method_definition":
        key = w.table.fresh(scope, name.rpartition(".")[2] + "()")
    named = Scope(scope) if own_name else scope
    inner = named.owned_by(name)
    inner.hoist, inner.top, inner.returns, inner.optional = inner, False, [], False
    tags = w.tags(hint.doc, inner, hint.span or node)
    if body and kind != "arrow_function":
        constructs = key and name and name.rpartition(".")[2][:1].isupper() and not w.typescript
        made = (t.OBJECT, key + t.PROTOTYPE, name) if constructs else None
        inner.this = tags.this or (hint.this if kind in _METHODS else made or hint.this)
    variables = annotations.type_parameters(w, node, inner) or tags.templates
    expected = tags.type or hint.expected
    parameters, least, most = _parameters(w, node, inner, tags, expected)
    written = node.child_by_field_name("return_type") or node.child_by_field_name("type")
    result = w.type(written, inner) or tags.returns
    inner.expected = result or (expected and (t.RESULT, expected))
    if body:
        if body.type == "statement_block":
            statements(w, body, inner)
        else:
            returned(w, body, inner)
        if not result and not written:
            result = _inferred_result(node, inner)
    term = (t.FUNCTION, key, name, variables, parameters, result, least, most)
    if own_name:
        w.table.define(named, own_name, term)
    return term


def returned(w: Walker, value: Node, scope: Scope, doc: str = "") -> None:
    """Read a returned value. The methods of an object literal are named after the function."""
    inner = unwrap(value)
    name = scope.owner if inner and inner.type == "object" else None
    scope.returns.append(w.visit(value, scope, Hint(name, doc, expected=scope.expected)))


def _inferred_result(node: Node, scope: Scope) -> Term:
    result = t.either([t.SELF if one and one is scope.this else one for one in scope.returns[:6]])
    if result and "async" in _modifiers(node):
        return (t.BUILTIN, "Promise", ((t.AWAIT, result),))
    return result


def _modifiers(node: Node) -> set[str]:
    return {child.type for child in node.children if not child.is_named}


def statements(w: Walker, node: Node, scope: Scope, exported: bool = False) -> None:
    for child, doc in w.documented(node, scope):
        w.visit(child, scope, Hint(doc=doc, exported=exported) if doc or exported else PLAIN)


def _declared(w: Walker, node: Node, scope: Scope, hint: Hint, meaning: int) -> tuple[str, Hint]:
    """Declare, and maybe export, a declaration's name. Return its key and its Symbol's hint."""
    name = text(node.child_by_field_name("name"))
    key = w.table.declare(scope, name, meaning)
    if hint.exported:
        export(w, scope, name, (t.REF, key))
    return key, Hint(dotted(scope.owner, name), hint.doc, hint.span)


def _function_declaration(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    key, hint = _declared(w, node, scope, hint, VALUE)
    _overload(w, "", key, node, function(w, node, scope, hint, key))
    return (t.REF, key)


def _overload(w: Walker, owner: str, key: str, node: Node, term: Term) -> None:
    """Store a function. Of an overloaded one, callers see only the signatures."""
    if not node.child_by_field_name("body"):
        w.table.add(owner, key, term)
    elif not w.typescript or not w.table.entries.get(key):
        w.table.put(owner, key, term)
    w.table.fixed.add(key)


def _class(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    own_name = text(node.child_by_field_name("name"))
    if node.type == "class":
        name = hint.name or dotted(scope.owner, own_name)
        home = Scope(scope)
        key = w.table.declare(home, own_name or "{}", BOTH)
    else:
        key, hint = _declared(w, node, scope, hint, BOTH)
        name, home = hint.name, scope
    w.symbol(name, "class", hint.span or node, hint.doc)
    inner = home.owned_by(name)
    variables = annotations.type_parameters(w, node, inner)
    variables = variables or w.tags(hint.doc, inner, hint.span or node).templates
    term = w.table.entries[key] = (t.CLASS, key, name, variables)
    decorated = [*hint.span.named_children] if hint.span and node.type != "class" else []
    for child in (*decorated, *node.named_children):
        if child.type == "decorator":
            w.visit(child, inner)
        elif child.type == "class_heritage":
            _heritage(w, child, inner, key)
    if body := node.child_by_field_name("body"):
        _members(w, body, inner, name, (t.OBJECT, key + t.PROTOTYPE, name), term)
    return term


def _heritage(w: Walker, node: Node, scope: Scope, key: str) -> None:
    for clause in parts(node):
        if clause.type == "implements_clause":
            for one in parts(clause):
                annotations.named_type(w, one, scope, "implements")
            continue
        value = clause.child_by_field_name("value") if clause.type == "extends_clause" else clause
        if value is None:
            continue
        name = text(value.child_by_field_name("property") or value)[:80]
        base = w.visit_as(value, scope, "extends", name)
        w.table.inherit(key, base)
        instance = base and (t.TYPE, base, annotations.type_arguments(w, clause, scope))
        w.table.inherit(key + t.PROTOTYPE, instance)
        w.table.define(scope, "super", instance)
        w.table.define(scope, "super()", base)


def _members(
    w: Walker, body: Node, scope: Scope, name: str | None, this: Term, cls: Term = None
) -> None:
    """Read the members of a class, an interface or an object type."""
    key = t.holder_key(this)
    for node, doc in w.documented(body, scope):
        kind = node.type
        if kind in _METHODS or kind in _FIELDS:
            static = cls and "static" in _modifiers(node)
            reader = _method if kind in _METHODS else _field
            reader(w, node, scope, Hint(name, doc, node, this=cls if static else this))
        elif kind in ("call_signature", "construct_signature"):
            ending = t.CALLED if kind == "call_signature" else t.CONSTRUCTED
            w.table.add(key, key + ending, function(w, node, scope, Hint()))
        elif kind == "index_signature":
            inner = Scope(scope)
            terms = [w.type(one, inner) for one in parts(node) if one.type != "identifier"]
            w.table.put(key, key + t.INDEXED, terms[-1] if terms else None)
        else:
            inner = Scope(scope)
            inner.this, inner.top = cls, False
            w.visit(node, inner)


def _key_of(w: Walker, node: Node, scope: Scope) -> str | None:
    key = node.child_by_field_name("name") or node.child_by_field_name("key")
    key = key or node.child_by_field_name("property")
    if key and key.type == "computed_property_name":
        w.visit(key, scope)
    return property_name(key)


def _symbol_name(owner: str | None, name: str | None) -> str | None:
    """Return a member's Symbol. It has one only if its owner is named and its name is plain."""
    plain = name and name.replace("$", "_").lstrip("#").isidentifier()
    return dotted(owner, name) if plain and owner is not None else None


def _method(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    name, owner = _key_of(w, node, scope), t.holder_key(hint.this)
    expected = w.table.member(hint.expected, name) if name else None
    mine = Hint(_symbol_name(hint.name, name), hint.doc, node, expected, hint.this)
    term = function(w, node, scope, mine)
    if not name:
        return
    key, modifiers = f"{owner}.{name}", _modifiers(node)
    if name == "constructor" and owner.endswith(t.PROTOTYPE):
        owner = owner.removesuffix(t.PROTOTYPE)
        _overload(w, owner, owner + t.CONSTRUCTED, node, term)
    elif "get" in modifiers or "set" in modifiers:
        if "get" in modifiers or key not in w.table.entries:
            value = t.Function(*term).result if "get" in modifiers else None
            w.table.put(owner, key, (t.NAMED, mine.name, value) if mine.name else value)
            w.table.fixed.add(key)
    else:
        _overload(w, owner, key, node, term)


def _field(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    name, owner = _key_of(w, node, scope), t.holder_key(hint.this)
    symbol = _symbol_name(hint.name, name)
    written, value = node.child_by_field_name("type"), node.child_by_field_name("value")
    # Only a field that may be called is worth a Symbol.
    shown = first_part(written) or unwrap(value)
    kind = "property" if shown and shown.type not in _DATA else None
    if shown and shown.type == "function_type":
        kind = "method"
    inner = scope.owned_by(symbol if kind else None)
    inner.top = False
    if node.type != "property_signature":
        inner.this = hint.this
    for decorator in node.children_by_field_name("decorator"):
        w.visit(decorator, inner)
    declared = w.visit(written, inner, Hint(symbol)) or w.tags(hint.doc, inner, node).type
    term = define(w, value, inner, Hint(symbol, hint.doc, node, declared, hint.this), kind)
    if name:
        w.table.put_member(owner, name, term)
        if declared:
            w.table.fixed.add(f"{owner}.{name}")


def _object(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    key = w.table.fresh(scope, (hint.name or "").rpartition(".")[2] + "{}")
    this = (t.OBJECT, key, hint.name)
    spreads: list[Term] = []
    for child, doc in w.documented(node, scope):
        kind = child.type
        if kind == "pair":
            name, value = _key_of(w, child, scope), child.child_by_field_name("value")
            expected = w.table.member(hint.expected, name) if name else None
            mine = Hint(_symbol_name(hint.name, name), doc, child, expected, this)
            inner = unwrap(value)
            made = inner is not None and inner.type == "call_expression" and scope.top
            if mine.name and (made or hint.name == "") and not is_alias(value):
                term = define(w, value, scope, mine._replace(expected=None), "property")
            else:
                term = w.visit(value, scope, mine)
            if name and (term or spreads or hint.name is not None):
                w.table.put_member(key, name, term)
        elif kind == "shorthand_property_identifier":
            term = w.table.name(scope, text(child))
            w.table.put_member(key, text(child), w.use("value", scope, line(child), term))
        elif kind == "method_definition":
            _method(w, child, scope, Hint(hint.name, doc, child, hint.expected, this))
        elif kind == "spread_element":
            spreads += [w.visit(one, scope) for one in parts(child)]
        else:
            w.visit(child, scope)
    for spread in reversed(spreads):
        w.table.inherit(key, spread)
    return this


def _object_type(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    term = (t.OBJECT, w.table.fresh(scope, "{}"))
    _members(w, node, scope, hint.name, term)
    return term


def _interface(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    key, hint = _declared(w, node, scope, hint, TYPE)
    w.symbol(hint.name, "interface", hint.span or node, hint.doc)
    inner = scope.owned_by(hint.name)
    variables = annotations.type_parameters(w, node, inner)
    # The key is that of the instances of a class of the same name, with which it merges.
    this = (t.OBJECT, key + t.PROTOTYPE)
    w.table.entries.setdefault(t.TYPES + key, (t.DECLARED, hint.name, variables, this))
    for child in node.named_children:
        for base in parts(child) if child.type == "extends_type_clause" else ():
            w.table.inherit(key + t.PROTOTYPE, annotations.named_type(w, base, inner, "extends"))
    if body := node.child_by_field_name("body"):
        _members(w, body, inner, hint.name, this)
    return (t.REF, key)


def _alias(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    key, hint = _declared(w, node, scope, hint, TYPE)
    w.symbol(hint.name, "type", hint.span or node, hint.doc)
    inner = scope.owned_by(hint.name)
    variables = annotations.type_parameters(w, node, inner)
    value = node.child_by_field_name("value")
    shaped = value and value.type in ("object_type", "intersection_type", "union_type")
    term = w.visit(value, inner, Hint(hint.name)) if shaped else w.type(value, inner)
    w.table.entries[t.TYPES + key] = (t.DECLARED, hint.name, variables, term)


def _enum(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    key, hint = _declared(w, node, scope, hint, BOTH)
    w.symbol(hint.name, "enum", hint.span or node, hint.doc)
    w.table.entries[key] = (t.NAMED, hint.name, (t.OBJECT, key))
    w.field(node, "body", scope.owned_by(hint.name))


def _namespace(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    written, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if written is None or body is None:
        return
    if written.type == "string":  # declare module "x": what it exports is not this file's
        scope = Scope(scope)
        scope.hoist, scope.exports = scope, w.table.fresh(scope, "{}")
    exported = hint.exported
    for name in text(written).split(".", 20) if written.type != "string" else ():
        key, symbol = w.table.declare(scope, name, BOTH), dotted(scope.owner, name)
        w.symbol(symbol, "namespace", hint.span or node, hint.doc)
        w.table.entries.setdefault(key, (t.NAMED, symbol, (t.OBJECT, key)))
        if exported:
            export(w, scope, name, (t.REF, key))
        # Blocks of one namespace see each other's names.
        scope = w.namespaces.setdefault(key, scope.owned_by(symbol))
        scope.hoist, scope.exports, exported = scope, key, True
    # In a declaration, everything is exported.
    ambient = (parent := node.parent) is not None and parent.type == "ambient_declaration"
    statements(w, body, scope, ambient)


def _constructor_type(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    key = w.table.fresh(scope, "{}")
    w.table.put(key, key + t.CONSTRUCTED, function(w, node, scope, Hint()))
    return (t.OBJECT, key)


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(FUNCTIONS, function),
    **dict.fromkeys(("function_declaration", "function_signature"), _function_declaration),
    "generator_function_declaration": _function_declaration,
    **dict.fromkeys(("class", "class_declaration", "abstract_class_declaration"), _class),
    **dict.fromkeys(("internal_module", "module"), _namespace),
    "function_type": lambda w, node, scope, hint: function(w, node, scope, Hint()),
    "constructor_type": _constructor_type,
    "object": _object,
    "object_type": _object_type,
    "interface_declaration": _interface,
    "type_alias_declaration": _alias,
    "enum_declaration": _enum,
}

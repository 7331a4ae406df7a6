"""Reads expressions: names, members, calls and JSX."""

import re

from tree_sitter import Node

from workbench.source.languages.javascript import angular_decorators
from workbench.source.languages.javascript import terms as t
from workbench.source.languages.javascript.annotations import type_arguments
from workbench.source.languages.javascript.bindings import shadowed
from workbench.source.languages.javascript.nodes import (
    first_part,
    parts,
    properties,
    property_name,
    string,
    unwrap,
)
from workbench.source.languages.javascript.respelling import TYPE_IMPORT
from workbench.source.languages.javascript.scopes import Scope
from workbench.source.languages.javascript.terms import Term
from workbench.source.languages.javascript.walker import FUNCTIONS, PLAIN, Handler, Hint, Walker
from workbench.source.languages.tree import line, text

# Calls that name a module without loading it here.
_MENTIONS = {"require.resolve", "import.meta.resolve"} | {
    f"{runner}.{verb}"
    for runner in ("jest", "vi")
    for verb in ("mock", "doMock", "unmock", "requireActual", "importActual")
}
_GLOBS = {"import.meta.glob", "import.meta.globEager", "Astro.glob"}
# What compilers wrap around require().
_INTEROP = {"__importDefault", "__importStar", "__toESM"}
_INTEROP |= {"_interopRequireDefault", "_interopRequireWildcard"}
_SAME = {"Object.freeze", "Object.seal", "Object.preventExtensions", "Object.assign"}
# The members of their argument are those of a component, and so are Symbols.
_VUE_OPTIONS = {"defineComponent", "defineNuxtComponent", "Vue.extend"}
_CONTEXTUAL = {*FUNCTIONS, "object"}
_ARGUMENTS = 6  # later ones say nothing of a call's result


def _identifier(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    name = text(node)
    if name[-1:] == ")" and (imported := TYPE_IMPORT.match(name)):  # it was parsed as a name
        return w.module("type" if w.in_type else "dynamic_import", imported[1], scope, line(node))
    return w.use("value", scope, line(node), w.table.name(scope, name))


def _member(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    name = node.child_by_field_name("property")
    words = text(name)
    owner = w.field(node, "object", scope)
    if words == "exports" and owner == [t.GLOBAL, "module"] and not shadowed(scope, "module"):
        return (t.MODULE, None, False)
    return w.use("value", scope, line(name or node), w.table.member(owner, words))


def _subscript(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    owner, index = w.field(node, "object", scope), node.child_by_field_name("index")
    if name := string(index):
        return w.use("value", scope, line(node), w.table.member(owner, name))
    w.visit(index, scope)
    digits = text(index) if index and index.type == "number" else ""
    position = int(digits) if digits.isdecimal() and len(digits) < 4 else None
    return owner and (t.ITEM, owner, position)


def _callee(w: Walker, node: Node | None, scope: Scope, kind: str) -> Term:
    if node is None:
        return None
    if node.type == "super":
        w.use("super", scope, line(node), w.table.name(scope, "super()"))
        return None
    last = node.child_by_field_name("property") or node
    name = text(last) if last.type.endswith("identifier") else ""
    term = w.visit_as(node, scope, "")
    inner = node if name else unwrap(node)
    if not name and inner and inner.type == "sequence_expression":  # (0, a.b)()
        name = text(inner).rpartition(".")[2][:80]
    if name or (inner and inner.type not in FUNCTIONS):
        w.use(kind, scope, line(last), term, name)
    return term


def _call(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    new = node.type == "new_expression"
    callee = node.child_by_field_name("constructor" if new else "function")
    listed = node.child_by_field_name("arguments")
    given = parts(listed) if listed and listed.type == "arguments" else [listed] if listed else []
    path = text(callee) if callee and callee.end_byte - callee.start_byte < 30 else ""
    if given and (module := _loaded(w, path, given, scope)):
        return module
    if path in _GLOBS and given:
        _glob(w, given, scope)
        type_arguments(w, node, scope)
        return (t.COPY, None)
    if path in _INTEROP and given:
        return w.visit(given[0], scope)
    tag = t.NEW if new else t.CALL
    term = _callee(w, callee, scope, "new" if new else "call")
    types = type_arguments(w, node, scope)
    commented = listed and not w.typescript and listed.named_child_count > len(given)
    docs = {one.id: doc for one, doc in w.documented(listed, scope)} if listed and commented else {}
    arguments: list[Term] = []
    for one in given:
        mine = PLAIN
        if path in _SAME and one.type == "object":
            merged = text(given[0]).replace(".prototype", "") if _is_path(given[0]) else None
            own = "" if merged in ("exports", "module.exports") else merged
            mine = Hint(hint.name if own is None else own, expected=hint.expected)
        elif one.type in _CONTEXTUAL:
            known = term and len(arguments) < _ARGUMENTS
            expected = (t.EXPECTED, (tag, term, tuple(arguments), types), len(given))
            name = hint.name if path in _VUE_OPTIONS and one.type == "object" else None
            mine = Hint(name, docs.get(one.id, ""), expected=expected if known else None)
        arguments.append(w.visit(one, scope, mine))
    if arguments and not new and (made := _reflection(w, path, given, arguments, scope)):
        return made
    return term and (tag, term, tuple(arguments[:_ARGUMENTS]), types)


def _is_path(node: Node) -> bool:
    return node.type in ("identifier", "member_expression") and all(
        name.replace("$", "_").isidentifier() for name in text(node).split(".")
    )


def _loaded(w: Walker, path: str, given: list[Node], scope: Scope) -> Term:
    """Record the module that a call loads or names, and return the call's term if it loads one."""
    if path not in ("require", "import", "module.require", "URL") and path not in _MENTIONS:
        return None
    specifier, at = string(given[0]), line(given[0])
    if path == "URL":
        if specifier and len(given) == 2 and given[1].text == b"import.meta.url":
            w.module("url", specifier, scope, at)
        return None
    if path == "require" and shadowed(scope, "require"):
        return None
    if specifier is None:
        if path not in ("require", "import"):
            return None
        w.use("call", scope, at, None, path)  # which module, only running it would tell
        for one in given:
            w.visit(one, scope)
        return (t.COPY, None)
    if path in _MENTIONS:
        w.module("mention", specifier, scope, at)
        return None
    if path == "import":
        module = w.module("type" if w.in_type else "dynamic_import", specifier, scope, at)
        # In a type, import("./a") is the module itself.
        return module if w.in_type else (t.BUILTIN, "Promise", (module,))
    return w.module("require", specifier, scope, at)


def _glob(w: Walker, given: list[Node], scope: Scope) -> None:
    """Record the patterns of `import.meta.glob`, one a line."""
    first, *options = given
    patterns = [string(one) or "" for one in (parts(first) if first.type == "array" else [first])]
    if folder := string(properties(options[0]).get("base")) if options else None:
        patterns = [
            re.sub(r"^(!?)(?=\.\.?/)", lambda sign: f"{sign[1]}{folder}/", one) for one in patterns
        ]
    w.module("glob", "\n".join(filter(None, patterns)), scope, line(first))


def _reflection(w: Walker, path: str, given: list[Node], terms: list[Term], scope: Scope) -> Term:
    """Apply a call of the standard library that builds objects and classes."""
    table = w.table
    first, *rest = terms
    if path in _SAME:
        if not rest:
            return first
        for source in reversed(rest):
            table.extend(first, source)
        return t.either(terms[::-1])
    if path == "Object.create":
        key = table.fresh(scope, "{}")
        table.inherit(key, first)
        return (t.OBJECT, key)
    if not rest:
        return None
    if path.rpartition(".")[2] == "inherits":
        table.extend(table.member(first, "prototype"), table.member(terms[1], "prototype"))
        w.inheritance(scope, line(given[0]), text(given[0]), terms[1])
    elif path == "Object.setPrototypeOf":
        table.extend(first, terms[1])
        match terms[1]:
            case (t.MEMBER, base, "prototype") if (child := text(given[0])).endswith(".prototype"):
                w.inheritance(scope, line(given[0]), child.removesuffix(".prototype"), base)
    elif path.endswith("__exportStar") and t.tag_of(first) == t.MODULE:
        _, specifier, _ = first
        if specifier:
            w.star(specifier)
    elif path == "Object.defineProperty" and len(terms) > 2 and (name := string(given[1])):
        getter = (t.RESULT, table.member(terms[2], "get"))
        value = t.either([table.member(terms[2], "value"), getter])
        table.assign(table.member(first, name), value)
    return None


def _element(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    tag = node.child_by_field_name("name")
    name = text(tag)
    props = None
    # <div> is an element of the host; only <Name> and <a.b> are values in scope.
    if tag and ("." in name or (not name[:1].islower() and tag.type == "identifier")):
        component = _callee(w, tag, scope, "jsx")
        props = component and (t.PARAMETER, component, 0)
    type_arguments(w, node, scope)
    for attribute in node.children_by_field_name("attribute"):
        inner = parts(attribute)
        if attribute.type == "jsx_attribute" and len(inner) == 2:
            expected = w.table.member(props, property_name(inner[0]) or "")
            w.visit(inner[1], scope, Hint(expected=expected))
        else:
            w.visit(attribute, scope)


def _last(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    term = None
    for child in node.named_children:
        if child.type == "comment":
            w.comment(text(child), line(child), scope)
        else:
            term = w.visit(child, scope, hint)
    return term


def _brackets(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    term = _last(w, node, scope, hint)
    if not w.typescript and (doc := w.casts.get(node.start_byte)):
        inner = unwrap(node)
        cast = w.tags(doc, Scope(scope), node).type
        return term if inner and inner.type in FUNCTIONS else t.copy(cast) or term
    return term


def _cast(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    inner = parts(node)
    if len(inner) != 2:  # as const
        return _last(w, node, scope, hint)
    value, written = inner
    if node.type == "type_assertion":
        written, value = next(iter(parts(value)), value), written
        if written.text == b"const":
            return w.visit(value, scope, hint)
    declared = w.type(written, scope)
    term = w.visit(value, scope, hint._replace(expected=declared))
    if node.type == "satisfies_expression" or (t.tag_of(term) in (t.FUNCTION, t.CLASS)):
        return term
    return t.copy(declared)


def narrowed(w: Walker, test: Node | None, scope: Scope) -> Scope:
    """Return the scope in which a test holds: `x instanceof A` and type guards narrow x."""
    if not w.typescript and test and b"instanceof" not in (test.text or b""):
        return scope
    inner, todo = scope, [test]
    for _ in range(12):
        node = unwrap(todo.pop()) if todo else None
        if node is None:
            break
        subject = checker = None
        if node.type == "binary_expression":
            left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
            operator = text(node.child_by_field_name("operator"))
            if operator == "&&":
                todo += [left, right]
            elif operator == "instanceof":
                subject, checker = left, right
        elif node.type == "call_expression" and w.typescript:
            subject = first_part(node.child_by_field_name("arguments"))
            checker = node.child_by_field_name("function")
        if subject and checker and subject.type == checker.type == "identifier":
            by, before = w.table.name(scope, text(checker)), w.table.name(scope, text(subject))
            if inner is scope:
                inner = Scope(scope)
            after = (t.TYPE, by, ()) if node.type == "binary_expression" else (t.RESULT, by)
            guarded = (t.GUARDED, after, before, node.type == "call_expression")
            w.table.define(inner, text(subject), guarded)
    return inner


def _binary(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    left, operator = node.child_by_field_name("left"), node.child_by_field_name("operator")
    sign = operator.type if operator else ""
    first = w.visit(left, scope)
    if sign == "&&":
        return w.field(node, "right", narrowed(w, left, scope))
    if sign in ("||", "??"):
        right = node.child_by_field_name("right")
        name = hint.name if right and right.type == "object" else None
        return t.either([first, w.visit(right, scope, Hint(name, expected=hint.expected))])
    w.field(node, "right", scope)
    return t.PRIMITIVE


def _ternary(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    test, mine = node.child_by_field_name("condition"), Hint(expected=hint.expected)
    w.visit(test, scope)
    first = w.field(node, "consequence", narrowed(w, test, scope), mine)
    return t.either([first, w.field(node, "alternative", scope, mine)])


def _unwrapped(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    term = _last(w, node, scope, PLAIN)
    return term and (t.AWAIT if node.type == "await_expression" else t.EACH, term)


def _array(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    mine = Hint(expected=(t.EACH, hint.expected)) if hint.expected else PLAIN
    items = [w.visit(one, scope, mine) for one in parts(node)]
    if 0 < len(items) <= 4:
        return (t.TUPLE, tuple(items))
    return t.array(t.copy(t.either(items[:4])))


def _template(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    _last(w, node, scope, PLAIN)
    return t.PRIMITIVE


def _instantiation(w: Walker, node: Node, scope: Scope, hint: Hint) -> Term:
    type_arguments(w, node, scope)
    return w.visit(first_part(node), scope)


def _decorator(w: Walker, node: Node, scope: Scope, hint: Hint) -> None:
    for one in parts(node):
        if one.type == "call_expression":
            w.visit(one, scope)
            angular_decorators.read_decorator(w, one, scope)
        else:
            _callee(w, one, scope, "decorator")


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(("string", "number", "true", "false", "regex"), lambda *_: t.PRIMITIVE),
    **dict.fromkeys(("call_expression", "new_expression"), _call),
    **dict.fromkeys(("jsx_opening_element", "jsx_self_closing_element"), _element),
    **dict.fromkeys(("sequence_expression", "non_null_expression", "jsx_expression"), _last),
    **dict.fromkeys(("as_expression", "satisfies_expression", "type_assertion"), _cast),
    **dict.fromkeys(("await_expression", "spread_element"), _unwrapped),
    **dict.fromkeys(("member_expression", "nested_identifier"), _member),
    "identifier": _identifier,
    "this": lambda w, node, scope, hint: scope.this,
    "super": lambda w, node, scope, hint: w.table.name(
        scope, "super()" if t.tag_of(scope.this) == t.CLASS else "super"
    ),
    "subscript_expression": _subscript,
    "jsx_closing_element": lambda *_: None,
    "parenthesized_expression": _brackets,
    "binary_expression": _binary,
    "ternary_expression": _ternary,
    "array": _array,
    "template_string": _template,
    "instantiation_expression": _instantiation,
    "decorator": _decorator,
}

"""Turn expressions into terms, and note each call and reference on the way."""

import ast
import builtins
import re
from collections.abc import Callable, Iterable
from typing import Any

from workbench.source.languages.python import scopes
from workbench.source.languages.python import terms as t
from workbench.source.languages.python.scopes import Scope
from workbench.source.languages.python.syntax import parse_or_none
from workbench.source.languages.python.terms import PLAIN, Term, bounded, either

_DEEPEST = 40
_BUILTINS = frozenset(name for name in dir(builtins) if name != "_")
_DOTTED = re.compile(r"[^\W\d]\w*(?:[.:]\w+)+").fullmatch
NAMED = {t.GLOBAL, t.IMPORTED, t.CLASS, t.FUNCTION, t.VARIABLE, t.STARRED, t.EITHER}
_COLLECTING = {"list", "set", "frozenset", "tuple", "sorted", "reversed", "iter"}
_COPYING = {"copy.copy", "copy.deepcopy", "dataclasses.replace"}
_IMPORTING = {"importlib.import_module", "__import__", "importlib.util.find_spec"}
_BINDING = {"globals", "locals", "vars", "exec"}


class Expressions:
    def __init__(self) -> None:
        self.scope = self.module = Scope(scopes.IN_MODULE, "", None)
        self.owner: str | None = None  # the symbol that edges start from
        self.surface: dict[str, Any] = {}
        self.stars: list[tuple[int, str]] = []
        self.uses: list[tuple[str, Any, str | None, int]] = []  # kind, term, owner, line
        self.type_names: dict[str, Term] = {}  # the type parameters in force
        self._kind = "value"
        self._depth = 0
        self._too_deep: list[tuple[ast.AST, Scope]] = []

    def term(self, node: ast.AST) -> Term:
        if self._depth > _DEEPEST:
            self._too_deep.append((node, self.scope))
            return None
        self._depth += 1
        found = _READERS.get(type(node), Expressions._other)(self, node)
        if self._too_deep and self._depth == 1:
            scope = self.scope
            while self._too_deep:
                node, self.scope = self._too_deep.pop()
                self.term(node)
            self.scope = scope
        self._depth -= 1
        return found

    def term_as(self, kind: str, node: ast.expr) -> Term:
        """Read an expression whose references are of a certain kind."""
        before, self._kind = self._kind, kind
        found = self.term(node)
        self._kind = before
        return found

    def annotation(self, node: ast.expr | None) -> Term:
        found = self.term_as("type", node) if node else None
        return found and bounded((t.TYPED, found))

    def target(self, node: ast.expr, kind: str) -> Term:
        """Read an expression, noting what it names as a call, a base or a decorator."""
        if type(node) is ast.Name:
            found, name, line = self.lookup(node.id), node.id, node.lineno
        elif type(node) is ast.Attribute:
            base = self.term(node.value)
            name, line = node.attr, node.end_lineno or node.lineno
            found = base and (t.ATTRIBUTE, base, name)
        else:
            found, name, line = self.term(node), "", node.lineno
        self.use(kind, (found, name), line)
        return found

    def lookup(self, name: str) -> Term:
        scope = self.scope
        if name in scope.names:
            return scope.names[name]
        later = False  # whether this runs after the module's top level has
        visible = True  # a class's names are not seen from the scopes inside it
        while scope.parent:
            if scope.kind != scopes.IN_CLASS or visible:
                if name in scope.names:
                    return scope.names[name]
                if name in scope.ever:
                    return scope.ever[name]
            if scope.kind == scopes.IN_FUNCTION:
                later = True
                scope.free.add(name)
                if scope.outer.get(name) is self.module:
                    break
            scope, visible = scope.parent, False
        if not later and name in self.module.names:
            return self.module.names[name]
        if name in _BUILTINS and name not in self.module.ever and not self.stars:
            return (t.OUTSIDE, name)
        return (t.GLOBAL, name)

    def origin(self, term: Term) -> str:
        """Return the dotted name under which a builtin or an imported thing is known, else ""."""
        match term:
            case (t.GLOBAL, str(name)):
                if name not in self.module.names:
                    return name if name in _BUILTINS else ""
                term = self.module.names[name]
        while True:
            match term:
                case (t.ATTRIBUTE, owner, name):
                    base = self.origin(owner)
                    return base and f"{base}.{name}"
                case (t.OUTSIDE, str(name)):
                    return name
                case (t.MODULE | t.IMPORTED, 0, *names):
                    return ".".join(names).replace("typing_extensions", "typing")
                case (t.EITHER, inner, *_) | (t.STARRED, _, _, inner):
                    term = inner
                case _:
                    return ""

    def use(self, kind: str, what: Any, line: int) -> None:
        """Note a call, an import or a reference, for the resolver to link."""
        self.uses.append((kind, what, self.owner, line))

    def assign(self, target: ast.expr, term: Term) -> None:
        raise NotImplementedError

    def _other(self, node: ast.AST) -> Term:
        for child in ast.iter_child_nodes(node):
            if child._fields:
                self.term(child)
        return None

    def _plain(self, node: ast.AST) -> Term:
        self._other(node)
        return PLAIN

    def _name(self, node: ast.Name) -> Term:
        if node.id in self.type_names:
            return self.type_names[node.id]
        found = self.lookup(node.id)
        if found and found[0] in NAMED:  # t.tag, inlined: this runs for every name
            self.use(self._kind, found, node.lineno)
        return found

    def _attribute(self, node: ast.Attribute) -> Term:
        base = self.term(node.value)
        if base is None:
            return None
        if node.attr == "__class__":
            return (t.TYPE_OF, base)
        if node.attr == "modules" and self.origin(base) == "sys":
            self.surface[t.OPEN] = self.surface[t.SPREAD] = True
        found = (t.ATTRIBUTE, base, node.attr)
        if not base or base[0] != t.OUTSIDE:  # t.tag, inlined as above
            self.use(self._kind, found, node.end_lineno or node.lineno)
        return found

    def _constant(self, node: ast.Constant) -> Term:
        value = node.value
        if type(value) is not str:
            return None if value is None or value is ... else PLAIN
        if self._kind == "type":
            match parse_or_none(f"({value}\n)"):
                case [ast.Expr(value=inner)]:
                    for part in ast.walk(inner):
                        part.lineno = part.end_lineno = node.lineno  # type: ignore[attr-defined]
                    return self.term(inner)
            return None
        if self._kind != "text" and len(value) < 200 and _DOTTED(value):
            self.use("string", (0, value), node.lineno)
        return PLAIN

    def _call(self, node: ast.Call) -> Term:
        before, self._kind = self._kind, "value"
        callee = self.target(node.func, "call")
        origin = self.origin(callee)
        if getattr(node.func, "attr", "") in ("usefixtures", "getfixturevalue"):
            for name in node.args:
                if type(name) is ast.Constant and type(name.value) is str:
                    self.use("fixture", (name.value, self.owner or ""), name.lineno)
        if origin == "logging.getLogger" or origin in _IMPORTING:
            self._kind = "text"  # a logger's name is no module's, and an import is noted below
        if origin == "typing.cast" and len(node.args) == 2:
            given = [self.annotation(node.args[0]), self.term(node.args[1])]
        else:
            given = [self.term(one) for one in node.args]
        bound = None
        for keyword in node.keywords:
            if keyword.arg == "bound" and origin == "typing.TypeVar":
                bound = self.annotation(keyword.value)
            else:
                self.term(keyword.value)
        self._kind = before
        if not origin:
            return callee and (t.RESULT, callee)
        if origin == "typing.TypeVar":
            return (t.ALIAS, bound)
        if origin in _IMPORTING:
            return self._imported(node, origin)
        return self._known_result(origin, callee, given)

    def _known_result(self, origin: str, callee: Term, given: list[Term]) -> Term:
        """Return the result of a call to a builtin or a helper that passes its arguments on."""
        if origin == "super":
            scope: Scope | None = self.scope
            while scope and not scope.method_of:
                scope = scope.parent
            if len(given) == 2:
                return (t.SUPER, *given)
            return (t.SUPER, (t.CLASS, scope.method_of), scope.receiver) if scope else None
        if not given:
            if origin in _BINDING and (origin == "globals" or self.scope is self.module):
                self.surface[t.OPEN] = True
            return (t.RESULT, callee)
        first = given[0]
        if origin in _COLLECTING:
            return (t.SEQUENCE, t.element(first))
        if origin in _COPYING or origin == "typing.cast":
            return first
        match origin:
            case "type" if len(given) == 1:
                return first and (t.TYPE_OF, first)
            case "next" | "min" | "max":
                return t.element(first)
            case "enumerate":
                return (t.SEQUENCE, (t.TUPLE, PLAIN, t.element(first)))
            case "zip":
                return (t.SEQUENCE, (t.TUPLE, *(t.element(one) for one in given)))
            case "typing.NewType":
                return given[-1]
            case "getattr" | "eval":
                return None
            case "exec":
                self.surface[t.OPEN] = True
        return (t.RESULT, callee)

    def _imported(self, node: ast.Call, origin: str) -> Term:
        level = 0
        match [*node.args, *(keyword.value for keyword in node.keywords)]:
            case [ast.Constant(value=str(name)), *rest]:
                if dots := len(name) - len(name.lstrip(".")):
                    match rest:
                        case [ast.Name(id="__package__" | "__name__")]:
                            level, name = dots, name[dots:]
                        case [ast.Constant(value=str(package))]:
                            name = package.rsplit(".", dots - 1)[0] + name[dots - 1 :]
                        case _:
                            return None
                self.use("import_module", (level, name), node.lineno)
                if origin == "importlib.import_module":
                    return (t.MODULE, level, name)
        return None

    def _subscript(self, node: ast.Subscript) -> Term:
        base, index = self.term(node.value), node.slice
        if type(index) is ast.Slice:
            self._other(index)
            return base
        parts = index.elts if type(index) is ast.Tuple else [index]
        origin = self.origin(base)
        if origin == "typing.Literal":
            self.term_as("text", index)
            return (t.ALIAS, PLAIN)
        if origin == "typing.Annotated":
            given = [self.term_as("value" if n else "type", one) for n, one in enumerate(parts)]
            return given[0] if given else None
        kind = "type" if origin.startswith("typing.") else self._kind
        given = [self.term_as(kind, one) for one in parts]
        position = index.value if type(index) is ast.Constant else None
        if len(parts) == 2 and type(parts[1]) is ast.Constant and parts[1].value is ...:
            return base and (t.ALIAS, (t.SEQUENCE, (t.TYPED, given[0])))
        return base and (t.ITEM, base, position if type(position) is int else None, *given)

    def _binary(self, node: ast.BinOp) -> Term:
        left, right = self.term(node.left), self.term(node.right)
        if type(node.op) is ast.BitOr:
            return (t.TYPE_UNION, left, right) if left or right else None
        return left if t.tag(left) in (t.OUTSIDE, t.SEQUENCE) else None

    def _boolean(self, node: ast.BoolOp) -> Term:
        if type(node.op) is ast.Or:
            return either([self.term(one) for one in node.values])
        self.scope.enter_branch()
        for one in node.values:
            found = self.term(one)
            self.assume(one, True)
        self.leave_assumptions()
        return found

    def _conditional(self, node: ast.IfExp) -> Term:
        self.term(node.test)
        self.scope.enter_branch()
        self.assume(node.test, True)
        found = self.term(node.body)
        self.leave_assumptions()
        return either((found, self.term(node.orelse)))

    def leave_assumptions(self) -> None:
        """End a branch that was entered only to narrow types; what := bound in it stays."""
        scope = self.scope
        for name in scope.leave_branch():
            if name not in scope.names and name in scope.ever:
                scope.narrow(name, scope.ever[name])

    def assume(self, test: ast.expr, holds: bool) -> None:
        """Narrow the local variables whose type an isinstance test settles."""
        while type(test) is ast.UnaryOp and type(test.op) is ast.Not:
            test, holds = test.operand, not holds
        parts = [test]
        if type(test) is ast.BoolOp and holds == (type(test.op) is ast.And):
            parts = test.values
        for part in parts if holds and self.scope.kind >= scopes.IN_FUNCTION else ():
            match part:
                case ast.Call(func=ast.Name(id="isinstance"), args=[ast.Name(id=name), kinds]):
                    options = kinds.elts if type(kinds) is ast.Tuple else [kinds]
                    if name in self.scope.names and (found := either(map(self._dotted, options))):
                        known = self.scope.names[name]
                        self.scope.narrow(name, bounded((t.FIRST, (t.TYPED, found), known)))

    def _dotted(self, node: ast.expr) -> Term:
        """Return the term of a dotted name, without noting a use."""
        names: list[str] = []
        while type(node) is ast.Attribute and len(names) < _DEEPEST:
            names.append(node.attr)
            node = node.value
        found = self.lookup(node.id) if type(node) is ast.Name else None
        for name in reversed(names):
            found = found and (t.ATTRIBUTE, found, name)
        return found

    def _elements(self, nodes: Iterable[ast.expr | None]) -> Term:
        return bounded(either([self.term(one) for one in nodes if one]))

    def _list(self, node: ast.List | ast.Set) -> Term:
        return (t.SEQUENCE, self._elements(node.elts))

    def _tuple(self, node: ast.Tuple) -> Term:
        if len(node.elts) > 6 or any(type(one) is ast.Starred for one in node.elts):
            return (t.SEQUENCE, self._elements(node.elts))
        return (t.TUPLE, *[self.term(one) for one in node.elts])

    def _dict(self, node: ast.Dict) -> Term:
        return (t.MAPPING, self._elements(node.keys), self._elements(node.values))

    def _comprehension(self, node: ast.ListComp | ast.DictComp) -> Term:
        outer, inner = self.scope, Scope(scopes.IN_EXPRESSION, self.scope.symbol, self.scope)
        for clause in node.generators:
            source = self.term(clause.iter)
            self.scope = inner
            self.assign(clause.target, t.element(source))
            for test in clause.ifs:
                self.term(test)
                self.assume(test, True)
        found: Term
        if isinstance(node, ast.DictComp):
            found = (t.MAPPING, self.term(node.key), self.term(node.value))
        else:
            found = (t.SEQUENCE, self.term(node.elt))
        self.scope = outer
        return found

    def _lambda(self, node: ast.Lambda) -> Term:
        self._elements([*node.args.defaults, *node.args.kw_defaults])
        outer, self.scope = self.scope, Scope(scopes.IN_FUNCTION, self.scope.symbol, self.scope)
        for parameter in parameters(node.args):
            self.scope.bind(parameter.arg, None)
        self.term(node.body)
        self.scope = outer
        return None

    def _walrus(self, node: ast.NamedExpr) -> Term:
        found, inner = self.term(node.value), self.scope
        while self.scope.kind == scopes.IN_EXPRESSION and self.scope.parent:
            self.scope = self.scope.parent
        self.assign(node.target, found)
        self.scope = inner
        return found

    def _yield(self, node: ast.Yield | ast.YieldFrom) -> Term:
        found = self.term(node.value) if node.value else None
        self.scope.yields.append(bounded(found if type(node) is ast.Yield else t.element(found)))
        return None

    def _formatted(self, node: ast.JoinedStr) -> Term:
        for part in node.values:
            if type(part) is not ast.Constant:
                self._other(part)
        return PLAIN

    def _compare(self, node: ast.Compare) -> Term:
        if type(node.left) is ast.Name and node.left.id == "__name__":
            self.surface[t.SCRIPT] = True
        for one in (node.left, *node.comparators):
            self.term(one)
        return PLAIN


def parameters(given: ast.arguments) -> list[ast.arg]:
    found = (*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg)
    return [one for one in found if one]


_READERS: dict[type, Callable[[Expressions, Any], Term]] = {
    ast.Name: Expressions._name,
    ast.Attribute: Expressions._attribute,
    ast.Constant: Expressions._constant,
    ast.Call: Expressions._call,
    ast.Subscript: Expressions._subscript,
    ast.BinOp: Expressions._binary,
    ast.BoolOp: Expressions._boolean,
    ast.IfExp: Expressions._conditional,
    ast.Tuple: Expressions._tuple,
    ast.Dict: Expressions._dict,
    ast.Starred: lambda reader, node: t.element(reader.term(node.value)),
    ast.Lambda: Expressions._lambda,
    ast.NamedExpr: Expressions._walrus,
    ast.Await: lambda reader, node: reader.term(node.value),
    ast.JoinedStr: Expressions._formatted,
    ast.Compare: Expressions._compare,
    ast.UnaryOp: Expressions._plain,
    **dict.fromkeys((ast.List, ast.Set), Expressions._list),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), Expressions._yield),
    **dict.fromkeys(
        (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), Expressions._comprehension
    ),
}

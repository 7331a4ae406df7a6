"""Read a module's statements in the order in which they run: its symbols, surface and uses."""

import ast
from collections.abc import Callable
from typing import Any

from workbench.source.languages.base import Parsed, Symbol
from workbench.source.languages.python import terms as t
from workbench.source.languages.python.expressions import Expressions, parameters
from workbench.source.languages.python.header import exported, place
from workbench.source.languages.python.scopes import (
    IN_CLASS,
    IN_FUNCTION,
    Bindings,
    Scope,
)
from workbench.source.languages.python.syntax import first_doc_line, statements
from workbench.source.languages.python.terms import Term, bounded, either

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_LEAVING = (ast.Return, ast.Raise, ast.Continue, ast.Break)
_CATCHING = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}
_ON_CLASS = {"__new__", "__init_subclass__", "__class_getitem__"}
_MODULE_LISTS = {"INSTALLED_APPS", "pytest_plugins"}
_SEEN_AS_WRITTEN = {t.GLOBAL, t.IMPORTED, t.CLASS, t.FUNCTION, t.VARIABLE, t.STARRED, t.ATTRIBUTE}


def read(text: str) -> Parsed:
    body, has_errors = statements(text)
    reader = _Reader()
    reader.run(body)
    if text.startswith("#!"):
        reader.surface[t.SCRIPT] = True
    if has_errors:
        reader.surface[t.OPEN] = True
    # Each distinct use is resolved once. Calls keep every line, references one for each symbol.
    uses: dict[tuple[str, Any], list[tuple[str | None, int]]] = {}
    for kind, term, owner, line in reader.uses:
        places = uses.setdefault((kind, term), [])
        if not places or places[-1][0] != owner or (kind == "call" and places[-1][1] != line):
            places.append((owner, line))
    symbols = sorted(reader.symbols, key=lambda symbol: symbol.line)
    return Parsed(symbols, reader.surface, uses, has_errors, first_doc_line(body))


def _last_name(node: ast.expr | None) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


class _Reader(Expressions):
    def __init__(self) -> None:
        super().__init__()
        self.symbols: list[Symbol] = []
        self._named: set[str] = set()
        self._waiting: list[tuple[_Function, Scope, str, Bindings]] = []
        self._fields: list[tuple[str, Term, bool]] = []
        self._values: dict[str, ast.expr] = {}
        self._optional = False  # inside a `try` that expects imports to fail
        self._span = (1, 1)

    def run(self, body: list[ast.stmt]) -> None:
        self._block(body)
        self.module.close()
        # Bodies run later than the scope around them, and see all of its names.
        for node, outer, symbol, self.type_names in self._waiting:
            self._body(node, outer, symbol)
        self._publish(self.module)
        declared = {name: term for name, term, annotated in self._fields if annotated}
        for name, term, _ in self._fields:
            self.surface[name] = declared.get(name) or bounded(
                either((self.surface.get(name), term))
            )
        if self.stars:
            self.surface[t.STARS] = self.stars
        if "__getattr__" in self.module.names:
            self.surface[t.OPEN] = True
        if "__path__" in self.module.names:
            self.surface[t.SPREAD] = True

    def _publish(self, scope: Scope) -> None:
        for name, term in scope.names.items():
            self.surface[scope.qualify(name)] = term

    def _block(self, body: list[ast.stmt]) -> None:
        for node in body:
            if self.scope is self.module:
                self._span = (node.lineno, node.end_lineno or node.lineno)
            if reader := _READERS.get(type(node)):
                reader(self, node)
            elif node._fields:
                self._other(node)

    def _branch(self, body: list[ast.stmt], outcomes: list[Bindings]) -> None:
        """Read the rest of a branch that was entered."""
        self._block(body)
        bound = self.scope.leave_branch()
        if not body or not isinstance(body[-1], _LEAVING):
            outcomes.append(bound)

    def _bind(self, name: str, term: Term) -> None:
        if outer := self.scope.outer.get(name):
            outer.bind(name, bounded(either((outer.names.get(name), term))))
        else:
            self.scope.bind(name, term)

    def _variable(self, name: str) -> str:
        if name not in self._named:
            self._named.add(name)
            self.symbols.append(Symbol(name, "variable", *self._span))
        return name

    def assign(self, target: ast.expr, term: Term, annotated: bool = False) -> None:
        scope = self.scope
        if type(target) is ast.Name:
            name = target.id
            if (declared := scope.declared.get(name)) and not annotated:
                term = (
                    (t.FIRST, declared, term)
                    if scope.kind < IN_FUNCTION
                    else (t.FIRST, term, declared)
                )
            if scope is self.module or (
                scope.outer.get(name) is self.module and name in self._named
            ):
                term = (t.VARIABLE, self._variable(name), term)
            elif scope.kind == IN_CLASS or (term and term[0] in _SEEN_AS_WRITTEN):
                term = (t.VARIABLE, None, term)
            self._bind(name, bounded(term))
        elif type(target) is ast.Attribute:
            base = self.term(target.value)
            if base:
                self.uses.append(
                    ("value", (t.ATTRIBUTE, base, target.attr), self.owner, target.lineno)
                )
                on_class = base[0] == t.TYPE_OF
                if (base := base[1] if on_class else base)[0] == t.SELF:
                    field = f"{t.FIELD}{base[1]}.{target.attr}"
                    self._fields.append((field, bounded(term), annotated))
        elif isinstance(target, ast.Tuple | ast.List):
            counted = True
            for position, one in enumerate(target.elts):
                if type(one) is ast.Starred:
                    counted = False
                    self.assign(one.value, (t.SEQUENCE, None))
                else:
                    self.assign(
                        one, term and bounded((t.ELEMENT, term, position if counted else None))
                    )
        else:
            self.term(target)

    def _value(self, target: ast.expr, value: ast.expr, kind: str = "value") -> Term:
        """Read what is assigned. At the top level, its uses belong to the variable."""
        if self.scope is not self.module or type(target) is not ast.Name:
            return self.term_as(kind, value)
        self._values[target.id] = value
        self.owner = self._variable(target.id)
        if target.id == "__all__":
            self._export(value)
        elif target.id in _MODULE_LISTS:
            for name in exported(value)[0]:
                if name.isidentifier():
                    self.uses.append(("string", (0, name), self.owner, value.lineno))
        found = self.term_as(kind, value)
        self.owner = None
        return found

    def _export(self, value: ast.expr) -> None:
        names, others, complete = exported(value)
        old = self.surface.get(t.EXPORTS, ((), (), True))
        modules = (*old[1], *map(self._path, others))
        self.surface[t.EXPORTS] = (tuple(sorted({*old[0], *names})), modules, complete and old[2])

    def _assignment(self, node: ast.Assign) -> None:
        found = self._value(node.targets[0], node.value)
        for target in node.targets:
            self.assign(target, found)

    def _annotated(self, node: ast.AnnAssign) -> None:
        is_alias = _last_name(node.annotation) == "TypeAlias"
        declared = None if is_alias else self.annotation(node.annotation)
        found = node.value and self._value(node.target, node.value, "type" if is_alias else "value")
        if declared and type(node.target) is ast.Name:
            self.scope.declared[node.target.id] = declared
        both = (t.FIRST, declared, found) if declared and found else declared or found
        self.assign(node.target, both, annotated=bool(declared))

    def _augmented(self, node: ast.AugAssign) -> None:
        self._value(node.target, node.value)
        if type(node.target) is ast.Name and node.target.id not in self.scope.names:
            self.assign(node.target, None)
        else:
            self.term(node.target)

    def _expression(self, node: ast.Expr) -> None:
        match node.value:
            case ast.Constant():
                return
            case ast.Call(ast.Attribute(base, "append" | "extend" | "insert"), [*_, value]):
                name = _last_name(base)
                if name == "__all__" and self.scope is self.module:
                    self._export(value)
                elif name == "__path__":
                    self.surface[t.SPREAD] = True
                elif name == "path" and self.origin(self._path(base)) == "sys.path":
                    if folder := place(value, self._values):
                        self.surface.setdefault(t.PATHS, []).append(folder)
        self.term(node.value)

    def _return(self, node: ast.Return) -> None:
        if node.value:
            self.scope.returns.append(bounded(self.term(node.value)))

    def _assert(self, node: ast.Assert) -> None:
        self._other(node)
        self.assume(node.test, True)

    def _outer_names(self, node: ast.Global | ast.Nonlocal) -> None:
        for name in node.names:
            outer = self.module if type(node) is ast.Global else self.scope.parent
            while outer and outer.parent and (outer.kind == IN_CLASS or name not in outer.names):
                outer = outer.parent
            if outer and outer is not self.scope:
                self.scope.outer[name] = outer

    def _import(self, node: ast.Import) -> None:
        for alias in node.names:
            self.uses.append(
                ("import", (0, alias.name, None, self._optional), self.owner, alias.lineno)
            )
            top = alias.name.partition(".")[0]
            self._bind(alias.asname or top, (t.MODULE, 0, alias.name if alias.asname else top))

    def _import_from(self, node: ast.ImportFrom) -> None:
        level, dotted = node.level, node.module or ""
        if level:
            self.surface[t.RELATIVE] = True
        for alias in node.names:
            name = alias.name
            self.uses.append(
                ("import", (level, dotted, name, self._optional), self.owner, node.lineno)
            )
            if name != "*":
                self._bind(alias.asname or name, (t.IMPORTED, level, dotted, name))
                if (alias.asname or name) == "__all__":
                    self.surface[t.EXPORTS] = ((), ((t.MODULE, level, dotted),), True)
                continue
            for bound, term in list(self.module.names.items()):
                if not term or term[0] != t.STARRED:
                    self.module.narrow(bound, (t.STARRED, bound, len(self.stars), term))
            self.stars.append((level, dotted))

    def _if(self, node: ast.If) -> None:
        scope, outcomes, first = self.scope, list[Bindings](), node
        while True:  # a loop, since elif chains can be thousands long
            self.term(node.test)
            scope.enter_branch()
            self.assume(node.test, True)
            self._branch(node.body, outcomes)
            if len(node.orelse) != 1 or type(node.orelse[0]) is not ast.If:
                break
            node = node.orelse[0]
        scope.enter_branch()
        self.assume(node.test, False)
        self._branch(node.orelse, outcomes)
        if node is first and len(outcomes) == 2 and _last_name(node.test) == "TYPE_CHECKING":
            outcomes = [outcomes[1] | outcomes[0]]  # the other branch only holds stand-ins
        scope.join(outcomes)

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        if isinstance(node, ast.While):
            self.term(node.test)
        else:
            source = self.term(node.iter)
            self.assign(node.target, source and (t.ELEMENT, source))
        self.scope.enter_branch()
        self._block(node.body)
        self.scope.join([self.scope.leave_branch(), {}])
        self._maybe(node.orelse)

    def _maybe(self, body: list[ast.stmt]) -> None:
        outcomes: list[Bindings] = [{}]
        self.scope.enter_branch()
        self._branch(body, outcomes)
        self.scope.join(outcomes)

    def _try(self, node: ast.Try) -> None:
        before, outcomes = self._optional, list[Bindings]()
        for handler in node.handlers:
            kinds = handler.type.elts if type(handler.type) is ast.Tuple else [handler.type]
            self._optional |= any(one is None or _last_name(one) in _CATCHING for one in kinds)
        self.scope.enter_branch()
        self._block(node.body)
        tried = self.scope.leave_branch()
        self.scope.enter_branch()
        self.scope.join([tried])
        self._branch(node.orelse, outcomes)
        for handler in node.handlers:
            self.scope.enter_branch()
            self.scope.join([tried, {}])
            caught = handler.type and self.term(handler.type)
            if handler.name:
                self._bind(handler.name, caught and bounded((t.TYPED, caught)))
            self._branch(handler.body, outcomes)
        self._optional = before
        self.scope.join(outcomes)
        self._block(node.finalbody)

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        before = self._optional
        method = "__enter__" if type(node) is ast.With else "__aenter__"
        for item in node.items:
            found = self.term(item.context_expr)
            if item.optional_vars:
                self.assign(item.optional_vars, found and (t.ENTERED, found, method))
            if type(item.context_expr) is ast.Call:
                self._optional |= _last_name(item.context_expr.func) in ("suppress", "raises")
        self._block(node.body)
        self._optional = before

    def _match(self, node: ast.Match) -> None:
        self.term(node.subject)
        outcomes: list[Bindings] = [{}]
        for case in node.cases:
            self.scope.enter_branch()
            self.term(case.pattern)
            for part in ast.walk(case.pattern):
                if name := getattr(part, "name", None) or getattr(part, "rest", None):
                    self._bind(name, self._matched(getattr(part, "pattern", None)))
            if type(node.subject) is ast.Name and node.subject.id in self.scope.names:
                matched = self._matched(case.pattern)
                if matched and self.scope.kind == IN_FUNCTION:
                    self.scope.narrow(node.subject.id, matched)
            if case.guard:
                self.term(case.guard)
            self._branch(case.body, outcomes)
        self.scope.join(outcomes)

    def _matched(self, pattern: ast.pattern | None) -> Term:
        found = self._path(pattern.cls) if type(pattern) is ast.MatchClass else None
        return found and bounded((t.TYPED, found))

    def _define(self, node: _Function | ast.ClassDef, kind: str) -> str:
        """Add the symbol, and make it the owner of what is read next."""
        symbol = self.owner = self.scope.qualify(node.name)
        line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
        end = node.end_lineno or node.lineno
        self.symbols.append(Symbol(symbol, kind, line, end, first_doc_line(node.body)))
        self._named.add(symbol)
        return symbol

    def _decorators(self, node: _Function | ast.ClassDef) -> tuple[Term, ...]:
        return tuple(bounded(self._decorator(one)) for one in node.decorator_list)

    def _decorator(self, node: ast.expr) -> Term:
        if type(node) is ast.Call or _last_name(node) in ("setter", "getter", "deleter"):
            return self.term(node)
        return self.target(node, "decorator")

    def _type_parameters(self, node: _Function | ast.ClassDef) -> None:
        """Each stands for its bound, wherever the definition's own code names it."""
        for one in getattr(node, "type_params", ()):
            bound = self.annotation(getattr(one, "bound", None))
            self.type_names = {**self.type_names, one.name: (t.ALIAS, bound)}

    def _type_alias(self, node: Any) -> None:
        self.assign(node.name, self._value(node.name, node.value, "type"))

    def _class(self, node: ast.ClassDef) -> None:
        outer, owner, type_names = self.scope, self.owner, self.type_names
        heads = [one.value if type(one) is ast.Subscript else one for one in node.bases]
        symbol = self._define(
            node, "interface" if "Protocol" in map(_last_name, heads) else "class"
        )
        self._decorators(node)
        self._type_parameters(node)
        bases = tuple(bounded(self.target(head, "extends")) for head in heads)
        self.surface[t.BASES + symbol] = bases
        for base in node.bases:
            if type(base) is ast.Subscript:
                self.annotation(base.slice)
        for keyword in node.keywords:
            self.term(keyword.value)
        self.scope = Scope(IN_CLASS, symbol, outer)
        self._block(node.body)
        self.scope.close()
        self._publish(self.scope)
        self.scope, self.owner, self.type_names = outer, owner, type_names
        self._bind(node.name, (t.CLASS, symbol))

    def _function(self, node: _Function) -> None:
        owner = self.owner
        symbol = self._define(node, "method" if self.scope.kind == IN_CLASS else "function")
        decorators = self._decorators(node)
        self._elements([*node.args.defaults, *node.args.kw_defaults])
        self.owner = owner
        # A setter adds to a property, whose value stays that of the getter.
        if not any(_last_name(one) in ("setter", "deleter") for one in node.decorator_list):
            old = self.surface.get(t.SIGNATURE + symbol, ((), None))
            self.surface[t.SIGNATURE + symbol] = (decorators, old[1])
        self._waiting.append((node, self.scope, symbol, self.type_names))
        self._bind(node.name, (t.FUNCTION, symbol))

    def _body(self, node: _Function, outer: Scope, symbol: str) -> None:
        # Annotations are read late too, since they may name what is defined further down.
        self.scope, self.owner = outer, symbol
        self._type_parameters(node)
        given = {one.arg: self._declared(one.annotation) for one in parameters(node.args)}
        declared = self._declared(node.returns)
        if node.args.vararg:
            given[node.args.vararg.arg] = (t.SEQUENCE, given[node.args.vararg.arg])
        if node.args.kwarg:
            given[node.args.kwarg.arg] = (t.MAPPING, t.PLAIN, given[node.args.kwarg.arg])
        receiver: Term = None
        marks = {_last_name(one) for one in node.decorator_list}
        positional = node.args.posonlyargs or node.args.args
        if (
            outer.kind == IN_CLASS
            and positional
            and ("staticmethod" not in marks or node.name == "__new__")
        ):
            receiver = (t.SELF, outer.symbol)
            if declared and given[positional[0].arg] == declared:
                declared = receiver  # def copy(self: T) -> T
            if node.name in _ON_CLASS or not marks.isdisjoint(("classmethod", "classproperty")):
                receiver = (t.TYPE_OF, receiver)
            given[positional[0].arg] = receiver
        lists: tuple[list[Any], ...] = (self.uses, self.symbols, self._waiting, self._fields)
        sizes = [len(one) for one in lists]
        for _ in range(2):
            scope = self.scope = Scope(IN_FUNCTION, symbol, outer)
            scope.method_of, scope.receiver = receiver and outer.symbol, receiver
            scope.names, scope.ever, scope.declared = dict(given), dict(given), dict(given)
            self._block(node.body)
            # A name is local all through the function, also above its first assignment.
            early = scope.free & scope.ever.keys()
            if not early or early <= given.keys():
                break
            given |= dict.fromkeys(early)
            for one, size in zip(lists, sizes, strict=True):
                del one[size:]
        scope.close()
        found = (t.SEQUENCE, either(scope.yields)) if scope.yields else either(scope.returns)
        if declared:
            found = (found and bounded((t.FIRST, declared, found))) or declared
        decorators, old = self.surface.get(t.SIGNATURE + symbol, ((), None))
        self.surface[t.SIGNATURE + symbol] = (decorators, bounded(either((old, found))))

    def _declared(self, annotation: ast.expr | None) -> Term:
        """An annotation of a method, where `def list(self) -> list` does not mean the method."""
        scope = self.scope
        if annotation is None or scope.kind != IN_CLASS:
            return self.annotation(annotation)
        inner = Scope(IN_CLASS, scope.symbol, scope.parent)
        for part in ast.walk(annotation):
            name = getattr(part, "id", None) or getattr(part, "value", None)
            term = (
                scope.names.get(name) if type(name) is str and name not in scope.declared else None
            )
            if term and term[0] != t.FUNCTION:
                inner.bind(str(name), term)
        self.scope = inner
        found = self.annotation(annotation)
        self.scope = scope
        return found


_READERS: dict[type, Callable[[_Reader, Any], None]] = {
    ast.Assign: _Reader._assignment,
    ast.AnnAssign: _Reader._annotated,
    ast.AugAssign: _Reader._augmented,
    ast.Expr: _Reader._expression,
    ast.Return: _Reader._return,
    ast.Assert: _Reader._assert,
    ast.Import: _Reader._import,
    ast.ImportFrom: _Reader._import_from,
    ast.If: _Reader._if,
    ast.Match: _Reader._match,
    ast.ClassDef: _Reader._class,
    **dict.fromkeys((ast.Global, ast.Nonlocal), _Reader._outer_names),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), _Reader._loop),
    **dict.fromkeys((ast.Try, ast.TryStar), _Reader._try),
    **dict.fromkeys((ast.With, ast.AsyncWith), _Reader._with),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), _Reader._function),
}
if hasattr(ast, "TypeAlias"):
    _READERS[ast.TypeAlias] = _Reader._type_alias

"""Read statements in the order in which they run, following what each name is bound to."""

import ast
from collections.abc import Callable
from typing import Any

from workbench.source.languages.base import Symbol
from workbench.source.languages.python import terms as t
from workbench.source.languages.python.expressions import NAMED, Expressions
from workbench.source.languages.python.header import exported, path_from_file
from workbench.source.languages.python.scopes import IN_CLASS, IN_FUNCTION, Bindings
from workbench.source.languages.python.terms import Term, bounded, either

_LEAVING = (ast.Return, ast.Raise, ast.Continue, ast.Break)
_CATCHING = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}
_MODULE_LISTS = {"INSTALLED_APPS", "pytest_plugins"}
_NAMING = {*NAMED, t.ATTRIBUTE}


def last_name(node: ast.expr | None) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


class Statements(Expressions):
    def __init__(self) -> None:
        super().__init__()
        self.symbols: list[Symbol] = []
        self._named: set[str] = set()
        self._fields: list[tuple[str, Term, bool]] = []
        self._values: dict[str, ast.expr] = {}
        self._optional = False  # inside a `try` that expects imports to fail
        self._span = (1, 1)

    def define_class(self, node: ast.ClassDef) -> None:
        raise NotImplementedError

    def define_function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        raise NotImplementedError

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
                in_function = scope.kind >= IN_FUNCTION
                term = (t.FIRST, term, declared) if in_function else (t.FIRST, declared, term)
            is_global = scope.outer.get(name) is self.module and name in self._named
            if scope is self.module or is_global:
                term = (t.VARIABLE, self._variable(name), term)
            elif scope.kind == IN_CLASS or t.tag(term) in _NAMING:
                term = (t.VARIABLE, None, term)
            self._bind(name, bounded(term))
        elif type(target) is ast.Attribute:
            if base := self.term(target.value):
                self.use("value", (t.ATTRIBUTE, base, target.attr), target.lineno)
            match base:
                case (t.SELF, symbol) | (t.TYPE_OF, (t.SELF, symbol)):
                    field = f"{t.FIELD}{symbol}.{target.attr}"
                    self._fields.append((field, bounded(term), annotated))
        elif isinstance(target, ast.Tuple | ast.List):
            counted = True
            for position, one in enumerate(target.elts):
                if type(one) is ast.Starred:
                    counted = False
                    self.assign(one.value, (t.SEQUENCE, None))
                else:
                    element = term and (t.ELEMENT, term, position if counted else None)
                    self.assign(one, bounded(element))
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
            names, _, _ = exported(value)
            if target.id == "pytest_plugins":
                is_one = type(value) is ast.Constant and type(value.value) is str
                self.surface[t.PLUGINS] = (vars(value)["value"],) if is_one else tuple(names)
            for name in names:
                if name.isidentifier():
                    self.use("string", (0, name), value.lineno)
        found = self.term_as(kind, value)
        self.owner = None
        return found

    def _export(self, value: ast.expr) -> None:
        names, others, complete = exported(value)
        listed, modules, was_complete = self.surface.get(t.EXPORTS, t.NO_EXPORTS)
        modules = (*modules, *map(self._dotted, others))
        listed = tuple(sorted({*listed, *names}))
        self.surface[t.EXPORTS] = (listed, modules, complete and was_complete)

    def _assignment(self, node: ast.Assign) -> None:
        found = self._value(node.targets[0], node.value)
        for target in node.targets:
            self.assign(target, found)

    def _annotated(self, node: ast.AnnAssign) -> None:
        is_alias = last_name(node.annotation) == "TypeAlias"
        declared = None if is_alias else self.annotation(node.annotation)
        kind = "type" if is_alias else "value"
        found = self._value(node.target, node.value, kind) if node.value else None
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
                name = last_name(base)
                if name == "__all__" and self.scope is self.module:
                    self._export(value)
                elif name == "__path__":
                    self.surface[t.SPREAD] = True
                elif (
                    name == "path"
                    and self.origin(self._dotted(base)) == "sys.path"
                    and (folder := path_from_file(value, self._values))
                ):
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
            self.use("import", (0, alias.name, None, self._optional), alias.lineno)
            top = alias.name.partition(".")[0]
            self._bind(alias.asname or top, (t.MODULE, 0, alias.name if alias.asname else top))

    def _import_from(self, node: ast.ImportFrom) -> None:
        level, dotted = node.level, node.module or ""
        if level:
            self.surface[t.RELATIVE] = True
        for alias in node.names:
            name = alias.name
            self.use("import", (level, dotted, name, self._optional), node.lineno)
            if name != "*":
                self._bind(alias.asname or name, (t.IMPORTED, level, dotted, name))
                if (alias.asname or name) == "__all__":
                    self.surface[t.EXPORTS] = ((), ((t.MODULE, level, dotted),), True)
                continue
            for bound, term in list(self.module.names.items()):
                if t.tag(term) != t.STARRED:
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
        if node is first and len(outcomes) == 2 and last_name(node.test) == "TYPE_CHECKING":
            checked, stand_ins = outcomes
            outcomes = [stand_ins | checked]
        scope.join(outcomes)

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        if isinstance(node, ast.While):
            self.term(node.test)
        else:
            self.assign(node.target, t.element(self.term(node.iter)))
        self.scope.enter_branch()
        self._block(node.body)
        self.scope.join([self.scope.leave_branch(), {}])
        outcomes: list[Bindings] = [{}]
        self.scope.enter_branch()
        self._branch(node.orelse, outcomes)
        self.scope.join(outcomes)

    def _try(self, node: ast.Try) -> None:
        before, outcomes = self._optional, list[Bindings]()
        for handler in node.handlers:
            kinds = handler.type.elts if type(handler.type) is ast.Tuple else [handler.type]
            self._optional |= any(one is None or last_name(one) in _CATCHING for one in kinds)
        self.scope.enter_branch()
        self._block(node.body)
        tried = self.scope.leave_branch()
        self.scope.enter_branch()
        self.scope.join([tried])
        self._branch(node.orelse, outcomes)
        for handler in node.handlers:
            self.scope.enter_branch()
            self.scope.join([tried, {}])
            caught = self.term(handler.type) if handler.type else None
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
                self._optional |= last_name(item.context_expr.func) in ("suppress", "raises")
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
        found = self._dotted(pattern.cls) if type(pattern) is ast.MatchClass else None
        return found and bounded((t.TYPED, found))

    def _type_alias(self, node: Any) -> None:
        self.assign(node.name, self._value(node.name, node.value, "type"))


_READERS: dict[type, Callable[[Statements, Any], None]] = {
    ast.Assign: Statements._assignment,
    ast.AnnAssign: Statements._annotated,
    ast.AugAssign: Statements._augmented,
    ast.Expr: Statements._expression,
    ast.Return: Statements._return,
    ast.Assert: Statements._assert,
    ast.Import: Statements._import,
    ast.ImportFrom: Statements._import_from,
    ast.If: Statements._if,
    ast.Match: Statements._match,
    ast.ClassDef: lambda reader, node: reader.define_class(node),
    **dict.fromkeys((ast.Global, ast.Nonlocal), Statements._outer_names),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), Statements._loop),
    **dict.fromkeys((ast.Try, ast.TryStar), Statements._try),
    **dict.fromkeys((ast.With, ast.AsyncWith), Statements._with),
    **dict.fromkeys(
        (ast.FunctionDef, ast.AsyncFunctionDef), lambda reader, node: reader.define_function(node)
    ),
}
if hasattr(ast, "TypeAlias"):
    _READERS[ast.TypeAlias] = Statements._type_alias

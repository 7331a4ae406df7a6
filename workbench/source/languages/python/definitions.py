"""Read a module with its classes and functions: its symbols, its surface and its uses."""

import ast
from typing import Any

from workbench.source.languages.base import Parsed, Symbol
from workbench.source.languages.python import fixture_syntax
from workbench.source.languages.python import terms as t
from workbench.source.languages.python.expressions import parameters
from workbench.source.languages.python.scopes import IN_CLASS, IN_FUNCTION, Bindings, Scope
from workbench.source.languages.python.statements import Statements, last_name
from workbench.source.languages.python.syntax import first_doc_line, parse_or_none
from workbench.source.languages.python.terms import Term, bounded, either

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_ON_CLASS = {"__new__", "__init_subclass__", "__class_getitem__"}


def read(text: str) -> Parsed:
    source = text.removeprefix("\ufeff")
    body, has_errors = parse_or_none(source), False
    if body is None:
        from workbench.source.languages.python.recovery import recover

        body, has_errors = recover(source)
    return read_statements(body, has_errors, is_script=text.startswith("#!"))


def read_statements(body: list[ast.stmt], has_errors: bool, is_script: bool) -> Parsed:
    reader = _Reader()
    reader.run(body)
    if is_script:
        reader.surface[t.SCRIPT] = True
    if has_errors:
        reader.surface[t.OPEN] = True
    # Each distinct use is resolved once. Calls keep every line, references one for each symbol.
    uses: dict[tuple[str, Any], list[tuple[str | None, int]]] = {}
    for kind, term, owner, line in reader.uses:
        places = uses.setdefault((kind, term), [])
        last_owner, last_line = places[-1] if places else ("", 0)
        if last_owner != owner or (kind == "call" and last_line != line):
            places.append((owner, line))
    symbols = sorted(reader.symbols, key=lambda symbol: symbol.line)
    return Parsed(symbols, reader.surface, uses, has_errors, first_doc_line(body))


class _Reader(Statements):
    def __init__(self) -> None:
        super().__init__()
        self._waiting: list[tuple[_Function, Scope, str, Bindings]] = []
        self._class_decorators: list[ast.expr] = []

    def run(self, body: list[ast.stmt]) -> None:
        self._block(body)
        self.module.close()
        # Bodies run later than the scope around them, and see all of its names.
        for node, outer, symbol, type_names in self._waiting:
            self.type_names = type_names
            self._body(node, outer, symbol)
        self._publish(self.module)
        declared = {name: term for name, term, annotated in self._fields if annotated}
        for name, term, _ in self._fields:
            assigned = either((self.surface.get(name), term))
            self.surface[name] = declared.get(name) or bounded(assigned)
        if self.stars:
            self.surface[t.STARS] = self.stars
        if "__getattr__" in self.module.names:
            self.surface[t.OPEN] = True
        if "__path__" in self.module.names:
            self.surface[t.SPREAD] = True

    def _publish(self, scope: Scope) -> None:
        for name, term in scope.names.items():
            self.surface[scope.qualify(name)] = term

    def _define(self, node: _Function | ast.ClassDef, kind: str) -> str:
        """Add the symbol, and make it the owner of what is read next."""
        symbol = self.owner = self.scope.qualify(node.name)
        line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
        end = node.end_lineno or node.lineno
        self.symbols.append(Symbol(symbol, kind, line, end, first_doc_line(node.body)))
        self._named.add(symbol)
        return symbol

    def _decorator(self, node: ast.expr) -> Term:
        if type(node) is ast.Call or last_name(node) in ("setter", "getter", "deleter"):
            return self.term(node)
        return self.target(node, "decorator")

    def _type_parameters(self, node: _Function | ast.ClassDef) -> None:
        """Make each type parameter stand for its bound, inside the definition."""
        for one in getattr(node, "type_params", ()):
            bound = self.annotation(getattr(one, "bound", None))
            self.type_names = {**self.type_names, one.name: (t.ALIAS, bound)}

    def define_class(self, node: ast.ClassDef) -> None:
        outer, owner, type_names = self.scope, self.owner, self.type_names
        heads = [one.value if type(one) is ast.Subscript else one for one in node.bases]
        symbol = self._define(node, "interface" if "Protocol" in map(last_name, heads) else "class")
        for decorator in node.decorator_list:
            self._decorator(decorator)
        self._type_parameters(node)
        bases = tuple(bounded(self.target(head, "extends")) for head in heads)
        self.surface[t.BASES + symbol] = bases
        for base in node.bases:
            if type(base) is ast.Subscript:
                self.annotation(base.slice)
        for keyword in node.keywords:
            self.term(keyword.value)
        self.scope = Scope(IN_CLASS, symbol, outer)
        around = self._class_decorators
        self._class_decorators = [*around, *node.decorator_list]
        self._block(node.body)
        self._class_decorators = around
        self.scope.close()
        self._publish(self.scope)
        self.scope, self.owner, self.type_names = outer, owner, type_names
        self._bind(node.name, (t.CLASS, symbol))

    def define_function(self, node: _Function) -> None:
        owner = self.owner
        symbol = self._define(node, "method" if self.scope.kind == IN_CLASS else "function")
        decorators = tuple(bounded(self._decorator(one)) for one in node.decorator_list)
        self._elements([*node.args.defaults, *node.args.kw_defaults])
        if self.scope.kind != IN_FUNCTION:
            self._request_fixtures(node, symbol)
        self.owner = owner
        # A setter adds to a property, whose value stays that of the getter.
        if not any(last_name(one) in ("setter", "deleter") for one in node.decorator_list):
            self.surface[t.DECORATORS + symbol] = decorators
        self._waiting.append((node, self.scope, symbol, self.type_names))
        self._bind(node.name, (t.FUNCTION, symbol))

    def _request_fixtures(self, node: _Function, symbol: str) -> None:
        """Note a fixture's name, and the fixtures that it or a test takes as parameters."""
        if fixture := fixture_syntax.declared(node):
            self.surface.setdefault(t.FIXTURES, {})[symbol] = fixture
        if fixture or node.name.startswith("test"):
            marks = [*self._class_decorators, *node.decorator_list]
            kind = "fixture" if fixture else "test parameter"
            for one in fixture_syntax.requested(node, marks, is_method=self.scope.kind == IN_CLASS):
                self.use(kind, (one.arg, symbol), one.lineno)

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
        marks = {last_name(one) for one in node.decorator_list}
        positional = node.args.posonlyargs or node.args.args
        is_static = "staticmethod" in marks and node.name != "__new__"
        if outer.kind == IN_CLASS and positional and not is_static:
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
            scope.method_of, scope.receiver = outer.symbol if receiver else None, receiver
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
        key = t.RETURNED + symbol
        self.surface[key] = bounded(either((self.surface.get(key), found)))

    def _declared(self, annotation: ast.expr | None) -> Term:
        """Read an annotation. In `def list(self) -> list`, it does not mean the method."""
        scope = self.scope
        if annotation is None or scope.kind != IN_CLASS:
            return self.annotation(annotation)
        inner = Scope(IN_CLASS, scope.symbol, scope.parent)
        for part in ast.walk(annotation):
            name = getattr(part, "id", None) or getattr(part, "value", None)
            if type(name) is str and name not in scope.declared:
                term = scope.names.get(name)
                if term and t.tag(term) != t.FUNCTION:
                    inner.bind(name, term)
        self.scope = inner
        found = self.annotation(annotation)
        self.scope = scope
        return found

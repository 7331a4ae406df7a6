"""Evaluates terms, following them across files."""

from collections.abc import Iterator
from typing import Any

from workbench.source.languages.javascript import library, modules
from workbench.source.languages.javascript import terms as t
from workbench.source.languages.javascript.exports import Exports, declarations
from workbench.source.languages.javascript.terms import Term
from workbench.source.languages.javascript.values import (
    EXTERNAL,
    METHOD,
    UNKNOWN,
    Bound,
    Value,
    anonymous,
    builtin,
    options_of,
    part,
    union,
)

_DEPTH = 90
_STEPS = 4000  # for one use; recursive generic types would take any number
_HOLDERS = (t.OBJECT, t.CLASS, t.FUNCTION)


class Evaluator:
    """Evaluates the uses of one file. Its cache depends on their order, so it is not shared."""

    def __init__(self, exports: Exports, path: str, private: dict[str, Term]) -> None:
        self._exports = exports
        self._path = path
        self._own = exports.surface(path) | private
        self._known: dict[tuple[int, str, bool], Value] = {}
        self._depth = self._steps = 0

    def evaluate(self, term: Term, as_type: bool = False) -> Value:
        self._steps = _STEPS
        return self.value(term, self._path, None, as_type)

    def table(self, path: str) -> dict[str, Any]:
        return self._own if path == self._path else self._exports.surface(path)

    def value(self, term: Term, path: str, bound: Bound = None, as_type: bool = False) -> Value:
        """Evaluate a term. `as_type` prefers the type where a type and a value share a name."""
        if not term:
            return UNKNOWN
        memo = (id(term), path, as_type)
        if not bound and (known := self._known.get(memo)):
            return known
        if self._depth > _DEPTH or self._steps < 0:
            return UNKNOWN
        if not bound:
            self._known[memo] = UNKNOWN  # what a cycle finds
        self._depth += 1
        self._steps -= 1
        value = self._evaluate(term, path, bound, as_type)
        self._depth -= 1
        if not bound:
            self._known[memo] = value
        return value

    def _values(self, terms: tuple[Term, ...], path: str, bound: Bound) -> list[Value]:
        return [self.value(one, path, bound) for one in terms]

    def _evaluate(self, term: Term, path: str, bound: Bound, as_type: bool) -> Value:
        match term:
            case (t.REF, key):
                if as_type and bound and (given := bound.get((path, key))):
                    return Value(t.VARIABLE, parts=(given,))
                return self._entry(path, key, None, as_type) or UNKNOWN
            case (t.MEMBER, owner, name):
                return self.member(self.value(owner, path, bound), name, as_type)
            case (t.TYPE, name, written):
                arguments = self._values(written, path, bound)
                return anonymous(self._instance(self.value(name, path, bound, True), arguments))
            case (t.COPY, inner):
                return anonymous(self.value(inner, path, bound))
            case (t.GLOBAL, name):
                return library.global_value(name)
            case (t.MODULE, specifier, required):
                return self._module(path, specifier, required, as_type)
            case (t.OBJECT, key, *_):
                return Value(t.OBJECT, path, key, bound=bound, inferred=key.endswith(t.PROTOTYPE))
            case (t.CLASS | t.FUNCTION as tag, key, symbol, *_):
                return Value(tag, path, key, term, bound, target=symbol and (path, symbol))
            case (t.DECLARED, symbol, _, _):
                return Value(t.DECLARED, path, term=term, target=symbol and (path, symbol))
            case (t.VARIABLE, constraint):
                return Value(t.VARIABLE, parts=(self.value(constraint, path),))
            case (t.NAMED, symbol, inner):
                value = self.value(inner, path, bound, as_type)
                is_alias = t.tag_of(inner) in (t.REF, t.MEMBER, t.MODULE)
                if not symbol or (is_alias and value.target and value.kind != t.OBJECT):
                    return value
                return value._replace(target=(path, symbol), inferred=False)
            case (t.CALL | t.NEW, _, _, _):
                return self._call(term, path, bound)
            case (t.EXPECTED, call, count):
                return self._expected(call, count, path)
            case (t.EITHER, options):
                return union([self.value(one, path, bound, as_type) for one in options])
            case (t.BUILTIN, name, written):
                return builtin(name, *self._values(written, path, bound))
            case (t.TUPLE, items):
                return Value(t.TUPLE, parts=tuple(self._values(items, path, bound)))
            case t.PRIMITIVE:
                return EXTERNAL
            case (t.AWAIT, inner):
                return library.awaited(self.value(inner, path, bound))
            case (t.EACH, inner):
                return library.each(self.value(inner, path, bound))
            case (t.ITEM, inner, position):
                containers = options_of(self.value(inner, path, bound))
                return union([self._item(one, position) for one in containers])
            case (t.PARAMETER, function, position):
                return anonymous(self._parameter(self.value(function, path, bound), position))
            case (t.RESULT, function):
                return self._returned(self.value(function, path, bound))
            case (t.GUARD, inner):
                return Value(t.GUARD, parts=(self.value(inner, path, bound),))
            case (t.GUARDED, test, tested, is_call):
                value, before = self.value(test, path, bound), self.value(tested, path, bound)
                if is_call:
                    value = part(value, 0) if value.kind == t.GUARD else UNKNOWN
                return value if value.kind in (t.OBJECT, t.EITHER) else before
        return UNKNOWN

    def _entry(self, path: str, key: str, bound: Bound, as_type: bool) -> Value | None:
        table = self.table(path)
        if (as_type or key not in table) and t.TYPES + key in table:
            key = t.TYPES + key
        return self.value(table[key], path, bound, as_type) if key in table else None

    def _module(self, path: str, specifier: str | None, required: bool, as_type: bool) -> Value:
        if specifier is None:
            return self._file(path, as_type)
        status, file, variants = self._exports.modules.find(path, specifier, required)
        if status != modules.FILE:
            return EXTERNAL if status == modules.EXTERNAL else UNKNOWN
        if variants:
            return union([self._file(one, as_type) for one in (file, *variants)])
        return self._file(file, as_type)

    def _file(self, path: str, as_type: bool) -> Value:
        assigned = self._entry(path, t.ASSIGNED, None, as_type)
        if assigned is None:
            return Value(t.MODULE, path)
        return Value(t.MODULE, path, parts=(assigned,), target=assigned.target)

    def member(self, owner: Value, name: str, as_type: bool = False) -> Value:
        if owner.kind == t.EITHER:
            return union([self.member(one, name, as_type) for one in owner.parts])
        if owner.kind in (t.BUILTIN, t.TUPLE):
            if owner.key == "Record":
                return part(owner, 1)
            return Value(METHOD, term=name, parts=(owner,))
        if owner.kind == "external":
            return Value("external", key=f"{owner.key}.{name}") if owner.key else EXTERNAL
        outside = False
        for one in self._ancestry(owner):
            found = None
            if one.kind == t.MODULE:
                found = self._exported(one, name, as_type)
            elif one.kind in _HOLDERS and one.key:
                if name == "prototype" and one.kind != t.OBJECT:
                    return Value(t.OBJECT, one.path, one.key + t.PROTOTYPE)
                found = self._entry(one.path, f"{one.key}.{name}", one.bound, as_type)
            if found:
                return self._attached(found, owner)
            outside |= one.kind in ("external", t.BUILTIN)
        if name == "default" and owner.kind == t.MODULE:  # of CommonJS, it is the module
            return owner
        if owner.kind == t.FUNCTION and name in ("call", "apply", "bind"):
            return Value(METHOD, term=name, parts=(owner,))
        return EXTERNAL if outside or name in library.OBJECT_METHODS else UNKNOWN

    def _attached(self, found: Value, owner: Value) -> Value:
        """Bind a member to its owner, so that a method knows its receiver."""
        kind, path, key, term, bound, parts, target, inferred = found  # _replace is slower
        if kind == t.EITHER:
            parts = tuple(self._attached(one, owner) for one in parts)
        elif owner.kind == t.MODULE or not (owner.inferred or kind == t.FUNCTION):
            return found
        elif kind == t.FUNCTION:
            parts = (owner,)
        return Value(kind, path, key, term, bound, parts, target, inferred or owner.inferred)

    def _exported(self, module: Value, name: str, as_type: bool) -> Value | None:
        key = t.member_key(t.EXPORTS, name)
        if found := self._entry(module.path, key, None, as_type):
            return found
        if as_type and (found := self._entry(declarations(module.path), key, None, True)):
            return found
        if name == "default":
            return None
        status, path, variants = self._exports.find_reexport(module.path, name)
        if status == modules.FILE:
            files = union([self._file(one, False) for one in (path, *variants)])
            return self.member(files, name, as_type)
        return EXTERNAL if status == modules.EXTERNAL else None

    def _ancestry(self, value: Value) -> Iterator[Value]:
        """Yield a value and then all that it inherits from, nearest first."""
        todo, seen = [value], set()
        while todo:
            one = todo.pop()
            mark = (one.kind, one.path, one.key, id(one.term))
            if one.kind == t.EITHER:
                todo += reversed(one.parts)
            elif mark not in seen:
                seen.add(mark)
                yield one
                if one.kind == t.MODULE:
                    todo += one.parts
                if key := t.EXPORTS if one.kind == t.MODULE else one.kind in _HOLDERS and one.key:
                    bases = self.table(one.path).get(key + t.BASES, ())
                    todo += [self.value(base, one.path, one.bound) for base in reversed(bases)]

    def _special(self, value: Value, ending: str) -> Value:
        """Find the call, construct or index signature of a value."""
        for one in self._ancestry(value):
            if one.kind == t.FUNCTION and ending != t.INDEXED:
                return one
            if one.kind in _HOLDERS and (
                found := self._entry(one.path, one.key + ending, one.bound, False)
            ):
                return found
        return UNKNOWN

    def _item(self, value: Value, position: int | None) -> Value:
        if value.kind == t.TUPLE and position is not None:
            return part(value, position)
        if library.is_builtin(value, "Record"):
            return part(value, 1)
        if value.kind == t.OBJECT:
            return self._special(value, t.INDEXED)
        return library.each(value)

    def _instance(self, named: Value, arguments: list[Value]) -> Value:
        """Return an instance of the type that a name stands for."""
        for _ in range(_DEPTH):
            if named.kind != t.MODULE or not named.parts:
                break
            (named,) = named.parts
        kind, path = named.kind, named.path
        if kind == t.VARIABLE:
            return part(named, 0)
        if kind == t.DECLARED:
            _, _, variables, body = named.term
            return self.value(body, path, _bind(None, path, variables, arguments))
        if kind in (t.CLASS, t.FUNCTION) and named.key:
            bound = _bind(named.bound, path, named.signature.variables, arguments)
            return Value(t.OBJECT, path, named.key + t.PROTOTYPE, bound=bound, inferred=True)
        if kind == "external":
            if named.key not in library.COMPUTED or not arguments:
                return library.generic(named.key, arguments)
            if named.key == "InstanceType":
                return self._instance(arguments[0], [])
            return (library.awaited if named.key == "Awaited" else self._returned)(arguments[0])
        if kind == t.EITHER:
            return union([self._instance(one, arguments) for one in named.parts])
        if kind == t.OBJECT and (maker := self._special(named, t.CONSTRUCTED)) is not UNKNOWN:
            return self._returned(maker)
        return named if kind == t.MODULE else UNKNOWN

    def _signatures(self, callee: Value, count: int = -1, new: bool = False) -> list[Value]:
        """List the functions that a call may run, preferring those that take `count` arguments."""
        ending = t.CONSTRUCTED if new else t.CALLED
        found = [
            signature
            for one in options_of(callee)
            for signature in options_of(self._special(one, ending))
            if signature.kind == t.FUNCTION
        ]
        if count < 0 or len(found) < 2:
            return found
        return [one for one in found if one.signature.least <= count <= one.signature.most] or found

    def _returned(self, function: Value) -> Value:
        signatures = self._signatures(function)
        return self._result(signatures[0], signatures[0].bound) if signatures else UNKNOWN

    def _result(self, function: Value, bound: Bound) -> Value:
        result = function.signature.result
        _, options = result if t.tag_of(result) == t.EITHER else (None, [result])
        if t.SELF in options:
            return anonymous(part(function, 0))
        value = self.value(result, function.path, bound)
        # A function that returns a declared function hands over that very one.
        return value if value.kind == t.FUNCTION else anonymous(value)

    def _parameter(self, function: Value, position: int) -> Value:
        if function.kind == t.EXPECTED:
            return part(function, position)
        for one in self._signatures(function):
            if position < len(declared := one.signature.parameters):
                return self.value(declared[position], one.path, one.bound)
        return UNKNOWN

    def _infer(self, function: Value, call: Term, path: str, bound: Bound) -> Bound:
        """Bind a call's type parameters, as written or as inferred from its arguments."""
        _, _, arguments, types = call
        signature, written = function.signature, self._values(types, path, bound)
        if written or not (variables := signature.variables):
            return _bind(function.bound, function.path, signature.variables, written)
        found: dict[str, Value] = {}
        for declared, given in zip(signature.parameters, arguments, strict=False):
            if declared and given:
                self._unify(declared, self.value(given, path, bound), variables, found)
        mine = {(function.path, key): anonymous(value) for key, value in found.items()}
        return (function.bound or {}) | mine or None

    def _unify(self, term: Term, value: Value, variables: Any, found: dict[str, Value]) -> None:
        inner: list[tuple[Term, Value]] = []
        match term if value.kind not in ("unknown", "external") else None:
            case (t.TYPE, (t.REF, key), _) if key in variables:
                found.setdefault(key, value)
            case (t.TYPE, _, arguments) if value.kind == t.CLASS:  # as in Type<T>
                inner = [(one, self._instance(value, [])) for one in arguments[:1]]
            case (t.TYPE | t.BUILTIN, _, arguments):
                given = (value.bound or {}).values() if value.kind == t.OBJECT else value.parts
                inner = list(zip(arguments, given, strict=False))
            case (t.EITHER, options):
                inner = [(one, value) for one in options]
            case (t.FUNCTION, *_):
                inner = [(t.Function(*term).result, self._returned(value))]
            case (t.OBJECT, *_) if value.kind == t.CLASS and len(variables) == 1:  # new () => T
                found.setdefault(variables[0], self._instance(value, []))
        for one, its in inner:
            self._unify(one, its, variables, found)

    def _call(self, call: Term, path: str, bound: Bound) -> Value:
        tag, called, arguments, types = call
        callee, first = self.value(called, path, bound), next(iter(arguments), None)
        if callee.kind == "external":
            written = self._values(types, path, bound)
            return library.call(callee.key, self.value(first, path, bound), written, tag == t.NEW)
        if tag == t.NEW:
            return anonymous(self._instance(callee, self._values(types, path, bound)))
        if callee.kind == METHOD:
            (receiver,) = callee.parts
            if receiver.kind == t.FUNCTION:
                return receiver if callee.term == "bind" else self._returned(receiver)
            return library.result(
                receiver, callee.term, lambda: self._returned(self.value(first, path, bound))
            )
        for function in self._signatures(callee, len(arguments))[:4]:
            result = self._result(function, self._infer(function, call, path, bound))
            if result.kind != "unknown":
                return result
        return UNKNOWN

    def _expected(self, call: Term, count: int, path: str) -> Value:
        tag, called, arguments, _ = call
        callee, position = self.value(called, path), len(arguments)
        if callee.kind == METHOD:
            given = [] if position else library.callback(part(callee, 0), callee.term)
            return Value(t.EXPECTED, parts=tuple(given))
        options = []
        for function in self._signatures(callee, count, tag == t.NEW)[:4]:
            declared = function.signature.parameters
            if position < len(declared) or (declared and function.signature.most > len(declared)):
                bound = self._infer(function, call, path, None)
                parameter = declared[min(position, len(declared) - 1)]
                options.append(self.value(parameter, function.path, bound))
        return union(options)


def _bind(outer: Bound, path: str, variables: tuple[str, ...], arguments: list[Value]) -> Bound:
    pairs = zip(variables, arguments, strict=False)
    given = {(path, key): value for key, value in pairs if value.kind != "unknown"}
    return (outer or {}) | given if given else outer

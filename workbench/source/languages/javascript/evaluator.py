"""Evaluating terms, across files."""

from collections.abc import Callable, Iterator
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
    """Serves one file. What it remembers depends on the order of questions, so none is shared."""

    def __init__(self, exports: Exports, path: str, private: dict[str, Term]) -> None:
        self._exports = exports
        self._path = path
        self._own = exports.surface(path) | private
        self._known: dict[tuple[int, str, bool], Value] = {}
        self._depth = self._steps = 0

    def ask(self, term: Term, as_type: bool = False) -> Value:
        self._steps = _STEPS
        return self.value(term, self._path, None, as_type)

    def table(self, path: str) -> dict[str, Any]:
        return self._own if path == self._path else self._exports.surface(path)

    def value(self, term: Term, path: str, bound: Bound = None, as_type: bool = False) -> Value:
        """`as_type` prefers the type, where a type and a value have the same name."""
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

    def _evaluate(self, term: Term, path: str, bound: Bound, as_type: bool) -> Value:
        tag = term[0]
        match tag:
            case t.REF:
                if as_type and bound and (given := bound.get((path, term[1]))):
                    return Value(t.VARIABLE, parts=(given,))
                return self._entry(path, term[1], None, as_type) or UNKNOWN
            case t.MEMBER:
                return self.member(self.value(term[1], path, bound), term[2], as_type)
            case t.GLOBAL:
                return library.global_value(term[1])
            case t.MODULE:
                return self._module(path, term[1], term[2], as_type)
            case t.OBJECT:
                return Value(
                    tag, path, term[1], None, bound, (), None, term[1].endswith(t.PROTOTYPE)
                )
            case t.CLASS | t.FUNCTION:
                return Value(tag, path, term[1], term, bound, (), term[2] and (path, term[2]))
            case t.DECLARED:
                return Value(tag, path, "", term, None, (), term[1] and (path, term[1]))
            case t.VARIABLE:
                return Value(tag, parts=(self.value(term[1], path),))
            case t.NAMED:
                return self._named(term, path, bound, as_type)
            case t.TYPE:
                arguments = [self.value(one, path, bound) for one in term[2]]
                return anonymous(self._instance(self.value(term[1], path, bound, True), arguments))
            case t.CALL | t.NEW:
                return self._call(term, path, bound)
            case t.EXPECTED:
                return self._expected(term[1], term[2], path)
            case t.EITHER:
                return union([self.value(one, path, bound, as_type) for one in term[1]])
            case t.BUILTIN:
                return builtin(term[1], *(self.value(one, path, bound) for one in term[2]))
            case t.TUPLE:
                return Value(tag, parts=tuple(self.value(one, path, bound) for one in term[1]))
            case "primitive":
                return EXTERNAL
            case "self":
                return (bound or {}).get(("", "this"), UNKNOWN)
        return self._derived(term, self.value(term[1], path, bound), path, bound)

    def _derived(self, term: Term, inner: Value, path: str, bound: Bound) -> Value:
        match term[0]:
            case t.COPY:
                return anonymous(inner)
            case t.AWAIT:
                return library.awaited(inner)
            case t.EACH:
                return library.each(inner)
            case t.ITEM:
                return union([self._item(one, term[2]) for one in options_of(inner)])
            case t.PARAMETER:
                return anonymous(self._parameter(inner, term[2]))
            case t.RESULT:
                return self._returned(inner)
            case t.GUARD:
                return Value(t.GUARD, parts=(inner,))
            case t.GUARDED:
                before = self.value(term[2], path, bound)
                if term[3]:
                    inner = part(inner, 0) if inner.kind == t.GUARD else UNKNOWN
                return inner if inner.kind in (t.OBJECT, t.EITHER) else before
        return UNKNOWN

    def _entry(self, path: str, key: str, bound: Bound, as_type: bool) -> Value | None:
        table = self.table(path)
        if (as_type or key not in table) and t.TYPES + key in table:
            key = t.TYPES + key
        return self.value(table[key], path, bound, as_type) if key in table else None

    def _named(self, term: Term, path: str, bound: Bound, as_type: bool) -> Value:
        inner = self.value(term[2], path, bound, as_type)
        is_alias = term[2] and term[2][0] in (t.REF, t.MEMBER, t.MODULE)
        if not term[1] or (is_alias and inner.target and inner.kind != t.OBJECT):
            return inner
        return Value(*inner[:6], (path, term[1]), False)

    def _module(self, path: str, specifier: str | None, required: bool, as_type: bool) -> Value:
        if specifier is not None:
            status, path = self._exports.modules.find(path, specifier, required)
            if status != modules.FILE:
                return EXTERNAL if status == modules.EXTERNAL else UNKNOWN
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
        for one in self._lineage(owner):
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
        """A member as seen on its owner: a method knows what it is called on."""
        if found.kind == t.EITHER:
            options = tuple(self._attached(one, owner) for one in found.parts)
            return Value(*found[:5], options, found.target, found.inferred or owner.inferred)
        if owner.kind == t.MODULE or not (owner.inferred or found.kind == t.FUNCTION):
            return found
        parts = (owner,) if found.kind == t.FUNCTION else found.parts
        return Value(*found[:5], parts, found.target, found.inferred or owner.inferred)

    def _exported(self, module: Value, name: str, as_type: bool) -> Value | None:
        key = t.member_key(t.EXPORTS, name)
        if found := self._entry(module.path, key, None, as_type):
            return found
        if as_type and (found := self._entry(declarations(module.path), key, None, True)):
            return found
        if name == "default":
            return None
        status, path = self._exports.behind_stars(module.path, name)
        if status == modules.FILE:
            return self.member(self._module(path, None, False, False), name, as_type)
        return EXTERNAL if status == modules.EXTERNAL else None

    def _lineage(self, value: Value) -> Iterator[Value]:
        """A value, and then all that it takes members from, nearest first."""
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
        for one in self._lineage(value):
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
        if value.kind == t.BUILTIN and value.key == "Record":
            return part(value, 1)
        return self._special(value, t.INDEXED) if value.kind == t.OBJECT else library.each(value)

    def _instance(self, named: Value, arguments: list[Value]) -> Value:
        """A value of the type that a name stands for."""
        for _ in range(_DEPTH):
            if named.kind != t.MODULE or not named.parts:
                break
            named = named.parts[0]
        kind, path, term = named.kind, named.path, named.term
        if kind == t.VARIABLE:
            return named.parts[0]
        if kind == t.DECLARED:
            return self.value(term[3], path, _bind(None, path, term[2], arguments))
        if kind in (t.CLASS, t.FUNCTION) and named.key:
            bound = _bind(named.bound, path, term[3], arguments)
            return Value(t.OBJECT, path, named.key + t.PROTOTYPE, None, bound, inferred=True)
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

    def _signatures(
        self, callee: Value, count: int | None = None, new: bool = False
    ) -> list[Value]:
        """The functions that a call may run; of overloads, those that take so many arguments."""
        ending = t.CONSTRUCTED if new else t.CALLED
        found = [
            signature
            for one in options_of(callee)
            for signature in options_of(self._special(one, ending))
            if signature.kind == t.FUNCTION
        ]
        fitting = [
            one for one in found if count is not None and one.term[6] <= count <= one.term[7]
        ]
        return fitting or found

    def _returned(self, function: Value) -> Value:
        signatures = self._signatures(function)
        return self._result(signatures[0], signatures[0].bound) if signatures else UNKNOWN

    def _result(self, function: Value, bound: Bound) -> Value:
        result = function.term[5]
        if result == t.SELF or (result and result[0] == t.EITHER and t.SELF in result[1]):
            return anonymous(part(function, 0))
        value = self.value(result, function.path, bound)
        # A function that returns a declared function hands over that very one.
        return value if value.kind == t.FUNCTION else anonymous(value)

    def _parameter(self, function: Value, position: int) -> Value:
        if function.kind == t.EXPECTED:
            return part(function, position)
        for one in self._signatures(function):
            if position < len(one.term[4]):
                return self.value(one.term[4][position], one.path, one.bound)
        return UNKNOWN

    def _inferred(self, function: Value, call: Term, path: str, bound: Bound) -> Bound:
        """The type parameters of a function in a call: as written, or as its arguments show."""
        variables = function.term[3]
        if not variables or call[3]:
            written = [self.value(one, path, bound) for one in call[3]]
            return _bind(function.bound, function.path, variables, written)
        found: dict[str, Value] = {}
        for declared, given in zip(function.term[4], call[2], strict=False):
            if declared and given:
                self._match(declared, self.value(given, path, bound), variables, found)
        mine = {(function.path, key): anonymous(value) for key, value in found.items()}
        return (function.bound or {}) | mine or None

    def _match(self, term: Term, value: Value, variables: Any, found: dict[str, Value]) -> None:
        if not term or value.kind in ("unknown", "external"):
            return
        inner: list[tuple[Term, Value]] = []
        if term[0] == t.TYPE and term[1] and term[1][0] == t.REF and term[1][1] in variables:
            found.setdefault(term[1][1], value)
        elif term[0] == t.TYPE and value.kind == t.CLASS:  # as in Type<T>
            inner = [(one, self._instance(value, [])) for one in term[2][:1]]
        elif term[0] in (t.TYPE, t.BUILTIN):
            given = (value.bound or {}).values() if value.kind == t.OBJECT else value.parts
            inner = list(zip(term[2], given, strict=False))
        elif term[0] == t.EITHER:
            inner = [(one, value) for one in term[1]]
        elif term[0] == t.FUNCTION:
            inner = [(term[5], self._returned(value))]
        elif term[0] == t.OBJECT and value.kind == t.CLASS and len(variables) == 1:  # new () => T
            found.setdefault(variables[0], self._instance(value, []))
        for one, its in inner:
            self._match(one, its, variables, found)

    def _call(self, call: Term, path: str, bound: Bound) -> Value:
        callee = self.value(call[1], path, bound)

        def first() -> Value:
            return self.value(call[2][0], path, bound) if call[2] else UNKNOWN

        if callee.kind == "external":
            return self._outside(callee, call, first, path, bound)
        if call[0] == t.NEW:
            written = [self.value(one, path, bound) for one in call[3]]
            return anonymous(self._instance(callee, written))
        if callee.kind == METHOD:
            receiver = callee.parts[0]
            if receiver.kind == t.FUNCTION:
                return receiver if callee.term == "bind" else self._returned(receiver)
            return library.result(receiver, callee.term, lambda: self._returned(first()))
        for function in self._signatures(callee, len(call[2]))[:4]:
            result = self._result(function, self._inferred(function, call, path, bound))
            if result.kind != "unknown":
                return result
        return UNKNOWN

    def _outside(
        self, callee: Value, call: Term, first: Callable[[], Value], path: str, bound: Bound
    ) -> Value:
        """The result of a builtin or third-party call."""
        written = [self.value(one, path, bound) for one in call[3]]
        given = first()
        if not written and (known := library.static_result(callee.key, given)):
            return known
        if call[0] == t.NEW:
            return library.generic(callee.key, written)
        # It may hand back what the project gave it.
        ours = any(one.kind not in ("unknown", "external") for one in (given, *written))
        return UNKNOWN if ours else EXTERNAL

    def _expected(self, call: Term, count: int, path: str) -> Value:
        callee, position = self.value(call[1], path), len(call[2])
        if callee.kind == METHOD:
            given = [] if position else library.callback(callee.parts[0], callee.term)
            return Value(t.EXPECTED, parts=tuple(given))
        options = []
        for function in self._signatures(callee, count, call[0] == t.NEW)[:4]:
            declared = function.term[4]
            if position < len(declared) or (declared and function.term[7] > len(declared)):
                bound = self._inferred(function, call, path, None)
                options.append(
                    self.value(declared[min(position, len(declared) - 1)], function.path, bound)
                )
        return union(options)


def _bind(outer: Bound, path: str, variables: tuple[str, ...], arguments: list[Value]) -> Bound:
    pairs = zip(variables, arguments, strict=False)
    given = {(path, key): value for key, value in pairs if value.kind != "unknown"}
    return (outer or {}) | given if given else outer

"""Works out what terms mean: as much of Go's type checking as binding names takes."""

import re
from collections.abc import Sequence
from typing import TypeVar

from workbench.source.languages.base import CERTAIN, INFERRED
from workbench.source.languages.go import terms as t
from workbench.source.languages.go.meanings import (
    UNKNOWN,
    Meaning,
    Scope,
    Type,
    foreign,
    is_foreign,
)
from workbench.source.languages.go.packages import Declaration, File, Packages
from workbench.source.languages.go.terms import Term

_T = TypeVar("_T")
_BUILTIN = re.compile(
    r"any|bool|byte|comparable|complex(64|128)?|error|float(32|64)|u?int(8|16|32|64)?|rune|string"
    r"|uintptr|true|false|iota|nil|append|cap|clear|close|copy|delete|imag|len|make|max|min|new"
    r"|panic|print|println|real|recover"
)
_TYPED_BY_ARGUMENT = [(t.BUILTIN, name) for name in ("append", "make", "max", "min", "new")]
_GENERIC_PACKAGES = {"cmp", "iter", "maps", "slices", "unique", "weak"}
_GENERIC = (t.FOREIGN, True)  # how the shape of a foreign generic starts
_LONGEST_CHAIN = 100  # of embedded types, or of types defined by one another


class _Dependency(Exception):
    """A declaration has to be worked out before the one in hand."""


class Checker:
    def __init__(self, packages: Packages) -> None:
        self._packages = packages
        self._names: dict[tuple[File, str], Meaning] = {}
        self._settled: dict[Declaration, Type | None] = {}
        self._cyclic: set[Declaration] = set()
        self._settling = False

    def meaning(self, term: Term, scope: Scope) -> Meaning:
        if term is None:
            return UNKNOWN
        if isinstance(term, int):
            return scope.steps[term]
        if isinstance(term, str):
            if (known := self._names.get((scope.file, term))) is None:
                known = self._name(term, scope.file)
                if not self._cyclic.intersection(known.targets):
                    self._names[scope.file, term] = known
            return known
        match term:
            case (t.MEMBER, owner, name):
                return self._select(self.meaning(owner, scope), name, scope.file)
            case (t.VALUE, inner) | (t.VALUE, inner, _):
                return Meaning(self._type(inner, scope))
            case (t.CALL, callee, arguments):
                return Meaning(self._call(self.meaning(callee, scope), arguments, scope))
            case (t.KEY, built, name):
                # The key of a map or an array is an expression; that of a struct is a field.
                under = self._underlying(self._type(built, scope), core=True)
                is_expression = under and under.kind in (t.MAP, t.SLICE)
                return self.meaning(name, scope) if is_expression else UNKNOWN
            case (t.NTH, several, position):
                return Meaning(_nth(self._type(several, scope), position, scope))
            case (t.INDEX, indexed, indices):
                return self._index(self.meaning(indexed, scope), indices, scope)
            case (t.RANGE, ranged, position):
                return Meaning(self._range(self._type(ranged, scope), position))
            case (t.ELEMENT, container):
                return Meaning(self._element(self._type(container, scope)))
            case (t.EITHER, left, (right,)):
                typed = self._type(left, scope)
                is_ours = typed and not is_foreign(typed)
                return Meaning(typed if is_ours else self._type(right, scope) or typed)
            case (t.PARAMETER, position, _) if scope.arguments is not None:
                return Meaning(_at(scope.arguments, position), is_type=True)
        return Meaning(Type(term, scope), is_type=True)

    def _type(self, term: Term, scope: Scope) -> Type | None:
        return self.meaning(term, scope).type

    def _written(self, term: Term, scope: Scope) -> Type | None:
        """Resolve a term written as a type. Refusing expressions stops `type A A.x` looping."""
        match term:
            case (t.INDEX, name, arguments):
                generic = self._written(name, scope)
                return generic and self._instance(generic, arguments, scope)
            case (t.MEMBER, owner, _):
                if (package := self._written(owner, scope)) is None or package.kind != t.IMPORT:
                    return None
            case (operation, *_) if operation not in t.SHAPES:
                return None
        return self._type(term, scope)

    # Names

    def _name(self, name: str, file: File) -> Meaning:
        if found := file.package.find(name, file):
            return self._declared(found)
        imports = self._packages.imports(file)
        for package, path, confidence in imports.get(name, ()):
            return Meaning(Type((t.IMPORT, package, path), Scope(file)), confidence=confidence)
        if name[0].isupper():
            for package, _, confidence in imports["."]:
                if package and (found := package.find(name, file)):
                    return self._declared(found, confidence)
            if any(one.package is None for one in imports["."]):
                return Meaning(foreign(Scope(file)))
        builtin = Type((t.BUILTIN, name), Scope(file))
        return Meaning(builtin) if _BUILTIN.fullmatch(name) else UNKNOWN

    def _declared(self, found: tuple[Declaration, ...], confidence: float = CERTAIN) -> Meaning:
        first = found[0]
        kind, term, _ = first.entry
        if kind == t.TYPE:
            type_: Type | None = Type((t.NAMED, first), Scope(first.file))
        elif kind == t.FUNCTION:
            type_ = Type(term, Scope(first.file))
        else:
            type_ = self._settle(first)
        return Meaning(type_, kind in (t.TYPE, t.ALIAS), found, confidence)

    def _settle(self, wanted: Declaration) -> Type | None:
        """Resolve the type of a variable or an alias, which may depend on a long chain of others.

        All that depends on a cycle is unknown, wherever the cycle was entered.
        """
        if wanted in self._settled:
            return self._settled[wanted]
        if self._settling:
            raise _Dependency(wanted)
        if wanted in self._cyclic:
            return None
        waiting = {wanted: None}
        self._settling = True
        while waiting:
            current = next(reversed(waiting))
            _, term, _ = current.entry
            try:
                self._settled[current] = self._type(term, Scope(current.file))
                waiting.popitem()
            except _Dependency as needs:
                (needed,) = needs.args
                if needed in waiting or needed in self._cyclic:
                    self._cyclic.update(waiting)
                    break
                waiting[needed] = None
        self._settling = False
        return self._settled.get(wanted)

    # Types

    def _underlying(self, type_: Type | None, core: bool = False) -> Type | None:
        """Return the underlying type; with `core`, also the only type of `interface{ ~[]E }`."""
        for _ in range(_LONGEST_CHAIN):
            if type_ is None:
                break
            shape, scope = type_
            match shape:
                case (t.NAMED, declaration):
                    _, term, _ = declaration.entry
                case (t.PARAMETER, position, symbol):
                    if not (found := scope.file.package.find(symbol or "", scope.file)):
                        break
                    _, _, constraints = found[0].entry
                    term, scope = _at(constraints, position), Scope(found[0].file)
                case (t.INTERFACE, _, (term,), _) if core:
                    pass
                case _:
                    return type_
            type_ = self._written(term, scope)
        return None

    def _element(self, container: Type | None) -> Type | None:
        match under := self._underlying(container, core=True):
            case Type((t.SLICE | t.MAP | t.CHANNEL, element, *_), scope):
                return self._written(element, scope)
        return under and _foreign_result(under)

    def _range(self, ranged: Type | None, position: int) -> Type | None:
        if (under := self._underlying(ranged, core=True)) is None:
            return None
        match under.shape:
            case (t.FUNC, parameters, _, _):  # an iterator hands the variables to its parameter
                match self._underlying(self._written(_at(parameters, 0), under.scope)):
                    case Type((t.FUNC, variables, _, _), scope):
                        return self._written(_at(variables, position), scope)
                return None
            case (t.BUILTIN, name) if name != "string":
                return ranged
            case (t.MAP, _, key) if position == 0:
                return self._written(key, under.scope)
        is_element = position == 1 or under.kind in (t.CHANNEL, t.FOREIGN)
        return self._element(under) if is_element else foreign(under.scope)

    def _index(self, operand: Meaning, indices: Sequence[Term], at: Scope) -> Meaning:
        if (type_ := operand.type) is None:
            return UNKNOWN
        if type_.kind == t.FOREIGN:
            generic = any(self.meaning(index, at).is_type for index in indices)
        else:
            generic = operand.is_type or bool(_constraints(operand))
        if generic:
            return operand._replace(type=self._instance(type_, indices, at))
        return Meaning(self._element(type_))

    def _instance(self, generic: Type, given: Sequence[Term], at: Scope) -> Type:
        shape, scope = generic
        match shape:
            case (t.FOREIGN, _, "iter", "Seq" | "Seq2"):
                return Type((t.FUNC, ((t.FUNC, given, (), False),), (), False), at)
            case (t.FOREIGN, *_):
                return foreign(at, generic=True)
        arguments = [self._written(one, at) for one in given]
        # An alias such as `type Ints[T any] = Pair[int, T]` has already placed its parameters.
        if generic.kind == t.NAMED and scope.arguments:
            arguments = [_substituted(one, arguments) for one in scope.arguments]
        return Type(shape, scope._replace(arguments=tuple(arguments)))

    # Calls

    def _call(self, callee: Meaning, arguments: Sequence[Term], at: Scope) -> Type | None:
        if callee.is_type:
            return callee.type
        if (function := self._underlying(callee.type, core=True)) is None:
            return None
        shape, scope = function
        if shape in _TYPED_BY_ARGUMENT:
            return self._type(_at(arguments, 0), at)
        if function.kind != t.FUNC:
            return _foreign_result(function)
        _, _, written, _ = shape
        if bounds := _constraints(callee):
            given = [self._type(argument, at) for argument in arguments]
            scope = scope._replace(arguments=self._infer(function, bounds, given))
        results = tuple(self._written(result, scope) for result in written)
        return results[0] if len(results) == 1 else Type((t.RESULTS, results), scope)

    def _infer(
        self, function: Type, bounds: Sequence[Term], given: Sequence[Type | None]
    ) -> tuple[Type | None, ...]:
        """Return a call's type arguments: those written, then those that its arguments imply."""
        found = [*(function.scope.arguments or ()), *[None] * len(bounds)][: len(bounds)]
        _, (*parameters,), _, is_variadic = function.shape
        if is_variadic and parameters:
            _, parameters[-1] = parameters[-1]  # the element of its slice
        for parameter, argument in zip(parameters, given, strict=False):
            self._unify(parameter, argument, found)
        for position, bound in enumerate(bounds):
            self._unify(bound, found[position], found)
        return tuple(found)

    def _unify(self, term: Term, actual: Type | None, found: list[Type | None]) -> None:
        if actual is None:
            return
        match term, actual.shape:
            case (t.PARAMETER, position, _), _:
                if position < len(found) and found[position] is None:
                    found[position] = actual
            case (t.INDEX, (t.MEMBER, _, name) | name, parts), (t.NAMED, own) if own.name == name:
                for part, argument in zip(parts, actual.scope.arguments or (), strict=False):
                    self._unify(part, argument, found)
            case (kind, *_), _ if (under := self._underlying(actual, True)) and under.kind == kind:
                for part, theirs in zip(_parts(term), _parts(under.shape), strict=False):
                    self._unify(part, self._written(theirs, under.scope), found)

    # Selectors

    def _select(self, operand: Meaning, name: str, viewer: File) -> Meaning:
        if (type_ := operand.type) is None:
            return UNKNOWN
        if type_.kind != t.IMPORT:
            member = self._member(type_, name, viewer)
            # A method expression, T.M, names its type outright.
            return member if operand.is_type else member._replace(confidence=INFERRED)
        _, package, path = type_.shape
        if package is None:
            return Meaning(Type((t.FOREIGN, path in _GENERIC_PACKAGES, path, name), type_.scope))
        found = package.find(name, viewer) if name[:1].isupper() else ()
        return self._declared(found, operand.confidence) if found else UNKNOWN

    def _member(self, start: Type, name: str, viewer: File) -> Meaning:
        """Find the field or method at the least depth of embedding, if only one lies there."""
        level: list[Type] = [start]
        seen: set[int] = set()
        outside: list[Type | None] = []  # embedded types whose members cannot be seen
        for _ in range(_LONGEST_CHAIN):
            found: list[Meaning] = []
            deeper: list[Type] = []
            for type_ in level:
                if member := self._own_member(type_, name, viewer, outside):
                    found.append(member)
                    continue
                under = self._underlying(type_)
                if under is None or is_foreign(under):
                    outside.append(under)
                elif under.kind == t.STRUCT and id(under.shape) not in seen:
                    seen.add(id(under.shape))
                    _, fields, embedded_names = under.shape
                    for field in embedded_names:
                        if embedded := self._written(fields[field], under.scope):
                            deeper.append(embedded)
                        else:
                            outside.append(None)
            if found:
                return found[0] if len(found) == 1 else UNKNOWN
            if not (level := deeper):
                break
        if outside and None not in outside and not level:
            generic = any(one and one.shape[:2] == _GENERIC for one in outside)
            return Meaning(foreign(start.scope, generic))
        return UNKNOWN

    def _own_member(
        self, type_: Type, name: str, viewer: File, outside: list[Type | None]
    ) -> Meaning | None:
        _, named = type_.shape if type_.kind == t.NAMED else (None, None)
        if named and _may_use(viewer, name, named.file):
            methods = named.file.package.find(f"{named.name}.{name}", viewer)
            if methods:
                _, signature, _ = methods[0].entry
                scope = Scope(methods[0].file, type_.scope.arguments)
                return Meaning(Type(signature, scope), targets=methods)
        if (under := self._underlying(type_)) is None:
            return None
        shape, scope = under
        match shape:
            case (t.INTERFACE, *_):
                return self._interface_method(under, name, viewer, outside)
            case (t.STRUCT, fields, _) if name in fields and _may_use(viewer, name, scope.file):
                field = self._written(fields[name], scope)
                return Meaning(field, targets=(named,) if named else (), is_field=True)
        return None

    def _interface_method(
        self, interface: Type, name: str, viewer: File, outside: list[Type | None]
    ) -> Meaning | None:
        todo: list[Type | None] = [interface]
        seen: set[int] = set()
        while todo:
            current = todo.pop()
            if current is None or is_foreign(current):
                outside.append(current)
            elif current.kind == t.INTERFACE and id(current.shape) not in seen:
                seen.add(id(current.shape))
                (_, methods, embedded, symbol), scope = current
                if name in methods and _may_use(viewer, name, scope.file):
                    targets = (Declaration(scope.file, f"{symbol}.{name}"),) if symbol else ()
                    return Meaning(Type(methods[name], scope), targets=targets)
                todo += [self._underlying(self._written(one, scope)) for one in reversed(embedded)]
        return None


def _may_use(viewer: File, name: str, declaring: File) -> bool:
    return viewer.package is declaring.package or name[:1].isupper()


def _constraints(meaning: Meaning) -> tuple[Term, ...]:
    """Return the constraints of a generic declaration's type parameters, if one is meant."""
    for target in () if meaning.is_field else meaning.targets[:1]:
        if target.name in target.file.surface:  # the methods of an interface are not
            _, _, constraints = target.entry
            return tuple(constraints)
    return ()


def _foreign_result(type_: Type) -> Type | None:
    """Return the result of calling or indexing something from outside the project."""
    return foreign(type_.scope) if is_foreign(type_) and type_.shape[:2] != _GENERIC else None


def _parts(shape: Term) -> Sequence[Term]:
    match shape:
        case (t.FUNC, parameters, results, _):
            return (*parameters, *results)
        case (t.SLICE | t.MAP | t.CHANNEL, *parts):
            return parts
    return ()


def _at(items: Sequence[_T], position: int) -> _T | None:
    return items[position] if position < len(items) else None


def _nth(type_: Type | None, position: int, scope: Scope) -> Type | None:
    """Return the type of one of several results."""
    match type_:
        case Type((t.RESULTS, results)):
            return _at(results, position)
    # A second result of anything else is the `ok` of a lookup, a receive or an assertion.
    return foreign(scope) if type_ and position and not is_foreign(type_) else type_


def _substituted(type_: Type | None, arguments: Sequence[Type | None]) -> Type | None:
    match type_:
        case Type((t.PARAMETER, position, _)):
            return _at(arguments, position)
    return type_

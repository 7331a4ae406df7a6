"""Works out what terms mean: as much of Go's type checking as binding names takes."""

import re
from collections.abc import Sequence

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

_BUILTIN = re.compile(
    r"any|bool|byte|comparable|complex(64|128)?|error|float(32|64)|u?int(8|16|32|64)?|rune|string"
    r"|uintptr|true|false|iota|nil|append|cap|clear|close|copy|delete|imag|len|make|max|min|new"
    r"|panic|print|println|real|recover"
)
_TYPED_BY_ARGUMENT = {"append", "make", "max", "min", "new"}
_GENERIC_PACKAGES = {"cmp", "iter", "maps", "slices", "unique", "weak"}
_LONGEST_CHAIN = 100  # of embedded types, or of types defined by one another


class _Needs(Exception):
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
        operation = term[0]
        if operation == t.PARAMETER and scope.arguments is not None:
            return Meaning(next(iter(scope.arguments[term[1] :]), None), is_type=True)
        if operation in t.SHAPES:
            return Meaning(Type(term, scope), is_type=True)
        operand = self.meaning(term[1], scope)
        if operand.type is None:
            return self._type_of_either(None, term, scope) if operation == t.EITHER else UNKNOWN
        match operation:
            case t.MEMBER:
                return self._select(operand, operand.type, term[2], scope.file)
            case t.VALUE:
                return Meaning(operand.type)
            case t.CALL:
                return Meaning(self._call(operand, term[2], scope))
            case t.INDEX:
                return self._index(operand, operand.type, term[2], scope)
            case t.NTH if operand.type.shape[0] == t.RESULTS:
                return Meaning(next(iter(operand.type.shape[1][term[2] :]), None))
            case t.NTH if term[2] == 0 or is_foreign(operand.type):
                return Meaning(operand.type)
            case t.NTH:  # the `ok` of a lookup, a receive or an assertion
                return Meaning(foreign(scope))
            case t.RANGE:
                return Meaning(self._range(operand.type, term[2]))
            case t.ELEMENT:
                return Meaning(self._element(operand.type))
            case t.KEY:
                return self._key(operand.type, term[2], scope)
        return self._type_of_either(operand.type, term, scope)

    def _type(self, term: Term, scope: Scope) -> Type | None:
        return self.meaning(term, scope).type

    def _written(self, term: Term, scope: Scope) -> Type | None:
        """A term in the place of a type. Refusing expressions here stops `type A A.x` looping."""
        if isinstance(term, tuple) and term[0] == t.INDEX:
            generic = self._written(term[1], scope)
            return generic and self._instance(generic, term[2], scope)
        if isinstance(term, tuple) and term[0] not in t.SHAPES:
            package = self._written(term[1], scope) if term[0] == t.MEMBER else None
            if package is None or package.shape[0] != t.IMPORT:
                return None
        return self._type(term, scope)

    def _type_of_either(self, left: Type | None, term: Term, scope: Scope) -> Meaning:
        if left and not is_foreign(left):
            return Meaning(left)
        return Meaning(self._type(term[2][0], scope) or left)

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
        return (
            Meaning(Type((t.BUILTIN, name), Scope(file))) if _BUILTIN.fullmatch(name) else UNKNOWN
        )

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
        """The type of a variable or an alias, which may hang on a long chain of others.

        All that depends on a cycle is unknown, wherever the cycle was entered.
        """
        if wanted in self._settled:
            return self._settled[wanted]
        if self._settling:
            raise _Needs(wanted)
        if wanted in self._cyclic:
            return None
        waiting = {wanted: None}
        self._settling = True
        while waiting:
            current = next(reversed(waiting))
            try:
                self._settled[current] = self._type(current.entry[1], Scope(current.file))
                waiting.popitem()
            except _Needs as needs:
                if needs.args[0] in waiting or needs.args[0] in self._cyclic:
                    self._cyclic.update(waiting)
                    break
                waiting[needs.args[0]] = None
        self._settling = False
        return self._settled.get(wanted)

    # Types

    def _defined_as(self, type_: Type) -> Type | None:
        """One step from a named type or a type parameter towards its structure."""
        shape, scope = type_
        if shape[0] == t.NAMED:
            return self._written(shape[1].entry[1], scope)
        for generic in scope.file.package.find(shape[2] or "", scope.file)[:1]:
            for constraint in generic.entry[2][shape[1] : shape[1] + 1]:
                return self._written(constraint, Scope(generic.file))
        return None

    def _underlying(self, type_: Type | None, core: bool = False) -> Type | None:
        """With `core`, a constraint such as `interface{ ~[]E }` gives way to its only type."""
        for _ in range(_LONGEST_CHAIN):
            if type_ is None:
                break
            shape = type_.shape
            if shape[0] in (t.NAMED, t.PARAMETER):
                type_ = self._defined_as(type_)
            elif core and shape[0] == t.INTERFACE and len(shape[2]) == 1:
                type_ = self._written(shape[2][0], type_.scope)
            else:
                return type_
        return None

    def _element(self, container: Type | None) -> Type | None:
        if (container := self._underlying(container, core=True)) is None:
            return None
        if container.shape[0] in (t.SLICE, t.MAP, t.CHANNEL):
            return self._written(container.shape[1], container.scope)
        return _out_of(container)

    def _range(self, ranged: Type, position: int) -> Type | None:
        if (under := self._underlying(ranged, core=True)) is None:
            return None
        shape, scope = under
        if shape[0] == t.FUNC:  # an iterator, which hands the variables to its parameter
            taker = self._underlying(self._written(shape[1][0], scope)) if shape[1] else None
            if taker and taker.shape[0] == t.FUNC and position < len(taker.shape[1]):
                return self._written(taker.shape[1][position], taker.scope)
            return None
        if shape[0] == t.BUILTIN and shape[1] != "string":
            return ranged
        if position == 1 or shape[0] in (t.CHANNEL, t.FOREIGN):
            return self._element(under)
        return self._written(shape[2], scope) if shape[0] == t.MAP else foreign(scope)

    def _key(self, built: Type, name: str, scope: Scope) -> Meaning:
        """The key of a map or an array is an expression; that of a struct is a field."""
        under = self._underlying(built, core=True)
        return (
            self.meaning(name, scope) if under and under.shape[0] in (t.MAP, t.SLICE) else UNKNOWN
        )

    def _index(self, operand: Meaning, type_: Type, indices: Sequence[Term], at: Scope) -> Meaning:
        if type_.shape[0] == t.FOREIGN:
            generic = any(self.meaning(index, at).is_type for index in indices)
        else:
            generic = operand.is_type or bool(_constraints(operand))
        if generic:
            return operand._replace(type=self._instance(type_, indices, at))
        return Meaning(self._element(type_))

    def _instance(self, generic: Type, given: Sequence[Term], at: Scope) -> Type:
        shape, scope = generic
        if shape[0] == t.FOREIGN:
            if shape[2:] in (("iter", "Seq"), ("iter", "Seq2")):
                return Type((t.FUNC, ((t.FUNC, given, (), False),), (), False), at)
            return foreign(at, generic=True)
        arguments = [self._written(one, at) for one in given]
        # An alias such as `type Ints[T any] = Pair[int, T]` has already placed its parameters.
        if shape[0] == t.NAMED and scope.arguments:
            arguments = [
                next(iter(arguments[one.shape[1] :]), None)
                if one and one.shape[0] == t.PARAMETER
                else one
                for one in scope.arguments
            ]
        return Type(shape, scope._replace(arguments=tuple(arguments)))

    # Calls

    def _call(self, callee: Meaning, arguments: Sequence[Term], at: Scope) -> Type | None:
        if callee.is_type:
            return callee.type
        if (function := self._underlying(callee.type, core=True)) is None:
            return None
        shape, scope = function
        if shape[0] == t.BUILTIN and shape[1] in _TYPED_BY_ARGUMENT:
            return self._type(arguments[0], at) if arguments else None
        if shape[0] != t.FUNC:
            return _out_of(function)
        if bounds := _constraints(callee):
            given = [self._type(argument, at) for argument in arguments]
            scope = scope._replace(arguments=self._infer(function, bounds, given))
        results = tuple(self._written(result, scope) for result in shape[2])
        return results[0] if len(results) == 1 else Type((t.RESULTS, results), scope)

    def _infer(
        self, function: Type, bounds: Sequence[Term], given: Sequence[Type | None]
    ) -> tuple[Type | None, ...]:
        """The type arguments of a call: those written, then those that the arguments imply."""
        found = [*(function.scope.arguments or ()), *[None] * len(bounds)][: len(bounds)]
        parameters = list(function.shape[1])
        if function.shape[3] and parameters:
            parameters[-1] = parameters[-1][1]
        for parameter, argument in zip(parameters, given, strict=False):
            self._unify(parameter, argument, found)
        for position, bound in enumerate(bounds):
            self._unify(bound, found[position], found)
        return tuple(found)

    def _unify(self, term: Term, actual: Type | None, found: list[Type | None]) -> None:
        if actual is None or not isinstance(term, tuple):
            return
        if term[0] == t.PARAMETER:
            if term[1] < len(found) and found[term[1]] is None:
                found[term[1]] = actual
        elif term[0] == t.INDEX:
            named = actual.shape[0] == t.NAMED
            written = (
                term[1][2] if isinstance(term[1], tuple) and term[1][0] == t.MEMBER else term[1]
            )
            if named and actual.shape[1].name == written:
                for part, argument in zip(term[2], actual.scope.arguments or (), strict=False):
                    self._unify(part, argument, found)
        elif (under := self._underlying(actual, core=True)) and under.shape[0] == term[0]:
            for part, theirs in zip(_parts(term), _parts(under.shape), strict=False):
                self._unify(part, self._written(theirs, under.scope), found)

    # Selectors

    def _select(self, operand: Meaning, type_: Type, name: str, viewer: File) -> Meaning:
        if type_.shape[0] != t.IMPORT:
            member = self._member(type_, name, viewer)
            # A method expression, T.M, names its type outright.
            return member if operand.is_type else member._replace(confidence=INFERRED)
        _, package, path = type_.shape
        if package is None:
            return Meaning(Type((t.FOREIGN, path in _GENERIC_PACKAGES, path, name), type_.scope))
        found = package.find(name, viewer) if name[:1].isupper() else ()
        return self._declared(found, operand.confidence) if found else UNKNOWN

    def _member(self, start: Type, name: str, viewer: File) -> Meaning:
        """The field or method at the least depth of embedding, if only one lies there."""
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
                elif under.shape[0] == t.STRUCT and id(under.shape) not in seen:
                    seen.add(id(under.shape))
                    for field in under.shape[2]:
                        if embedded := self._written(under.shape[1][field], under.scope):
                            deeper.append(embedded)
                        else:
                            outside.append(None)
            if found:
                return found[0] if len(found) == 1 else UNKNOWN
            if not (level := deeper):
                break
        if outside and None not in outside and not level:
            generic = any(one and one.shape[:2] == (t.FOREIGN, True) for one in outside)
            return Meaning(foreign(start.scope, generic))
        return UNKNOWN

    def _own_member(
        self, type_: Type, name: str, viewer: File, outside: list[Type | None]
    ) -> Meaning | None:
        named: Declaration | None = type_.shape[1] if type_.shape[0] == t.NAMED else None
        if named and _may_use(viewer, name, named.file):
            methods = named.file.package.find(f"{named.name}.{name}", viewer)
            if methods:
                scope = Scope(methods[0].file, type_.scope.arguments)
                return Meaning(Type(methods[0].entry[1], scope), targets=methods)
        if (under := self._underlying(type_)) is None:
            return None
        shape, scope = under
        if shape[0] == t.INTERFACE:
            return self._interface_method(under, name, viewer, outside)
        if shape[0] == t.STRUCT and name in shape[1] and _may_use(viewer, name, scope.file):
            field = self._written(shape[1][name], scope)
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
            elif current.shape[0] == t.INTERFACE and id(current.shape) not in seen:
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
    """Those of the type parameters, if a generic declaration is meant."""
    for target in () if meaning.is_field else meaning.targets[:1]:
        if target.name in target.file.surface:  # the methods of an interface are not
            return target.entry[2]
    return ()


def _out_of(type_: Type) -> Type | None:
    """What is got by calling or indexing something from outside the project."""
    known = is_foreign(type_) and type_.shape[:2] != (t.FOREIGN, True)
    return foreign(type_.scope) if known else None


def _parts(shape: Term) -> Sequence[Term]:
    if shape[0] == t.FUNC:
        return (*shape[1], *shape[2])
    return shape[1:] if shape[0] in (t.SLICE, t.MAP, t.CHANNEL) else ()

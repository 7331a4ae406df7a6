"""Finds the methods of interfaces that a method implements, which Go's source never says."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property

from workbench.source.languages.base import CONVENTION, INFERRED
from workbench.source.languages.go import terms as t
from workbench.source.languages.go.checker import Checker
from workbench.source.languages.go.meanings import Meaning, Scope, Type, is_foreign
from workbench.source.languages.go.packages import Declaration, Packages

_Methods = dict[str, tuple[Declaration, Type]]  # by name: where each is declared, and its signature
_SYNONYMS = {"byte": "uint8", "rune": "int32"}
_DEEPEST = 8  # of the types within a signature


class Interfaces(Checker):
    def __init__(self, packages: Packages) -> None:
        super().__init__(packages)
        self._methods = cache(self._method_set)
        self._satisfies = cache(self._check)
        # Many structs embed one type, and so ask the same of it.
        self._select_in = cache(
            lambda holder, name, viewer: self._member(_named(holder), name, viewer)
        )
        self._fits: dict[tuple[Declaration, Declaration], bool] = {}

    def implemented(self, method: Declaration) -> dict[Declaration, float]:
        """Return the interface methods whose calls may run a method, each with a confidence."""
        receiver, _, name = method.name.partition(".")
        found: dict[Declaration, float] = {}
        interfaces = self._by_method.get(name, ())
        named = _declaration(self._type(receiver, Scope(method.file))) if interfaces else None
        for holder in self._holders(named) if named else ():
            if method not in self._select_in(holder, name, method.file).targets:
                continue  # the struct that embeds it has another method of this name
            for interface in interfaces:
                if method.file.sees(interface.file) and (
                    sure := self._satisfies(holder, interface)
                ):
                    declared, _ = self._methods(interface)[name]
                    found[declared] = max(sure, found.get(declared, 0))
        return found

    @cached_property
    def _by_method(self) -> dict[str, list[Declaration]]:
        found = defaultdict(list)
        for file in self._packages.having(t.INTERFACES):
            for symbol in file.surface[t.INTERFACES]:
                for name in self._methods(interface := Declaration(file, symbol)):
                    found[name].append(interface)
        return found

    @cached_property
    def _embedders(self) -> dict[Declaration | None, list[Declaration]]:
        found = defaultdict(list)
        for file in self._packages.having(t.EMBEDS):
            for symbol, terms in file.surface[t.EMBEDS].items():
                for term in terms:
                    embedded = _declaration(self._written(term, Scope(file)))
                    found[embedded].append(Declaration(file, symbol))
        return found

    def _holders(self, named: Declaration) -> list[Declaration]:
        """Return a type, and the structs that have its methods by embedding it."""
        found = [named]
        for one in found:
            found += [other for other in self._embedders.get(one, ()) if other not in found]
        return found

    def _method_set(self, interface: Declaration) -> _Methods:
        """Return an interface's methods, but for those of interfaces from outside the project."""
        methods: _Methods = {}
        todo, seen = [self._underlying(_named(interface))], set()
        for current in todo:
            if current and current.kind == t.INTERFACE and id(current.shape) not in seen:
                seen.add(id(current.shape))
                (_, own, embedded, symbol), scope = current
                for name, signature in own.items() if symbol else ():
                    declared = Declaration(scope.file, f"{symbol}.{name}")
                    methods.setdefault(name, (declared, Type(signature, scope)))
                todo += [self._underlying(self._written(one, scope)) for one in embedded]
        return methods

    def _check(self, holder: Declaration, interface: Declaration) -> float:
        """Return the confidence that a type has all methods of an interface, or 0."""
        methods, unseen = self._methods(interface), 0
        for name, (declared, signature) in methods.items():
            member = self._select_in(holder, name, declared.file)
            if not member.targets and is_foreign(member.type):
                unseen += 1  # an embedded type from outside the project may have it
            elif (
                member.is_field or not member.targets or not self._has(member, declared, signature)
            ):
                return 0
        if unseen:
            return CONVENTION if 2 * unseen < len(methods) else 0
        return INFERRED

    def _has(self, method: Meaning, declared: Declaration, signature: Type) -> bool:
        """Whether a method has the signature of an interface's method."""
        if (method.type and method.type.scope.arguments) or signature.scope.arguments:
            return self._same(method.type, signature)
        if (pair := (method.targets[0], declared)) not in self._fits:
            self._fits[pair] = self._same(method.type, signature)
        return self._fits[pair]

    def _same(self, one: Type | None, other: Type | None, depth: int = 0) -> bool:
        """Whether two types may be identical. A type parameter or an unknown type fits any."""
        if not one or not other or t.PARAMETER in (one.kind, other.kind) or depth > _DEEPEST:
            return True
        if _identity(one) != _identity(other):
            return False
        pairs = zip(self._inner(one), self._inner(other), strict=False)
        return all(self._same(ours, theirs, depth + 1) for ours, theirs in pairs)

    def _inner(self, type_: Type) -> Iterator[Type | None]:
        match type_.shape:
            case (t.FUNC, parameters, results, _):
                yield from (self._written(one, type_.scope) for one in (*parameters, *results))
            case (t.SLICE | t.MAP | t.CHANNEL, *terms):
                yield from (self._written(one, type_.scope) for one in terms)
            case (t.NAMED, _):
                yield from type_.scope.arguments or ()


def _named(declaration: Declaration) -> Type:
    return Type((t.NAMED, declaration), Scope(declaration.file))


def _declaration(type_: Type | None) -> Declaration | None:
    match type_:
        case Type((t.NAMED, Declaration() as declaration)):
            return declaration
    return None


def _identity(type_: Type) -> tuple[object, ...]:
    """Return what identical types have in common, apart from the types within them."""
    match type_.shape:
        case (t.NAMED, declaration):  # each build may have a file of its own for it
            return declaration.file.package, declaration.name
        case (t.BUILTIN, "any"):
            return (t.INTERFACE,)
        case (t.BUILTIN, name):
            return (t.BUILTIN, _SYNONYMS.get(name, name))
        case (t.FUNC, parameters, results, is_variadic):
            return t.FUNC, len(parameters), len(results), is_variadic
        case (t.FOREIGN, *_):
            return type_.shape
    return (type_.kind,)

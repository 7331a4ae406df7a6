"""Types with their arguments, and the members that they have."""

from functools import cache
from typing import NamedTuple

from workbench.source.languages.java import shapes as s
from workbench.source.languages.java.classes import Class, Classes, Unit
from workbench.source.languages.java.shapes import Signature, Written

_BOTH = "&"  # a variable with several bounds, which are its arguments
_DEPTH = 6


class Type:
    """A class with its type arguments. Only `Types.of` makes one, so equal types are identical."""

    __slots__ = ("arguments", "depth", "of", "ours")

    def __init__(self, of: Class, arguments: "tuple[Type | None, ...]") -> None:
        self.of, self.arguments = of, arguments
        self.depth: int = 1 + max((one.depth for one in arguments if one), default=0)
        # Whether a class of the project could come out of it.
        self.ours: bool = bool(of.unit) or any(not one or one.ours for one in arguments)

    @property
    def element(self) -> "Type | None":
        return self.arguments[0] if self.of.key == s.ARRAY and self.arguments else None


Bindings = dict[str, Type | None]


class Method(NamedTuple):
    owner: Class
    signature: Signature
    bindings: Bindings  # of the owner's variables


class Field(NamedTuple):
    owner: Class
    flags: int
    type: Type | None


class Types:
    def __init__(self, classes: Classes) -> None:
        self.classes = classes
        self._types: dict[tuple[Class, tuple[Type | None, ...]], Type] = {}
        self.views, self.methods = cache(self._views), cache(self._methods)
        self.field = cache(self._field)
        # What a library gives back when nothing of the project went in.
        self.outside = self.of(classes.foreign("?"))

    def of(self, made: Class, arguments: tuple[Type | None, ...] = ()) -> Type:
        if (found := self._types.get((made, arguments))) is None:
            found = Type(made, arguments)
            if found.depth > _DEPTH:
                found = self.of(made, (None,) * len(arguments))
            self._types[made, arguments] = found
        return found

    def read(
        self, written: Written, unit: Unit | None, scope: Class | None, bindings: Bindings
    ) -> Type | None:
        """Resolve a written type. A variable that has no binding stands for its bound."""
        if written is None:
            return None
        name, *rest = (written,) if isinstance(written, str) else written
        if name == s.VARIABLE:
            variable, *rest = rest  # its bounds remain
            if found := bindings.get(variable):
                return found
            if len(rest) < 2:
                return self.read(rest[0], unit, scope, bindings) if rest else None
            name = _BOTH
        made = None
        if unit and name not in (s.ARRAY, _BOTH) and name not in s.PRIMITIVES:
            made = self.classes.named(unit, scope, name)
        arguments = tuple([self.read(one, unit, scope, bindings) for one in rest])
        return self.of(made or self.classes.foreign(name), arguments)

    def within(self, owner: Class, written: Written, bindings: Bindings) -> Type | None:
        return self.read(written, owner.unit, owner, bindings)

    def _views(self, start: Type) -> dict[Class, Bindings]:
        """Map each ancestor of a type, in order, to the bindings of its type variables."""
        found: dict[Class, Bindings] = {}
        if start.of.key == _BOTH:
            for bound in filter(None, start.arguments):
                found |= {k: v for k, v in self.views(bound).items() if k not in found}
        else:
            found = {one: {} for one in self.classes.ancestors(start.of)}
            todo, seen = [start], {start.of}
            for one in todo:
                child = one.of
                bindings = found[child] = dict(zip(child.variables, one.arguments, strict=False))
                for parent, written in self.classes.parents(child):
                    if parent in found and parent not in seen:
                        seen.add(parent)
                        read = self.read(written, child.unit, child.outer, bindings)
                        todo.append(self.of(parent, read.arguments if read else ()))
        return found

    def _field(self, receiver: Type, name: str) -> Field | None:
        for owner, bindings in self.views(receiver).items():
            if declared := owner.field(name):
                written, flags = declared
                if not owner.passes_on(flags, receiver.of):
                    break
                return Field(owner, flags, self.within(owner, written, bindings))
        return None

    def _methods(self, receiver: Type, name: str) -> list[Method]:
        heir = receiver.of
        return [
            Method(owner, signature, bindings)
            for owner, bindings in self.views(receiver).items()
            for signature in owner.signatures(name)
            if heir.key == _BOTH or owner.passes_on(signature.flags, heir)
            if owner is heir or owner.kind != "interface" or not signature.flags & s.STATIC
        ]

    def function(self, target: Type | None) -> Method | None:
        """Return the method that a lambda of this type implements."""
        if target and target.of.kind != "anonymous":
            for owner, bindings in self.views(target).items():
                if owner.function:
                    return Method(owner, owner.function, bindings)
        return None

    def item(self, items: Type) -> Type | None:
        """Return the element type of an array or an Iterable."""
        for owner, bindings in self.views(items).items():
            if owner.qualified == "java.lang.Iterable":
                return next(iter(bindings.values()), None)
        return items.element or (None if items.ours else self.outside)

    def common(self, first: Type | None, second: Type | None) -> Type | None:
        if not first or not second:
            return None
        if "null" in (first.of.key, second.of.key):
            return second if first.of.key == "null" else first
        theirs = self.views(second)
        for owner, bindings in self.views(first).items():
            if owner in theirs:
                return first if owner is first.of else self.of(owner, tuple(bindings.values()))
        return None

    def infer(
        self, owner: Class, written: Written, given: Type | None, free: set[str], found: Bindings
    ) -> None:
        """Bind the free variables in a parameter's type from what was passed."""
        if not given or given.of.key == "null":
            return
        match written:
            case (s.VARIABLE, name, *_):
                if name in free:
                    before = found.get(name)
                    found[name] = self.common(before, given) if before else given
            case (s.ARRAY, element):
                self.infer(owner, element, given.element, free, found)
            case (name, *listed):
                wanted = self.classes.seen_from(owner, name, owner)
                arguments = self.views(given).get(wanted, {}).values()
                for inner, argument in zip(listed, arguments, strict=False):
                    self.infer(owner, inner, argument, free, found)

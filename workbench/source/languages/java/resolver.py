"""Running a file's steps, which gives each expression its type and each use its edge."""

from collections.abc import Callable, Iterator
from typing import Any

from workbench.source.languages import base
from workbench.source.languages.base import Edge, Links, Project
from workbench.source.languages.java import shapes as s
from workbench.source.languages.java.classes import Class, Classes, Unit
from workbench.source.languages.java.generics import Field, Method, Type, Types
from workbench.source.languages.java.missing import Missing
from workbench.source.languages.java.overloads import Argument, Call, choose, wider
from workbench.source.languages.java.shapes import Step, Target, Written

# A Class is a class named in an expression, and a str is the start of a qualified name.
Value = Type | Class | str | None

_DERIVED = frozenset({s.CALL, s.RESULT, s.PARAMETER, s.ELEMENT, s.EITHER})


class Resolver:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._types = Types(Classes(project))
        self._missing = Missing(project, self._types.classes)

    def links(self, path: str) -> Links:
        imports, headers, members, steps = self._project.body(path)
        unit = self._types.classes.unit(path)
        unit.local = (headers, members)
        return _File(self._types, self._missing, unit).run(imports, steps)


class _File:
    def __init__(self, types: Types, missing: Missing, unit: Unit) -> None:
        self.types, self.classes, self.missing, self.unit = types, types.classes, missing, unit
        self.links = Links(unit.path)
        self._linked: set[tuple[Any, ...]] = set()
        self.symbol: str | None = None
        self.scope: Class | None = None
        self.steps: list[Step] = []
        self.values: list[Value] = [types.read(name, unit, None, {}) for name in s.PRESET]
        self.calls: dict[int, Call] = {}
        self.wildcards: dict[str, int] = {}  # the line that imports each package

    def run(self, imports: list[tuple[str, bool, bool, int]], steps: list[Step]) -> Links:
        for one in imports:
            self.imported(*one)
        actions: dict[int, Callable[..., Value]] = {
            s.ENTER: self.enter,
            s.TYPE: self.type_used,
            s.NAME: self.name,
            s.FIELD: self.field,
            s.THIS: self.this,
            s.SUPER: self.super,
            s.CALL: self.call,
            s.NEW: self.new,
            s.INNER: self.inner,
            s.RESULT: lambda at: self.calls[at].result() if at in self.calls else self.values[at],
            s.PARAMETER: self.parameter,
            s.RETURNS: lambda target, slot: self.returns(target, self.type(slot)),
            s.PASSED: self.passed,
            s.METHOD: self.method_reference,
            s.ELEMENT: lambda slot: (items := self.type(slot)) and self.types.item(items),
            s.EITHER: lambda one, other: self.types.common(self.type(one), self.type(other)),
            s.ARITHMETIC: lambda left, right: wider(self.type(left), self.type(right)),
            s.CLASS_OF: self.class_of,
            s.CASE: self.case,
        }
        self.steps = steps
        for code, *operands in steps:
            self.values.append(actions[code](*operands))
        return self.links

    def link(
        self,
        predicate: str,
        kind: str,
        owner: Class,
        line: int,
        member: str = "",
        sure: bool = True,
    ) -> None:
        """Record an edge: every call, but only a symbol's first reference to each target."""
        if not owner.unit:
            self.links.external += 1
            return
        symbol = ".".join(filter(None, (owner.symbol, member)))
        key = (predicate, self.symbol, owner.unit, symbol, predicate == base.CALLS and line)
        if symbol and key not in self._linked:
            self._linked.add(key)
            confidence = base.CERTAIN if sure else base.INFERRED
            path = owner.unit.path
            self.links.add(Edge(predicate, kind, self.symbol, path, symbol, line, confidence))

    def link_import(self, unit: Unit, line: int) -> None:
        if (base.IMPORTS, unit) not in self._linked:
            self._linked.add((base.IMPORTS, unit))
            self.links.add(Edge(base.IMPORTS, "import", None, unit.path, None, line))

    def imported(self, name: str, static: bool, wildcard: bool, line: int) -> None:
        top, _ = self.classes.top_level(self.unit, name)
        if name.startswith(s.MODULE_PREFIX):
            module = name.removeprefix(s.MODULE_PREFIX)
            self.wildcards = dict.fromkeys(self.classes.exported_by(module), line) | self.wildcards
            if module not in self.classes.declared_modules:
                self.links.external += 1
        elif top and top.unit:
            self.link_import(top.unit, line)
        elif wildcard and not static and name in self.classes.packages:
            self.wildcards[name] = line
        else:
            self.missing.report(self.links, self.unit, name, line)

    def class_named(self, name: str, found: Class) -> None:
        """Record the import of a class that is used through a wildcard."""
        unit = found.unit
        if unit and unit.package in self.wildcards and found.key == name:
            self.link_import(unit, self.wildcards[unit.package])

    def type(self, slot: int) -> Type | None:
        value = self.values[slot]
        if isinstance(value, Type):
            return value
        if isinstance(value, Class):
            return self.types.of(value)
        names = (value or "").split(".")
        # By convention a capital starts a class, and what is not ours is then a library's.
        if names[-1][:1].isupper() and not names[-1].isupper():
            return self.types.of(self.classes.foreign(value or ""))
        return self.types.outside if any(name[:1].isupper() for name in names) else None

    def enter(self, symbol: str | None, scope: str | None) -> None:
        self.symbol, self.scope = symbol, self.unit.find(scope)

    def scopes(self) -> Iterator[Class]:
        scope = self.scope
        while scope:
            yield scope
            scope = scope.outer

    def type_used(self, written: Written, line: int, kind: str) -> Value:
        self.mention(written, line, kind)
        return self.types.read(written, self.unit, self.scope, {})

    def mention(self, written: Written, line: int, kind: str) -> None:
        if isinstance(written, tuple):
            name, *arguments = written
            if name != s.VARIABLE:
                self.mention(name, line, kind)
                for argument in arguments:
                    self.mention(argument, line, "type")
            return
        if written in (None, s.ARRAY) or written in s.PRIMITIVES:
            return
        head, dot, _ = written.partition(".")
        if first := self.classes.named(self.unit, self.scope, head):
            self.class_named(head, first)
        found = self.classes.named(self.unit, self.scope, written)
        if dot and first and first.unit and (not found or found.unit is not first.unit):
            self.link(base.REFERENCES, "type", first, line)
        if found and kind in ("extends", "implements"):
            self.link(base.EXTENDS, kind, found, line)
        elif found and kind != "new":  # which is linked as a call
            self.link(base.REFERENCES, kind, found, line)
        elif not found and (first or self.missing.is_unknown(self.unit, written)):
            self.links.add_unresolved(written, line)
        elif not found:
            self.links.external += 1

    def static_owners(self, name: str) -> Iterator[list[Class]]:
        """Yield the classes whose static members are imported: by this name, then by wildcard."""
        wildcards = [owner for owner, static in self.unit.wildcards if static]
        for names in (self.unit.static.get(name, ()), wildcards):
            yield [found for one in names if (found := self.classes.qualified(self.unit, one))]

    def field_used(self, found: Field, name: str, line: int) -> Value:
        if found.flags & s.STATIC:
            self.link(base.REFERENCES, "field", found.owner, line, member=name)
        return found.type

    def name(self, name: str, line: int, captured: tuple[int, str | None] | None) -> Value:
        slot, declared_in = captured or (None, None)
        for scope in self.scopes():
            if scope.key == declared_in:
                break
            if found := self.types.field(self.types.of(scope), name):
                return self.field_used(found, name, line)
        if slot is not None:
            return self.values[slot]
        for owners in self.static_owners(name):
            for owner in owners:
                found = self.types.field(self.types.of(owner), name)
                if found and found.flags & s.STATIC:
                    return self.field_used(found, name, line)
                if not owner.unit and name in self.unit.static and name.isupper():
                    return self.types.outside
        if made := self.classes.named(self.unit, self.scope, name):
            self.class_named(name, made)
            self.link(base.REFERENCES, "type", made, line)
            return made
        return name or None

    def field(self, slot: int, name: str, line: int) -> Value:
        value = self.values[slot]
        if isinstance(value, str):
            if made := self.classes.in_package(self.unit, value, name):
                self.link(base.REFERENCES, "type", made, line)
                return made
            return f"{value}.{name}" if len(value) < 500 else None
        if not (receiver := self.type(slot)):
            return None
        if found := self.types.field(receiver, name):
            return self.field_used(found, name, line)
        if receiver.of.key == s.ARRAY:
            return self.values[s.SLOT["int"]]
        if receiver.of.unit and (made := self.classes.nested(receiver.of, name)):
            self.link(base.REFERENCES, "type", made, line)
            return made
        return None if receiver.ours else self.types.outside

    def case(self, selector: int, name: str, line: int) -> None:
        """Resolve a case label by the selector's type, as an enum's constant needs no import there."""
        if not (value := self.type(selector)) or value is self.types.outside:
            return
        if value.of.kind == "enum":
            self.field(selector, name, line)
        elif value.of.key in s.PRIMITIVES or value.of.name in ("String", "Integer", "Character"):
            self.name(name, line, None)

    def this(self, named: int | None) -> Value:
        if named is not None:
            return self.type(named)
        return self.scope and self.types.of(self.scope)

    def super(self, named: int | None) -> Value:
        child = self.this(named)
        if not isinstance(child, Type):
            return None
        if named is not None and child.of.kind == "interface":
            return child
        for parent, written in self.classes.parents(child.of)[:1]:
            if parent.kind != "interface":
                return self.types.read(written, child.of.unit, child.of.outer, {})
        return self.types.of(self.classes.ancestors(child.of)[-1])

    def arguments(self, slots: tuple[int, ...]) -> list[Argument]:
        return [slot if slot < 0 else self.type(slot) for slot in slots]

    def reachable(self, receiver: Type, name: str) -> list[Method]:
        return [
            one
            for one in self.types.methods(receiver, name)
            if one.owner.unit is self.unit or not one.signature.flags & s.PRIVATE
        ]

    def unqualified(self, name: str) -> tuple[list[Method], bool]:
        """Return the methods that a bare name means, and whether a library's might hide them."""
        hidden = False
        for scope in self.scopes():
            if methods := self.types.methods(self.types.of(scope), name):
                return methods, hidden
            hidden = hidden or self.classes.is_open(scope)
        foreign = False
        for owners in self.static_owners(name):
            methods = [
                one
                for owner in owners
                for one in self.reachable(self.types.of(owner), name)
                if one.signature.flags & s.STATIC or (not owner.unit and one.owner is owner)
            ]
            if methods:
                return methods, hidden
            foreign = any(not owner.unit for owner in owners)
            if foreign:
                break
        return [], hidden or foreign

    def call(
        self,
        slots: tuple[int, ...],
        slot: int | None,
        name: str,
        line: int,
        given: tuple[int, ...],
        target: Target,
    ) -> Value:
        arguments = self.arguments(slots)
        receiver = None if slot is None else self.type(slot)
        if slot is None:
            methods, hidden = self.unqualified(name)
        else:
            methods, hidden = self.reachable(receiver, name) if receiver else [], False
        method, sure = choose(self.types, methods, arguments)
        if not method:
            owner = self.scope if slot is None and methods else receiver and receiver.of
            if not hidden and not (owner and self.is_outside(owner)):
                self.links.add_unresolved(name, line)
                return None
            self.links.external += 1
            ours = not receiver or receiver.ours or given
            passed = any(not isinstance(one, Type) or one.ours for one in arguments)
            return None if ours or passed else self.types.outside
        if not method.signature.flags & s.IMPLICIT:
            sure = sure and not hidden and not self.is_derived(slot)
            self.link(base.CALLS, "call", method.owner, line, member=name, sure=sure)
        call = self.calls[len(self.values)] = Call(self.types, method, arguments)
        if given and call.free:
            call.bindings.update(
                zip(method.signature.variables, map(self.type, given), strict=False)
            )
        call.infer(call.returns, self.expected(target))
        return call.result()

    def is_outside(self, owner: Class) -> bool:
        """Return whether a member that we cannot find is a library's."""
        if not owner.unit:
            return not self.missing.is_unknown(self.unit, owner.key)
        return self.classes.is_open(owner)

    def is_derived(self, slot: int | None) -> bool:
        at = (slot or 0) - len(s.PRESET)
        code, *_ = self.steps[at] if at >= 0 else (None,)
        return code in _DERIVED

    def new(self, slots: tuple[int, ...], slot: int, line: int, kind: str) -> Value:
        if not (made := self.type(slot)):
            return None
        owner, arguments = made.of, self.arguments(slots)
        bindings = self.types.views(made).get(owner, {})
        methods = [Method(owner, one, bindings) for one in owner.signatures(owner.name)]
        method, _ = choose(self.types, methods, arguments)
        if kind == "new":
            self.link(base.CALLS, kind, owner, line)
        else:
            # `this(...)` and `super(...)` make no object: they use another constructor.
            declared = method and not method.signature.flags & s.IMPLICIT
            self.link(base.REFERENCES, kind, owner, line, member=owner.name if declared else "")
        if not method:
            return made
        call = Call(self.types, method, arguments, () if made.arguments else owner.variables)
        call.made, self.calls[len(self.values)] = made, call
        return call.result()

    def inner(self, slot: int, name: str) -> Value:
        outer = self.type(slot)
        return outer and self.classes.nested(outer.of, name)

    def expected(self, target: Target) -> Type | None:
        if not target:
            return None
        slot, position = target
        if position < 0:
            return self.type(slot)
        return self.calls[slot].parameter(position) if slot in self.calls else None

    def lambda_parameters(self, target: Target) -> list[Type | None] | None:
        if not (function := self.types.function(self.expected(target))):
            return None
        owner, signature, bindings = function
        return [self.types.within(owner, one, bindings) for one in signature.parameters]

    def parameter(self, target: Target, position: int) -> Value:
        found = self.lambda_parameters(target) or []
        return found[position] if position < len(found) else None

    def passed(self, target: tuple[int, int], slot: int) -> None:
        at, position = target
        if (call := self.calls.get(at)) and position < len(call.parameters):
            call.infer(call.parameters[position], self.type(slot))

    def returns(self, target: Target, value: Type | None) -> None:
        at, position = target or (s.UNKNOWN, -1)
        if position >= 0 and at in self.calls:
            self.calls[at].lambda_returns(position, value)

    def method_reference(self, slot: int, name: str, line: int, target: Target) -> None:
        receiver = self.type(slot)
        if name == "new":
            self.returns(target, receiver)
            return
        passed = self.lambda_parameters(target)
        on_class = not isinstance(self.values[slot], Type)
        if on_class and receiver and passed and passed[0] and passed[0].of is receiver.of:
            receiver = passed[0]  # which also has its type arguments
        methods = self.reachable(receiver, name) if receiver else []
        if not receiver or not methods:
            if receiver and self.is_outside(receiver.of):
                self.links.external += 1
            else:
                self.links.add_unresolved(name, line)
            return
        method, arguments = None, passed or []
        if passed is not None:
            bound = [one for one in methods if not on_class or one.signature.flags & s.STATIC]
            method, _ = choose(self.types, bound, passed)
            if not method and on_class:
                arguments = passed[1:]
                method, _ = choose(self.types, methods, arguments)
        sure = bool(method) or len(methods) == 1
        method = method or methods[0]
        if not method.signature.flags & s.IMPLICIT:
            self.link(base.REFERENCES, "method", method.owner, line, member=name, sure=sure)
        if sure:
            self.returns(target, Call(self.types, method, arguments).result())

    def class_of(self, slot: int) -> Value:
        made = self.classes.named(self.unit, None, "java.lang.Class")
        return made and self.types.of(made, (self.type(slot),))

"""Evaluate the steps of a file, and make edges of those that bind."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from workbench.source.languages import base
from workbench.source.languages.base import Edge, Links, Project
from workbench.source.languages.php import shapes as s
from workbench.source.languages.php.index import Class, Found, Index, Member
from workbench.source.languages.php.loading import DANGLING, FOUND, UNRESOLVED
from workbench.source.languages.php.shapes import Types

_MAX_DIMENSIONS = 4


class Instance(NamedTuple):
    of: Class | None  # None for a class from outside the project
    dimensions: int = 0  # the arrays around it
    fallback: bool = False  # its type before an `instanceof`, for members that the new one lacks
    confidence: float = base.CERTAIN


Value = tuple[Instance, ...]


def _value(instances: Iterable[Instance]) -> Value:
    return tuple(dict.fromkeys(instances))[: s.MAX_TYPES]


def _items(arrays: Value) -> Value:
    return tuple(one._replace(dimensions=one.dimensions - 1) for one in arrays if one.dimensions)


class Resolver:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._index = Index(project)

    def links(self, path: str) -> Links:
        steps, uses, loads, hints = self._project.body(path)
        linker = _Linker(self._index, path, {})
        linker.run(steps)
        if assigned := linker.assigned(hints):
            # A property may be read above the method that assigns it, so this takes a second pass.
            linker = _Linker(self._index, path, assigned)
            linker.run(steps)
        for use in uses:
            linker.use(*use)
        for load in loads:
            linker.load(*load)
        return linker.links


class _Linker:
    def __init__(self, index: Index, path: str, assigned: dict[tuple[Class, str], Value]) -> None:
        self.links = Links(path)
        self._index = index
        self._path = path
        self._assigned = assigned
        self._values: list[Value] = []

    def run(self, steps: list[s.Step]) -> None:
        evaluators: dict[int, Any] = {
            s.TYPE: self._type,
            s.CLASS: self._class,
            s.FUNCTION: self._function,
            s.METHOD: self._method,
            s.CONSTANT: self._constant,
            s.FIELD: self._field,
            s.ITEM: self._item,
            s.ARRAY: self._array,
            s.EITHER: self._either,
            s.NARROW: self._narrow,
            s.DYNAMIC: self._dynamic,
        }
        self._values = [()] * (len(steps) + 1)  # the last stays empty, for the index UNKNOWN
        for at, (code, *operands) in enumerate(steps):
            self._values[at] = evaluators[code](*operands)

    def assigned(self, hints: list[tuple[str, str, int]]) -> dict[tuple[Class, str], Value]:
        found: dict[tuple[Class, str], Value] = {}
        for owner, name, step in hints:
            if value := self._values[step]:
                key = (Class(self._path, owner.lower()), name)
                found[key] = _value(found.get(key, ()) + value)
        return found

    def use(self, sort: int, name: str, line: int) -> None:
        index = self._index
        found = index.find(sort, name, self._path)
        if found and found.path:
            self.links.add(
                Edge(base.IMPORTS, "use", None, found.path, None, line, found.confidence)
            )
        elif found:
            self.links.add_unresolved(name, line)
        elif sort != s.CLASS:
            self._missing_import(name, line)
        elif name.lower() not in index.namespaces:
            if len(files := index.composer.files(name, self._path)) == 1:  # listed but unreadable
                self.links.add(Edge(base.IMPORTS, "use", None, files[0], None, line, base.INFERRED))
            else:
                self._missing_import(name, line)

    def _missing_import(self, name: str, line: int) -> None:
        if self._index.composer.claims(name):
            self.links.add_dangling(name, line)
        else:
            self.links.external += 1

    def load(self, kind: str, what: Any, symbol: str | None, line: int, optional: bool) -> None:
        outcome, path, confidence = self._index.loading.find(kind, what, self._path)
        if outcome == FOUND:
            self.links.add(Edge(base.IMPORTS, kind, symbol, path, None, line, confidence))
        elif outcome == DANGLING and not optional:
            self.links.add_dangling(path, line)
        elif outcome in (UNRESOLVED, DANGLING):
            self.links.add_unresolved(path, line)
        else:
            self.links.external += 1

    def _link(self, predicate: str, kind: str, symbol: str | None, to: Found, line: int) -> None:
        self.links.add(Edge(predicate, kind, symbol, to.path, to.entry.symbol, line, to.confidence))

    def _instances(
        self, types: Types, source: str, receiver: Instance | None = None, argument: Value = ()
    ) -> list[Instance]:
        instances: list[Instance] = []
        for written in types:
            name = written.rstrip("[]")
            dimensions = (len(written) - len(name)) // 2
            if name == s.ARGUMENT:
                instances += argument
            elif name == s.STATIC:
                if receiver:
                    instances.append(Instance(receiver.of, dimensions))
            elif found := self._index.find(s.CLASS, name, source):
                if found.path:
                    instances.append(
                        Instance(found.as_class, dimensions, confidence=found.confidence)
                    )
            elif name and not self._index.composer.claims(name):
                instances.append(Instance(None, dimensions))
        return instances

    def _type(self, types: Types) -> Value:
        return _value(self._instances(types, self._path))

    def _first(self, sort: int, names: tuple[str, ...]) -> Found | None:
        for name in names:
            if found := self._index.find(sort, name, self._path):
                return found
        return None

    def _unbound(self, found: Found | None, name: str, line: int) -> None:
        if found or self._index.composer.claims(name):
            self.links.add_unresolved(name.rpartition("\\")[2], line)
        else:
            self.links.external += 1

    def _class(self, symbol: str | None, line: int, name: str, predicate: str, kind: str) -> Value:
        found = self._index.find(s.CLASS, name, self._path)
        if not found or not found.path:
            self._unbound(found, name, line)
            return self._type((name,))
        self._link(predicate, kind, symbol, found, line)
        return (Instance(found.as_class, confidence=found.confidence),)

    def _constant(self, symbol: str | None, line: int, names: tuple[str, ...]) -> Value:
        found = self._first(s.CONSTANT, names)
        if found and found.path:
            self._link(base.REFERENCES, "constant", symbol, found, line)
        else:
            self._unbound(found, names[-1], line)
        return ()

    def _function(
        self, symbol: str | None, line: int, names: tuple[str, ...], kind: str, argument: int
    ) -> Value:
        found = self._first(s.FUNCTION, names)
        if not found or not found.path:
            self._unbound(found, names[-1], line)
            return ()
        if kind == s.STRING:
            found = found._replace(confidence=base.INFERRED)
        self._link(base.CALLS if kind == s.CALL else base.REFERENCES, kind, symbol, found, line)
        types = found.entry.types if kind == s.CALL else ()
        return _value(self._instances(types, found.path, None, self._values[argument]))

    def _members(self, receiver: Value, sort: int, name: str) -> list[tuple[Instance, Member]]:
        found = [
            (one, member)
            for one in receiver
            if one.of and not one.dimensions and (member := self._index.member(one.of, sort, name))
        ]
        return [(one, member) for one, member in found if not one.fallback] or found

    def _results(self, members: list[tuple[Instance, Member]], argument: Value = ()) -> Value:
        return _value(
            result
            for one, member in members
            for result in self._instances(member.types, member.typed_in, one, argument)
        )

    def _method(
        self,
        symbol: str | None,
        line: int,
        receiver: int,
        name: str,
        kind: str,
        argument: int,
        certain: bool,
    ) -> Value:
        value = self._values[receiver]
        members = self._members(value, s.METHOD, name.lower())
        # As in the other languages, a constructor that hands on to its base's makes no object.
        how = "super" if kind == s.CALL and name.lower() == "__construct" else kind
        predicate = base.CALLS if how == s.CALL else base.REFERENCES
        for one, member in members:
            confidence = one.confidence if certain else base.INFERRED
            self.links.add(
                Edge(predicate, how, symbol, member.path, member.symbol, line, confidence)
            )
        if members or kind == s.STRING:
            return self._results(members, self._values[argument]) if kind == s.CALL else ()
        objects = [one.of for one in value if not one.dimensions]
        if objects and all(not of or self._index.lineage(of).leaves_project for of in objects):
            self.links.external += 1
        else:
            self.links.add_unresolved(name, line)
        return ()

    def _field(self, receiver: int, name: str) -> Value:
        value = self._values[receiver]
        if members := self._members(value, s.FIELD, name):
            return self._results(members)
        owners = (one.of for one in value if one.of and not one.dimensions)
        return _value(held for of in owners for held in self._assigned.get((of, name), ()))

    def _item(self, array: int) -> Value:
        value = self._values[array]
        if (items := _items(value)) or not value:
            return items
        for method in ("current", "offsetget"):
            if results := self._results(self._members(value, s.METHOD, method)):
                return results
        return _items(self._results(self._members(value, s.METHOD, "getiterator")))

    def _array(self, item: int) -> Value:
        shallow = (one for one in self._values[item] if one.dimensions < _MAX_DIMENSIONS)
        return tuple(one._replace(dimensions=one.dimensions + 1) for one in shallow)

    def _either(self, steps: tuple[int, ...]) -> Value:
        return _value(one for step in steps for one in self._values[step])

    def _narrow(self, proved: int, before: int) -> Value:
        earlier = (one._replace(fallback=True) for one in self._values[before])
        return _value((*self._values[proved], *earlier))

    def _dynamic(self, line: int, written: str) -> Value:
        self.links.add_unresolved(written, line)
        return ()

"""Every declaration of the project by its full name, and the members that a class inherits."""

from functools import cache, cached_property
from typing import NamedTuple

from workbench.source.languages.base import CERTAIN, INFERRED, Project
from workbench.source.languages.php import shapes as s
from workbench.source.languages.php.composer import Composer
from workbench.source.languages.php.loading import Loading, constant_key
from workbench.source.languages.php.paths import nearest
from workbench.source.languages.php.shapes import Declaration, Types

_MAX_ANCESTORS = 300
_MAX_ALIASES = 8


class Class(NamedTuple):
    path: str
    name: str  # in full, in lower case


class Found(NamedTuple):
    path: str  # "" if several files declare the name and nothing tells which is meant
    entry: Declaration
    confidence: float

    @property
    def as_class(self) -> Class:
        return Class(self.path, self.entry.name.lower())


class Member(NamedTuple):
    path: str
    symbol: str | None
    types: Types
    typed_in: str  # the file that gives the types: an override may leave them to its ancestor


class Lineage(NamedTuple):
    classes: list[Class]  # in the order that members are looked for
    leaves_project: bool


class Index:
    def __init__(self, project: Project) -> None:
        self._project = project
        # By sort, then name, then file.
        self._declared: dict[int, dict[str, dict[str, Declaration]]] = {
            sort: {} for sort in (s.CLASS, s.ALIAS, s.FUNCTION, s.CONSTANT)
        }
        for path in project.sources("php"):
            for entry in self._declarations(path):
                if not entry.owner:
                    name = (
                        constant_key(entry.name) if entry.sort == s.CONSTANT else entry.name.lower()
                    )
                    self._declared[entry.sort].setdefault(name, {}).setdefault(path, entry)
        self.composer = Composer(project)
        self.loading = Loading(project, self._declared[s.CONSTANT])
        self._chosen, self._members_in = cache(self._choose), cache(self._list_members)
        self.lineage, self.member = cache(self._lineage), cache(self._member)

    def _declarations(self, path: str) -> list[Declaration]:
        surface = self._project.surface(path) or {}
        return [Declaration._make(entry) for key, entry in surface.items() if key != s.LOADS]

    @cached_property
    def namespaces(self) -> set[str]:
        found = set()
        for names in self._declared.values():
            for name in names:
                while (name := name.rpartition("\\")[0]) and name not in found:
                    found.add(name)
        return found

    def find(self, sort: int, name: str, source: str) -> Found | None:
        """Find the declaration that a file means by a full name; None if the project has none."""
        key = constant_key(name) if sort == s.CONSTANT else name.lower()
        declared = self._declared[sort].get(key)
        if not declared:
            return self._aliased(key, source) if sort == s.CLASS else None
        if source in declared:
            return Found(source, declared[source], CERTAIN)
        if len(declared) == 1:
            return Found(*next(iter(declared.items())), CERTAIN)
        return self._chosen(sort, key, source)

    def _aliased(self, key: str, source: str) -> Found | None:
        for _ in range(_MAX_ALIASES):
            if key not in self._declared[s.ALIAS]:
                break
            key = next(iter(self._declared[s.ALIAS][key].values())).types[0].lower()
            if key in self._declared[s.CLASS] and not key.startswith(s.ANONYMOUS):
                return self.find(s.CLASS, key, source)
        return None

    def _choose(self, sort: int, key: str, source: str) -> Found:
        declared = self._declared[sort][key]
        paths, first = list(declared), next(iter(declared.values()))
        # An autoloader is asked only for what has not been included.
        best = self.loading.loaded_by(paths, source)
        if not best and sort == s.CLASS:
            best = [path for path in self.composer.files(first.name, source) if path in declared]
        near = nearest(best or self.loading.loaded_with(paths, source), source)
        near = near or self.loading.local(paths, source)
        if len(near) != 1:
            return Found("", first, INFERRED)
        return Found(near[0], declared[near[0]], CERTAIN if len(best) == 1 else INFERRED)

    def _header(self, of: Class) -> Declaration:
        return self._declared[s.CLASS][of.name][of.path]

    def _lineage(self, start: Class) -> Lineage:
        classes: dict[Class, None] = {}
        todo, interfaces, leaves = [start], list[Class](), False
        while (todo or interfaces) and len(classes) < _MAX_ANCESTORS:
            current = todo.pop() if todo else interfaces.pop(0)
            if current in classes:
                continue
            classes[current] = None
            header = self._header(current)
            bases = (header.parent, *reversed(header.traits))
            for names, queue in ((bases, todo), (header.interfaces, interfaces)):
                for name in filter(None, names):
                    found = self.find(s.CLASS, name, current.path)
                    leaves = leaves or not found
                    if found and found.path:
                        queue.append(found.as_class)
        return Lineage(list(classes), leaves)

    def _list_members(self, path: str) -> dict[tuple[str, int, str], Declaration]:
        return {
            (
                one.owner.lower(),
                one.sort,
                one.name.lower() if one.sort == s.METHOD else one.name,
            ): one
            for one in self._declarations(path)
            if one.owner
        }

    def _member(self, of: Class, sort: int, name: str) -> Member | None:
        """Find a field, or a method by its name in lower case, in a class or its ancestors."""
        found = []
        for owner in self.lineage(of).classes:
            if entry := self._members_in(owner.path).get((owner.name, sort, name)):
                found.append((owner.path, entry))
            elif sort == s.METHOD and name in (rules := self._header(owner).rules):
                found += self._from_trait(owner, *rules[name])
        if not found:
            return None
        path, entry = next(((path, one) for path, one in found if not one.is_weak), found[0])
        typed_in, typed = next(((path, one) for path, one in found if one.types), found[0])
        return Member(path, entry.symbol, typed.types, typed_in)

    def _from_trait(self, user: Class, trait: str, method: str) -> list[tuple[str, Declaration]]:
        """Find the method that an `as` or `insteadof` rule picks."""
        for name in (trait,) if trait else self._header(user).traits:
            found = self.find(s.CLASS, name, user.path)
            for owner in self.lineage(found.as_class).classes if found and found.path else ():
                if entry := self._members_in(owner.path).get((owner.name, s.METHOD, method)):
                    return [(owner.path, entry)]
        return []

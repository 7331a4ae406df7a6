"""Every declaration of the project by its full name, and the members that a class inherits."""

from functools import cached_property
from typing import Any, NamedTuple

from workbench.source.languages.base import CERTAIN, INFERRED, Project
from workbench.source.languages.php.composer import Composer
from workbench.source.languages.php.facts import (
    ALIAS,
    ANONYMOUS,
    CLASS,
    CONSTANT,
    FUNCTION,
    LOADS,
    METHOD,
    Types,
)
from workbench.source.languages.php.loading import Loading, constant_key
from workbench.source.languages.php.paths import nearest

_MAX_ANCESTORS = 300
_MAX_ALIASES = 8

Class = tuple[str, str]  # the file, and the full name in lower case


class Found(NamedTuple):
    path: str  # "" if several files declare the name and nothing tells which is meant
    entry: Any
    confidence: float

    @property
    def as_class(self) -> Class:
        return self.path, self.entry[1].lower()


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
        self._declared: dict[int, dict[str, dict[str, Any]]] = {
            sort: {} for sort in (CLASS, ALIAS, FUNCTION, CONSTANT)
        }
        for path in project.sources("php"):
            for key, entry in (project.surface(path) or {}).items():
                if key != LOADS and entry[0] in self._declared:
                    name = constant_key(entry[1]) if entry[0] == CONSTANT else entry[1].lower()
                    self._declared[entry[0]].setdefault(name, {}).setdefault(path, entry)
        self.composer = Composer(project)
        self.loading = Loading(project, self._declared[CONSTANT])
        self._chosen: dict[tuple[int, str, str], Found] = {}
        self._lineages: dict[Class, Lineage] = {}
        self._own: dict[str, dict[tuple[str, int, str], Any]] = {}
        self._members: dict[tuple[Class, int, str], Member | None] = {}

    @cached_property
    def namespaces(self) -> set[str]:
        found = set()
        for names in self._declared.values():
            for name in names:
                while (name := name.rpartition("\\")[0]) and name not in found:
                    found.add(name)
        return found

    def find(self, sort: int, name: str, source: str) -> Found | None:
        """The declaration that a file means by a full name; None if the project has none."""
        key = constant_key(name) if sort == CONSTANT else name.lower()
        declared = self._declared[sort].get(key)
        if not declared:
            return self._aliased(key, source) if sort == CLASS else None
        if source in declared:
            return Found(source, declared[source], CERTAIN)
        if len(declared) == 1:
            return Found(*next(iter(declared.items())), CERTAIN)
        if (sort, key, source) not in self._chosen:
            self._chosen[sort, key, source] = self._choose(sort, declared, source)
        return self._chosen[sort, key, source]

    def _aliased(self, key: str, source: str) -> Found | None:
        for _ in range(_MAX_ALIASES):
            if key not in self._declared[ALIAS]:
                break
            key = next(iter(self._declared[ALIAS][key].values()))[2].lower()
            if key in self._declared[CLASS] and not key.startswith(ANONYMOUS):
                return self.find(CLASS, key, source)
        return None

    def _choose(self, sort: int, declared: dict[str, Any], source: str) -> Found:
        paths, name = list(declared), next(iter(declared.values()))[1]
        # An autoloader is asked only for what has not been included.
        best = self.loading.loaded_by(paths, source)
        if not best and sort == CLASS:
            best = [path for path in self.composer.files(name, source) if path in declared]
        near = nearest(best or self.loading.loaded_with(paths, source), source)
        near = near or self.loading.local(paths, source)
        if len(near) != 1:
            return Found("", None, INFERRED)
        return Found(near[0], declared[near[0]], CERTAIN if len(best) == 1 else INFERRED)

    def _header(self, of: Class) -> Any:
        return self._declared[CLASS][of[1]][of[0]]

    def lineage(self, start: Class) -> Lineage:
        if start not in self._lineages:
            classes: dict[Class, None] = {}
            todo, interfaces, leaves = [start], list[Class](), False
            while (todo or interfaces) and len(classes) < _MAX_ANCESTORS:
                current = todo.pop() if todo else interfaces.pop(0)
                if current in classes:
                    continue
                classes[current] = None
                parent, traits, implemented = self._header(current)[3:6]
                for names, queue in (
                    ((parent, *reversed(traits)), todo),
                    (implemented, interfaces),
                ):
                    for name in filter(None, names):
                        found = self.find(CLASS, name, current[0])
                        leaves = leaves or not found
                        if found and found.path:
                            queue.append(found.as_class)
            self._lineages[start] = Lineage(list(classes), leaves)
        return self._lineages[start]

    def _own_member(self, of: Class, sort: int, name: str) -> Any:
        path = of[0]
        if path not in self._own:
            self._own[path] = {
                (
                    entry[1].lower(),
                    entry[0],
                    entry[2].lower() if entry[0] == METHOD else entry[2],
                ): entry
                for key, entry in (self._project.surface(path) or {}).items()
                if key != LOADS and entry[0] not in self._declared
            }
        return self._own[path].get((of[1], sort, name))

    def member(self, of: Class, sort: int, name: str) -> Member | None:
        """A method by its name in lower case, or a field."""
        key = (of, sort, name)
        if key not in self._members:
            found = []
            for owner in self.lineage(of).classes:
                if entry := self._own_member(owner, sort, name):
                    found.append((owner[0], entry))
                elif sort == METHOD and name in (rules := self._header(owner)[6]):
                    found += self._from_trait(owner, *rules[name])
            self._members[key] = None
            if found:
                path, entry = next((one for one in found if not one[1][5]), found[0])
                typed_in, typed = next((one for one in found if one[1][4]), found[0])
                self._members[key] = Member(path, entry[3], typed[4], typed_in)
        return self._members[key]

    def _from_trait(self, user: Class, trait: str, method: str) -> list[tuple[str, Any]]:
        """The method that an `as` or `insteadof` rule picks."""
        for name in (trait,) if trait else self._header(user)[4]:
            found = self.find(CLASS, name, user[0])
            for owner in self.lineage(found.as_class).classes if found and found.path else ():
                if entry := self._own_member(owner, METHOD, method):
                    return [(owner[0], entry)]
        return []

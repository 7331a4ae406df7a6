"""The project's classes, and how a name in a scope finds one."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from workbench.source.languages.base import Project
from workbench.source.languages.java import library
from workbench.source.languages.java import shapes as s
from workbench.source.languages.java.modules import Modules, Place
from workbench.source.languages.java.shapes import Header, Signature, Written

OBJECT = "java.lang.Object"
# A supertype may be named through another class's inherited members, and that can go in circles.
# So level n finds inherited classes by the supertypes of level n - 1, and level 0 finds none.
_LEVEL = 3
_MOST_ANCESTORS = 200


class Unit:
    """A source file."""

    def __init__(self, path: str, surface: dict[str, Any], place: Place) -> None:
        self.path, self.surface, self.place = path, surface, place
        self.package: str = surface[s.PACKAGE]
        self.single: dict[str, str] = {}
        self.static: dict[str, list[str]] = {}
        self.wildcards: list[tuple[str, bool]] = []
        self.imported_modules: list[str] = []
        for name, static, wildcard in surface[s.IMPORTED]:
            owner, _, last = name.rpartition(".")
            if name.startswith(s.MODULE_PREFIX):
                self.imported_modules.append(name.removeprefix(s.MODULE_PREFIX))
            elif wildcard:
                self.wildcards.append((name, static))
            elif static:
                self.static.setdefault(last, []).append(owner)
            else:
                self.single[last] = name
        # Set when the file itself is resolved. No other file can reach its local classes.
        self.local: tuple[dict[str, Any], dict[str, Any]] = ({}, {})  # headers, members
        self._classes: dict[str, Class] = {}

    def find(self, key: str | None) -> "Class | None":
        if not key:
            return None
        if key not in self._classes:
            local = key[0] == s.LOCAL
            headers, members = self.local if local else (self.surface[s.CLASSES], self.surface)
            if key not in headers:
                return None
            self._classes[key] = Class(self, key, Header(*headers[key]), members)
        return self._classes[key]


class Class:
    """A class. One outside the project has no unit, and its key is its name as far as known."""

    def __init__(
        self, unit: Unit | None, key: str, header: Header, members: dict[str, Any]
    ) -> None:
        self.unit, self.key, self._members = unit, key, members
        self.kind, self.symbol, outer, self.variables, self.supers, self.flags, function = header
        self.outer: Class | None = unit.find(outer) if unit else None
        self.function = Signature(*function) if function else None
        self.name = (self.symbol or key).rpartition(".")[2]
        self.qualified = f"{unit.package}.{key}" if unit else key

    def field(self, name: str) -> tuple[Written, int] | None:
        """Return the type and flags of a field that the class itself declares."""
        return next(iter(self._members.get(f"{self.key}.{name}", ())), None)

    def signatures(self, name: str) -> list[Signature]:
        _, *stored = self._members.get(f"{self.key}.{name}", [None])
        return list(map(Signature._make, stored))

    def passes_on(self, flags: int, heir: "Class") -> bool:
        """Return whether a subclass inherits a member that has these flags."""
        if self is heir or not flags & (s.PRIVATE | s.PACKAGE_ONLY):
            return True
        if flags & s.PRIVATE or not self.unit or not heir.unit:
            return False
        return self.unit.package == heir.unit.package


class Classes:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.modules = Modules(project)
        self.packages: dict[str, dict[str, list[str]]] = {}
        self.declared_modules: dict[str, tuple[list[str], list[str]]] = {}
        for path in project.sources("java"):
            if surface := project.surface(path):
                if s.MODULE in surface:
                    name, exported, passed_on = surface[s.MODULE]
                    self.declared_modules.setdefault(name, (exported, passed_on))
                names = self.packages.setdefault(surface[s.PACKAGE], {})
                for key in surface[s.CLASSES]:
                    if "." not in key:
                        names.setdefault(key, []).append(path)
        self.unit, self.foreign = cache(self._unit), cache(self._foreign)
        self.named = cache(self._named)
        self.parents, self.ancestors = cache(self._parents), cache(self._ancestors)

    def _unit(self, path: str) -> Unit:
        surface = self._project.surface(path) or {}
        unit = Unit(path, surface, self.modules.place(path, surface[s.PACKAGE]))
        # These come last, since an import of a package hides an import of a module.
        for module in unit.imported_modules:
            unit.wildcards += [(package, False) for package in self.exported_by(module)]
        return unit

    def exported_by(self, module: str) -> list[str]:
        """Return the packages that `import module` brings in, as far as they are known."""
        packages, reached = [], [module]
        for name in reached:
            exported, passed_on = self.declared_modules.get(name, ([], []))
            if name in ("java.base", "java.se"):
                exported = sorted(
                    {".".join(filter(str.islower, one.split("."))) for one in library.KNOWN}
                )
            packages += exported
            reached += [one for one in passed_on if one not in reached]
        return packages

    def _foreign(self, name: str) -> Class:
        return Class(None, name, *library.declaration(name))

    def in_package(self, unit: Unit, package: str, name: str) -> Class | None:
        paths = self.packages.get(package, {}).get(name)
        if not paths:
            return None
        place = self.modules.choose(unit.place, [self.unit(path).place for path in paths])
        return self.unit(place.path).find(name) if place else None

    def top_level(self, unit: Unit, name: str) -> tuple[Class | None, list[str]]:
        """Split a qualified name into its top-level class and the names that follow."""
        names = name.split(".")
        for at in range(1, min(len(names), 40)):
            if found := self.in_package(unit, ".".join(names[:at]), names[at]):
                return found, names[at + 1 :]
        return None, []

    def qualified(self, unit: Unit, name: str, level: int = _LEVEL) -> Class | None:
        top, rest = self.top_level(unit, name)
        return self._within(top, rest, level) if top else self.foreign(name)

    def _within(self, found: Class | None, names: list[str], level: int) -> Class | None:
        for name in names:
            if found and not found.unit:
                return self.foreign(f"{found.key}.{name}")
            found = found and self.nested(found, name, level)
        return found

    def nested(self, owner: Class, name: str, level: int = _LEVEL) -> Class | None:
        if owner.unit and (found := owner.unit.find(f"{owner.key}.{name}")):
            return found
        for one in self.ancestors(owner, level - 1) if level else ():
            if one.unit:
                found = one.unit.find(f"{one.key}.{name}")
                if found and one.passes_on(found.flags, owner):
                    return found
            elif f"{one.key}.{name}" in library.KNOWN:
                return self.foreign(f"{one.key}.{name}")
        return None

    def _named(
        self, unit: Unit, scope: Class | None, name: str, level: int = _LEVEL
    ) -> Class | None:
        """Find the class that a name means in a scope. None for a simple name that nothing provides."""
        head, *rest = name.split(".")
        if first := self._simple(unit, scope, head, level):
            return self._within(first, rest, level)
        return self.qualified(unit, name, level) if rest else None

    def _simple(self, unit: Unit, scope: Class | None, name: str, level: int) -> Class | None:
        if name.startswith(s.LOCAL):
            return unit.find(name)
        while scope:
            if found := self.nested(scope, name, level):
                return found
            scope = scope.outer
        if found := unit.find(name):
            return found
        if name in unit.single:
            return self.qualified(unit, unit.single[name], level) or self.foreign(unit.single[name])
        for imported in unit.static.get(name, ()):
            owner = self.qualified(unit, imported, level)
            if owner and (found := self.nested(owner, name, level)):
                return found
        if found := self.in_package(unit, unit.package, name):
            return found
        return next(self._on_demand(unit, name, level), None)

    def _on_demand(self, unit: Unit, name: str, level: int) -> Iterator[Class]:
        for imported, static in (*unit.wildcards, ("java.lang", False)):
            found = None if static else self.in_package(unit, imported, name)
            if not found and (owner := self.qualified(unit, imported, level)) and owner.unit:
                found = self.nested(owner, name, level)
            if found and found.unit and not found.flags & s.PRIVATE:
                if not found.flags & s.PACKAGE_ONLY or found.unit.package == unit.package:
                    yield found
            elif f"{imported}.{name}" in library.KNOWN:
                yield self.foreign(f"{imported}.{name}")

    def seen_from(self, owner: Class, name: str, scope: Class | None, level: int = _LEVEL) -> Class:
        """Find a class that the declaration of `owner` names, inside the project or not."""
        found = self.named(owner.unit, scope, name, level) if owner.unit else None
        return found or self.foreign(name)

    def _parents(self, child: Class, level: int = _LEVEL) -> list[tuple[Class, Written]]:
        found = []
        for written in child.supers:
            name, *_ = written if isinstance(written, tuple) else (written,)
            found.append((self.seen_from(child, name or "?", child.outer, level), written))
        return found

    def _ancestors(self, child: Class, level: int = _LEVEL) -> list[Class]:
        """Return the class and its supertypes in member lookup order, with Object last."""
        # Reversed post-order puts every type before its own supertypes.
        done, seen = [], {child}
        stack = [(child, list(self.parents(child, level)))]
        while stack:
            current, parents = stack[-1]
            if not parents or len(seen) > _MOST_ANCESTORS:
                done.append(current)
                stack.pop()
                continue
            parent, _ = parents.pop()
            if parent not in seen and parent.qualified != OBJECT:
                seen.add(parent)
                stack.append((parent, list(self.parents(parent, level))))
        done.reverse()
        done[1:] = sorted(done[1:], key=lambda one: one.kind == "interface" or not one.unit)
        if child.qualified != OBJECT:
            root = self.in_package(child.unit, "java.lang", "Object") if child.unit else None
            done.append(root or self.foreign(OBJECT))
        return done

    def is_open(self, child: Class) -> bool:
        """Return whether a class may inherit members from a library."""
        return any(not one.unit and one.key != OBJECT for one in self.ancestors(child))

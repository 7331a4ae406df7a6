"""Groups files into packages, and finds the declarations of a name that a file can see."""

import posixpath
from collections import Counter, defaultdict
from functools import cache, cached_property
from typing import Any, NamedTuple

from workbench.source.languages.base import Project
from workbench.source.languages.go import terms as t
from workbench.source.languages.go.constraints import build_for, constraint_of, holds
from workbench.source.languages.go.modules import Modules, usual_name
from workbench.source.paths import folder_of


class File:
    def __init__(self, path: str, surface: dict[str, Any], package: "Package") -> None:
        self.path = path
        self.surface = surface
        self.package = package
        self.is_test = path.endswith("_test.go")
        self.constraint = constraint_of(path, surface.get(t.BUILD, ""))
        self.is_ignored = "ignore" in self.constraint or posixpath.basename(path)[0] in "_."

    def sees(self, other: "File") -> bool:
        if other.is_test and not (self.is_test and self.package.folder == other.package.folder):
            return False
        if other.is_ignored and not self.is_ignored:
            return False
        return not other.constraint or build_for(self.constraint + other.constraint) is not None


class Declaration(NamedTuple):
    file: File
    name: str

    @property
    def entry(self) -> Any:
        """Its kind, its term and the constraints of its type parameters."""
        return self.file.surface[self.name]


class Package:
    def __init__(self, folder: str, name: str) -> None:
        self.folder = folder
        self.name = name
        self.files: list[File] = []
        self.find = cache(self._find)

    @cached_property
    def _declared(self) -> dict[str, list[Declaration]]:
        declared = defaultdict(list)
        aliases = {}
        for file in self.files:
            for name, entry in file.surface.items():
                if not name.startswith("<"):
                    declared[name].append(Declaration(file, name))
                    kind, term, _ = entry
                    if kind == t.ALIAS and isinstance(term, str):
                        aliases[name] = term
        for name in list(declared) if aliases else ():
            receiver, _, method = name.partition(".")
            if method and receiver in aliases:  # the method belongs to the type behind the alias
                declared[f"{aliases[receiver]}.{method}"] += declared[name]
        return declared

    def _find(self, name: str, viewer: File) -> tuple[Declaration, ...]:
        """Find a name's declaration in the viewer's usual build, then those in other builds."""
        declared = self._declared.get(name, ())
        if own := [one for one in declared if one.file is viewer]:
            return (own[0],)
        seen = [one for one in declared if viewer.sees(one.file)]
        if len(seen) > 1:
            tags = build_for(viewer.constraint) or frozenset()
            usual = [one for one in seen if holds(one.file.constraint, tags)]
            if len(usual) > 1:
                return ()  # declared twice in one build
            seen.sort(key=lambda one: one not in usual)
        return tuple(seen)


class Import(NamedTuple):
    package: Package | None  # None for one from outside the project
    path: str
    confidence: float


class Packages:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.modules = Modules(project)
        self._paths: dict[str, list[str]] = defaultdict(list)
        for path in project.sources("go"):
            self._paths[folder_of(path)].append(path)
        self._folders: dict[str, dict[str, File]] = {}
        self._importable: dict[str, Package] = {}
        self._imports: dict[File, dict[str, list[Import]]] = {}

    def _files(self, folder: str) -> dict[str, File]:
        if folder not in self._folders:
            files = self._folders[folder] = {}
            packages: dict[str, Package] = {}
            for path in self._paths.get(folder, ()):
                surface = self._project.surface(path) or {}
                name = surface.get(t.PACKAGE, "")
                package = packages.setdefault(name, Package(folder, name))
                files[path] = File(path, surface, package)
                package.files.append(files[path])
        return self._folders[folder]

    def file(self, path: str) -> File:
        return self._files(folder_of(path))[path]

    def having(self, key: str) -> list[File]:
        """Return the files whose surface has an entry."""
        paths = self._project.sources("go")
        return [self.file(path) for path in paths if key in (self._project.surface(path) or ())]

    def _imported(self, folder: str) -> Package:
        """Return the package that importing a folder gives; scripts and tests may lie beside it."""
        if folder not in self._importable:
            weights: Counter[Package] = Counter()
            for file in self._files(folder).values():
                name = file.package.name
                if name not in ("main", "") and not name.endswith("_test"):
                    weights[file.package] += not file.is_test and not file.is_ignored
            nothing = Package(folder, "")
            self._importable[folder] = max(weights, key=weights.__getitem__, default=nothing)
        return self._importable[folder]

    def imports(self, file: File) -> dict[str, list[Import]]:
        """Return a file's imports by the name that they bind. Only "." has more than one."""
        if file not in self._imports:
            imports = self._imports[file] = {".": []}
            for alias, path in file.surface.get(t.IMPORTED, ()):
                place = self.modules.find(file.package.folder, path)
                package = self._imported(place.folder) if place.folder else None
                if place.missing:
                    package = Package("", "")  # its names are unknown, not external
                name = alias or (package and package.name) or usual_name(path)
                if name == ".":
                    imports[name].append(Import(package, path, place.confidence))
                elif alias or package or name not in imports:  # a guess gives way
                    imports[name] = [Import(package, path, place.confidence)]
        return self._imports[file]

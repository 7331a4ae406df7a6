"""Finds the folder of an import path, by go.mod, go.work and vendor, or without any of them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from workbench.source.languages.base import CERTAIN, CONVENTION, Project
from workbench.source.languages.go.terms import IMPORTED, PACKAGE
from workbench.source.manifests.formats import GoModule
from workbench.source.paths import folder_of, join

_STANDARD = re.compile(
    r"(archive|bufio|bytes|cmp|compress|container|context|crypto|database|debug|embed|encoding"
    r"|errors|expvar|flag|fmt|go|hash|html|image|index|io|iter|log|maps|math|mime|net|os|path"
    r"|plugin|reflect|regexp|runtime|slices|sort|strconv|strings|structs|sync|syscall|testing"
    r"|text|time|unicode|unique|unsafe|weak|C)(/|$)"
)
_FORGES = ("github.com", "gitlab.com", "bitbucket.org", "gitee.com", "golang.org")


class Place(NamedTuple):
    folder: str | None = None
    confidence: float = CERTAIN
    missing: bool = False


def usual_name(path: str) -> str:
    """The name that the package at an import path has by custom."""
    last = re.sub(r"[/.]v\d+$", "", path).rpartition("/")[2]
    return re.split(r"\W", last.removeprefix("go-").removeprefix("go."))[0]


def _upwards(folder: str) -> Iterator[str]:
    while folder not in (".", "/"):
        yield folder
        folder = folder_of(folder)
    yield "."


def _splits(path: str) -> Iterator[tuple[str, str]]:
    """Each prefix of an import path with the rest, longest first."""
    pieces = path.split("/", 64)
    for count in range(len(pieces), 0, -1):
        yield "/".join(pieces[:count]), "/".join(pieces[count:])


class Modules:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._folders: set[str] = set()
        self._modules: dict[str, GoModule] = {}
        self._workspaces: dict[str, GoModule] = {}
        self._named: dict[str, list[str]] = defaultdict(list)
        self._places: dict[tuple[str, str], Place] = {}
        for path in sorted(p for p in project.files if p.endswith((".go", "go.mod", "go.work"))):
            name, folder = posixpath.basename(path), folder_of(path)
            if name == "go.mod":
                config = self._modules[folder] = self._read(path)
                if not config.module:
                    project.problem(path, "it has no module line")
                elif not {"testdata", "vendor"}.intersection(folder.split("/")):
                    self._named[config.module].append(folder)
            elif name == "go.work":
                self._workspaces[folder] = self._read(path)
            elif name.endswith(".go"):
                self._folders.add(folder)

    def _read(self, path: str) -> GoModule:
        return self._project.manifest(path) or GoModule(folder_of(path))

    def _module_of(self, folder: str) -> GoModule | None:
        return next((self._modules[up] for up in _upwards(folder) if up in self._modules), None)

    def find(self, folder: str, path: str) -> Place:
        """Where an import leads from a folder."""
        if (folder, path) not in self._places:
            self._places[folder, path] = self._find(folder, path)
        return self._places[folder, path]

    def _find(self, folder: str, path: str) -> Place:
        if path.partition("/")[0] in (".", ".."):
            target = join(folder, path)
            inside = target.partition("/")[0] != ".."
            return Place(target) if target in self._folders else Place(missing=inside)
        module = self._module_of(folder)
        place = self._in_modules(module, path) if module and module.module else Place()
        if place.folder and place.confidence == CERTAIN:
            return place
        for up in _upwards(folder):
            if (target := join(up, "vendor", path)) in self._folders:
                return Place(target)
        return place if module and module.module else self._without_module(folder, path)

    def _roots(self, module: GoModule) -> dict[str, str | None]:
        """The modules that a module's build takes from a folder, or from a named other place."""
        roots = dict(module.replaced)
        work = next(filter(None, map(self._workspaces.get, _upwards(module.folder))), None)
        if work and module.folder in work.used:
            members = [self._modules[one] for one in work.used if one in self._modules]
            for config in (*members, work):
                roots |= config.replaced
            roots |= {one.module: one.folder for one in members if one.module}
        return roots | {module.module or "": module.folder}

    def _in_modules(self, module: GoModule, path: str) -> Place:
        if module.module == "std" and (target := join(module.folder, path)) in self._folders:
            return Place(target)  # the standard library's paths have no prefix
        roots = self._roots(module)
        elsewhere = bool(_STANDARD.match(path))
        missing = False
        for prefix, rest in _splits(path):
            root, confidence = roots.get(prefix), CERTAIN
            if prefix not in roots and len(self._named.get(prefix, ())) == 1:
                # Go would fetch a published version of this module, whose source is here.
                root, confidence = self._named[prefix][0], CONVENTION
            if root in self._modules and not (confidence < CERTAIN and _STANDARD.match(path)):
                target = join(root, rest)
                if target not in self._folders:
                    other_major = re.match(r"v\d+(/|$)", rest) and not self._has_folder(root, rest)
                    missing |= confidence == CERTAIN and not elsewhere and not other_major
                elif self._module_of(target) is self._modules[root]:
                    return Place(target, confidence)
            elif root and (target := join(root, rest)) in self._folders:
                return Place(target)
            elsewhere |= prefix in module.required_names or prefix in roots
        return Place(missing=missing)

    def _has_folder(self, root: str, rest: str) -> bool:
        return join(root, rest.partition("/")[0]) in self._folders

    def _without_module(self, folder: str, path: str) -> Place:
        if _STANDARD.match(path):
            return Place()
        for up in _upwards(folder):  # the src folder of a GOPATH
            is_source = posixpath.basename(up) == "src" or (up == "." and "." in path.split("/")[0])
            if is_source and (target := join(up, path)) in self._folders:
                return Place(target)
        for prefix, rest in _splits(path):
            if prefix == self._own_prefix and (rest or ".") in self._folders:
                return Place(rest or ".", CONVENTION)
        return Place()

    @cached_property
    def _own_prefix(self) -> str | None:
        """The import path of the root: the prefix under which most imports name a folder."""
        hits: dict[str, set[str]] = defaultdict(set)
        misses: dict[str, set[str]] = defaultdict(set)
        imports, root_names = set(), set()
        for source in self._project.sources("go"):
            folder, surface = folder_of(source), self._project.surface(source) or {}
            module = self._module_of(folder)
            if "vendor" in folder.split("/") or (module and module.module):
                continue
            if folder == ".":
                root_names.add(surface.get(PACKAGE))
            outside = surface.get(PACKAGE, "").endswith("_test")
            imports |= {(None if outside else folder, path) for _, path in surface[IMPORTED]}
        for importer, path in imports:
            for prefix, rest in () if _STANDARD.match(path) else _splits(path):
                if prefix.startswith(_FORGES) and prefix.count("/") < 2:
                    break  # a host or an owner, not a repository
                there = rest in self._folders if rest else usual_name(path) in root_names
                if there and importer != (rest or "."):  # no package imports itself
                    hits[prefix].add(path)
                elif rest:
                    misses[prefix].add(path)
        scores = {prefix: len(found) - len(misses[prefix]) for prefix, found in hits.items()}
        best = [prefix for prefix, score in scores.items() if score == max(scores.values()) > 0]
        return best[0] if len(best) == 1 else None

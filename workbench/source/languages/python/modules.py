"""Find the file that a module name means, as seen from the file that imports it."""

import posixpath
import sys
from functools import cache, cached_property
from typing import NamedTuple

from workbench.source.languages.base import Project
from workbench.source.languages.python import terms as t
from workbench.source.languages.python.config import Root, declared_roots
from workbench.source.paths import folders_above, join
from workbench.source.roles import is_setup_script

_PACKAGING = ("pyproject.toml", "setup.py", "setup.cfg")
_MANIFESTS = (*_PACKAGING, "manage.py", "requirements.txt")
_SOURCE_FOLDERS = ("src", "lib", "python")
# Projects in such folders are samples or copies: only their own files import from them.
_SAMPLE_FOLDERS = frozenset(
    {"test", "tests", "testdata", "fixtures", "example", "examples", "doc", "docs", "templates"}
)
# Loaded before any project folder is searched.
_PRELOADED = frozenset(
    {"sys", "builtins", "time", "os", "io", "abc", "codecs", "stat", "site", "itertools", "gc"}
)
_NATIVE = (".so", ".pyd", ".pyx", ".c", ".cc", ".cpp", ".rs", ".f90", ".i")
_STANDARD = sys.stdlib_module_names


class Module(NamedTuple):
    file: str | None  # None for a namespace package
    folders: tuple[str, ...]  # where its submodules are


class Modules:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._files = project.files
        self.find = cache(self._find)
        self.child = cache(self._child)
        self._init = cache(lambda folder: self._file(posixpath.join(folder, "__init__")))
        self._is_manifest = cache(self._check_manifest)
        self._roots_of = cache(self._read_roots)
        self._search_path = cache(self._make_search_path)
        self._search = cache(self._search_roots)

    def _find(self, path: str, level: int, dotted: str) -> tuple[Module | None, tuple[str, ...]]:
        """The deepest module that a name leads to, and the parts of the name that are left."""
        names = dotted.split(".") if dotted else []
        if level:
            parts = path.split("/")
            folder = "/".join(parts[:-level])
            module = Module(self._init(folder), (folder,)) if level <= len(parts) else None
            used = 0
        else:
            module = self._top(path, names[0]) if names else None
            used = 1 if module else 0
        while module and used < len(names) and (child := self.child(module, names[used])):
            module, used = child, used + 1
        return module, tuple(names[used:])

    def _child(self, module: Module, name: str) -> Module | None:
        return self._first([posixpath.join(folder, name) for folder in module.folders])

    def is_in_package(self, folder: str) -> bool:
        return any(one and self._init(one) for one in (folder, *folders_above(folder)))

    def may_provide(self, module: Module, name: str) -> bool:
        """Whether a submodule without a source file may lie elsewhere, be compiled or generated."""
        if self._is_spread(module.file):
            return True
        if not module.folders:
            return False
        if name in ("_version", "__version__", "version") or name.endswith(("_pb2", "_pb2_grpc")):
            return True
        if any(posixpath.join(folder, name) in self._stems for folder in module.folders):
            return True
        return name.startswith("_") and self._has_native_code

    @cached_property
    def _stems(self) -> set[str]:
        parts = (path.rpartition("/") for path in self._files)
        return {
            posixpath.join(folder, name.partition(".")[0])
            for folder, _, name in parts
            if name.endswith((*_NATIVE, ".in", ".pyc"))
        }

    @cached_property
    def _has_native_code(self) -> bool:
        return any(path.endswith(_NATIVE) for path in self._files)

    @cached_property
    def _folders(self) -> set[str]:
        """The folders with Python code in or below them."""
        one_in_each = {path.rpartition("/")[0]: path for path in self._project.sources("python")}
        return {""}.union(*map(folders_above, one_in_each.values()))

    def _file(self, stem: str) -> str | None:
        for path in (stem + ".py", stem + ".pyi", stem + ".pyw"):
            if path in self._files:
                return path
        return None

    def _first(self, places: list[str]) -> Module | None:
        """The first package or module; else the folders together, as a namespace package."""
        folders = tuple(place for place in dict.fromkeys(places) if place in self._folders)
        for place in places:
            if place in folders and (file := self._init(place)):
                shared = len(folders) > 1 and self._is_spread(file)
                return Module(file, folders if shared else (place,))
            if file := self._file(place):
                return Module(file, ())
        return Module(None, folders) if folders else None

    def _top(self, path: str, name: str) -> Module | None:
        if name in _PRELOADED:
            return None
        sure, likely = self._search_path(path)
        if name in _STANDARD:
            found = self._first(self._places(sure, name))
            return found if found and found.file and found.file != path else None
        found = self._search(likely, name)
        if found and found.file == path and not found.folders:
            # A module that imports its own name wraps another of that name.
            own = posixpath.dirname(path)
            others = tuple((package, folder) for package, folder in likely if folder != own)
            return self._search(others, name)
        return found

    def _search_roots(self, roots: tuple[Root, ...], name: str) -> Module | None:
        near = self._places(roots, name)
        found = self._first(near)
        if found and found.file and not self._is_spread(found.file):
            return found
        far = [place for place in self._places(self._other_roots, name) if place not in near]
        regular = [place for place in far if self._init(place) or self._file(place)]
        if len(regular) > 1 and not all(self._is_spread(self._init(one)) for one in regular):
            return found  # which of them is installed cannot be told
        # A loose file beside another project's manifest is more likely a script than a library.
        return self._first(near + [place for place in far if self._is_library(place)])

    def _is_spread(self, file: str | None) -> bool:
        return file is not None and t.SPREAD in (self._project.surface(file) or ())

    def _is_library(self, place: str) -> bool:
        folder = posixpath.dirname(place)
        is_packaged = (self._is_manifest(folder, name) for name in _PACKAGING)
        return place in self._folders or not self._has_manifest(folder) or any(is_packaged)

    def _has_manifest(self, folder: str) -> bool:
        return any(self._is_manifest(folder, name) for name in _MANIFESTS)

    def _check_manifest(self, folder: str, name: str) -> bool:
        if (path := posixpath.join(folder, name)) not in self._files:
            return False
        if not (folder and name.endswith(".py") and self._init(folder)):
            return True
        # In a package it may be an ordinary module.
        if name == "setup.py":
            return is_setup_script(self._project.read(path) or "")
        return t.SCRIPT in (self._project.surface(path) or ())

    @staticmethod
    def _places(roots: tuple[Root, ...], name: str) -> list[str]:
        return [
            folder if package else posixpath.join(folder, name)
            for package, folder in roots
            if not package or package == name
        ]

    def _read_roots(self, folder: str) -> list[Root]:
        """The source folders that a folder declares, or has by convention."""
        found = declared_roots(self._project, folder)
        for name in _SOURCE_FOLDERS if not folder or self._has_manifest(folder) else ("src",):
            place = posixpath.join(folder, name)
            if place in self._folders and (name == "src" or not self._init(place)):
                found.append(("", place))
        return found

    def _make_search_path(self, path: str) -> tuple[tuple[Root, ...], tuple[Root, ...]]:
        """The folders that are on sys.path for sure, and all that probably are, nearest first."""
        surface = self._project.surface(path) or {}
        own, _, name = path.rpartition("/")
        sure = [("", join(path, one, root="")) for one in surface.get(t.PATHS, ())]
        alone = t.RELATIVE not in surface
        is_test = name.startswith("test_") or name.endswith("_test.py") or name == "conftest.py"
        if alone and (t.SCRIPT in surface or is_test) and not self._init(own):
            sure.append(("", own))
        likely = list(sure)
        levels, inside, declared = [], False, set[str]()
        for folder in reversed(folders_above(path)):
            is_package = bool(self._init(folder))
            is_root = not folder or folder in declared or self._has_manifest(folder)
            if inside and not is_root:
                continue
            roots = self._roots_of(folder) if is_root or not is_package else []
            declared.update(place for package, place in roots if not package and place != folder)
            if is_root or (not is_package and (alone or folder != own)):
                levels.append((folder, roots, is_root and not is_package))
            # Below a package or a source folder, folders without __init__ are packages too.
            inside = folder in declared or (is_package and not is_root)
        for folder, roots, is_root in reversed(levels):
            likely += [("", folder), *roots]
            if is_root and (folder == own or folder in declared):
                sure.append(("", folder))
        if alone and (t.SCRIPT in surface or not self._init(own)):
            likely.append(("", own))
        return tuple(sure), tuple(dict.fromkeys(likely))

    @cached_property
    def _other_roots(self) -> tuple[Root, ...]:
        """The source folders of all the projects of a monorepo."""
        found: list[Root] = []
        todo, below = [""], dict[str, list[str]]()
        for folder in sorted(self._folders - {""}):
            below.setdefault(posixpath.dirname(folder), []).append(folder)
        for folder in todo:
            name = folder.rpartition("/")[2]
            if name in _SAMPLE_FOLDERS or (folder and self._init(folder)):
                continue
            if name == "src":
                found.append(("", folder))
            elif self._has_manifest(folder):
                found += [("", folder), *self._roots_of(folder)]
            todo += below.get(folder, ())
        return tuple(dict.fromkeys(found))

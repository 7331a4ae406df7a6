"""Link the imports of outlined files, where the language's rules alone say which file is meant.

An import that rests on a search path, as most `#include`s do, is never guessed. It is unresolved
if the project has a file that it could mean, and external otherwise.
"""

import posixpath
import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from workbench.source.languages.base import IMPORTS, Edge, Links, Project
from workbench.source.paths import folders_of, join

BY_NAME = ("kotlin", "scala", "elixir")  # an import is the full name of what some file declares
_DART_PACKAGE = re.compile(r"^name:\s*['\"]?(\w+)", re.MULTILINE)


class Import(NamedTuple):
    kind: str  # from its capture, `import.KIND`
    target: str  # a path, or a name with dots
    line: int
    within: tuple[str, ...] = ()  # the modules of the file that it stands in
    moved_to: str | None = None  # Rust's `#[path]`


def imports_of(project: Project, path: str) -> list[Import]:
    return list(map(Import._make, project.body(path)))


def add_import(links: Links, one: Import, to_path: str) -> None:
    links.add(Edge(IMPORTS, one.kind, None, to_path, None, one.line))


def beside(path: str, target: str) -> str:
    """Return the path that a target means when it starts at a file's folder."""
    return join(posixpath.dirname(path), target)


class Resolver:
    def __init__(self, project: Project, language: str) -> None:
        self._project, self._language = project, language

    def links(self, path: str) -> Links:
        links = Links(path)
        for one in imports_of(self._project, path):
            match one.kind:
                case _ if self._language in BY_NAME:
                    self._by_name(links, one)
                case "include" if beside(path, one.target) in self._project.files:
                    add_import(links, one, beside(path, one.target))
                case "include" | "system_include":
                    self._on_search_path(links, one, one.target)
                case "require_relative":
                    self._exactly(links, one, beside(path, f"{one.target.removesuffix('.rb')}.rb"))
                case "require":
                    self._on_search_path(links, one, f"{one.target.removesuffix('.rb')}.rb")
                case "module" if one.target.startswith(("./", "../")):
                    self._exactly(links, one, beside(path, one.target))
                case "module":
                    links.external += 1
                case _:
                    self._dart(links, one)
        return links

    def _exactly(self, links: Links, one: Import, target: str) -> None:
        if target in self._project.files or (one.kind == "module" and target in self._folders):
            add_import(links, one, target)
        elif target.partition("/")[0] == "..":
            links.external += 1
        else:
            links.add_dangling(one.target, one.line)

    def _on_search_path(self, links: Links, one: Import, target: str) -> None:
        if posixpath.basename(target) in self._file_names:
            links.add_unresolved(one.target, one.line)
        else:
            links.external += 1

    def _by_name(self, links: Links, one: Import) -> None:
        files = self._declaring.get(one.target, ())
        if len(files) == 1:
            add_import(links, one, files[0])
        elif files or tuple(one.target.split(".")[:2]) in self._name_starts:
            links.add_unresolved(one.target, one.line)
        else:
            links.external += 1

    def _dart(self, links: Links, one: Import) -> None:
        if ":" not in one.target:
            self._exactly(links, one, beside(links.path, one.target))
            return
        package, _, inner = one.target.removeprefix("package:").partition("/")
        pubspecs = self._dart_packages.get(package, ())
        holding = [path for path in pubspecs if links.path.startswith(path[: -len("pubspec.yaml")])]
        if holding:
            self._exactly(links, one, beside(max(holding, key=len), f"lib/{inner}"))
        elif pubspecs:  # whether it gets this copy or a published one is up to `pub get`
            links.add_unresolved(one.target, one.line)
        else:
            links.external += 1

    @cached_property
    def _folders(self) -> set[str]:
        return {folder for path in self._project.files for folder in folders_of(path)}

    @cached_property
    def _file_names(self) -> set[str]:
        return set(map(posixpath.basename, self._project.files))

    @cached_property
    def _declaring(self) -> dict[str, list[str]]:
        """The files that declare each full name."""
        found = defaultdict(list)
        for path in self._project.sources(self._language):
            for name in self._project.surface(path) or ():
                found[name].append(path)
        return found

    @cached_property
    def _name_starts(self) -> set[tuple[str, ...]]:
        """The first two parts of each name that is declared here, as in `com.example`."""
        return {tuple(name.split(".")[:2]) for name in self._declaring}

    @cached_property
    def _dart_packages(self) -> dict[str, list[str]]:
        """The `pubspec.yaml` files, by the name of their package."""
        found = defaultdict(list)
        for path in self._project.files:
            is_pubspec = posixpath.basename(path) == "pubspec.yaml"
            if is_pubspec and (name := _DART_PACKAGE.search(self._project.read(path) or "")):
                found[name[1]].append(path)
        return found

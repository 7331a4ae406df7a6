"""Link Rust's `mod` and `use` to files, through the tree of modules that `mod` items make."""

import posixpath
import tomllib
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from workbench.source.languages.base import Links, Project
from workbench.source.languages.outline.imports import Import, add_import, beside, imports_of
from workbench.source.manifests.values import at, mapping
from workbench.source.paths import folders_of, join

MODULES = "<modules>"  # the key of a file's `mod` items in its surface
_OWN_FOLDER = ("mod.rs", "lib.rs", "main.rs")  # the files of their modules lie beside them
_CRATE_FOLDERS = ("tests", "examples", "benches", "src/bin")  # each file in one is a crate


class Module(NamedTuple):
    path: str
    within: tuple[str, ...] = ()  # the inline modules that lead to it in that file


class Resolver:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._children: dict[Module, set[str]] = defaultdict(set)  # several under `#[cfg]`
        self._parents: dict[str, set[Module]] = defaultdict(set)
        for path in project.sources("rust"):
            for one in map(Import._make, (project.surface(path) or {}).get(MODULES, ())):
                if file := self._module_file(path, one):
                    self._children[Module(path, (*one.within, one.target))].add(file)
                    self._parents[file].add(Module(path, one.within))

    def links(self, path: str) -> Links:
        links = Links(path)
        for one in imports_of(self._project, path):
            if one.kind == "use":
                self._use(links, one)
            elif file := self._module_file(path, one):
                add_import(links, one, file)
            else:
                links.add_dangling(one.target, one.line)
        return links

    def _module_file(self, path: str, one: Import) -> str | None:
        folder = "" if self._owns_folder(path) else posixpath.basename(path).removesuffix(".rs")
        inner = posixpath.join(folder, *one.within)
        name = one.target.removeprefix("r#")
        places = [posixpath.join(inner, f"{name}.rs"), posixpath.join(inner, name, "mod.rs")]
        if one.moved_to:
            places = [posixpath.join(inner, one.moved_to) if one.within else one.moved_to]
        files = (beside(path, place) for place in places)
        return next((file for file in files if file in self._project.files), None)

    def _owns_folder(self, path: str) -> bool:
        manifest = self._manifest_of(path) or "Cargo.toml"
        return (
            posixpath.basename(path) in _OWN_FOLDER
            or path in (beside(manifest, "build.rs"), self._library(manifest))
            or any(posixpath.dirname(path) == beside(manifest, one) for one in _CRATE_FOLDERS)
        )

    def _use(self, links: Links, one: Import) -> None:
        first, *rest = names = one.target.split(".")
        module: Module | None = Module(links.path, one.within)
        if first == "crate":
            module, names = self._root(links.path), rest
        elif first not in ("self", "super") and not self._child(module, first):
            library = self._crate(links.path, first)
            if library is None:
                links.external += 1
                return
            module, names = Module(library), rest
        for name in names:
            if module and name == "super":
                module = self._parent(module)
            elif module and name != "self":
                module = self._step(module, name)
        if module:
            add_import(links, one, module.path)
        else:
            links.add_unresolved(one.target, one.line)

    def _child(self, module: Module | None, name: str) -> set[str]:
        inner = module and Module(module.path, (*module.within, name))
        return self._children.get(inner, set()) if inner else set()

    def _step(self, module: Module, name: str) -> Module | None:
        """Go to a module's member. What has no file of its own is in the module's file."""
        files = self._child(module, name)
        if not files:
            return Module(module.path, (*module.within, name))
        return Module(next(iter(files))) if len(files) == 1 else None

    def _parent(self, module: Module) -> Module | None:
        if module.within:
            return Module(module.path, module.within[:-1])
        parents = self._parents.get(module.path, set())
        return next(iter(parents)) if len(parents) == 1 else None

    def _root(self, path: str) -> Module | None:
        """Return the root of the one crate that a file is part of."""
        seen = set()
        while path in self._parents:
            parent = self._parent(Module(path))
            if parent is None or path in seen:
                return None
            seen.add(path)
            path = parent.path
        is_root = self._owns_folder(path) and posixpath.basename(path) != "mod.rs"
        return Module(path) if is_root else None

    def _crate(self, path: str, name: str) -> str | None:
        """Return the root of a library that a file may name: its package's, or a local dependency."""
        own = self._manifest_of(path)
        if own is None:
            return None
        cargo = self._manifests[own]
        if name == _crate_name(at(cargo, "lib", "name") or at(cargo, "package", "name")):
            return self._library(own)
        for table in ("dependencies", "dev-dependencies", "build-dependencies"):
            for key in mapping(at(cargo, table)):
                if _crate_name(key) == name and (found := self._dependency(own, table, key)):
                    return self._library(found)
        return None

    def _dependency(self, manifest: str, table: str, key: str) -> str | None:
        """Return the manifest of a dependency that is given by `path`, here or in the workspace."""
        places: dict[str, tuple[str, ...]] = {manifest: (table, key)}
        if at(self._manifests[manifest], table, key, "workspace"):
            places = dict.fromkeys(self._above(manifest), ("workspace", "dependencies", key))
        for holder, keys in places.items():
            if isinstance(folder := at(self._manifests[holder], *keys, "path"), str):
                return beside(holder, f"{folder}/Cargo.toml")
        return None

    def _library(self, manifest: str) -> str | None:
        named = at(self._manifests.get(manifest), "lib", "path")
        path = beside(manifest, named if isinstance(named, str) else "src/lib.rs")
        return path if path in self._project.files else None

    def _above(self, path: str) -> list[str]:
        """Return the manifests in the folders that hold a file, the nearest first."""
        found = (join(folder, "Cargo.toml") for folder in folders_of(path))
        return [one for one in found if one in self._manifests]

    def _manifest_of(self, path: str) -> str | None:
        return next(iter(self._above(path)), None)

    @cached_property
    def _manifests(self) -> dict[str, Any]:
        found = {}
        for path in self._project.files:
            if posixpath.basename(path) == "Cargo.toml":
                with suppress(tomllib.TOMLDecodeError):
                    found[path] = tomllib.loads(self._project.read(path) or "")
        return found


def _crate_name(package: object) -> str:
    return str(package).replace("-", "_")

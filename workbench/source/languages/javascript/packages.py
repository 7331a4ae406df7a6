"""The project's own packages: their package.json files, workspaces and entry points."""

import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from workbench.source.globs import matches
from workbench.source.languages.base import Project
from workbench.source.languages.javascript.configs import best_pattern, join, workspace_globs
from workbench.source.manifests.values import mapping, strings
from workbench.source.paths import folders_above

_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_NODE = {"assert", "buffer", "crypto", "events", "http", "os", "path", "process", "punycode"}
_NODE |= {"fs", "querystring", "stream", "string_decoder", "timers", "url", "util", "zlib"}


class Packages:
    def __init__(self, project: Project) -> None:
        self._project, self._files = project, project.files
        self._workspaces: dict[str, dict[str, str]] = {}

    @cached_property
    def folders(self) -> set[str]:
        direct = {path.rpartition("/")[0] for path in self._files}
        return direct.union(*map(folders_above, direct))

    def manifest(self, folder: str) -> dict[str, Any]:
        return mapping(self._project.manifest(join(folder, "package.json")))

    def folder_above(self, path: str) -> str | None:
        found = (one for one in folders_above(path) if join(one, "package.json") in self._files)
        return next(found, None)

    def declared(self, importer: str, package: str) -> tuple[str, str] | None:
        """The folder of the nearest package.json that depends on a package, and the version."""
        for folder in folders_above(importer):
            for section in _DEPENDENCIES:
                version = mapping(self.manifest(folder).get(section)).get(package)
                if isinstance(version, str):
                    return folder, version
        return None

    def folder_of(self, importer: str, package: str) -> str | None:
        """The folder of a package that is part of the project."""
        folder, version = self.declared(importer, package) or ("", "")
        protocol, _, place = version.partition(":")
        if protocol in ("file", "link", "portal") or (protocol == "workspace" and place[:1] == "."):
            linked = join(folder, place)
            return linked if linked in self.folders else None
        if protocol == "npm" or package in _NODE:
            return None
        for folder in folders_above(importer):
            manifest = self.manifest(folder)
            # Node lets a package import itself only if it has `exports`; test tools always do.
            itself = "exports" in manifest or not version
            if itself and manifest.get("name") == package:
                return folder
            if package in (members := self._members(folder)):
                return members[package]
        return None

    @cached_property
    def _package_folders(self) -> list[str]:
        manifests = (path for path in self._files if path.endswith("/package.json"))
        return sorted(posixpath.dirname(path) for path in manifests if "node_modules/" not in path)

    def _members(self, root: str) -> dict[str, str]:
        """The folders of a workspace's packages, by name."""
        if root not in self._workspaces:
            globs = workspace_globs(self._project, root)
            wanted = [join(root, glob) for glob in globs if not glob.startswith("!")]
            unwanted = [join(root, glob[1:]) for glob in globs if glob.startswith("!")]
            members = self._workspaces[root] = {}
            for folder in self._package_folders if wanted else ():
                if any(matches(glob, folder) for glob in wanted) and not any(
                    matches(glob, folder) for glob in unwanted
                ):
                    for name in strings(self.manifest(folder).get("name")):
                        members.setdefault(name, folder)
        return self._workspaces[root]


def split_specifier(name: str) -> tuple[str, str]:
    """A package's name, and the path below it."""
    names = name.split("/")
    count = 2 if name.startswith("@") else 1
    return "/".join(names[:count]), "/".join(names[count:])


def main_files(manifest: dict[str, Any]) -> list[str]:
    fields = ("source", "main", "module", "types", "typings")
    return [path for field in fields for path in strings(manifest.get(field))]


def mapped_targets(patterns: dict[str, Any], name: str, required: bool) -> list[str]:
    if not (match := best_pattern(patterns, name)):
        return []
    pattern, starred = match
    targets = _leaves(patterns[pattern], "import" if required else "require")
    return [target.replace("*", starred) for target in targets]


def _leaves(value: Any, unwanted: str) -> Iterator[str]:
    """The targets of an `exports` or `imports` entry. Code comes before its declarations."""
    todo = [value]
    while todo:
        one = todo.pop()
        if isinstance(one, str):
            yield one
        elif isinstance(one, list):
            todo += reversed(one)
        elif isinstance(one, dict):
            late = ("types", "browser", "react-native", unwanted)
            todo += [one[key] for key in sorted(one, key=late.__contains__)][::-1]

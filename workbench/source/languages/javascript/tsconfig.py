"""Which tsconfig.json or jsconfig.json governs a file, and what it says."""

import posixpath
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from workbench.source.globs import matches
from workbench.source.languages.base import Project
from workbench.source.languages.javascript.configs import best_pattern, join
from workbench.source.manifests.values import mapping, strings
from workbench.source.paths import folders_above

TYPED = (".ts", ".tsx", ".mts", ".cts")


class Options(NamedTuple):
    """What a tsconfig says once its `extends` are applied. Paths are from the root."""

    base: str | None = None
    paths: dict[str, Any] | None = None
    paths_folder: str = ""
    roots: tuple[str, ...] = ()
    out: str | None = None
    root: str | None = None
    include: tuple[str, ...] | None = None


class Configs:
    """`find_base` takes a config and a name in its `extends`, and returns the file meant."""

    def __init__(self, project: Project, find_base: Callable[[str, str], str | None]) -> None:
        self._project, self._files, self._base = project, project.files, find_base
        self._config_of: dict[str, str] = {}
        self._options: dict[str, Options] = {}

    def config_of(self, path: str) -> str:
        """The nearest config; or, if it refers to another that includes the file, that one."""
        if path not in self._config_of:
            names = ["tsconfig.json", "jsconfig.json"][:: 1 if path.endswith(TYPED) else -1]
            nearby = (join(folder, name) for folder in folders_above(path) for name in names)
            nearest = next((one for one in nearby if one in self._files), "")
            self._config_of[path] = self._referenced(nearest, path) or nearest
        return self._config_of[path]

    def _referenced(self, config: str, path: str) -> str | None:
        todo, seen = [config], {config}
        for one in todo:
            include = self.options(one).include
            if include is None:
                include = (posixpath.dirname(one),)
            covers = any(matches(join(glob, "**"), path) for glob in include)
            if covers and (one != config or self.options(one).paths):
                return one
            listed = mapping(self._project.manifest(one)).get("references")
            for reference in listed if isinstance(listed, list) else ():
                for target in strings(mapping(reference).get("path")):
                    other = join(posixpath.dirname(one), target)
                    other = other if other in self._files else join(other, "tsconfig.json")
                    if other not in seen and other in self._files:
                        seen.add(other)
                        todo.append(other)
        return None

    def options(self, config: str) -> Options:
        if config not in self._options:
            # From the config itself to its farthest base: the first to set an option wins.
            todo, seen = [config], set()
            values: dict[str, Any] = {}
            while todo:
                one = todo.pop()
                if one not in seen:
                    seen.add(one)
                    values = self._own_options(one, posixpath.dirname(config)) | values
                    bases = strings(mapping(self._project.manifest(one)).get("extends"))
                    todo += filter(None, (self._base(one, name) for name in bases))
            self._options[config] = Options(**values)
        return self._options[config]

    def _own_options(self, config: str, home: str) -> dict[str, Any]:
        folder = posixpath.dirname(config)

        def place(path: str) -> str:
            rest = path.removeprefix("${configDir}")
            return join(folder, path) if rest == path else join(home, rest.lstrip("/"))

        whole = mapping(self._project.manifest(config))
        compiler = mapping(whole.get("compilerOptions"))
        values: dict[str, Any] = {}
        for field, name in (("base", "baseUrl"), ("out", "outDir"), ("root", "rootDir")):
            if isinstance(compiler.get(name), str):
                values[field] = place(compiler[name])
        if "paths" in compiler:
            up = "../" * len(folders_above(join(folder, "x"))[1:])
            values["paths"] = {
                pattern: [
                    one.replace("${configDir}", f"{up}{home}" or ".") for one in strings(targets)
                ]
                for pattern, targets in mapping(compiler["paths"]).items()
            }
            values["paths_folder"] = folder
        if "rootDirs" in compiler:
            values["roots"] = tuple(map(place, strings(compiler["rootDirs"])))
        if "include" in whole or "files" in whole:
            listed = strings(whole.get("include")) + strings(whole.get("files"))
            values["include"] = tuple(map(place, listed))
        return values


def aliased_paths(options: Options, name: str) -> Iterator[tuple[str, str]]:
    """Yield the paths that a tsconfig's `paths` give for a name, each after its pattern."""
    if options.paths and (match := best_pattern(options.paths, name)):
        folder = options.paths_folder if options.base is None else options.base
        pattern, starred = match
        for target in strings(options.paths[pattern]):
            yield pattern, join(folder, target.replace("*", starred))

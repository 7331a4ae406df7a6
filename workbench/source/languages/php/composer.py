"""Where composer.json says that classes live."""

import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from workbench.source.languages.base import Project
from workbench.source.manifests.values import at, mapping
from workbench.source.paths import folder_of, folders_above, join


class Rule(NamedTuple):
    package: str  # the folder of its composer.json
    prefix: str
    folder: str
    is_psr4: bool
    shared: bool  # another package of the same vendor may fill namespaces below the prefix

    def file(self, name: str) -> str:
        if self.is_psr4:
            relative = name[len(self.prefix) :]
        else:
            namespace, slash, short = name.rpartition("\\")
            relative = namespace + slash + short.replace("_", "/")
        return join(self.folder, relative.lstrip("\\/") + ".php")


class Composer:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._rules: list[Rule] = []
        self._locked: set[str] = set()  # the prefixes of dependencies
        for path in sorted(path for path in project.files if path.endswith("composer.json")):
            if posixpath.basename(path) == "composer.json":
                self._read(path)
        self._rules.sort(key=lambda rule: -len(rule.prefix))

    def _read(self, path: str) -> None:
        config, package = mapping(self._project.manifest(path)), posixpath.dirname(path)
        vendors = {
            name.partition("/")[0].replace("-", "").lower()
            for key in ("require", "require-dev", "suggest", "conflict")
            for name in mapping(config.get(key))
        }
        own_vendor = str(config.get("name", "")).partition("/")[0].replace("-", "").lower()
        for section in ("autoload", "autoload-dev"):
            for standard in ("psr-4", "psr-0"):
                for prefix, folders in mapping(at(config, section, standard)).items():
                    prefix = prefix.lstrip("\\")
                    vendor = prefix.partition("\\")[0].rstrip("_").lower()
                    shared = vendor in vendors or (own_vendor in vendors and vendor != "app")
                    for folder in folders if isinstance(folders, list) else [folders]:
                        if isinstance(folder, str):
                            place = join(package, folder.lstrip("/"))
                            self._rules.append(
                                Rule(package, prefix, place, standard == "psr-4", shared)
                            )
                        else:
                            self._project.problem(path, f"{standard} gives no folder for {prefix}")
        lock = mapping(self._project.manifest(join(package, "composer.lock")))
        for listed in (lock.get("packages"), lock.get("packages-dev")):
            for dependency in listed if isinstance(listed, list) else ():
                for standard in ("psr-4", "psr-0"):
                    self._locked.update(mapping(at(dependency, "autoload", standard)))

    @cached_property
    def _folders(self) -> set[str]:
        return {folder or "." for path in self._project.files for folder in folders_above(path)}

    def _matching(self, name: str) -> Iterator[Rule]:
        return (rule for rule in self._rules if name.startswith(rule.prefix))

    def files(self, name: str, source: str) -> list[str]:
        """The listed files that an autoloader would try: first that of the source's own package."""
        above = folders_above(source)
        by_package: dict[str, str] = {}
        for rule in self._matching(name):
            if (path := rule.file(name)) in self._project.files:
                by_package.setdefault(rule.package, path)
        own = next((by_package[folder] for folder in above if folder in by_package), None)
        return [own] if own else list(dict.fromkeys(by_package.values()))

    def claims(self, name: str) -> bool:
        """Whether a class of this name could only come from the project."""
        for rule in self._matching(name):
            if not rule.prefix or rule.folder not in self._folders:
                continue  # a fallback for every name, or generated code that is not listed
            if any(
                len(other) >= len(rule.prefix) and name.startswith(other) for other in self._locked
            ):
                return False
            path = rule.file(name)
            if path.removesuffix(".php") in self._folders:
                return False  # a namespace
            if not rule.shared or folder_of(path) in self._folders:
                return True
        return False

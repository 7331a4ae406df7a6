"""Which source files can see each other, by the project's Maven and Gradle builds."""

import posixpath
import re
from functools import cache
from typing import NamedTuple

from workbench.source.languages.base import Project
from workbench.source.languages.java.builds import read_builds

_TESTS = re.compile(r"(?:^|/)src/(?:test\w*|\w+Test|it)/|^tests?/")


class Place(NamedTuple):
    path: str
    root: str  # the folder in which its packages start
    module: str | None  # the folder of its build file
    test: bool


class Modules:
    def __init__(self, project: Project) -> None:
        self._modules = read_builds(project)
        self._class_path = cache(self._find_class_path)

    def place(self, path: str, package: str) -> Place:
        folder = posixpath.dirname(path)
        root = f"/{folder}".removesuffix("/" + package.replace(".", "/"))[1:]
        module = folder
        while module and module not in self._modules:
            module = posixpath.dirname(module)
        test = bool(_TESTS.search(f"{root}/"[len(module) :].lstrip("/")))
        return Place(path, root, module if module in self._modules else None, test)

    def _find_class_path(self, start: str, test: bool) -> dict[str, tuple[int, bool]]:
        """Map each module on a class path to its order, and whether its tests are there too."""
        found, todo = {start: (0, test)}, [start]
        for folder in todo:
            for need in self._modules[folder].needs:
                if need.for_tests and not (test and folder == start):
                    continue
                if need.folder not in found:
                    todo.append(need.folder)
                order, tests = found.get(need.folder, (len(found), False))
                found[need.folder] = (order, tests or need.with_tests)
        return found

    def _rank(self, user: Place, other: Place) -> tuple[int, int] | None:
        if other.root == user.root and other.module == user.module:
            return (0, 0)
        near = -len(posixpath.commonpath([user.root, other.root]))
        if user.module is None or other.module is None:
            return None if other.test and not user.test and "src/main" in user.root else (3, near)
        if user.module == other.module:
            return None if other.test and not user.test else (1, near + (not other.test))
        if reached := self._class_path(user.module, user.test).get(other.module):
            order, with_tests = reached
            return None if other.test and not with_tests else (2, 2 * order + other.test)
        module = self._modules[user.module]
        return (3, near) if module.unclear and (user.test or not other.test) else None

    def choose(self, user: Place, places: list[Place]) -> Place | None:
        """Pick the file that provides a class. None if none is visible, or if two tie."""
        ranked = sorted((rank, one) for one in places if (rank := self._rank(user, one)))
        match ranked:
            case [(best, _), (second, _), *_] if best == second:
                tier, _ = best
                if tier in (0, 3):
                    return None
        return next((place for _, place in ranked), None)

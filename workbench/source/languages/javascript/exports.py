"""Looks up what files export. Nothing cached here depends on the order of lookups."""

from typing import Any

from workbench.source.languages.base import Project
from workbench.source.languages.javascript import terms as t
from workbench.source.languages.javascript.modules import EXTERNAL, FILE, UNRESOLVED, Found, Modules


def declarations(path: str) -> str:
    """Return the path of the .d.ts file that would describe a JavaScript file."""
    stem, _, ending = path.rpartition(".")
    return f"{stem}.d.{ending.replace('j', 't').removesuffix('x')}"


class Exports:
    def __init__(self, project: Project) -> None:
        self.modules = Modules(project)
        self._project = project
        self._surfaces: dict[str, dict[str, Any]] = {}
        self._starred: dict[str, list[Found]] = {}

    def surface(self, path: str) -> dict[str, Any]:
        """Return a file's surface, which is empty for a file of another language."""
        # Kept, since the evaluator knows terms by their identity.
        if path not in self._surfaces:
            self._surfaces[path] = self._project.surface(path) or {}
        return self._surfaces[path]

    def find_reexport(self, path: str, name: str) -> Found:
        """Find the file that a name comes from through `export *`."""
        key = t.member_key(t.EXPORTS, name)
        fallback = Found(UNRESOLVED)
        for found in self._stars(path):
            if found.status == EXTERNAL:
                fallback = found
            elif found.status == FILE:
                surface = self.surface(found.path)
                if key in surface or t.TYPES + key in surface:
                    return found
                match surface.get(t.ASSIGNED):
                    case (t.OBJECT, owner, *_) if f"{owner}.{name}" in surface:
                        return found
        return fallback

    def _stars(self, path: str) -> list[Found]:
        if path not in self._starred:
            reached = [Found(FILE, path)]
            seen = set(reached)
            for status, one, _ in reached:
                for specifier in self.surface(one).get(t.STARS, ()) if status == FILE else ():
                    if (found := self.modules.find(one, specifier)) not in seen:
                        seen.add(found)
                        reached.append(found)
            self._starred[path] = reached[1:]
        return self._starred[path]

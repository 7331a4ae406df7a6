"""Find the files that `include`, `require` and the frameworks' loaders name."""

import posixpath
import re
from functools import cache, cached_property
from itertools import groupby
from typing import Any, NamedTuple

from workbench.source.languages.base import CERTAIN, CONVENTION, INFERRED, Project
from workbench.source.languages.php import shapes as s
from workbench.source.languages.php.conventions import TEMPLATES, Conventions
from workbench.source.languages.php.paths import nearest
from workbench.source.languages.php.shapes import Declaration, Formula
from workbench.source.paths import folders_above, join

FOUND, EXTERNAL, UNRESOLVED, DANGLING = range(4)
_ROOT = "\0"  # stands for the unknown place of the checkout
_MAX_DEPTH = 8  # of constants defined by constants
_MAX_VALUES = 16
_MAX_LENGTH = 1000
_ABSOLUTE = re.compile(r"/|\w+:/")
_SAMPLES = (
    *(".php.dist", ".php.example", ".php.sample", ".dist.php", ".example.php", ".sample.php"),
    *("-sample.php", "-dist.php", "_default.php"),
)

Values = frozenset[str | None]  # None for a value that cannot be known
_UNKNOWN: Values = frozenset({None})


class Loaded(NamedTuple):
    outcome: int
    path: str  # or, if it was not found, how to show it
    confidence: float = CERTAIN


def _dirname(path: str | None) -> str | None:
    return (posixpath.dirname(path.rstrip("/")) or None) if path else None


def _format(formula: Formula) -> str:
    words = (part[-1] if isinstance(part, tuple) else part for part in formula)
    return " . ".join(word for word in words if isinstance(word, str)) or "__FILE__"


class Loading:
    def __init__(self, project: Project, constants: dict[str, dict[str, Declaration]]) -> None:
        self._project = project
        self._constants = constants
        self._conventions = Conventions(project.files)
        self._values: dict[tuple[str, str, int], Values] = {}
        self._loaders = cache(self._find_loaders)

    def find(self, kind: str, what: Any, source: str) -> Loaded:
        if kind in s.INCLUDES:
            return self._include(what, source)
        found = self._conventions.candidates(kind, what, source)
        if len(found) == 1:
            return Loaded(FOUND, found[0], CONVENTION)
        if kind in TEMPLATES:  # the loader's folders are set at run time
            return Loaded(UNRESOLVED, what)
        name = what.rpartition(":")[0].replace("/", ".")
        return Loaded(UNRESOLVED if found else DANGLING if name.startswith("@") else EXTERNAL, name)

    def loaded_by(self, candidates: list[str], source: str) -> list[str]:
        """Return the candidates that the source loads in the fewest hops."""
        hops = {path: at for path in candidates if (at := self._loaders(path).get(source))}
        fewest = min(hops.values(), default=0)
        return [path for path, at in hops.items() if at == fewest]

    def loaded_with(self, candidates: list[str], source: str) -> list[str]:
        """Return the candidates that are loaded by the closest of the source's loaders."""
        hops = self._loaders(source)
        for _, level in groupby(hops, key=hops.get):
            loaders = set(level)
            if found := [one for one in candidates if self._loaders(one).keys() & loaders]:
                return found
        return []

    def local(self, candidates: list[str], source: str) -> list[str]:
        """Return the nearest candidates, unless code in the same folder loads one from elsewhere."""
        near = nearest(candidates, source)
        folder = next(up for up in folders_above(source) if not up or near[0].startswith(f"{up}/"))
        loaders = (
            path for rival in candidates if rival not in near for path in self._loaders(rival)
        )
        return [] if any(path.startswith(f"{folder}/") for path in loaders) else near

    def _find_loaders(self, target: str) -> dict[str, int]:
        """Map each file that loads the target, at any distance, to its hops, the closest first."""
        hops, todo = {target: 0}, [target]
        for path in todo:
            for loader in self._direct_loaders.get(path, ()):
                if loader not in hops:
                    hops[loader] = hops[path] + 1
                    todo.append(loader)
        return hops

    @cached_property
    def _direct_loaders(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for source in self._project.sources("php"):
            for kind, what in (self._project.surface(source) or {}).get(s.LOADS, ()):
                if (loaded := self.find(kind, what, source)).outcome == FOUND:
                    found.setdefault(loaded.path, []).append(source)
        return found

    def _include(self, formula: Formula, source: str) -> Loaded:
        values = self._evaluate(formula, source, 0)
        results = {self._locate(value, source) for value in values if value}
        if found := sorted(one for one in results if one.outcome == FOUND):
            paths = nearest(list(dict.fromkeys(one.path for one in found)), source)
            if len(paths) == 1:
                return found[0] if len(values) == 1 else Loaded(FOUND, paths[0], INFERRED)
        elif len(results) == 1 and None not in values:
            return results.pop()
        return Loaded(UNRESOLVED, _format(formula))

    def _locate(self, value: str, source: str) -> Loaded:
        files = self._project.files
        value = value.replace("\\", "/")
        if value.startswith(f"{_ROOT}/"):
            path = join("", value[1:].lstrip("/"))
            return Loaded(FOUND if path in files else self._missing(path), path)
        if _ABSOLUTE.match(value) or _ROOT in value:
            return Loaded(EXTERNAL, value)
        # A relative path starts at the running script, which usually lies in a folder above.
        for hops, folder in enumerate(folders_above(source)):
            if (path := join(folder, value)) in files:
                return Loaded(FOUND, path, INFERRED if hops else CERTAIN)
        path = join(posixpath.dirname(source), value)
        if self._missing(path) == EXTERNAL:
            return Loaded(EXTERNAL, path)
        # Without a leading dot, the include_path is searched as well.
        if value.startswith(("./", "../")) and not self._conventions.ending_in(value.lstrip("./")):
            return Loaded(DANGLING, path)
        return Loaded(UNRESOLVED, value)

    def _missing(self, path: str) -> int:
        """Classify a missing file. Packages and settings copied from a sample are not dangling."""
        if path.startswith("../") or "vendor" in path.split("/"):
            return EXTERNAL
        stem = path.removesuffix(".php")
        samples = (stem + ending for ending in _SAMPLES)
        return EXTERNAL if any(one in self._project.files for one in samples) else DANGLING

    def _evaluate(self, formula: Formula, source: str, depth: int) -> Values:
        stack: list[Values] = []
        for part in formula:
            if isinstance(part, str):
                stack.append(frozenset({part}))
            elif isinstance(part, tuple):
                stack.append(self._constant(part, source, depth))
            elif part == s.FILE:
                stack.append(frozenset({f"{_ROOT}/{source}"}))
            elif part == s.DIRNAME:
                stack.append(frozenset(map(_dirname, stack.pop())))
            elif part == s.JOIN:
                ends, starts = stack.pop(), stack.pop()
                joined = frozenset(
                    None if a is None or b is None or len(a) + len(b) > _MAX_LENGTH else a + b
                    for a in starts
                    for b in ends
                )
                stack.append(joined if len(joined) <= _MAX_VALUES else _UNKNOWN)
        return stack[0] if stack else _UNKNOWN

    def _constant(self, names: tuple[str, ...], source: str, depth: int) -> Values:
        name = next((one for one in map(constant_key, names) if one in self._constants), None)
        if name is None or depth > _MAX_DEPTH:
            return _UNKNOWN
        defined = self._constants[name]
        # The depth is in the key so that a cycle gives the same values wherever it is entered.
        key = (name, source if source in defined else "", depth)
        if key not in self._values:
            values = frozenset(
                value
                for path in ([source] if source in defined else defined)
                for formula in defined[path].formulas
                for value in self._evaluate(formula, path, depth + 1)
            )
            self._values[key] = values if len(values) <= _MAX_VALUES else _UNKNOWN
        return self._values[key]


def constant_key(name: str) -> str:
    """Normalize a constant's name: case matters in it, though not in its namespace."""
    namespace, slash, short = name.rpartition("\\")
    return namespace.lower() + slash + short

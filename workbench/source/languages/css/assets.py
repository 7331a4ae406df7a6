"""Finds the files that URLs name. Stylesheets and markup share this."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum
from functools import cached_property
from urllib.parse import unquote

from workbench.source.languages.base import CERTAIN, CONVENTION, IMPORTS, Edge, Links, Project
from workbench.source.paths import folders_above, join

WEB_ROOTS = ("public", "static", "assets", "www", "wwwroot", "htdocs", "public_html", "web")
_URL = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
_SOURCES = {".css": (".scss", ".sass", ".less", ".styl"), ".js": (".ts", ".tsx", ".jsx", ".coffee")}
_BUILT = {"dist", "build", "out"}
_INSTALLED = {"node_modules", "bower_components"}


class Miss(Enum):
    EXTERNAL, UNRESOLVED, DANGLING = range(3)


Outcome = tuple[str, float] | Miss  # a file and the confidence in it, or why there is none


def record(links: Links, outcome: Outcome, *, kind: str, name: str, line: int) -> None:
    """Add a reference to a file's links, as an edge or as the reason why there is none."""
    match outcome:
        case Miss.EXTERNAL:
            links.external += 1
        case Miss.UNRESOLVED:
            links.add_unresolved(name, line)
        case Miss.DANGLING:
            links.add_dangling(name, line)
        case (target, confidence):
            links.add(Edge(IMPORTS, kind, None, target, None, line, confidence))


def is_url(name: str) -> bool:
    return bool(_URL.match(name))


def url_path(url: str) -> str:
    return unquote(url.partition("?")[0].partition("#")[0].strip())


class Assets:
    def __init__(self, project: Project) -> None:
        self.files = project.files

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in sorted(self.files):
            by_name[path.rpartition("/")[2]].append(path)
        return by_name

    @cached_property
    def _folders(self) -> set[str]:
        return {path.rpartition("/")[0] for path in self.files}

    def holders(self, name: str) -> dict[str, str]:
        """Map each folder that holds a relative path to the file there."""
        paths = self._by_name.get(name.rpartition("/")[2], ())
        return {p[: -len(name)].rstrip("/"): p for p in paths if f"/{p}".endswith(f"/{name}")}

    def first(self, paths: Iterable[str]) -> str | None:
        return next((path for path in paths if path in self.files), None)

    def find(self, path: str, name: str, served_as_is: bool) -> Outcome:
        """Find the file that a URL's path names. Templates and Sass are not served as they are."""
        if name.startswith("/"):
            return self.from_web_root(path, name)
        target = join(posixpath.dirname(path), name)
        if target in self.files:
            return target, CERTAIN if served_as_is else CONVENTION
        if served_as_is:
            return self.absent(target)
        found = self.first(join(folder, name) for folder in folders_above(path))
        return (found, CONVENTION) if found else self.from_web_root(path, name)

    def from_web_root(self, path: str, name: str) -> Outcome:
        name = posixpath.normpath(name.lstrip("/"))
        holders = self.holders(name)
        for above in folders_above(path):
            roots = [above, *(posixpath.join(above, root) for root in WEB_ROOTS)]
            if found := next((holders[root] for root in roots if root in holders), None):
                return found, CONVENTION
        if name.partition("/")[0] in WEB_ROOTS and len(holders) == 1:
            return next(iter(holders.values())), CONVENTION
        return Miss.EXTERNAL if _INSTALLED.intersection(name.split("/")) else Miss.UNRESOLVED

    def absent(self, target: str) -> Miss:
        """Classify a missing file: dangling, unless a build, install or server may provide it."""
        folder = posixpath.dirname(target)
        pieces = set(folder.split("/"))
        if ".." in pieces or pieces & _INSTALLED:
            return Miss.EXTERNAL
        stem, ending = posixpath.splitext(posixpath.basename(target))
        sources = [stem.removesuffix(".min") + one for one in _SOURCES.get(ending, ())]
        if stem.endswith(".min"):
            sources.append(stem.removesuffix(".min") + ending)
        built = pieces & _BUILT or any(source in self._by_name for source in sources)
        is_dangling = ending and folder in self._folders and not built
        return Miss.DANGLING if is_dangling else Miss.UNRESOLVED

"""Resolves imports the way browsers, Sass and Less do."""

import posixpath
import re

from workbench.source.languages.base import CERTAIN, CONVENTION, Links, Project
from workbench.source.languages.css.assets import Assets, Miss, Outcome, is_url, record, url_path
from workbench.source.manifests.values import at, mapping
from workbench.source.paths import folders_above, join

_COMPUTED = re.compile(r"[#@]\{|\{[{%]|\$|^@[\w-]+$|^var$")
_LOAD_PATHS = ("", "_sass", "sass", "scss", "less", "styles", "stylesheets")
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


def _spellings(name: str, ending: str, kind: str) -> list[str]:
    """The files that an imported name may stand for, in the order in which they are tried."""
    folder, last = posixpath.split(name)
    if ending != ".scss":
        added = [name + ending, f"{name}/index{ending}"]
        return [name, *added] if "." in last else added
    if last.endswith((".scss", ".sass", ".css")):
        return [name, posixpath.join(folder, f"_{last}")]
    endings = [".scss", ".sass", ".css"]
    if kind == "import":
        endings = [".import.scss", ".import.sass", *endings]
    places = ((folder, last), (name, "index"))
    return [
        posixpath.join(where, partial + stem + one)
        for where, stem in places
        for one in endings
        for partial in ("", "_")
    ]


class Resolver:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._assets = Assets(project)

    def links(self, path: str) -> Links:
        links = Links(path)
        for kind, name, line in self._project.body(path):
            if name.startswith(("#", "%23")) and not name.startswith("#{"):
                continue  # a part of the page itself
            outcome = self._find(path, kind, name)
            if kind == "optional":
                kind, outcome = "import", Miss.UNRESOLVED if outcome is Miss.DANGLING else outcome
            record(links, outcome, kind=kind, name=name, line=line)
        return links

    def _find(self, path: str, kind: str, written: str) -> Outcome:
        if is_url(written):  # sass:math and pkg:library too
            return Miss.EXTERNAL
        if _COMPUTED.search(written.partition("?")[0]):
            return Miss.UNRESOLVED
        name, ending = url_path(written), posixpath.splitext(path)[1].lower()
        if name.startswith(("@/", "~/", "~@/")):  # the bundlers' usual alias of src
            rest = name.partition("/")[2]
            names = [rest] if kind == "url" else _spellings(rest, ending, kind)
            return self._search(path, ("src",), names) or Miss.UNRESOLVED
        if name.startswith("~"):
            return Miss.EXTERNAL
        if kind == "url":
            outcome = self._assets.find(path, name, served_as_is=ending == ".css")
        else:
            outcome = self._stylesheet(path, name, ending, kind)
        if isinstance(outcome, Miss) and self._is_package(path, name):
            return Miss.EXTERNAL
        return outcome

    def _stylesheet(self, path: str, name: str, ending: str, kind: str) -> Outcome:
        names = _spellings(name, ending, kind)
        if name.startswith("/"):
            outcomes = (self._assets.from_web_root(path, one) for one in names)
            return next((one for one in outcomes if not isinstance(one, Miss)), Miss.UNRESOLVED)
        targets = [join(posixpath.dirname(path), one) for one in names]
        if found := self._assets.first(targets):
            return found, CERTAIN
        if name.startswith(("./", "../")) or (ending == ".css" and name.endswith(".css")):
            return self._assets.absent(targets[0])
        if ending == ".css" or self._is_package(path, name):
            return Miss.UNRESOLVED
        # The load paths are the compiler's arguments, which no file here need state.
        return self._search(path, _LOAD_PATHS, names) or Miss.UNRESOLVED

    def _search(self, path: str, roots: tuple[str, ...], names: list[str]) -> Outcome | None:
        for above in folders_above(path):
            tried = (self._assets.first(join(above, root, one) for one in names) for root in roots)
            if found := {one for one in tried if one and one != path}:
                return (found.pop(), CONVENTION) if len(found) == 1 else None
        return None

    def _is_package(self, path: str, name: str) -> bool:
        package = "/".join(name.split("/")[: 2 if name.startswith("@") else 1])
        manifests = (self._project.manifest(join(up, "package.json")) for up in folders_above(path))
        return any(package in mapping(at(one, key)) for one in manifests for key in _DEPENDENCIES)

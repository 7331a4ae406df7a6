"""A Maven project, with what it inherits from the parents that are in the checkout."""

import re
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from workbench.source.paths import folder_of, join

_PROPERTY = re.compile(r"\$\{([^}]*)\}")
_DEPENDENCIES = ("dependencies/dependency", "profiles/profile/dependencies/dependency")
_LONGEST = 500
_Named = dict[tuple[str, str], list[str]]  # the files of each groupId and artifactId


class Pom:
    def __init__(self, lineage: dict[str, Element]) -> None:
        self.lineage = lineage  # by path: its own file, then those of its parents
        self.path, self.root = next(iter(lineage.items()))
        self._properties = {
            one.tag: (one.text or "").strip()
            for root in reversed(lineage.values())
            for one in root.iterfind("properties/*")
        }
        roots = list(lineage.values())
        for tag in ("groupId", "artifactId", "version"):
            own = _coordinate(roots, tag)
            self._properties[f"project.{tag}"] = self._properties[f"pom.{tag}"] = own
            parent = _text(self.root, f"parent/{tag}") or _coordinate(roots[1:], tag)
            self._properties[f"project.parent.{tag}"] = parent
        self.group = self.expand("${project.groupId}")

    def value(self, element: Element, path: str = ".") -> str:
        """Return the text at a path below an element, with its properties expanded."""
        return self.expand(_text(element, path))

    def expand(self, text: str) -> str:
        text, known = text[:_LONGEST], self._properties
        for _ in range(8):  # bounded, since properties may name each other in a circle
            text = _PROPERTY.sub(lambda one: known.get(one[1], one[0])[:_LONGEST], text)[:_LONGEST]
        return text

    def name(self, element: Element) -> str:
        return f"{self.value(element, 'groupId')}:{self.value(element, 'artifactId')}"

    def dependencies(self, path: str) -> list[Element]:
        """Return the dependencies that one file of the lineage lists."""
        return [one for place in _DEPENDENCIES for one in self.lineage[path].iterfind(place)]


def read_poms(paths: list[str], parse: Callable[[str], Element | None]) -> Iterator[Pom]:
    roots = {path: root for path in paths if (root := parse(path)) is not None}
    named: _Named = {}
    for path, root in roots.items():
        # Before any is known by its name, parents can still be followed by their paths.
        group = _coordinate(list(_lineage(path, roots, {}).values()), "groupId")
        named.setdefault((group, _text(root, "artifactId")), []).append(path)
    return (Pom(_lineage(path, roots, named)) for path in roots)


def _lineage(path: str, roots: dict[str, Element], named: _Named) -> dict[str, Element]:
    lineage = {path: roots[path]}
    while (parent := _parent(path, roots, named)) and parent not in lineage:
        path, lineage[parent] = parent, roots[parent]
    return lineage


def _parent(path: str, roots: dict[str, Element], named: _Named) -> str | None:
    if (parent := roots[path].find("parent")) is None:
        return None
    usual = join(folder_of(path), _text(parent, "relativePath") or "..")
    coordinates = _text(parent, "groupId"), _text(parent, "artifactId")
    if not all(coordinates):  # Maven 4 takes them from the file at that path
        return next((one for one in (usual, join(usual, "pom.xml")) if one in roots), None)
    found = named.get(coordinates, [])
    return min(found, key=lambda one: usual not in (one, folder_of(one)), default=None)


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()


def _coordinate(lineage: list[Element], tag: str) -> str:
    """Return a project's groupId, artifactId or version, which it may leave to its parents."""
    given = (_text(root, place) for root in lineage for place in (tag, f"parent/{tag}"))
    return next(filter(None, given), "")

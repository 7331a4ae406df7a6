"""A Maven project, with what it inherits from the parents that are in the checkout."""

import re
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from workbench.source.paths import folder_of, join

_PROPERTY = re.compile(r"\$\{([^}]*)\}")
_DEPENDENCIES = ("dependencies/dependency", "profiles/profile/dependencies/dependency")
_LONGEST = 500


class Pom:
    def __init__(self, lineage: dict[str, Element]) -> None:
        self.lineage = lineage  # by path: its own file, then those of its parents
        self.path, self.root = next(iter(lineage.items()))
        self._properties = {
            one.tag: (one.text or "").strip()
            for root in reversed(lineage.values())
            for one in root.iterfind("properties/*")
        }
        for tag in ("groupId", "artifactId", "version"):
            self._properties[f"project.{tag}"] = self._properties[f"pom.{tag}"] = _own(
                self.root, tag
            )
            self._properties[f"project.parent.{tag}"] = _text(self.root, f"parent/{tag}")
        self.group = self.value(self.root, "groupId") or self.value(self.root, "parent/groupId")

    def value(self, element: Element, path: str = ".") -> str:
        """Return the text at a path below an element, with its properties expanded."""
        text, known = _text(element, path)[:_LONGEST], self._properties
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
    named: dict[tuple[str, str], list[str]] = {}
    for path, root in roots.items():
        named.setdefault((_own(root, "groupId"), _text(root, "artifactId")), []).append(path)
    for path, root in roots.items():
        lineage = {path: root}
        while (parent := _parent(path, roots[path], named)) and parent not in lineage:
            path, lineage[parent] = parent, roots[parent]
        yield Pom(lineage)


def _parent(path: str, root: Element, named: dict[tuple[str, str], list[str]]) -> str | None:
    if root.find("parent") is None:
        return None
    found = named.get((_text(root, "parent/groupId"), _text(root, "parent/artifactId")), [])
    usual = join(folder_of(path), _text(root, "parent/relativePath") or "..")
    return min(found, key=lambda one: usual not in (one, folder_of(one)), default=None)


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()


def _own(root: Element, tag: str) -> str:
    return _text(root, tag) or _text(root, f"parent/{tag}")

"""pom.xml, with what it inherits from the parents that are in the checkout."""

import re
from collections.abc import Iterator
from html.entities import html5
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from workbench.source.manifests.base import Component, Need, Reading, folder_of, join
from workbench.source.text import Unreadable

_PROPERTY = re.compile(r"\$\{([^}]*)\}")
_DEPENDENCIES = ("dependencies/dependency", "profiles/profile/dependencies/dependency")
_MAIN_CLASSES = (".//mainClass", ".//Main-Class", "properties/start-class")
_LINE, _LONGEST = "line", 500


def read(reading: Reading, paths: list[str]) -> Iterator[Component]:
    poms: dict[str, Element] = {}
    for path in paths:
        try:
            poms[path] = _parse(reading.text(path))
        except Unreadable as reason:
            reading.problem(path, str(reason))
    named: dict[tuple[str, str], list[str]] = {}
    for path, pom in poms.items():
        named.setdefault((_own(pom, "groupId"), _text(pom, "artifactId")), []).append(path)
    for path in poms:
        lineage = [path]
        while (parent := _parent(lineage[-1], poms[lineage[-1]], named)) and parent not in lineage:
            lineage.append(parent)
        if component := _Project(reading, {one: poms[one] for one in lineage}).component():
            yield component


def _parse(text: str) -> Element:
    """Each element has its line as its only attribute. No entity of the file's own is expanded."""
    tree, parser = TreeBuilder(), expat.ParserCreate("utf-8")
    body = text.lstrip()
    above = text.count("\n", 0, len(text) - len(body))

    def refuse(*_: object) -> None:
        raise Unreadable("it declares XML entities, which are never expanded")

    def start(tag: str, _: object) -> None:
        tree.start(tag, {_LINE: str(above + parser.CurrentLineNumber)})

    parser.EntityDeclHandler, parser.StartElementHandler = refuse, start
    parser.EndElementHandler, parser.CharacterDataHandler = tree.end, tree.data
    # Maven knows HTML's entities. This makes them skipped ones, not errors; nothing is loaded.
    parser.UseForeignDTD(True)
    parser.SkippedEntityHandler = lambda name, _: tree.data(html5.get(f"{name};", ""))
    try:
        parser.Parse(body.encode(errors="replace"), True)
    except expat.ExpatError as error:
        fault = f"{expat.ErrorString(error.code)}, line {above + error.lineno}"
        raise Unreadable(f"it is not valid XML: {fault}") from None
    return tree.close()


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()


def _own(pom: Element, tag: str) -> str:
    return _text(pom, tag) or _text(pom, f"parent/{tag}")


def _line(element: Element | None) -> int | None:
    return None if element is None else int(element.attrib[_LINE])


def _parent(path: str, pom: Element, named: dict[tuple[str, str], list[str]]) -> str | None:
    if pom.find("parent") is None:
        return None
    found = named.get((_text(pom, "parent/groupId"), _text(pom, "parent/artifactId")), [])
    usual = join(folder_of(path), _text(pom, "parent/relativePath") or "..")
    return min(found, key=lambda one: usual not in (one, folder_of(one)), default=None)


class _Project:
    def __init__(self, reading: Reading, lineage: dict[str, Element]) -> None:
        self.reading, self.lineage = reading, lineage
        self.path, self.pom = next(iter(lineage.items()))
        eldest_first = list(reversed(lineage.values()))
        self.values = {
            one.tag: (one.text or "").strip()
            for pom in eldest_first
            for one in pom.iterfind("properties/*")
        }
        for tag in ("groupId", "artifactId", "version"):
            self.values[f"project.{tag}"] = self.values[f"pom.{tag}"] = _own(self.pom, tag)
            self.values[f"project.parent.{tag}"] = _text(self.pom, f"parent/{tag}")
        self.managed = {
            self.name(one): one
            for pom in eldest_first
            for one in pom.iterfind("dependencyManagement/dependencies/dependency")
        }

    def said(self, element: Element, path: str = ".") -> str:
        text = _text(element, path)[:_LONGEST]
        for _ in range(8):  # bounded, since properties may name each other in a circle
            text = _PROPERTY.sub(lambda one: self.values.get(one[1], one[0])[:_LONGEST], text)
            text = text[:_LONGEST]
        return text

    def name(self, element: Element) -> str:
        return f"{self.said(element, 'groupId')}:{self.said(element, 'artifactId')}"

    def component(self) -> Component | None:
        path, pom, folder = self.path, self.pom, folder_of(self.path)
        if not (name := self.said(pom, "artifactId")):
            self.reading.problem(path, "it has no artifactId")
            return None
        for main in (one for place in _MAIN_CLASSES for one in pom.iterfind(place)):
            source = f"src/main/java/{self.said(main).replace('.', '/')}.java"
            self.reading.enter_at([join(folder, source)])
        identity = f"{self.said(pom, 'groupId') or self.said(pom, 'parent/groupId')}:{name}"
        summary, line = self.said(pom, "description"), _line(pom.find("artifactId"))
        needs = list(self.needs())
        return Component("maven", path, folder, name, identity, summary, line, needs)

    def needs(self) -> Iterator[Need]:
        if (parent := self.pom.find("parent")) is not None:
            home = next(map(folder_of, list(self.lineage)[1:]), None)
            yield from (
                n._replace(group="parent", folder=home) for n in self.need(self.path, parent)
            )
        nearer: set[str] = set()  # a child's word on a dependency overrides its parent's
        for path, pom in self.lineage.items():
            listed = [one for place in _DEPENDENCIES for one in pom.iterfind(place)]
            needs = [need for one in listed for need in self.need(path, one)]
            yield from (need for need in needs if need.name not in nearer)
            nearer |= {need.name for need in needs}

    def need(self, path: str, element: Element) -> Iterator[Need]:
        name = self.name(element)
        if "${" in name or not all(name.split(":")):
            reason = f"the dependency {name} is left out: its name is not fully known"
            self.reading.problem(path, reason, _line(element))
            return
        managed = self.managed.get(name, element)
        version, scope = (
            self.said(element, t) or self.said(managed, t) for t in ("version", "scope")
        )
        yield Need(name, version, scope or "compile", path, _line(element.find("artifactId")))

"""pom.xml."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from workbench.source.manifests.base import Component, Need, Reading
from workbench.source.manifests.formats import LINE
from workbench.source.manifests.pom import Pom, read_poms
from workbench.source.paths import folder_of, join

_MAIN_CLASSES = (".//mainClass", ".//Main-Class", "properties/start-class")


def read(reading: Reading, paths: list[str]) -> Iterator[Component]:
    poms = list(read_poms(paths, reading.manifest))
    groups: dict[str, set[str]] = {}  # of the checkout's projects, by artifactId
    for pom in poms:
        groups.setdefault(pom.value(pom.root, "artifactId"), set()).add(pom.group)
    for pom in poms:
        path, root, folder = pom.path, pom.root, folder_of(pom.path)
        if not (name := pom.value(root, "artifactId")):
            reading.problem(path, "it has no artifactId")
            continue
        for main in (one for place in _MAIN_CLASSES for one in root.iterfind(place)):
            source = f"src/main/java/{pom.value(main).replace('.', '/')}.java"
            reading.add_entry_point([join(folder, source)])
        summary, line = pom.value(root, "description"), _line(root.find("artifactId"))
        needs = list(_needs(reading, pom, groups))
        yield Component("maven", path, folder, name, f"{pom.group}:{name}", summary, line, needs)


def _needs(reading: Reading, pom: Pom, groups: dict[str, set[str]]) -> Iterator[Need]:
    managed = {
        pom.name(one): one
        for root in reversed(pom.lineage.values())
        for one in root.iterfind("dependencyManagement/dependencies/dependency")
    }

    def is_known(name: str, path: str, element: Element) -> bool:
        if "${" not in name and all(name.split(":")):
            return True
        reason = f"the dependency {name} is left out: its name is not fully known"
        reading.problem(path, reason, _line(element))
        return False

    def need(path: str, element: Element) -> Iterator[Need]:
        name = pom.name(element)
        # Maven 4 finds the group of another project of the build.
        if name.startswith(":") and len(fitting := groups.get(name[1:], set())) == 1:
            name = min(fitting) + name
        if not is_known(name, path, element):
            return
        version, scope = (
            pom.value(element, tag) or pom.value(managed.get(name, element), tag)
            for tag in ("version", "scope")
        )
        yield Need(name, version, scope or "compile", path, _line(element.find("artifactId")))

    if (parent := pom.root.find("parent")) is not None:
        home = next(map(folder_of, list(pom.lineage)[1:]), None)
        name = pom.expand("${project.parent.groupId}:${project.parent.artifactId}")
        if is_known(name, pom.path, parent):
            line = _line(parent.find("artifactId")) or _line(parent)
            yield Need(
                name, pom.expand("${project.parent.version}"), "parent", pom.path, line, home
            )
    nearer: set[str] = set()  # a child's word on a dependency overrides its parent's
    for path in pom.lineage:
        needs = [one for element in pom.dependencies(path) for one in need(path, element)]
        yield from (one for one in needs if one.name not in nearer)
        nearer |= {one.name for one in needs}


def _line(element: Element | None) -> int | None:
    return None if element is None else int(element.attrib[LINE])

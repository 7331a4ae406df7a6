"""The modules of Maven and Gradle builds, and which of them each depends on. Nothing is run."""

import posixpath
import re
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from workbench.source.languages.base import Project


class Need(NamedTuple):
    folder: str
    for_tests: bool
    with_tests: bool  # it asks for the other module's tests or fixtures


@dataclass
class Module:
    needs: list[Need] = field(default_factory=list)
    unclear: bool = False  # it may have dependencies that we could not read


def read_builds(project: Project) -> dict[str, Module]:
    """By folder; the root is the empty string."""
    paths = sorted(p for p in project.files if p.endswith(("pom.xml", ".gradle", ".gradle.kts")))
    modules: dict[str, Module] = {}
    _maven(project, [path for path in paths if posixpath.basename(path) == "pom.xml"], modules)
    _gradle(project, [path for path in paths if not path.endswith(".xml")], modules)
    return modules


def _joined(folder: str, relative: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, relative))
    return "" if path == "." else path


def _pom(project: Project, path: str) -> Element | None:
    source = (project.read(path) or "").lstrip("\ufeff \t\r\n")
    # Maven allows HTML's entities, and the text is already decoded. No entity is ever expanded.
    source = re.sub(r"^<\?xml[^>]*>|&(?!lt;|gt;|amp;|#)[^;&\s]+;", "", source)
    try:
        root = ElementTree.fromstring(source)
    except (ElementTree.ParseError, ValueError) as error:
        project.problem(path, f"not valid XML: {error}")
        return None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _maven(project: Project, paths: list[str], modules: dict[str, Module]) -> None:
    poms: dict[str, Element] = {}
    by_artifact: dict[str, list[str]] = {}
    for path in paths:
        folder, pom = posixpath.dirname(path), _pom(project, path)
        modules[folder] = Module(unclear=pom is None)
        if pom is not None:
            poms[folder] = pom

    def said(element: Element, tag: str, values: dict[str, str]) -> str:
        words = element.findtext(tag, "").strip()
        for _ in range(3):
            words = re.sub(r"\$\{([^}]*)\}", lambda m: values.get(m[1], m[0]), words)[:500]
        return words

    def group(pom: Element) -> str:
        return said(pom, "groupId", {}) or said(pom, "parent/groupId", {})

    def find(user: str, wanted_group: str, artifact: str) -> str | None:
        found = [
            folder
            for folder in by_artifact.get(artifact, ())
            if (own := group(poms[folder])) == wanted_group
            or "$" in own + wanted_group
            or not (own and wanted_group)
        ]
        return max(found, key=lambda one: len(posixpath.commonpath([user, one])), default=None)

    for folder, pom in poms.items():
        by_artifact.setdefault(said(pom, "artifactId", {}), []).append(folder)
    lines: dict[str, tuple[list[str], dict[str, str]]] = {}
    for folder, pom in poms.items():
        line = [folder]
        while True:
            child = poms[line[-1]]
            parent = find(
                folder, *(said(child, f"parent/{t}Id", {}) for t in ("group", "artifact"))
            )
            if parent is None or parent in line or child.find("parent") is None:
                break
            line.append(parent)
        values = {
            one.tag: (one.text or "").strip()
            for owner in reversed(line)
            for one in poms[owner].iterfind("properties/*")
        }
        values["project.groupId"] = group(pom)
        for tag in ("artifactId", "parent/artifactId", "parent/groupId"):
            values[f"project.{tag.replace('/', '.')}"] = said(pom, tag, {})
        lines[folder] = (line, values)
    for folder, (_, values) in lines.items():
        if "$" in said(poms[folder], "artifactId", {}):
            by_artifact.setdefault(said(poms[folder], "artifactId", values), []).append(folder)
    for folder, (line, values) in lines.items():
        for owner in line:
            for within in ("", "profiles/profile/"):
                for one in poms[owner].iterfind(f"{within}dependencies/dependency"):
                    artifact = said(one, "artifactId", values)
                    modules[folder].unclear |= "$" in artifact
                    if (other := find(folder, said(one, "groupId", values), artifact)) is not None:
                        tests = "test" in said(one, "type", values) + said(
                            one, "classifier", values
                        )
                        need = Need(other, said(one, "scope", values) == "test", tests)
                        modules[folder].needs.append(need)


_COMMENT = re.compile(r"""("[^"\n]*"|'[^'\n]*')|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL)
_INCLUDE = re.compile(r"""\binclude\b[\s(]*((?:["'][^"'\n]*["'][\s,]*)+)""")
_MOVED = re.compile(r"""project\(["']([^"'\n]+)["']\)\.projectDir\s*=[^"'\n]*["']([^"'\n]+)""")
_TOKEN = re.compile(
    r"""\bproject\s*\(\s*(?:path\s*[:=]\s*)?(?:["'](?P<path>[^"'\n]*)["'])?[^(){}\n]*\)?"""
    r"(?P<block>\s*\{)?|\bprojects\.(?P<accessor>[\w.]+)"
    r"|(?P<all>\b(?:subprojects|allprojects|configure)\b[^{}\n]{0,200}\{)|[{}]"
)


def _plain(name: str) -> str:
    """A project's path as both `:a:my-lib` and the accessor `a.myLib` spell it."""
    return re.sub("[-_]", "", re.sub("[:/]", ".", name)).strip(".").lower()


def _gradle(project: Project, paths: list[str], modules: dict[str, Module]) -> None:
    scripts = {path: _COMMENT.sub(lambda m: m[1] or "", project.read(path) or "") for path in paths}
    roots = {posixpath.dirname(p) for p in paths if posixpath.basename(p).startswith("settings.")}
    builds: dict[str, list[str]] = {}
    for path in paths:
        root = posixpath.dirname(path)
        while root and root not in roots:
            root = posixpath.dirname(root)
        builds.setdefault(root, []).append(path)
    for root, listed in builds.items():
        names: dict[str, str] = {}
        owners: dict[str, str] = {}
        settings = ""
        for path in listed:
            folder, name = posixpath.split(path)
            stem = name.partition(".gradle")[0]
            if stem == "settings":
                settings += scripts[path]
            elif stem in ("build", posixpath.basename(folder)):
                owners[path] = names[_plain(folder[len(root) :])] = folder
        for included in _INCLUDE.findall(settings):
            for name in re.findall(r"""["']([^"'$]+)["']""", included):
                names[_plain(name)] = _joined(root, name.strip(":/").replace(":", "/"))
        for name, folder in _MOVED.findall(settings):
            names[_plain(name)] = _joined(root, re.sub(r"^\$[\w{}.]+/", "", folder).lstrip("/"))
        everyone = sorted({*names.values(), *owners.values()})
        for folder in everyone:
            # An included build stands in for libraries, which are named like any other.
            modules.setdefault(folder, Module()).unclear |= "includeBuild" in settings
        for path in listed:
            if not posixpath.basename(path).startswith("settings."):
                own = [owners[path]] if path in owners else everyone
                _script(scripts[path], own, everyone, names, modules)


def _script(
    script: str,
    own: list[str],
    everyone: list[str],
    names: dict[str, str],
    modules: dict[str, Module],
) -> None:
    """Give each mention of a project to the modules that the block around it configures."""
    stack = [own]
    for token in _TOKEN.finditer(script):
        if token[0] in "{}" or token["all"]:
            if token[0] != "}":
                stack.append(everyone if token["all"] else stack[-1])
            elif len(stack) > 1:
                stack.pop()
            continue
        name = _plain(token["path"] or token["accessor"] or "?")
        other = names.get(name)
        before = script[max(token.start() - 200, 0) : token.start()]
        before = re.split(r"[\n{;]", before)[-1].strip()
        if token["block"]:
            configures = [other] if other is not None else everyone
            stack.append(stack[-1] if before else configures)
            if not before:
                continue
        after = script[token.start() : token.end() + 40].partition("\n")[0]
        tests = "testFixtures(" in before or bool(re.search(r"[\"'.]test|[tT]estOutput", after))
        for_tests = before.startswith("test") or "Test" in before
        for folder in stack[-1]:
            if other is None:
                modules[folder].unclear = True
            else:
                modules[folder].needs.append(Need(other, for_tests, tests))

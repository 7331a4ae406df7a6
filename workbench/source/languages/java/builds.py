"""The modules of Maven and Gradle builds, and which of them each depends on. Nothing is run."""

import posixpath
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.source.languages.base import Project
from workbench.source.manifests.pom import read_poms
from workbench.source.paths import join


class Need(NamedTuple):
    folder: str
    for_tests: bool
    with_tests: bool  # it asks for the other module's tests or fixtures


@dataclass
class Module:
    needs: list[Need] = field(default_factory=list)
    unclear: bool = False  # it may have dependencies that we could not read


def read_builds(project: Project) -> dict[str, Module]:
    """Return the modules by folder. The root is the empty string."""
    paths = sorted(p for p in project.files if p.endswith(("pom.xml", ".gradle", ".gradle.kts")))
    modules: dict[str, Module] = {}
    _maven(project, [path for path in paths if posixpath.basename(path) == "pom.xml"], modules)
    _gradle(project, [path for path in paths if not path.endswith(".xml")], modules)
    return modules


def _maven(project: Project, paths: list[str], modules: dict[str, Module]) -> None:
    poms = {posixpath.dirname(pom.path): pom for pom in read_poms(paths, project.manifest)}
    modules |= {one: Module(unclear=one not in poms) for one in map(posixpath.dirname, paths)}
    by_artifact: dict[str, list[str]] = {}
    for folder, pom in poms.items():
        by_artifact.setdefault(pom.value(pom.root, "artifactId"), []).append(folder)

    def find(user: str, group: str, artifact: str) -> str | None:
        found = [
            folder
            for folder in by_artifact.get(artifact, ())
            if (own := poms[folder].group) == group or "$" in own + group or not (own and group)
        ]
        return max(found, key=lambda one: len(posixpath.commonpath([user, one])), default=None)

    for folder, pom in poms.items():
        for one in (one for path in pom.lineage for one in pom.dependencies(path)):
            artifact = pom.value(one, "artifactId")
            modules[folder].unclear |= "$" in artifact
            if (other := find(folder, pom.value(one, "groupId"), artifact)) is not None:
                tests = "test" in pom.value(one, "type") + pom.value(one, "classifier")
                modules[folder].needs.append(Need(other, pom.value(one, "scope") == "test", tests))


_COMMENT = re.compile(r"""("[^"\n]*"|'[^'\n]*')|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL)
_INCLUDE = re.compile(r"""\binclude\b[\s(]*((?:["'][^"'\n]*["'][\s,]*)+)""")
_MOVED = re.compile(r"""project\(["']([^"'\n]+)["']\)\.projectDir\s*=[^"'\n]*["']([^"'\n]+)""")
_TOKEN = re.compile(
    r"""\bproject\s*\(\s*(?:path\s*[:=]\s*)?(?:["'](?P<path>[^"'\n]*)["'])?[^(){}\n]*\)?"""
    r"(?P<block>\s*\{)?|\bprojects\.(?P<accessor>[\w.]+)"
    r"|(?P<all>\b(?:subprojects|allprojects|configure)\b[^{}\n]{0,200}\{)|[{}]"
)


def _normalize(name: str) -> str:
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
                owners[path] = names[_normalize(folder[len(root) :])] = folder
        for included in _INCLUDE.findall(settings):
            for name in re.findall(r"""["']([^"'$]+)["']""", included):
                names[_normalize(name)] = join(root, name.strip(":/").replace(":", "/"), root="")
        for name, folder in _MOVED.findall(settings):
            moved = re.sub(r"^\$[\w{}.]+/", "", folder).lstrip("/")
            names[_normalize(name)] = join(root, moved, root="")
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
        name = _normalize(token["path"] or token["accessor"] or "?")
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

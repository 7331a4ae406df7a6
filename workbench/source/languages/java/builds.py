"""The modules of Maven and Gradle builds, and which of them each depends on. Nothing is run."""

import posixpath
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.source.languages.base import Project
from workbench.source.manifests.gradle_projects import ENDINGS, Build, read_gradle_builds
from workbench.source.manifests.pom import read_poms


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
    paths = sorted(p for p in project.files if p.endswith(("pom.xml", *ENDINGS)))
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


_TOKEN = re.compile(
    r"""\bproject\s*\(\s*(?:path\s*[:=]\s*)?(?:["'](?P<path>[^"'\n]*)["'])?[^(){}\n]*\)?"""
    r"(?P<block>\s*\{)?|\bprojects\.(?P<accessor>[\w.]+)"
    r"|(?P<all>\b(?:subprojects|allprojects|configure)\b[^{}\n]{0,200}\{)|[{}]"
)


def _gradle(project: Project, paths: list[str], modules: dict[str, Module]) -> None:
    for build in read_gradle_builds({path: project.read(path) or "" for path in paths}):
        for folder in build.projects:
            # An included build stands in for libraries, which are named like any other.
            modules.setdefault(folder, Module()).unclear |= "includeBuild" in build.settings
        for path in build.scripts:
            _script(build, path, modules)


def _script(build: Build, path: str, modules: dict[str, Module]) -> None:
    """Give each mention of a project to the modules that the block around it configures."""
    script, everyone = build.scripts[path], build.projects
    stack = [[build.owners[path]] if path in build.owners else everyone]
    for token in _TOKEN.finditer(script):
        if token[0] in "{}" or token["all"]:
            if token[0] != "}":
                stack.append(everyone if token["all"] else stack[-1])
            elif len(stack) > 1:
                stack.pop()
            continue
        other = build.folder_of(token["path"] or token["accessor"] or "?")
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

"""The dependencies that Gradle's build scripts write out, in Groovy or Kotlin. Nothing is run."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from workbench.source.manifests.base import Component, Need, Reading
from workbench.source.manifests.gradle_projects import Build, normalize, read_gradle_builds
from workbench.source.manifests.values import at, mapping, strings
from workbench.source.paths import join
from workbench.source.text import Unreadable

Library = tuple[str, str]  # group:artifact, and version

_TOKEN = re.compile(r""""[^"\n]*"|'[^'\n]*'|,\s*|[(){}\[\];\n]|[^"',(){}\[\];\n]+|.""")
_ROOT_NAME = re.compile(r"""\brootProject\.name\s*=\s*["']([^"'$\n]+)["']""")
_DECLARATION = re.compile(
    r"""(?:add\s*\(\s*(?=["']))?["']?(\w+)["']?(?![\w.]|\s*=)(.+)""", re.DOTALL
)
_NOT_CONFIGURATIONS = {"if", "else", "for", "def", "val", "var", "println", "exclude", "because"}
_CONDITION = re.compile(r"(?:if|else)\b")
_LOOP = re.compile(r"^(?:for|when|switch)\b|\.(?:each|forEach)$")
_CONDITIONAL_STATEMENT = re.compile(r"^(?:else\s+)?if\s*\((?:[^()]|\([^()]*\))*\)\s*|^else\s+")
_PROJECT = re.compile(
    r"""\bproject\s*\(\s*(?:path\s*[:=]\s*)?["']([^"']*)["']|\bprojects\.([\w.]+)"""
)
_COORDINATES = re.compile(r"""["']([\w.-]+:[\w.-]+)(?::([^"'@:]*))?(?:[:@][^"']*)?["']""")
_NAMED_PART = re.compile(r"""\b(group|name|version)\s*[:=]\s*["']([^"']*)["']""")
_KOTLIN = re.compile(r"""\bkotlin\s*\(\s*"([\w-]+)\"""")
_ALIAS = re.compile(r"\blibs\.([\w.]+)")
_NO_PACKAGE = re.compile(r"\b(?:files|fileTree|gradleApi|gradleTestKit|localGroovy|sourceSets)\b")
# Blocks whose own `dependencies` block declares none.
_OTHER_USES = re.compile(r"dependencyManagement|[sS]hadowJar")
_SOME_PROJECTS = re.compile(r"configure\s*\(|project\s*\(|(?:sub|all)projects\b")
_MOST_BLOCKS = 100


class _Statement(NamedTuple):
    blocks: list[str]  # the text before each `{` around it, outermost first
    text: str
    line: int


def read(reading: Reading, paths: list[str]) -> Iterator[Component]:
    scripts = {}
    for path in paths:
        try:
            scripts[path] = reading.text(path)
        except Unreadable as reason:
            reading.problem(path, str(reason))
    for build in read_gradle_builds(scripts):
        components = {
            folder: Component("maven", path, folder or ".") for path, folder in build.owners.items()
        }
        if build.root in components and (name := _ROOT_NAME.search(build.settings)):
            components[build.root].name = name[1]
        catalog = _catalog(reading, build)
        for path in build.scripts:
            _read_script(reading, build, path, catalog, components)
        yield from components.values()


def _read_script(
    reading: Reading,
    build: Build,
    path: str,
    catalog: dict[str, list[Library]],
    components: dict[str, Component],
) -> None:
    left_out = []
    for blocks, text, line in _statements(build.scripts[path]):
        while blocks and _CONDITION.match(blocks[-1]):
            blocks.pop()
        if len(blocks) > 1 and blocks[-2] == "dependencies" and _LOOP.search(blocks[-1]):
            left_out.append(line)
        if not blocks or blocks[-1].rpartition(".")[2] != "dependencies":
            continue
        declared = _DECLARATION.fullmatch(_CONDITIONAL_STATEMENT.sub("", text))
        if not declared or declared[1] in _NOT_CONFIGURATIONS:
            continue
        if _NO_PACKAGE.search(text) or any(map(_OTHER_USES.search, blocks)):
            continue
        needs = list(_needs(build, catalog, declared[2], Need("", "", declared[1], path, line)))
        users = [components[one] for one in _users(build, path, blocks) if one in components]
        for user in users:
            user.needs += needs
        if not (needs and users):
            left_out.append(line)
    if left_out:
        reason = (
            f"dependencies are left out ({len(left_out):,}): "
            "only running the build would tell what they are, or whose"
        )
        reading.problem(path, reason, left_out[0])


def _statements(script: str) -> Iterator[_Statement]:
    """Split a script into statements. The text before a `{` is one too."""
    blocks: list[str] = []
    pieces: list[str] = []
    line = start = 1
    brackets = 0
    for token in _TOKEN.findall(script + "\n"):
        if not pieces:
            start = line
        line += token.count("\n")
        if brackets or token not in ("{", "}", ";", "\n"):
            brackets = max(0, brackets + (token in ("(", "[")) - (token in (")", "]")))
            pieces.append(token)
            continue
        text, pieces = "".join(pieces).strip(), []
        if text:
            yield _Statement(blocks[-_MOST_BLOCKS:], text, start)
        if token == "{":
            blocks.append(text)
        elif token == "}" and blocks:
            blocks.pop()


def _users(build: Build, path: str, blocks: list[str]) -> list[str]:
    """Return the folders of the projects that a block configures, as far as that is written out."""
    own = build.owners.get(path)
    block = next(filter(_SOME_PROJECTS.match, reversed(blocks)), None)
    if own is None or block is None:
        return [] if own is None else [own]
    if block in ("subprojects", "allprojects"):
        if blocks[-2] != block:  # what stands between may pick some of them
            return []
        below = [
            one for one in build.projects if one != own and (not own or one.startswith(f"{own}/"))
        ]
        return below if block == "subprojects" else [own, *below]
    named = _PROJECT.match(block)
    folder = build.folder_of(named[1]) if named else None
    return [] if folder is None else [folder]


def _needs(
    build: Build, catalog: dict[str, list[Library]], arguments: str, blank: Need
) -> Iterator[Need]:
    """Yield what the arguments of a declaration name, as copies of `blank`."""
    for path, accessor in _PROJECT.findall(arguments):
        if (folder := build.folder_of(path or accessor)) is not None:
            yield blank._replace(constraint=path or accessor, folder=folder or ".")
    arguments = _PROJECT.sub("", arguments)
    libraries: list[Library] = _COORDINATES.findall(arguments)
    libraries += [(f"org.jetbrains.kotlin:kotlin-{one}", "") for one in _KOTLIN.findall(arguments)]
    for alias in _ALIAS.findall(arguments):
        libraries += catalog.get(normalize(re.sub(r"(?:\.(?:get|asProvider))+$", "", alias)), [])
    if library := _library(dict(_NAMED_PART.findall(arguments)), {}):
        libraries.append(library)
    yield from (blank._replace(name=name, constraint=version) for name, version in libraries)


def _catalog(reading: Reading, build: Build) -> dict[str, list[Library]]:
    """Return the libraries that each alias after `libs.` stands for."""
    # A build of plugins, such as buildSrc, most often borrows the catalog of the build around it.
    found = reading.manifests_above(
        join(build.root, "settings.gradle"), "gradle/libs.versions.toml"
    )
    _, parsed = next(found, ("", None))

    def key(alias: str) -> str:
        return normalize(re.sub("[-_]", ".", alias))

    catalog = {
        key(alias): [library]
        for alias, entry in mapping(at(parsed, "libraries")).items()
        if (library := _library(entry, mapping(at(parsed, "versions"))))
    }
    for bundle, aliases in mapping(at(parsed, "bundles")).items():
        libraries = [one for alias in strings(aliases) for one in catalog.get(key(alias), [])]
        catalog[f"bundles.{key(bundle)}"] = libraries
    return catalog


def _library(entry: Any, versions: dict[str, Any]) -> Library | None:
    """Read a library that is given as one text, or as a table of its parts."""
    match entry:
        case str(module) | {"module": str(module)}:
            pass
        case {"group": str(group), "name": str(name)}:
            module = f"{group}:{name}"
        case _:
            return None
    if not (found := _COORDINATES.fullmatch(f'"{module}"')):
        return None
    version = at(entry, "version") or found[2]
    for reference in strings(at(version, "ref")):
        version = versions.get(reference)
    rich = [at(version, kind) for kind in ("strictly", "require", "prefer")]
    return found[1], next(iter(strings([version, *rich])), "")

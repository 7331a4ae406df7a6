"""The builds of Gradle in a checkout, and the folder of each of their projects. Nothing is run."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from workbench.source.paths import join

ENDINGS = (".gradle", ".gradle.kts")

_COMMENT = re.compile(r"""("[^"\n]*"|'[^'\n]*')|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL)
_INCLUDE = re.compile(r"""\binclude\b[\s(]*((?:["'][^"'\n]*["'][\s,]*)+)""")
_MOVED = re.compile(r"""project\(["']([^"'\n]+)["']\)\.projectDir\s*=[^"'\n]*["']([^"'\n]+)""")


@dataclass
class Build:
    """One build. In its folders, the top of the checkout is ""."""

    root: str
    settings: str = ""  # the text of its settings script
    scripts: dict[str, str] = field(default_factory=dict)  # the text of each other script, by path
    owners: dict[str, str] = field(
        default_factory=dict
    )  # the folder of each build script's project
    folders: dict[str, str] = field(default_factory=dict)  # by the normal form of a project's path

    @property
    def projects(self) -> list[str]:
        return sorted({*self.folders.values(), *self.owners.values()})

    def folder_of(self, project: str) -> str | None:
        return self.folders.get(normalize(project))


def normalize(name: str) -> str:
    """Return a name as both `:a:my-lib` and the accessor `a.myLib` spell it."""
    return re.sub("[-_]", "", re.sub("[:/]", ".", name)).strip(".").lower()


def read_gradle_builds(scripts: dict[str, str]) -> Iterator[Build]:
    """Group scripts, given as texts by path, into builds. Comments go, and lines stay."""
    roots = {posixpath.dirname(p) for p in scripts if posixpath.basename(p).startswith("settings.")}
    builds: dict[str, Build] = {}
    for path, text in scripts.items():
        folder, name = posixpath.split(path)
        root, stem = folder, name.partition(".gradle")[0]
        while root and root not in roots:
            root = posixpath.dirname(root)
        build = builds.setdefault(root, Build(root))
        code = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
        if stem == "settings":
            build.settings += code
            continue
        build.scripts[path] = code
        if stem in ("build", posixpath.basename(folder)):
            build.owners[path] = build.folders[normalize(folder[len(root) :])] = folder
    for root, build in builds.items():
        for included in _INCLUDE.findall(build.settings):
            for name in re.findall(r"""["']([^"'$]+)["']""", included):
                build.folders[normalize(name)] = join(
                    root, name.strip(":/").replace(":", "/"), root=""
                )
        for name, folder in _MOVED.findall(build.settings):
            moved = re.sub(r"^\$[\w{}.]+/", "", folder).lstrip("/")
            build.folders[normalize(name)] = join(root, moved, root="")
        yield build

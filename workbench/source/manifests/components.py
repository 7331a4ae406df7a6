"""All the components of a checkout, and which of their needs are each other."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module

from workbench.source.checkout import Checkout
from workbench.source.languages.base import CERTAIN, INFERRED
from workbench.source.manifests.base import Component, Need, Reading
from workbench.source.manifests.gradle_projects import ENDINGS as GRADLE_ENDINGS
from workbench.source.roles import is_requirements, is_setup_script
from workbench.source.text import Unreadable

_SINGLE = {
    "package.json": "npm",
    "composer.json": "composer",
    "go.mod": "go",
    "Cargo.toml": "cargo",
}
_READ = (*_SINGLE, "pyproject.toml", "setup.py", "setup.cfg", "pom.xml")
_NOT_READ = ("Gemfile", "Pipfile")
_NOT_OURS = re.compile(
    r"(?:^|/)(?:node_modules|site-packages|vendor|testdata|_*fixtures_*|test/resources)/"
)
_SAMPLES = re.compile(r"(?:^|/)(?:examples?|samples?|demos?|tests?|__tests__|e2e)/")


class Components(Reading):
    def __init__(self, checkout: Checkout) -> None:
        super().__init__(checkout)
        self.foreign: list[str] = []  # the manifests of other people's code, and of test data
        self.unsupported: list[str] = []
        paths: dict[str, list[str]] = {kind: [] for kind in (*_READ, "requirements", "gradle")}
        for path in sorted(self.files):
            if kind := self._kind(path):
                if _NOT_OURS.search(path) and path not in checkout.listing.forced:
                    self.foreign.append(path)
                else:
                    paths.get(kind, self.unsupported).append(path)
        self.all = sorted(self._read(paths), key=_precedence)

    def _kind(self, path: str) -> str | None:
        """Return the kind of manifest that a file is, if any."""
        name = path.rpartition("/")[2]
        if name == "setup.py":
            return name if path == name or self._builds_a_package(path) else None
        if name.endswith(GRADLE_ENDINGS):
            return "gradle"
        if is_requirements(path):
            return "requirements"
        return name if name in _READ or name in _NOT_READ else None

    def _builds_a_package(self, path: str) -> bool:
        try:
            return is_setup_script(self.text(path))
        except Unreadable:
            return False  # the code builder lists it as skipped

    def _read(self, paths: dict[str, list[str]]) -> Iterator[Component]:
        setups = paths["setup.py"] + paths["setup.cfg"]
        if paths["pyproject.toml"] or setups or paths["requirements"]:
            from workbench.source.manifests import python

            yield from python.read(self, paths["pyproject.toml"], setups, paths["requirements"])
        if paths["pom.xml"]:
            from workbench.source.manifests import maven

            yield from maven.read(self, paths["pom.xml"])
        if paths["gradle"]:
            from workbench.source.manifests import gradle

            yield from gradle.read(self, paths["gradle"])
        for name, module in _SINGLE.items():
            for path in paths[name]:
                is_valid = self.manifest(path) is not None
                if is_valid and (one := import_module(f"{__package__}.{module}").read(self, path)):
                    yield one

    @cached_property
    def _in_folder(self) -> dict[tuple[str, str], Component]:
        return {(one.ecosystem, one.folder): one for one in self.all}

    @cached_property
    def _named(self) -> dict[tuple[str, str], list[Component]]:
        found: dict[tuple[str, str], list[Component]] = {}
        for one in self.all:
            found.setdefault((one.ecosystem, one.identity), []).append(one)
        return found

    def provider(self, user: Component, need: Need) -> tuple[Component | None, float]:
        """Return the component that satisfies a need, if any, and how sure that is."""
        if need.folder is not None:
            return self._in_folder.get((user.ecosystem, need.folder)), CERTAIN
        named = self._named.get((user.ecosystem, need.name), []) if need.name else []
        if need.origin != "workspace":
            # An example is often named after the package that it shows.
            named = [
                one
                for one in named
                if not need.origin and user.manifest.startswith(_samples_folder(one))
            ]
        nearest = max(named, key=lambda one: _shared(one, user), default=None)
        is_sure = nearest is None or need.origin == "workspace" or user.ecosystem == "maven"
        return nearest, CERTAIN if is_sure and len(named) < 2 else INFERRED


def _precedence(component: Component) -> tuple[bool, int, str]:
    """Order components. Of several with one name, the first gets the plain key.

    That is the outermost. But the first release read only some formats, and their keys must stay.
    """
    path = component.manifest
    is_later_format = path.endswith(("Cargo.toml", "setup.py", "setup.cfg", *GRADLE_ENDINGS))
    return is_later_format, path.count("/"), path


def _samples_folder(component: Component) -> str:
    found = _SAMPLES.search(component.manifest)
    return component.manifest[: found.end()] if found else ""


def _shared(one: Component, other: Component) -> int:
    return len(posixpath.commonpath([one.manifest, other.manifest]))

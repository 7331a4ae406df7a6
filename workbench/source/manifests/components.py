"""All the components of a checkout, and which of their needs are each other."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module

from workbench.source.checkout import Checkout
from workbench.source.languages.base import CERTAIN, INFERRED
from workbench.source.manifests.base import Component, Need, Reading
from workbench.source.roles import is_requirements, is_setup_script
from workbench.source.text import Unreadable

_SINGLE = {"package.json": "npm", "composer.json": "composer", "go.mod": "go"}
_READ = (*_SINGLE, "pyproject.toml", "pom.xml")
_NOT_READ = ("setup.py", "build.gradle", "build.gradle.kts", "Cargo.toml", "Gemfile", "Pipfile")
_NOT_OURS = re.compile(
    r"(?:^|/)(?:node_modules|site-packages|vendor|testdata|_*fixtures_*|test/resources)/"
)
_SAMPLES = re.compile(r"(?:^|/)(?:examples?|samples?|demos?|tests?|__tests__|e2e)/")


class Components(Reading):
    def __init__(self, checkout: Checkout) -> None:
        super().__init__(checkout)
        self.foreign: list[str] = []  # the manifests of other people's code, and of test data
        self.unsupported: list[str] = []
        paths: dict[str, list[str]] = {name: [] for name in (*_READ, "requirements")}
        for path in sorted(self.files):
            name = "requirements" if is_requirements(path) else path.rpartition("/")[2]
            if path.endswith("/setup.py") and not self._builds_a_package(path):
                continue
            if name in _READ or name in _NOT_READ or is_requirements(path):
                if _NOT_OURS.search(path) and path not in checkout.listing.forced:
                    self.foreign.append(path)
                else:
                    paths.get(name, self.unsupported).append(path)
        # The outermost come first, and so keep a name that several have.
        self.all = sorted(self._read(paths), key=lambda c: (c.manifest.count("/"), c.manifest))

    def _builds_a_package(self, path: str) -> bool:
        try:
            return is_setup_script(self.text(path))
        except Unreadable:
            return False  # the code builder lists it as skipped

    def _read(self, paths: dict[str, list[str]]) -> Iterator[Component]:
        if paths["pyproject.toml"] or paths["requirements"]:
            from workbench.source.manifests import python

            yield from python.read(self, paths["pyproject.toml"], paths["requirements"])
        if paths["pom.xml"]:
            from workbench.source.manifests import maven

            yield from maven.read(self, paths["pom.xml"])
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


def _samples_folder(component: Component) -> str:
    found = _SAMPLES.search(component.manifest)
    return component.manifest[: found.end()] if found else ""


def _shared(one: Component, other: Component) -> int:
    return len(posixpath.commonpath([one.manifest, other.manifest]))

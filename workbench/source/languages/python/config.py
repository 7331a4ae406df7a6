"""The source folders that packaging and test configuration declares."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from workbench.source.languages.base import Project
from workbench.source.manifests.values import at, mapping, strings
from workbench.source.paths import join

# A package name ("" for any) and the folder that holds its modules.
Root = tuple[str, str]

_FOLDER_LISTS = (
    "setuptools.packages.find.where",
    "pytest.ini_options.pythonpath",
    "pytest.pythonpath",
    "hatch.build.sources",
    "hatch.build.targets.wheel.sources",
    "maturin.python-source",
    "pdm.build.package-dir",
    "uv.build-backend.module-root",
    "mypy.mypy_path",
    "pyright.extraPaths",
)
_PACKAGE_LISTS = ("hatch.build.packages", "hatch.build.targets.wheel.packages")
_PACKAGE_DIR = re.compile(r"package_dir\s*=\s*\{([^{}]*)\}")
_PAIR = re.compile(r"""["']([\w.]*)["']\s*:\s*["']([^"'\n]*)["']""")


def declared_roots(project: Project, folder: str) -> list[Root]:
    roots = list(_pyproject(at(project.manifest(join(folder, "pyproject.toml")), "tool")))
    for name, reader in _READERS.items():
        path = join(folder, name)
        if path in project.files and (text := project.read(path)):
            try:
                roots += reader(text)
            except ValueError as error:
                project.problem(path, f"its source folders cannot be read: {error}")
    return [(package, join(folder, place, root="")) for package, place in roots]


def _pyproject(tool: Any) -> Iterator[Root]:
    def listed(setting: str) -> list[str]:
        value = at(tool, *setting.split("."))
        return strings(list(value) if isinstance(value, dict) else value)

    for name, place in mapping(at(tool, "setuptools", "package-dir")).items():
        if isinstance(place, str):
            yield name, place
    for setting in _FOLDER_LISTS:
        yield from (("", place) for place in listed(setting))
    for setting in _PACKAGE_LISTS:
        yield from (("", posixpath.dirname(one.rstrip("/"))) for one in listed(setting))
    if isinstance(packages := at(tool, "poetry", "packages"), list):
        yield from (("", place) for one in packages for place in strings(at(one, "from")))


def _ini(text: str) -> Iterator[Root]:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(error.message.partition("\n")[0]) from error
    for line in parser.get("options", "package_dir", fallback="").splitlines():
        name, _, place = line.rpartition("=")
        if place.strip():
            yield name.strip(), place.strip()
    for section in ("pytest", "tool:pytest"):
        yield from (("", one) for one in parser.get(section, "pythonpath", fallback="").split())


def _setup(text: str) -> Iterator[Root]:
    for table in _PACKAGE_DIR.findall(text):
        yield from _PAIR.findall(table)


_READERS = {"setup.cfg": _ini, "setup.py": _setup, "pytest.ini": _ini, "tox.ini": _ini}

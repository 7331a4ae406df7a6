"""The source folders that packaging and test configuration declares."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from workbench.source.languages.base import Project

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
    found = []
    for name, reader in _READERS.items():
        path = posixpath.join(folder, name)
        if path in project.files and (text := project.read(path)):
            try:
                roots = list(reader(text.removeprefix("\ufeff")))
            except (ValueError, RecursionError) as error:
                project.problem(path, f"its source folders cannot be read: {error}")
                continue
            for package, place in roots:
                place = posixpath.normpath(posixpath.join(folder, place.replace("\\", "/")))
                found.append((package, "" if place == "." else place))
    return found


def _at(table: Any, dotted: str) -> Any:
    for name in dotted.split("."):
        table = table.get(name) if isinstance(table, dict) else None
    return table


def _strings(value: Any) -> list[str]:
    values = value if isinstance(value, list | dict) else [value]
    return [one for one in values if isinstance(one, str)]


def _pyproject(text: str) -> Iterator[Root]:
    import tomllib

    tool = tomllib.loads(text).get("tool")
    if isinstance(folders := _at(tool, "setuptools.package-dir"), dict):
        yield from ((name, place) for name, place in folders.items() if isinstance(place, str))
    for setting in _FOLDER_LISTS:
        yield from (("", place) for place in _strings(_at(tool, setting)))
    for setting in _PACKAGE_LISTS:
        yield from (
            ("", posixpath.dirname(one.rstrip("/"))) for one in _strings(_at(tool, setting))
        )
    if isinstance(packages := _at(tool, "poetry.packages"), list):
        yield from (("", place) for one in packages for place in _strings(_at(one, "from")))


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


_READERS = {
    "pyproject.toml": _pyproject,
    "setup.cfg": _ini,
    "setup.py": _setup,
    "pytest.ini": _ini,
    "tox.ini": _ini,
}

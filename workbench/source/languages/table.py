"""The languages. A new one is a module in this folder, a row here, and rows in test_alike.py."""

import posixpath
from importlib import import_module
from typing import NamedTuple

from workbench.source.languages.base import Parsed, Project, Resolver


class Language(NamedTuple):
    name: str  # also that of its module
    endings: tuple[str, ...]

    def parse(self, path: str, text: str) -> Parsed:
        parsed: Parsed = import_module(f"{__package__}.{self.name}").parse(path, text)
        return parsed

    def resolver(self, project: Project) -> Resolver:
        resolver: Resolver = import_module(f"{__package__}.{self.name}").Resolver(project)
        return resolver


LANGUAGES = {
    row.name: row
    for row in (
        Language("python", (".py", ".pyi", ".pyw")),
        Language("javascript", (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")),
        Language("go", (".go",)),
        Language("java", (".java",)),
        Language("php", (".php", ".phtml", ".inc")),
        Language("markup", (".html", ".htm", ".jinja", ".jinja2", ".j2", ".twig", ".tpl")),
        Language("css", (".css", ".scss", ".less")),
    )
}
_BY_ENDING = {ending: row for row in LANGUAGES.values() for ending in row.endings}


def ending(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def language_of(path: str) -> Language | None:
    return _BY_ENDING.get(ending(path))

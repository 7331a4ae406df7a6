"""The outline tier: a file's symbols and imports, found by its language's query. It sees no calls.

`queries/README.md` says what a query file may capture.
"""

from typing import TYPE_CHECKING

from workbench.source.languages.base import Parsed, Project, Resolver

if TYPE_CHECKING:
    from workbench.source.languages.table import Language


def parse(language: "Language", text: str) -> Parsed:
    # Imported here, so that resolving does not load tree-sitter.
    from workbench.source.languages.outline.parser import read_file

    return read_file(language, text)


def resolver(language: "Language", project: Project) -> Resolver:
    from workbench.source.languages.outline import imports, rust

    if language.name == "rust":
        return rust.Resolver(project)
    return imports.Resolver(project, language.name)

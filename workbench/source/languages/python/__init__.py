"""Python: sources, scripts, stubs and notebooks."""

from typing import Any

from workbench.source.languages.base import Parsed
from workbench.source.languages.table import NOTEBOOK, ending


def parse(path: str, text: str) -> Parsed:
    from workbench.source.languages.python.definitions import read, read_statements

    if ending(path) == NOTEBOOK:
        from workbench.source.languages.python.notebook import statements

        return read_statements(*statements(text), is_script=True)
    return read(text)


def __getattr__(name: str) -> Any:
    """Load `Resolver` at its first use. A hook only parses, and has no time to spare."""
    if name != "Resolver":
        raise AttributeError(name)
    from workbench.source.languages.python.links import Resolver

    return Resolver

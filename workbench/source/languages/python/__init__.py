"""Python: sources, scripts, stubs and notebooks."""

from workbench.source.languages.base import Parsed
from workbench.source.languages.python.links import Resolver
from workbench.source.languages.table import NOTEBOOK, ending

__all__ = ["Resolver", "parse"]


def parse(path: str, text: str) -> Parsed:
    from workbench.source.languages.python.definitions import read, read_statements

    if ending(path) == NOTEBOOK:
        from workbench.source.languages.python.notebook import statements

        return read_statements(*statements(text), is_script=True)
    return read(text)

"""Python: sources, scripts and stubs."""

from workbench.source.languages.base import Parsed
from workbench.source.languages.python.links import Resolver

__all__ = ["Resolver", "parse"]


def parse(path: str, text: str) -> Parsed:
    from workbench.source.languages.python.definitions import read

    return read(text)

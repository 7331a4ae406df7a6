"""Java. `shapes` describes what passes from the parser to the resolver."""

from workbench.source.languages.base import Parsed
from workbench.source.languages.java.resolver import Resolver

__all__ = ["Resolver", "parse"]


def parse(path: str, text: str) -> Parsed:
    from workbench.source.languages.java.declarations import read

    return read(text)

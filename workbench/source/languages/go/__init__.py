"""Go. The parser turns a file into terms (see terms.py), and the resolver works out their types."""

from workbench.source.languages.base import Parsed
from workbench.source.languages.go.resolver import Resolver

__all__ = ["Resolver", "parse"]


def parse(path: str, text: str) -> Parsed:
    # Imported here, so that resolving does not load tree-sitter.
    from workbench.source.languages.go.declarations import read_file

    return read_file(text)

"""JavaScript and TypeScript, with JSX.

The parser turns a file into terms (see `terms`), and the resolver evaluates them across files.
"""

from workbench.source.languages.base import Parsed
from workbench.source.languages.javascript.resolver import Resolver

__all__ = ["Resolver", "parse"]


def parse(path: str, text: str) -> Parsed:
    from workbench.source.languages.javascript import parser

    return parser.parse(path, text)

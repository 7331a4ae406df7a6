"""Tree-sitter's tree of Python, with the syntax that is newer than its grammar."""

import re

import tree_sitter_python
from tree_sitter import Node

from workbench.source.languages.tree import blank, closing_bracket, syntax_tree

_GENERIC = re.compile(rb"\b(?:def|class|type)[ \t]+[\w\x80-\xff]+[ \t]*\[")
_TOKEN = re.compile(rb""""[^"\n]*"|'[^'\n]*'|#.*|[=,(\[{)\]}]""")


def read_tree(source: str) -> Node:
    return syntax_tree(tree_sitter_python.language, source, _respell)


def _respell(source: bytearray) -> None:
    """Blank the defaults of type parameters, as in `class Box[T = int]` (Python 3.13)."""
    written = bytes(source)
    for generic in _GENERIC.finditer(written):
        if (end := closing_bracket(written, generic.end() - 1)) is None:
            continue
        depth, default = 0, None
        for token in _TOKEN.finditer(written, generic.end(), end + 1):
            if depth == 0 and token[0] == b"=":
                default = token.start()
            elif depth == 0 and token[0] in b",]" and default:
                if written[default + 1 : token.start()].strip():
                    blank(source, default, token.start())
                default = None
            depth += (token[0] in b"([{") - (token[0] in b")]}")

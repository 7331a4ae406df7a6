"""The syntax tree of Go, with the syntax that is newer than the grammar."""

import re

import tree_sitter_go
from tree_sitter import Node

from workbench.source.languages.tree import closing_bracket, syntax_tree

_NEW = re.compile(rb"\bnew\(")


def read_tree(source: str) -> Node:
    # The grammar wants a line end after the last declaration.
    return syntax_tree(tree_sitter_go.language, source.removesuffix("\n") + "\n", _respell)


def _respell(source: bytearray) -> None:
    """Make `new(value)` (Go 1.26) an ordinary call. To the grammar, `new` takes only a type."""
    written = bytes(source)
    for call in _NEW.finditer(written):
        end = closing_bracket(written, call.end() - 1, within=500)
        alone = written[call.start() : end + 1].decode() if end else "("
        if syntax_tree(tree_sitter_go.language, f"var _ = {alone}\n").has_error:
            source[call.start()] = ord("N")

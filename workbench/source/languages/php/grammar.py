"""The syntax tree of PHP, with the syntax that is newer than the grammar."""

import re

import tree_sitter_php
from tree_sitter import Node

from workbench.source.languages.tree import blank_matches, syntax_tree

# PHP 8.5 has a cast to void, and a constructor's parameter that declares a final property.
_BLANKED = re.compile(rb"(\(\s*void\s*\))|[(,\]]\s*(final)\s+(?=public|protected|readonly)")


def read_tree(source: str) -> Node:
    return syntax_tree(tree_sitter_php.language_php, source, lambda it: blank_matches(it, _BLANKED))

"""What counts in PHP."""

import re

import tree_sitter_php
from tree_sitter import Node

from workbench.source.languages.tree import parts, syntax_tree, text
from workbench.source.pins.syntax.walk import Walk, piece

_NEW = ("object_creation_expression", "anonymous_class")


class Rules(Walk):
    LISTS = (
        "program",
        "compound_statement",
        "colon_block",
        "declaration_list",
        "enum_declaration_list",
        "formal_parameters",
        "case_statement",
        "default_statement",
    )
    NUMBERS = ("integer", "float")
    STRINGS = ("encapsed_string",)
    VERBATIM = ("variable_name", "heredoc", "nowdoc", "shell_command_expression")
    SELVES = ("$this", "self", "static")

    def parse(self, path: str, source: str) -> Node:
        return syntax_tree(tree_sitter_php.language_php, source)

    def rewrite(self, node: Node, parent: Node) -> bool:
        match node.type:
            case "string":
                value = re.sub(r"\\([\\'])", r"\1", text(node).lstrip("bB")[1:-1])
                self.string([piece(value, node)], node)
            case "arguments" if parent.type in _NEW and not parts(node):
                self.unwrap(node)
            case "boolean" | "null":
                self.emit(text(node).lower(), node)
            case _:
                return False
        return True

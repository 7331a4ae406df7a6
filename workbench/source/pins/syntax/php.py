"""What counts in PHP."""

import re

from tree_sitter import Node

from workbench.source.languages.php.grammar import read_tree
from workbench.source.languages.tree import parts, text
from workbench.source.pins.syntax.walk import Walk, only_part, piece

_NEW = ("object_creation_expression", "anonymous_class")
_TAKE_NAMES = (
    "object_creation_expression",
    "function_call_expression",
    "scoped_call_expression",
    "scoped_property_access_expression",
    "class_constant_access_expression",
)
_SQUARE = {"(": "[", ")": "]"}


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
        return read_tree(source)

    def rewrite(self, node: Node, parent: Node) -> bool:
        match node.type:
            case "string":
                value = re.sub(r"\\([\\'])", r"\1", text(node).lstrip("bB")[1:-1])
                self.string([piece(value, node)], node)
            case "arguments" if parent.type in _NEW and not parts(node):
                self.unwrap(node)
            case "parenthesized_expression" if _is_constant_for_name(node, parent):
                self.branch(node)
            case "array_creation_expression" | "list_literal":
                self._array(node)
            case "boolean" | "null":
                self.emit(text(node).lower(), node)
            case _:
                return False
        return True

    def _array(self, node: Node) -> None:
        """Give `array(...)` and `list(...)` as `[...]`."""
        label = self.open(node)
        for child in node.children:
            if child.type in _SQUARE:
                self.emit(_SQUARE[child.type], child)
            elif child.type not in ("array", "list"):
                self.visit(child, node)
        self.close(label)


def _is_constant_for_name(brackets: Node, parent: Node) -> bool:
    """Whether brackets make a constant of what would name a class or function, as in `new (A)`."""
    inner = only_part(brackets)
    if inner is None or inner.type not in ("name", "qualified_name", "relative_name"):
        return False
    return parent.type in _TAKE_NAMES or any(one.type == "instanceof" for one in parent.children)

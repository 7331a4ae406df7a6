"""What counts in Java."""

from textwrap import dedent

from tree_sitter import Node

from workbench.source.languages.java.grammar import read_tree
from workbench.source.languages.tree import parts, text
from workbench.source.pins.syntax.walk import Walk, only_part


class Rules(Walk):
    LISTS = (
        "program",
        "block",
        "class_body",
        "interface_body",
        "constructor_body",
        "annotation_type_body",
        "enum_body",
        "enum_body_declarations",
        "formal_parameters",
        "switch_block_statement_group",
    )
    NUMBERS = (
        "decimal_integer_literal",
        "hex_integer_literal",
        "octal_integer_literal",
        "binary_integer_literal",
        "decimal_floating_point_literal",
    )
    STRINGS = ("string_literal",)
    CALLS_METHODS_BARE = True

    def parse(self, path: str, source: str) -> Node:
        return read_tree(source)

    def rewrite(self, node: Node, parent: Node) -> bool:
        match node.type:
            case "string_literal" if text(node).startswith('"""'):
                _, _, block = text(node).partition("\n")
                self.emit(f'"""{dedent(block)}', node)
            case "inferred_parameters" if only_part(node):
                self.unwrap(node)
            case "enum_body_declarations" if not parts(node):
                self.unwrap(node)
            case _:
                return False
        return True

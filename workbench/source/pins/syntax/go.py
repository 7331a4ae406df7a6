"""What counts in Go."""

import tree_sitter_go
from tree_sitter import Node

from workbench.source.languages.tree import end_line, line, parts, syntax_tree, text
from workbench.source.pins.base import DIRECTIVE, Token
from workbench.source.pins.syntax.walk import Walk, piece


class Rules(Walk):
    LISTS = (
        "source_file",
        "block",
        "statement_list",
        "field_declaration_list",
        "interface_type",
        "var_spec_list",
    )
    NUMBERS = ("int_literal", "float_literal", "imaginary_literal")
    STRINGS = ("interpreted_string_literal",)

    def parse(self, path: str, source: str) -> Node:
        return syntax_tree(tree_sitter_go.language, source.removesuffix("\n") + "\n")

    def is_list(self, node: Node) -> bool:
        if node.type in ("const_declaration", "type_declaration"):
            return node.children[-1].type == ")"
        return super().is_list(node)

    def is_self(self, receiver: str, definition: Node) -> bool:
        receivers = parts(definition.child_by_field_name("receiver"))
        return any(text(one.child_by_field_name("name")) == receiver for one in receivers)

    def first_node(self, definition: Node) -> Node:
        # Such a constant takes its value from those above it.
        if definition.type == "const_spec":
            value = definition.child_by_field_name("value")
            if value is None or "iota" in text(value):
                return parts(definition.parent)[0]
        return definition

    def rewrite(self, node: Node, parent: Node) -> bool:
        if node.type != "raw_string_literal":
            return False
        self.string([piece(text(node)[1:-1], node)], node)
        return True

    def comment(self, node: Node) -> None:
        below = node.next_sibling if b'import "C"' in self.source else None
        while below and below.type == "comment":
            below = below.next_sibling
        if text(below) == 'import "C"':  # the comment is C code
            self.tokens.append(Token(text(node), line(node), end_line(node), DIRECTIVE))
        else:
            super().comment(node)

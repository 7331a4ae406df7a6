"""What counts in Go."""

from tree_sitter import Node

from workbench.source.languages.go.grammar import read_tree
from workbench.source.languages.tree import end_line, line, parts, text
from workbench.source.pins.base import DIRECTIVE, Token
from workbench.source.pins.syntax.walk import Walk, only_part, piece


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
        return read_tree(source)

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
        match node.type:
            case "raw_string_literal":
                self.string([piece(text(node)[1:-1], node)], node)
            case "parenthesized_type" if _holds_back_arrow(node, parent):
                self.branch(node)
            case _:
                return False
        return True

    def comment(self, node: Node) -> None:
        below = node.next_sibling if b'import "C"' in self.source else None
        while below and below.type == "comment":
            below = below.next_sibling
        if text(below) == 'import "C"':  # the comment is C code
            self.tokens.append(Token(text(node), line(node), end_line(node), DIRECTIVE))
        else:
            super().comment(node)


def _holds_back_arrow(brackets: Node, parent: Node) -> bool:
    """Whether these are the brackets of `chan (<-chan T)`, which is not `chan<- chan T`."""
    if parent.type != "channel_type" or any(one.type == "<-" for one in parent.children):
        return False
    return text(only_part(brackets)).startswith("<-")

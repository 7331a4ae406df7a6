"""What counts in JavaScript and TypeScript, with JSX."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.source.languages.javascript.parser import read_tree
from workbench.source.languages.tree import end_line, parts, text
from workbench.source.pins.base import Token
from workbench.source.pins.syntax.literals import double
from workbench.source.pins.syntax.walk import Piece, Walk, only_part, piece

_KEYED = (
    "pair",
    "pair_pattern",
    "method_definition",
    "property_signature",
    "public_field_definition",
    "field_definition",
    "enum_assignment",
)
_CHAINS = ("member_expression", "call_expression", "subscript_expression", "non_null_expression")


class Rules(Walk):
    LISTS = (
        "program",
        "statement_block",
        "class_body",
        "interface_body",
        "enum_body",
        "object",
        "object_type",
        "formal_parameters",
        "switch_case",
        "switch_default",
    )
    STRINGS = ("string",)
    VERBATIM = ("regex",)

    def parse(self, path: str, source: str) -> Node:
        root, _ = read_tree(path, source)
        return root

    def rewrite(self, node: Node, parent: Node) -> bool:
        match node.type:
            case "string" if parent.type == "jsx_attribute":  # has no escapes
                self.string([piece(text(node)[1:-1], node)], node)
            case "string" if _is_plain_key(node, parent):
                self.name(text(node)[1:-1], node)
            case "formal_parameters" if parent.type == "arrow_function" and _is_one_name(node):
                self.unwrap(node, ("(", ")", ","))
            case "required_parameter" if node.child_count == 1:
                self.unwrap(node)
            case "arguments" if parent.type == "new_expression" and not parts(node):
                self.unwrap(node)
            case "union_type" | "intersection_type" if only_part(node):
                self.unwrap(node, ("|", "&"))
            case "parenthesized_expression" if parent.type in _CHAINS and _is_optional(node):
                self.branch(node)  # the brackets end what `?.` skips
            case "parenthesized_expression" if _is_misread_bare(node, parent):
                self.branch(node)
            case "number":
                self.emit(double(text(node)), node)
            case "jsx_element":
                self.string(self._jsx(node), node, "jsx_element")
            case _:
                return False
        return True

    def _jsx(self, element: Node) -> Iterator[Piece]:
        before = None
        for child in element.children:
            if child.type in ("jsx_text", "html_character_reference"):
                continue
            if before:
                raw = self.source[before.end_byte : child.start_byte].decode()
                # White space that holds a line break is nothing at the ends, and a space within.
                rows = re.split(r"[ \t]*\n[ \t\n]*", raw)
                if words := " ".join(filter(None, rows)):
                    first = end_line(before) + raw[: len(raw) - len(raw.lstrip())].count("\n")
                    yield Token(words, first, first + raw.strip().count("\n"))
            yield piece(" ", child) if text(child) in ('{" "}', "{' '}") else child
            before = child


def _is_plain_key(string: Node, parent: Node) -> bool:
    is_key = parent.type in _KEYED and string != parent.child_by_field_name("value")
    return is_key and text(string)[1:-1].replace("$", "_").isidentifier()


def _is_one_name(parameters: Node) -> bool:
    one = only_part(parameters)
    return one is not None and text(one).replace("$", "_").isidentifier()


def _is_misread_bare(brackets: Node, parent: Node) -> bool:
    """Whether the grammar gives the same tree without some brackets, though the meaning differs."""
    inner = only_part(brackets)
    if inner is None:
        return False
    if parent.type == "non_null_expression":
        return inner.child_count > 0 and inner.type not in _CHAINS
    if parent.type != "expression_statement" or inner.type != "string":
        return False
    # A bare string is a directive, such as "use strict", if only strings come before it.
    above = (one for one in parts(parent.parent) if one.end_byte <= parent.start_byte)
    return all(text(one).startswith(("'", '"', "#!")) for one in above)


def _is_optional(brackets: Node) -> bool:
    """Whether brackets hold a chain with a `?.` in it."""
    link = only_part(brackets)
    while link and link.type in (*_CHAINS, "parenthesized_expression"):
        if any(child.type in ("optional_chain", "?.") for child in link.children):
            return True
        link = link.named_child(0)
    return False

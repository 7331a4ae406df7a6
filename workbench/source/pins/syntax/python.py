"""What counts in Python."""

import ast
from collections.abc import Iterator
from typing import ClassVar

from tree_sitter import Node

from workbench.source.languages.python.grammar import read_tree
from workbench.source.languages.python.syntax import parse_or_none
from workbench.source.languages.tree import line, parts, text
from workbench.source.pins.base import WORD, Token
from workbench.source.pins.syntax.walk import Piece, Walk, only_part, piece

_TUPLES = ("tuple", "expression_list", "pattern_list", "tuple_pattern")
_STRINGS = ("string", "concatenated_string")
# In these, a comma after a single item makes a tuple that has no node.
_BARE_TUPLES = (
    "subscript",
    "type_parameter",
    "case_clause",
    "match_statement",
    "expression_statement",
)


class Rules(Walk):
    LISTS = ("module", "block")
    NUMBERS = ("integer", "float")
    UNBRACKETED = (*_TUPLES, "import_from_statement", "future_import_statement", "with_clause")
    ALIASES: ClassVar = dict.fromkeys(_TUPLES, "tuple")
    SELVES = ("self", "cls")

    def parse(self, path: str, source: str) -> Node:
        return read_tree(source)

    def keeps_comma(self, parent: Node) -> bool:
        if parent.type not in _BARE_TUPLES:
            return False
        items = [one for one in parts(parent) if one.type not in ("block", "if_clause")]
        return len(items) == (2 if parent.type == "subscript" else 1)

    def rewrite(self, node: Node, parent: Node) -> bool:
        match node.type:
            case "line_continuation":
                pass
            case "string" | "concatenated_string":
                self.string(_pieces(node), node, _type_of(node))
            case "parenthesized_expression" if _is_misread_bare(node, parent):
                self.branch(node)
            case "expression_statement" if docstring := _docstring(node):
                for content in parts(docstring)[1:-1]:
                    for at, row in enumerate(text(content).split("\n"), line(content)):
                        self.tokens += [Token(word, at, at, WORD) for word in row.split()]
            case "tuple_pattern" | "tuple" if only_part(node) and not _has(node, ","):
                self.unwrap(node)
            case "tuple" | "tuple_pattern" if not parts(node):
                self.emit("()", node)
            case "argument_list" if parent.type == "class_definition" and not parts(node):
                self.unwrap(node)
            case "argument_list" if (one := only_part(node)) and one.type == "generator_expression":
                self.unwrap(node)
            case "interpolation" if _has(node, "="):  # prints its own text
                self.emit(text(node), node)
            case "format_specifier":
                self.emit(text(node), node)
            case _:
                return False
        return True


def _has(node: Node, kind: str) -> bool:
    return any(child.type == kind for child in node.children)


def _is_misread_bare(brackets: Node, parent: Node) -> bool:
    """Whether the grammar groups an expression alike without its brackets, though Python does not."""
    inner = only_part(brackets)
    if inner is None:
        return False
    return (
        (_has(inner, "^") and _has(parent, "&"))
        or (_has(inner, "**") and parent.type == "await")
        or (inner.type == "named_expression" and parent.type == "conditional_expression")
    )


def _type_of(string: Node) -> str:
    prefix = _prefix(string)
    if "t" in prefix:
        return "template"
    return "bytes" if "b" in prefix else "string"


def _prefix(string: Node) -> str:
    while string.child_count:
        string = string.children[0]
    return text(string).rstrip("'\"").lower()


def _docstring(statement: Node) -> Node | None:
    """Return the string that is all of a statement, unless it runs code."""
    string = only_part(statement)
    is_plain = string and string.type == "string" and not _has(string, "interpolation")
    return string if is_plain else None


def _pieces(node: Node) -> Iterator[Piece]:
    for child in node.children:
        if child.type in _STRINGS:
            yield from _pieces(child)
        elif child.type == "string_content":
            yield piece(_value(text(child), node), child)
        elif child.type == "string_end" and (rest := text(child).rstrip("'\"")):
            yield piece(_value(rest, node), child)  # the grammar puts last backslashes here
        elif child.type not in ("string_start", "string_end", "line_continuation"):
            yield child


def _value(content: str, string: Node) -> str:
    prefix = _prefix(string)
    if "f" in prefix:
        content = content.replace("{{", "{").replace("}}", "}")
    if "r" in prefix or "\\" not in content:
        return content
    quote = text(string.children[0])[len(prefix) :]
    # The space keeps a last backslash or quote away from the closing quote.
    match parse_or_none(f"{prefix.replace('f', '')}{quote}{content} {quote}"):
        case [ast.Expr(value=ast.Constant(value=str(value)))]:
            return value[:-1]
        case [ast.Expr(value=ast.Constant(value=bytes(data)))]:
            return data[:-1].decode("latin-1")
    return content

"""What the tree-sitter parsers share."""

from collections.abc import Callable
from functools import cache

from tree_sitter import Language, Node, Parser

_DOC_LENGTH = 200


@cache
def _parser(grammar: Callable[[], object]) -> Parser:
    return Parser(Language(grammar()))


def syntax_tree(grammar: Callable[[], object], source: str) -> Node:
    return _parser(grammar).parse(source.encode()).root_node


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def parts(node: Node | None) -> list[Node]:
    """Return the named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def line(node: Node) -> int:
    row, _ = node.start_point
    return row + 1


def end_line(node: Node) -> int:
    row, column = node.end_point
    return row + 1 if column else max(row, line(node))


def first_line(doc: str) -> str:
    """Return the first line of text in a comment or docstring, without its markers."""
    for raw in doc.splitlines():
        words = raw.strip().removesuffix("*/").lstrip("/*# \t").strip()
        if words.startswith("@"):
            break
        if words:
            return words[:_DOC_LENGTH]
    return ""


def comment_before(node: Node) -> str:
    """Return the first line of the comment that stands directly above a node."""
    top, found = node, None
    while (
        (above := top.prev_sibling)
        and above.type.endswith("comment")
        and end_line(above) >= line(top) - 1
    ):
        before = above.prev_sibling
        if before and end_line(before) == line(above):
            break  # it trails the code on its own line
        top = found = above
        if text(above).startswith("/*"):
            break
    return first_line(text(found))

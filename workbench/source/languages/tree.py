"""What the tree-sitter parsers share."""

import re
from collections.abc import Callable
from functools import cache

from tree_sitter import Language, Node, Parser

_DOC_LENGTH = 200
_NOT_LINE_END = re.compile(rb"[^\n]")

# Overwrites valid syntax that a grammar lacks with some that it has, byte for byte and line for line.
Respell = Callable[[bytearray], None]


@cache
def _parser(grammar: Callable[[], object]) -> Parser:
    return Parser(Language(grammar()))


def syntax_tree(grammar: Callable[[], object], source: str, respell: Respell | None = None) -> Node:
    """Parse a text. If it has errors, parse it respelled too, and return the better tree.

    Either way the nodes give the text as it was written.
    """
    written = source.encode()
    root = _parser(grammar).parse(written).root_node
    if respell is None or not root.has_error:
        return root
    buffer = bytearray(written)
    respell(buffer)
    if buffer == written:
        return root
    second = _parser(grammar).parse(buffer).root_node
    buffer[:] = written  # a tree reads its nodes' text from the buffer that it was parsed from
    return root if second.has_error and error_bytes(second) >= error_bytes(root) else second


def blank(source: bytearray, start: int, end: int) -> None:
    """Overwrite a stretch with spaces, but for its line ends."""
    source[start:end] = _NOT_LINE_END.sub(b" ", source[start:end])


def blank_matches(source: bytearray, pattern: re.Pattern[bytes]) -> None:
    """Blank the last group that took part in each match."""
    for found in pattern.finditer(bytes(source)):
        blank(source, *found.span(found.lastindex or 0))


def closing_bracket(source: bytes | bytearray, opening: int, within: int = 2000) -> int | None:
    """Return the offset of the bracket that closes one, if it is near. Strings are not told apart."""
    depth = 0
    for bracket in re.finditer(rb"([(\[{])|[)\]}]", source[opening : opening + within]):
        depth += 1 if bracket[1] else -1
        if not depth:
            return opening + bracket.start()
    return None


def error_bytes(root: Node) -> int:
    """Count the bytes that could not be parsed."""
    count, todo = 0, [root]
    while todo:
        node = todo.pop()
        if node.is_error or node.is_missing:
            count += node.end_byte - node.start_byte + 1
        else:
            todo += [child for child in node.children if child.has_error]
    return count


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

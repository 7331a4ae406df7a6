"""Read a file's outline: its symbols with their documentation, and what it imports."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

from workbench.source.languages.base import Parsed, Symbol
from workbench.source.languages.outline.definitions import SCOPE, Definition, Matches
from workbench.source.languages.outline.grammar import COMMENTS, parse_tree
from workbench.source.languages.outline.imports import BY_NAME, Import
from workbench.source.languages.outline.rust import MODULES
from workbench.source.languages.outline.statements import created
from workbench.source.languages.table import Language
from workbench.source.languages.tree import first_line, line, text

_MARKUP = re.compile(r"^[ \t]*(?:--+(?:\[=*\[)?|/[/*]!|#!.*)|</?(?:summary|inheritdoc)\s*/?>", re.M)
_BETWEEN_NAMES = ("::", ".", "import", "*", "_", "given")


def read_file(language: Language, source: str) -> Parsed:
    root = parse_tree(language, source)
    matches = Matches(language, root)
    definitions = matches.definitions()
    lines = source.split("\n")
    docstrings = {
        id(holder): first_line(text(node))
        for node in matches.nodes("docstring")
        if (holder := next(_holders(definitions, node), None))
    }
    symbols = [
        Symbol(
            one.name,
            one.kind,
            one.line,
            one.end_line,
            docstrings.get(id(one)) or _comment_above(root, lines, one.line),
        )
        for one in definitions
        if one.kind != SCOPE
    ]
    if language.name == "sql" and root.has_error:
        symbols = [
            one._replace(doc=_comment_above(root, lines, one.line)) for one in created(source)
        ]
    imports = sorted(_imports(matches, definitions), key=lambda one: (one.line, one.target))
    surface: dict[str, Any] = {}
    if language.name in BY_NAME:
        package = "".join(f"{text(node)}." for node in matches.nodes("package"))
        surface = {package + symbol.name: True for symbol in symbols}
    elif language.name == "rust":
        surface[MODULES] = [one._replace(line=0)[:] for one in imports if one.kind == "mod"]
    return Parsed(_distinct(symbols), surface, [one[:] for one in imports], root.has_error)


def _distinct(symbols: list[Symbol]) -> list[Symbol]:
    """Keep one of the symbols with one name and span, as in `typedef struct a {...} a;`."""
    return list({(one.name, one.line, one.end_line): one for one in symbols}.values())


def _holders(definitions: list[Definition], node: Node) -> Iterator[Definition]:
    """Yield the definitions around a node, the innermost first."""
    stop = bisect_right(definitions, node.start_byte, key=lambda one: one.extent.start)
    earlier = (definitions[at] for at in reversed(range(stop)))
    return (one for one in earlier if node.start_byte in one.extent)


def _comment_above(root: Node, lines: list[str], number: int) -> str:
    """Return the first line of the comment that ends directly above a line."""
    top = number
    while top > 1 and (above := lines[top - 2].strip()) and _may_end_comment(above):
        point = top - 2, len(lines[top - 2].encode()) - len(lines[top - 2].lstrip().encode())
        node = root.descendant_for_point_range(point, (point[0], point[1] + 1))
        while node and node.type not in COMMENTS:
            node = node.parent
        if node is None:
            break
        top = line(node)
        if text(node).startswith("/*"):
            break
    return first_line(_MARKUP.sub("", "\n".join(lines[top - 1 : number - 1])))


def _may_end_comment(stripped: str) -> bool:
    return stripped.startswith(("//", "#", "--", "]]")) or stripped.endswith("*/")


def _imports(matches: Matches, definitions: list[Definition]) -> Iterator[Import]:
    modules = [one for one in definitions if one.kind == "module"]
    paths = {node: text(match.captures["path"][0]) for _, node, match in matches.of_family("moved")}
    for kind, node, match in matches.of_family("import"):
        within = tuple(one.name.rpartition(".")[2] for one in _holders(modules, node))[::-1]
        if "names" in match.captures:
            for name in _expand(match.captures["names"][0]):
                yield Import(kind, name, line(node), within)
        else:
            target = text(match.captures["path"][0]).strip("\"'<>")
            yield Import(kind, target, line(node), within, paths.get(node))


def _expand(node: Node) -> Iterator[str]:
    """Yield each dotted name of an import such as `a::{b, c::{d as e}}`, without its alias."""
    prefixes: list[list[str]] = [[]]
    name: list[str] = []
    is_alias = is_pending = False
    for word in [*_leaves(node), ","]:
        if word == "{":
            prefixes.append(name)
            name, is_pending = list(name), False
        elif word in (",", "}"):
            if is_pending and name:
                yield ".".join(name)
            if word == "}" and len(prefixes) > 1:
                prefixes.pop()
            name, is_alias, is_pending = list(prefixes[-1]), False, False
        elif word in ("as", "=>"):
            is_alias = True
        elif not is_alias:
            is_pending = True
            if word not in _BETWEEN_NAMES and not (word == "self" and name):
                name.append(word.removeprefix("r#").strip("`"))


def _leaves(node: Node) -> Iterator[str]:
    if node.type in COMMENTS or node.type == ";":
        return
    if not node.child_count:
        yield text(node)
    for child in node.children:
        yield from _leaves(child)

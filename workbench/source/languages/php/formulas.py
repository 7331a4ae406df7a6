"""Read string literals, and the expressions that compute a path."""

import re
from collections.abc import Mapping

from tree_sitter import Node

from workbench.source.languages.php.names import Names
from workbench.source.languages.php.shapes import CONSTANT, DIRNAME, FILE, JOIN, Formula
from workbench.source.languages.tree import text

STRINGS = ("string", "encapsed_string")
_MAX_LENGTH = 48
_MAX_TEXT = 300
_ESCAPE = re.compile(r"\\([\\'\"$])")
_PATH_FUNCTIONS = ("dirname", "realpath", "str_replace", "plugin_dir_path")
_BUILT_IN: dict[str, Formula] = {
    "__FILE__": (FILE,),
    "__DIR__": (FILE, DIRNAME),
    "DIRECTORY_SEPARATOR": ("/",),
}


def parts(node: Node | None) -> list[Node]:
    """Return the named children but comments. Unlike `tree.parts`, keep the code in an ERROR."""
    return [child for child in node.named_children if child.type != "comment"] if node else []


def arguments(call: Node) -> list[Node]:
    """Return the values of a call's arguments, without their labels."""
    listed = call.child_by_field_name("arguments")
    return [inner[-1] for one in parts(listed) if (inner := parts(one))]


def literal(node: Node) -> str | None:
    """Return the value of a short string in which nothing is interpolated."""
    if node.type not in STRINGS or node.end_byte - node.start_byte > _MAX_TEXT:
        return None
    if any(part.type not in ("string_content", "escape_sequence") for part in node.named_children):
        return None
    return _ESCAPE.sub(r"\1", text(node).lstrip("bB")[1:-1])


def formula(node: Node, names: Names, variables: Mapping[str, object], depth: int = 0) -> Formula:
    """Compile a path expression; empty if unknown. `variables` has formulas by bare name."""
    if depth > _MAX_LENGTH // 2:
        return ()

    def inner(part: Node | None) -> Formula:
        return formula(part, names, variables, depth + 1) if part else ()

    def joined(pieces: list[Node]) -> Formula:
        whole: Formula = ()
        for piece in pieces:
            if not (more := inner(piece)) or len(whole) + len(more) > _MAX_LENGTH:
                return ()
            whole = (*whole, *more, JOIN) if whole else more
        return whole

    kind = node.type
    if (value := literal(node)) is not None:
        return (value,)
    if kind == "string_content":
        return (text(node)[:_MAX_TEXT],)
    if kind in ("encapsed_string", "parenthesized_expression"):
        return joined(parts(node))
    if kind == "binary_expression":
        return joined(parts(node)) if text(node.child_by_field_name("operator")) == "." else ()
    if kind in ("name", "qualified_name", "relative_name"):
        name = text(node)
        return _BUILT_IN.get(name.lstrip("\\").upper()) or (names.of_value(CONSTANT, name),)
    if kind == "variable_name":
        known = variables.get(text(node)[1:])
        return known if isinstance(known, tuple) else ()
    if kind != "function_call_expression":
        return ()
    function = text(node.child_by_field_name("function")).lstrip("\\").lower()
    if function not in _PATH_FUNCTIONS or not (given := arguments(node)):
        return ()
    if function == "plugin_dir_path":  # WordPress's dirname, which keeps the slash
        file = inner(given[0])
        return (*file, DIRNAME, "/", JOIN) if 0 < len(file) < _MAX_LENGTH else ()
    if function == "realpath":
        return inner(given[0])
    if function == "str_replace":  # only as the idiom that turns Windows separators round
        return inner(given[-1]) if [literal(one) for one in given[:-1]] == ["\\", "/"] else ()
    levels = text(given[1]) if len(given) > 1 else "1"
    path = inner(given[0]) if re.fullmatch("[1-9]", levels) else ()
    return (*path, *[DIRNAME] * int(levels)) if 0 < len(path) < _MAX_LENGTH else ()

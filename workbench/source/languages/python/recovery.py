"""Get a tree from source that the running Python cannot parse.

Tree-sitter finds the syntax of other Python versions, which is respelled on the same lines. What is
still broken is given up line by line, so that an unclosed bracket does not cost the rest of the file.
"""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise
from types import SimpleNamespace

from tree_sitter import Node

from workbench.source.languages import tree
from workbench.source.languages.python.grammar import read_tree
from workbench.source.languages.python.syntax import parse_or_none, try_parse

_Edit = tuple[int, int, bytes]  # the bytes to replace, and with what

_BUDGET = 3_000_000  # characters to parse again while mending one file
_DEFINITION = re.compile(rb"^(?:(?:async +)?def |class |@)", re.MULTILINE)
_HEADER = re.compile(r"(?:async +)?(def|class) +([^\W\d]\w*)( *\( *(self|cls)\b)?")
_LAZY = re.compile(r"^([ \t]*)lazy +(?=import |from )", re.MULTILINE)
_ELIF = re.compile(r"^([ \t]*)elif\b")


def recover(text: str) -> tuple[list[ast.stmt], bool]:
    """Return the statements of a file, and whether it has syntax errors."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ")
    text = _LAZY.sub(r"\1", text.encode(errors="replace").decode())
    root = read_tree(text)
    source = text.encode()
    generics: dict[int, Node] = {}
    pieces, done = [], 0
    for start, end, new in sorted(_edits(root, generics)):
        if start >= done:
            breaks = b"\\\n" * source.count(b"\n", start, end)
            pieces += [source[done:start], new, breaks]
            done = end
    respelled = b"".join([*pieces, source[done:]]).decode(errors="replace")
    body = parse_or_none(respelled)
    has_errors = body is None or root.has_error
    if body is None:
        body = _mend(respelled.split("\n"), _definition_rows(root, source))
    if generics:
        for node in ast.walk(ast.Module(body, [])):
            is_definition = isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
            if is_definition and (found := generics.get(vars(node)["lineno"])):
                vars(node)["type_params"] = [_type_parameter(one) for one in found.named_children]
    return body, has_errors


def _type_parameter(node: Node) -> SimpleNamespace:
    """Make a stand-in for the node that Python has from 3.12 on."""
    name, _, written = tree.text(node).partition(":")
    bound = ast.Constant(written, lineno=tree.line(node)) if written else None
    return SimpleNamespace(name=name.strip("* "), bound=bound)


def _edits(root: Node, generics: dict[int, Node]) -> Iterator[_Edit]:
    todo = [root]
    while todo:
        node = todo.pop()
        kind, children = node.type, node.named_children
        if kind in ("string", "concatenated_string"):
            strings = children if kind == "concatenated_string" else [node]
            children = list(_interpolated(strings))
            prefixes = (tree.text(one.child(0)).lower() for one in strings if one.type == "string")
            if (children or any("t" in one for one in prefixes)) and not node.has_error:
                # f"{a} {b}" becomes (-(0,a,b)), which uses the same names.
                start, opening = node.start_byte, b"(-(0,"
                for child in children:
                    yield start, child.start_byte, opening
                    start, opening = child.end_byte, b","
                yield start, node.end_byte, opening + b"))"
        elif kind in ("function_definition", "class_definition"):
            if found := node.child_by_field_name("type_parameters"):
                generics[tree.line(node)] = found
                yield found.start_byte, found.end_byte, b""
        elif kind == "type_alias_statement" and children:
            name = tree.text(children[0]).partition("[")[0].strip()
            if name.isidentifier():
                yield node.start_byte, children[0].end_byte, f"{name}: TypeAlias".encode()
        elif kind == "except_clause" and len(caught := node.children_by_field_name("value")) > 1:
            yield caught[0].start_byte, caught[0].start_byte, b"("
            yield caught[-1].end_byte, caught[-1].end_byte, b")"
        elif kind == "print_statement" and children and children[0].type != "chevron":
            yield node.start_byte, node.start_byte + len("print"), b"print,"
        todo += children


def _interpolated(strings: list[Node]) -> Iterator[Node]:
    for string in strings:
        for part in string.named_children:
            if part.type == "interpolation" and (found := part.child_by_field_name("expression")):
                yield found


def _definition_rows(root: Node, source: bytes) -> list[int]:
    """Return the rows on which top-level definitions start. Each stretch is mended on its own."""
    rows, row, counted, decorated = [0], 0, 0, False
    for found in _DEFINITION.finditer(source):
        node = root.descendant_for_byte_range(found.start(), found.start() + 1)
        if node and node.type != "string_content":
            row += source.count(b"\n", counted, found.start())
            counted = found.start()
            if not decorated:
                rows.append(row)
            decorated = found[0] == b"@"
    return rows


def _mend(lines: list[str], cuts: list[int]) -> list[ast.stmt]:
    body, budget = [], _BUDGET
    for start, end in pairwise([*cuts, len(lines)]):
        part = lines[start:end]
        while part:
            text = "\n".join(part)
            found = try_parse(text + "\n")
            if isinstance(found, list):
                body += ast.increment_lineno(ast.Module(found, []), start).body
                break
            budget -= len(text) + 200
            if budget < 0:
                del part[len(part) // 2 :]
            else:
                _give_up_line(part, found)
    return body


def _give_up_line(lines: list[str], error: Exception) -> None:
    """Put something simpler in place of the line that an error is blamed on."""
    if not isinstance(error, SyntaxError):  # it nests too deeply
        flat = [_ELIF.sub(r"\1if", line) for line in lines]
        if flat != lines:
            lines[:] = flat
            return
        row = max(range(len(lines)), key=lambda one: len(lines[one]))
    elif opener := re.search(r"(?:indented block .*|opening parenthesis .*) line (\d+)", error.msg):
        row = int(opener[1]) - 1
        if "indented" in error.msg and lines[row].rstrip().endswith(":"):
            lines[row] += " pass"
            return
    else:
        row = min(error.lineno or 1, len(lines)) - 1
        if "'except' or 'finally'" in error.msg:
            tries = [n for n in range(row + 1) if lines[n].lstrip().startswith("try:")]
            row = tries[-1] if tries else row
    while row and not lines[row].strip():
        row -= 1
    line = lines[row]
    words = line.strip()
    indent = line[: len(line) - len(line.lstrip())]
    if not words:
        lines.clear()
    elif header := _HEADER.match(words):
        plain = f"{indent}{header[1]} {header[2]}({header[4] or ''}):"
        lines[row] = "" if line.startswith(plain) else plain
    elif words.endswith(":") and words != "if 1:":
        lines[row] = f"{indent}if 1:"
    else:
        lines[row] = ""

"""The syntax tree of Java, with the syntax up to Java 25 that the grammar lacks."""

import re

import tree_sitter_java
from tree_sitter import Node

from workbench.source.languages.tree import blank_matches, closing_bracket, syntax_tree

UNNAMED = re.compile(rb"\b_\b")

_MODULE_IMPORT = re.compile(rb"\bimport\s+(module)\s+(?=\w)")
_VARARGS_ANNOTATIONS = re.compile(rb"(?:@[\w.]+\s*){1,5}(?=\.\.\.)")
_CONSTRUCTOR_CALL = re.compile(rb"\b(?:this|super)\s*\(")
_LABEL = re.compile(rb"\bcase\s([^;{}:\"']{1,2000}?)(?:->|:|\bwhen\b)")
_TESTED_RECORD = re.compile(rb"\binstanceof\s+([\w.]+\s*(?:<[^()]{0,200}>\s*)?)\(")
_RECORD_NAME = re.compile(rb"(?<![\w.])[\w.]+(?=\s*(?:<[^()]*>\s*)?\()")
_FINAL = re.compile(rb"\bfinal\b")
_UNNAMED_VARIABLE = re.compile(rb"\w\s+(_)\b")


def read_tree(source: str) -> Node:
    return syntax_tree(tree_sitter_java.language, source, _respell)


def _respell(source: bytearray) -> None:
    blank_matches(source, _MODULE_IMPORT)
    blank_matches(source, _VARARGS_ANNOTATIONS)
    written = bytes(source)
    for label in _LABEL.finditer(written):
        source[slice(*label.span(1))] = _respelled_patterns(label[1])
    for test in _TESTED_RECORD.finditer(written):
        if end := closing_bracket(written, test.end() - 1):
            source[test.start(1) : end + 1] = _respelled_patterns(written[test.start(1) : end + 1])
    if _CONSTRUCTOR_CALL.search(written):
        _respell_constructor_calls(source)


def _respelled_patterns(written: bytes) -> bytearray:
    """Respell the patterns of one `case` or `instanceof`."""
    # The name of a record may be qualified, and a variable final.
    patterns = bytearray(_RECORD_NAME.sub(lambda name: name[0].replace(b".", b"$"), written))
    blank_matches(patterns, _FINAL)
    if UNNAMED.search(written) and _has_several(written):
        # The grammar takes several expressions, but one pattern. `A _, B(_)` becomes `A  , B(0)`.
        blank_matches(patterns, _UNNAMED_VARIABLE)
        return bytearray(UNNAMED.sub(b"0", patterns))
    return patterns


def _has_several(patterns: bytes) -> bool:
    depth = 0
    for char in patterns:
        depth += (char in b"(<") - (char in b")>")
        if char == ord(",") and not depth:
            return True
    return False


def _respell_constructor_calls(source: bytearray) -> None:
    """Make `super(...)` or `this(...)` a call of a method where statements come before it."""
    root = syntax_tree(tree_sitter_java.language, source.decode())
    for call in _CONSTRUCTOR_CALL.finditer(bytes(source)):
        word = root.descendant_for_byte_range(call.start(), call.start() + 1)
        body = word.parent.parent if word and word.parent else None
        if body is None or body.type != "constructor_body" or body.has_error:
            source[call.start()] = ord("$")

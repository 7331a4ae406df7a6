"""The tags of a documentation comment, and the classes that their types name."""

import re
from collections.abc import Callable
from typing import NamedTuple

from workbench.source.languages.php.shapes import MAX_TYPES, STATIC, Types

NOT_CLASSES = frozenset(
    {
        *("array", "bool", "callable", "false", "float", "int", "iterable", "mixed"),
        *("never", "null", "object", "string", "true", "void"),
    }
)
_PSEUDO = NOT_CLASSES | {"boolean", "callback", "double", "integer", "list", "resource", "scalar"}
_TAG = re.compile(
    r"@(?:psalm-|phpstan-)?(param|return|var|global|property|method|template)(?:-[a-z]+)?[ \t]+(.{1,400})"
)
_VARIABLE = re.compile(r"\s*&?(\.\.\.)?(\$\w+)")
_METHOD = re.compile(r"\s*(\w+)\s*\(")
_BOUND = re.compile(r"\s+(?:of|as)\s+(\S+)")
_NAME = re.compile(r"\\?[^\W\d][\w\\]*")
_PLAIN = re.compile(r"[^\s<({]*")
_MAX_NESTING = 6


class Tag(NamedTuple):
    tag: str
    type: str  # for a template, its bound
    name: str  # of the variable with its `$`, the method or the template
    offset: int  # in lines from the start of the comment


def tags(comment: str) -> list[Tag]:
    found = []
    offset = position = 0
    for match in _TAG.finditer(comment):
        offset += comment.count("\n", position, match.start())
        position = match.start()
        tag, words = match[1], match[2].partition("*/")[0].strip()
        written, rest = _leading_type(words)
        name = ""
        if tag == "template":
            bound = _BOUND.match(rest)
            name, written = written, bound[1] if bound else ""
        elif tag == "method":
            written, name = _method(words)
        elif variable := _VARIABLE.match(rest):
            name = variable[2]
        elif tag != "return" and written.startswith("$"):
            name, written = written, _leading_type(rest.lstrip())[0] if tag == "var" else ""
        found.append(Tag(tag, written, name, offset))
    return found


def _method(words: str) -> tuple[str, str]:
    # A lone `static` is the return type; before another type it is a modifier.
    for start in (words.removeprefix("static ").lstrip(), words):
        written, rest = _leading_type(start)
        if named := _METHOD.match(rest):
            return written, named[1]
    named = _METHOD.match(words)
    return "", named[1] if named else ""


def _leading_type(words: str) -> tuple[str, str]:
    """Split at the first space outside brackets."""
    plain = _PLAIN.match(words)
    depth = 0
    for at in range(plain.end() if plain else 0, len(words)):
        depth += (words[at] in "<({") - (words[at] in ">)}")
        if depth <= 0 and words[at].isspace():
            return words[:at], words[at:]
    return words, ""


def _split(written: str, separators: str) -> list[str]:
    parts, depth, start = [], 0, 0
    for at, letter in enumerate(written):
        depth += (letter in "<({") - (letter in ">)}")
        if not depth and letter in separators:
            parts.append(written[start:at])
            start = at + 1
    return [*parts, written[start:]]


def types(written: str, qualify: Callable[[str], str], depth: int = 0) -> Types:
    if depth > _MAX_NESTING or written in _PSEUDO:
        return ()
    found: list[str] = []
    for part in _split(written, "|&"):
        part = part.strip().lstrip("?")
        if part.endswith("[]"):
            found += (f"{item}[]" for item in types(part[:-2], qualify, depth + 1))
        elif part.startswith("("):
            found += types(part[1:-1], qualify, depth + 1)
        elif part.endswith(">"):
            outer, _, inner = part[:-1].partition("<")
            items = types(_split(inner, ",")[-1], qualify, depth + 1)
            if outer == "class-string":
                found += items
            else:  # the last argument of a collection is what it holds
                found += (*types(outer, qualify, depth + 1), *(f"{item}[]" for item in items))
        elif part == "$this":
            found.append(STATIC)
        elif part not in _PSEUDO and part.lower() not in NOT_CLASSES and _NAME.fullmatch(part):
            found += filter(None, [qualify(part)])
    return tuple(dict.fromkeys(found))[:MAX_TYPES]

"""Translate a Vue template into TSX statements that use the same names in the same scopes."""

import html
import re
from collections.abc import Iterator

from workbench.source.languages.tags import (
    ATTRIBUTES,
    COMMENT,
    Piece,
    attributes,
    loop_over,
    pascal_case,
)

_TOKEN = re.compile(
    rf"{COMMENT}|\{{\{{(?P<output>.*?)(?:\}}\}}|\Z)"
    rf"|<(?P<closes>/?)(?P<name>[a-zA-Z][\w.:-]*+)(?P<attributes>{ATTRIBUTES})>?",
    re.DOTALL,
)
_LOOP = re.compile(r"\s*\(?(.*?)\)?\s(?:in|of)\s(.*)", re.DOTALL)
_DIRECTIVE = re.compile(r"v-([\w-]+)")
_OWN_DIRECTIVES = {"bind", "on", "if", "else", "else-if", "show", "model", "html", "text", "slot"}
_OWN_DIRECTIVES |= {"for", "pre", "once", "memo", "cloak"}
_OWN_TAGS = {"Transition", "TransitionGroup", "KeepAlive", "Teleport", "Suspense", "Component"}
_VOID = {
    "area",
    "br",
    "col",
    "embed",
    "hr",
    "img",
    "input",
    "link",
    "meta",
    "source",
    "track",
    "wbr",
}
_FUNCTION = re.compile(r"\s*(?:async\s+)?function\b")


def translate(text: str, start: int, end: int) -> Iterator[Piece]:
    opened: list[tuple[str, str]] = []  # each element, with the code that ends its scopes
    verbatim = None  # the depth of the element with `v-pre`
    for token in _TOKEN.finditer(text, start, end):
        name = token["name"]
        if token["closes"]:
            while any(name == other for other, _ in opened[-20:]):
                other, closing = opened.pop()
                yield token.start(), closing
                if other == name:
                    break
            if verbatim is not None and len(opened) <= verbatim:
                verbatim = None
        elif name:
            given = list(attributes(text, *token.span("attributes")))
            is_empty = token["attributes"].endswith("/") or name in _VOID
            is_verbatim = any(key == "v-pre" for key, _, _ in given)
            if is_verbatim and verbatim is None and not is_empty:
                verbatim = len(opened)
            closing = ""
            if verbatim is None and not is_verbatim:
                pieces, closing = _element(name, token.start(), given)
                yield from pieces
            if is_empty:
                yield token.end(), closing
            else:
                opened.append((name, closing))
        elif verbatim is None and (token["output"] or "").strip():
            yield token.start("output"), f"({_code(token['output'])});"
    yield end, "".join(closing for _, closing in reversed(opened))


def _element(name: str, at: int, given: list[tuple[str, str, int]]) -> tuple[list[Piece], str]:
    """Return the code of an opening tag, and the code that ends the scopes which it begins."""
    pieces: list[Piece] = []
    component = pascal_case(name)
    if (not name.islower() or "-" in name) and ":" not in name and component not in _OWN_TAGS:
        pieces.append((at, f"<{component}/>;"))
    # A loop's names hold for all of the tag, so they are declared at its start.
    closing = ""
    for key, value, _ in given:
        if key == "v-for" and (loop := _LOOP.fullmatch(value)):
            names, items = (" ".join(_code(part).split()) for part in loop.groups())
            pieces.append((at, loop_over(items, names)))
            closing += "}"
    slots: list[Piece] = []
    for key, value, offset in given:
        code, directive = _code(value), _DIRECTIVE.match(key)
        if directive and directive[1] not in _OWN_DIRECTIVES:
            pieces.append((offset, f"v{pascal_case(directive[1])};"))
        if key.startswith(("#", "v-slot", "slot-scope")):
            if code.strip():
                slots.append((offset, f"(({' '.join(code.split())}) => {{"))
                closing = "});" + closing
        elif not code.strip():
            if key.startswith((":", "v-bind:")):  # `:total` is short for `:total="total"`
                word = pascal_case(key.partition(":")[2].partition(".")[0])
                if word.isidentifier():
                    pieces.append((offset, f"({word[0].lower()}{word[1:]});"))
        elif key.startswith(("@", "v-on:")) and not _FUNCTION.match(code):
            pieces.append((offset, f"{{{code}}};"))
        elif key != "v-for" and (directive or key.startswith((":", "@", "."))):
            pieces.append((offset, f"({code});"))
        elif key in ("src", "poster") and value.startswith(("./", "../", "@/")):
            pieces.append((offset, f"require.resolve({value!r});"))
    return pieces + slots, closing


def _code(value: str) -> str:
    """Decode an expression. A comment at its end would hide the bracket that follows."""
    code = re.sub(r"&\w+;", lambda entity: html.unescape(entity[0]), value)
    return re.sub(r"(?:^|\s)//[^\n'\"`]*\Z", "", code)

"""Translate a Blade template into PHP that loads the same views and uses the same names."""

import re
from collections.abc import Iterator

from workbench.source.languages.php.conventions import COMPONENT, LIVEWIRE, VIEW
from workbench.source.languages.tags import Piece, closing_bracket, on_own_lines

# Each alternative also matches without its end, so that nothing is read twice.
_TOKEN = re.compile(
    r"\{\{--.*?(?:--\}\}|\Z)|@verbatim\b.*?(?:@endverbatim|\Z)|@@\w+|@\{\{.*?(?:\}\}|\Z)"
    r"|(?:\{\{|\{!!|<\?=)(?P<output>.*?);?\s?(?:\}\}|!!\}|\?>|\Z)"
    r"|(?:(?<!\w)@php\b(?![ \t]*\()|<\?php\b)(?P<code>.*?)(?:@endphp|\?>|\Z)"
    r"|(?<!\w)@(?P<directive>\w++)[ \t]*+\("
    r"|<(?P<prefix>x[-:]|livewire:)(?P<tag>[\w.:-]++)"
    r"""|(?<=\s):[\w.-]++="(?P<bound>[^"]*+)"|(?P<other><[a-zA-Z/])""",
    re.DOTALL,
)
# The position of the argument that names a view, or a list of views.
_VIEW_AT = {
    **dict.fromkeys(("extends", "extendsFirst", "component", "componentFirst", "each"), 0),
    **dict.fromkeys(("include", "includeIf", "includeFirst", "includeIsolated"), 0),
    **dict.fromkeys(("includeWhen", "includeUnless"), 1),
}
# Any other `@word (` may be CSS, or a directive of the application's own.
_WITH_VALUES = frozenset(
    "if elseif unless isset empty switch case while break continue php json js class style checked"  # noqa: SIM905
    " selected disabled readonly required can cannot canany elsecan section yield push props aware"
    " lang choice error session method vite".split()
)
_DIRECTIVES = {*_VIEW_AT, *_WITH_VALUES, "foreach", "forelse", "for", "use", "inject", "livewire"}
_ARGUMENT_ENDS = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|([][(),])""", re.DOTALL)
_CLASS_NAME = re.compile(r"[\w\\]+")


def translate(text: str) -> str:
    return on_own_lines(text, _pieces(text))


def _pieces(text: str) -> Iterator[Piece]:
    position, in_component = 0, False
    while token := _TOKEN.search(text, position):
        position, code = token.end(), ""
        if token["directive"] in _DIRECTIVES:
            position = closing_bracket(text, token.end() - 1)
            code = _directive(token["directive"], text[token.end() : position])
        elif token["tag"] or token["other"]:
            in_component = bool(token["tag"])  # on other elements, `:class` is Alpine's or Vue's
            code = _tag(token["prefix"], token["tag"]) if in_component else ""
        elif value := token["output"] or (in_component and token["bound"]):
            code = f"echo {value};" if value.strip() else ""
        else:
            code = token["code"]
        if code:
            yield token.start(), f"<?php {code} ?>"


def _tag(prefix: str, name: str) -> str:
    if re.match(r"slot\b(?![-.])|dynamic-component|styles$|scripts$", name):
        return ""
    return f"{LIVEWIRE if prefix == 'livewire:' else COMPONENT}('{name}');"


def _directive(name: str, code: str) -> str:
    if name in ("foreach", "forelse", "for"):
        return f"{'for' if name == 'for' else 'foreach'} ({code}) {{}}"
    given = _arguments(code)
    if name in ("use", "inject"):
        words = [" ".join(_CLASS_NAME.findall(one.removesuffix("::class"))) for one in given]
        if name == "inject":
            return f"${words[0]} = new {words[-1]};"
        return f"use {' as '.join(words)};" if "{" not in code else ""
    loads = []
    if name == "livewire":
        loads = [f"{LIVEWIRE}({given[0]});"]
    elif name in _VIEW_AT and _VIEW_AT[name] < len(given):
        views = given[_VIEW_AT[name]]
        listed = _arguments(views[1:-1]) if views.startswith("[") else [views]
        if name == "each":
            listed += given[3:4]  # the view for an empty list
        loads = [f"{VIEW}({one});" for one in listed if one and "\n" not in one]
    return f"{''.join(loads)} [{code}];"


def _arguments(code: str) -> list[str]:
    """Split at the commas that stand outside brackets and strings."""
    found, start, depth = [], 0, 0
    for mark in _ARGUMENT_ENDS.finditer(code):
        if mark[1] == "," and not depth:
            found.append(code[start : mark.start()].strip())
            start = mark.end()
        elif mark[1] and mark[1] != ",":
            depth += 1 if mark[1] in "([" else -1
    return [*found, code[start:].strip()]

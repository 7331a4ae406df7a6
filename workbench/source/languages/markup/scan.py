"""Finds the references in a page. Each pattern is linear, whatever is left unclosed.

A reference's kind is `family:construct`, and the family says how its name is looked up.
"""

import html
import re
from collections.abc import Iterator, Mapping

from workbench.source.languages.css.scan import Found, numbered, references

ASSET, STATIC, JINJA, SMARTY, COMPUTED = "asset", "static", "jinja", "smarty", "computed"
HOLE = "\0"  # stands for the output of a template tag

_I = re.IGNORECASE
_Span = tuple[int, int, str]  # start, end, and the name of the group that opened it


class _Pairs:
    """Stretches of text between an opening pattern and its closing one."""

    def __init__(self, pairs: Mapping[str, tuple[str, str]]) -> None:
        self._open = re.compile(
            "|".join(f"(?P<{k}>{start})" for k, (start, _) in pairs.items()), _I
        )
        self._close = {key: re.compile(end, _I) for key, (_, end) in pairs.items()}

    def spans(self, text: str) -> Iterator[_Span]:
        position, unclosed = 0, set()
        while opened := self._open.search(text, position):
            key, position = opened.lastgroup or "", opened.end()
            if key not in unclosed:
                if closed := self._close[key].search(text, position):
                    position = closed.end()
                    yield opened.start(), position, key
                else:
                    unclosed.add(key)


def _block(name: str) -> tuple[str, str]:
    return rf"\{{%[-+~]?\s*+(?:{name})\b", rf"\{{%[-+~]?\s*+end(?:{name})\b[^%]*+%\}}"


_COMMENTS = _Pairs(
    {
        # <!--{tag}--> is a tag in Discuz and its kin, and old browsers read <!--[if IE]>.
        "html": (r"<!--(?!\{(?![%{#])|\[if\b|<!\[endif|-?>)", r"-->"),
        "jinja": (r"\{#(?![\w-]++\s*+[{,])", r"#\}"),  # not `@media print{#menu{`
        "django": _block("comment"),
        "smarty": (r"\{\*(?![{,]|\s*+\{\s*+[\w-]++:)", r"\*\}"),  # nor `{*{margin:0}`
        "think": (r"\{/\*", r"\*/\}"),
    }
)
_UNPROCESSED = _Pairs(
    {"jinja": _block("raw|verbatim"), "smarty": (r"[{<]literal[}>]", r"[{<]/literal[}>]")}
)
_TAGS = _Pairs({"tag": (r"\{%", r"%\}"), "output": (r"\{\{", r"\}\}"), "php": (r"<\?", r"\?>")})

_STRING = r"""(?:"[^"\n]*+"|'[^'\n]*+')"""
_STRINGS = re.compile(_STRING)
_STATEMENT = re.compile(r"\{%[-+~]?\s*+(extends|include|import|from|embed|use|static)\b\s*+")
_LITERAL = re.compile(
    rf"\(?\s*+({_STRING}|\[(?:\s*+{_STRING}\s*+,?)++\s*+\])(?!\s*+[~+|.%]\s*[^}}\s])"
)
_CHOICE = re.compile(rf"(?:\belse|[?:])\s*+({_STRING})(?!\s*+[~+|])")
_OPTIONS = re.compile(r"\s(?:with|import|as|only)\b")
_FUNCTION = re.compile(
    rf"{_STRING}|(?<![\w.])(?:(include|source|static|asset)\(\s*+(?:template\s*+[=:]\s*+)?"
    r"""|(url_for)\(\s*+["'][\w.]*static["']\s*+,\s*+(?:filename|path)\s*+=\s*+)"""
)

_SMARTY = re.compile(
    r"\{(include|extends?|layout|template|subtemplate)\s([^{}]*+)|<(include|extend|layout)\s([^<>]*+)"
)
_NAMED = re.compile(rf"""(?<![\w-])(?:file|name)\s*+=\s*+({_STRING}|[^\s"']++)""")
_UNNAMED = re.compile(rf"""\s*+({_STRING}(?:\s*+,\s*+{_STRING})?|[^\s="']++(?!\s*+=))""")

_ELEMENT = re.compile(r"""<([a-z][\w:-]*+)((?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>])*+)""", _I)
_ATTRIBUTE = re.compile(r"""([^\s="'/\0]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s"']++))?""")
_CANDIDATE = re.compile(r"([^\s,]\S*+)(?:(?<=,)|[^,]*+)")  # a URL of a srcset, and its size
_RAW_TEXT = {name: re.compile(f"</{name}", _I) for name in ("script", "style", "textarea")}
_LOADS = {
    "link": ("href",),
    "img": ("src", "srcset"),
    "source": ("src", "srcset"),
    "video": ("src", "poster"),
    "object": ("data",),
    **dict.fromkeys(("script", "audio", "track", "iframe", "embed", "input"), ("src",)),
}
_LOADING_LINK = re.compile(r"stylesheet|icon|preload|prefetch|manifest|import", _I)
_SCRIPT = re.compile(r"<script\b[^<>]*+>(.*?)(?:</script|\Z)", _I | re.DOTALL)
_LOCAL_IMPORT = re.compile(r"""\b(?:from|import|require)\s*+\(?\s*+["'](?:\.\.?/|/(?!/))""")


def read_page(text: str) -> tuple[list[tuple[str, str, int]], bool, str]:
    """Return the references, whether the page is a template, and its `<base href>`."""
    live = _blank_out(text, list(_COMMENTS.spans(text)), " ")
    processed = _blank_out(live, list(_UNPROCESSED.spans(live)), " ")
    tags = list(_TAGS.spans(processed))
    found = list(_smarty(processed))
    for start, end, key in tags:
        if key != "php":
            found += [(start + at, kind, name) for at, kind, name in _jinja(processed[start:end])]
    is_template = bool(tags or found)
    elements = list(_elements(_blank_out(live, tags, HOLE)))
    base = next((name for _, kind, name in elements if kind == "base"), "")
    found += [(at, kind, name) for at, kind, name in elements if kind != "base"]
    return numbered(text, found), is_template, base


def imports_inline(text: str) -> bool:
    """Return whether a script within a page imports a module by its path."""
    return any(_LOCAL_IMPORT.search(script[1]) for script in _SCRIPT.finditer(text))


def _blank_out(text: str, spans: list[_Span], filler: str) -> str:
    pieces, done = [], 0
    for start, end, _ in spans:
        pieces += [text[done:start], filler * (end - start)]
        done = end
    return "".join(pieces) + text[done:]


def _jinja(tag: str) -> Iterator[Found]:
    """Yield the references in one tag of Jinja, Django or Twig."""
    if statement := _STATEMENT.match(tag):
        yield from _argument(tag, statement.end(), statement[1], 0)
        expression = _OPTIONS.split(tag[statement.end() :], maxsplit=1)[0]
        if "(" not in expression and "{" not in expression:
            for choice in _CHOICE.finditer(expression):
                yield 0, f"{JINJA}:{statement[1]}", choice[1][1:-1]
    for call in _FUNCTION.finditer(tag):
        if call.lastindex:
            construct = "include" if call[1] in ("include", "source") else "static"
            yield from _argument(tag, call.end(), construct, call.start())


def _argument(tag: str, position: int, construct: str, at: int) -> Iterator[Found]:
    if literal := _LITERAL.match(tag, position):
        family = STATIC if construct == "static" else JINJA
        for string in _STRINGS.findall(literal[1]):
            yield at, f"{COMPUTED if '#{' in string else family}:{construct}", string[1:-1]
    elif not tag.startswith("_self", position):
        words = tag[position : position + 80].split()
        yield at, f"{COMPUTED}:{construct}", "".join(words[:1]).rstrip("%})")


def _smarty(text: str) -> Iterator[Found]:
    """Yield the references in the tags of Smarty, ThinkPHP, Discuz and PHPCMS."""
    for tag in _SMARTY.finditer(text):
        word, rest = tag[1] or tag[3], tag[2] or tag[4] or ""
        if word == "template" and text.endswith("{", 0, tag.start()):
            continue  # Go's {{template}} names a definition, not a file
        named = _NAMED.search(rest)
        # Without an attribute's name, `{template x}` could be prose or a script's object.
        if not (argument := named or (tag[1] and _UNNAMED.match(rest))):
            continue
        written = argument[1]
        if not named and not word.endswith("template") and written[0] not in "\"'$":
            continue
        name = "/".join(one[1:-1] for one in _STRINGS.findall(written)) or written.rstrip("/")
        construct = "extends" if word in ("extend", "extends", "layout") else "include"
        family = COMPUTED if "$" in name else SMARTY
        for one in filter(None, map(str.strip, name.split(","))):
            yield tag.start(), f"{family}:{construct}", one


def _elements(text: str) -> Iterator[Found]:
    position = 0
    while element := _ELEMENT.search(text, position):
        name, position = element[1].lower(), element.end()
        if name in _LOADS or name == "base" or "url(" in element[2]:
            yield from _attributes(name, element[2], element.start(2))
        if name in _RAW_TEXT and not element[2].endswith("/"):
            closed = _RAW_TEXT[name].search(text, position)
            end = closed.start() if closed else len(text)
            if name == "style":
                yield from _styles(text[position:end], position)
            position = end


def _styles(text: str, start: int) -> Iterator[Found]:
    return ((start + at, f"{ASSET}:{kind}", name) for at, kind, name in references(text))


def _attributes(element: str, text: str, start: int) -> Iterator[Found]:
    values: dict[str, tuple[int, str]] = {}
    for one in _ATTRIBUTE.finditer(text):
        value = one[2] or ""
        value = html.unescape(value[1:-1] if value.startswith(("'", '"')) else value).strip()
        values.setdefault(one[1].lower(), (start + one.start(), value))
    _, relation = values.get("rel", (0, "stylesheet"))
    if element == "link" and not _LOADING_LINK.search(relation):
        return
    for attribute, (at, value) in values.items():
        if attribute == "style":
            yield from ((at, kind, name) for _, kind, name in _styles(value, 0))
        elif (element, attribute) == ("base", "href"):
            yield at, "base", value
        elif value and attribute in _LOADS.get(element, ()):
            urls = _CANDIDATE.findall(value) if attribute == "srcset" else [value]
            yield from ((at, f"{ASSET}:{element}", url.rstrip(",")) for url in urls)

"""Translate a Svelte or Astro template into TSX statements that use the same names.

Both put expressions in braces. Svelte adds blocks such as `{#each}`, and in Astro an expression may
hold markup again.
"""

import re

from workbench.source.languages.tags import COMMENT, Piece, loop_over

_MARKUP = re.compile(rf"{COMMENT}|\{{|<(?P<closes>/?)(?P<name>[a-zA-Z][\w.:-]*+|(?=>))", re.DOTALL)
_IN_TAG = re.compile(
    r"""[{>"']|=`[^`]*+`?|(?<=\s)(?:(?:use|transition|in|out|animate):(?P<action>[\w$.]++)"""
    r"|(?:bind|class|style):(?P<shorthand>[\w$]++)(?=[\s/>]))"
)
_IN_CODE = re.compile(
    r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|//[^\n]*|/\*.*?(?:\*/|\Z)|[{}`]"""
    r"|(?<=[(,=:])\s*+/(?![/*])(?:[^/\\\n\[]|\\.|\[[^\]\n]*+\])++/"  # a regular expression
    r"|(?P<markup><(?=[a-zA-Z>]|!--))",
    re.DOTALL,
)
_IN_STRING = re.compile(r"\\.|`|\$\{", re.DOTALL)
_COMMENTS = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_SIBLING = re.compile(r"\s*+<(?:[a-zA-Z>]|!--)")
_BLOCK = re.compile(r"\{\s*+([#:@/][a-z]++(?: if\b)?)")
_EACH = re.compile(r"(.*)\sas\s(?!const\b)([^(]*)(\(.*)?", re.DOTALL)
_AWAIT = re.compile(r"\s(?:then|catch)\b")
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source"}
_VOID |= {"track", "wbr"}


def translate(text: str, start: int, is_astro: bool) -> list[Piece]:
    reader = _Reader(text, start, is_astro)
    reader.markup(is_nested=False)
    return reader.pieces


class _Reader:
    def __init__(self, text: str, start: int, is_astro: bool) -> None:
        self._text, self._at, self._is_astro = text, start, is_astro
        self.pieces: list[Piece] = []

    def _next(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.search(self._text, self._at)
        self._at = found.end() if found else len(self._text)
        return found

    def _skip_to(self, end: str) -> None:
        found = self._text.find(end, self._at)
        self._at = found if found >= 0 else len(self._text)

    def markup(self, is_nested: bool) -> None:
        """Read to the end of the text; or, within an expression, to the end of its elements."""
        depth = 0
        while token := self._next(_MARKUP):
            if token[0] == "{":
                self._braces()
            elif token["closes"]:
                self._skip_to(">")
                self._at += 1
                depth -= token["name"] not in _VOID
            elif token["name"] is not None:
                depth += self._tag(token["name"], token.start())
            if is_nested and depth <= 0 and not _SIBLING.match(self._text, self._at):
                break

    def _tag(self, name: str, start: int) -> bool:
        """Read an opening tag, and return whether a closing one must follow."""
        if (name[:1].isupper() or "." in name) and name != "Fragment" and ":" not in name:
            self.pieces.append((start, f"<{name}/>;"))
        quote = ""
        while token := self._next(_IN_TAG):
            mark = token[0]
            if mark == "{" and not (quote and self._is_astro):
                self._braces()
            elif mark in "\"'":
                quote = "" if quote == mark else quote or mark
            elif quote:
                continue
            elif mark == ">":
                break
            elif mark.startswith("=`"):
                self.pieces.append((token.start(), f"({mark[1:]});"))
            elif not self._is_astro:
                self.pieces.append((token.start(), f"({token['action'] or token['shorthand']});"))
        tag = self._text[start : self._at]
        if tag.endswith("/>") or name in _VOID:
            return False
        if name in ("script", "style") or "is:raw" in tag:
            self._skip_to(f"</{name}")
        return True

    def _braces(self) -> None:
        """Read what follows a `{`, up to its `}`."""
        block = None if self._is_astro else _BLOCK.match(self._text, self._at - 1)
        start = self._at = block.end() if block else self._at
        if block:
            self._code([])
            self.pieces.append((start, _statement(block[1], self._text[start : self._at - 1])))
            return
        inner: list[Piece] = []
        self._code(inner)
        if any(_COMMENTS.sub("", code).strip() for _, code in inner):
            # An array also takes `...props`.
            self.pieces += [(start, "["), *inner, (self._at - 1, "];")]

    def _code(self, pieces: list[Piece]) -> None:
        """Add an expression to some pieces, and stop after the `}` that ends it."""
        start, depth = self._at, 1
        while depth and (token := self._next(_IN_CODE)):
            if token[0] == "`":
                self._string()
            elif token[0] in ("{", "}"):
                depth += 1 if token[0] == "{" else -1
            elif token["markup"] and self._is_astro and self._wants_value(start, token.start()):
                pieces += [(start, self._text[start : token.start()]), (token.start(), "(() => {")]
                outer, self.pieces, self._at = self.pieces, pieces, token.start()
                self.markup(is_nested=True)
                self.pieces, start = outer, self._at
                pieces.append((start, "})"))
        pieces.append((start, self._text[start : self._at - 1]))

    def _wants_value(self, start: int, end: int) -> bool:
        """Whether a `<` after some code starts an element, and is no comparison or type argument."""
        before = _COMMENTS.sub("", self._text[max(start, end - 500) : end]).rstrip()
        return not before or before.endswith(("return", *"(,?:&|=>{["))

    def _string(self) -> None:
        while (token := self._next(_IN_STRING)) and token[0] != "`":
            if token[0] == "${":
                self._code([])


def _statement(keyword: str, code: str) -> str:
    """Translate one of Svelte's blocks or tags. A block becomes one of JavaScript."""
    if keyword.startswith("/"):
        return "}"
    if keyword == "#each" and (loop := _EACH.fullmatch(code)):
        items, names, key = loop.groups("")
        return f"{loop_over(items, names)}{key};"
    if keyword == "#await":
        promise, *results = _AWAIT.split(code, maxsplit=1)
        return f"{{ [{promise}]; const [{''.join(results)}] = [];"
    if keyword in (":then", ":catch"):
        return f"}} {{ const [{code}] = [];"
    if keyword == "#snippet":
        return f"function {code} {{"
    if keyword == "@const":
        return f"const {code};"
    opening = {"#": "{", ":": "} {"}.get(keyword[0], "")
    return f"{opening} [{code}];"

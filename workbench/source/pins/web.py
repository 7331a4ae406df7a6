"""The tokens of stylesheets and markup. With no grammar to ask, white space counts when in doubt."""

import re
from collections.abc import Iterator

from workbench.source.pins.base import WORD, Token, comment_words

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_CSS = rf"""{_STRING}|url\([^'")]*\)|/\*.*?(?:\*/|\Z)|\s+|(?:[\w.%#@$-]|\\.)+|."""
_COLOUR = re.compile(r"#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", re.I)
_DECIMAL = re.compile(r"(-?)([0-9]*)\.([0-9]+)([a-zA-Z]*|%)")
_TAKE_NAMES = {"url", "element", "-moz-element", "extend"}  # in these, `#FFF` is an id
_TEMPLATE = r"\{\{.*?(?:\}\}|\Z)|\{%.*?(?:%\}|\Z)|<\?.*?(?:\?>|\Z)"
_MARKUP = re.compile(
    r"(?P<comment><!--(?![\[#]).*?(?:-->|\Z)|\{#.*?(?:#\}|\Z))"
    r"|(?P<exact><(?P<element>pre|script|style|textarea)\b.*?(?:</(?P=element)>|\Z))"
    rf"""|(?P<tag></?[a-z](?:"[^"]*+"|'[^']*+'|[^<>"'])*+>)|{_TEMPLATE}|\s+|[^\s<{{]+|.""",
    re.DOTALL | re.I | re.ASCII,
)
_IN_TAG = re.compile(rf"""{_TEMPLATE}|"[^"]*"|'[^']*'|[^\s"'=>{{]+|\S""", re.DOTALL)
_BLOCK = re.compile(
    r"</?(?:html|head|body|title|meta|link|script|style|div|p|pre|h[1-6]|[uod]l|li|d[td]|table"
    r"|t[rdh]|thead|tbody|tfoot|form|fieldset|section|article|aside|nav|header|footer|main|[bh]r"
    r"|option|blockquote|figure)(?![\w-])",
    re.I,
)


def css(path: str, text: str) -> list[Token]:
    pattern = _CSS if path.lower().endswith(".css") else rf"//[^\n]*|{_CSS}"
    tokens: list[Token] = []
    previous, is_spaced = Token("{", 1, 1), False
    for _, token in _scan(re.compile(pattern, re.DOTALL), text):
        if token.text.isspace():
            is_spaced = True
        elif token.text.startswith(("/*", "//")):
            tokens += comment_words(token.text, token.first)
        else:
            if token.text == "}" and previous.text not in "{};":
                tokens.append(Token(";", previous.last, previous.last))
            # A space is an operator in `a :hover` and `1 -2`, but not beside these.
            elif is_spaced and previous.text not in "{};,>(:" and token.text not in "{};,>)!":
                tokens.append(Token(" ", token.first, token.first))
            previous, is_spaced = token, False
            tokens.append(token._replace(text=_unquote(token.text)))
    for at in _values(tokens):
        tokens[at] = tokens[at]._replace(text=_normalize_value(tokens[at].text))
    return tokens


def _values(tokens: list[Token]) -> Iterator[int]:
    """Yield the places of the tokens in declarations' values. A selector ends in `{` instead."""
    statement: list[int] = []
    for at, token in enumerate(tokens):
        if token.kind == WORD or token.text == " ":
            continue
        if token.text not in ("{", "}", ";"):
            statement.append(at)
            continue
        texts = [tokens[one].text.lower() for one in statement]
        is_declaration = token.text == ";" and texts[1:2] == [":"]
        if is_declaration and _TAKE_NAMES.isdisjoint(texts):
            yield from statement[2:]
        statement = []


def _normalize_value(text: str) -> str:
    """Spell a colour or a decimal number in one way. `1.0` with no unit is not the integer `1`."""
    if _COLOUR.fullmatch(text):
        return text.lower()
    if found := _DECIMAL.fullmatch(text):
        sign, whole, fraction, unit = found.groups()
        number = f"{sign}{whole or 0}.{fraction.rstrip('0')}"
        return f"{number.removesuffix('.')}{unit}" if unit else number
    return text


def markup(text: str) -> list[Token]:
    tokens: list[Token] = []
    is_spaced, follows_block = False, True
    for kind, token in _scan(_MARKUP, text):
        if not token.text.strip(" \t\n"):
            is_spaced = True
        elif kind == "comment":
            words = token.text.strip("<!->{#}").split()
            tokens += [Token(word, token.first, token.first, WORD) for word in words]
        else:
            is_block = bool(_BLOCK.match(token.text))
            if is_spaced and not is_block and not follows_block:
                tokens.append(Token(" ", token.first, token.first))
            is_spaced, follows_block = False, is_block
            if kind == "tag":
                parts = _scan(_IN_TAG, token.text, token.first)
                tokens += [part._replace(text=_unquote(part.text)) for _, part in parts]
            else:
                rows = enumerate(token.text.split("\n"), token.first)
                tokens += [Token(row, number, number) for number, row in rows]
    return tokens


def _scan(pattern: re.Pattern[str], text: str, line: int = 1) -> Iterator[tuple[str | None, Token]]:
    """Yield each match as a token, after the name of its group."""
    end = 0
    for found in pattern.finditer(text):
        first = line + text.count("\n", end, found.start())
        line, end = first + found[0].count("\n"), found.end()
        yield found.lastgroup, Token(found[0], first, line)


def _unquote(text: str) -> str:
    return f'"{text[1:-1]}"' if len(text) > 1 and text.startswith("'") else text

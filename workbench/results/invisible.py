"""Show invisible characters as escapes, so that nobody approves text that they cannot see.

This is the one rule for the terminal, JSON, Markdown, the console and MCP.
"""

import json
import re
import unicodedata
from collections.abc import Callable

# `str.isprintable` rejects controls, format characters, surrogates, private use, unassigned code
# points and separators. These pass it and still draw nothing: the rest of Unicode's
# Default_Ignorable_Code_Point, and then four blank glyphs.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef"
    "\u2800\ufffc\U00016fe4\U0001d159]"
)
_ORDINARY_SPACES = "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"
_PRESENTATION_SELECTORS = "\ufe0e\ufe0f"
_KEYCAP = re.compile("[0-9#*]\ufe0f\u20e3")
_NOT_PLAIN_ASCII = re.compile("[^ -~]")


def escape_text(text: str, keep: str = "") -> str:
    """Return the text with each invisible character as a Python escape, but for those in `keep`."""
    return _escape(text, keep, ascii)


def escape_json(text: str) -> str:
    """Return JSON text that decodes to the same value and holds no invisible character."""
    return _escape(text, "\n", json.dumps)  # a raw line break is layout, never part of a string


def _escape(text: str, keep: str, quote: Callable[[str], str]) -> str:
    if text.isprintable() and (text.isascii() or not _BLANK.search(text)):
        return text

    def replace(found: re.Match[str]) -> str:
        char = found[0]
        if char in keep or _is_visible(char) or _styles_an_emoji(text, found.start()):
            return char
        return quote(char)[1:-1]

    return _NOT_PLAIN_ASCII.sub(replace, text)


def _is_visible(char: str) -> bool:
    return char in _ORDINARY_SPACES or (char.isprintable() and not _BLANK.match(char))


def _styles_an_emoji(text: str, index: int) -> bool:
    """Tell whether the character at `index` is the one presentation selector after a symbol."""
    if index == 0 or text[index] not in _PRESENTATION_SELECTORS:
        return False
    base = text[index - 1]
    if base.isascii():
        return _KEYCAP.match(text, index - 1) is not None
    # Emoji are symbols or punctuation, but for one that Unicode counts as a letter.
    is_symbol = unicodedata.category(base)[0] in "SP" or base == "\N{INFORMATION SOURCE}"
    return is_symbol and _is_visible(base)

"""JSON with comments and trailing commas, as editors and TypeScript write it."""

import re

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")


def without_comments(text: str) -> str:
    """Replace comments with spaces, so that all else stays where it was."""
    return _blank(_COMMENT, text)


def to_strict(text: str) -> str:
    """Replace comments and trailing commas with spaces, which leaves plain JSON."""
    return _blank(_LAST_COMMA, without_comments(text))


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(
        lambda found: re.sub(r"[^\n]", " ", found[0]) if found[1] else found[0], text
    )

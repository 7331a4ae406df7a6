"""What the readers of a file give, and what a search for a pin answers. Lines count from 1."""

import re
from collections.abc import Iterable
from hashlib import sha256
from typing import Literal, NamedTuple
from zlib import crc32

# The kinds of token.
CODE = "code"  # anything that bears meaning, also a word of a document
DIRECTIVE = "directive"  # a comment that a tool obeys
WORD = "word"  # of a comment or docstring
OPEN, CLOSE = "open", "close"  # the two ends of a node of the syntax tree

OWN_NAME = "\0name"  # stands for the name of the cited symbol


class Missing(Exception):
    """What a ref cites is not there. The message says why."""


class Match(NamedTuple):
    """What became of pinned text, and the lines where it is now (0 if it is missing)."""

    status: Literal["same", "reworded", "changed", "missing"]
    first: int = 0
    last: int = 0


class Token(NamedTuple):
    text: str
    first: int
    last: int
    kind: str = CODE


class Span(NamedTuple):
    first: int
    last: int


def line_span(fragment: str) -> Span | None:
    """Return the lines that `L10`, `L10-L20` or `L10-20` names."""
    found = re.fullmatch(r"L([0-9]{1,9})(?:-L?([0-9]{1,9}))?", fragment)
    return Span(int(found[1]), int(found[2] or found[1])) if found else None


def blob_of(data: bytes) -> str:
    """Hash a file's bytes, as a pin's `blob` does."""
    return sha256(data).hexdigest()[:16]


def checksum(texts: Iterable[str]) -> str:
    framed = "".join(f"{len(text)}:{text}" for text in texts)
    return sha256(framed.encode(errors="surrogatepass")).hexdigest()[:16]


def mark(text: str) -> int:
    """Return a hash that is enough to pass over most places, and too short to give a text away."""
    return crc32(text.encode(errors="surrogatepass")) & 0xFFFF


def comment_words(comment: str, line: int) -> list[Token]:
    """Split a comment that starts on a line into words, without its markers."""
    words = []
    for number, row in enumerate(comment.removesuffix("*/").split("\n"), line):
        words += [Token(one, number, number, WORD) for one in row.lstrip("/*# \t").split()]
    return words

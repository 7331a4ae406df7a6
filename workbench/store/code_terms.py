"""The terms under which code is indexed, and into which a task is split to find it."""

import re
from collections.abc import Iterable
from itertools import pairwise

from workbench.store import matching_tokens
from workbench.store.words import STOP_WORDS, words

# A plain term is a stem, or a whole identifier. The other kinds start with a mark.
DEFINED, IN_PATH, IN_MESSAGE = "=", "/", '"'
NAME = re.compile(r"\w+")
_LONGEST_NAME = 80  # a longer one is data
_LETTERS = re.compile(r"[^\W\d_]+")
_LITERAL = re.compile(
    r'""".*?"""|"((?:[^"\\\n]|\\.)*)"' r"|'((?:[^'\\\n]|\\.)*)'|`([^`\n]*)`",
)
# Where a format string takes a value: %s, %(name)d, {name}, ${name}, #{name}, $name; or an escape.
_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[-+#.\d$]*[a-zA-Z]|\{[^{}]*\}|\$\w+|\\[a-z]")


def terms_of(names: Iterable[str]) -> dict[str, list[str]]:
    """Return the terms of each identifier or word: the stems of its parts, and itself if it has several."""
    parts = {name: _parts(name) for name in names}
    distinct = list({part for found in parts.values() for part in found})
    stems = dict(zip(distinct, matching_tokens.stems(distinct), strict=True))
    terms = {}
    for name, found in parts.items():
        terms[name] = [stem for part in found for stem in stems[part]]
        if found and "_" in name.strip("_"):
            terms[name].append(name.strip("_").casefold())
    return terms


def _parts(name: str) -> list[str]:
    if name.isascii() and (len(name) > _LONGEST_NAME or name[0].isdigit()):
        return []
    found = words(name).replace("_", " ").split()
    return [part for part in found if part not in STOP_WORDS and len(part.encode()) > 1]


def word_pairs(text: str) -> list[str]:
    """Return a term for each two words that follow each other in a line of a message."""
    found = _LETTERS.findall(text.casefold() if text.isascii() else words(text, is_query=True))
    return [f"{IN_MESSAGE}{one} {other}" for one, other in pairwise(found)]


def message_pairs(line: str) -> set[str]:
    """Return the word pairs in the string literals of a line. No pair spans a placeholder."""
    literals = (match[match.lastindex or 0] for match in _LITERAL.finditer(line) if match.lastindex)
    return {
        pair
        for literal in literals
        if " " in literal or not literal.isascii()
        for piece in _PLACEHOLDER.split(literal)
        for pair in word_pairs(piece)
    }

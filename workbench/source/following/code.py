"""One version of a changed file, and how alike two pieces of code are."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from rapidfuzz.distance import Indel

from workbench.source.diff.files import Version
from workbench.source.following.parses import Parses
from workbench.source.languages.table import family_of, parsed_as
from workbench.source.text import source_text

_MOST_TOKENS = 30_000  # that are compared, as the time grows with their square


def words_in(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def similarity(old: Sequence[str], new: Sequence[str]) -> float:
    """Return the share of their items that two sequences have in common, in order."""
    return Indel.normalized_similarity(old[:_MOST_TOKENS], new[:_MOST_TOKENS])


class Code:
    """Parsed only when asked for its symbols, and then once."""

    def __init__(self, version: Version, parses: Parses) -> None:
        self.version, self.path, self._parses = version, version.path, parses
        self._tokens: dict[str | None, tuple[str, ...]] = {}
        self._terms: dict[str | None, list[str]] = {}

    @cached_property
    def family(self) -> str | None:
        """The family of its language."""
        return family_of(parsed_as(self.path, self.version.data or b""))

    @cached_property
    def text(self) -> str:
        return source_text(self.path, self.version.data or b"").text

    @cached_property
    def word_counts(self) -> Counter[str]:
        return Counter(words_in(self.text))

    @cached_property
    def words(self) -> set[str]:
        return set(self.word_counts)

    @cached_property
    def names(self) -> frozenset[str]:
        return self._parses.names(self.path, self.version.data)

    @cached_property
    def is_partial(self) -> bool:
        return self._parses.is_partial(self.path, self.version.data)

    def lines_with(self, words: set[str]) -> Counter[tuple[str, ...]]:
        """Count the lines that hold these words, whatever their layout and punctuation."""
        longest = max(words, key=len, default="")
        lines = (words_in(line) for line in self.text.lower().splitlines() if longest in line)
        return Counter(tuple(line) for line in lines if words.issubset(line))

    def tokens(self, symbol: str | None) -> tuple[str, ...]:
        if symbol not in self._tokens:
            file = self._parses.file(self.path, self.version.data or b"")
            self._tokens[symbol] = file.tokens(symbol)
        return self._tokens[symbol]

    def terms(self, symbol: str | None) -> list[str]:
        """Return the words among the tokens. Any two functions are alike in their punctuation."""
        if symbol not in self._terms:
            # A token that starts with NUL marks structure, and is not in the text.
            written = (token for token in self.tokens(symbol) if not token.startswith("\0"))
            self._terms[symbol] = words_in(" ".join(written))
        return self._terms[symbol]

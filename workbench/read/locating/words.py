"""Score files, and the symbols in them, by the words of a task (BM25)."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from workbench.read.locating.corpus import Corpus

_K1, _B = 1.2, 0.75  # BM25's usual settings
_SYMBOL_LINES = 20  # the length of a usual function
_MOST_TERMS = 60


def rarity(count: int, total: int) -> float:
    """Return the inverse document frequency of a term that is in `count` of `total` files."""
    return math.log(1 + (total - count + 0.5) / (count + 0.5))


class Words:
    """The most telling terms of a text, and where they stand."""

    def __init__(self, corpus: Corpus, weights: dict[str, float]) -> None:
        self._corpus = corpus
        counts = corpus.text.frequencies(weights)
        worth = {
            term: weight * rarity(counts.get(term, 1), len(corpus.files))
            for term, weight in weights.items()
        }
        self._whole = sum(worth.values())
        best = sorted(counts, key=lambda term: (-worth[term], term))[:_MOST_TERMS]
        self._worth = {term: worth[term] for term in best}
        self._lines: dict[int, dict[str, Sequence[int]]] = defaultdict(dict)
        for term, file, lines in corpus.text.postings(best):
            self._lines[file][term] = lines
        self._usual = sum(file.size for file in corpus.files.values()) / (len(corpus.files) or 1)

    def of_files(self) -> dict[int, float]:
        return {file: sum(self.by_term(file).values()) for file in self._lines}

    def of_any_use(self) -> dict[int, float]:
        """Score each file by the terms that it has, however often and whatever its size."""
        return {
            file: sum(map(self._worth.__getitem__, terms)) for file, terms in self._lines.items()
        }

    def share(self, file: int) -> float:
        """Return the share of the text's weight that a file has. Words that none has count too."""
        return sum(self._worth[term] / self._whole for term in self._lines.get(file, ()))

    def by_term(self, file: int) -> dict[str, float]:
        """Return what each term adds to a file's score."""
        damping = _damping(self._corpus.files[file].size / (self._usual or 1))
        return {
            term: self._worth[term] * len(lines) / (len(lines) + damping)
            for term, lines in self._lines.get(file, {}).items()
        }

    def of_symbols(self, file: int) -> dict[str, float]:
        outline, scores = self._corpus.outline(file), defaultdict[str, float](float)
        dampings = {name: _damping(size / _SYMBOL_LINES) for name, size in outline.sizes.items()}
        for term, lines in self._lines.get(file, {}).items():
            worth = self._worth[term]
            for name, count in Counter(filter(None, map(outline.owners.get, lines))).items():
                scores[name] += worth * count / (count + dampings[name])
        return scores


def _damping(relative_size: float) -> float:
    return _K1 * (1 - _B + _B * relative_size)

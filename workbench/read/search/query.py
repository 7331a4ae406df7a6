"""Split a query into terms, correct their spelling, and weigh them by rarity."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from copy import copy
from itertools import pairwise
from string import ascii_lowercase
from typing import NamedTuple

from workbench.read import arguments
from workbench.read.graph import Graph
from workbench.store import matching_tokens as tokens
from workbench.store import stems as snowball
from workbench.store.matching import Matcher, matcher
from workbench.store.snapshot import StoreSnapshot
from workbench.store.words import STOP_WORDS, Term, stem_words, words

COMMON = 4000  # a word in this many rows of a table is never followed to all of them
GUESSED = 0.7  # what a word counts for that stands in for a misspelt one
_MOST_CHARACTERS, _MOST_TERMS, _MOST_CORRECTIONS = 20_000, 64, 3


class TextIndex(NamedTuple):
    """One text index of one store."""

    side: StoreSnapshot
    table: str
    matcher: Matcher
    rows: dict[str, int]  # in how many each stem is


class Query:
    def __init__(
        self, graph: Graph, text: str, purpose: str = "", *, corrects_spelling: bool = True
    ) -> None:
        if not text.strip():
            raise arguments.bad("The query is empty.")
        if len(text) > _MOST_CHARACTERS:
            raise arguments.bad(f"A query has at most {_MOST_CHARACTERS:,} characters.")
        self.text = " ".join(text.replace("\0", " ").split())
        clauses = tokens.terms([words(one, True) for one in re.split(r"[,;:.!?]\s", self.text)])
        typed = [term for clause in clauses for term in clause]
        kept = [term for term in typed if term.word not in STOP_WORDS] or typed
        self.ignored = list(dict.fromkeys(term.word for term in typed if term not in set(kept)))
        self.terms = list({term.stem: term for term in reversed(kept)}.values())[::-1]
        if len(self.terms) > _MOST_TERMS:
            graph.warnings.append(
                f"Only the first {_MOST_TERMS} words of the query were used{purpose}."
            )
            first = set(list(dict.fromkeys(term.stem for term in kept))[:_MOST_TERMS])
            self.terms = [term for term in self.terms if term.stem in first]
        self.weights = {term.stem: 1.0 for term in self.terms}
        self.pairs = {(one.stem, other.stem) for one, other in pairwise(typed) if one != other}
        self.phrases = list(dict.fromkeys(_phrases(clauses, set(self.weights))))

        self.indexes = [
            TextIndex(side, table, matcher(side.store, table), {})
            for side in graph.sides
            for table in ("entities", "claims")
        ]
        self._memory = graph.memory
        self._size = sum(index.matcher.size() for index in self.indexes)
        self.rows: dict[str, int] = {}
        for term in self.terms:
            self._count(term)
        # The Snowball stems under which other forms of a word are stored, each with its term's stem.
        self.forms: dict[Term, str] = {}
        self._add_forms()
        self.corrections: dict[Term, Term] = {}
        unknown = [term for term in self.terms if not self.rows[term.stem] and _is_wordlike(term)]
        for term in unknown[:_MOST_CORRECTIONS] if corrects_spelling else ():
            self._correct(term)

    def _count(self, term: Term) -> None:
        for index in self.indexes:
            index.rows[term.stem] = index.matcher.frequency(term, COMMON)
        self.rows[term.stem] = sum(index.rows[term.stem] for index in self.indexes)

    def _add_forms(self) -> None:
        """Stem the words in each language that some stored text is in."""
        markers = {Term(marker, marker): name for name, marker in snowball.markers().items()}
        stored = {one for index in self.indexes for one in _stored(index.matcher, list(markers))}
        if not stored:
            return
        languages = [name for marker, name in markers.items() if marker in stored]
        pairs = snowball.marked_stems(unicodedata.normalize("NFKC", self.text), languages)
        found = tokens.terms([words(" ".join(pair), True) for pair in dict.fromkeys(pairs)])
        forms = {form: term.stem for term, *_, form in found if term.stem in self.weights}
        for form in sorted(
            {one for index in self.indexes for one in _stored(index.matcher, list(forms))}
        ):
            self._count(form)
            stem = self.forms[form] = forms[form]
            self.rows[stem] = max(self.rows[stem], self.rows.pop(form.stem))

    def other_forms(self, texts: list[tuple[str, str]]) -> list[tokens.Positions]:
        """Find the words' other forms in texts. Each comes with all that tells its language."""
        found: list[tokens.Positions] = [{} for _ in texts]
        if self.forms:
            languages = {whole: snowball.languages_of(whole) for whole in {one for _, one in texts}}
            stemmed = [stem_words(text, languages[whole]) for text, whole in texts]
            stems = {form.stem: stem for form, stem in self.forms.items()}
            for places, marked in zip(found, tokens.positions(stemmed, stems), strict=True):
                places |= {stems[form]: at for form, at in marked.items()}
        return found

    def _correct(self, term: Term) -> None:
        """Replace a term by the commonest stored word that is one keystroke away."""
        variants = [found[0] for found in tokens.terms(_variants(term.word)) if len(found) == 1]
        by_stem = {variant.stem: variant for variant in variants}
        found = Counter[Term]()
        for index in self.indexes:
            for variant in _stored(index.matcher, list(by_stem.values())):
                found[variant] += index.matcher.frequency(variant, COMMON)
        for best, _ in found.most_common(1):
            self.corrections[term] = best
            if best.stem not in self.weights:
                self.terms.append(best)
                self.weights[best.stem] = GUESSED
                self._count(best)
            del self.weights[term.stem]
            self.terms.remove(term)

    def of_memory(self) -> "Query":
        """Return the same query, for the text of the memory alone."""
        query = copy(self)
        query.indexes = [index for index in self.indexes if index.side is self._memory]
        return query

    def idf(self, stem: str) -> float:
        rows = min(max(self.rows[stem], 1), self._size)
        return self.weights[stem] * math.log(1 + (self._size - rows + 0.5) / (rows + 0.5))

    def stem(self, term: Term) -> str:
        return self.corrections.get(term, term).stem


def _phrases(clauses: list[list[Term]], stems: set[str]) -> Iterator[tuple[Term, ...]]:
    """Yield the runs of up to three words that are no stop words."""
    for clause in clauses:
        run: list[Term] = []
        for term in (*clause, None):
            if run and (term is None or term.stem not in stems or len(run) == 3):
                yield tuple(run)
                run = []
            if term and term.stem in stems:
                run.append(term)


def _is_wordlike(term: Term) -> bool:
    # Names that differ by a digit are different names.
    return 4 <= len(term.word) <= 30 and term.word.isalpha()


def _variants(word: str) -> list[str]:
    letters = sorted({*word, *ascii_lowercase} if word.isascii() else set(word))
    found = []
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        found += [head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]]
        found += [head + letter + tail for letter in letters]
        # In a short word, another letter mostly makes another word.
        found += [head + letter + tail[1:] for letter in letters if len(word) > 5]
    return [one for one in dict.fromkeys(found) if one != word and len(one) > 3]


def _stored(index: Matcher, terms: list[Term]) -> list[Term]:
    """Return the terms that some row has, by bisection."""
    if not terms or not index.newest(terms, False, 1):
        return []
    half = len(terms) // 2
    return _stored(index, terms[:half]) + _stored(index, terms[half:]) if half else terms

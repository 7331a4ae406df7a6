"""Rank the files for a task by a weighted sum of signals."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from workbench.read.common_words import SMALL_TALK
from workbench.read.locating.clues import Clue, find_clues
from workbench.read.locating.corpus import Corpus
from workbench.read.locating.relations import Relations
from workbench.read.locating.task import Task
from workbench.read.locating.words import Words
from workbench.store.code_terms import IN_PATH
from workbench.store.code_text import TextFile
from workbench.store.store import Store

# Each signal is from 0 to 1. docs/search.md gives the reason for each weight.
WEIGHTS = {
    "title": 1.0,
    "text": 1.0,
    "symbol title": 0.5,
    "symbol text": 0.25,
    "path title": 0.25,
    "path text": 0.25,
    "compounds": 0.25,
    "opening message": 1.5,
    "message": 0.5,
    "traceback": 1.0,
    "path": 0.5,
    "definition": 0.5,
    "tests": 0.25,
    "churn": 0.25,
}
_ASIDE = re.compile(
    r"(?:^|/)(?:docs?|examples?|samples?|benchmarks?|vendor|third_party)/|^testing/"
    r"|(?:^|/)[A-Z]{4,}(?:\.old)?$|\.txt$"  # prose, such as CHANGES
    r"|-\d+(?:\.\d+)+\.\w+$"  # a copy of a library, with its version
)
_ASIDE_SHARE = 0.5  # of its score, that is left to a test, a document, an example or the like
_SHORTLIST = 30  # files whose symbols and history are looked at
_LEAST_SHARE = 1 / 3  # of the best file's score, or the best symbol's
_MOST_SYMBOLS, _MOST_WORDS, _MOST_TESTS = 3, 4, 3

Scores = Mapping[int, float]  # by file


class Location(NamedTuple):
    path: str
    score: float
    match: float  # the share of the task's words, or of its first line's, that the file has
    symbols: list[str]  # qualified names, the likeliest first
    words: list[str]  # of the task, the most telling first
    clues: list[tuple[Clue, str | None]]  # the weightiest first, each with the symbol at its line

    @property
    def is_likely(self) -> bool:
        """Whether more than a stray word leads to it."""
        return self.match >= 0.25 or any(clue.strength > 0.5 for clue, _ in self.clues)


def locate(
    index: Store, repo: str, task: Task, within: Sequence[str] = (), most: int = 5
) -> list[Location]:
    """Return the files where a task's work is likeliest to be, the best first.

    It reads the index alone, and never the checkout. `within` keeps it to some files or folders.
    """
    ranking = Ranking(Corpus(index), repo, task, within)
    best = ranking.best(most)
    least = _LEAST_SHARE * ranking.scores[best[0]] if best else 0
    return [ranking.location(file) for file in best if ranking.scores[file] >= least]


class Ranking:
    def __init__(self, corpus: Corpus, repo: str, task: Task, within: Sequence[str]) -> None:
        self._corpus, self._task = corpus, task
        folders = tuple("" if path == "." else f"{path}/" for path in within) or ("",)
        self._shares = {
            file: _ASIDE_SHARE if _is_aside(about) else 1.0
            for file, about in corpus.files.items()
            if f"{about.path}/".startswith(folders)
        }
        self.scores: dict[int, float] = defaultdict(float)

        title, text = task.weights(task.title), task.weights(task.text)
        self._title = Words(corpus, title)
        self._text = self._title if text == title else Words(corpus, text)
        self._add_scaled("title", self._title.of_files())
        self._add_scaled("text", self._text.of_files())
        for signal, weights in (("path title", title), ("path text", text)):
            in_path = {IN_PATH + term: weight for term, weight in weights.items()}
            self._add_scaled(signal, Words(corpus, in_path).of_any_use())
        self._add_scaled("compounds", Words(corpus, task.compounds()).of_files())
        self._clues: dict[int, list[Clue]] = defaultdict(list)
        self._add_clues()

        ranked = self.best(len(self.scores))
        tests = [file for file in ranked if corpus.files[file].role == "test"][:_MOST_TESTS]
        self.scores = {file: self.scores[file] for file in ranked[:_SHORTLIST]}
        self._symbols: dict[int, dict[str, float]] = {file: {} for file in self.scores}
        self._add_symbols("symbol text", self._text)
        self._add_symbols("symbol title", self._title)
        self._add_relations(Relations(corpus.index, repo), tests)

    def best(self, most: int) -> list[int]:
        files = self._corpus.files
        return sorted(self.scores, key=lambda file: (-self.scores[file], files[file].path))[:most]

    def _add(self, signal: str, values: Scores) -> None:
        for file, value in values.items():
            if file in self._shares:
                self.scores[file] += WEIGHTS[signal] * self._shares[file] * min(value, 1)

    def _add_scaled(self, signal: str, values: Scores) -> float:
        """Add a signal, scaled so that the best source file has 1. Returns the scale."""
        top = max((value * self._shares.get(file, 0) for file, value in values.items()), default=0)
        self._add(signal, {file: value / top for file, value in values.items()} if top else {})
        return top

    def _add_clues(self) -> None:
        strengths: dict[str, dict[int, float]] = defaultdict(dict)
        for clue in find_clues(self._corpus, self._task):
            self._clues[clue.file].append(clue)
            of_kind = strengths[clue.kind]
            # Each name is more evidence. A second frame or line of a message is the same again.
            combine = sum if clue.kind == "definition" else max
            of_kind[clue.file] = combine((of_kind.get(clue.file, 0), clue.strength))
        for kind, values in strengths.items():
            self._add(kind, values)

    def _add_symbols(self, signal: str, words: Words) -> None:
        found = {file: words.of_symbols(file) for file in self.scores}
        best = {file: max(scores.values()) for file, scores in found.items() if scores}
        top = self._add_scaled(signal, best)
        for file, scores in found.items():
            own = self._symbols[file]
            for name, score in scores.items():
                own[name] = own.get(name, 0) + WEIGHTS[signal] * score / top

    def _add_relations(self, relations: Relations, tests: list[int]) -> None:
        files = self._corpus.files
        shortlist = {files[file].path: file for file in self.scores}
        exercised: dict[int, float] = defaultdict(float)
        for place, test in enumerate(tests, 1):
            for path in relations.used_by(files[test].path) & shortlist.keys() - {files[test].path}:
                exercised[shortlist[path]] += 1 / place
        self._add_scaled("tests", exercised)
        churn = {file: math.log1p(relations.commits(path)) for path, file in shortlist.items()}
        self._add_scaled("churn", churn)

    def location(self, file: int) -> Location:
        outline, scores = self._corpus.outline(file), dict(self._symbols[file])
        clues = [
            (clue, outline.owners.get(clue.line) if clue.line else None)
            for clue in sorted(self._clues[file], key=lambda one: -_worth(one))
        ]
        for clue, name in clues:
            if name:
                scores[name] = scores.get(name, 0) + _worth(clue)
        symbols = sorted(scores, key=lambda name: (-scores[name], name))[:_MOST_SYMBOLS]
        by_term = self._text.by_term(file)
        terms = sorted(by_term, key=lambda term: (-by_term[term], term))
        words = list(dict.fromkeys(self._task.spellings[term] for term in terms))
        telling = [word for word in words if word.casefold() not in SMALL_TALK]
        return Location(
            self._corpus.files[file].path,
            self.scores[file],
            max(self._text.share(file), self._title.share(file)),
            [name for name in symbols if scores[name] >= _LEAST_SHARE * scores[symbols[0]]],
            (telling or words)[:_MOST_WORDS],
            clues,
        )


def _worth(clue: Clue) -> float:
    return WEIGHTS[clue.kind] * clue.strength


def _is_aside(file: TextFile) -> bool:
    return file.role in ("test", "doc", "manifest") or bool(_ASIDE.search(file.path))

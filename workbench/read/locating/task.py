"""Read a task: its distinct lines, and the words, names and paths in them."""

import math
import re
from collections import Counter
from itertools import chain, pairwise
from typing import NamedTuple

from workbench.read import arguments
from workbench.store.code_terms import NAME, terms_of

MOST_CHARACTERS = 1_000_000
_MOST_READ = 20_000  # characters, once repeats are dropped
_COMMENT = re.compile(r"<!--.{0,1000}?-->", re.DOTALL)  # what an issue template leaves behind
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")  # a terminal's codes, in a saved log
_NUMBER = re.compile(r"\b\d[\w.:-]*|\b[a-f]+\d[\da-f-]{4,}")
# A name that is written as code: quoted, called, dotted, or with an underscore or a hump.
_CODE_NAME = re.compile(r"(?<=[`.:>])\w+|\b\w+(?=[`(]|\.\w)|\b\w*(?:_|[a-z][A-Z])\w*")
# A path or a dotted module, perhaps with a line as tracebacks and compilers write it.
_PATH = re.compile(
    r"(?<![\w-])([\w-]+(?:[./\\]+[\w-]+)+)(?:(?::|#L|\(|\"?,? (?:on )?line )(\d{1,7}))?"
)
# Most runtimes print the innermost frame first. These are the marks of those that print it last.
_INNERMOST_LAST = re.compile(r'most recent call last|", line \d|:\d+: in \w')


class Mention(NamedTuple):
    parts: tuple[str, ...]  # a path or a module, split at slashes and dots
    line: int | None


class Task:
    def __init__(self, text: str) -> None:
        check_size(text)
        text = _COLOUR.sub("", text)
        self.lines = _distinct_lines(_COMMENT.sub(" ", text).strip() or text)
        self.text = "\n".join(self.lines)
        self.is_cut = len(self.text) > _MOST_READ
        if self.is_cut:
            # A report says what is wrong at its start, and a log at its end.
            self.text = f"{self.text[: _MOST_READ // 2 - 1]}\n{self.text[-_MOST_READ // 2 :]}"
            self.lines = self.text.split("\n")
        self.title = self.lines[0] if self.lines else ""
        self._terms = terms_of(set(NAME.findall(self.text)))
        self.spellings = {  # of each term, the shortest word that has it
            term: name
            for name in sorted(self._terms, key=lambda name: (len(name), name), reverse=True)
            for term in self._terms[name]
        }

    def weights(self, text: str) -> dict[str, float]:
        """Return the terms of a part of the task. Each use of one adds less than the last."""
        counts = Counter(term for name in NAME.findall(text) for term in self._terms[name])
        return {term: 1 + math.log(count) for term, count in counts.items()}

    def compounds(self) -> dict[str, float]:
        """Return the first line's neighbouring words as identifiers: `dry run` may be `dry_run`."""
        pairs = list(pairwise(NAME.findall(self.title.casefold())))
        joined = terms_of(one + other for one, other in pairs)
        return dict.fromkeys(chain(map("_".join, pairs), *joined.values()), 1.0)

    def code_names(self) -> set[str]:
        return set(_CODE_NAME.findall(self.text))

    def mentions(self) -> list[Mention]:
        """Return the paths and modules in the task. The innermost frame of a traceback comes first."""
        paths = _PATH.findall(self.text)
        if _INNERMOST_LAST.search(self.text):
            paths.reverse()
        found = (Mention(split_path(path), int(line) if line else None) for path, line in paths)
        return list(dict.fromkeys(found))


def check_size(text: str) -> None:
    if len(text) > MOST_CHARACTERS:
        raise arguments.bad(
            f"A task has at most {MOST_CHARACTERS:,} characters. Leave out part of its logs."
        )


def split_path(path: str) -> tuple[str, ...]:
    return tuple(filter(None, re.split(r"[./\\]", path)))


def _distinct_lines(text: str) -> list[str]:
    """Drop each line that repeats an earlier one but for its numbers, as the lines of a log do."""
    first: dict[str, str] = {}
    for line in filter(None, map(str.strip, text.replace("\0", " ").splitlines())):
        first.setdefault(_NUMBER.sub("0", line), line)
    return list(first.values())

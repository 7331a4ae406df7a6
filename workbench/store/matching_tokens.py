"""Tokenize texts as the text index does. SQLite's own tokenizer does it, so the two cannot differ."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager

from workbench.store.words import Term

_PLAIN = "unicode61 remove_diacritics 2 categories 'L* N* M* Co'"

Positions = dict[str, list[int]]  # where in a text each stem is


@contextmanager
def _tokens(texts: Sequence[str], tokenizer: str) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(":memory:")) as db:
        # The stemmer works on bytes, and may cut a character in two.
        db.text_factory = lambda raw: raw.decode(errors="replace")
        options = f"content = '', columnsize = 0, tokenize = \"{tokenizer}\""
        db.execute(f"CREATE VIRTUAL TABLE texts USING fts5(words, {options})")
        db.execute("CREATE VIRTUAL TABLE tokens USING fts5vocab(texts, instance)")
        db.executemany("INSERT INTO texts (rowid, words) VALUES (?, ?)", enumerate(texts))
        db.commit()
        yield db


def terms(texts: Sequence[str]) -> list[list[Term]]:
    """The terms of each text, in order. The texts come from `words()`."""
    sql = "SELECT doc, term FROM tokens ORDER BY doc, offset"
    found: list[list[Term]] = [[] for _ in texts]
    with _tokens(texts, _PLAIN) as plain, _tokens(texts, f"porter {_PLAIN}") as stemmed:
        for (number, word), (_, stem) in zip(plain.execute(sql), stemmed.execute(sql), strict=True):
            if word:  # an accent on its own leaves nothing
                found[number].append(Term(word, stem))
    return found


def stems(texts: Sequence[str]) -> list[list[str]]:
    """The stems of each text, in no order."""
    found: list[list[str]] = [[] for _ in texts]
    with _tokens(texts, f"porter {_PLAIN}") as db:
        for number, stem in db.execute("SELECT doc, term FROM tokens"):
            if stem:
                found[number].append(stem)
    return found


def positions(texts: Sequence[str], stems: Collection[str]) -> list[Positions]:
    found: list[Positions] = [defaultdict(list) for _ in texts]
    with _tokens(texts, f"porter {_PLAIN}") as db:
        for stem in stems:
            for number, at in db.execute("SELECT doc, offset FROM tokens WHERE term = ?", (stem,)):
                found[number][stem].append(at)
    return found

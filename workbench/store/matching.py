"""The queries that search runs on a text index. Each has a bounded cost.

They only find rows, by `num`. The caller checks that a row is live and in its pot, and scores it.
"""

from collections.abc import Sequence
from typing import Protocol

from workbench.store.store import Store
from workbench.store.words import Term


class Matcher(Protocol):
    """The text index of one table, `entities` or `claims`."""

    def size(self) -> int:
        """About how many rows there are."""

    def frequency(self, term: Term, most: int) -> int:
        """In how many rows the term is: exact below `most`, and from there an estimate."""

    def best(self, terms: Sequence[Term]) -> list[int]:
        """All rows that have any of these terms, which are rare. The likeliest come first."""

    def newest(self, terms: Sequence[Term], every: bool, most: int) -> list[int]:
        """The last rows that have every one, or any, of these terms, which may be very common."""


def matcher(store: Store, table: str) -> Matcher:
    if store.db.is_remote:
        from workbench.store.postgres_matching import PostgresMatcher

        return PostgresMatcher(store, table)
    return _Fts5(store, table)


class _Fts5:
    def __init__(self, store: Store, table: str) -> None:
        self._db, self._name = store.db, f"{table}_words"
        self._select = f"SELECT rowid FROM {self._name} WHERE {self._name} MATCH ?"

    def size(self) -> int:
        return int(self._db.rows(f"SELECT MAX(id) FROM {self._name}_docsize")[0][0] or 0)

    def frequency(self, term: Term, most: int) -> int:
        sql = f"SELECT COUNT(*), MIN(rowid) FROM ({self._select} ORDER BY rowid DESC LIMIT ?)"
        count, first = self._db.rows(sql, (_expression([term]), most))[0]
        if count < most:
            return int(count)
        size = self.size()
        return max(most, int(most * size / (size - first + 1)))

    def best(self, terms: Sequence[Term]) -> list[int]:
        sql = f"{self._select} ORDER BY bm25({self._name}), rowid DESC"
        return [num for (num,) in self._db.rows(sql, (_expression(terms),))]

    def newest(self, terms: Sequence[Term], every: bool, most: int) -> list[int]:
        sql = f"{self._select} ORDER BY rowid DESC LIMIT ?"
        return [num for (num,) in self._db.rows(sql, (_expression(terms, every), most))]


def _expression(terms: Sequence[Term], every: bool = False) -> str:
    # In quotes, a word is never syntax.
    quoted = ('"' + term.word.replace('"', '""') + '"' for term in terms)
    return (" AND " if every else " OR ").join(quoted)

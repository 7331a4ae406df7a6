"""Claims fetched for many entities at once, where a query for each would be a round trip.

Those who load entities go on to ask about their claims one at a time. A snapshot never changes,
so the first such question can fetch the answers to the rest.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any

from plans.model import Assertion
from workbench.store.store import Store

_KEYS_AT_ONCE = 500
_FEW = 32  # an entity with more claims at one end is a hub, and is not fetched on a guess
# A hub is fetched once that costs about as much as the questions that were asked of it so far.
_FIRST_TRY, _ROWS_A_QUESTION = 8, 100


class ReadAhead:
    """The claims at one end, `subject` or `object`, of the entities that were loaded."""

    def __init__(self, store: Store, known: str, columns: str, end: str) -> None:
        self._store = store
        order = "predicate, object" if end == "subject" else "predicate, subject"
        self._sql = (
            f"SELECT wanted, {columns} FROM unnest(?::text[]) wanted, LATERAL (SELECT * FROM claims"
            f" WHERE {known} AND {end} = wanted ORDER BY {order} LIMIT ?) few ORDER BY {order}, num"
        )
        self._expected: dict[str, None] = {}
        self._rows: dict[str, list[Any] | None] = {}
        self._groups: dict[str, dict[str, list[Any]]] = {}
        self._other_end = Assertion._fields.index("object" if end == "subject" else "subject")
        self._questions: Counter[str] = Counter()

    def expect(self, keys: Iterable[str]) -> None:
        self._expected.update((key, None) for key in keys if key not in self._rows)

    def rows(self, key: str) -> list[Any] | None:
        """Return a key's claims, or None if it has too many."""
        if key not in self._rows:
            self._fetch({key, *islice(self._expected, _KEYS_AT_ONCE)}, _FEW)
        if self._rows[key] is None:
            self._questions[key] += 1
            asked = self._questions[key]
            if asked >= _FIRST_TRY and asked.bit_count() == 1:  # each time that it has doubled
                self._fetch({key}, asked * _ROWS_A_QUESTION)
        return self._rows[key]

    def rows_between(self, key: str, other: str) -> list[Any] | None:
        """Like `rows`, but only those that have `other` at their other end."""
        if key not in self._groups:
            if (rows := self.rows(key)) is None:
                return None
            groups = self._groups[key] = {}
            for row in rows:
                groups.setdefault(row[self._other_end], []).append(row)
        return self._groups[key].get(other, [])

    def _fetch(self, keys: set[str], most: int) -> None:
        found: dict[str, list[Any]] = {key: [] for key in keys}
        for wanted, *row in self._store.db.rows(self._sql, (list(keys), self._store.pot, most + 1)):
            found[wanted].append(row)
        for key, rows in found.items():
            self._rows[key] = rows if len(rows) <= most else None
            self._expected.pop(key, None)

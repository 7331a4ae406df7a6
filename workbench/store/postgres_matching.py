"""The questions of matching.py, asked of one pot's postings in PostgreSQL."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from workbench.store.postgres import Postgres
from workbench.store.postings import STEM_LENGTH
from workbench.store.store import Store
from workbench.store.words import Term

_K1, _B = 1.2, 0.75  # as in FTS5's bm25()
_SAMPLE_ROWS = 2000  # from which the usual length of a text is taken


class PostgresMatcher:
    def __init__(self, store: Store, table: str) -> None:
        assert isinstance(store.db, Postgres)
        self._db, self._pot = store.db, store.pot
        self._words = f"{table}_words"
        self._postings = f"{table}_postings"
        self._frequencies: dict[str, int] = {}

    @cached_property
    def _bounds(self) -> tuple[int, int]:
        return self._db.nums(self._pot)

    @cached_property
    def _extent(self) -> tuple[int, float]:
        """The number of rows, and their usual length."""
        last, length = self._db.rows(
            f"SELECT MAX(rowid), AVG(tokens) FROM (SELECT rowid, tokens FROM {self._words}"
            " WHERE rowid > ? AND rowid < ? ORDER BY rowid DESC LIMIT ?) latest",
            (*self._bounds, _SAMPLE_ROWS),
        )[0]
        return last - self._bounds[0] if last else 0, length or 1.0

    def size(self) -> int:
        return self._extent[0]

    def frequency(self, term: Term, most: int) -> int:
        (stem,) = _stems([term])
        sql = f"SELECT COUNT(*), MIN(num) FROM ({self._newest('?')}) latest"
        count, first = self._db.rows(sql, (self._pot, stem, most))[0]
        if count >= most:
            size = self.size()
            count = max(most, int(most * size / (size - (first - self._bounds[0]) + 1)))
        self._frequencies[stem] = count
        return int(count)

    def best(self, terms: Sequence[Term]) -> list[int]:
        if not (stems := _stems(terms)):
            return []
        sql = (
            "SELECT num, times, COUNT(*) OVER (PARTITION BY wanted),"
            f" (SELECT tokens FROM {self._words} WHERE rowid = num) FROM unnest(?::text[]) wanted,"
            f" LATERAL (SELECT first + unnest(places) AS num, unnest(counts) AS times {self._of('wanted')}) hits"
        )
        size, usual = self._extent
        scores: dict[int, float] = defaultdict(float)
        for num, times, rows, length in self._db.rows(sql, (stems, self._pot)):
            rarity = max(math.log(max(size - rows + 0.5, 0.5) / (rows + 0.5)), 1e-6)
            damping = _K1 * (1 - _B + _B * (length or usual) / usual)
            scores[num] += rarity * times * (_K1 + 1) / (times + damping)
        return sorted(scores, key=lambda num: (scores[num], num), reverse=True)

    def newest(self, terms: Sequence[Term], every: bool, most: int) -> list[int]:
        if not (stems := _stems(terms)):
            return []
        if every and len(stems) > 1:
            # Walk the commits that have the rarest, and look the others up in each.
            rarest, *others = sorted(stems, key=lambda stem: self._frequencies.get(stem, 0))
            also = f" INTERSECT SELECT unnest(places) {self._of('?')} AND first = rare.first"
            sql = (
                f"SELECT first + unnest(ARRAY(SELECT unnest(rare.places){also * len(others)} ORDER BY 1 DESC))"
                f" FROM (SELECT first, places {self._of('?')}) rare ORDER BY first DESC LIMIT ?"
            )
            values: list[object] = [
                *(one for stem in (*others, rarest) for one in (self._pot, stem)),
                most,
            ]
        else:
            sql = (
                f"SELECT DISTINCT num FROM unnest(?::text[]) wanted, LATERAL ({self._newest('wanted')}) hits"
                " ORDER BY num DESC LIMIT ?"
            )
            values = [stems, self._pot, most, most]
        return [num for (num,) in self._db.rows(sql, values)]

    def _of(self, stem: str) -> str:
        return f"FROM {self._postings} WHERE pot = ? AND stem = {stem}"

    def _newest(self, stem: str) -> str:
        # The index gives commits in order, and the places in one are stored in order.
        return f"SELECT first + unnest(places) AS num {self._of(stem)} ORDER BY first DESC LIMIT ?"


def _stems(terms: Sequence[Term]) -> list[str]:
    return list(dict.fromkeys(term.stem[:STEM_LENGTH] for term in terms))

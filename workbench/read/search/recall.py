"""Find the candidates that share words with a query. The cost follows the query, not the graph."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, islice
from typing import NamedTuple

from plans.model import Assertion
from workbench.read.search.hit import MOST_CLAIMS, Hits
from workbench.read.search.query import COMMON, Query, TextIndex
from workbench.read.search.selection import MOST_TIES, Selection
from workbench.store.snapshot import StoreSnapshot
from workbench.store.words import Term

_MOST_ROWS = 20_000  # that the rare words of a query are followed to, in one table
_FEW = 500


class _Key(NamedTuple):
    key: str


class _Ends(NamedTuple):
    subject: str
    object: str


class _Numbered(NamedTuple):
    num: int
    subject: str


class Recall:
    def __init__(self, selection: Selection, query: Query, hits: Hits, wanted: int) -> None:
        self._selection, self._query, self._hits, self._wanted = selection, query, hits, wanted
        self._ranks: dict[StoreSnapshot, dict[int, int]] = defaultdict(dict)  # of claims
        self._claims: dict[StoreSnapshot, dict[str, list[int]]] = defaultdict(dict)
        self.is_complete = True  # every admitted match is a candidate
        self.sampled: set[str] = set()  # words that were followed to their newest rows alone
        self.passed_over = 0  # matching rows that do not count

    def run(self) -> None:
        for index in self._query.indexes:
            eligible = self._eligible(index)
            if eligible is not None and not eligible:
                continue
            terms = (*self._query.terms, *self._query.forms)
            present = [term for term in terms if index.rows[term.stem]]
            present.sort(key=lambda term: index.rows[term.stem])
            totals = accumulate(index.rows[term.stem] for term in present)
            rare = [
                term
                for term, total in zip(present, totals, strict=True)
                if total <= _MOST_ROWS and index.rows[term.stem] < COMMON
            ]
            if rare:
                best = self._best(index, rare, eligible)
                if index.table == "claims":
                    self._ranks[index.side] = {num: rank for rank, num in enumerate(best)}
                self._take(index, best, self._wanted)
            if common := present[len(rare) :]:
                typed = {term.stem: term.word for term in self._query.terms}
                self.sampled.update(typed[self._query.forms.get(one, one.stem)] for one in common)
                self._take(index, _among(_newest(index, rare, common), eligible), self._wanted // 2)
        if self.sampled:
            few = self._selection.few(_FEW)
            self.is_complete = few is not None
            self.sampled = self.sampled if few is None else set()
            for key in few or ():
                self._hits[key]

    def _eligible(self, index: TextIndex) -> set[int] | None:
        """Return the rows of the wanted types, where that spares loading the code's many rows."""
        prefixes = self._selection.prefixes
        is_of_checkout = index.side is self._selection.graph.index and index.table == "entities"
        if not (is_of_checkout and prefixes) or "code" in prefixes:
            return None
        of_types = (index.side.entity_rows.between("key", f"{one}:", f"{one};") for one in prefixes)
        return {num for rows in of_types for num in rows.column("num")}

    def _best(self, index: TextIndex, rare: list[Term], eligible: set[int] | None) -> list[int]:
        """Return the eligible rows with any rare term. Ranking is slow, and a few need none."""
        if eligible is not None:
            found = list(_among(index.matcher.newest(rare, False, _MOST_ROWS), eligible))
            if len(found) <= self._wanted:
                return found
        return list(_among(index.matcher.best(rare), eligible))

    def _take(self, index: TextIndex, nums: Iterable[int], wanted: int) -> None:
        selection, side, taken = self._selection, index.side, set[str]()
        rows, shape = (
            (side.entity_rows, _Key)
            if index.table == "entities"
            else (selection.passing(side), _Ends)
        )
        stream, size = iter(nums), wanted
        while batch := list(islice(stream, size)):
            if len(taken) >= wanted:
                self.is_complete = False
                return
            found: Mapping[int, tuple[str, ...]] = rows.numbered(shape, batch)
            self.passed_over += len(batch) - len(found)
            ends = [(num, key) for num in batch for key in found.get(num, ())]
            admitted = set(selection.admit(key for _, key in ends))
            for num, key in ends:
                if (key := selection.graph.winner(key)) not in admitted:
                    continue
                if len(taken) >= 2 * wanted:
                    self.is_complete = False
                    return
                taken.add(self._hits[key].key)
                if index.table == "claims":
                    self._claims[side].setdefault(key, []).append(num)
            size = min(2 * size, 900)

    def add_claims(self) -> None:
        """Give each candidate its likeliest claims, so that all are scored on the same footing."""
        selection, graph = self._selection, self._selection.graph
        for side in graph.sides:
            chosen, ranks = self._claims[side], self._ranks[side]
            own = [key for key in self._hits if len(chosen.get(key, ())) < MOST_CLAIMS]
            if side is graph.index:
                # The index's claims about code have no text.
                own = [key for key in own if not key.startswith("code:")]
            described = selection.passing(side).filled("description")
            rows = described.sample(_Numbered, "subject", graph.all_names(own), MOST_TIES)
            for num, key in sorted(
                rows, key=lambda row: (ranks.get(row.num, _MOST_ROWS), -row.num)
            ):
                chosen.setdefault(graph.winner(key), []).append(num)
            kept = {key: list(dict.fromkeys(nums))[:MOST_CLAIMS] for key, nums in chosen.items()}
            loaded = side.claim_rows.numbered(
                Assertion, {num for nums in kept.values() for num in nums}
            )
            for key, nums in kept.items():
                for num in nums:
                    if graph.fact_of(loaded[num]):
                        self._hits[key].add(loaded[num])


def _among(nums: Iterable[int], eligible: set[int] | None) -> Iterable[int]:
    return nums if eligible is None else filter(eligible.__contains__, nums)


def _newest(index: TextIndex, rare: list[Term], common: list[Term]) -> Iterator[int]:
    """Yield rows with all the words first, then with fewer, dropping the commonest each time."""
    groups = [rare + common] if rare else []
    groups += [common[:size] for size in (len(common), 4, 3, 2, 1) if size <= len(common)]
    groups += [[term] for term in common[1:4]]
    seen: set[int] = set()
    for group in dict.fromkeys(map(tuple, groups)):
        for most in (100, COMMON):  # mostly the first few are enough
            found = index.matcher.newest(group, True, most)
            yield from (num for num in found if num not in seen)
            seen.update(found)
            if len(found) < most:
                break

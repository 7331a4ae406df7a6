"""A commit's place in history, and its writes by row."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from plans.batch import MutationBatch, fact_of
from plans.entry import batch_of, stamp_of
from plans.model import ENDED, RETRACTED, Fact, Json

T = TypeVar("T")
Ranges = Sequence[tuple[int, int]]  # of sequence numbers, with both ends, in order and from 0
_FORMAT_1_SINGLETONS = ("OWNED_BY",)


class Commit(NamedTuple):
    seq: int  # its number in this store's log, which differs from clone to clone
    id: str
    at: str
    format: int
    is_reviewed: bool
    seen: Ranges  # the entries that it had seen

    def saw(self, other: "Commit") -> bool:
        if self.format == 1:
            return other.format == 1 and (other.at, other.id) < (self.at, self.id)
        _, last = self.seen[bisect_right(self.seen, (other.seq + 1, 0)) - 1]
        return other.seq <= last

    def has(self, other: "Commit") -> bool:
        """Whether it is the other commit, or had seen it."""
        return self.id == other.id or self.saw(other)

    def is_concurrent(self, other: "Commit") -> bool:
        return not (self.has(other) or other.saw(self))

    @property
    def saw_all(self) -> bool:
        """Whether it had seen every entry before it in this store."""
        return self.seen == ((0, self.seq - 1),)

    @property
    def rank(self) -> tuple[bool, str, str]:
        """Of writes that had not seen each other, the greatest wins."""
        return self.is_reviewed, self.at, self.id

    @property
    def order(self) -> tuple[int, int, str, str]:
        """Sorted by this, a commit comes after those that it had seen."""
        return self.format, 0 if self.format == 1 else self.seq, self.at, self.id


def union(ranges: Iterable[tuple[int, int]]) -> Ranges:
    joined = [(0, 0)]
    for first, last in sorted(ranges):
        start, end = joined[-1]
        if first <= end + 1:
            joined[-1] = start, max(end, last)
        else:
            joined.append((first, last))
    return tuple(joined)


def latest(items: Iterable[T], commit_of: Callable[[T], Commit]) -> list[T]:
    """Drop each item that another had seen, and return the rest, the greatest first."""
    kept: list[T] = []
    for item in sorted(items, key=lambda one: commit_of(one).order, reverse=True):
        if not any(commit_of(later).saw(commit_of(item)) for later in kept):
            kept.append(item)
    return sorted(kept, key=lambda one: commit_of(one).rank, reverse=True)


class Contents:
    """A commit's body, split into one small batch for each row that it names."""

    def __init__(self, body: Json) -> None:
        self.stamp = stamp_of(body)
        self.singletons: Sequence[str] = body.get("singletons", _FORMAT_1_SINGLETONS)
        self.batch = batch_of(body)
        self._parts: dict[str, dict[str, list[Json]]] = defaultdict(dict)
        for verb, items in self.batch._asdict().items():
            for item in items:
                self._parts[item.get("key") or item["id"]].setdefault(verb, []).append(item)

    def __len__(self) -> int:
        return len(self._parts)

    def part(self, name: str) -> MutationBatch | None:
        """Return what it writes to an entity's key or an assertion's id."""
        return MutationBatch(**self._parts[name]) if name in self._parts else None

    def upsert(self, name: str) -> Json:
        """Return its upsert of an entity or an assertion, which is empty if it has none."""
        part = self.part(name) or MutationBatch()
        return next(iter((*part.entity_upserts, *part.edge_upserts)), {})

    @cached_property
    def closings(self) -> dict[Fact, Json]:
        """How it closes each fact that it ends or retracts."""
        found: dict[Fact, Json] = {}
        for edge in self.batch.edges():
            fact, closing = fact_of(edge), self.closing(edge["id"])
            if closing and (fact not in found or closing["status"] == RETRACTED):
                found[fact] = closing
        return found

    def closing(self, assertion_id: str) -> Json | None:
        """Return how it ends or retracts an assertion, as an invalidation."""
        if (part := self.part(assertion_id)) and part.invalidations:
            return part.invalidations[-1]
        upsert = self.upsert(assertion_id)
        status, until = upsert.get("status"), upsert.get("valid_until")
        if status == RETRACTED or (status == ENDED and until):
            return {"status": status, "at": until, "reason": upsert.get("reason")}
        return None

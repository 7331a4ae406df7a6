"""The graph as an incoming commit had seen it, so that every clone rates that commit alike."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from plans.batch import BadBatch
from plans.entry import replay
from plans.model import Json, Snapshot
from plans.overlay import Overlay
from workbench.store import log
from workbench.store.snapshot import StoreSnapshot
from workbench.store.store import Store


class Commit(NamedTuple):
    """A commit's place in history. Sorted, each comes after those that it had seen."""

    at: str
    id: str
    format: int
    parents: Sequence[str]


class Ancestry:
    """The history of a store, and of the commits that one import brings."""

    def __init__(self, store: Store, incoming: Iterable[Commit], body_of: Callable[[str], Json]):
        self._store, self._body_of = store, body_of
        self._stored = log.outline(store)
        self._seqs = {entry.id: entry.seq for entry in self._stored}
        self._commits = {commit.id: commit for commit in incoming} | {
            one.id: Commit(one.at, one.id, one.format, one.parents.split()) for one in self._stored
        }
        # The last graph that was built: the commit that it is for, its commits, and itself.
        self._last: tuple[str, set[str], Overlay] | None = None

    @cached_property
    def _parents(self) -> dict[str, Sequence[str]]:
        # A commit of format 1 has seen every one of that format with a smaller time and id.
        old = sorted(commit for commit in self._commits.values() if commit.format == 1)
        implied = {later.id: [earlier.id] for earlier, later in pairwise(old)}
        return {commit.id: commit.parents for commit in self._commits.values()} | implied

    def seen_by(self, commit_id: str) -> Snapshot | None:
        """The graph that a commit's ancestors make, or None if that is the store as it is now."""
        parents = self._parents[commit_id]
        if sorted(parents) == log.heads(self._store, log.head(self._store)):
            return None
        # Commits mostly come in chains, and each then adds little to what the last had seen.
        if self._last and self._last[0] in parents:
            _, applied, state = self._last
        else:
            everything = self._ancestors(parents, set())
            common = next(
                (n for n, one in enumerate(self._stored) if one.id not in everything), None
            )
            shared = self._stored[:common]
            applied = {entry.id for entry in shared}
            state = Overlay(StoreSnapshot(self._store, shared[-1].seq if shared else 0))
        for commit in sorted(self._commits[one] for one in self._ancestors(parents, applied)):
            applied.add(commit.id)
            seq = self._seqs.get(commit.id)
            body = log.body(self._store, seq) if seq else self._body_of(commit.id)
            with suppress(BadBatch):  # it rests on a commit that neither side has
                effects = replay(body, state)
                state.put(effects.entities, effects.assertions)
        self._last = commit_id, applied, state
        return state

    def _ancestors(self, parents: Iterable[str], known: set[str]) -> set[str]:
        """These commits and all that they had seen, as far as `known` lacks them."""
        found, waiting = set(), list(parents)
        while waiting:
            one = waiting.pop()
            if one in self._commits and one not in found and one not in known:
                found.add(one)
                waiting += self._parents[one]
        return found

"""What a session's writes have read at the head of the log, kept from one step to the next.

A commit reads the rows that its proposal read, and the next plan often names the same entities.
"""

from plans.batch import Effects
from plans.snapshot_cache import SnapshotCache
from workbench.store import log
from workbench.store.snapshot import StoreSnapshot
from workbench.store.store import Store

_MOST_ENTITIES = 25_000  # past that, all are dropped and read anew


class HeadCache:
    def __init__(self, store: Store) -> None:
        self._store = store
        # Unlike a sequence number, a chain is not used again after a rollback.
        self._chain = ""
        self._cache: SnapshotCache | None = None

    def at(self, head: log.Entry) -> SnapshotCache:
        """Return the graph at an entry, with what was read of it so far."""
        if (
            self._cache is None
            or head.chain != self._chain
            or len(self._cache.entities) > _MOST_ENTITIES
        ):
            self._chain = head.chain
            self._cache = SnapshotCache(StoreSnapshot(self._store, head.seq))
        return self._cache

    def advance(self, head: log.Entry, entry: log.Entry, effects: Effects) -> None:
        """Move on to the entry after `head`, and keep the entities that it did not write."""
        before, after = self.at(head), self.at(entry)
        changes_merges = any(
            new.merged_into or (old and old.merged_into) for old, new in effects.entities
        )
        if changes_merges or entry.redacts:
            return
        if self._store.db.is_remote:
            return  # there, loading entities is what lets their claims be read ahead
        after.entities, before.entities = before.entities, {}
        after.losers, before.losers = before.losers, {}
        for _, new in effects.entities:
            after.entities.pop(new.key, None)

"""The log as plans/merging/ reads it, and the clashes that are open in a store."""

import json
from collections.abc import Collection

from plans.merging.claim_rules import resolve_claim
from plans.merging.clash import Clash
from plans.merging.commit import Commit
from plans.merging.history import Claim, History
from plans.merging.view import View, history_of
from plans.model import Assertion, Entity, Fact, Json, clash_id
from workbench.store import log
from workbench.store.query import Query
from workbench.store.snapshot import StoreSnapshot
from workbench.store.store import Store


class _StoredLog:
    """A row has a version from each commit that wrote it, so the versions name its writers."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def commits(self, seqs: Collection[int]) -> list[Commit]:
        return [entry.commit for entry in log.among(self._store, "seq", seqs)]

    def body(self, commit: Commit) -> Json:
        return log.body(self._store, commit.seq)

    def entity_writers(self, key: str) -> list[int]:
        return Query(self._store, "entities").equal(key=key).column("known_from")

    def claim_writers(
        self, subject: str | None, predicate: str | None, target: str | None
    ) -> list[tuple[Claim, int]]:
        query = Query(self._store, "claims").equal(
            subject=subject, predicate=predicate, object=target
        )
        rows = query.fetch(f"known_from, id, {', '.join(Fact._fields)}")
        return [(Claim(id_, Fact(*fact)), seq) for seq, id_, *fact in rows]

    def merges(self) -> list[tuple[str, str]]:
        texts = Query(self._store, "log").where("merges > ''").column("merges")
        return [(loser, winner) for text in texts for loser, winner in json.loads(text)]

    def state_after(self, seq: int) -> StoreSnapshot:
        return StoreSnapshot(self._store, seq)


def stored_history(store: Store) -> History:
    return history_of(_StoredLog(store))


def open_clashes(snapshot: StoreSnapshot, only: Collection[str] | None = None) -> dict[str, Clash]:
    """Return the clashes by id, or `only` those with these ids."""
    view = View(stored_history(snapshot.store), lambda commit: commit.seq <= snapshot.seq)
    found: dict[str, Clash] = {}

    def clash_of(mark: str) -> Clash | None:
        name = clash_id(mark)
        is_wanted = only is None or name in only
        return found.setdefault(name, Clash(name, [], [], [])) if is_wanted else None

    for entity in sorted(snapshot.entity_rows.where("clashes > ''").rows(Entity)):
        for name, mark in entity.clashes.items():
            if clash := clash_of(mark):
                _, losses = view.resolved_entity(entity.key)
                clash.fields.append((entity, name))
                clash.losses.extend(losses.get(name, ()))
    for row in sorted(snapshot.claim_rows.where("clash > ''").rows(Assertion)):
        if clash := clash_of(row.clash):
            _, lost = resolve_claim(view, Claim(row.id, row.fact))
            clash.claims.append(row)
            clash.losses.extend(lost)
    # A mark with no loss behind it is damage, which `check` reports.
    return {name: clash for name, clash in sorted(found.items()) if clash.losses}


def open_clash_ids(snapshot: StoreSnapshot) -> set[str]:
    marks = snapshot.claim_rows.where("clash > ''").column("clash")
    for text in snapshot.entity_rows.where("clashes > ''").column("clashes"):
        marks += json.loads(text).values()
    return set(map(clash_id, marks))

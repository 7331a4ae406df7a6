"""A snapshot with changes on top that are not stored. It also follows merges."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from plans.model import Assertion, Entity, Fact, Snapshot
from plans.times import FOREVER


class Overlay:
    def __init__(self, base: Snapshot, as_of: str = FOREVER) -> None:
        self.base = base
        self._as_of = as_of  # merges that are dated later are not followed
        self._stored: dict[str, Entity | None] = {}
        self._changed: dict[str, Entity] = {}
        self._losers: dict[str, set[str]] = {}
        self._rows: dict[str, Assertion] = {}
        # Ids of the changed rows by (subject, predicate), by subject, and by object.
        self._by_slot: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        self._by_subject: defaultdict[str, list[str]] = defaultdict(list)
        self._by_object: defaultdict[str, list[str]] = defaultdict(list)

    def load(self, keys: Iterable[str]) -> None:
        """Fetch many entities at once, and so spare a query for each."""
        wanted = {key for key in keys if key not in self._stored}
        if not wanted:
            return
        found = {entity.key: entity for entity in self.base.entities(wanted)}
        self._stored.update(dict.fromkeys(wanted) | found)
        for loser in self.base.merged_into(wanted):
            self._losers.setdefault(loser.merged_into or "", set()).add(loser.key)

    def stored(self, key: str) -> Entity | None:
        if key not in self._stored:
            self.load([key])
        return self._stored[key]

    def entity(self, key: str) -> Entity | None:
        return self._changed.get(key) or self.stored(key)

    def put_entity(self, entity: Entity) -> None:
        self._changed[entity.key] = entity
        if entity.merged_into:
            self._losers.setdefault(entity.merged_into, set()).add(entity.key)

    def put_assertion(self, row: Assertion) -> None:
        if row.id not in self._rows:
            self._by_slot[row.subject, row.predicate].append(row.id)
            self._by_subject[row.subject].append(row.id)
            self._by_object[row.object].append(row.id)
        self._rows[row.id] = row

    def put(
        self,
        entities: Iterable[tuple[Entity | None, Entity]],
        assertions: Iterable[tuple[Assertion | None, Assertion]],
    ) -> None:
        """Take on the effects of a batch."""
        for _, entity in entities:
            self.put_entity(entity)
        for _, row in assertions:
            self.put_assertion(row)

    def _in_force(self, loser: Entity) -> bool:
        return (loser.merged_at or "") <= self._as_of

    def chain(self, key: str) -> list[str]:
        """The key, then each winner that merges lead to from it."""
        keys = [key]
        while (entity := self.entity(keys[-1])) and (winner := entity.merged_into):
            if winner in keys or not self._in_force(entity):
                break
            keys.append(winner)
        return keys

    def canonical(self, key: str) -> str:
        return self.chain(key)[-1]

    def names(self, key: str) -> list[str]:
        """The key, and every key that leads to it."""
        self.stored(key)
        keys = [key]
        if key in self._losers:
            for name in keys:
                keys += [loser.key for loser in self.merged_into([name]) if loser.key not in keys]
        return keys

    def about(
        self, subject: str | None, predicate: str | None, target: str | None
    ) -> list[Assertion]:
        """Like `assertions`, under every name of the subject and the object."""
        return [
            row
            for one in (self.names(subject) if subject else [None])
            for other in (self.names(target) if target else [None])
            for row in self.assertions(one, predicate, other)
        ]

    def stating(self, fact: Fact) -> list[Assertion]:
        return [row for row in self.about(*fact[:3]) if row.environment == fact[3]]

    def touching(self, key: str) -> list[Assertion]:
        rows = self.about(key, None, None) + self.about(None, None, key)
        return list({row.id: row for row in rows}.values())

    # An overlay is a Snapshot too, so that plans can be tried on top of each other.

    def entities(self, keys: Collection[str]) -> list[Entity]:
        self.load(keys)
        return [entity for key in keys if (entity := self.entity(key))]

    def merged_into(self, keys: Collection[str]) -> list[Entity]:
        self.load(keys)
        losers = self.entities(sorted(one for key in keys for one in self._losers.get(key, ())))
        return [loser for loser in losers if loser.merged_into in keys and self._in_force(loser)]

    def spelled_like(self, keys: Collection[str]) -> list[str]:
        return self.base.spelled_like(keys)

    def near_keys(self, key: str) -> list[str]:
        return self.base.near_keys(key)

    def assertions(
        self, subject: str | None, predicate: str | None, object: str | None
    ) -> list[Assertion]:
        rows = []
        # Nothing is stored about a key that is not, which spares most queries of a bulk load.
        if (not subject or self.stored(subject)) and (not object or self.stored(object)):
            rows = self.base.assertions(subject, predicate, object)
            rows = [row for row in rows if row.id not in self._rows]
        if subject and predicate:
            ids = self._by_slot.get((subject, predicate), [])
        else:
            ids = (
                self._by_subject.get(subject, [])
                if subject
                else self._by_object.get(object or "", [])
            )
        if subject and object and len(ids) > len(others := self._by_object.get(object, [])):
            ids = others
        for id_ in ids:
            row = self._rows[id_]
            if (
                (not object or row.object == object)
                and (not subject or row.subject == subject)
                and (not predicate or row.predicate == predicate)
            ):
                rows.append(row)
        return rows

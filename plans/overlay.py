"""A snapshot with changes on top that are not stored. It also follows merges."""

from collections.abc import Collection, Iterable
from itertools import product

from plans.model import Assertion, Entity, Fact, Snapshot
from plans.snapshot_cache import MOST_KEPT, Rows, SnapshotCache
from plans.statements import Statements
from plans.times import FOREVER

_FEW_PAIRS = 8  # up to so many pairs of names, a fact is looked up under each

# The changed rows at one end: by that key, then by predicate, then by the key at the other end.
_Tree = dict[str, dict[str, dict[str, Rows]]]


class Overlay:
    def __init__(self, base: Snapshot | SnapshotCache, as_of: str = FOREVER) -> None:
        """Wrap a snapshot. Overlays that are given the same cache share what they read."""
        self._cache = base if isinstance(base, SnapshotCache) else SnapshotCache(base)
        self.base = self._cache.base
        self._as_of = as_of  # merges that are dated later are not followed
        self._changed: dict[str, Entity] = {}
        self._new_losers: dict[str, set[str]] = {}
        self._rows: Rows = {}
        self._by_subject: _Tree = {}
        self._by_object: _Tree = {}
        # These two hold until a merge is made or undone.
        self._names: dict[str, dict[str, None]] = {}
        self._statements: dict[Fact, Statements] = {}
        self._statements_size = 0

    def load(self, keys: Iterable[str]) -> None:
        """Fetch many entities at once, and so spare a query for each."""
        self._cache.load(keys)

    def stored(self, key: str) -> Entity | None:
        return self._cache.entity(key)

    def entity(self, key: str) -> Entity | None:
        return self._changed.get(key) or self._cache.entity(key)

    def put_entity(self, entity: Entity) -> None:
        old = self._changed.get(entity.key) or self._cache.entities.get(entity.key)
        if entity.merged_into or (old and old.merged_into):
            self._names, self._statements, self._statements_size = {}, {}, 0
        self._changed[entity.key] = entity
        if entity.merged_into:
            self._new_losers.setdefault(entity.merged_into, set()).add(entity.key)

    def put_assertion(self, row: Assertion) -> None:
        subject, predicate, target = row.subject, row.predicate, row.object
        self._rows[row.id] = row
        objects = self._by_subject.setdefault(subject, {}).setdefault(predicate, {})
        if target not in objects:
            subjects = self._by_object.setdefault(target, {}).setdefault(predicate, {})
            objects[target] = subjects[subject] = {}
        objects[target][row.id] = row
        if self._statements:
            for one, other in product(self.chain(subject), self.chain(target)):
                if statements := self._statements.get(Fact(one, predicate, other, row.environment)):
                    statements.put(row)

    def put(
        self,
        entities: Iterable[tuple[Entity | None, Entity]],
        assertions: Iterable[tuple[Assertion | None, Assertion]],
    ) -> None:
        """Add the rows that a batch changes."""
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
        entity = self.entity(key)
        return self.chain(key)[-1] if entity and entity.merged_into else key

    def names(self, key: str) -> list[str]:
        """The key, and every key that leads to it."""
        return list(self._names_of(key))

    def _has_losers(self, key: str | None) -> bool:
        if key and key not in self._cache.entities:
            self._cache.load([key])
        return key in self._cache.losers or key in self._new_losers

    def _names_of(self, key: str) -> dict[str, None]:
        if key not in self._names:
            names = {key: None}
            winners = [key] if self._has_losers(key) else []
            while winners:
                losers = self.merged_into(set(winners))
                winners = [loser.key for loser in losers if loser.key not in names]
                names.update(dict.fromkeys(winners))
            self._names[key] = names
        return self._names[key]

    def about(
        self, subject: str | None, predicate: str | None, target: str | None
    ) -> list[Assertion]:
        """Like `assertions`, under every name of the subject and the object."""
        if not (self._has_losers(subject) or self._has_losers(target)):
            return self.assertions(subject, predicate, target)
        subjects: Collection[str | None] = self._names_of(subject) if subject else [None]
        targets: Collection[str | None] = self._names_of(target) if target else [None]
        pairs = len(subjects) * len(targets)
        if pairs <= _FEW_PAIRS or not (subject and predicate and target):
            ends = product(subjects, targets)
            return [row for one, other in ends for row in self.assertions(one, predicate, other)]
        # Start from the end with fewer names, so that a hub's many names cost no query each.
        if len(subjects) <= len(targets):
            return [
                row
                for name in subjects
                for row in self._reaching(name, predicate, None, self._names_of(target))
            ]
        return [
            row
            for name in targets
            for row in self._reaching(None, predicate, name, self._names_of(subject))
        ]

    def other_values(self, subject: str, predicate: str, target: str) -> list[Assertion]:
        """The subject's assertions of a predicate whose object does not lead to `target`."""
        rows = []
        for name in self._names_of(subject):
            stored, changed = self._by_other_end(name, predicate, None)
            others = {key: None for key in (*stored, *changed) if self.canonical(key) != target}
            rows += self._reaching(name, predicate, None, others)
        return rows

    def _by_other_end(
        self, subject: str | None, predicate: str, target: str | None
    ) -> tuple[dict[str, Rows], dict[str, Rows]]:
        """The stored and the changed rows of a subject or of an object."""
        tree = self._by_subject if subject else self._by_object
        changed = tree.get(subject or target or "", {}).get(predicate, {})
        return self._cache.by_other_end(subject, predicate, target), changed

    def _reaching(
        self, subject: str | None, predicate: str, target: str | None, keys: dict[str, None]
    ) -> list[Assertion]:
        """The rows of a subject or of an object that have one of the keys at their other end."""
        rows: Rows = {}
        for groups in self._by_other_end(subject, predicate, target):
            for key in sorted(groups.keys() & keys.keys()):
                rows |= groups[key]
        return list(rows.values())

    def may_have_claims(self, subject: str) -> bool:
        """Whether a key can be the subject of any assertion. Most keys of a bulk load cannot."""
        is_known = subject in self._by_subject or subject in self._new_losers
        return is_known or self._cache.entity(subject) is not None

    def statements(self, fact: Fact) -> Statements | None:
        """A fact's assertions under every name of its ends, or None if it has none."""
        if found := self._statements.get(fact):
            return found
        subject, predicate, target, environment = fact
        if not self.may_have_claims(subject):
            return None
        rows = self.about(subject, predicate, target)
        if not (rows := rows and [row for row in rows if row.environment == environment]):
            return None
        if self._statements_size > MOST_KEPT:
            self._statements, self._statements_size = {}, 0
        self._statements_size += len(rows)
        found = self._statements[fact] = Statements(rows)
        return found

    def claims_of(self, fact: Fact) -> list[Assertion]:
        """The same as `statements`, as a list."""
        found = self.statements(fact)
        return list(found.by_id.values()) if found else []

    def assertion(self, id_: str, subject: str, predicate: str, target: str) -> Assertion | None:
        """The assertion that has this id and lies under exactly these keys."""
        row = self._rows.get(id_)
        if row is None:
            return self._cache.assertions(subject, predicate, target).get(id_)
        return row if row.fact == (subject, predicate, target, row.environment) else None

    def touching(self, key: str) -> list[Assertion]:
        rows = self.about(key, None, None) + self.about(None, None, key)
        return list({row.id: row for row in rows}.values())

    # An overlay is a Snapshot too, so that plans can be tried on top of each other.

    def entities(self, keys: Collection[str]) -> list[Entity]:
        self.load(keys)
        return [entity for key in keys if (entity := self.entity(key))]

    def merged_into(self, keys: Collection[str]) -> list[Entity]:
        self.load(keys)
        known = self._cache.losers, self._new_losers
        found = {one for losers in known for key in keys for one in losers.get(key, ())}
        losers = self.entities(sorted(found))
        return [loser for loser in losers if loser.merged_into in keys and self._in_force(loser)]

    def spelled_like(self, keys: Collection[str]) -> list[str]:
        return self.base.spelled_like(keys)

    def near_keys(self, key: str) -> list[str]:
        return self.base.near_keys(key)

    def assertions(
        self, subject: str | None, predicate: str | None, object: str | None
    ) -> list[Assertion]:
        stored = self._cache.assertions(subject, predicate, object)
        if not self._rows:
            return list(stored.values())
        rows = [row for id_, row in stored.items() if id_ not in self._rows] if stored else []
        tree = self._by_subject if subject else self._by_object
        by_predicate = tree.get(subject or object or "", {})
        for groups in [by_predicate.get(predicate, {})] if predicate else by_predicate.values():
            for group in [groups.get(object, {})] if subject and object else groups.values():
                rows += group.values()
        return rows

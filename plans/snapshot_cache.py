"""A bounded cache of a snapshot's answers. A snapshot never changes, so they stay right."""

from collections.abc import Iterable

from plans.model import Assertion, Entity, Snapshot

MOST_KEPT = 100_000  # answers and their rows; past that, all are dropped and asked for anew

Rows = dict[str, Assertion]  # by id
_Question = tuple[str | None, str | None, str | None]


class SnapshotCache:
    def __init__(self, base: Snapshot) -> None:
        self.base = base
        self.entities: dict[str, Entity | None] = {}
        self.losers: dict[str, set[str]] = {}  # the keys that were merged directly into each
        self._answers: dict[_Question, Rows] = {}
        self._groups: dict[_Question, dict[str, Rows]] = {}
        self._size = 0

    def load(self, keys: Iterable[str]) -> None:
        wanted = {key for key in keys if key not in self.entities}
        if not wanted:
            return
        found = {entity.key: entity for entity in self.base.entities(wanted)}
        self.entities.update(dict.fromkeys(wanted) | found)
        for loser in self.base.merged_into(wanted):
            self.losers.setdefault(loser.merged_into or "", set()).add(loser.key)

    def entity(self, key: str) -> Entity | None:
        try:
            return self.entities[key]
        except KeyError:
            self.load([key])
        return self.entities[key]

    def assertions(self, subject: str | None, predicate: str | None, object: str | None) -> Rows:
        # Nothing is stored about a key that is not, which spares most queries of a bulk load.
        if (subject and not self.entity(subject)) or (object and not self.entity(object)):
            return {}
        question = subject, predicate, object
        if question not in self._answers:
            if self._size > MOST_KEPT:
                self._answers, self._groups, self._size = {}, {}, 0
            rows = {row.id: row for row in self.base.assertions(subject, predicate, object)}
            self._answers[question] = rows
            self._size += 1 + len(rows)
        return self._answers[question]

    def by_other_end(
        self, subject: str | None, predicate: str | None, object: str | None
    ) -> dict[str, Rows]:
        """The assertions of a subject or of an object, grouped by the end that is not given."""
        question = subject, predicate, object
        if question not in self._groups:
            groups: dict[str, Rows] = {}
            for row in self.assertions(subject, predicate, object).values():
                groups.setdefault(row.object if subject else row.subject, {})[row.id] = row
            self._groups[question] = groups
        return self._groups[question]

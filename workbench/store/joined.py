"""Memory and the index as one graph, joined by key."""

from collections.abc import Collection

from plans.approved import is_record
from plans.model import TEXT_FIELDS, Assertion, Entity, Json, Snapshot, changed_fields


class Joined:
    def __init__(self, memory: Snapshot, index: Snapshot) -> None:
        self._memory, self._index = memory, index

    def entities(self, keys: Collection[str]) -> list[Entity]:
        found = {entity.key: entity for entity in self._index.entities(keys)}
        for own in self._memory.entities(keys):
            found[own.key] = _over(own, found[own.key]) if own.key in found else own
        return list(found.values())

    def merged_into(self, keys: Collection[str]) -> list[Entity]:
        return self._memory.merged_into(keys)

    def spelled_like(self, keys: Collection[str]) -> list[str]:
        return sorted({*self._memory.spelled_like(keys), *self._index.spelled_like(keys)})

    def assertions(
        self, subject: str | None, predicate: str | None, object: str | None
    ) -> list[Assertion]:
        sides = self._memory, self._index
        return [row for side in sides for row in side.assertions(subject, predicate, object)]

    def near_keys(self, key: str) -> list[str]:
        return list(dict.fromkeys(self._memory.near_keys(key) + self._index.near_keys(key)))[:3]


def _over(own: Entity, derived: Entity) -> Entity:
    """Lay memory's entity over the index's. Texts come from memory, place and state from the index."""
    if own.retracted:
        return derived._replace(version=own.version)
    if is_record(own.key):
        own = _approved_part(own)
    texts = {name: getattr(own, name) or getattr(derived, name) for name in TEXT_FIELDS}
    properties = {**own.properties, **derived.properties}
    joined = own._replace(**texts, state=derived.state or own.state, properties=properties)
    if not own.approved:
        return joined
    replaced = changed_fields(own.content, joined.content)
    return joined._replace(approved=tuple(name for name in own.approved if name not in replaced))


def _approved_part(own: Entity) -> Entity:
    """Leave out the text that nobody approved, so that it cannot pass for a decision record's."""
    texts: Json = {name: None for name in TEXT_FIELDS if name not in own.approved}
    properties = {k: v for k, v in own.properties.items() if f"properties.{k}" in own.approved}
    return own._replace(**texts, properties=properties)

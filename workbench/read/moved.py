"""Memory with each former key shown as merged into the key that it has now."""

from collections.abc import Collection

from plans.model import TEXT_FIELDS, Assertion, Entity, Json, Snapshot
from workbench.read.moves import Moves


class Moved:
    def __init__(self, memory: Snapshot, moves: Moves) -> None:
        self._memory, self._moves = memory, moves

    def entities(self, keys: Collection[str]) -> list[Entity]:
        former = {key: olds for key in keys if (olds := self._moves.former_keys(key))}
        stored = {one.key: one for one in self._memory.entities(set(keys).union(*former.values()))}
        found = {key: self._redirected(stored[key]) for key in keys if key in stored}
        for key, olds in former.items():
            found[key] = _heir(key, found.get(key), [stored[old] for old in olds])
        return list(found.values())

    def merged_into(self, keys: Collection[str]) -> list[Entity]:
        olds = [old for key in keys for old in self._moves.former_keys(key)]
        return [
            *self._memory.merged_into(keys),
            *map(self._redirected, self._memory.entities(olds)),
        ]

    def _redirected(self, entity: Entity) -> Entity:
        new = self._moves.redirects.get(entity.key)
        return entity._replace(merged_into=new, merged_at=None) if new else entity

    def spelled_like(self, keys: Collection[str]) -> list[str]:
        return self._memory.spelled_like(keys)

    def assertions(
        self, subject: str | None, predicate: str | None, object: str | None
    ) -> list[Assertion]:
        return self._memory.assertions(subject, predicate, object)

    def near_keys(self, key: str) -> list[str]:
        return self._memory.near_keys(key)


def _heir(key: str, own: Entity | None, former: list[Entity]) -> Entity:
    """Return the entity at a new key, with the fields that it had at its former keys.

    An approved field comes first, and then one that was written at the new key.
    """
    if own is None or own.retracted:
        own = Entity(key, former[0].type, version=own.version if own else 0)
    content: Json = {}
    approved: Json = {}
    for entity in (*former, own):
        fields = entity.content
        # A name that only repeats the former key would now mislead.
        if entity is not own and entity.name and entity.name.lower() in entity.key.lower():
            del fields["name"]
        content |= fields
        approved |= {name: fields[name] for name in entity.approved if name in fields}
    content |= approved
    plain = {name: content.pop(name, None) for name in (*TEXT_FIELDS, "state")}
    properties = {name.removeprefix("properties."): value for name, value in content.items()}
    return own._replace(**plain, properties=properties, approved=tuple(sorted(approved)))

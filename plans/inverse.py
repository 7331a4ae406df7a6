"""The plan that undoes a commit. Its batch comes from the before-images, not from ops."""

from collections.abc import Sequence
from typing import NamedTuple

from ontology.keys import body_of, fold
from plans.batch import IDENTITY, SET_BY_THE_DOOR, Effects, find, identity
from plans.draft import Draft
from plans.model import RETRACTED, Assertion, Entity, Json, changed_fields, phrase, same
from plans.preconditions import Watch
from plans.singletons import new_rivals, slot_of


class Obstacle(NamedTuple):
    """Later work that rests on the commit. `row` is where that work left its mark."""

    row: Entity | Assertion
    message: str


def invert(effects: Effects, draft: Draft, reason: str) -> list[Obstacle]:
    """Draft the inverse. Values are compared, so later work that was itself undone is no obstacle."""
    inverse = _Inverse(draft, reason)
    ends = {key for _, row in effects.assertions for key in (row.subject, row.object)}
    draft.state.load(ends | {entity.key for _, entity in effects.entities})
    for old, new in effects.assertions:
        inverse.claim(old, new)
    for was, entity in effects.entities:
        inverse.entity(was, entity, entity.key in ends)
    inverse.check_restored([(new, old) for old, new in effects.assertions if old])
    return inverse.obstacles


def _changes(one: Entity | Assertion, other: Entity | Assertion) -> Json:
    """The fields of `one` that differ in `other`."""
    pairs = zip(one._fields, one, other, strict=True)
    return {
        name: value
        for name, value, theirs in pairs
        if name not in SET_BY_THE_DOOR and not same(value, theirs)
    }


def _flat(entity: Entity) -> Json:
    fields = entity._asdict() | {f"properties.{k}": v for k, v in entity.properties.items()}
    return {
        name: value
        for name, value in fields.items()
        if name not in (*SET_BY_THE_DOOR, "properties")
    }


class _Inverse:
    def __init__(self, draft: Draft, reason: str) -> None:
        self.draft, self.state, self.reason = draft, draft.state, reason
        self.obstacles: list[Obstacle] = []

    def claim(self, old: Assertion | None, new: Assertion) -> None:
        if old and not _changes(old, new):
            return  # the commit only approved it, or settled its clash
        row = find(self.state, identity(new)) or new
        touched = (
            {*_changes(old, new), "status", "valid_from", "valid_until"}
            if old
            else set(new._fields)
        )
        if later := sorted(touched & _changes(row, new).keys()):
            how = f"was {row.status}" if "status" in later else f"got another {' and '.join(later)}"
            self.obstacles.append(Obstacle(row, f"{phrase(row.fact)} {how}"))
        elif old:
            # These two are always named, since an upsert would otherwise renew them.
            kept = {"observed_at": row.observed_at, "stated_by": row.stated_by}
            fields = {
                name: value for name, value in _changes(old, new).items() if name not in IDENTITY
            }
            self.draft.restate(row, kept | fields)
        elif row.status != RETRACTED:
            self.draft.invalidate(row, RETRACTED, None, self.reason)

    def entity(self, was: Entity | None, made: Entity, is_an_end: bool) -> None:
        key = made.key
        now = self.state.entity(key) or made
        blank = Entity(key, made.type, retracted=True)
        wanted, after, found = _flat(was or blank), _flat(made), _flat(now)
        names = changed_fields(wanted, after)
        later = [name for name in names if not same(found.get(name), after.get(name))]
        if wanted["retracted"] and not made.retracted:
            users = [row for row in self.state.touching(key) if row.status != RETRACTED]
            users_and_losers: Sequence[Entity | Assertion] = [
                *users,
                *self.state.merged_into([key]),
            ]
            later = changed_fields(found, after)
            # An entity that was only mentioned belongs as much to the later work that uses it.
            is_bare = is_an_end and set(names) <= {"retracted", "name"} and _only_spelled(made)
            if is_bare and (users_and_losers or later):
                if not now.retracted:
                    self.draft.warn(
                        "entity_kept", None, f"{key} stays, since later work uses it.", ""
                    )
                return
            self.obstacles += [
                Obstacle(row, f"{_named(row)} rests on {key}") for row in users_and_losers
            ]
            self.draft.watch(Watch(key))
            self.draft.watch(Watch(object=key))
        if later:
            self.obstacles.append(Obstacle(now, f"{key} got another {' and '.join(later)}"))
            return
        fields = {name: wanted[name] for name in names if "." not in name}
        properties = {
            name.removeprefix("properties."): wanted.get(name) for name in names if "." in name
        }
        self.draft.change(
            key, fields | {"properties": properties} if properties else fields, self.reason
        )

    def check_restored(self, rows: Sequence[tuple[Assertion, Assertion]]) -> None:
        """Add an obstacle for each restored claim that would undo later work."""
        for undone, row in rows:
            if row.status == RETRACTED:
                continue
            for key in (row.subject, row.object):
                chain = self.state.chain(key)
                self.draft.rest_on(chain)
                if (entity := self.state.entity(chain[-1])) and entity.retracted:
                    self.obstacles.append(Obstacle(entity, f"{entity.key} was retracted"))
            predicate = self.draft.ontology.predicates.get(row.predicate)
            if predicate and predicate.singleton:
                self.draft.watch(slot_of(row, self.state))
                for rival in new_rivals(undone, row, self.state):
                    if rival.id not in self.draft.stated_at:
                        self.obstacles.append(
                            Obstacle(rival, f"{phrase(rival.fact)} has taken the place")
                        )


def _only_spelled(entity: Entity) -> bool:
    return entity.name is None or fold(entity.name) == body_of(entity.key)


def _named(row: Entity | Assertion) -> str:
    return phrase(row.fact) if isinstance(row, Assertion) else f"The merge of {row.key}"

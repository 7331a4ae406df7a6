"""Deciding an entity from its writes. Each field is decided by itself."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from plans.approved import RULE_PREFIXES
from plans.batch import field_value, named_fields, upsert_of
from plans.merging.clash import SIDE_WIDTH, Loss, mark_of
from plans.merging.commit import Commit, latest
from plans.merging.history import Write, commit_of
from plans.mismatch import excerpt
from plans.model import Entity, Json, same

if TYPE_CHECKING:
    from plans.merging.view import View

_STRUCTURE = ("retracted", "merged_into")
_UNMERGED: Json = {"merged_into": None, "merged_at": None}


def resolve_entity(view: "View", key: str) -> tuple[Entity | None, dict[str, list[Loss]]]:
    """Return an entity, and what lost in each of its fields."""
    writes = view.entity_writes(key)
    if not writes:
        return None, {}
    fields: Json = {}
    properties, approved, losses = {}, [], {}
    for name, writers in _writers_by_field(view, key, writes).items():
        winner, *others = _contenders(view, name, writers)
        value = field_value(winner.after, name)
        if name in winner.after.approved:
            approved.append(name)
        if not name.startswith("properties."):
            fields |= upsert_of(winner.after, name)
        elif value is not None:
            properties[name.removeprefix("properties.")] = value
        losses[name] = [
            _loss(key, name, winner, other)
            for other in others
            if not (same(field_value(other.after, name), value) or _only_spells(view, name, other))
        ]
        if name == "merged_into" and value and (loss := _skipped_merge(view, winner)):
            fields |= _UNMERGED
            losses[name].append(loss)
    heads = latest(writes, commit_of)
    entity = Entity(
        key=key,
        type=heads[0].after.type,
        version=max(head.after.version for head in heads) + len(heads) - 1,
        properties=properties,
        approved=tuple(sorted(approved)),
        clashes={name: mark_of(found) for name, found in sorted(losses.items()) if found},
        **fields,
    )
    return entity, losses


def _writers_by_field(
    view: "View", key: str, writes: list[Write[Entity]]
) -> dict[str, list[Write[Entity]]]:
    found = defaultdict(list)
    for write in writes:
        for name in _written_fields(view, write):
            found[name].append(write)
    if key.startswith(RULE_PREFIXES):
        # A rule is approved whole, so its review speaks against any field added beside it.
        reviews = [write for write in writes if write.commit.is_reviewed]
        for name in found.keys() - _STRUCTURE:
            unreviewed = [one.commit for one in found[name] if not one.commit.is_reviewed]
            found[name] += [
                review
                for review in reviews
                if review not in found[name] and any(map(review.commit.is_concurrent, unreviewed))
            ]
    return found


def _written_fields(view: "View", write: Write[Entity]) -> set[str]:
    commit, before, after = write
    names = named_fields(view.history.contents(commit).upsert(after.key))
    # Whoever describes an entity takes it to be in use.
    if names and not after.retracted:
        names.add("retracted")
    if before is None and after.name is not None:
        names.add("name")
    return names | set(after.approved).difference(before.approved if before else ())


def _contenders(view: "View", name: str, writers: list[Write[Entity]]) -> list[Write[Entity]]:
    """Return the writes of a field that no other had seen, the winner first."""

    def strength(write: Write[Entity]) -> tuple[bool, bool, bool]:
        is_retraction = name == "retracted" and write.after.retracted
        return is_retraction, write.commit.is_reviewed, not _only_spells(view, name, write)

    return sorted(latest(writers, commit_of), key=strength, reverse=True)


def _only_spells(view: "View", name: str, write: Write[Entity]) -> bool:
    """Whether the write's name is no more than the way in which its key was typed."""
    if name != "name" or write.before is not None:
        return False
    upsert = view.history.contents(write.commit).upsert(write.after.key)
    return "spelling" in upsert and "name" not in upsert


def _loss(key: str, name: str, winner: Write[Entity], loser: Write[Entity]) -> Loss:
    wanted = {key: upsert_of(loser.after, name)}
    if name == "retracted":
        return retraction_loss(key, winner.commit, loser.commit)
    kept, lost = (_describe(name, field_value(one.after, name)) for one in (winner, loser))
    thing = f"the merge of {key}" if name == "merged_into" else f"the {name} of {key}"
    return Loss(thing, winner.commit, loser.commit, kept, lost, wanted)


def retraction_loss(key: str, retraction: Commit, loser: Commit) -> Loss:
    return Loss(key, retraction, loser, "retracted", "in use", {key: {"retracted": False}})


def _describe(name: str, value: Any) -> str:
    if name == "merged_into":
        return f"merged into {value}" if value else "not merged"
    return excerpt(value, SIDE_WIDTH)


def unseen_retractions(view: "View", key: str, commit: Commit) -> Iterator[Commit]:
    """Yield the retractions of an entity that are concurrent with a commit, and were not undone."""
    reviews = view.reviews_of_entity(key)
    if not any(map(commit.is_concurrent, reviews)):
        return
    says = {one: view.history.contents(one).upsert(key).get("retracted") for one in reviews}
    restorations = [one for one in reviews if says[one] is False and not one.has(commit)]
    for review in sorted(reviews, key=lambda one: one.rank):
        is_undone = any(later.saw(review) for later in restorations)
        if says[review] and review.is_concurrent(commit) and not is_undone:
            yield review


def _skipped_merge(view: "View", merge: Write[Entity]) -> Loss | None:
    """Return why a merge does not apply: its winner was retracted, or it would close a circle."""
    commit, _, entity = merge
    wanted = {entity.key: upsert_of(entity, "merged_into")}
    thing, lost = f"the merge of {entity.key}", f"merged into {entity.merged_into}"
    winner = entity.merged_into or ""
    for retraction in unseen_retractions(view, winner, commit):
        wanted[winner] = {"retracted": False}
        return Loss(thing, retraction, commit, f"{winner} is retracted", lost, wanted)

    others = _way_back(view.within(lambda one: not one.saw(commit)), winner, entity.key)
    # Of the merges in a circle that no other had seen, the least is skipped.
    heads = latest([merge, *others], commit_of)
    rivals = [one for one in others if commit.format == 1 or one.commit.is_concurrent(commit)]
    if not rivals or heads[-1].commit != commit:
        return None
    rival = max(rivals, key=lambda one: one.commit.rank)
    wanted[rival.after.key] = _UNMERGED
    kept = f"{rival.after.key} is merged into {rival.after.merged_into}"
    return Loss(thing, rival.commit, commit, kept, lost, wanted)


def _way_back(view: "View", start: str, goal: str) -> list[Write[Entity]]:
    """Return the merges that lead from one key to another, or nothing if they do not."""
    way: dict[str, Write[Entity]] = {}
    key: str | None = start
    while key and key != goal and key not in way:
        writes = [
            write
            for write in view.entity_writes(key)
            if "merged_into" in _written_fields(view, write)
        ]
        if not writes:
            return []
        way[key] = latest(writes, commit_of)[0]
        key = way[key].after.merged_into
    return list(way.values()) if key == goal else []

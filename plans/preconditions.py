"""A plan's preconditions, and checking at commit that they still hold."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from plans.batch import MutationBatch, fact_of, find, named_fields, source_of, stated
from plans.mismatch import Difference, Mismatch, distinct, field_mismatch, standing
from plans.model import (
    RETRACTED,
    STATED,
    TEXT_FIELDS,
    Assertion,
    Entity,
    Json,
    clash_id,
    comparable_evidence,
    phrase,
    same,
)
from plans.overlay import Overlay
from plans.times import COMMIT, format_time

_MOST_CLAIMS = 20  # in one mismatch
_STANDING = ("truth", "valid_from", "valid_until", "status")


class Preconditions(NamedTuple):
    before: Json  # images of the stored entities and assertions that the batch changes
    versions: dict[str, int]
    redirects: dict[str, str | None]  # where keys led; an edge's own ends lead nowhere by default
    closed: list[str]  # marks of the endings and retractions that the plan knew of
    watches: list[Any]  # each a Watch, and the marks that it found
    cited: Sequence[Json] = ()  # of a reviewed plan: the pinned evidence that must still hold

    @classmethod
    def empty(cls) -> "Preconditions":
        return cls({"entities": {}, "assertions": {}}, {}, {}, [], [])


class Watch(NamedTuple):
    """A set of claims: those of a fact, the other values in a singleton slot, or an entity's."""

    subject: str | None = None
    predicate: str | None = None
    object: str | None = None
    environment: str | None = None
    other_than: str | None = None

    def rows(self, state: Overlay) -> list[Assertion]:
        if self.subject and self.predicate and self.other_than:
            rows = state.other_values(self.subject, self.predicate, self.other_than)
        else:
            rows = state.about(self.subject, self.predicate, self.object)
        return [
            row
            for row in rows
            if row.status != RETRACTED and self.environment in (None, row.environment)
        ]

    def find(self, state: Overlay) -> dict[str, Assertion]:
        return {mark(row): row for row in self.rows(state)}


def mark(row: Assertion) -> str:
    """Return a text of an assertion's id, status, truth and window, but not its wording."""
    return f"{row.id} {row.object} {_standing(row)}"


def _standing(row: Assertion) -> str:
    return f"{row.status} {row.truth} {row.valid_from} {row.valid_until or 'open'}"


def describe_standing(row: Assertion | None) -> str:
    if row is None:
        return "no such claim"
    if row.status == RETRACTED:
        return "retracted"
    return f"{row.status} ({row.truth}, {format_time(row.valid_from)} to {format_time(row.valid_until)})"


def mismatches(
    batch: MutationBatch, pre: Preconditions, state: Overlay, at: str, strict: bool
) -> list[Mismatch]:
    state.load(batch.keys() | pre.redirects.keys())
    found = [
        *_key_mismatches(batch, pre, state),
        *_entity_mismatches(batch, pre.before, state, strict),
        *_assertion_mismatches(batch, pre.before, state, at),
        *_fact_mismatches(batch, pre, state, at),
        *_watch_mismatches(pre, state),
        *_unseen_clashes(batch, pre.before, state),
    ]
    return distinct(found)


def _key_mismatches(batch: MutationBatch, pre: Preconditions, state: Overlay) -> Iterator[Mismatch]:
    for key, version in pre.versions.items():
        entity = state.entity(key)
        if (found := entity.version if entity else 0) != version:
            difference = Difference("version", key, version, found)
            yield Mismatch(f"The version of {key}", str(version), str(found), key, difference)
    # An invalidation's ends are left out: its claim may lie under a key that was merged long ago.
    known = pre.before["assertions"]
    ends = {
        e[end] for e in batch.edge_upserts if e["id"] not in known for end in ("subject", "object")
    }
    for key in sorted(ends | pre.redirects.keys() | {item["key"] for item in batch.entity_upserts}):
        entity = state.entity(key)
        if entity is None:
            continue
        was = pre.before["entities"].get(key, {})
        winner = pre.redirects.get(key, was.get("merged_into"))
        if entity.merged_into != winner:
            expected, actual = [
                f"a redirect to {one}" if one else "an entity of its own"
                for one in (winner, entity.merged_into)
            ]
            difference = Difference("merge", key, winner, entity.merged_into)
            yield Mismatch(key, expected, actual, key, difference)
        if entity.retracted and not was.get("retracted"):
            yield Mismatch(key, "an entity in use", "it retracted", key, Difference("gone", key))


def overwritten(
    upsert: Json, was: Entity | None, entity: Entity
) -> Iterator[tuple[str, Any, Any, Any]]:
    """Fields that the upsert sets and someone else has set since: name, expected, found, wanted."""
    was = was or Entity(entity.key, entity.type)
    rows = [
        (name, getattr(was, name), getattr(entity, name), upsert[name])
        for name in (*TEXT_FIELDS, "state")
        if name in upsert
    ]
    rows += [
        (f"properties.{name}", was.properties.get(name), entity.properties.get(name), wanted)
        for name, wanted in upsert.get("properties", {}).items()
    ]
    for name, expected, found, wanted in rows:
        # A transition happens once, even when two plans agree on it.
        agreed = same(found, wanted) and not (name == "state" and expected)
        if not agreed and not same(found, expected):
            yield name, expected, found, wanted


def _entity_mismatches(
    batch: MutationBatch, before: Json, state: Overlay, strict: bool
) -> Iterator[Mismatch]:
    """Find entity fields that changed since propose. Unless `strict`, new entities may race."""
    for upsert in batch.entity_upserts:
        key = upsert["key"]
        was = Entity(**before["entities"][key]) if key in before["entities"] else None
        entity = state.entity(key)
        if entity is None:
            if was:
                yield Mismatch(key, "an entity", "none", key, Difference("gone", key))
            continue
        for name, expected, found, wanted in overwritten(upsert, was, entity):
            if was or strict or name == "state":
                yield field_mismatch(key, key, name, expected, found, wanted)


def _assertion_mismatches(
    batch: MutationBatch, before: Json, state: Overlay, at: str
) -> Iterator[Mismatch]:
    for edge in batch.edges():
        if edge["id"] not in before["assertions"]:
            continue
        was, row = Assertion(**before["assertions"][edge["id"]]), find(state, edge)
        if row and _standing(row) == _standing(was):
            continue
        if row and row.status == was.status and "status" not in edge:
            # A restatement. It mismatches only if both sides moved the truth or the window.
            moves = any(name in edge for name in _STANDING)
            if not moves or _standing(row) == _standing(stated(was, edge, at, "")):
                continue
        yield Mismatch(
            phrase(was.fact),
            f"it {describe_standing(was)}",
            f"it {describe_standing(row)}",
            was.subject,
            Difference("claims", phrase(was.fact), standing(was), standing(row)),
        )


def _fact_mismatches(
    batch: MutationBatch, pre: Preconditions, state: Overlay, at: str
) -> Iterator[Mismatch]:
    known, checked = set(pre.closed), set()
    for edge in batch.edge_upserts:
        if edge["id"] in pre.before["assertions"]:
            continue
        until = edge.get("valid_until")
        if not (until or state.may_have_claims(edge["subject"])):
            continue
        fact = fact_of(edge)
        if (statements := state.statements(fact)) and fact not in checked:
            checked.add(fact)
            for row in statements.by_id.values():
                if row.status != STATED and mark(row) not in known:
                    yield Mismatch(
                        phrase(fact),
                        "no new ending",
                        f"it {describe_standing(row)}",
                        fact.subject,
                        Difference("claims", phrase(fact), [], standing(row)),
                    )
        if until and until != COMMIT and "valid_from" not in edge and until <= at:
            yield Mismatch(
                phrase(fact),
                f"a commit before {format_time(until)}",
                "that time past",
                fact.subject,
                Difference("window", phrase(fact), wanted=until),
            )


def _watch_mismatches(pre: Preconditions, state: Overlay) -> Iterator[Mismatch]:
    for fields, marks in pre.watches:
        watch = Watch(*fields)
        found = watch.find(state)
        if sorted(found) == marks:
            continue
        what = " ".join(part or "*" for part in (watch.subject, watch.predicate, watch.object))
        seen = set(marks)
        rows = [row for text, row in found.items() if text not in seen]
        new = [f"{phrase(row.fact)} {describe_standing(row)}" for row in rows]
        objects = sorted({text.split()[1] for text in marks})
        expected = (
            f"only the {len(marks)} seen at propose ({', '.join(objects[:5])})" if marks else "none"
        )
        reported = "; ".join(new[:5]) or f"{len(marks) - len(found)} of them retracted"
        key = watch.subject or watch.object or ""
        about = " ".join(filter(None, (watch.subject, watch.predicate, watch.object)))
        about += f" @{watch.environment}" if watch.environment and watch.object else ""
        difference = Difference("claims", about, [], standing(*rows[:_MOST_CLAIMS]))
        yield Mismatch(f"The claims {what}", expected, reported, key, difference)


def _unseen_clashes(batch: MutationBatch, before: Json, state: Overlay) -> Iterator[Mismatch]:
    """A write settles a clash, so it must not meet one that came or went after propose."""
    for item in (*batch.entity_upserts, *batch.entity_approvals):
        if (entity := state.entity(item["key"])) and entity.clashes:
            known = before["entities"].get(entity.key, {}).get("clashes", {})
            is_upsert = "type" in item
            written = named_fields(item) if is_upsert else entity.content.keys() - entity.approved
            for name, found in entity.clashes.items():
                if name in written and found != known.get(name):
                    yield _new_clash(entity.key, name, found, entity.key)
    for edge in batch.edges():
        was = before["assertions"].get(edge["id"])
        if was and (row := find(state, edge)) and row.clash != was.get("clash", ""):
            yield _new_clash(phrase(row.fact), None, row.clash, row.subject)


def _new_clash(about: str, field: str | None, mark: str, key: str) -> Mismatch:
    what = f"The {field} of {about}" if field else about
    finding = f"finding:{clash_id(mark)}" if mark else None
    difference = Difference("clash", about, found=finding, field=field)
    if finding is None:
        return Mismatch(what, "a clash between clones", "it settled", key, difference)
    return Mismatch(what, "no new clash between clones", finding, key, difference)


def merge_duplicates(batch: MutationBatch, before: Json, state: Overlay, at: str) -> MutationBatch:
    """Where another plan has stated the same claim meanwhile, restate that one.

    When that would lose or weaken anything, the new assertion stands beside it instead.
    """
    taken = {edge["id"] for edge in batch.edges()}
    settled = before["assertions"].keys() | {edge["id"] for edge in batch.invalidations}
    edges = []
    for edge in batch.edge_upserts:
        statements = None if edge["id"] in settled else state.statements(fact_of(edge))
        for twin in statements.from_source(source_of(edge)) if statements else ():
            if (
                twin.claim_key == edge["claim_key"]
                and not (twin.approved_by or twin.clash)
                and twin.id not in taken
                and _covers(edge, twin, at)
            ):
                edge = edge | {"id": twin.id}
                taken.add(twin.id)
                break
        edges.append(edge)
    return batch._replace(edge_upserts=edges)


def _covers(edge: Json, twin: Assertion, at: str) -> bool:
    evidence = comparable_evidence(edge.get("evidence", ()))
    return (
        twin.status == STATED
        and (edge["valid_from"] == twin.valid_from if "valid_from" in edge else twin.live(at))
        and (edge.get("valid_until"), edge.get("truth")) == (twin.valid_until, twin.truth)
        and twin.description in (None, edge.get("description", twin.description))
        and all(item in evidence for item in comparable_evidence(twin.evidence))
        and all(same(edge.get("extra", twin.extra).get(k), v) for k, v in twin.extra.items())
    )

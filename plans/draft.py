"""A plan being built. Ops change it in order, and each sees what the earlier ones did."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from ontology import keys
from ontology.vocabulary import Ontology
from plans.approved import is_record
from plans.batch import UPSERT_NOTES, MutationBatch, identity, invalidated, stated, upserted
from plans.fields import Ref
from plans.issues import Conflict, Invalid, Issue, did_you_mean, pick
from plans.merging.clash import Clash
from plans.model import (
    STATED,
    TEXT_FIELDS,
    Assertion,
    Cite,
    Entity,
    Fact,
    FormerKeys,
    Json,
    Snapshot,
    image,
    same,
)
from plans.overlay import Overlay
from plans.preconditions import Preconditions, Watch, mark
from plans.snapshot_cache import SnapshotCache
from plans.statements import Statements
from plans.times import COMMIT


class Draft:
    def __init__(
        self,
        base: Snapshot | SnapshotCache,
        ontology: Ontology,
        now: str,
        nonce: str,
        *,
        cite: Cite,
        evidence_change: Callable[[Json], str | None],
        former_keys: FormerKeys,
        find_clash: Callable[[str], Clash | None],
        derived: Snapshot,
    ) -> None:
        snapshot = base if isinstance(base, SnapshotCache) else SnapshotCache(base)
        self.state = Overlay(snapshot)
        self.stored = Overlay(snapshot)  # the graph without the plan
        self.derived = derived  # the index: a plan may refer to what it holds, but cannot change it
        self.ontology = ontology
        self.now = now  # stands in for the moment of commit
        self.op_index: int | None = None  # None in a plan that is not made of ops
        self.issues: list[Issue] = []
        self.notes: list[Json] = []  # consequences that the batch alone does not show
        self.pre = Preconditions.empty()
        self.stated_at: dict[str, int | None] = {}  # assertion id -> the last op that stated it
        self.described: dict[str, Json] = {}  # key -> the `origin` of an op that gave it fields
        self.cite = cache(cite)
        self.evidence_change = evidence_change  # why a pin no longer holds, if it does not
        self.find_clash = find_clash
        self.checked_for_stale: set[tuple[Fact, bool]] = set()  # see replace_stale_evidence
        self._nonce = nonce
        self._former_keys = former_keys
        self._entities: dict[str, Json] = {}
        self._edges: dict[str, Json] = {}
        self._invalidations: dict[str, Json] = {}
        self._settlements: dict[str, Json] = {}
        self._watched: set[Watch] = set()
        self._seen: set[Statements] = set()

    def report(self, fault: Invalid) -> None:
        self.issues.append(fault.issue(self.op_index))

    def warn(self, code: str, field: str | None, message: str, suggestion: str) -> None:
        self.issues.append(Issue(code, message, "warning", self.op_index, field, suggestion))

    def origin(self) -> Json:
        """The field that ties an item of the batch to the op being run."""
        return {} if self.op_index is None else {"op_index": self.op_index}

    def batch(self) -> MutationBatch:
        return MutationBatch(
            list(self._entities.values()),
            list(self._edges.values()),
            [],
            list(self._invalidations.values()),
            edge_settlements=list(self._settlements.values()),
        )

    # Entities

    def resolve(self, ref: Ref, field: str) -> str:
        """The key that a reference leads to once merges are followed."""
        key = ref.normal
        entity = self.state.entity(key)
        if entity is None or not entity.merged_into:
            return key
        self.rest_on(self.state.chain(key))
        winner = self.state.canonical(key)
        message = f"{key} was merged into {winner}, which is used in its place."
        self.warn("merged_key", field, message, f"Write {winner}.")
        return winner

    def rest_on(self, names: Iterable[str]) -> None:
        """Add the precondition that these keys are still merged, or not, as they are now."""
        for key in names:
            if stored := self.state.stored(key):
                self.pre.redirects[key] = stored.merged_into

    def indexed(self, key: str) -> Entity | None:
        return next(iter(self.derived.entities([key])), None)

    def still_derived(self, what: str, field: str) -> None:
        message = f"The checkout states {what} too, so reads will go on showing it."
        self.warn("still_derived", field, message, "Change the file as well.")

    def existing(self, ref: Ref, field: str) -> Entity:
        key = self.resolve(ref, field)
        entity = self.state.entity(key)
        if entity is None or entity.retracted:
            if self.indexed(key):
                raise from_the_checkout(key, field)
            message = f"{key} was retracted." if entity else f"There is no entity {key}."
            help_ = did_you_mean(self.state.near_keys(key), "Create it with upsert_entity first.")
            raise Invalid("entity_not_found", field, message, help_)
        self.rest_on([key])
        return entity

    def expect_version(self, key: str, version: int) -> None:
        stored = self.state.stored(key)
        found = stored.version if stored else 0
        if found != version:
            message = f"Expected version {version} of {key}, found {found}."
            help_ = f"Read it again with `graph show {key}`."
            raise Conflict(
                "version_conflict", "expected_entity_version", message, help_, ("show", key)
            )
        self.pre.versions[key] = version

    def touch(self, ref: Ref, field: str) -> str:
        """Make sure that the entity is there, and merge in what the reference says of it."""
        entity = self.state.entity(key := ref.normal)
        if entity and entity.merged_into:
            entity = self.state.entity(key := self.resolve(ref, field))
        fields = self._described(ref, key, field) if len(ref.model_fields_set) > 1 else {}
        if fields:
            self.described[key] = self.origin()
        if fields and (indexed := self.indexed(key)):
            fields = self._over_index(indexed, fields, field)
        if entity is None:
            typed = keys.spelling(ref.key)
            if typed != keys.body_of(key) and not (key.startswith(keys.CODE) or is_record(key)):
                fields["spelling"] = typed
            self.change(key, fields)
            return key
        if entity.retracted:
            fields["retracted"] = False
        if fields:
            self._check_overwrites(entity, fields, field)
            self.change(key, fields)
        return key

    def _described(self, ref: Ref, key: str, field: str) -> Json:
        fields: Json = {name: text for name in TEXT_FIELDS if (text := getattr(ref, name))}
        properties = dict(ref.properties or {})
        kind = self.ontology.type_of(key)
        state = ref.state
        if kind.lifecycle:
            state = properties.pop("lifecycle_state", None) or state
            if state is not None:
                what = f"{kind.name} state"
                fields["state"] = pick(str(state), kind.lifecycle, "invalid_state", what, field)
        elif state is not None:
            message = f"A {kind.name} has no lifecycle."
            raise Invalid("lifecycle_not_declared", field, message, "Put it under `properties`.")
        return fields | {"properties": properties} if properties else fields

    def _check_overwrites(self, entity: Entity, fields: Json, field: str) -> None:
        if entity.state and fields.get("state", entity.state) != entity.state:
            message = f"{entity.key} is {entity.state}; only transition_state can change that."
            raise Invalid("state_change_not_allowed", field, message, "Use transition_state.")
        if stored := self.state.stored(entity.key):
            self._warn_of_overwrites(stored, fields, field)

    def _over_index(self, indexed: Entity, fields: Json, field: str) -> Json:
        """The fields to store for an entity that the checkout describes too.

        In reads, memory's texts cover the index's, but its state and properties do not.
        """
        key = indexed.key
        if indexed.state and fields.get("state", indexed.state) != indexed.state:
            raise from_the_checkout(f"The state of {key}", field)
        for name, value in fields.get("properties", {}).items():
            if name in indexed.properties and not same(indexed.properties[name], value):
                message = f"Reads will go on showing the checkout's own {name} of {key}."
                help_ = "Change the file, or give the property another name."
                self.warn("hidden_property", f"{field}.properties.{name}", message, help_)
        own = self.state.stored(key)
        covering = {name: text for name, text in fields.items() if not getattr(own, name, None)}
        self._warn_of_overwrites(indexed, covering, field)
        if not is_record(key):
            return fields
        # A copy of what a decision record says would outlive the next edit of its file.
        news = _differing(indexed, covering)
        return {
            name: news.get(name, fields[name])
            for name in fields
            if name in news or name not in covering
        }

    def _warn_of_overwrites(self, entity: Entity, fields: Json, field: str) -> None:
        for name in TEXT_FIELDS:
            old = getattr(entity, name)
            if old is not None and fields.get(name, old) != old:
                message = f"It overwrites the {name} of {entity.key}."
                help_ = "Leave it out to keep the old one."
                self.warn("overwrites_text", f"{field}.{name}", message, help_)

    def change(self, key: str, fields: Json, reason: str | None = None) -> None:
        """Set fields of an entity. The batch keeps only those that differ from the store."""
        stored = self.state.stored(key)
        earlier = self._entities.pop(key, {})
        kind = stored.type if stored else self.ontology.type_of(key).name
        upsert: Json = {"key": key, "type": kind, **earlier, **fields}
        if "properties" in earlier:
            upsert["properties"] = earlier["properties"] | fields.get("properties", {})
        if stored:
            upsert = _differing(stored, upsert)
        if not stored or upsert.keys() - UPSERT_NOTES:
            self._entities[key] = upsert | self.origin() | ({"reason": reason} if reason else {})
            if stored:
                self.pre.before["entities"][key] = image(stored)
        self.state.put_entity(upserted(stored, upsert, self.now))

    def created(self) -> list[str]:
        return [key for key in self._entities if not self.state.stored(key)]

    # Assertions

    def stored_forms(self, fact: Fact) -> list[Fact]:
        """Return the fact, then each form of it that is stored under a former key of its code."""
        if not (fact.subject.startswith(keys.CODE) or fact.object.startswith(keys.CODE)):
            return [fact]
        subjects, objects = map(self.code_names, fact.ends)
        forms = (fact._replace(subject=one, object=other) for one in subjects for other in objects)
        return [
            form
            for form in forms
            if form == fact or self.state.about(form.subject, form.predicate, form.object)
        ]

    def code_names(self, key: str) -> list[str]:
        """Return a key, then those that its code had before it was moved or renamed."""
        return [key, *self._former_keys(key)] if key.startswith(keys.CODE) else [key]

    def is_new(self, row: Assertion) -> bool:
        return row.id.startswith(self._nonce)

    def add(self, fields: Json) -> None:
        upsert = {"id": f"{self._nonce}{len(self._edges):x}", **fields, **self.origin()}
        self._edges[upsert["id"]] = upsert
        self.stated_at[upsert["id"]] = self.op_index
        self.state.put_assertion(stated(None, upsert, self.now, ""))

    def restate(self, row: Assertion, fields: Json) -> None:
        self._remember(row)
        self._edges[row.id] = self._edges.get(row.id, identity(row)) | fields | self.origin()
        self.stated_at[row.id] = self.op_index
        self.state.put_assertion(stated(row, fields, self.now, ""))

    def invalidate(
        self, row: Assertion, status: str, at: str | None, reason: str | None, **cause: str
    ) -> None:
        """End or retract a claim. `cause` is `superseded_by`, `displaced_by` or `with_entity`."""
        self._remember(row)
        # An earlier op's cause stays, since it bears on the risk.
        earlier = self._invalidations.get(row.id, identity(row))
        invalidation = {name: value for name, value in earlier.items() if name != "at"}
        invalidation |= {"status": status, "reason": reason} | cause | self.origin()
        if at is not None:
            invalidation["at"] = self.when(at)
        self._invalidations[row.id] = invalidation
        self.state.put_assertion(invalidated(row, invalidation, self.now))

    def settle(self, row: Assertion) -> None:
        """End the clash over a claim, if it has one, and leave the claim as it is."""
        if row.clash:
            self._remember(row)

    def when(self, moment: str | None) -> Any:
        return COMMIT if moment == self.now else moment

    def _remember(self, row: Assertion) -> None:
        if not self.is_new(row):
            self.pre.before["assertions"].setdefault(row.id, image(row))
        if row.clash:
            self._settlements[row.id] = identity(row) | self.origin()

    def saw_closed(self, statements: Statements) -> None:
        """Note the endings of a fact that the plan knows of; one that comes later is a conflict."""
        if statements in self._seen:
            return
        self._seen.add(statements)
        for row in statements.by_id.values():
            if row.status != STATED and not self.is_new(row):
                stored = self.pre.before["assertions"].get(row.id)
                self.pre.closed.append(mark(Assertion(**stored) if stored else row))

    def watch(self, watch: Watch) -> None:
        """Add the precondition that the stored claims which match are still the same ones."""
        if watch not in self._watched:
            self._watched.add(watch)
            self.pre.watches.append([list(watch), sorted(watch.find(self.stored))])


def from_the_checkout(what: str, field: str) -> Invalid:
    message = f"{what} is derived from the checkout, so no plan can change it."
    return Invalid(
        "derived_from_checkout", field, message, "Change the file; the next build follows."
    )


def _differing(stored: Entity, upsert: Json) -> Json:
    """The upsert without the fields that change nothing.

    A patch keeps those that nobody has approved yet, since approving them is a change. So is
    writing a field on which clones disagree, even with the value that it has.
    """
    patched = [name for name in upsert.get("patched", ()) if name not in stored.approved]
    kept = {
        name: value
        for name, value in upsert.items()
        if name in UPSERT_NOTES
        or name in patched
        or name in stored.clashes
        or (name != "properties" and getattr(stored, name) != value)
    }
    if "patched" in kept:
        kept["patched"] = [name for name in kept["patched"] if name in kept]
    properties = {
        name: value
        for name, value in upsert.get("properties", {}).items()
        if not same(stored.properties.get(name), value) or f"properties.{name}" in stored.clashes
    }
    return kept | {"properties": properties} if properties else kept

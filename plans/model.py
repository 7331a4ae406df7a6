"""Entities, facts and assertions, and the protocol through which plans read them."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple, Protocol

from ontology.truth import DEFAULT_TRUTH
from plans.times import FOREVER

Json = dict[str, Any]
TEXT_FIELDS = ("name", "title", "summary", "description")
CLAIM_CONTENT = (
    "truth", "confidence", "description", "evidence", "extra", "subgraph", "valid_from",
    "valid_until", "status", "reason",
)  # fmt: skip
_PIN_MEANING = ("repo", "path", "symbol", "hash", "words")
STATED, ENDED, RETRACTED = "stated", "ended", "retracted"

# One spelling for everything that is hashed or stored. A cycle ends in RecursionError.
to_json = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), sort_keys=True, allow_nan=False, check_circular=False
).encode


class Fact(NamedTuple):
    """What one or more claims state."""

    subject: str
    predicate: str
    object: str
    environment: str = ""

    @property
    def ends(self) -> tuple[str, str]:
        return self.subject, self.object


class Entity(NamedTuple):
    key: str
    type: str
    name: str | None = None
    title: str | None = None
    summary: str | None = None
    description: str | None = None
    state: str | None = None
    merged_into: str | None = None
    merged_at: str | None = None
    version: int = 0
    retracted: bool = False
    properties: Mapping[str, Any] = {}
    approved: Sequence[str] = ()  # the names, as in `content`, of the fields that a person approved
    clashes: Mapping[str, str] = {}  # a `clash_mark` for each field on which clones disagree

    @property
    def content(self) -> Json:
        """The fields that hold a value, with each property as `properties.NAME`."""
        fields = {name: getattr(self, name) for name in (*TEXT_FIELDS, "state")}
        return {name: value for name, value in fields.items() if value is not None} | {
            f"properties.{name}": value for name, value in self.properties.items()
        }


class Assertion(NamedTuple):
    """One statement of a claim, with the window in which it holds."""

    id: str
    claim_key: str
    subject: str
    predicate: str
    object: str
    environment: str = ""
    valid_from: str = ""
    valid_until: str | None = None
    status: str = STATED
    truth: str = DEFAULT_TRUTH
    confidence: float = 1.0
    description: str | None = None
    subgraph: str = ""
    observed_at: str = ""
    stated_by: str = ""
    reason: str | None = None
    approved_by: str = ""  # who approved all of its content; "" if nobody did
    clash: str = ""  # a `clash_mark`, while clones disagree on it
    evidence: Sequence[Json] = ()
    extra: Mapping[str, Any] = {}

    @property
    def fact(self) -> Fact:
        return Fact(self.subject, self.predicate, self.object, self.environment)

    @property
    def content(self) -> Json:
        """What the claim says, without its identity and without who stated it when."""
        return {name: getattr(self, name) for name in CLAIM_CONTENT}

    @property
    def source(self) -> str:
        return self.evidence[0]["source_ref"] if self.evidence else ""

    @property
    def end(self) -> str:
        return self.valid_until or FOREVER

    def live(self, at: str) -> bool:
        return self.status != RETRACTED and self.valid_from <= at < self.end

    def overlaps(self, start: str, end: str) -> bool:
        return self.status != RETRACTED and max(self.valid_from, start) < min(self.end, end)


class Snapshot(Protocol):
    """The graph as stored at one moment. Keys are taken literally: no merge is followed."""

    def entities(self, keys: Collection[str]) -> list[Entity]: ...

    def merged_into(self, keys: Collection[str]) -> list[Entity]:
        """The entities that were merged directly into one of these."""

    def spelled_like(self, keys: Collection[str]) -> list[str]:
        """The keys in use that have the same skeleton as one of these."""

    def assertions(
        self, subject: str | None, predicate: str | None, object: str | None
    ) -> list[Assertion]:
        """Every matching assertion, ended and retracted ones too. None matches anything."""

    def near_keys(self, key: str) -> list[str]:
        """A few keys in use that `key` may be a misspelling of."""


class Nothing:
    """The empty Snapshot."""

    def _none(self, *_: object) -> list[Any]:
        return []

    entities = merged_into = spelled_like = assertions = near_keys = _none


class Cited(NamedTuple):
    """What an evidence ref points at."""

    source_ref: str  # in its one spelling
    pin: Json | None = None  # identifies the cited text as it is now
    problem: str | None = None


Cite = Callable[[str], Cited]
FormerKeys = Callable[[str], Iterable[str]]  # the keys that some code had before it moved
_BULKY_PIN_FIELDS = ("text", "cut", "run", "as_text", "neighbours", "blob")


def with_short_pin(item: Json) -> Json:
    """Return an item of evidence as results show it: without what serves only to find its text."""
    if "pin" not in item:
        return item
    return item | {"pin": {k: v for k, v in item["pin"].items() if k not in _BULKY_PIN_FIELDS}}


def digest(text: str, length: int = 64) -> str:
    return sha256(text.encode()).hexdigest()[:length]


def claim_key(fact: Fact, source: str) -> str:
    """Return a claim's key: a hash of its fact and source, so it is the same in every clone."""
    return "claim:" + digest("\0".join((*fact, source)), 24)


def clash_mark(clash_id: str, is_reviewed: bool) -> str:
    """Return what a disputed row carries: the clash's id, and the risk of settling it."""
    return f"{clash_id} {'medium' if is_reviewed else 'low'}"


def clash_id(mark: str) -> str:
    return mark.partition(" ")[0]


def is_reviewed_clash(mark: str) -> bool:
    return mark.endswith(" medium")


def is_derived(row: Assertion) -> bool:
    """Whether a builder stated the row. Only the index makes ids from claim keys."""
    return row.id == row.claim_key[len("claim:") :]


def phrase(fact: Sequence[str]) -> str:
    subject, predicate, target, environment = fact
    return f"{subject} {predicate} {target}" + (f" @{environment}" if environment else "")


def image(row: Entity | Assertion) -> Json:
    """A row as portable JSON, without the fields that hold their defaults."""
    defaults = row._field_defaults
    return {
        name: value
        for name, value in zip(row._fields, row, strict=True)
        if name not in defaults or not (value == defaults[name] or value == [])
    }


def same(one: object, other: object) -> bool:
    """Whether two JSON values are equal. Python alone would call `true` and `1` equal."""
    if isinstance(one, str) or one is None:
        return one == other
    return to_json(one) == to_json(other)


def comparable_evidence(evidence: Sequence[Json]) -> list[Json]:
    """Return evidence without the parts of its pins that a reformat or an edit nearby changes."""
    return [
        item | {"pin": {name: item["pin"].get(name) for name in _PIN_MEANING}}
        if "blob" in item.get("pin", ())
        else item
        for item in evidence
    ]


def same_evidence(one: Sequence[Json], other: Sequence[Json]) -> bool:
    return same(comparable_evidence(one), comparable_evidence(other))


def changed_content(old: Assertion, new: Assertion) -> list[str]:
    """The names of what two assertions say differently. Pins on the same text count as equal."""
    names = changed_fields(old.content, new.content)
    if "evidence" in names and same_evidence(old.evidence, new.evidence):
        names.remove("evidence")
    return names


def changed_fields(old: Json, new: Json) -> list[str]:
    """The sorted names whose values differ between two `content` mappings."""
    return sorted(name for name in {*old, *new} if not same(old.get(name), new.get(name)))


def is_thin(description: str) -> bool:
    """Whether a description is too short to be useful: under 40 characters or 6 words."""
    unspaced = sum(char >= "\u2e80" for char in description)  # CJK puts no spaces between words
    return len(description.strip()) + unspaced < 40 or len(description.split()) + unspaced < 6


def differing(wanted: Entity | Assertion, found: Entity | Assertion | None) -> str | None:
    """How a row that was read differs from what it should be, if it does."""
    if found is None:
        return "is missing"
    pairs = zip(wanted._fields, wanted, found, strict=True) if found != wanted else ()
    wrong = [name for name, one, other in pairs if one != other and not same(one, other)]
    return f"has another {' and '.join(wrong)}" if wrong else None


def external_ids(properties: Mapping[str, Any]) -> Json:
    """An entity's ids in other systems, by system."""
    found = properties.get("external_ids") or {}
    found = found if isinstance(found, dict) else {"id": found}
    return {"id": properties["external_id"], **found} if properties.get("external_id") else found

"""What builders state, and the batch that brings the index in step with it.

A builder's ops come typed, so there is nothing to parse. They meet the rules that a payload meets,
but what breaks one is masked or left out, and reported: no single file may stop a build.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from ontology import keys
from ontology.vocabulary import Ontology
from plans.batch import BadBatch, MutationBatch
from plans.issues import Invalid
from plans.key_rules import check_link, checked_key
from plans.model import TEXT_FIELDS, Entity, Fact, Json, claim_key, phrase
from plans.overlay import Overlay
from plans.secrets import find_secret, mask

TRUTH = "source_observation"
BUILDER = "builder"


class Upsert(NamedTuple):
    """upsert_entity. An entity has one source that describes it; any other may refer to it."""

    key: str
    name: str
    summary: str | None = None
    properties: Mapping[str, Any] = {}
    description: str | None = None
    state: str | None = None


class Claim(NamedTuple):
    """assert_claim. An end that nobody describes is made bare, unless it is a code key."""

    subject: str
    predicate: str
    object: str
    source_ref: str
    metadata: Mapping[str, Any] | None = None
    confidence: float = 1.0
    description: str | None = None
    valid_from: str | None = None
    truth: str = TRUTH


_identity = attrgetter("subject", "predicate", "object", "source_ref")  # of a Claim


class Statement(NamedTuple):
    """All that one source says. It replaces what that source said before."""

    upserts: Sequence[Upsert] = ()
    claims: Sequence[Claim] = ()

    def plain(self) -> tuple[list[tuple[Any, ...]], list[tuple[Any, ...]]]:
        return list(map(tuple, self.upserts)), list(map(tuple, self.claims))

    @classmethod
    def of(cls, plain: Any) -> "Statement":
        upserts, claims = plain
        return cls(list(map(Upsert._make, upserts)), list(map(Claim._make, claims)))


class Rules:
    """Validation. A build meets the same keys and endpoints over and over, so it remembers them."""

    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self._prefixes: dict[str, str] = {}
        self._allowed: set[tuple[str, str, str, bool]] = set()

    def valid(self, statement: Statement) -> tuple[Statement, list[str]]:
        """What may be stored of a statement, and why the rest may not."""
        upserts, claims, faults = [], [], []
        for upsert in statement.upserts:
            try:
                self._prefix(upsert.key)
                upserts.append(_cleaned(upsert))
            except Invalid as fault:
                faults.append(str(fault))
        for claim in statement.claims:
            try:
                self._check(claim)
                claims.append(claim if _is_plain(claim) else _cleaned(claim))
            except Invalid as fault:
                faults.append(str(fault))
        return Statement(upserts, claims), [_clean(fault) for fault in dict.fromkeys(faults)]

    def _prefix(self, key: str) -> str:
        if key not in self._prefixes:
            if secret := find_secret(key):
                raise Invalid("secret_detected", None, f"A name looks like {secret}.", "")
            if checked_key(key, self._ontology) != key or _storable(key) != key:
                raise Invalid("bad_key", None, f"{key!a} cannot be a key.", "")
            self._prefixes[key] = key.partition(":")[0]
        return self._prefixes[key]

    def _check(self, claim: Claim) -> None:
        subject, predicate, target, *_ = claim
        shape = self._prefix(subject), predicate, self._prefix(target), subject == target
        if shape not in self._allowed:
            check_link(self._ontology, subject, predicate, target, "object")
            self._allowed.add(shape)


def _is_plain(claim: Claim) -> bool:
    """Whether a claim holds only an edge's kind and lines, and so no text to clean."""
    return not claim.description and (claim.metadata or {}).keys() <= {"kind", "lines"}


def _storable(text: str) -> str:
    if text.isprintable():
        return text
    return text.encode(errors="replace").decode().replace("\0", " ")


def _clean(text: str) -> str:
    text = _storable(text)
    return mask(text) if len(text) > 12 else text


def _cleaned(value: Any) -> Any:
    if not value or isinstance(value, int):
        return value
    if isinstance(value, str):
        return _clean(value)
    if isinstance(value, dict):
        return {name: _cleaned(item) for name, item in value.items()}
    if isinstance(value, Upsert | Claim):
        return type(value)(*map(_cleaned, value))
    return list(map(_cleaned, value)) if isinstance(value, list) else value


def lower(
    changes: Iterable[tuple[Statement, Statement]], state: Overlay, ontology: Ontology
) -> MutationBatch:
    """The batch that turns each source's old statement into its new one."""
    described: dict[str, Upsert | None] = {}
    added: dict[str, Json] = {}
    deleted: dict[str, Json] = {}
    for old, new in changes:
        before = {upsert.key: upsert for upsert in old.upserts}
        for upsert in new.upserts:
            if before.pop(upsert.key, None) != upsert:
                described[upsert.key] = upsert
        for key in before:
            described.setdefault(key, None)
        stated = {_identity(claim): claim for claim in old.claims}
        for identity, claim in {_identity(claim): claim for claim in new.claims}.items():
            if stated.get(identity) == claim:
                del stated[identity]
            else:
                edge = _edge(claim, ontology)
                added[edge["id"]] = edge
        for claim in stated.values():
            edge = _edge(claim, ontology)
            deleted[edge["id"]] = edge
    for id_ in added.keys() & deleted.keys():
        added[id_] = {"description": None, **added[id_]}
        del deleted[id_]
    upserts = list(_entity_upserts(described, added, deleted, state, ontology))
    return MutationBatch(upserts, list(added.values()), list(deleted.values()))


def _edge(claim: Claim, ontology: Ontology) -> Json:
    subject, predicate, target, source_ref = _identity(claim)
    key = claim_key(Fact(subject, predicate, target), source_ref)
    evidence: Json = {"source_ref": source_ref}
    if claim.metadata:
        evidence["metadata"] = claim.metadata
    edge = {
        "id": key[len("claim:") :],
        "claim_key": key,
        "subject": subject,
        "predicate": predicate,
        "object": target,
        "truth": claim.truth,
        "confidence": claim.confidence,
        "subgraph": ontology.predicates[predicate].subgraph,
        "evidence": [evidence],
    }
    if claim.description:
        edge["description"] = claim.description
    if claim.valid_from:
        edge["valid_from"] = claim.valid_from
    return edge


def _entity_upserts(
    described: dict[str, Upsert | None],
    added: dict[str, Json],
    deleted: dict[str, Json],
    state: Overlay,
    ontology: Ontology,
) -> Iterator[Json]:
    used, released = (
        {edge[end] for edge in edges.values() for end in ("subject", "object")}
        for edges in (added, deleted)
    )
    touched = sorted(used | released | described.keys())
    state.load(touched)
    for key in touched:
        stored, upsert = state.entity(key), described.get(key)
        if stored and stored.name is not None and key not in described:
            continue
        blank = {"key": key, "type": ontology.type_of(key).name}
        if upsert:
            fields = {name: value for name, value in upsert._asdict().items() if value}
            yield blank | _replacing(stored, fields)
        elif key not in used and all(row.id in deleted for row in state.touching(key)):
            yield blank | {"retracted": True}
        elif key.startswith(keys.CODE):
            edges = (e for e in added.values() if key in (e["subject"], e["object"]))
            facts = [(e["subject"], e["predicate"], e["object"], "") for e in edges]
            raise BadBatch(f"{phrase(facts[0]) if facts else key} leads to no code")
        elif stored is None or stored.name:
            yield blank | _replacing(stored, {})


def _replacing(stored: Entity | None, fields: Json) -> Json:
    """Return upsert fields that also clear what is stored and no longer stated."""
    if stored is None:
        return fields
    properties = dict.fromkeys(stored.properties) | fields.get("properties", {})
    return dict.fromkeys((*TEXT_FIELDS, "state")) | fields | {"properties": properties}

"""The graph at one point of both kinds of time, with merges and moves followed.

Every read starts here.
"""

from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from ontology import keys
from ontology.entity_types import RETIRED_STATES
from ontology.predicates import PLACE_PREDICATES
from ontology.truth import TRUTH_CLASSES
from plans.approved import RULE_PREFIXES, is_record
from plans.issues import did_you_mean
from plans.model import Assertion, Entity, Fact, Snapshot, is_derived
from plans.overlay import Overlay
from plans.times import format_time
from workbench.errors import GraphError
from workbench.read import arguments
from workbench.read.moved import Moved
from workbench.read.moves import Moves, moves_near, moves_of
from workbench.read.staleness import Staleness
from workbench.session import Session
from workbench.source.languages.export_names import export_key
from workbench.store import log
from workbench.store.joined import Joined
from workbench.store.snapshot import INDEX_SEQ, StoreSnapshot
from workbench.store.store import Store

_SHOWN_BY = {"graph-inbox": "inbox", "mutation-plan": "plans"}  # ids that look like keys


class Precedence(IntEnum):
    """Who stands behind a claim. The lowest is listed first, and alone decides what a fact says."""

    APPROVED = 0
    RECORD = 1  # a decision record states it
    UNREVIEWED = 2


class Tie(NamedTuple):
    """The part of a live claim that ranking needs."""

    subject: str
    predicate: str
    object: str
    environment: str
    truth: str
    confidence: float
    valid_from: str
    observed_at: str
    claim_key: str
    approved_by: str


class Graph:
    def __init__(
        self,
        session: Session,
        seq: int,
        as_of: str,
        index: Store | None = None,
        moves: Moves | None = None,
    ) -> None:
        self.session = session
        self.as_of = as_of
        self.memory = StoreSnapshot(session.memory, seq)
        self.index = StoreSnapshot(index, INDEX_SEQ) if index else None
        self.sides = [self.memory, *filter(None, [self.index])]
        self.moves = moves or Moves()
        memory: Snapshot = Moved(self.memory, self.moves) if self.moves.redirects else self.memory
        self.state = Overlay(Joined(memory, self.index) if self.index else memory, as_of)
        self.staleness = Staleness(session, as_of)
        self.warnings: list[str] = []

    @classmethod
    def at(
        cls,
        session: Session,
        as_of: str | None = None,
        known_at: str | None = None,
        tip: str | None = None,
        near: Collection[str] | None = None,
    ) -> "Graph":
        """Return memory and the index, with knowledge at the place that its code has now.

        With `tip`, that is its place in this commit. With `known_at`, keys are as they were stored.
        With `near`, moves that do not concern these files may be left out, to save time.
        """
        seq, index = arguments.known(session, known_at).seq, session.index
        if index and known_at is not None:
            session.warnings.append("--known-at covers memory alone: the index keeps no history.")
            index = None
        elif index and as_of is not None:
            session.warnings.append(
                "The index keeps no history: it has only facts of the code that still hold."
            )
        now = max(session.present(), (index and index.setting("built_at")) or "")
        moment = now if as_of is None else arguments.moment(as_of, "--as-of")
        if known_at is not None:
            return cls(session, seq, moment, index)
        moves = moves_of(session, tip) if near is None else moves_near(session, near)
        return cls(session, seq, moment, index, moves)

    @classmethod
    def of_memory(cls, session: Session) -> "Graph":
        """Return the graph of memory as it is stored now, without the index or moves."""
        return cls(session, log.head(session.memory).seq, session.present())

    def stands(self, entity: Entity) -> bool:
        """Whether it is still in force. A decision that was rejected or replaced is not."""
        return not entity.retracted and entity.state not in RETIRED_STATES

    def is_indexed(self, key: str) -> bool:
        return bool(self.index and self.index.entities([key]))

    @staticmethod
    def normal_key(text: str) -> str:
        """Return a typed key in its stored spelling. A malformed one matches no entity."""
        try:
            return keys.normalize(text)
        except keys.BadKey:
            return keys.fold(text)[:200]

    def stored(self, text: str) -> Entity:
        """The entity under a key as typed, even a merged or retracted one."""
        key = self.normal_key(text)
        if entity := self.state.entity(key) or self.state.entity(export_key(key)):
            return entity
        if command := _SHOWN_BY.get(key.partition(":")[0]):
            message = f"{key} is no entity. `graph {command} show` has it."
            step = self.session.command(command, "show", key)
            raise GraphError("not_found", message, detail={"near_matches": []}, next_action=step)
        body = key.partition(":")[2] or key
        elsewhere = self.state.entities(
            [f"{prefix}:{body}" for prefix in self.session.ontology.prefixes]
        )
        matches = [*dict.fromkeys([one.key for one in elsewhere] + self.state.near_keys(key))][:3]
        help_ = did_you_mean(
            matches, "" if self.memory.seq or self.index else "Nothing was committed there yet."
        )
        raise GraphError(
            "not_found",
            f"There is no entity {key} in the pot {self.session.pot}. {help_}".strip(),
            detail={"near_matches": matches},
            next_action=self.session.command(*(("show", matches[0]) if matches else ("status",))),
        )

    def entity(self, text: str) -> Entity:
        """Return the entity under a key as typed, following merges."""
        asked = self.stored(text)
        entity = self.state.entity(self.state.canonical(asked.key)) or asked
        if entity.retracted:
            command = self.session.command("history", "--entity", entity.key)
            raise GraphError("not_found", f"{entity.key} was retracted.", next_action=command)
        if asked.key in self.moves.redirects:
            self.warnings.append(f"{asked.key} has moved to {entity.key}, which is shown.")
        elif entity.key != asked.key:
            self.warnings.append(f"{asked.key} was merged into {entity.key}, which is shown.")
        self.warnings += [
            f"{loser.key} was merged into {entity.key} only at {format_time(loser.merged_at)}; "
            "before then its facts are under its own key."
            for loser in self.memory.merged_into([entity.key])
            if (loser.merged_at or "") > self.as_of
        ]
        return entity

    @cached_property
    def _losers(self) -> set[str]:
        """The keys that were merged into another, or have moved."""
        return self.memory.merged_keys | self.moves.redirects.keys()

    def winner(self, key: str) -> str:
        """Follow a key's merges. Unlike `state.canonical`, it reads nothing for one that was not merged."""
        return self.state.canonical(key) if key in self._losers else key

    def all_names(self, of: Collection[str]) -> list[str]:
        """Return these keys, and all that were merged into them or have moved there."""
        if not self._losers:
            return list(of)
        self.state.load(of)
        return [name for key in of for name in self.state.names(self.state.canonical(key))]

    def keys_between(self, low: str, high: str, most: int | None = None) -> list[str]:
        sides = (side.unretracted.between("key", low, high) for side in self.sides)
        found = [key for side in sides for key in side.column("key", most)]
        found += list(self.moves.arrivals(low, high).values())[:most]
        return list(dict.fromkeys(found))

    def keys_of(self, prefix: str, most: int | None = None) -> list[str]:
        return self.keys_between(f"{prefix}:", f"{prefix};", most)

    def fact_of(self, row: Fact | Assertion | Tie) -> Fact | None:
        """The fact that a stored claim states now, or None if a merge has joined its two ends."""
        merged = self._losers
        if row.subject not in merged and row.object not in merged:
            return Fact(row.subject, row.predicate, row.object, row.environment)
        subject, target = self.state.canonical(row.subject), self.state.canonical(row.object)
        if subject == target and row.subject != row.object:
            return None
        return Fact(subject, row.predicate, target, row.environment)

    def facts(
        self,
        end: str,
        of: Collection[str],
        most: int | None = None,
        predicates: Collection[str] = (),
    ) -> set[Fact]:
        """The live facts whose `end`, subject or object, is one of these entities."""
        self.state.load(of)
        names = [name for key in of for name in self.state.names(key)]
        links = (
            link
            for side in self.sides
            for link in side.links(end, names, self.as_of, most, predicates)
        )
        return set(filter(None, map(self.fact_of, links)))

    def assertions(self, fact: Fact) -> list[Assertion]:
        """All that was ever asserted of a fact, whether or not it holds."""
        subject, target = map(self.state.canonical, (fact.subject, fact.object))
        return self.state.claims_of(fact._replace(subject=subject, object=target))

    def claims(self, fact: Fact) -> list[Assertion]:
        return strongest_first(row for row in self.assertions(fact) if row.live(self.as_of))

    def approved_facts(self, end: str, of: Collection[str]) -> set[Fact]:
        """The live facts that a person approved, whose `end` is one of these entities."""
        approved = self.memory.live(self.as_of).filled("approved_by")
        return set(filter(None, map(self.fact_of, approved.among(Fact, end, self.all_names(of)))))

    @cached_property
    def _settled_places(self) -> dict[str, dict[Fact, Precedence]]:
        found: dict[str, dict[Fact, Precedence]] = {}
        for side in self.sides:
            claims = side.live(self.as_of)
            if side is self.memory:
                claims = claims.filled("approved_by")
            for prefix in RULE_PREFIXES:
                for row in claims.between("subject", prefix, f"{prefix[:-1]};").rows(Assertion):
                    fact, rank = self.fact_of(row), precedence(row)
                    if fact and fact.predicate in PLACE_PREDICATES and rank < Precedence.UNREVIEWED:
                        found.setdefault(fact.subject, {}).setdefault(fact, rank)
        return found

    def settled_rules(self) -> list[str]:
        """The decisions and policies that have a settled place."""
        return sorted(self._settled_places)

    def settled_places(self, key: str) -> dict[Fact, Precedence]:
        """Where a decision or policy holds by a person's approval, or by its own record.

        Those of all rules are read at once, so it is cheap to ask for each candidate.
        """
        return self._settled_places.get(key, {}) if key.startswith(RULE_PREFIXES) else {}

    def place_precedence(self, key: str, fact: Fact) -> Precedence:
        """Return the precedence with which a rule holds at the place that the fact names."""
        return self.settled_places(key).get(fact, Precedence.UNREVIEWED)

    def without_backing(self, rows: Sequence[Assertion]) -> list[Assertion]:
        """Leave out the claims that only back an approved claim of the same fact."""
        approved = self.approved_facts("subject", {row.subject for row in rows})
        return [row for row in rows if row.approved_by or self.fact_of(row) not in approved]


def precedence(row: Assertion) -> Precedence:
    if row.approved_by:
        return Precedence.APPROVED
    is_recorded = is_derived(row) and is_record(row.subject)
    return Precedence.RECORD if is_recorded else Precedence.UNREVIEWED


def deciding(rows: Sequence[Assertion]) -> list[Assertion]:
    """Of one fact's claims, those that give its text, truth and staleness.

    They are the approved ones if there are any, else a decision record's own, else all.
    """
    first = min(map(precedence, rows), default=None)
    return [row for row in rows if precedence(row) == first]


def strongest_first(rows: Iterable[Assertion]) -> list[Assertion]:
    """Order claims by precedence, then by strength.

    One assertion of each claim is kept: clones and racing plans may have made more.
    """
    ranked = sorted(
        rows,
        key=lambda row: (TRUTH_CLASSES[row.truth].rank, row.confidence, row.observed_at, row.id),
        reverse=True,
    )
    claims: dict[str, Assertion] = {}
    for row in sorted(ranked, key=precedence):
        claims.setdefault(row.claim_key, row)
    return list(claims.values())

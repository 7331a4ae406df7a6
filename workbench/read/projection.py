"""What a mirror holds at one commit: a node an entity, and an edge an assertion.

Merges are followed, and what was retracted is left out, so a plain Cypher query finds what a read
finds.
"""

from collections.abc import Collection, Iterator
from typing import Any

from plans.model import RETRACTED, Assertion, Entity, Json, digest, to_json
from plans.overlay import Overlay
from workbench.read.relations import source_refs
from workbench.store import log
from workbench.store.mirror import START, Changes, Edge, Position
from workbench.store.snapshot import (
    CLAIM_COLUMNS,
    ENTITY_COLUMNS,
    StoreSnapshot,
    assertion_of,
    entity_of,
)
from workbench.store.store import Store

SPAN_CHARACTERS = 1_000_000
_PAGE = 1000


def is_in_log(store: Store, position: Position) -> bool:
    """The chain hashes all commits up to one, so equal chains mean equal graphs."""
    return position == START or log.by_seq(store, position.seq).chain == position.chain != ""


def spans(store: Store, since: int, until: int) -> Iterator[tuple[int, int]]:
    """The commits after one and up to another, in runs that are small enough to hold at once."""
    size = 0
    for seq in range(since + 1, until + 1):
        size += store.value("SELECT LENGTH(body) FROM log WHERE pot = ? AND seq = ?", seq) or 0
        if size >= SPAN_CHARACTERS or seq == until:
            yield since, seq
            since, size = seq, 0


class Projection:
    def __init__(self, store: Store, seq: int) -> None:
        self._store, self._seq = store, seq
        self._snapshot = StoreSnapshot(store, seq)

    def changes_since(self, seq: int) -> Changes:
        """What turns the mirror of an earlier commit into that of this one."""
        before, state = Overlay(StoreSnapshot(self._store, seq)), Overlay(self._snapshot)
        entities = list(map(entity_of, self._written("entities", ENTITY_COLUMNS, seq, self._seq)))
        rows = self._written("claims", CLAIM_COLUMNS, seq, self._seq)
        claims = {row.id: row for row in map(assertion_of, rows)}
        before.load(entity.key for entity in entities)
        for entity in entities:
            # A merge and its undoing rewrite no claim, and yet they move edges.
            was = before.entity(entity.key)
            if was and (was.merged_into, was.retracted) != (entity.merged_into, entity.retracted):
                claims |= {row.id: row for row in state.touching(entity.key)}
        return Changes(
            old_nodes=[self._uuid(one.key) for one in entities if one.retracted],
            old_edges=[self._uuid(id_) for id_ in claims],
            nodes=[self._node(one) for one in entities if not one.retracted],
            edges=[edge for _, edge in self._edges(claims.values())],
        )

    def node_pages(self) -> Iterator[list[Json]]:
        for rows in self._pages("entities", ENTITY_COLUMNS):
            yield [self._node(one) for one in map(entity_of, rows) if not one.retracted]

    def edge_pages(self) -> Iterator[list[tuple[Assertion, Edge]]]:
        for rows in self._pages("claims", CLAIM_COLUMNS):
            yield list(self._edges(list(map(assertion_of, rows))))

    def _written(self, table: str, columns: str, since: int, until: int) -> list[Any]:
        """The rows from these commits that no later one has replaced."""
        sql = (
            f"SELECT {columns} FROM {table} WHERE pot = ? AND known_from > ? AND known_from <= ?"
            " AND known_to > ? ORDER BY known_from, num"
        )
        return self._store.rows(sql, since, until, self._seq)

    def _pages(self, table: str, columns: str) -> Iterator[list[Any]]:
        for old, new in spans(self._store, 0, self._seq):
            rows = self._written(table, columns, old, new)
            yield from (rows[start : start + _PAGE] for start in range(0, len(rows), _PAGE))

    def _uuid(self, name: str) -> str:
        return digest(f"{self._store.pot}\0{name}", 32)

    def _node(self, entity: Entity) -> Json:
        return self._properties(
            entity.key,
            entity_key=entity.key,
            type=entity.type,
            name=entity.name,
            title=entity.title,
            summary=entity.summary,
            description=entity.description,
            state=entity.state,
            merged_into=entity.merged_into,
            merged_at=entity.merged_at,
            version=entity.version,
            properties=to_json(entity.properties) if entity.properties else None,
        )

    def _edges(self, rows: Collection[Assertion]) -> Iterator[tuple[Assertion, Edge]]:
        state = Overlay(self._snapshot)
        state.load(key for row in rows for key in (row.subject, row.object))
        for row in rows:
            subject, target = state.canonical(row.subject), state.canonical(row.object)
            joined = subject == target and row.subject != row.object
            ends = state.entity(subject), state.entity(target)
            if row.status == RETRACTED or joined or not all(e and not e.retracted for e in ends):
                continue
            properties = self._properties(
                row.id,
                name=row.predicate,
                subject_key=row.subject,
                object_key=row.object,
                environment=row.environment or None,
                valid_at=row.valid_from,
                invalid_at=row.valid_until,
                source_ref=row.source or None,
                source_refs=source_refs(row) or None,
                claim_key=row.claim_key,
                fact=row.description,
                truth=row.truth,
                confidence=float(row.confidence),
                subgraph=row.subgraph,
                observed_at=row.observed_at,
                stated_by=row.stated_by,
                reason=row.reason,
                properties=to_json(row.extra) if row.extra else None,
            )
            yield row, Edge(self._uuid(subject), self._uuid(target), properties)

    def _properties(self, identity: str, /, **fields: object) -> Json:
        # Users' own property names stay inside one JSON text: the client cannot quote them all,
        # and one could hide a field of ours.
        own = {name: value for name, value in fields.items() if value is not None}
        return {"uuid": self._uuid(identity), "group_id": self._store.pot, **own}

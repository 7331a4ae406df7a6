"""What a mirror holds at one commit: a node an entity, and an edge an assertion.

Merges are followed, and what was retracted is left out, so a plain Cypher query finds what a read
finds.
"""

from collections.abc import Collection, Iterator
from itertools import islice

from plans.model import RETRACTED, TEXT_FIELDS, Assertion, Entity, Json, digest, to_json
from plans.overlay import Overlay
from workbench.read.relations import source_refs
from workbench.store import log
from workbench.store.mirror import START, Changes, Edge, Position
from workbench.store.query import Row
from workbench.store.snapshot import StoreSnapshot
from workbench.store.store import Store

SPAN_CHARACTERS = 1_000_000
_PAGE = 1000
_NODE_FIELDS = ("type", *TEXT_FIELDS, "state", "merged_into", "merged_at", "version")


def is_in_log(store: Store, position: Position) -> bool:
    """Whether the log has a mirror's position. Equal chain hashes mean equal graphs."""
    return position == START or log.by_seq(store, position.seq).chain == position.chain != ""


def spans(store: Store, since: int, until: int) -> Iterator[tuple[int, int]]:
    """The commits after one and up to another, in runs that are small enough to hold at once."""
    size = 0
    for seq in range(since + 1, until + 1):
        size += log.body_length(store, seq)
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
        entities = list(self._snapshot.written_between(Entity, seq, self._seq))
        claims = {row.id: row for row in self._snapshot.written_between(Assertion, seq, self._seq)}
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
        for page in self._pages(Entity):
            yield [self._node(one) for one in page if not one.retracted]

    def edge_pages(self) -> Iterator[list[tuple[Assertion, Edge]]]:
        for page in self._pages(Assertion):
            yield list(self._edges(page))

    def _pages(self, shape: type[Row]) -> Iterator[list[Row]]:
        for since, until in spans(self._store, 0, self._seq):
            rows = self._snapshot.written_between(shape, since, until)
            while page := list(islice(rows, _PAGE)):
                yield page

    def _uuid(self, name: str) -> str:
        return digest(f"{self._store.pot}\0{name}", 32)

    def _node(self, entity: Entity) -> Json:
        fields = {name: getattr(entity, name) for name in _NODE_FIELDS}
        properties = to_json(entity.properties) if entity.properties else None
        return self._properties(entity.key, entity_key=entity.key, **fields, properties=properties)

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

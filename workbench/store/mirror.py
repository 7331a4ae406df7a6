"""One pot in a mirror, and all the Cypher. Values travel only as parameters.

The mirror keeps its own position in the log. A write moves the position in the same query as the
data, and only if it is where the writer last saw it. So the mirror is always the graph as of one
whole commit, however many runs there are and wherever they stop.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from plans.model import Json
from workbench.store import falkor, neo4j
from workbench.store.mirror_server import NEO4J, Address, Server

_WINDOW = 1000  # nodes a query, in a walk over the whole graph

# Look-ups go by `uuid`, a hash: the server's indexes miss long text and some characters.
# Each has a hint, or Neo4j scans for every row while its statistics say that an index is empty.
_INDEXES = (
    "(n:Entity) ON (n.uuid)",
    "(n:Entity) ON (n.entity_key)",
    "()-[r:RELATES_TO]-() ON (r.uuid)",
    # It makes the label known. Until FalkorDB knows it, runs that race each MERGE a position.
    "(p:MirrorPosition) ON (p.group_id)",
)
_AT_POSITION = "MATCH (p:MirrorPosition {group_id: $pot, seq: $seq, chain: $chain})"
_ADVANCE = f"""{_AT_POSITION}
CALL {{
  UNWIND $needed AS uuid MATCH (n:Entity {{uuid: uuid}}) USING INDEX SEEK n:Entity(uuid)
  RETURN count(DISTINCT uuid) AS found
}}
WITH p, found WHERE found = size($needed)
SET p.seq = $new_seq, p.chain = $new_chain
WITH p
CALL {{
  UNWIND $old_edges AS uuid
  MATCH ()-[r:RELATES_TO {{uuid: uuid}}]->() USING INDEX SEEK r:RELATES_TO(uuid)
  DELETE r
}}
CALL {{
  UNWIND $old_nodes AS uuid MATCH (n:Entity {{uuid: uuid}}) USING INDEX SEEK n:Entity(uuid)
  DETACH DELETE n
}}
CALL {{ UNWIND $nodes AS node MERGE (n:Entity {{uuid: node.uuid}}) SET n = node }}
CALL {{
  UNWIND $edges AS edge
  MATCH (a:Entity {{uuid: edge[0]}}) USING INDEX SEEK a:Entity(uuid)
  WITH edge, a
  MATCH (b:Entity {{uuid: edge[1]}}) USING INDEX SEEK b:Entity(uuid)
  CREATE (a)-[r:RELATES_TO]->(b) SET r = edge[2]
}}
RETURN p.seq"""

# What counts as the pot's, among the nodes of one window and the edges that leave them.
_NODES = "WITH a WHERE a:Entity AND a.group_id = $pot"
_EDGES = (
    "WITH a MATCH (a)-[r:RELATES_TO]->(b) WHERE r.group_id = $pot"
    " OR (a:Entity AND a.group_id = $pot) OR (b:Entity AND b.group_id = $pot)"
)


def connect(address: Address) -> AbstractContextManager[Server]:
    """Connect to a server. Every failure inside the block becomes a GraphError."""
    return neo4j.connect(address) if address.product == NEO4J else falkor.connect(address)


class Position(NamedTuple):
    seq: int
    chain: str


START = Position(0, "")
CLEARING = Position(-1, "")  # a rebuild has not yet removed all that was there


class Edge(NamedTuple):
    source: str  # the uuids of its nodes
    target: str
    properties: Json


class Changes(NamedTuple):
    old_nodes: list[str]  # the uuids of what goes
    old_edges: list[str]
    nodes: list[Json]  # each is made or overwritten
    edges: list[Edge]  # each is made


class Mirror(NamedTuple):
    """Reads return one collected row, since a server may silently cap the number of rows."""

    db: Server
    pot: str

    def position(self) -> Position | None:
        if not self.db.exists():
            return None
        query = "MATCH (p:MirrorPosition {group_id: $pot}) RETURN p.seq, p.chain"
        found = self.db.read(query, pot=self.pot)
        if not found:
            return None
        seq, chain = found[0]
        # One that was edited or copied by hand is in no log.
        is_sound = len(found) == 1 and type(seq) is int and isinstance(chain, str)
        return Position(seq, chain) if is_sound else Position(0, "damaged")

    def has_entities(self) -> bool:
        query = "MATCH (n:Entity {group_id: $pot}) RETURN 1 LIMIT 1"
        return self.db.exists() and bool(self.db.read(query, pot=self.pot))

    def prepare(self) -> None:
        self.db.add_indexes(_INDEXES)
        query = (
            "MERGE (p:MirrorPosition {group_id: $pot}) ON CREATE SET p.seq = $seq, p.chain = $chain"
        )
        self.db.write(query, pot=self.pot, **START._asdict())

    def advance(self, old: Position, new: Position, changes: Changes) -> bool:
        """Apply changes, unless the mirror is not at `old` or lacks a node that an edge needs."""
        ends = {end for edge in changes.edges for end in (edge.source, edge.target)}
        needed = list(ends - {node["uuid"] for node in changes.nodes})
        parameters = {"new_seq": new.seq, "new_chain": new.chain, "needed": needed}
        edges = [list(edge) for edge in changes.edges]  # Neo4j's driver takes no named tuple
        parameters |= changes._asdict() | {"edges": edges}
        return bool(self._write_at(old, _ADVANCE, **parameters))

    def begin_clearing(self) -> None:
        """Mark the mirror as being emptied. Its position stays, so no reader finds it missing."""
        query = (
            "MERGE (p:MirrorPosition {group_id: $pot}) SET p.seq = $seq, p.chain = $chain"
            " WITH collect(p) AS found UNWIND tail(found) AS copy DELETE copy"
        )
        self.db.write(query, pot=self.pot, **CLEARING._asdict())

    def clear(self) -> None:
        """Remove the pot's edges and nodes, unless another run gets there first."""
        for removal in (f"{_EDGES} DELETE r", f"{_NODES} DETACH DELETE a"):
            for window in self._windows():
                query = f"{_AT_POSITION} CALL {{ {self.db.match_window} {removal} }} RETURN p.seq"
                if not self._write_at(CLEARING, query, **window):
                    return
        self._write_at(CLEARING, f"{_AT_POSITION} SET p.seq = $first", first=START.seq)

    def nodes(self, uuids: Sequence[str]) -> list[tuple[int, Json]]:
        """The nodes with these uuids, each after the server's id for it."""
        query = (
            "UNWIND $uuids AS uuid MATCH (n:Entity {uuid: uuid}) USING INDEX SEEK n:Entity(uuid)"
        )
        return self._collect(query, "[id(n), properties(n)]", uuids=uuids)

    def edges(self, uuids: Sequence[str]) -> list[tuple[int, Edge]]:
        query = (
            "UNWIND $uuids AS uuid MATCH (a)-[r:RELATES_TO {uuid: uuid}]->(b)"
            " USING INDEX SEEK r:RELATES_TO(uuid)"
        )
        found = self._collect(query, "[id(r), a.uuid, b.uuid, properties(r)]", uuids=uuids)
        return [(id_, Edge(*rest)) for id_, *rest in found]

    def all_nodes(self) -> Iterator[tuple[int, object]]:
        """The id and key of each node."""
        return self._walk(_NODES, "[id(a), a.entity_key]")

    def all_edges(self) -> Iterator[tuple[int, object, object, object]]:
        """The id, subject, name and object of each edge."""
        return self._walk(_EDGES, "[id(r), a.entity_key, r.name, b.entity_key]")

    def _walk(self, query: str, item: str) -> Iterator[Any]:
        for window in self._windows():
            yield from self._collect(f"{self.db.match_window} {query}", item, **window)

    def _windows(self) -> Iterator[Json]:
        """Yield the ranges of ids that hold a node. Deleted nodes leave gaps."""
        numbers = self._collect("MATCH (n)", "DISTINCT id(n) / $size", size=_WINDOW)
        for number in sorted(numbers):
            yield {"start": number * _WINDOW, "stop": (number + 1) * _WINDOW}

    def _collect(self, query: str, item: str, **parameters: object) -> list[Any]:
        found = self.db.read(f"{query} RETURN collect({item})", pot=self.pot, **parameters)
        return list(found[0][0])

    def _write_at(self, position: Position, query: str, **parameters: object) -> list[Any]:
        return self.db.write(query, pot=self.pot, **position._asdict(), **parameters)

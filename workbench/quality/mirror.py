"""Where a mirror differs from the store. It is compared at the commit that it says it holds."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from plans.model import Json, phrase
from workbench.errors import GraphError
from workbench.quality.finding import Finding
from workbench.read.projection import Projection, is_in_log
from workbench.session import Session, open_session
from workbench.store import log
from workbench.store.mirror import CLEARING, Edge, Mirror, Position, connect
from workbench.store.mirror_server import Address
from workbench.store.store import Store

MOST_LISTED = 1000


def compare(session: Session, address: Address) -> list[Finding]:
    # A session of its own: the mirror may be ahead of the state that the other reports read.
    with connect(address) as db, open_session(session.caller) as fresh:
        mirror = Mirror(db, session.pot)
        position = mirror.position()
        with fresh.memory.db.reading():
            wrong = list(_differences(fresh.memory, mirror, position))
            behind = log.head(fresh.memory).seq - (max(position.seq, 0) if position else 0)
        if mirror.position() != position:
            message = f"The mirror {address.shown} was written to during the audit. Try again."
            raise GraphError("mirror_changed", message, retryable=True)
    remedy = ("mirror", address.shown, "--rebuild") if wrong else ("mirror", address.shown)
    if behind and not wrong:
        late = _drift(f"The mirror is behind the log, by {behind:,} of its commits.")
        wrong = [late._replace(identity=("mirror", "behind"), severity="warning")]
    action = f"Run `{session.command(*remedy)}`."
    return [one._replace(action=action, remedy=remedy) for one in wrong]


def _drift(summary: str, *keys: str) -> Finding:
    return Finding(
        "projection-drift", (summary,), "error", summary, "", keys, classification="mirror"
    )


def _differences(store: Store, mirror: Mirror, position: Position | None) -> Iterator[Finding]:
    if position is None:
        if mirror.has_entities():
            yield _drift("The mirror has entities of this pot, but no position in the log.")
    elif position == CLEARING:
        yield _drift("A rebuild of the mirror has not finished.")
    elif not is_in_log(store, position):
        yield _drift("The mirror was made from another log than this store's.")
    else:
        projection = Projection(store, position.seq)
        for name, scan in (("nodes", _nodes), ("edges", _edges)):
            found = scan(projection, mirror)
            yield from islice(found, MOST_LISTED)
            if rest := sum(1 for _ in found):
                yield _drift(f"Another {rest:,} {name} of the mirror differ from the store.")


def _nodes(projection: Projection, mirror: Mirror) -> Iterator[Finding]:
    seen: set[int] = set()
    for page in projection.node_pages():
        copies = defaultdict(list)
        for id_, copy in mirror.nodes([node["uuid"] for node in page]):
            seen.add(id_)
            copies[copy["uuid"]].append(copy)
        for node in page:
            if problem := _problem(node, copies[node["uuid"]]):
                yield _drift(f"{node['entity_key']} {problem}.", node["entity_key"])
    for id_, key in mirror.all_nodes():
        if id_ not in seen:
            yield _drift(f"Node {id_} ({key}) is in the mirror, but not in the store.")


def _edges(projection: Projection, mirror: Mirror) -> Iterator[Finding]:
    seen: set[int] = set()
    for page in projection.edge_pages():
        copies = defaultdict(list)
        for id_, copy in mirror.edges([edge.properties["uuid"] for _, edge in page]):
            seen.add(id_)
            copies[copy.properties["uuid"]].append(_flat(copy))
        for row, edge in page:
            if problem := _problem(_flat(edge), copies[edge.properties["uuid"]]):
                finding = _drift(f"{phrase(row.fact)} {problem}.", row.subject, row.object)
                yield finding._replace(identity=("mirror", row.id, problem), claims=[row])
    for id_, subject, name, target in mirror.all_edges():
        if id_ not in seen:
            yield _drift(
                f"Edge {id_} ({subject} {name} {target}) is in the mirror, but not in the store."
            )


def _flat(edge: Edge) -> Json:
    return edge.properties | {"start node": edge.source, "end node": edge.target}


def _problem(wanted: Json, copies: Sequence[Json]) -> str | None:
    if len(copies) != 1:
        return f"is in the mirror {len(copies)} times" if copies else "is missing from the mirror"
    (copy,) = copies
    names = sorted(name for name in wanted | copy if not _same(wanted.get(name), copy.get(name)))
    return f"has another {' and '.join(names)} in the mirror" if names else None


def _same(wanted: object, found: object) -> bool:
    if isinstance(wanted, float) and isinstance(found, float):
        return math.isclose(wanted, found, rel_tol=1e-13)  # FalkorDB answers in 15 digits
    return type(wanted) is type(found) and wanted == found

"""The claims whose cited files have changed, found without reading all the others."""

import json
from collections.abc import Collection
from typing import NamedTuple

from plans.model import Assertion
from workbench.read.graph import Graph
from workbench.source.evidence import Sources, is_watched
from workbench.store import log


class _Row(NamedTuple):
    claim_key: str
    evidence: str


def touched_claims(graph: Graph, sources: Sources, paths: Collection[str] = ()) -> list[Assertion]:
    """Return the live claims that pin one of these paths, or a file whose bytes have changed."""
    claim_keys = {
        key
        for path, by_blob in _claims_by_file(graph).items()
        for blob, keys in by_blob.items()
        if path in paths or not sources.has_blob(path, blob)
        for key in keys
    }
    return graph.memory.live(graph.as_of).among(Assertion, "claim_key", sorted(claim_keys))


def _claims_by_file(graph: Graph) -> dict[str, dict[str, list[str]]]:
    """List claim keys by the path and blob of their pins. Those of format 1 are under ""."""
    session = graph.session
    question = f"claims by pinned file {session.pot}"
    version = f"{graph.memory.seq} {log.head(session.memory).chain}"
    if answer := session.memo.get_latest(question, version):
        return dict(answer)
    found: dict[str, dict[str, list[str]]] = {}
    for row in graph.memory.pinned.rows(_Row):
        for item in filter(is_watched, json.loads(row.evidence)):
            path, blob = item["pin"].get("path", ""), item["pin"].get("blob", "")
            found.setdefault(path, {}).setdefault(blob, []).append(row.claim_key)
    if found:
        session.memo.put_latest(question, version, found)
    return found

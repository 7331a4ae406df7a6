"""The claims whose cited files have changed, found without reading all the others."""

import json
import os
from collections.abc import Collection
from typing import NamedTuple

from ontology.keys import code_key, code_place
from plans.model import Assertion, Json
from workbench.read.code import file_of, key_range
from workbench.read.graph import Graph
from workbench.source.evidence import Sources, is_watched
from workbench.source.pins.base import Missing
from workbench.source.repo import repo_name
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


def claims_citing(graph: Graph, path: str) -> list[tuple[Assertion, Json]]:
    """Return the live claims whose pinned text is or was in a file, each with that evidence."""
    by_file, sources = _claims_by_file(graph), graph.staleness.sources
    key, root = code_key(repo_name(graph.session), path), graph.session.workspace.root
    arrivals = graph.moves.arrivals(*key_range(key))
    # Code may have come here from a file that is gone, or that a key has moved from.
    former = {code_place(old)[0] for old, new in arrivals.items() if file_of(new) == key}
    former.update(one for one in by_file if one and not os.path.exists(f"{root}/{one}"))
    claim_keys = {
        claim_key
        for one in (path, "", *former)
        for listed in by_file.get(one, {}).values()
        for claim_key in listed
    }

    def is_here(item: Json) -> bool:
        try:
            pinned_in = sources.pinned(item).place.path
        except Missing:
            return False
        if pinned_in != path and pinned_in in former and (now := sources.check(item).place):
            return now.path == path
        return pinned_in == path

    rows = graph.memory.live(graph.as_of).among(Assertion, "claim_key", sorted(claim_keys))
    pins = [(row, item) for row in rows for item in filter(is_watched, row.evidence)]
    sources.check_all(item for _, item in pins if item["pin"].get("path") in former)
    return [(row, item) for row, item in pins if is_here(item)]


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

"""Findings that a person dismissed. Each stays away until the facts behind it change.

A dismissal is an entity in memory, so it is reviewed, shared and undone like any other.
"""

from collections.abc import Sequence

from plans.approved import DISMISSAL_PREFIX
from plans.model import Json, digest, to_json
from workbench.quality.finding import Finding
from workbench.read.graph import Graph
from workbench.source.evidence import Sources, is_watched


def dismissal_op(graph: Graph, finding: Finding, reason: str) -> Json:
    properties = {
        "finding_id": finding.id,
        "kind": finding.kind,
        "facts": _checksum(graph, finding),
    }
    return {
        "op": "upsert_entity",
        "subject": dismissal_key(finding),
        "title": f"Dismissed: {finding.summary}",
        "summary": reason,
        "properties": properties,
    }


def dismissed_ids(graph: Graph, findings: Sequence[Finding]) -> set[str]:
    by_key = {dismissal_key(finding): finding for finding in findings}
    stored = graph.keys_between(DISMISSAL_PREFIX, f"{DISMISSAL_PREFIX}~")
    return {
        by_key[entity.key].id
        for entity in graph.state.entities([key for key in stored if key in by_key])
        if "properties.facts" in entity.approved
        and entity.properties["facts"] == _checksum(graph, by_key[entity.key])
    }


def dismissal_key(finding: Finding) -> str:
    return DISMISSAL_PREFIX + finding.id.removeprefix("finding:")


def _checksum(graph: Graph, finding: Finding) -> str:
    """A hash of what the finding is about: its claims and the text they cite, else its entities."""
    sources = graph.staleness.sources
    facts = [
        to_json([row.claim_key, row.content, [_text_now(sources, one) for one in row.evidence]])
        for row in finding.claims
    ] or [to_json([one.key, one.content]) for one in graph.state.entities(finding.entity_keys)]
    return digest("\n".join([finding.severity, *sorted(facts)]), 16)


def _text_now(sources: Sources, item: Json) -> str | None:
    """Return a hash of what the cited text means now, wherever it stands."""
    ref = sources.check(item).ref if is_watched(item) else None
    pin = sources.cite(str(ref)).pin if ref else None
    return pin["hash"] if pin else None

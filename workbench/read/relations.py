"""Facts as they are shown."""

from typing import TYPE_CHECKING, Any

from ontology import keys
from ontology.truth import STRENGTHS, TRUTH_CLASSES
from plans.model import Assertion, Entity, Fact, Json, is_derived, phrase, with_short_pin
from workbench.read.graph import Graph, deciding
from workbench.source.evidence import is_watched

if TYPE_CHECKING:
    from workbench.results.reading import Claim, Relation

_MOST_SOURCES = 20


def rationale_of(entity: Entity) -> str:
    """Return what extractions say of an entity. `ingest` keeps that text by source file."""
    texts = entity.properties.get("rationale")
    return " ".join(map(str, texts.values())) if isinstance(texts, dict) else ""


def display_name(entity: Entity) -> str:
    return entity.name or entity.title or entity.key.partition(":")[2]


def source_refs(*rows: Assertion) -> list[str]:
    return list(dict.fromkeys(item["source_ref"] for row in rows for item in row.evidence))


def place_ref(graph: Graph, entity: Entity) -> list[str]:
    """Where in the checkout a builder found an entity, if one did."""
    if not graph.is_indexed(entity.key):
        return []
    is_code = entity.key.startswith(keys.CODE)
    path = keys.code_place(entity.key)[0] if is_code else entity.properties.get("path")
    line = entity.properties.get("line")
    is_written = is_code or entity.type in ("Document", "Decision")
    if not (path and is_written):
        return []
    return [f"file:{path}#L{line}" if line else f"file:{path}"]


def source_system(row: Assertion) -> str | None:
    system, colon, _ = row.source.partition(":")
    return system if colon else None


def strength(truth: str, confidence: float) -> float:
    return (STRENGTHS.index(TRUTH_CLASSES[truth].strength) + 1) / len(STRENGTHS) * confidence


def fact_fields(graph: Graph, fact: Fact, rows: list[Assertion]) -> dict[str, Any]:
    """Return the fields that every listing of a fact has, given its claims, strongest first."""
    best, stale = rows[0], graph.staleness.of_fact(deciding(rows))
    return {
        "predicate": fact.predicate,
        "from_key": fact.subject,
        "to_key": fact.object,
        "from_": fact.subject,
        "to": fact.object,
        "environment": fact.environment or None,
        "fact": next(filter(None, (row.description for row in deciding(rows))), phrase(fact)),
        "truth": best.truth,
        "score": round(strength(best.truth, best.confidence), 3),
        "claim_key": best.claim_key,
        "valid_until": max(rows, key=lambda row: row.end).valid_until,
        "stale": stale is not None,
        "stale_reason": stale,
        "elsewhere": graph.staleness.elsewhere(deciding(rows)),
        "source_refs": graph.staleness.refs_now(*rows[:_MOST_SOURCES])[:_MOST_SOURCES],
    }


def relation(graph: Graph, fact: Fact, depth: int = 1, full: bool = False) -> "Relation":
    from workbench.results.reading import Relation

    rows = graph.claims(fact)
    best = rows[0]
    return Relation(
        **fact_fields(graph, fact, rows),
        confidence=best.confidence,
        stated_by=best.stated_by,
        approved_by=best.approved_by or None,
        source_system=source_system(best),
        valid_from=min(row.valid_from for row in rows),
        claim_count=len(rows),
        depth=depth,
        claims=[claim_view(graph, row) for row in rows[:_MOST_SOURCES]] if full else None,
    )


def _evidence(graph: Graph, item: Json) -> Json:
    """Add to a pinned item what became of its text."""
    if not is_watched(item):
        return with_short_pin(item)
    now = {"status": graph.staleness.sources.check(item).status}
    now_at = graph.staleness.now_at(item)
    return with_short_pin(item) | now | ({"now_at": now_at} if now_at else {})


def claim_view(graph: Graph, row: Assertion) -> "Claim":
    from workbench.results.reading import Claim

    stale = graph.staleness.of_claim(row)
    return Claim.model_validate(
        row._asdict()
        | {"properties": row.extra, "approved_by": row.approved_by or None}
        | {"evidence": [_evidence(graph, item) for item in row.evidence]}
        | {"stale": stale is not None, "stale_reason": stale, "derived": is_derived(row)}
    )

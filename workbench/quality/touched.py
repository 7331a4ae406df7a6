"""Findings among the rows that one commit touched. The cost follows the plan, not the graph."""

from collections import defaultdict

from ontology.keys import skeleton
from plans.batch import Effects
from plans.model import phrase
from workbench.read.graph import Graph

LOW_CONFIDENCE = 0.5


def findings_around(graph: Graph, effects: Effects) -> dict[str, dict[object, str]]:
    """For each report, its findings: what identifies one, and a summary."""
    keys = {new.key for _, new in effects.entities}
    keys |= {key for _, row in effects.assertions for key in (row.subject, row.object)}
    entities = [
        one for one in graph.state.entities(keys) if not one.retracted and not one.merged_into
    ]

    low: dict[object, str] = {}
    conflicts: dict[object, str] = {}
    for old, row in effects.assertions:
        fact = graph.fact_of(row)
        predicate = graph.session.ontology.predicates.get(row.predicate)
        if fact is None or predicate is None:
            continue
        if min(row.confidence, old.confidence if old else 1) < LOW_CONFIDENCE:
            claims = graph.claims(fact)
            if claims and max(claim.confidence for claim in claims) < LOW_CONFIDENCE:
                low[fact] = f"{phrase(fact)} has low confidence."
        subject, _, target, environment = fact
        if predicate.singleton:
            rivals = graph.state.about(subject, row.predicate, None)
            values = {
                graph.state.canonical(r.object)
                for r in rivals
                if r.live(graph.as_of) and r.environment == environment
            }
            if len(values) > 1:
                conflicts[subject, row.predicate, environment, *sorted(values)] = (
                    f"{subject} has {len(values)} values of {row.predicate}."
                )
        if (
            predicate.contradicts
            and graph.claims(fact)
            and graph.claims((subject, predicate.contradicts, target, environment))
        ):
            conflicts[subject, target, environment] = (
                f"{phrase(fact)} contradicts {predicate.contradicts}."
            )

    orphans: dict[object, str] = {
        one.key: f"{one.key} has no live fact."
        for one in entities
        if one.type != "Activity"
        and not any(graph.facts(end, [one.key], 20) for end in ("subject", "object"))
    }

    groups = defaultdict(list)
    for key in graph.memory.spelled_like([one.key for one in entities]):
        groups[skeleton(key)].append(key)
    duplicates: dict[object, str] = {
        tuple(group): f"{' and '.join(group)} differ only in spelling."
        for group in groups.values()
        if len(group) > 1
    }
    return {
        "duplicate_candidates": duplicates,
        "conflicting_claims": conflicts,
        "orphan_entities": orphans,
        "low_confidence": low,
    }

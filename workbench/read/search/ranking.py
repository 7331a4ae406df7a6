"""Rank candidates by relevance, then by trust and by nearness to the scope."""

from collections import defaultdict
from collections.abc import Sequence

from ontology.predicates import PLACE_PREDICATES
from ontology.truth import EVENT_TRUTH
from plans.approved import RULE_PREFIXES
from plans.model import Assertion, Fact
from plans.times import days_between
from workbench.read.graph import Graph, Precedence, Tie, deciding, precedence
from workbench.read.relations import strength
from workbench.read.search.hit import WEAK, Hit
from workbench.read.search.selection import Selection

WEIGHTS = {
    "strength": 0.35,
    "scope": 0.25,
    "recency": 0.15,
    "corroboration": 0.1,
    "freshness": 0.15,
}
_FACTOR_SHARE = 0.2  # the share of its relevance that a match can lose by those
_HALF_LIFE_DAYS = 180
_RRF_K = 60
_MOST_FACTS, _MOST_ROUNDS = 10, 5


def fuse(rankings: Sequence[Sequence[Hit]]) -> dict[str, float]:
    """Reciprocal rank fusion, scaled so that coming first in all is 1."""
    fused: dict[str, float] = defaultdict(float)
    for ranking in rankings:
        for place, hit in enumerate(ranking, 1):
            fused[hit.key] += (_RRF_K + 1) / (_RRF_K + place) / len(rankings)
    return fused


def rank(selection: Selection, hits: list[Hit], wanted: int, is_matched: bool) -> list[Hit]:
    def order(hit: Hit) -> tuple[bool, Precedence, float, str]:
        standing = sum(WEIGHTS[name] * value for name, value in hit.factors.items())
        hit.score = (
            hit.relevance * (1 - _FACTOR_SHARE + _FACTOR_SHARE * standing)
            if is_matched
            else standing
        )
        return not hit.is_exact, hit.precedence, -hit.score, hit.key

    for hit in hits:
        hit.factors = _factors(selection, hit)
        if selection.places or hit.match >= WEAK:
            hit.precedence = _precedence(selection, hit.key)
    hits, checked = sorted(hits, key=order), set()
    # Staleness reads files, and only lowers a score. So it is found for those that would be shown.
    for _ in range(_MOST_ROUNDS):
        if not (new := [hit for hit in hits[:wanted] if hit.key not in checked]):
            break
        for hit in new:
            check_staleness(selection, hit)
            checked.add(hit.key)
        if any(hit.stale for hit in new):
            hits.sort(key=order)
    return hits


def _precedence(selection: Selection, key: str) -> Precedence:
    """Return a hit's precedence in a view of rules or owners. Other reads go by the score alone."""
    graph = selection.graph
    if selection.lists_rules and graph.settled_places(key):
        ranks = (graph.place_precedence(key, fact) for fact in selection.facts_of(key))
        return min(ranks, default=Precedence.UNREVIEWED)
    if selection.lists_owners and any(tie.approved_by for tie in selection.ties[key]):
        return Precedence.APPROVED
    return Precedence.UNREVIEWED


def _factors(selection: Selection, hit: Hit) -> dict[str, float]:
    rows: Sequence[Tie | Assertion] = selection.ties[hit.key] or hit.claims
    sources: dict[Sequence[str], set[str]] = defaultdict(set)
    for row in rows:
        sources[row.subject, row.predicate, row.object].add(row.claim_key)
    times = [row.valid_from if row.truth == EVENT_TRUTH else row.observed_at for row in rows]
    # Whole days, so that what was written in one sitting is not ordered by the second.
    age = max(int(days_between(max(times), selection.graph.as_of)), 0) if rows else 0
    return {
        "strength": max((strength(row.truth, row.confidence) for row in rows), default=0.5),
        "scope": selection.overlaps.get(hit.key, 1.0),
        "recency": 0.5 ** (age / _HALF_LIFE_DAYS),
        "corroboration": 1 - 1 / max(map(len, sources.values()), default=1),
        "freshness": 1.0,
    }


def facts_of(selection: Selection, hit: Hit) -> list[Fact]:
    """Return the facts that put a hit in the reply."""
    matched = filter(None, map(selection.graph.fact_of, hit.claims[:1]))
    admitting = selection.facts_of(hit.key)
    return list(
        dict.fromkeys([*admitting, *matched] if selection.places else [*matched, *admitting])
    )


def is_settled(graph: Graph, key: str) -> bool:
    """Whether it is a decision or policy that a person approved, or that a record states."""
    entity = graph.state.entity(key) if key.startswith(RULE_PREFIXES) else None
    return bool(entity and (entity.approved or graph.settled_places(key)))


def deciding_facts(selection: Selection, hit: Hit) -> list[Fact]:
    """Return the facts that give a hit its text and staleness. For a settled rule, only its places do."""
    facts = facts_of(selection, hit)
    if not is_settled(selection.graph, hit.key):
        return facts
    if settled := selection.graph.settled_places(hit.key):
        return [fact for fact in facts if fact in settled] or sorted(settled)
    return [
        fact for fact in facts if fact.subject == hit.key and fact.predicate in PLACE_PREDICATES
    ]


def matched_claims(graph: Graph, hit: Hit) -> list[Assertion]:
    """Return the claims that matched, each replaced by one of higher precedence if there is any."""
    found = []
    for row in hit.claims:
        stated = graph.claims(graph.fact_of(row) or row.fact)
        found.append(min([row, *stated], key=precedence))
    return found


def check_staleness(selection: Selection, hit: Hit) -> None:
    graph, facts = selection.graph, deciding_facts(selection, hit)[:_MOST_FACTS]
    rows = [row for fact in facts for row in deciding(graph.claims(fact))]
    hit.stale = graph.staleness.of_fact(rows) if rows else None
    hit.elsewhere = graph.staleness.elsewhere(rows)
    hit.factors["freshness"] = 0.0 if hit.stale else 1.0

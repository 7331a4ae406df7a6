"""Facts that cannot both be true: two values of a singleton, or a predicate and its opposite.

The report also lists the clashes between clones.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from ontology.truth import TRUTH_CLASSES
from plans.model import Assertion, Fact, phrase
from plans.times import FOREVER
from workbench.quality.clashes import clash_findings
from workbench.quality.finding import Finding, Options, fact_op
from workbench.read.graph import Graph


def scan(graph: Graph, options: Options) -> Iterator[Finding]:
    predicates = graph.session.ontology.predicates.values()
    names = [row.name for row in predicates if row.singleton or row.contradicts]
    families: dict[tuple[str, ...], set[Fact]] = defaultdict(set)
    for row in graph.memory.unended(graph.as_of).among(Fact, "predicate", names):
        if fact := graph.fact_of(row):
            families[_family(graph, fact)].add(fact)
    yield from _conflicts(graph, (min(facts) for facts in families.values() if len(facts) > 1))
    yield from clash_findings(graph.memory)


def among(graph: Graph, keys: Collection[str], claims: Collection[Assertion]) -> Iterator[Finding]:
    return _conflicts(graph, filter(None, map(graph.fact_of, claims)))


def _family(graph: Graph, fact: Fact) -> tuple[str, ...]:
    subject, name, target, environment = fact
    predicate = graph.session.ontology.predicates.get(name)
    if predicate and predicate.contradicts:
        return subject, environment, target, *sorted((name, predicate.contradicts))
    return (subject, environment, "", name) if predicate and predicate.singleton else ()


def _conflicts(graph: Graph, facts: Iterable[Fact]) -> Iterator[Finding]:
    families = {_family(graph, fact) for fact in facts} - {()}
    for subject, environment, target, *names in families:
        sides: dict[Fact, list[Assertion]] = defaultdict(list)
        rows = (row for name in names for row in graph.state.about(subject, name, target or None))
        for row in rows:
            if (
                row.environment == environment
                and row.overlaps(graph.as_of, FOREVER)
                and (fact := graph.fact_of(row))
            ):
                sides[fact].append(row)
        clashing = {fact: sides[fact] for fact in sorted(_overlapping(sides))}
        if clashing:
            yield _finding(graph, clashing, are_opposites=bool(target))


def _overlapping(sides: dict[Fact, list[Assertion]]) -> set[Fact]:
    """The facts with a window that overlaps one of another fact.

    Every window reaches past the present, so no overlap is one that was settled long ago.
    """
    found: set[Fact] = set()
    # Of the windows that start earlier, one that reaches furthest overlaps the next if any does.
    reach, holder = "", None
    windows = ((row.valid_from, row.end, fact) for fact, rows in sides.items() for row in rows)
    for start, end, fact in sorted(windows):
        if holder and holder != fact and start < reach:
            found |= {holder, fact}
        if end > reach:
            reach, holder = end, fact
    return found


def _finding(graph: Graph, sides: dict[Fact, list[Assertion]], are_opposites: bool) -> Finding:
    def start(fact: Fact) -> str:
        return min(row.valid_from for row in sides[fact])

    def standing(fact: Fact) -> tuple[tuple[int, bool], str]:
        return max(TRUTH_CLASSES[row.truth].rank for row in sides[fact]), start(fact)

    *losers, winner = sorted(sides, key=standing)
    *earlier, latest = sorted(sides, key=start)
    if are_opposites or start(earlier[-1]) == start(latest):
        classification = "contradiction"
    elif any(row.valid_until for rows in sides.values() for row in rows):
        classification = "overlap"
    else:
        classification = "pending_supersession"

    reason = f"It conflicts with {phrase(winner)}."
    ops = [
        fact_op("end_relation_validity", fact, valid_until=start(winner), reason=reason)
        if start(fact) < start(winner)
        else fact_op("retract_claim", fact, reason=reason)
        for fact in losers
    ]
    action = (
        f"The payload keeps the stronger or later one, {phrase(winner)}. Check that it is right."
    )
    if standing(losers[-1]) == standing(winner):
        ops = []
        action = "They are as strong and as old as each other. Find out which holds, and retract the rest."
    return Finding(
        "conflicting-claim",
        tuple(map(phrase, sides)),
        "error" if classification == "contradiction" else "warning",
        f"These cannot all hold: {'; '.join(map(phrase, sides))}.",
        action,
        list(dict.fromkeys(key for fact in sides for key in fact.ends)),
        [row for rows in sides.values() for row in rows],
        ops,
        classification,
    )

"""Offer the rules of instruction files, such as AGENTS.md, as candidates for a context pack."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from workbench.read.context import notes
from workbench.read.context.gathering import Candidate
from workbench.read.graph import Graph
from workbench.read.search.query import Query
from workbench.source.instructions import Rule, rules_for
from workbench.store import matching_tokens
from workbench.store.words import words

# The worth of governing some paths or all, to which a match with the task adds up to 1.
_NARROW, _EVERYWHERE = 0.5, 0.2
# The top file may have hundreds of rules. Past the best few, only a strong match is offered.
_MOST_GENERAL, _GENERAL_DECAY = 8, 0.85
_USUAL_LENGTH = 150
_SHORT_TASK = 5  # terms; a longer task shares one word with a description by chance


def candidates(graph: Graph, query: Query, paths: Sequence[str]) -> Iterator[Candidate]:
    """Yield a candidate for each rule that governs one of the paths, or the whole checkout."""
    root, stems = graph.session.workspace.root, set(query.weights)
    rules = _requested(rules_for(root, paths, on_request=True, problems=graph.warnings), stems)
    shared = _shared_stems([f"{rule.on_request} {rule.statement}" for rule in rules], stems)
    counts = Counter(stem for some in shared for stem in some)
    # A word says little if many of the rules have it, or if the rule is long.
    strengths = [
        sum(counts[stem] ** -0.5 for stem in some) / max(len(rule.text) / _USUAL_LENGTH, 1) ** 0.5
        for rule, some in zip(rules, shared, strict=True)
    ]
    general = 0  # how many rules for the whole checkout came before
    ranked = sorted(zip(rules, strengths, strict=True), key=lambda pair: -pair[1])
    for place, (rule, strength) in enumerate(ranked):
        match = strength / (strength + 2)
        if rule.scope != ".":
            worth = (_NARROW + match) * (1 - 0.1 * place / len(rules))  # equals keep their order
        else:
            is_offered = general < _MOST_GENERAL or strength >= 1
            worth = (_EVERYWHERE + match) * _GENERAL_DECAY**general if is_offered else 0
            general += 1
        yield Candidate("policy", rule.source, worth, partial(notes.of_rule, rule))


def _requested(rules: list[Rule], stems: set[str]) -> list[Rule]:
    """Drop the rules that apply on request, unless their description fits the task."""
    descriptions = list({rule.on_request for rule in rules if rule.on_request})
    needed = 1 if len(stems) <= _SHORT_TASK else 2
    shared = dict(zip(descriptions, _shared_stems(descriptions, stems), strict=True))
    return [rule for rule in rules if not rule.on_request or len(shared[rule.on_request]) >= needed]


def _shared_stems(texts: list[str], stems: set[str]) -> list[set[str]]:
    if not texts:
        return []
    return [set(found) for found in matching_tokens.positions(list(map(words, texts)), stems)]

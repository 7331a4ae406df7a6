"""Offer the rules of instruction files, such as AGENTS.md, as candidates for a context pack."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from workbench.read.common_words import SMALL_TALK
from workbench.read.context import notes
from workbench.read.context.gathering import Candidate, Tier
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
_SHORT_TASK = 5  # terms; a longer task shares one word with a rule by chance


def candidates(graph: Graph, query: Query, paths: Sequence[str]) -> Iterator[Candidate]:
    """Yield a candidate for each rule that governs one of the paths, or the whole checkout."""
    (small_talk,) = matching_tokens.stems([" ".join(SMALL_TALK)])
    stems = query.weights.keys() - small_talk
    needed = 1 if len(stems) <= _SHORT_TASK else 2
    governing = rules_for(
        graph.session.workspace.root, paths, on_request=True, problems=graph.warnings
    )
    rules = _requested(governing, stems, needed)
    shared = _shared_stems([f"{rule.on_request} {rule.statement}" for rule in rules], stems)
    counts = Counter(stem for some in shared for stem in some)
    # A word says little if many of the rules have it, or if the rule is long.
    strengths = [
        sum(counts[stem] ** -0.5 for stem in some) / max(len(rule.text) / _USUAL_LENGTH, 1) ** 0.5
        for rule, some in zip(rules, shared, strict=True)
    ]
    general = 0  # how many rules for the whole checkout came before
    ranked = sorted(zip(strengths, rules, shared, strict=True), key=lambda row: -row[0])
    for place, (strength, rule, some) in enumerate(ranked):
        match = strength / (strength + 2)
        if rule.scope != ".":
            worth = (_NARROW + match) * (1 - 0.1 * place / len(rules))  # equals keep their order
        else:
            is_offered = general < _MOST_GENERAL or strength >= 1
            worth = (_EVERYWHERE + match) * _GENERAL_DECAY**general if is_offered else 0
            general += 1
        bears = rule.scope != "." or rule.on_request or len(some) >= needed
        tier = Tier.MAIN if bears else Tier.BACKGROUND
        yield Candidate("policy", rule.source, worth, partial(notes.of_rule, rule), tier=tier)


def _requested(rules: list[Rule], stems: set[str], needed: int) -> list[Rule]:
    """Drop the rules that apply on request, unless their description fits the task."""
    descriptions = list({rule.on_request for rule in rules if rule.on_request})
    shared = dict(zip(descriptions, _shared_stems(descriptions, stems), strict=True))
    return [rule for rule in rules if not rule.on_request or len(shared[rule.on_request]) >= needed]


def _shared_stems(texts: list[str], stems: set[str]) -> list[set[str]]:
    if not texts:
        return []
    return [set(found) for found in matching_tokens.positions(list(map(words, texts)), stems)]

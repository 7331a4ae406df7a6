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
_MOST_UNRELATED = 8  # rules for the whole checkout that share no word with the task
_SHORT_TASK = 5  # terms; a longer task shares one word with a description by chance


def candidates(graph: Graph, query: Query, paths: Sequence[str]) -> Iterator[Candidate]:
    """Yield a candidate for each rule that governs one of the paths, or the whole checkout."""
    root, stems = graph.session.workspace.root, set(query.weights)
    rules = _requested(rules_for(root, paths, on_request=True, problems=graph.warnings), stems)
    shared = _shared_stems([f"{rule.on_request} {rule.statement}" for rule in rules], stems)
    counts = Counter(stem for some in shared for stem in some)
    unrelated = 0
    for place, (rule, some) in enumerate(zip(rules, shared, strict=True)):
        # A word that many of the rules have says little about any one.
        strength = sum(counts[stem] ** -0.5 for stem in some)
        worth = (_EVERYWHERE if rule.scope == "." else _NARROW) + strength / (strength + 2)
        worth *= 1 - 0.1 * place / len(rules)  # among equals, the nearest file and its order
        if rule.scope == "." and not some:
            unrelated += 1
            if unrelated > _MOST_UNRELATED:
                worth = 0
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

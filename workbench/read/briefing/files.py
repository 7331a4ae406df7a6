"""What to remind an agent of when it reads or edits some files."""

from collections.abc import Iterator, Sequence

from ontology import keys
from plans.model import Assertion, Fact
from workbench.read.briefing.reminders import KINDS, Topic
from workbench.read.graph import Graph
from workbench.read.knowledge import attached
from workbench.read.search.places import code_chain
from workbench.source.repo import repo_name


def topics_of_files(
    graph: Graph, paths: Sequence[str], citing: Sequence[Assertion]
) -> Iterator[Topic]:
    """Yield the knowledge on some files, the nearest first.

    Args:
        graph: The graph now.
        paths: The files, from the root.
        citing: The claims whose evidence is in a file that was read. After an edit, those that
            it made stale are named apart.
    """
    targets = [keys.code_key(repo_name(graph.session), path) for path in paths]
    yield from topics_of_code(graph, targets)
    yield from _ends_of(graph, sorted(filter(None, map(graph.fact_of, citing))))
    # A rule for a service or a repository holds in each of its files. Their bugs and decisions
    # are mostly about something else, and wait for a prompt that bears on them.
    levels = (level for key in targets for level in code_chain(graph, key) if level.is_wider)
    wider = {key for level in levels for key in level.keys}
    rules = graph.facts("object", wider, predicates=("POLICY_APPLIES_TO",))
    ranked = sorted(rules, key=lambda fact: (graph.place_precedence(fact.subject, fact), fact))
    yield from _ends_of(graph, ranked)


def topics_of_code(graph: Graph, targets: Sequence[str]) -> Iterator[Topic]:
    """Yield the knowledge on some code keys, on what they hold and on what holds them."""
    for entity, fact, _ in attached(graph, targets):
        if entity.type in KINDS:
            yield Topic(entity, [fact])


def _ends_of(graph: Graph, facts: Sequence[Fact]) -> Iterator[Topic]:
    graph.state.load(key for fact in facts for key in fact.ends)
    for fact in facts:
        for entity in graph.state.entities(fact.ends):
            if entity.type in KINDS and graph.stands(entity):
                yield Topic(entity, [fact])

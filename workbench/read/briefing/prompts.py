"""What bears on a prompt. Nobody asked for it, so in doubt there is nothing."""

import re
from collections.abc import Iterator
from itertools import islice

from ontology.predicates import PLACE_PREDICATES
from workbench.read.briefing.reminders import KINDS, Topic
from workbench.read.common_words import ROUTINE, SMALL_TALK
from workbench.read.graph import Graph
from workbench.read.knowledge import gist
from workbench.read.search import relevance
from workbench.read.search.hit import Hit, Hits
from workbench.read.search.query import Query
from workbench.read.search.recall import Recall
from workbench.read.search.selection import Selection
from workbench.store import matching_tokens
from workbench.store.words import words

_MOST_WORDS, _CANDIDATES, _MOST_PLACES = 200, 40, 10
_FEWEST_SHARED = 2
_OF_PROMPT, _OF_GIST = 0.6, 0.4
_OF_BEST = 0.6  # a match that scores less than this share of the best one is left out


def topics_of_prompt(graph: Graph, prompt: str) -> Iterator[Topic]:
    """Yield the decisions, rules and bugs that share much of their wording with a prompt."""
    typed = (word[0] for word in re.finditer(r"\w{1,80}", prompt))
    telling = (word for word in typed if word.casefold() not in SMALL_TALK)
    if not (text := " ".join(islice(telling, _MOST_WORDS))):
        return
    query = Query(graph, text, corrects_spelling=False)
    if sum(map(bool, query.rows.values())) < _FEWEST_SHARED:
        return
    hits = _bearing(graph, query, _candidates(graph, query))
    best = max((hit.text for hit in hits), default=0)
    for hit in sorted(
        hits, key=lambda hit: (not graph.settled_places(hit.key), -hit.text, hit.key)
    ):
        if hit.text >= _OF_BEST * best or graph.settled_places(hit.key):
            yield _topic(graph, hit.key)


def _candidates(graph: Graph, query: Query) -> list[Hit]:
    # The index has weighed the words, and of what is wanted it holds only decision records.
    has_records = bool(graph.index and graph.index.of_type("decision").column("key", 1))
    query.indexes = [
        index
        for index in query.indexes
        if index.side is graph.memory or (has_records and index.table == "entities")
    ]
    selection, hits = Selection(graph, KINDS), Hits()
    recall = Recall(selection, query, hits, _CANDIDATES)
    recall.run()
    recall.add_claims()
    relevance.score(selection, query, hits.values())
    return [hit for hit in hits.values() if len(hit.stems) >= _FEWEST_SHARED]


def _bearing(graph: Graph, query: Query, hits: list[Hit]) -> list[Hit]:
    """Keep the hits whose gist has most of the prompt's words, or much of which is in the prompt.

    Only the gist counts, since a long description shares a few words with any prompt.
    """
    entities = {entity.key: entity for entity in graph.state.entities([hit.key for hit in hits])}
    gists = [gist(entities[hit.key], *(row.description for row in hit.claims)) for hit in hits]
    whole = sum(map(query.idf, query.weights))
    routine_terms, *gist_terms = matching_tokens.terms([ROUTINE, *map(words, gists)])
    routine = {term.stem for term in routine_terms}
    kept = []
    other_forms = query.other_forms([(one, one) for one in gists])
    for hit, terms, forms in zip(hits, gist_terms, other_forms, strict=True):
        stems = {term.stem for term in terms if term.word not in SMALL_TALK}
        shared = (stems & query.weights.keys()) | forms.keys()
        if shared <= routine and entities[hit.key].type == "BugPattern":
            continue
        is_asked_for = sum(map(query.idf, shared)) >= _OF_PROMPT * whole
        is_mentioned = len(shared) >= _OF_GIST * len(stems)
        if len(shared) >= _FEWEST_SHARED and (is_asked_for or is_mentioned):
            kept.append(hit)
    return kept


def _topic(graph: Graph, key: str) -> Topic:
    """Return an entity with its places. A settled rule has only those that are settled."""
    (entity,) = graph.state.entities([key])
    settled = graph.settled_places(key)
    places = settled or graph.facts(
        "subject", [key], _MOST_PLACES, (*PLACE_PREDICATES, "REPRODUCES")
    )
    ranked = sorted(places, key=lambda fact: (graph.place_precedence(key, fact), fact))
    return Topic(entity, ranked[:_MOST_PLACES])

"""What bears on a prompt. Nobody asked for it, so in doubt there is nothing."""

import re
from collections.abc import Iterator
from itertools import islice

from ontology.predicates import PLACE_PREDICATES
from workbench.read.briefing.reminders import KINDS, Topic
from workbench.read.graph import Graph
from workbench.read.knowledge import gist
from workbench.read.search import relevance
from workbench.read.search.hit import Hit, Hits
from workbench.read.search.query import STOP_WORDS, Query
from workbench.read.search.recall import Recall
from workbench.read.search.selection import Selection
from workbench.store import matching_tokens
from workbench.store.words import words

# The words with which people steer an agent. They say nothing of what the work is about.
_SMALL_TALK = STOP_WORDS.union(
    """
    about actually add after again ahead all also any anything back bad because before better both
    bug change changes check code continue d didn doesn doing don done each else everything explain
    file files fine first fix get give go going good got great hello help here hey hi hmm instead
    isn issue just keep know last let lets like little ll look looks m make many maybe mean more
    much need needs never new next nice no not nothing now off ok okay one only other out over
    perfect problem re really right run same see seems show some something sorry sounds start
    still stop sure t take tell thank thanks thing things think too try up us use used using ve very
    wait want way well while without work working works wrong yeah yes yet your
    """.split()  # noqa: SIM905
)
_MOST_WORDS, _CANDIDATES, _MOST_PLACES = 200, 40, 10
_FEWEST_SHARED = 2
_OF_PROMPT, _OF_GIST = 0.6, 0.4
_OF_BEST = 0.6  # a match that scores less than this share of the best one is left out


def topics_of_prompt(graph: Graph, prompt: str) -> Iterator[Topic]:
    """Yield the decisions, rules and bugs that share much of their wording with a prompt."""
    typed = (word[0] for word in re.finditer(r"\w{1,80}", prompt))
    telling = (word for word in typed if word.casefold() not in _SMALL_TALK)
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
    kept = []
    for hit, terms in zip(hits, matching_tokens.terms(list(map(words, gists))), strict=True):
        stems = {term.stem for term in terms if term.word not in _SMALL_TALK}
        shared = stems & query.weights.keys()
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

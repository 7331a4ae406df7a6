"""The live decisions and policies that a new one may repeat or contradict."""

from collections.abc import Iterator

from ontology import keys
from ontology.predicates import PLACE_PREDICATES
from plans.approved import RULE_PREFIXES
from plans.batch import upserted
from plans.model import Entity, Fact
from plans.plan import Work
from workbench.read import knowledge
from workbench.read.graph import Graph
from workbench.read.search.places import own_repos
from workbench.results.plan import SimilarRule

_MOST_NEW, _MOST_EACH, _MOST_PLACES = 20, 3, 20


def similar_rules(graph: Graph, work: Work) -> Iterator[SimilarRule]:
    """For each rule to which a plan gives a new place, those there that read most alike."""
    from rapidfuzz import fuzz, utils

    upserts = {upsert["key"]: upsert for upsert in work.batch.entity_upserts}
    places: dict[str, list[str]] = {}
    descriptions: dict[str, str | None] = {}
    for edge in work.batch.edge_upserts:
        key, is_new = edge["subject"], edge["id"] not in work.pre.before["assertions"]
        if is_new and key.startswith(RULE_PREFIXES) and edge["predicate"] in PLACE_PREDICATES:
            places.setdefault(key, []).append(edge["object"])
            descriptions.setdefault(key, edge.get("description"))
    if len(places) > _MOST_NEW:
        graph.session.warnings.append(f"Only {_MOST_NEW} new rules were compared with live ones.")
    for key in list(places)[:_MOST_NEW]:
        entity = graph.state.entity(key)
        entity = upserted(entity, upserts[key], graph.as_of) if key in upserts else entity
        words = _words(entity, descriptions[key]) if entity else key
        found = []
        for other, fact in _rules_at(graph, places[key][:_MOST_PLACES]):
            best = graph.claims(fact)[0]
            ratio = fuzz.token_set_ratio(
                words, _words(other, best.description), processor=utils.default_process
            )
            if other.key != key:
                found.append(
                    SimilarRule(
                        similar_to=key,
                        key=other.key,
                        summary=knowledge.gist(other, best.description),
                        place=fact.object,
                        approved_by=best.approved_by or None,
                        similarity=round(ratio / 100, 2),
                    )
                )
        yield from sorted(found, key=lambda rule: (-rule.similarity, rule.key))[:_MOST_EACH]


def _words(entity: Entity, fallback: str | None) -> str:
    return knowledge.gist(entity, fallback, width=600)


def _rules_at(graph: Graph, places: list[str]) -> Iterator[tuple[Entity, Fact]]:
    """The rules in force at these places, or at the folders and repository that hold them."""
    code = [key for key in places if key.startswith(keys.CODE)]
    wider = [outer for key in code for outer in knowledge.around(key)]
    inner = [fact.object for _, fact, _ in knowledge.attached(graph, code)] if code else []
    named = [*places, *wider, *inner, *(own_repos(graph) if code else ())]
    facts = graph.facts("object", set(named), predicates=PLACE_PREDICATES)
    first = {
        fact.subject: fact for fact in sorted(facts, key=lambda fact: (fact.object in places, fact))
    }
    for entity in graph.state.entities(list(first)):
        if entity.key.startswith(RULE_PREFIXES) and graph.stands(entity):
            yield entity, first[entity.key]

"""What the team knows about a piece of code: its decisions, policies, earlier bugs and notes."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ontology import keys
from plans.model import Entity, Fact
from plans.text import clip_line
from workbench.read.code import file_of, holds, key_range
from workbench.read.graph import Graph, deciding
from workbench.read.relations import display_name
from workbench.source.paths import folders_of

if TYPE_CHECKING:
    from workbench.results.code import Knowledge

_RULES = ("Decision", "Policy", "Preference")
_TYPES = (
    *_RULES,
    "BugPattern",
    "Fix",
    "Feature",
    "Observation",
    "Document",
    "Concept",
)
_WIDTH = 200
_REACHED = 2  # the distance of what a walk reached; a target is at 0, and what holds it at 1


def around(key: str) -> list[str]:
    """The keys that hold this one: classes, the file and folders, nearest first."""
    path, symbol = keys.code_place(key)
    repo = key.split(":", 2)[1]
    parts = symbol.split(".") if symbol else []
    outer = [
        keys.code_key(repo, path, ".".join(parts[:size])) for size in reversed(range(len(parts)))
    ]
    return outer + [keys.code_key(repo, folder) for folder in folders_of(path)]


def attached(
    graph: Graph,
    targets: Sequence[str],
    reached: Sequence[str] = (),
    *,
    wider: Sequence[str] = (),
    retired: bool = False,
) -> list[tuple[Entity, Fact, str]]:
    """Return the entities linked to some code, each with its fact and code key, closest first.

    But an approved or recorded rule that holds for a target comes before all else, however near.
    `wider` are services and repositories that hold the code, of which only the rules count.
    With `retired`, rules that are no longer in force are listed too, last.
    """
    distance: dict[str, tuple[int, int]] = {}
    for key in targets:
        distance |= dict.fromkeys([key, *_known_within(graph, key)], (0, 0))
    for key in targets:
        for step, outer in enumerate(around(key), 1):
            distance[outer] = min(distance.get(outer, (1, step)), (1, step))
    distance |= dict.fromkeys(wider, (1, len(distance)))
    for step, key in enumerate(reached):
        inner = [] if "#" in key else _known_within(graph, key)
        for one in (key, file_of(key), *inner):
            distance.setdefault(one, (_REACHED, step))

    mentions = {fact for key in targets for fact in _documents_naming(graph, key)}
    distance |= {fact.object: (0, 0) for fact in mentions}
    facts = *_facts(graph, distance), *mentions
    # A key that was merged after a rename stands for its winner.
    distance = {graph.state.canonical(key): far for key, far in distance.items()} | distance
    ties = [
        (key, fact, code)
        for fact in facts
        for key, code in (fact.ends, (fact.object, fact.subject))
        if code in distance and not key.startswith(keys.CODE)
    ]
    graph.state.load(key for key, _, _ in ties)
    found = [
        (entity, fact, code)
        for key, fact, code in ties
        if (entity := graph.state.entity(key))
        and _is_knowledge(graph, entity)
        and (graph.stands(entity) or retired)
        and (code not in wider or entity.type in _RULES)
    ]

    def rank(tie: tuple[Entity, Fact, str]) -> tuple[bool, bool, int, int, int, int, Fact]:
        entity, fact, code = tie
        ring, step = distance[code]
        precedence = graph.place_precedence(entity.key, fact)
        # There may be many mentions, and they must not crowd a folder's policy out.
        return fact in mentions, ring == _REACHED, precedence, ring, _order(entity), step, fact

    first: dict[str, tuple[Entity, Fact, str]] = {}
    for entity, fact, code in sorted(found, key=rank):
        first.setdefault(entity.key, (entity, fact, code))
    return sorted(first.values(), key=lambda tie: not graph.stands(tie[0]))


def _order(entity: Entity) -> int:
    return _TYPES.index(entity.type) if entity.type in _TYPES else len(_TYPES)


def _is_knowledge(graph: Graph, entity: Entity) -> bool:
    kind = graph.session.ontology.types.get(entity.type)
    return not entity.retracted and (
        entity.type in _TYPES or kind is None or kind.category == "custom"
    )


def _known_within(graph: Graph, key: str) -> list[str]:
    """Return the keys inside this one that memory names, even if their code is gone.

    Code that has moved counts where it is now.
    """
    stored = graph.memory.entity_rows.between("key", *key_range(key)).column("key")
    found = [one for one in stored if one not in graph.moves.redirects]
    found += graph.moves.arrivals(*key_range(key)).values()
    if graph.index:
        inside = graph.index.claim_rows.between("object", *key_range(key))
        found += inside.equal(predicate="AFFECTS").column("object")
    return [one for one in found if holds(key, one)]


def _documents_naming(graph: Graph, key: str) -> list[Fact]:
    """Return the references from documents to a target. They may have to change with it."""
    if graph.index is None or not graph.index.of_type("document").column("key", 1):
        return []
    inside = graph.index.claim_rows.between("object", *key_range(key))
    facts = inside.equal(predicate="REFERENCES").starting("subject", "document:").rows(Fact)
    return [fact for fact in facts if holds(key, fact.object)]


def _facts(graph: Graph, of: Iterable[str]) -> set[Fact]:
    graph.state.load(of)
    names = {name for key in of for name in graph.state.names(graph.state.canonical(key))}
    links: list[Fact] = [
        link
        for end in ("subject", "object")
        for link in graph.memory.links(end, names, graph.as_of)
    ]
    if graph.index:
        # Of all that the index says about code, only a decision record's word is knowledge.
        links += graph.index.links("object", names, graph.as_of, predicates=("AFFECTS",))
    return set(filter(None, map(graph.fact_of, links)))


def described(graph: Graph, entity: Entity, fact: Fact, code: str) -> "Knowledge":
    from workbench.results.code import Knowledge

    rows = deciding(graph.claims(fact))
    stale = graph.staleness.of_fact(rows)
    fixes = (
        graph.facts("object", [entity.key], predicates=("RESOLVED",))
        if entity.type == "BugPattern"
        else set()
    )
    return Knowledge(
        key=entity.key,
        type=entity.type,
        summary=gist(entity, *(row.description for row in rows)),
        state=entity.state,
        predicate=fact.predicate,
        attached_to=code,
        truth=rows[0].truth,
        approved_by=rows[0].approved_by or None,
        source_refs=graph.staleness.refs_now(*rows[:3])[:3],
        stale=stale is not None,
        stale_reason=stale,
        elsewhere=graph.staleness.elsewhere(rows),
        fixes=sorted(fix.subject for fix in fixes)[:5],
    )


def gist(entity: Entity, *fallbacks: str | None, width: int = _WIDTH) -> str:
    texts = (entity.summary, entity.title, entity.description, *fallbacks)
    return clip_line(next(filter(None, texts), None) or display_name(entity), width)

"""One entity, and the facts around it."""

from collections.abc import Collection, Sequence

from plans.model import Fact, image
from workbench.read import arguments
from workbench.read.graph import Graph
from workbench.read.relations import display_name, relation
from workbench.results.reading import Entity, GraphNode, Neighborhood

DIRECTION_ENDS = {"out": ("subject",), "in": ("object",), "both": ("subject", "object")}
_DIRECTIONS = {"outgoing": "out", "outbound": "out", "incoming": "in", "inbound": "in"}


def walk(
    graph: Graph, start: Collection[str], depth: int, direction: str, predicates: Collection[str]
) -> list[tuple[int, Fact]]:
    """Facts by their distance from the start, nearest first, and then approved ones first."""
    found: list[tuple[int, Fact]] = []
    facts: set[Fact] = set()
    frontier, seen = set(start), set(start)
    for level in range(1, depth + 1):
        reached = {
            fact
            for end in DIRECTION_ENDS[direction]
            for fact in graph.facts(end, frontier, predicates=predicates)
        } - facts
        facts |= reached
        approved = {
            fact
            for end in DIRECTION_ENDS[direction]
            for fact in graph.approved_facts(end, frontier)
        }
        # An entity's own statements come before the many that may point at it.
        ordered = sorted(reached, key=lambda f: (f.subject not in frontier, f not in approved, f))
        found += [(level, fact) for fact in ordered]
        frontier = {key for fact in reached for key in fact.ends} - seen
        seen |= frontier
    return found


def checked_direction(direction: str) -> str:
    direction = arguments.choice(direction, [*DIRECTION_ENDS, *_DIRECTIONS], "direction")
    return _DIRECTIONS.get(direction, direction)


def neighborhood(
    graph: Graph,
    key: str,
    predicates: Sequence[str],
    depth: int,
    direction: str,
    detail: str,
    limit: int,
    offset: int,
    known_at: str | None,
) -> Neighborhood:
    session = graph.session
    names = [name for text in predicates for name in text.split(",") if name.strip()]
    names = [arguments.choice(name, session.ontology.predicates, "predicate") for name in names]
    direction, depth = checked_direction(direction), arguments.checked_depth(depth)
    detail = arguments.choice(detail, ("summary", "full"), "detail")
    end = arguments.at_least(0, offset, "--offset") + arguments.capped(limit, graph.warnings)
    entity = graph.entity(key)

    found = walk(graph, [entity.key], depth, direction, names)
    nodes = dict.fromkeys([entity.key, *(k for _, fact in found[offset:end] for k in fact.ends)])
    graph.state.load(nodes)
    relations = [
        relation(graph, fact, level, detail == "full") for level, fact in found[offset:end]
    ]
    result = Neighborhood(
        entity_key=entity.key,
        depth=depth,
        direction=direction,
        predicates=names,
        detail=detail,
        as_of=graph.as_of,
        known_at=known_at,
        node_count=len(nodes),
        relation_count=len(relations),
        total=len(found),
        truncated=len(relations) < len(found),
        relations=relations,
        warnings=graph.warnings,
        recommended_next_action=session.command("history", "--entity", entity.key),
    )
    if detail == "full":
        result.nodes = [
            GraphNode(
                key=node.key,
                labels=[node.type],
                properties={**node.properties, **_own(image(node))},
            )
            for node in graph.state.entities(nodes)
        ]
        result.edges = [
            {
                "predicate": one.predicate,
                "from": one.from_key,
                "to": one.to_key,
                "properties": one.model_dump(exclude={"predicate", "from_", "to", "claims"}),
            }
            for one in relations
        ]
    return result


def _own(fields: dict[str, object]) -> dict[str, object]:
    left_out = "key", "type", "properties", "approved"
    return {name: value for name, value in fields.items() if name not in left_out}


def show(graph: Graph, key: str, limit: int) -> Entity:
    limit = arguments.capped(limit, graph.warnings)
    entity = graph.entity(key)
    found = walk(graph, [entity.key], 1, "both", ())
    _, *others = graph.state.names(entity.key)
    losers = [entity, *graph.memory.merged_into([entity.key, *others])]
    return Entity.model_validate(
        entity._asdict()
        | {
            "name": display_name(entity),
            "approved_fields": list(entity.approved),
            "merged_keys": [one for one in others if one not in graph.moves.redirects],
            "merges": [
                {"key": one.key, "into": one.merged_into, "at": one.merged_at}
                for one in losers
                if one.merged_into and one.merged_at
            ],
            "moved_from": [one for one in others if one in graph.moves.redirects],
            "relations": [relation(graph, fact, full=True) for _, fact in found[:limit]],
            "total": len(found),
            "truncated": len(found) > limit,
            "warnings": graph.warnings,
            "recommended_next_action": graph.session.command(
                "neighborhood", "--entity", entity.key
            ),
        }
    )

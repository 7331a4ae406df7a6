"""A view and a scope, as a selection of entities."""

import os
from collections.abc import Iterator, Mapping, Sequence

from ontology import keys
from ontology.predicates import ANY
from ontology.subgraphs import View
from workbench.read.graph import Graph
from workbench.read.search.claim_filter import ClaimFilter
from workbench.read.search.places import Level, Places
from workbench.read.search.selection import Selection


def select(
    graph: Graph,
    view: View,
    chains: Sequence[list[Level]],
    claims: ClaimFilter,
    properties: Mapping[str, str] = {},
    with_retired: bool = False,
) -> Selection:
    predicates = (claims.environment and view.placed_by) or view.predicates
    claims = claims._replace(predicates=() if ANY in predicates else predicates)
    levels = [level for chain in chains for level in _reached(graph, view, chain, claims)]
    if chains and claims.environment and view.reach == "inherited":
        levels.append(Level([f"environment:{claims.environment}"], 0.5))
    places = Places(levels) if chains and view.reach != "walk" else None
    return Selection(
        graph,
        view.items,
        claims,
        places,
        is_view=True,
        properties=properties,
        with_retired=with_retired,
    )


def _reached(graph: Graph, view: View, chain: list[Level], claims: ClaimFilter) -> Iterator[Level]:
    for level in chain:
        if view.reach == "within" and level.is_wider:
            continue
        if view.reach != "nearest":
            yield level
        elif Selection(graph, view.items, claims, Places([level]), is_view=True).pool:
            yield level
            return
        elif level.overlap == 1 and level.with_contents and _has_owner_rule(graph, level.keys[0]):
            # A file's owners are its symbols' too, and nothing is inherited past its rule.
            yield Level([level.keys[0].partition("#")[0]], 1)
            return


def _has_owner_rule(graph: Graph, key: str) -> bool:
    """Whether CODEOWNERS has the last word on a file."""
    from workbench.source.codeowners import read_rules, winning_rules

    root, (path, symbol) = graph.session.workspace.root, keys.code_place(key)
    rules = read_rules(root)
    winners = [] if os.path.isdir(root / path) else winning_rules(rules, path)
    for rule in winners:
        if not (symbol and any(one.owners for one in winners)):
            owners = ", ".join(rule.owners)
            given = f"gives it to {owners}" if owners else "leaves it with no owner"
            graph.warnings.append(
                f"The index has no owner for {path}. {rules.path}:{rule.line} {given}."
            )
    return bool(winners)

"""The vocabulary, as agents look it up."""

import re
from collections.abc import Iterable
from typing import Any

from ontology.entity_types import EntityType
from ontology.predicates import Predicate
from ontology.subgraphs import View
from ontology.truth import AUTHORITIES, TRUTH_CLASSES
from ontology.vocabulary import Ontology
from plans.model import Json
from plans.ops import OPS
from workbench.commands import COMMANDS
from workbench.read import arguments, templates
from workbench.results.status import Catalog, Subgraph


def catalog(ontology: Ontology, subgraph: str | None, task: str | None, profile: str) -> Catalog:
    profile = arguments.choice(profile, ("full", "read", "write"), "profile")
    names = list(ontology.subgraphs)
    if subgraph is not None:
        names = [arguments.choice(subgraph, names, "subgraph")]
    if task:
        names.sort(key=lambda name: -_relevance(ontology, name, task))
    types, predicates = _vocabulary(ontology, names)
    views = [
        _view(view) for name in names for view in ontology.views.values() if view.subgraph == name
    ]
    ops = {} if profile == "read" else OPS
    rows: tuple[Any, ...] = (
        *TRUTH_CLASSES.values(),
        *AUTHORITIES.values(),
        *(ontology.subgraphs[name] for name in names),
    )
    return Catalog(
        profile=profile,
        entity_types=types,
        predicates=predicates,
        truth_classes=list(TRUTH_CLASSES),
        source_authorities=list(AUTHORITIES),
        mutation_operations=list(ops),
        operation_risks={name: op.risk for name, op in ops.items()},
        subgraphs=names,
        views=[] if profile == "write" else views,
        templates=[] if profile == "read" else templates.kinds(),
        commands=list(COMMANDS),
        descriptions={row.name: row.description for row in rows}
        | {name: op.__doc__ or "" for name, op in ops.items()},
        recommended_next_action=f"graph describe {names[0]} --examples",
    )


def describe(ontology: Ontology, subgraph: str, view: str | None, examples: bool) -> Subgraph:
    name = arguments.choice(subgraph, ontology.subgraphs, "subgraph")
    views = {one.name: one for one in ontology.views.values() if one.subgraph == name}
    if view is not None:
        view = arguments.choice(view.removeprefix(f"{name}."), views, f"view of {name} named")
        views = {view: views[view]}
    types, predicates = _vocabulary(ontology, [name])
    own = {row["name"] for row in predicates}
    fitting = [
        kind
        for kind in templates.kinds()
        for op in templates.template(kind)["operations"]
        if op.get("predicate", "TOUCHED" if op["op"] == "append_event" else None) in own
    ]
    return Subgraph(
        name=name,
        description=ontology.subgraphs[name].description,
        entity_types=types,
        predicates=predicates,
        views=[_view(one) for one in views.values()],
        examples=[templates.template(kind) for kind in dict.fromkeys(fitting)] if examples else [],
        recommended_next_action=f"graph mutation-template --kind {fitting[0]}"
        if fitting
        else "graph schema",
    )


def _relevance(ontology: Ontology, name: str, task: str) -> int:
    def stems(text: str) -> set[str]:
        return {word.removesuffix("s")[:5] for word in re.findall("[a-z]{3,}", text.lower())}

    row = ontology.subgraphs[name]
    words = stems(" ".join((name, row.description, *row.entity_types))) - {"the", "and", "that"}
    return len(words & stems(task))


def _vocabulary(ontology: Ontology, subgraphs: Iterable[str]) -> tuple[list[Json], list[Json]]:
    types: set[str] = set()
    predicates: set[str] = set()
    for name in subgraphs:
        types |= ontology.expand(ontology.subgraphs[name].entity_types)
        for row in ontology.predicates_in(name):
            predicates.add(row.name)
            if row.category == "custom":
                types |= {*row.subjects, *row.objects}
    return (
        [_type(row) for row in ontology.types.values() if row.name in types],
        [_predicate(row) for row in ontology.predicates.values() if row.name in predicates],
    )


def _type(row: EntityType) -> Json:
    return {
        "label": row.name,
        "key_prefix": row.prefix,
        "key_shape": f"{row.prefix}:{row.body}",
        "identity_policy": row.identity,
        "category": row.category,
        "scope": row.scope,
        "freshness_ttl_hours": row.fresh_days * 24,
        "lifecycle": {state: list(targets) for state, targets in row.lifecycle.items()},
        "description": row.description,
        "properties_schema": row.properties_schema,
    }


def _predicate(row: Predicate) -> Json:
    return {
        "name": row.name,
        "category": row.category,
        "subgraph": row.subgraph,
        "allowed_pairs": [[one, other] for one in row.subjects for other in row.objects],
        "singleton": row.singleton,
        "properties_schema": row.properties_schema,
        "description": row.description,
    }


def _view(row: View) -> Json:
    return {
        "name": row.name,
        "subgraph": row.subgraph,
        "predicates": list(row.reads),
        "item_types": list(row.items),
        "needs": row.needs or None,
        "description": row.description,
    }

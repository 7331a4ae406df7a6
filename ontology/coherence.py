"""Where the tables disagree with each other. It runs whenever a vocabulary is put together."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ontology.entity_types import EntityType
from ontology.predicates import ANY, SCOPE, Predicate
from ontology.records import RECORD_TYPES
from ontology.subgraphs import Subgraph, View
from ontology.truth import DEFAULT_TRUTH, EVENT_TRUTH, STRENGTHS, TRUTH_CLASSES


class Disagreement(NamedTuple):
    row: str
    message: str


class IncoherentOntology(Exception):
    def __init__(self, faults: list[Disagreement]) -> None:
        super().__init__("; ".join(f"{row}: {message}" for row, message in faults))
        self.faults = faults


def disagreements(
    types: Sequence[EntityType],
    predicates: Sequence[Predicate],
    subgraphs: Sequence[Subgraph],
    views: Sequence[View],
) -> Iterator[Disagreement]:
    type_names = {row.name for row in types} | {ANY, SCOPE}
    predicate_names = {row.name for row in predicates} | {ANY}
    subgraph_names = {row.name for row in subgraphs}

    for table in (types, predicates, subgraphs, views):
        yield from _repeats("name", [(row.name, row.name) for row in table])
        for row in table:
            if not row.description.strip():
                yield Disagreement(row.name, "it has no description")
    yield from _repeats("prefix", [(row.name, row.prefix) for row in types])

    for kind in types:
        yield from _spelled(kind.name, kind.name, "[A-Z][A-Za-z0-9]*", "in CamelCase")
        yield from _spelled(kind.name, kind.prefix, "[a-z][a-z0-9_]*", "in snake_case")
        for state, targets in kind.lifecycle.items():
            yield from _spelled(kind.name, state, "[a-z][a-z0-9_]*", "in snake_case")
            yield from _unknown(kind.name, "state", targets, set(kind.lifecycle))

    opposites = {row.name: row.contradicts for row in predicates}
    for link in predicates:
        yield from _spelled(link.name, link.name, "[A-Z][A-Z0-9_]*", "in UPPER_CASE")
        yield from _unknown(link.name, "type", link.subjects + link.objects, type_names)
        yield from _unknown(link.name, "subgraph", [link.subgraph], subgraph_names)
        if not link.subjects or not link.objects:
            yield Disagreement(link.name, "it needs a subject type and an object type")
        if link.contradicts and opposites.get(link.contradicts) != link.name:
            yield Disagreement(link.name, f"{link.contradicts} does not contradict it in return")

    for subgraph in subgraphs:
        yield from _unknown(subgraph.name, "type", subgraph.entity_types, type_names)
        yield from _unknown(subgraph.name, "predicate", subgraph.borrows, predicate_names)
    for view in views:
        yield from _unknown(view.name, "subgraph", [view.subgraph], subgraph_names)
        yield from _unknown(view.name, "predicate", view.reads + view.placed_by, predicate_names)
        yield from _unknown(view.name, "type", view.items, type_names)
    for record in RECORD_TYPES.values():
        yield from _unknown(record.name, "type", [record.anchor], type_names)
        yield from _unknown(record.name, "predicate", [record.predicate], predicate_names)
        yield from _unknown(record.name, "subgraph", [record.subgraph], subgraph_names)
        yield from _unknown(record.name, "truth class", [record.truth], set(TRUTH_CLASSES))
    for truth in TRUTH_CLASSES.values():
        yield from _unknown(truth.name, "strength", [truth.strength], set(STRENGTHS))
    yield from _unknown("defaults", "truth class", [DEFAULT_TRUTH, EVENT_TRUTH], set(TRUTH_CLASSES))


def _repeats(what: str, values: list[tuple[str, str]]) -> Iterator[Disagreement]:
    seen: Counter[str] = Counter()
    for row, value in values:
        seen[value.lower()] += 1  # names are matched in any letter case
        if seen[value.lower()] == 2:
            yield Disagreement(row, f"the {what} {value!r} is taken")


def _spelled(row: str, name: str, pattern: str, style: str) -> Iterator[Disagreement]:
    if not re.fullmatch(pattern, name):
        yield Disagreement(row, f"{name!r} must be written {style}")


def _unknown(row: str, what: str, names: Iterable[str], known: set[str]) -> Iterator[Disagreement]:
    for name in names:
        if name not in known:
            yield Disagreement(row, f"there is no {what} {name!r}")

"""The tables joined into one vocabulary that can be asked questions."""

from collections.abc import Iterable, Sequence

from ontology.coherence import IncoherentOntology, disagreements
from ontology.entity_types import ENTITY_TYPES, EntityType
from ontology.predicates import ANY, PREDICATES, SCOPE, Predicate
from ontology.subgraphs import SUBGRAPHS, VIEWS

VERSION = "2026-06-graph"


class Ontology:
    def __init__(
        self,
        types: Sequence[EntityType] = ENTITY_TYPES,
        predicates: Sequence[Predicate] = PREDICATES,
    ) -> None:
        if faults := list(disagreements(types, predicates, SUBGRAPHS, VIEWS)):
            raise IncoherentOntology(faults)
        self.types = {row.name: row for row in types}
        self.prefixes = {row.prefix: row for row in types}
        self.predicates = {row.name: row for row in predicates}
        self.subgraphs = {row.name: row for row in SUBGRAPHS}
        self.views = {row.name: row for row in VIEWS}
        self.subjects = {row.name: self.expand(row.subjects) for row in predicates}
        self.objects = {row.name: self.expand(row.objects) for row in predicates}

    def expand(self, names: Iterable[str]) -> frozenset[str]:
        """Type names, with the wildcards replaced by what they stand for."""
        wanted = set(names)
        return frozenset(
            row.name
            for row in self.types.values()
            if row.name in wanted or ANY in wanted or (row.scope and SCOPE in wanted)
        )

    def type_of(self, key: str) -> EntityType:
        return self.prefixes[key.partition(":")[0]]

    def allows(self, subject_type: str, predicate: str, object_type: str) -> bool:
        return subject_type in self.subjects[predicate] and object_type in self.objects[predicate]

    def predicates_in(self, subgraph: str) -> list[Predicate]:
        borrows = self.subgraphs[subgraph].borrows
        return [
            row
            for row in self.predicates.values()
            if row.subgraph == subgraph or row.name in borrows or ANY in borrows
        ]


BUILT_IN = Ontology()

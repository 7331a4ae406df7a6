"""A memory file's free-form types as those of the ontology, where they plainly match."""

import re
from functools import lru_cache

from ontology.vocabulary import Ontology

GENERIC = "RELATED_TO"
# A name alone does not make a key of these: it holds a path, a time or a hash.
_NOT_BY_NAME = ("CodeAsset", "Activity", "Period", "Observation", "QualityIssue")
_SYNONYMS = {
    "bug": "bugpattern",
    "database": "datastore",
    "library": "dependency",
    "microservice": "service",
}


def prefix_for(ontology: Ontology, entity_type: str) -> str:
    """Return the key prefix of the type of this name, or that of a concept."""
    word = _letters(entity_type)
    for wanted in (word, _SYNONYMS.get(word)):
        for row in ontology.types.values():
            is_usable = row.name not in _NOT_BY_NAME and not row.properties_schema
            if is_usable and wanted in (_letters(row.name), _letters(row.prefix)):
                return row.prefix
    return "concept"


def predicate_for(ontology: Ontology, subject: str, relation_type: str, target: str) -> str:
    """Return the predicate of this name if it can link the two keys, or the generic one."""
    word = _letters(relation_type)
    one, other = ontology.type_of(subject).name, ontology.type_of(target).name
    for row in ontology.predicates.values():
        is_named = _letters(row.name) in (word, word.removeprefix("is"))
        if is_named and not row.properties_schema and ontology.allows(one, row.name, other):
            return row.name
    return GENERIC


@lru_cache(maxsize=1024)
def _letters(name: str) -> str:
    return re.sub(r"[-_\s]", "", name.lower())

"""graphify's relations as predicates."""

import re

from workbench.source.languages.table import ending, family_of

GENERIC = "RELATED_TO"
_RELATIONS = {
    "CALLS": ("calls", "indirect_call", "instantiates", "invokes"),
    "CITES": ("cites",),
    "CONTAINS": ("contains", "method", "defines", "case_of"),
    "EXTENDS": ("extends", "implements", "inherits", "mixes_in", "embeds"),
    "IMPORTS": ("imports", "imports_from", "includes", "re_exports", "dynamic_import"),
    "PARTICIPATES_IN": ("participate_in",),
    "RATIONALE_FOR": ("rationale_for",),
    "REFERENCES": (
        "references",
        "references_constant",
        "uses",
        "uses_static_prop",
        "uses_component",
        "accesses",
        "binds_method",
        "specializes",
        "requires",
    ),
    "SHARES_DATA_WITH": ("shares_data_with",),
    "SIMILAR_TO": ("semantically_similar_to",),
    GENERIC: ("conceptually_related_to",),
}
PREDICATES = {name: predicate for predicate, names in _RELATIONS.items() for name in names}

# Languages whose code calls each other directly. One that nothing reads is given by its endings.
_FAMILIES = {
    "c": "swift .cu .cuh .m .mm",
    "csharp": ".fs .vb .razor .cshtml",
    "fortran": ".f .f90 .f95 .f03 .f08",
    "java": "kotlin scala .groovy",
    "javascript": "markup",
    "powershell": ".ps1 .psm1",
    "python": ".pyx",
    "ruby": ".erb",
    "shell": ".zsh",
}
_FAMILY_OF = {one: family for family, members in _FAMILIES.items() for one in members.split()}


def normalize_relation(relation: str) -> str:
    return re.sub(r"[-\s]+", "_", relation.lower())


def crosses_languages(one: str, other: str) -> bool:
    """Return whether two files are in different languages. One with no ending may be in any."""
    families = {_family(one), _family(other)}
    return len(families) == 2 and "" not in families


def _family(path: str) -> str:
    language = family_of(path) or ending(path)
    return _FAMILY_OF.get(language, language)

"""graphify's relations as predicates."""

import re

from workbench.source.languages.table import ending, language_of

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

# Endings whose code calls each other directly, beyond those of one language in the index.
_FAMILIES = {
    "c": ".c .h .cc .cpp .cxx .hh .hpp .hxx .cu .cuh .m .mm .swift",
    "dotnet": ".cs .fs .vb .razor .cshtml",
    "elixir": ".ex .exs",
    "fortran": ".f .f90 .f95 .f03 .f08",
    "java": ".kt .kts .scala .groovy",
    "javascript": ".vue .svelte .astro .html .htm",
    "powershell": ".ps1 .psm1",
    "python": ".ipynb .pyx",
    "ruby": ".rb .rake .erb",
    "shell": ".sh .bash .zsh",
}
_FAMILY_OF = {one: family for family, endings in _FAMILIES.items() for one in endings.split()}


def normalize_relation(relation: str) -> str:
    return re.sub(r"[-\s]+", "_", relation.lower())


def crosses_languages(one: str, other: str) -> bool:
    """Return whether two files are in different languages. One with no ending may be in any."""
    families = {_family(one), _family(other)}
    return len(families) == 2 and "" not in families


def _family(path: str) -> str:
    language = language_of(path)
    return _FAMILY_OF.get(ending(path)) or (language.name if language else ending(path))

"""The catalog with one line of text for each entry, which takes a third of the space."""

import json

from plans.model import Json
from plans.ops import OPS
from workbench.errors import choice
from workbench.results.status import Catalog, EntityType, Predicate, Subgraph
from workbench.results.wording import endpoints, transitions


def whole(catalog: Catalog) -> Json:
    def described(names: list[str]) -> dict[str, str]:
        return {name: catalog.descriptions[name] for name in names}

    return {
        **_terms(catalog),
        "truth_classes": described(catalog.truth_classes),
        "ops": described(catalog.mutation_operations),
        "subgraphs": catalog.subgraphs,
    }


def part(subgraph: Subgraph) -> Json:
    examples = [{"operations": payload["operations"]} for payload in subgraph.examples]
    return {**_terms(subgraph), "examples": examples}


def op_fields(schema: Json, name: str) -> Json:
    op = OPS[choice(name, OPS, "op")]
    fields = schema["$defs"][op.__name__]["properties"]
    own = {name: field for name, field in op.model_fields.items() if name != "op"}
    return {
        "op": op.name,
        "description": op.__doc__,
        "required": [name for name, field in own.items() if field.is_required()],
        "fields": {name: _field(fields[name]) for name in own},
    }


def _field(schema: Json) -> str:
    first = schema.get("anyOf", [schema])[0]
    kind = "key" if first.get("$ref", "").endswith("/Ref") else first.get("type", "any")
    said = schema.get("description") or first.get("description") or ""
    return f"{kind}. {said}".strip()


def _terms(found: Catalog | Subgraph) -> Json:
    return {
        "entity_types": {row["label"]: _type(row) for row in found.entity_types},
        "predicates": {row["name"]: _predicate(row) for row in found.predicates},
        "views": {row["name"]: row["description"] for row in found.views},
    }


def _type(row: EntityType) -> str:
    states = f" States: {moves}." if (moves := transitions(row["lifecycle"])) else ""
    scope = " A @Scope." if row["scope"] else ""
    return f"{row['key_shape']} {row['description']}{scope}{states}{_properties(row)}"


def _predicate(row: Predicate) -> str:
    single = " A singleton." if row["singleton"] else ""
    return f"{endpoints(row['allowed_pairs'])}. {row['description']}{single}{_properties(row)}"


def _properties(row: EntityType | Predicate) -> str:
    return f" Properties: {json.dumps(schema)}" if (schema := row["properties_schema"]) else ""

"""`.graph/ontology.toml`: a project's own types and predicates."""

import json
import re
from pathlib import Path
from typing import Any

from ontology.coherence import IncoherentOntology
from ontology.entity_types import ENTITY_TYPES, EntityType
from ontology.predicates import PREDICATES, Predicate
from ontology.vocabulary import Ontology
from plans.issues import suggest
from workbench.config import TomlFile

_FIELDS: dict[str, dict[str, type]] = {
    "types": {
        "description": str, "prefix": str, "scope": bool, "fresh_days": int, "lifecycle": dict,
        "properties": dict,
    },
    "predicates": {
        "description": str, "subjects": list, "objects": list, "subgraph": str, "singleton": bool,
        "contradicts": str, "properties": dict,
    },
}  # fmt: skip


def load_ontology(path: Path) -> Ontology:
    file = TomlFile(path)
    for table in file.tables.keys() - _FIELDS.keys():
        raise file.fault(f"There is no table {table}. {suggest(table, _FIELDS)}", table)
    types = [
        EntityType(
            name,
            row.get("prefix", re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()),
            "<slug>",
            "custom",
            row.get("fresh_days", 30),
            row.get("description", ""),
            scope=row.get("scope", False),
            lifecycle={
                state: tuple(targets) for state, targets in row.get("lifecycle", {}).items()
            },
            properties_schema=row.get("properties"),
        )
        for name, row in _rows(file, "types").items()
    ]
    predicates = [
        Predicate(
            name,
            tuple(row.get("subjects", ())),
            tuple(row.get("objects", ())),
            row.get("subgraph", "knowledge"),
            "custom",
            row.get("description", ""),
            singleton=row.get("singleton", False),
            contradicts=row.get("contradicts"),
            properties_schema=row.get("properties"),
        )
        for name, row in _rows(file, "predicates").items()
    ]
    try:
        return Ontology([*ENTITY_TYPES, *types], [*PREDICATES, *predicates])
    except IncoherentOntology as error:
        row, message = error.faults[0]
        raise file.fault(f"{error}.", row, *re.findall("'([^']+)'", message)[:1]) from None


def _rows(file: TomlFile, table: str) -> dict[str, dict[str, Any]]:
    rows, known = file.tables.get(table, {}), _FIELDS[table]
    if not isinstance(rows, dict) or not all(isinstance(row, dict) for row in rows.values()):
        raise file.fault(f"Write each one as a table of its own: [{table}.Name].", table)
    for name, row in rows.items():
        for field, value in row.items():
            if field not in known:
                raise file.fault(f"There is no field {field}. {suggest(field, known)}", name, field)
            file.expect(value, known[field], name, field)
        for state, targets in row.get("lifecycle", {}).items():
            file.expect(targets, list, name, "lifecycle", state)
        if not 0 < row.get("fresh_days", 1) <= 36500:
            raise file.fault("fresh_days must be from 1 to 36500.", name, "fresh_days")
        if "properties" in row:
            _check_schema(file, name, row["properties"])
    return rows


def _check_schema(file: TomlFile, name: str, schema: dict[str, Any]) -> None:
    from jsonschema import Draft202012Validator, SchemaError

    try:
        json.dumps(schema, allow_nan=False)
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        path = map(str, error.absolute_path)
        raise file.fault(
            f"That is no JSON Schema: {error.message}.", name, "properties", *path
        ) from None
    except (TypeError, ValueError):
        raise file.fault(
            "A schema holds only JSON values; put dates in quotes.", name, "properties"
        ) from None

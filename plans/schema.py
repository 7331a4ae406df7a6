"""The DSL's JSON Schema: its canonical form, with the aliases and shorthands that it documents."""

from typing import Any

from pydantic.json_schema import models_json_schema

from plans.fields import Author, Evidence, Ref, Shape
from plans.model import Json
from plans.ops import OPS
from plans.parse import Payload


def payload_schema() -> Json:
    models: list[type[Shape]] = [Payload, *OPS.values(), Ref, Evidence, Author]
    found: Json = models_json_schema([(model, "validation") for model in models])[1]["$defs"]
    for name, op in OPS.items():
        found[op.__name__]["properties"]["op"] = {"const": name}
        found[op.__name__]["required"].append("op")
    for model in models:
        found[model.__name__] = _forgiving(model, found[model.__name__])
    found["Op"] = {"anyOf": [{"$ref": f"#/$defs/{op.__name__}"} for op in OPS.values()]}
    found["Ops"] = {"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/Op"}}
    batch = found["Payload"]
    batch["properties"] |= {name: {"$ref": "#/$defs/Ops"} for name in ("operations", "ops")}
    batch["anyOf"] = [{"required": ["operations"]}, {"required": ["ops"]}]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Graph Workbench payload",
        "description": "A batch of ops, a list of ops, or one op.",
        "anyOf": [{"$ref": f"#/$defs/{name}"} for name in ("Payload", "Ops", "Op")],
        "$defs": found,
    }


def _forgiving(model: type[Shape], schema: Json) -> Json:
    fields: dict[str, Any] = schema["properties"]
    for field in fields.values():
        field.pop("title", None)
        field.pop("default", None)
        options = field.get("anyOf", [])
        options += [option["items"] for option in options if "items" in option]  # one, unlisted
    fields |= {alias: fields[name] for alias, name in model.aliases.items()}
    needed = [
        {"anyOf": [{"required": [one]} for one in (name, *model.spellings(name))]}
        for name in schema.pop("required", [])
    ]
    if needed:
        schema["allOf"] = needed
    return {"anyOf": [{"type": "string", "minLength": 1}, schema]} if model.shorthand else schema

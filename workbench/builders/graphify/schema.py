"""What a fragment must look like. Fields that are not named here are ignored."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from plans.content_checks import check_content
from plans.issues import Issue
from plans.model import Json
from plans.secrets import mask
from plans.text import clip
from workbench.builders.ingest_files import MOST_FAULTS
from workbench.read.templates import placeholders

MAX_ID_LENGTH, MAX_HYPEREDGES, MAX_MEMBERS = 256, 10_000, 256
FRONT_MATTER = ("source_url", "captured_at", "author", "contributor")
MEMBER_LISTS = ("nodes", "members", "node_ids")
EXTRACTED, INFERRED, AMBIGUOUS = "EXTRACTED", "INFERRED", "AMBIGUOUS"

# A `description` finishes the sentence "It must be ...".
_ID = {
    "type": ["string", "integer"],
    "maxLength": MAX_ID_LENGTH,
    "description": f"an id of 1 to {MAX_ID_LENGTH} characters",
}
_TEXT = {"type": "string", "description": "text"}
_LABEL = {"type": ["string", "number"], "description": "text"}
_TEXTS = {"type": ["string", "number", "array"], "items": _TEXT, "description": "text"}
_PLACE = {"source_file": _TEXT, "source_location": _LABEL}
_BELIEF = {
    "confidence": {
        "enum": [EXTRACTED, INFERRED, AMBIGUOUS],
        "description": f"{EXTRACTED}, {INFERRED} or {AMBIGUOUS}",
    },
    "confidence_score": {
        "type": "number",
        "minimum": 0,
        "maximum": 1,
        "description": "a number from 0 to 1",
    },
}


def _object(properties: Json, *required: str) -> Json:
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "description": "a JSON object",
    }


def _list(items: Json, most: int | None = None) -> Json:
    schema: Json = {"type": "array", "items": items, "description": "a list"}
    if most:
        schema |= {"maxItems": most, "description": f"a list of at most {most:,}"}
    return schema


def _one_of(*names: str) -> Json:
    return {"anyOf": [{"required": [name]} for name in names]}


_NODE = _object(
    {"id": _ID, "label": _LABEL, **_PLACE, **dict.fromkeys((*FRONT_MATTER, "rationale"), _TEXTS)},
    "id",
)
_EDGE = _object(
    dict.fromkeys(("source", "target", "_src", "_tgt"), _ID)
    | {"relation": _TEXT, **_BELIEF, **_PLACE},
    *("source", "target", "relation"),
)
_HYPEREDGE = _object(
    {"id": _ID, "label": _LABEL, "relation": _TEXT, **_BELIEF, **_PLACE}
    | dict.fromkeys(MEMBER_LISTS, _list(_ID, MAX_MEMBERS))
) | _one_of(*MEMBER_LISTS)
_HYPEREDGES = _list(_HYPEREDGE, MAX_HYPEREDGES)

ITEMS = {"nodes": _NODE, "edges": _EDGE, "links": _EDGE, "hyperedges": _HYPEREDGE}
SCHEMA = _object(
    {
        "nodes": _list(_NODE),
        "edges": _list(_EDGE),
        "links": _list(_EDGE),
        "hyperedges": _HYPEREDGES,
        "graph": {"properties": {"hyperedges": _HYPEREDGES}},
        "extracted_sources": _list(_TEXT),
    }
) | _one_of(*ITEMS)


def faults(value: Any) -> list[Issue]:
    """Return the first faults of a fragment. The `field` of each is its JSON path."""
    errors = Draft202012Validator(SCHEMA).iter_errors(value)
    found = list(dict.fromkeys(islice(map(_issue, errors), MOST_FAULTS)))
    return found or list(islice(_unsafe(value), MOST_FAULTS))


def item_lists(value: Json) -> Iterator[tuple[str, str, Any]]:
    """Yield the name, JSON path and value of each list of nodes, edges or hyperedges."""
    for name in ITEMS:
        if name in value:
            yield name, f"$.{name}", value[name]
    # A whole graph may have its hyperedges here, in place of the others or as a copy of them.
    inner = value.get("graph")
    if isinstance(inner, dict) and "hyperedges" in inner:
        yield "hyperedges", "$.graph.hyperedges", inner["hyperedges"]


def _issue(error: ValidationError) -> Issue:
    given: Any = error.instance
    rule, schema = error.validator_value, error.schema
    assert isinstance(schema, dict)
    path, code = error.json_path, "invalid_fragment"
    if error.validator == "required" and isinstance(rule, list):
        path += "." + next(name for name in rule if name not in given)
        problem = "is missing or blank"
    elif error.validator == "anyOf" and isinstance(rule, list):
        problem = "needs one of: " + ", ".join(option["required"][0] for option in rule)
    elif error.validator in ("maxLength", "maxItems"):
        code = "limit_exceeded"
        problem = f"must be {schema['description']}, but has {len(given):,}"
    else:
        kinds: dict[type, str] = {dict: "an object", list: "a list", type(None): "null"}
        shown = kinds.get(type(given)) or clip(mask(ascii(given)), 60)
        problem = f"must be {schema['description']}, but is {shown}"
    return Issue(code, f"{path} {problem}.", field=path)


def _unsafe(value: Json) -> Iterator[Issue]:
    """Find text that no plan would take, before the first plan is committed."""
    for _, start, items in item_lists(value):
        for number, item in enumerate(items):
            _, found = check_content(item, placeholders)
            for fault in found:
                path = f"{start}[{number}].{fault.field}"
                yield Issue(fault.code, f"{path}: {fault}", field=path, suggestion=fault.suggestion)

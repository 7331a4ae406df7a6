"""Correcting an entity's fields, moving a rule to another state, and withdrawing an entity."""

import json
from typing import Any

from starlette.responses import Response

from ontology.keys import body_of
from plans.model import TEXT_FIELDS, Json
from workbench.errors import bad
from workbench.results.reading import Entity
from workbench.web.outcomes import check_unchanged, to_plan
from workbench.web.request import Request
from workbench.web.steps import Step
from workbench.web.text import as_json, entity_url

_PROPERTY = "properties."


def fields_of(entity: Entity) -> Json:
    """Return the fields that hold a value, with each property as `properties.NAME`."""
    texts = {name: text for name in TEXT_FIELDS if (text := getattr(entity, name))}
    if entity.name in (entity.title, body_of(entity.key)):  # it has no name of its own
        del texts["name"]
    return texts | {_PROPERTY + name: value for name, value in entity.properties.items()}


def upsert_op(key: str, fields: Json, reason: str) -> Json:
    """Return the op that sets fields, which are named as by `fields_of`."""
    texts = {name: value for name, value in fields.items() if name in TEXT_FIELDS}
    properties = {
        name.removeprefix(_PROPERTY): value for name, value in fields.items() if name not in texts
    }
    subject = {"key": key, **texts, "properties": properties}
    return {"op": "upsert_entity", "subject": subject, "reason": reason}


def _editable(entity: Entity) -> dict[str, str]:
    """Return the text for each field of the form. A value that is no string is edited as JSON."""
    return dict.fromkeys(TEXT_FIELDS, "") | {
        name: value if isinstance(value, str) else as_json(value)
        for name, value in fields_of(entity).items()
    }


def _parsed(name: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise bad(f"The {name.removeprefix(_PROPERTY)} is not text, so write it as JSON.") from None


def _entity(request: Request) -> Entity:
    return request.with_warnings(request.bench.show(request.query.get("key", ""), limit=1))


def show(request: Request) -> Response:
    entity = _entity(request)
    kinds = {row["label"]: row["lifecycle"] for row in request.bench.catalog().entity_types}
    states = kinds.get(entity.type, {}).get(entity.state or "", [])
    return request.page("entity_edit", entity=entity, fields=_editable(entity), states=states)


def correct(request: Request) -> Response:
    entity, changed = _entity(request), {}
    check_unchanged(request, "entity", entity)
    for name, old in _editable(entity).items():
        new = request.form.edited(f"field:{name}", old)
        if old.strip() and not new:
            raise bad(f"The {name.removeprefix(_PROPERTY)} can be rewritten, but not emptied.")
        if new != old:
            is_text = isinstance(fields_of(entity).get(name, ""), str)
            changed[name] = new if is_text else _parsed(name, new)
    if not changed:
        raise bad("No field was changed.")
    op = upsert_op(entity.key, changed, _reason(request))
    return to_plan(request, lambda: request.bench.propose([op]), _back(entity))


def transition(request: Request) -> Response:
    entity = _entity(request)
    op = {
        "op": "transition_state",
        "subject": entity.key,
        "from_state": entity.state,
        "to_state": request.form.get("state"),
        "expected_entity_version": entity.version,
        "reason": _reason(request),
    }
    return to_plan(request, lambda: request.bench.propose([op]), _back(entity))


def withdraw(request: Request) -> Response:
    """Propose the withdrawal. It reaches all of the entity's facts, which only its plan lists."""
    bench, entity = request.bench, _entity(request)
    reason, ended = _reason(request), "ended" in request.form
    return to_plan(
        request, lambda: bench.withdraw(entity.key, reason=reason, ended=ended), _back(entity)
    )


def _reason(request: Request) -> str:
    if reason := request.form.get("reason", "").strip():
        return reason
    raise bad("The reason must not be blank.")


def _back(entity: Entity) -> Step:
    return Step(f"Back to {entity.key}", entity_url(entity.key))

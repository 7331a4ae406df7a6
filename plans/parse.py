"""From a JSON value to typed ops, with every problem of shape listed."""

from hashlib import sha256
from typing import Any, NamedTuple, TypeVar

from pydantic import Field, ValidationError
from pydantic_core import ErrorDetails

from ontology.vocabulary import Ontology
from plans.content_checks import Placeholders, check_content
from plans.fields import Author, Shape
from plans.issues import Invalid, Issue, Notice, pick
from plans.lenient import downgrade
from plans.model import Json, to_json
from plans.normalize import normalize, slots, unquote_json
from plans.ops import OPS, Op

CONTRACT_VERSIONS = ("v1.5", "v2")
MAX_OPS = 20_000  # past every cap on a plan, so that a huge payload is refused at once

_CODES = {"confidence": "bad_confidence"}
_MISSING = {"subject": "missing_entity", "superseded_by": "missing_object"}
S = TypeVar("S", bound=Shape)


class Payload(Shape):
    """A batch of ops, which is applied whole or not at all."""

    aliases = {"ops": "operations"}

    operations: Any = None
    idempotency_key: str | None = Field(
        None, max_length=500, description="Sending it again gives back the same plan."
    )
    created_by: Author | None = None
    graph_contract_version: str | None = Field(None, examples=list(CONTRACT_VERSIONS))
    pot_id: str | None = Field(None, description="Never picks the pot.")
    expected_subgraph_versions: Json | None = Field(None, description="Accepted and ignored.")


class Request(NamedTuple):
    header: Payload
    ops: list[tuple[int, Op]]  # each with its index in the payload
    size: int
    content: str  # a hash of the ops, the same however the payload was saved
    issues: list[Issue]
    operations: str  # the ops in their canonical form, as a JSON list


def parse(
    value: Any, ontology: Ontology, placeholders: Placeholders = tuple, lenient: bool = False
) -> Request:
    faults: list[Invalid] = []
    fields, items = _split(value, faults)
    fields = normalize(Payload, fields, faults)
    _, unsafe = check_content(fields, placeholders)
    header = _validate(Payload, {} if unsafe else fields, ontology, faults)
    assert header is not None  # it has no required field
    faults += unsafe + _header_faults(header)
    issues = [fault.issue(None) for fault in faults]

    ops, content, texts = [], sha256(), []
    for index, item in enumerate(items):
        faults = []
        op, text = _parse_op(item, ontology, placeholders, lenient, faults)
        content.update(text.encode(errors="replace"))
        issues += [fault.issue(index) for fault in faults]
        if op is not None:
            ops.append((index, op))
            texts.append(text)
    return Request(header, ops, len(items), content.hexdigest(), issues, f"[{','.join(texts)}]")


def _wrong_shape(field: str | None, message: str) -> Invalid:
    help_ = 'Send {"operations": [{"op": ...}]}; `graph mutation-template` prints examples.'
    return Invalid("invalid_mutation_payload", field, message, help_)


def _split(value: Any, faults: list[Invalid]) -> tuple[Json, list[Any]]:
    """The request's own fields, and its ops."""
    fields: Json = {}
    items = value
    if isinstance(value, dict):
        lists = [name for name in ("operations", "ops") if value.get(name) is not None]
        is_op = bool(value.get("op") or value.get("operation"))
        if len(lists) + is_op > 1:
            faults.append(_wrong_shape("operations", "The payload gives its ops in two places."))
        if is_op and not lists:
            fields = {name: item for name, item in value.items() if name in slots(Payload)}
            items = [{name: item for name, item in value.items() if name not in fields}]
        else:
            fields = {name: item for name, item in value.items() if name not in lists}
            items = unquote_json(value[lists[0]]) if lists else None
    if not isinstance(items, list | tuple) or not items:
        faults.append(_wrong_shape("operations", "`operations` must be a list of one op or more."))
        return fields, []
    if len(items) > MAX_OPS:
        message = f"{len(items):,} ops are more than one plan can hold."
        faults.append(Invalid("limit_exceeded", "operations", message, "Use `graph bulk apply`."))
        return fields, []
    items = [unquote_json(item) for item in items]
    ops = [item for item in items if isinstance(item, dict)]
    links = sum(_count(op[name]) for name in ("targets", "mentions") for op in ops if name in op)
    if links > MAX_OPS:
        message = f"{links:,} targets and mentions are more than one plan can hold."
        help_ = (
            "Spread them over smaller events, and use `graph bulk apply` with a small --chunk-size."
        )
        faults.append(Invalid("limit_exceeded", "operations", message, help_))
        return fields, []
    return fields, items


def _count(given: Any) -> int:
    """The number of items in a list field, before any of them is looked at."""
    items = unquote_json(given)
    return len(items) if isinstance(items, (list, tuple)) else int(items is not None)


def _header_faults(header: Payload) -> list[Invalid]:
    faults: list[Invalid] = []
    version = header.graph_contract_version
    if version and version.strip().lower() not in CONTRACT_VERSIONS:
        message = f"Contract version {version!r} is not supported."
        help_ = f"Use {' or '.join(CONTRACT_VERSIONS)}, or leave it out."
        faults.append(
            Invalid("unsupported_contract_version", "graph_contract_version", message, help_)
        )
    if header.expected_subgraph_versions:
        message = "It is ignored: a plan conflicts only when what it rests on has changed."
        help_ = "To hold one entity still, give `expected_entity_version`."
        faults.append(Notice("ignored_field", "expected_subgraph_versions", message, help_))
    return faults


def _parse_op(
    raw: Any, ontology: Ontology, placeholders: Placeholders, lenient: bool, faults: list[Invalid]
) -> tuple[Op | None, str]:
    if not isinstance(raw, dict):
        faults.append(_wrong_shape("op", "An op must be a JSON object."))
        return None, ""
    name = raw.get("op") or raw.get("operation")
    if not isinstance(name, str):
        faults.append(
            Invalid("unknown_op", "op", "It names no `op`.", f"Use one of: {', '.join(OPS)}.")
        )
        return None, ""
    try:
        model = OPS[pick(name, OPS, "unknown_op", "op", "op")]
    except Invalid as fault:
        faults.append(fault)
        return None, ""
    fields = model.adapt(normalize(model, raw, faults))
    fields["op"] = model.name
    text, unsafe = check_content(fields, placeholders)
    if unsafe:
        # Later messages quote values, so a refused value goes no further.
        refused = {(fault.field or "").partition(".")[0] for fault in unsafe}
        more: list[Invalid] = []
        _validate(model, {k: v for k, v in fields.items() if k not in refused}, ontology, more)
        faults += unsafe + [fault for fault in more if fault.field not in refused]
        return None, text
    if lenient and model.risk == "low" and (notices := downgrade(fields, ontology)):
        faults += notices
        text = to_json(fields)
    return _validate(model, fields, ontology, faults), text


def _validate(model: type[S], fields: Json, ontology: Ontology, faults: list[Invalid]) -> S | None:
    try:
        return model.model_validate(fields, context=ontology)
    except ValidationError as failure:
        errors = failure.errors(include_url=False)
    faults += map(_fault, errors)
    # Go on without the bad fields where that is possible, to find the op's other problems too.
    bad = {error["loc"][0] for error in errors}
    try:
        rest = {name: value for name, value in fields.items() if name not in bad}
        return model.model_validate(rest, context=ontology)
    except ValidationError:
        return None


def _fault(error: ErrorDetails) -> Invalid:
    field = ".".join(map(str, error["loc"]))
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, Invalid):
        return Invalid(cause.code, field, str(cause), cause.suggestion)
    top = str(error["loc"][0])
    help_ = "`graph schema` gives each op's fields."
    if error["type"] == "missing":
        code = _MISSING.get(top, f"missing_{top}")
        return Invalid(code, field, f"`{field}` is required and must not be blank.", help_)
    problem = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if error["type"] in ("model_type", "dict_type"):
        problem = "should be a JSON object"
    given = repr(error["input"])
    message = f"`{field}` {problem}, but is {given if len(given) <= 60 else 'something else'}."
    return Invalid(_CODES.get(top, "invalid_mutation_payload"), field, message, help_)

"""Normalize JSON as models write it to the form that the op classes validate."""

from functools import cache
from typing import Any, NamedTuple, get_args, get_origin

from plans.decode import DECODER
from plans.fields import Shape
from plans.issues import Invalid, Notice, squash
from plans.model import Json


class Slot(NamedTuple):
    """What a field expects."""

    name: str
    shape: type[Shape] | None = None
    is_list: bool = False
    is_object: bool = False


@cache
def slots(model: type[Shape]) -> dict[str, Slot]:
    found = {}
    for name, field in model.model_fields.items():
        kind: Any = field.annotation
        if type(None) in get_args(kind):
            kind = get_args(kind)[0]
        is_list = get_origin(kind) is list
        kind = get_args(kind)[0] if is_list else kind
        shape = kind if isinstance(kind, type) and issubclass(kind, Shape) else None
        found[name] = Slot(name, shape, is_list, get_origin(kind) is dict)
    return found | {alias: found[name] for alias, name in model.aliases.items()}


def normalize(model: type[Shape], raw: Json, faults: list[Invalid], path: str = "") -> Json:
    """Resolve aliases, drop nulls and blanks, and open JSON that was sent as a string."""
    known = slots(model)
    clean: Json = {}
    for name, value in raw.items():
        if value is None:
            continue
        slot = known.get(name)
        if slot is None:
            faults.append(_misnamed_end(name, raw, path, known) or _unknown(str(name), path, known))
            continue
        field, shape, is_list, is_object = slot
        if not shape and isinstance(value, str) and not value.strip():
            continue
        if is_list:
            items = unquote_json(value)
            items = items if isinstance(items, (list, tuple)) else [items]
            value = [
                _nested(shape, item, faults, f"{path}{field}.{number}.")
                for number, item in enumerate(items)
                if item is not None
            ]
        elif shape:
            value = _nested(shape, unquote_json(value), faults, f"{path}{field}.")
        elif is_object and isinstance(value := unquote_json(value), dict):
            value = _own_fields(value)
        if clean.setdefault(field, value) is not value and clean[field] != value:
            message = f"`{name}` and another spelling of `{field}` have different values."
            faults.append(Invalid("clashing_fields", path + name, message, "Keep one of them."))
    return clean


def unquote_json(value: Any) -> Any:
    """A list or object that was sent as a JSON string, decoded once. Anything else as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return DECODER.decode(value)
        except (ValueError, RecursionError):
            pass
    return value


def _own_fields(raw: Json) -> Json:
    """Normalize an object whose fields are the user's own, such as `properties`."""
    try:
        return {name: _with_lists(item) for name, item in raw.items() if item is not None}
    except RecursionError:
        return raw  # content_checks.py refuses what nests so deep


def _with_lists(value: Any) -> Any:
    """Return the value with each tuple as a list, so that it equals what is read back."""
    if isinstance(value, dict):
        return {name: _with_lists(item) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_with_lists(item) for item in value]
    return value


def _nested(shape: type[Shape] | None, value: Any, faults: list[Invalid], path: str) -> Any:
    if shape is None:
        return value
    if isinstance(value, str):
        return {shape.shorthand: value} if value.strip() else {}
    return normalize(shape, value, faults, path) if isinstance(value, dict) else value


def _misnamed_end(name: str, raw: Json, path: str, known: dict[str, Slot]) -> Invalid | None:
    """Refuse an end of an edge that is named as graph libraries name it, and say our name."""
    for ends in (("source", "target"), ("from", "to"), ("src", "dst")):
        if name in ends and "object" in known:
            field = ("subject", "object")[ends.index(name)]
            if field not in raw and raw.keys() >= {*ends}:
                help_ = f"Did you mean `{field}`? A claim has `subject`, `predicate` and `object`."
                return Invalid(
                    "misspelled_field", path + name, f"There is no field `{name}`.", help_
                )
    return None


def _unknown(name: str, path: str, known: dict[str, Slot]) -> Invalid:
    from rapidfuzz.distance import OSA

    typed = squash(name[:80])
    distance, closest = min((OSA.distance(typed, squash(real)), real) for real in known)
    # Two edits turn one short word into another; they are a typo only in a long one.
    if distance <= (0 if len(closest) < 3 else 1 if len(closest) < 8 else 2):
        help_ = f"Did you mean `{known[closest].name}`?"
        return Invalid("misspelled_field", path + name, f"There is no field `{name}`.", help_)
    message = f"The field `{name[:80]}` has no meaning here and was ignored."
    help_ = "Data of your own goes in `extra`, or in an entity's `properties`."
    return Notice("unknown_field", path + name, message, help_)

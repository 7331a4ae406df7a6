"""The texts of a log entry's body: its free words, which a redaction can erase.

A text is a string or a number. Its place is its path in the body, as in `entity_upserts/0/summary`.
Keys, names of fields and people, times and states are no texts. This is part of the storage format.
"""

from collections.abc import Callable
from typing import Any

from plans.approved import COUNTERSIGNATURE_PREFIX
from plans.model import TEXT_FIELDS, Json, to_json

Replace = Callable[[str, Any], Any]  # given a place and its text, returns what stands there instead

_HEADER_TEXTS = ("content", "created_by", "idempotency_key")
_ROW_TEXTS = frozenset((*TEXT_FIELDS, "spelling", "reason", "properties", "extra"))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value)


def texts_of(body: Json) -> Json:
    """Return the texts of a body by place."""
    found: Json = {}
    map_texts(body, found.setdefault)
    return found


def map_texts(body: Json, replace: Replace) -> Json:
    """Return a copy of a body, or of some of its fields, with each text replaced."""
    new = dict(body)
    for name in _HEADER_TEXTS:
        if name in body:
            new[name] = _map_value(body[name], name, replace)
    if "batch" in body:
        new["batch"] = {
            verb: [_map_row(row, f"{verb}/{number}/", replace) for number, row in enumerate(rows)]
            for verb, rows in body["batch"].items()
        }
        new["before"] = {
            kind: {
                name: _map_row(row, f"{kind}/{_escaped(name)}/", replace)
                for name, row in rows.items()
            }
            for kind, rows in body["before"].items()
        }
    if redaction := body.get("redaction"):
        new["redaction"] = redaction | {"reason": replace("reason", redaction["reason"])}
    return new


def row_at(body: Json, place: str) -> Json:
    """Return the upsert, invalidation or before-image that has a place. The header's is empty."""
    part, _, rest = place.partition("/")
    name = rest.partition("/")[0]
    if part in body["batch"]:
        return dict(body["batch"][part][int(name)])
    if part in body["before"]:
        return dict(body["before"][part][name.replace("~1", "/").replace("~0", "~")])
    return {}


def _escaped(name: object) -> str:
    """Return a name as one step of a path, in the manner of JSON Pointer."""
    return as_text(name).replace("~", "~0").replace("/", "~1")


def _map_row(row: Json, place: str, replace: Replace) -> Json:
    new = dict(row)
    if "key" in row and row["key"].startswith(COUNTERSIGNATURE_PREFIX):
        return new  # other commits came in on the strength of it
    for name in _ROW_TEXTS.intersection(row):
        new[name] = _map_value(row[name], place + name, replace)
    if "evidence" in row and not _is_bare_source(row["evidence"]):
        new["evidence"] = [
            _map_evidence(item, f"{place}evidence/{number}/", replace, is_source=not number)
            for number, item in enumerate(row["evidence"])
        ]
    return new


def _is_bare_source(evidence: list[Json]) -> bool:
    """Whether the evidence is only the ref of the claim's source, and so holds no text."""
    return len(evidence) == 1 and len(evidence[0]) == 1 and "source_ref" in evidence[0]


def _map_evidence(item: Json, place: str, replace: Replace, is_source: bool) -> Json:
    new = dict(item)
    if "metadata" in item:
        new["metadata"] = _map_value(item["metadata"], f"{place}metadata", replace)
    if pin := item.get("pin"):
        if "text" in pin:
            new["pin"] = pin | {"text": replace(f"{place}pin/text", pin["text"])}
    elif not is_source:  # a claim's key is made from its source
        new["source_ref"] = replace(f"{place}source_ref", item["source_ref"])
    return new


def _map_value(value: Any, place: str, replace: Replace) -> Any:
    if isinstance(value, str):
        return replace(place, value)
    if isinstance(value, dict):
        return {k: _map_value(v, f"{place}/{_escaped(k)}", replace) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [_map_value(item, f"{place}/{n}", replace) for n, item in enumerate(value)]
    return value if value is None or isinstance(value, bool) else replace(place, value)

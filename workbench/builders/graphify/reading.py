"""From a file to a checked fragment."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from plans.decode import read_json
from plans.issues import Invalid, Issue
from plans.model import Json
from plans.normalize import unquote_json
from plans.secrets import mask
from workbench.builders.extract.chunks import Chunk
from workbench.builders.graphify import schema
from workbench.builders.ingest_files import refusal

# Each item with its JSON path.
Items = list[tuple[str, Json]]


class Fragment(NamedTuple):
    file: Path
    nodes: Items
    edges: Items
    hyperedges: Items
    read: list[str]  # the source files that it says were read
    unread: list[str]
    is_whole: bool  # a graph.json, which has all that is known of each of its source files
    fenced: bool
    chunk: Chunk | None  # what `extract` asked for, if this is the answer


def read_fragment(file: Path, text: str, chunk: Chunk | None = None) -> Fragment:
    value, fenced = _decode(file, text)
    if isinstance(value, dict):
        value = _normalize(value)
    if found := schema.faults(value):
        raise refusal(file, found)
    items: dict[str, Items] = {name: [] for name in schema.ITEMS}
    for name, path, listed in schema.item_lists(value):
        items[name] = items[name] or [(f"{path}[{at}]", item) for at, item in enumerate(listed)]
    lines_read = value["coverage"] if isinstance(value.get("coverage"), dict) else {}
    return Fragment(
        file,
        items["nodes"],
        items["edges"] + items["links"],
        items["hyperedges"],
        read=value.get("extracted_sources", []) + [path for path in lines_read if lines_read[path]],
        unread=[path for path in lines_read if not lines_read[path]],
        is_whole="directed" in value,
        fenced=fenced,
        chunk=chunk,
    )


def _decode(file: Path, text: str) -> tuple[Any, bool]:
    try:
        return read_json(text)
    except Invalid as fault:
        # The advice on other commands is for payloads of ops.
        is_for_ops = "`graph " in fault.suggestion
        help_ = "Give one JSON object a file." if is_for_ops else fault.suggestion
        issue = Issue(fault.code, mask(str(fault)), field="$", suggestion=help_)
        raise refusal(file, [issue]) from None


def _normalize(value: Json) -> Json:
    """Normalize a fragment as a payload is. Items keep their places, so that paths stay true."""
    value = {name: unquote_json(item) for name, item in value.items() if item is not None}
    if isinstance(inner := value.get("graph"), dict):
        value["graph"] = {name: item for name, item in inner.items() if item is not None}
    for name, _, items in schema.item_lists(value):
        if isinstance(items, list):
            known = {*schema.ITEMS[name]["properties"], "file_type"}
            items[:] = [
                _normalize_item(item, known) if isinstance(item, dict) else item for item in items
            ]
    return value


def _normalize_item(raw: Json, known: set[str]) -> Json:
    item = {}
    for name in known & raw.keys():
        value = raw[name].strip() if isinstance(raw[name], str) else raw[name]
        if value is not None and value != "":
            item[name] = unquote_json(value) if name in schema.MEMBER_LISTS else value
    is_unlabelled = "label" in known and "label" not in item
    if is_unlabelled and isinstance(given := raw.get("name"), str) and given.strip():
        item["label"] = given.strip()  # graphify reads `name` so too
    if isinstance(item.get("confidence"), str):
        item["confidence"] = item["confidence"].upper()
    if isinstance(item.get("confidence_score"), str) and item["confidence_score"][0] in "01.":
        with suppress(ValueError):
            item["confidence_score"] = float(item["confidence_score"])
    if "_src" in item and "_tgt" in item:
        item = {"source": item["_src"], "target": item["_tgt"]} | item
    return item

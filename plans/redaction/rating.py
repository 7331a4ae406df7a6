"""Rating another clone's commit when texts that it wrote or saw have been erased.

A commit that repeated an approved text changed nothing. Once one of the two copies is erased they
differ, and a text that was long enough may have become short. Neither may hold the commit back.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from plans.batch import find
from plans.body_texts import as_text, row_at
from plans.model import Json, is_thin
from plans.overlay import Overlay
from plans.redaction.record import MARK, erasures_of
from plans.risk import RiskReason, unreviewed_risks


def risks_despite_erasure(body: Json, seen: Overlay, unseen: Iterable[Json]) -> list[RiskReason]:
    """Like `unreviewed_risks`, given the redactions that the commit had not seen."""
    if not unreviewed_risks(body, seen):
        return []
    lengths = _erased_lengths(unseen)
    own = {_name(row_at(body, place)) for place in body.get("erased", ())}
    excused: set[tuple[str | None, str | None]] = set()

    def as_seen(item: Json) -> Json:
        name = _name(item)
        if name not in own and name not in lengths:
            return item
        old = seen.entity(name) if "key" in item else find(seen, item)
        if old is None:
            return item
        key = item.get("key") or item["subject"]
        excused.add((key, "settle_clash"))  # the two copies may clash only now
        is_cut = name in own and MARK in (item.get("description") or "")
        stored = old.description or ""
        if is_cut or (MARK in stored and is_thin(stored.replace(MARK, ""))):
            excused.add((key, "shorten_description"))
        return dict(_as_stored(item, old._asdict(), name in own, lengths.get(name, ())))

    verbs = ("entity_upserts", "edge_upserts")
    batch = body["batch"] | {verb: list(map(as_seen, body["batch"][verb])) for verb in verbs}
    risks = unreviewed_risks(body | {"batch": batch}, seen)
    return [one for one in risks if (one.key, one.kind) not in excused]


def _name(row: Json) -> str:
    return str(row.get("key") or row.get("id"))


def _erased_lengths(redactions: Iterable[Json]) -> dict[str, set[int]]:
    """Return by row how long its erased texts were, before and after each erasure."""
    found: dict[str, set[int]] = defaultdict(set)
    for redaction in redactions:
        for one in erasures_of(redaction):
            left = one.length + sum(len(MARK) - (end - start) for start, end in one.spans)
            found[_name(one.row)] |= {one.length, left}
    return found


def _as_stored(new: Any, old: Any, is_erased: bool, lengths: Collection[int]) -> Any:
    """Return a value with the stored text in place of each that may have been equal to it."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {k: _as_stored(v, old.get(k), is_erased, lengths) for k, v in new.items()}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [_as_stored(a, b, is_erased, lengths) for a, b in zip(new, old, strict=True)]
    if not (isinstance(new, str | int | float) and isinstance(old, str | int | float)):
        return new
    written, stored = as_text(new), as_text(old)
    if (is_erased and _is_left_of(written, stored)) or (
        len(written) in lengths and _is_left_of(stored, written)
    ):
        return old
    return new


def _is_left_of(erased: str, text: str) -> bool:
    """Whether erasing parts of `text` can give `erased`."""
    if MARK not in erased:
        return False
    first, *middle, last = erased.split(MARK)
    position = len(first)
    for part in middle:
        if (found := text.find(part, position)) < 0:
            return False
        position = found + len(part)
    return text.startswith(first) and text[position:].endswith(last)

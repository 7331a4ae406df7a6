"""A batch as a list of changes that a person can judge."""

from collections.abc import Iterator

from plans.batch import UPSERT_NOTES, fact_of
from plans.model import (
    CLAIM_CONTENT,
    RETRACTED,
    STATED,
    TEXT_FIELDS,
    Assertion,
    Entity,
    Fact,
    Json,
    clash_id,
    image,
    phrase,
    with_short_pin,
)
from plans.plan import Work
from plans.times import COMMIT

_BOOKKEEPING = {
    "id", "claim_key", "subject", "predicate", "object", "environment", "approved_by", "clash",
    *UPSERT_NOTES,
}  # fmt: skip
# A list may be cut short, so what takes something away comes first.
_ORDER = (
    "merge",
    "retract",
    "end",
    "hide",
    "delete",
    "restore",
    "update",
    "move",
    "add",
    "restate",
    "settle",
    "approve",
)


def list_changes(work: Work, is_reviewed: bool) -> list[Json]:
    """List a plan's changes. If it is reviewed, `unchanged` holds what else its approval covers."""
    changes = [*_entity_changes(work), *_claim_changes(work, is_reviewed)]
    for note in work.notes:
        after = {"fact": note["becomes"]} if note["becomes"] else None
        reason = (
            "The merge gives it to the winner." if after else "Both of its ends are now one entity."
        )
        edge = Fact(*note["fact"])._asdict()
        edge |= {"op_index": note.get("op_index"), "reason": reason}
        changes.append(_claim(note["action"], edge, {"fact": phrase(note["fact"])}, after))
    return sorted(changes, key=lambda change: _ORDER.index(change["action"]))


def _entity_changes(work: Work) -> Iterator[Json]:
    approvals = {item["key"]: item for item in work.batch.entity_approvals}
    upserts = approvals | {upsert["key"]: upsert for upsert in work.batch.entity_upserts}
    for key, upsert in upserts.items():
        fields = {name: value for name, value in upsert.items() if name not in _BOOKKEEPING}
        if spelling := fields.pop("spelling", None):
            fields.setdefault("name", spelling)
        action, before, unchanged = "add", None, None
        if stored := work.pre.before["entities"].get(key):
            was = Entity(**stored)
            action = "update" if fields else "approve"
            before = {name: getattr(was, name) for name in fields}
            if "properties" in fields:
                before["properties"] = {
                    name: was.properties.get(name) for name in fields["properties"]
                }
            if key in approvals:
                unchanged = _other_fields(was, fields)
        if fields.get("merged_into"):
            action = "merge"
        elif "retracted" in fields:
            action = "retract" if fields["retracted"] else "restore"
        if action != "approve" or unchanged:
            yield {
                "kind": "entity",
                "action": action,
                "key": key,
                "before": before,
                "after": fields,
                "unchanged": unchanged or None,
                "reason": upsert.get("reason"),
                "op_index": upsert.get("op_index"),
            }


def _other_fields(entity: Entity, written: Json) -> Json:
    stored = image(entity)
    found = {
        name: stored[name] for name in (*TEXT_FIELDS, "state") if name in stored.keys() - written
    }
    properties = {
        name: value
        for name, value in entity.properties.items()
        if name not in written.get("properties", ())
    }
    return found | {"properties": properties} if properties else found


def _claim_changes(work: Work, is_reviewed: bool) -> Iterator[Json]:
    stored = work.pre.before["assertions"]
    for edge in work.batch.edge_upserts:
        fields = {name: value for name, value in edge.items() if name not in _BOOKKEEPING}
        if edge["id"] not in stored:
            yield _claim(
                "add", edge, None, {**fields, "valid_from": fields.get("valid_from", COMMIT)}
            )
            continue
        was = Assertion(**stored[edge["id"]])
        if "reason" in edge:
            fields["reason"] = edge["reason"]  # it replaces the claim's own
        before = {name: getattr(was, name) for name in fields}
        action = "update" if fields else "restate"
        if was.status != fields.get("status", was.status) == STATED:
            action = "restore"
        fields = {name: value for name, value in fields.items() if value != before[name]}
        unchanged = _other_content(was, fields) if is_reviewed else None
        yield _claim(action, edge, before, fields) | {"unchanged": unchanged}
    for edge in work.batch.edge_approvals:
        unchanged = _other_content(Assertion(**stored[edge["id"]]), {})
        yield _claim("approve", edge, {}, {}) | {"unchanged": unchanged}
    for edge in work.batch.edge_settlements:
        clash = f"finding:{clash_id(stored[edge['id']].get('clash', ''))}"
        yield _claim("settle", edge, {}, {"clash": clash})
    for edge in (*work.batch.invalidations, *work.batch.edge_deletes):
        was_image = image(Assertion(**stored[edge["id"]])) if edge["id"] in stored else {}
        before = {name: value for name, value in was_image.items() if name not in _BOOKKEEPING}
        before.setdefault("truth", Assertion._field_defaults["truth"])
        if "status" not in edge:
            yield _claim("delete", edge, before, None)
        elif edge["status"] == RETRACTED:
            yield _claim("retract", edge, before, {"status": RETRACTED})
        else:
            yield _claim("end", edge, before, {"status": edge["status"], "valid_until": edge["at"]})


def _other_content(row: Assertion, written: Json) -> Json:
    stored = {"truth": row.truth} | image(row)
    stored = _with_short_pins(stored) or {}
    return {name: stored[name] for name in CLAIM_CONTENT if name in stored.keys() - written}


def _claim(action: str, edge: Json, before: Json | None, after: Json | None) -> Json:
    fact = fact_of(edge)
    return {
        "kind": "claim",
        "action": action,
        "key": edge.get("claim_key"),
        **fact._asdict(),
        "environment": fact.environment or None,
        "before": _with_short_pins(before),
        "after": _with_short_pins(after),
        "reason": edge.get("reason"),
        "op_index": edge.get("op_index"),
    }


def _with_short_pins(fields: Json | None) -> Json | None:
    if not (fields and fields.get("evidence")):
        return fields
    return fields | {"evidence": list(map(with_short_pin, fields["evidence"]))}

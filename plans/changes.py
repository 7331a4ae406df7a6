"""A batch as a list of changes that a person can judge."""

from collections.abc import Iterator

from plans.batch import fact_of
from plans.model import RETRACTED, STATED, Assertion, Entity, Json, image, phrase
from plans.plan import Work
from plans.times import COMMIT

_BOOKKEEPING = {
    "id",
    "claim_key",
    "key",
    "type",
    "subject",
    "predicate",
    "object",
    "environment",
    "reason",
}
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
)


def list_changes(work: Work) -> list[Json]:
    changes = [*_entity_changes(work), *_claim_changes(work)]
    for note in work.notes:
        after = {"fact": note["becomes"]} if note["becomes"] else None
        before = {"fact": phrase(note["fact"])}
        reason = (
            "The merge gives it to the winner." if after else "Both of its ends are now one entity."
        )
        changes.append(_claim(note["action"], note["fact"], None, before, after, reason))
    return sorted(changes, key=lambda change: _ORDER.index(change["action"]))


def _entity_changes(work: Work) -> Iterator[Json]:
    for upsert in work.batch.entity_upserts:
        fields = {name: value for name, value in upsert.items() if name not in _BOOKKEEPING}
        if spelling := fields.pop("spelling", None):
            fields.setdefault("name", spelling)
        action, before = "add", None
        if stored := work.pre.before["entities"].get(upsert["key"]):
            was = Entity(**stored)
            action, before = "update", {name: getattr(was, name) for name in fields}
            if "properties" in fields:
                before["properties"] = {
                    key: was.properties.get(key) for key in fields["properties"]
                }
        if fields.get("merged_into"):
            action = "merge"
        elif "retracted" in fields:
            action = "retract" if fields["retracted"] else "restore"
        yield {
            "kind": "entity",
            "action": action,
            "key": upsert["key"],
            "before": before,
            "after": fields,
            "reason": upsert.get("reason"),
        }


def _claim_changes(work: Work) -> Iterator[Json]:
    stored = work.pre.before["assertions"]
    for edge in work.batch.edge_upserts:
        fields = {name: value for name, value in edge.items() if name not in _BOOKKEEPING}
        action, before = "add", None
        if edge["id"] in stored:
            was = Assertion(**stored[edge["id"]])
            before = {name: getattr(was, name) for name in fields}
            action = "update" if fields else "restate"
            if was.status != fields.get("status", was.status) == STATED:
                action = "restore"
            fields = {name: value for name, value in fields.items() if value != before[name]}
        else:
            fields.setdefault("valid_from", COMMIT)
        yield _claim(action, fact_of(edge), edge["claim_key"], before, fields, edge.get("reason"))
    for edge in (*work.batch.invalidations, *work.batch.edge_deletes):
        was_image = image(Assertion(**stored[edge["id"]])) if edge["id"] in stored else {}
        before = {name: value for name, value in was_image.items() if name not in _BOOKKEEPING}
        before.setdefault("truth", Assertion._field_defaults["truth"])
        after: Json | None = {"status": edge.get("status"), "valid_until": edge.get("at")}
        action = "end"
        if "status" not in edge:
            action, after = "delete", None
        elif edge["status"] == RETRACTED:
            action, after = "retract", {"status": RETRACTED}
        yield _claim(action, fact_of(edge), edge["claim_key"], before, after, edge.get("reason"))


def _claim(
    action: str,
    fact: tuple[str, str, str, str],
    key: str | None,
    before: Json | None,
    after: Json | None,
    reason: str | None,
) -> Json:
    return {
        "kind": "claim",
        "action": action,
        "key": key,
        "subject": fact[0],
        "predicate": fact[1],
        "object": fact[2],
        "environment": fact[3] or None,
        "before": before,
        "after": after,
        "reason": reason,
    }

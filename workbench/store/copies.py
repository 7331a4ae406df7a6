"""Copies of a text outside the log: in plans, rejections and inbox items."""

import json
from collections.abc import Iterator
from typing import Any

from inbox.item import Item
from plans.issues import Issue
from plans.model import Json, digest, to_json
from plans.plan import OPEN, Plan
from plans.redaction.finding import Wanted, strings_in
from plans.redaction.record import MARK, Copy, Span, with_marks
from workbench.store import inbox_table, plan_table
from workbench.store.store import Store

_ITEM_TEXTS = (
    "created_by", "summary", "details", "evidence", "source_refs", "payload", "rejection_reason",
    "sightings",
)  # fmt: skip
_ENDED = Issue(
    "conflict",
    "It held a text that was redacted.",
    "conflict",
    suggestion="Propose it again without that text.",
)


def find(store: Store, wanted: Wanted) -> list[Copy]:
    """Return a copy for each holder of the text, and each way in which it is written there."""
    found = {
        (holder, text[start:end]): Copy(holder, (start, end), _checksum(text, spans))
        for holder, content in _holders(store)
        for text in strings_in(content)
        for spans in [wanted.spans(text)]
        for start, end in spans
    }
    return sorted(found.values())


def texts_at(store: Store, copies: list[Copy]) -> set[str]:
    """Return the text that `find` found, read from the holders that still have it."""
    found = set()
    for holder, content in _holders(store) if copies else ():
        for copy in (one for one in copies if one.holder == holder):
            start, end = copy.span
            for text in strings_in(content):
                part = text[start:end]
                if part and _checksum(text, Wanted([part]).spans(text)) == copy.checksum:
                    found.add(part)
    return found


def erase(store: Store, wanted: Wanted) -> list[str]:
    """Erase the text from each holder, and return the ids of the open plans that this ends."""
    ended = []
    for plan, content in _plans(store):
        if wanted.is_in(content) or wanted.scrub(content["issues"]) != content["issues"]:
            is_ended = plan.status in OPEN and wanted.is_in(content["work"])
            plan_table.replace(store, _erased_plan(store, plan, content, wanted, is_ended))
            if is_ended:
                ended.append(plan.id)
            if wanted.is_in(content["work"]):
                # Their fingerprints are hashes of the text, with no salt.
                store.rows("DELETE FROM rejections WHERE pot = ? AND plan_id = ?", plan.id)
    for plan_id, reason in _rejections(store):
        if (new := wanted.scrub(reason)) != reason:
            sql = "UPDATE rejections SET reason = ? WHERE pot = ? AND plan_id = ?"
            store.db.execute(sql, (new, store.pot, plan_id))
    for key, _ in _keys(store):
        if wanted.is_in(key):
            store.rows("DELETE FROM plan_keys WHERE pot = ? AND idempotency_key = ?", key)
    for item in inbox_table.select(store):
        texts = _item_texts(item)
        if (erased := wanted.scrub(texts)) != texts:
            inbox_table.save(store, item._replace(**dict(zip(_ITEM_TEXTS, erased, strict=True))))
    return ended


def _erased_plan(store: Store, plan: Plan, content: Json, wanted: Wanted, is_ended: bool) -> Plan:
    issues = [
        issue._replace(message=message, field=field, suggestion=suggestion)
        for issue, (message, field, suggestion) in zip(
            plan.issues, wanted.scrub(content["issues"]), strict=True
        )
    ]
    if content["work"] and not wanted.is_in(content["work"]):
        plan = plan_table.with_work(store, plan)
    else:
        plan = plan._replace(fingerprint=None)
    operations = wanted.scrub(content["operations"])
    if is_ended:
        plan, issues = plan._replace(status="conflict"), [_ENDED, *issues]
    # The content of a plan is a hash of its ops, with no salt.
    if plan.content and (operations != content["operations"] or operations is None):
        plan = plan._replace(content=MARK)
        store.rows("DELETE FROM plan_keys WHERE pot = ? AND plan_id = ?", plan.id)
    return plan._replace(
        issues=issues,
        operations=None if operations is None else to_json(operations),
        idempotency_key=wanted.scrub(plan.idempotency_key),
        created_by=wanted.scrub(plan.created_by),
        risk_reasons=[
            one._replace(reason=wanted.scrub(one.reason), key=wanted.scrub(one.key))
            for one in plan.risk_reasons
        ],
        rejection=plan.rejection
        and plan.rejection | {"reason": wanted.scrub(content["rejection"])},
    )


def _holders(store: Store) -> Iterator[tuple[str, Any]]:
    """Yield the id of each plan and inbox item, with what people and agents wrote in it."""
    for plan, content in _plans(store):
        yield plan.id, list(content.values())
    yield from _rejections(store)
    yield from ((plan_id, key) for key, plan_id in _keys(store))
    for item in inbox_table.select(store):
        yield item.item_id, _item_texts(item)


def _plans(store: Store) -> Iterator[tuple[Plan, Json]]:
    """Yield each plan with its texts, one at a time: together they may not fit in memory."""
    sql = f"SELECT {plan_table.COLUMNS}, work, operations FROM plans WHERE pot = ? AND id > ?"
    last = ""
    while rows := store.rows(f"{sql} ORDER BY id LIMIT 50", last):
        for *columns, work, operations in rows:
            plan = plan_table.plan_of(columns)
            last = plan.id
            texts = {
                "work": work and _work_texts(json.loads(work)),
                "operations": operations and json.loads(operations),
                "issues": [[one.message, one.field, one.suggestion] for one in plan.issues],
                "rejection": plan.rejection and plan.rejection["reason"],
                "header": [plan.idempotency_key, *plan.created_by.values()],
            }
            yield plan, texts


def _work_texts(work: Json) -> list[Any]:
    redaction = work.get("redaction") or {}
    return [work["batch"], work["pre"], work["notes"], redaction.get("reason")]


def _rejections(store: Store) -> list[tuple[str, str]]:
    return store.rows("SELECT DISTINCT plan_id, reason FROM rejections WHERE pot = ?")


def _keys(store: Store) -> list[tuple[str, str]]:
    return store.rows("SELECT idempotency_key, plan_id FROM plan_keys WHERE pot = ?")


def _item_texts(item: Item) -> list[Any]:
    return list(json.loads(to_json([getattr(item, name) for name in _ITEM_TEXTS])))


def _checksum(text: str, spans: list[Span]) -> str:
    """Return a checksum of what is around the text in a string."""
    return digest(f"{len(text)} {with_marks(text, spans)}", 8)

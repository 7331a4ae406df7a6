"""Stored inbox items."""

import json

from inbox.item import Item
from plans.model import to_json
from workbench.store.store import Store


def by_fingerprint(store: Store, fingerprint: str) -> Item | None:
    text = store.value("SELECT item FROM inbox WHERE pot = ? AND fingerprint = ?", fingerprint)
    return text and Item(**json.loads(text))


def save(store: Store, item: Item) -> None:
    store.rows(
        "INSERT INTO inbox (pot, id, status, created_at, fingerprint, item) VALUES (?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (pot, id) DO UPDATE SET status = excluded.status, item = excluded.item",
        *(item.item_id, item.status, item.created_at, item.fingerprint, to_json(item._asdict())),
    )


def select(store: Store, condition: str = "1 = 1", *values: object) -> list[Item]:
    sql = f"SELECT item FROM inbox WHERE pot = ? AND {condition} ORDER BY created_at DESC, id"
    return [Item(**json.loads(text)) for (text,) in store.rows(sql, *values)]

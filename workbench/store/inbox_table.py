"""Stored inbox items."""

import json

from inbox.item import Item
from plans.model import to_json
from workbench.store.query import Query
from workbench.store.store import Store


def save(store: Store, item: Item) -> None:
    store.rows(
        "INSERT INTO inbox (pot, id, status, created_at, fingerprint, item) VALUES (?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (pot, id) DO UPDATE SET status = excluded.status, item = excluded.item",
        *(item.item_id, item.status, item.created_at, item.fingerprint, to_json(item._asdict())),
    )


def select(store: Store, **values: str) -> list[Item]:
    """Return the items with these values in their columns, newest first."""
    rows = Query(store, "inbox").equal(**values).fetch("item", order="created_at DESC, id")
    return [Item(**json.loads(text)) for (text,) in rows]


def by_fingerprint(store: Store, fingerprint: str) -> Item | None:
    return next(iter(select(store, fingerprint=fingerprint)), None)

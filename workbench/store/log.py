"""The log: one entry a commit. A body is portable, and its hash is the mutation's id."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from plans.model import Json, digest
from workbench.store.store import Store

ID_LENGTH = 32


class Entry(NamedTuple):
    seq: int = 0
    id: str = ""
    chain: str = ""  # a hash over this body and every one before it
    at: str = ""
    known_at: str = ""  # later than `at` for an entry that was imported after newer ones
    plan_id: str = ""


_SELECT = f"SELECT {', '.join(Entry._fields)} FROM log WHERE pot = ?"


def _one(store: Store, condition: str, *values: object) -> Entry | None:
    rows = store.rows(f"{_SELECT} {condition} LIMIT 1", *values)
    return Entry._make(rows[0]) if rows else None


def head(store: Store) -> Entry:
    return _one(store, "ORDER BY seq DESC") or Entry()


def by_plan(store: Store, plan_id: str) -> Entry | None:
    return _one(store, "AND plan_id = ?", plan_id)


def by_id(store: Store, start: str) -> list[Entry]:
    """The entries whose id starts with this."""
    rows = store.rows(f"{_SELECT} AND id >= ? AND id < ? LIMIT 5", start, start + "g")
    return list(map(Entry._make, rows))


def last_by(store: Store, moment: str) -> Entry:
    return _one(store, "AND known_at <= ? ORDER BY known_at DESC, seq DESC", moment) or Entry()


def text(store: Store, seq: int) -> str:
    found: str = store.value("SELECT body FROM log WHERE pot = ? AND seq = ?", seq)
    return found


def body(store: Store, seq: int) -> Json:
    found: Json = json.loads(text(store, seq))
    return found


def entries(store: Store) -> Iterator[tuple[Entry, str]]:
    """Each entry with its body, one at a time: together they may not fit in memory."""
    for row in store.rows(f"{_SELECT} ORDER BY seq"):
        yield Entry._make(row), text(store, row[0])


def by_seq(store: Store, seq: int) -> Entry:
    return _one(store, "AND seq = ?", seq) or Entry()


def following(previous: Entry, body_text: str, at: str, plan_id: str) -> Entry:
    full = digest(body_text)
    chain = digest(previous.chain + full)
    return Entry(previous.seq + 1, full[:ID_LENGTH], chain, at, max(at, previous.known_at), plan_id)

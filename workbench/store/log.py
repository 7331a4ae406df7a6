"""The log: one entry a commit. Its body is portable; plans/entry.py has the format."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from plans.entry import ID_LENGTH, mutation_id
from plans.model import Assertion, Entity, Json, digest
from workbench.store.store import Store


class Entry(NamedTuple):
    seq: int = 0
    id: str = ""
    chain: str = ""  # a hash over this body and every one before it
    at: str = ""
    known_at: str = ""  # later than `at` for an entry that was imported after newer ones
    plan_id: str = ""
    format: int = 1
    parents: str = ""  # the ids, apart by spaces, of the latest commits that it had seen
    heads: str = ""  # likewise, the latest commits in the pot once this one was in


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


def holding(store: Store, wanted: str, after: int = 0) -> list[int]:
    """The sequence numbers, in order, of the entries whose body holds a text."""
    sql = "SELECT seq FROM log WHERE pot = ? AND seq > ? AND REPLACE(body, ?, '') <> body"
    return [seq for (seq,) in store.rows(f"{sql} ORDER BY seq", after, wanted)]


def last_change(store: Store, row: Entity | Assertion) -> int | None:
    """The sequence number of the latest commit that wrote a version of this row."""
    if isinstance(row, Assertion):
        where, names = "claims WHERE pot = ? AND claim_key = ? AND id = ?", [row.claim_key, row.id]
    else:
        where, names = "entities WHERE pot = ? AND key = ?", [row.key]
    found: int | None = store.value(f"SELECT MAX(known_from) FROM {where}", *names)
    return found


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


def heads(store: Store, entry: Entry) -> list[str]:
    """The commits, up to this entry, that no other had seen. All the rest are their ancestors."""
    if entry.heads or not entry.seq:
        return entry.heads.split()
    # It was written in format 1, where a commit has seen all with a smaller time and id.
    latest = _one(store, "AND seq <= ? ORDER BY at DESC, id DESC", entry.seq)
    return [latest.id] if latest else []


def outline(store: Store) -> list[Entry]:
    """Every entry, in order, without its body."""
    return list(map(Entry._make, store.rows(f"{_SELECT} ORDER BY seq")))


def following(store: Store, previous: Entry, body: Json, body_text: str) -> Entry:
    """The entry that puts a body into the log after `previous`."""
    at, parents = body["at"], body.get("parents", [])
    entry = Entry(
        seq=previous.seq + 1,
        id=mutation_id(body, body_text),
        at=at,
        known_at=max(at, previous.known_at),
        plan_id=body["plan_id"],
        format=body["format"],
        parents=" ".join(parents),
    )
    unseen = [head for head in heads(store, previous) if head not in parents]
    if entry.format == 1:
        older = (one for head in unseen for one in by_id(store, head) if one.format == 1)
        seen = {one.id for one in older if (one.at, one.id) < (at, entry.id)}
        unseen = [head for head in unseen if head not in seen]
    return entry._replace(
        chain=_chain(previous, entry, body_text), heads=" ".join(sorted([*unseen, entry.id]))
    )


def follows(previous: Entry, entry: Entry, body_text: str) -> bool:
    """Whether an entry and its body are still as they were when they were put after `previous`."""
    return (
        entry.seq == previous.seq + 1
        and entry.known_at == max(entry.at, previous.known_at)
        and entry.chain == _chain(previous, entry, body_text)
        and f'"at":"{entry.at}"' in body_text
        and (entry.format > 1 or entry.id == digest(body_text, ID_LENGTH))
    )


def _chain(previous: Entry, entry: Entry, body_text: str) -> str:
    # In format 1 the id is the start of the body's hash, so it needs no place of its own.
    names = "" if entry.format == 1 else f"{entry.id} {entry.parents}"
    return digest(previous.chain + digest(body_text) + names)


def intact_text(store: Store, entry: Entry) -> str | None:
    """An entry's body, or None if it is missing or was altered."""
    found = text(store, entry.seq)
    return found if found and follows(by_seq(store, entry.seq - 1), entry, found) else None


def body_length(store: Store, seq: int) -> int:
    return store.value("SELECT LENGTH(body) FROM log WHERE pot = ? AND seq = ?", seq) or 0

"""The log: one entry a commit. Its body is portable; plans/entry.py has the format."""

import json
from collections.abc import Collection, Iterator
from typing import NamedTuple

from plans.entry import ID_LENGTH, batch_of, is_erased, mutation_id
from plans.merging.commit import Commit, union
from plans.model import Assertion, Entity, Json, digest, to_json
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
    heads: str = ""  # likewise, the latest in the pot once it was in; '' while all have format 1
    seen: str = ""  # the entries that it had seen, as in "0-7 9-9"; '' for all before it
    reviewed: int = 0
    merges: str = ""  # as JSON, the loser and the winner of each merge that it writes
    redacts: int = 0  # whether it is a redaction
    erased: str = (
        ""  # once a text is erased: the hash of the body in `chain`, then of the present one
    )

    @property
    def commit(self) -> Commit:
        parts = (part.partition("-") for part in self.seen.split())
        seen = tuple((int(first), int(last)) for first, _, last in parts) or ((0, self.seq - 1),)
        return Commit(self.seq, self.id, self.at, self.format, bool(self.reviewed), seen)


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


def among(store: Store, column: str, values: Collection[object]) -> list[Entry]:
    """The entries with one of these values of `id` or `seq`."""
    return list(map(Entry._make, store.among(f"{_SELECT} AND {column} IN", values)))


def redacting(store: Store, after: int = 0) -> list[Entry]:
    """The redactions after an entry, in order."""
    rows = store.rows(f"{_SELECT} AND redacts > 0 AND seq > ?", after)
    return sorted(map(Entry._make, rows))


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
    """The commits, up to this entry, that no other names. A new commit has them as its parents.

    Commits of format 1 name none, so the first later commit names them all.
    """
    if entry.heads:
        return entry.heads.split()
    rows = store.rows("SELECT id FROM log WHERE pot = ? AND seq <= ? ORDER BY id", entry.seq)
    return [commit_id for (commit_id,) in rows]


def outline(store: Store) -> list[Entry]:
    """Every entry, in order, without its body."""
    return list(map(Entry._make, store.rows(f"{_SELECT} ORDER BY seq")))


def following(store: Store, previous: Entry, body: Json, body_text: str) -> Entry:
    """The entry that puts a body into the log after `previous`. Its parents must be there."""
    at, parents = body["at"], body.get("parents", [])
    entry = Entry(
        seq=previous.seq + 1,
        id=mutation_id(body, body_text),
        at=at,
        known_at=max(at, previous.known_at),
        plan_id=body["plan_id"],
        format=body["format"],
        parents=" ".join(parents),
        erased=" ".join([digest(body_text)] * 2) if is_erased(body) else "",
    )
    entry = entry._replace(chain=_chain(previous, entry, body_text))
    return placed(store, previous, entry, body)


def arriving(store: Store, body: Json, body_text: str) -> Entry:
    """The entry that puts another store's commit at the end of the log.

    Two copies of a store may each have committed a plan that was open when they parted. Both commits
    count, and the one that arrives second gets a longer plan id here.
    """
    entry = following(store, head(store), body, body_text)
    is_taken = by_plan(store, entry.plan_id)
    return entry._replace(plan_id=entry.plan_id + entry.id[:8]) if is_taken else entry


def placed(store: Store, previous: Entry, entry: Entry, body: Json) -> Entry:
    """The entry with the columns that follow from its body and from the log before it."""
    merges = to_json(pairs) if (pairs := batch_of(body).merges()) else ""
    entry = entry._replace(heads="", seen="", reviewed=int(body["risk"] != "low"), merges=merges)
    entry = entry._replace(redacts=int("redaction" in body))
    if entry.format == 1 and not previous.heads:
        return entry if previous.known_at < entry.at else entry._replace(seen="0-0")
    parents = set(entry.parents.split())
    unseen = [head for head in heads(store, previous) if head not in parents]
    entry = entry._replace(heads=" ".join(sorted([*unseen, entry.id])))
    if not unseen:
        return entry
    ranges = []
    for parent in among(store, "id", parents):
        ranges += [(parent.seq, parent.seq), *(parent.commit.seen if parent.format > 1 else ())]
    return entry._replace(seen=" ".join(f"{first}-{last}" for first, last in union(ranges)))


def save_place(store: Store, entry: Entry) -> None:
    """Store the columns that `placed` gives."""
    names = ("heads", "seen", "reviewed", "merges", "redacts")
    store.db.execute(
        f"UPDATE log SET {', '.join(f'{name} = ?' for name in names)} WHERE pot = ? AND seq = ?",
        (*(getattr(entry, name) for name in names), store.pot, entry.seq),
    )


def save_erased(store: Store, entry: Entry, body_text: str) -> None:
    """Replace a body by what a redaction leaves of it. The chain stays as it is."""
    first = entry.erased.partition(" ")[0] or digest(text(store, entry.seq))
    store.db.execute(
        "UPDATE log SET body = ?, erased = ? WHERE pot = ? AND seq = ?",
        (body_text, f"{first} {digest(body_text)}", store.pot, entry.seq),
    )


def follows(previous: Entry, entry: Entry, body_text: str) -> bool:
    """Whether an entry and its body are still as they were when they were put after `previous`."""
    return (
        entry.seq == previous.seq + 1
        and entry.known_at == max(entry.at, previous.known_at)
        and entry.chain == _chain(previous, entry, body_text)
        and f'"at":"{entry.at}"' in body_text
        and _is_own_body(entry, body_text)
    )


def _is_own_body(entry: Entry, body_text: str) -> bool:
    if entry.erased:
        return entry.erased.partition(" ")[2] == digest(body_text)
    return entry.format > 1 or entry.id == digest(body_text, ID_LENGTH)


def _chain(previous: Entry, entry: Entry, body_text: str) -> str:
    # In format 1 the id is the start of the body's hash, so it needs no place of its own.
    names = "" if entry.format == 1 else f"{entry.id} {entry.parents}"
    first = entry.erased.partition(" ")[0] or digest(body_text)
    return digest(previous.chain + first + names)


def intact_text(store: Store, entry: Entry) -> str | None:
    """An entry's body, or None if it is missing or was altered."""
    found = text(store, entry.seq)
    return found if found and follows(by_seq(store, entry.seq - 1), entry, found) else None


def body_length(store: Store, seq: int) -> int:
    return store.value("SELECT LENGTH(body) FROM log WHERE pot = ? AND seq = ?", seq) or 0

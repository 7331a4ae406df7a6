"""The cache of sentence vectors. It is a file of its own, so no commit or build ever waits for it."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, Self

from workbench.store import wal
from workbench.workspace import make_folder

_TABLES = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS vectors (hash BLOB PRIMARY KEY, vector BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS pending (hash BLOB UNIQUE, text TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS holders (hash BLOB, side TEXT, key TEXT,
        claim_key TEXT, PRIMARY KEY (hash, side, key, claim_key)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS marks (side TEXT PRIMARY KEY, mark TEXT NOT NULL);
"""


class CacheUnavailable(Exception):
    pass


class Holder(NamedTuple):
    """The entity or claim that has or had a text. The other field is ""."""

    key: str
    claim_key: str


def memory_side(pot: str) -> str:
    return f"memory:{pot}"


def text_hash(text: str) -> bytes:
    return sha256(text.encode()).digest()[:12]


class Vectors:
    def __init__(self, db: sqlite3.Connection, path: Path) -> None:
        self._db, self._path = db, path

    @classmethod
    @contextmanager
    def open(cls, path: Path) -> Iterator[Self]:
        try:
            make_folder(path.parent)
            with closing(sqlite3.connect(path, timeout=20)) as db:
                db.executescript(_TABLES)
                wal.take_over_checkpoints(db)
                yield cls(db, path)
        except (OSError, sqlite3.DatabaseError) as error:
            name = getattr(error, "sqlite_errorname", "")
            is_damaged = name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
            if is_damaged and os.access(path.parent, os.W_OK):
                for suffix in ("-wal", "-shm", ""):
                    Path(f"{path}{suffix}").unlink(missing_ok=True)
                raise CacheUnavailable(f"{path} was damaged, and was dropped; try again.") from None
            raise CacheUnavailable(f"{path} cannot be used ({error}).") from None

    def mark(self, side: str) -> str | None:
        """Return the position up to which the texts of a store were recorded."""
        found = self._db.execute("SELECT mark FROM marks WHERE side = ?", (side,)).fetchone()
        return found[0] if found else None

    def note(self, side: str, mark: str, texts: Iterable[tuple[Holder, str]], anew: bool) -> None:
        with self._db as db:
            db.execute("INSERT OR REPLACE INTO marks VALUES (?, ?)", (side, mark))
            if anew:
                db.execute("DELETE FROM holders WHERE side = ?", (side,))
            for holder, text in texts:
                hashed = text_hash(text)
                db.execute(
                    "INSERT OR IGNORE INTO holders VALUES (?, ?, ?, ?)", (hashed, side, *holder)
                )
                db.execute(
                    "INSERT OR IGNORE INTO pending SELECT ?, ?"
                    " WHERE NOT EXISTS (SELECT 1 FROM vectors WHERE hash = ?)",
                    (hashed, text, hashed),
                )

    def pending(self, most: int) -> list[str]:
        """Texts with no vector, the newest first."""
        sql = "SELECT text FROM pending ORDER BY rowid DESC LIMIT ?"
        return [text for (text,) in self._db.execute(sql, (most,))]

    def lacking(self) -> int:
        return int(self._db.execute("SELECT COUNT(*) FROM pending").fetchone()[0])

    def save(self, vectors: Iterable[tuple[str, bytes]]) -> None:
        rows = [(text_hash(text), vector) for text, vector in vectors]
        with self._db as db:
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
            db.executemany("DELETE FROM pending WHERE hash = ?", (row[:1] for row in rows))
        wal.checkpoint_if_large(self._db, self._path)

    def prune(self) -> None:
        with self._db as db:
            for table in ("vectors", "pending"):
                db.execute(f"DELETE FROM {table} WHERE hash NOT IN (SELECT hash FROM holders)")

    def forget(self, side: str) -> None:
        """Remove the texts and vectors of a store, from the file's free pages too."""
        with self._db as db:
            for table in ("marks", "holders"):
                db.execute(f"DELETE FROM {table} WHERE side = ?", (side,))
        self.prune()
        self._db.execute("VACUUM")
        is_busy, _, _ = self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_busy:
            raise CacheUnavailable("Another process is reading the cache of vectors.")

    def everything(self) -> tuple[list[bytes], bytearray]:
        """The hashes, and their vectors end to end."""
        hashes, blob = [], bytearray()
        for hashed, vector in self._db.execute("SELECT hash, vector FROM vectors"):
            hashes.append(hashed)
            blob += vector
        return hashes, blob

    def holders(self, sides: Sequence[str], hashes: Sequence[bytes]) -> list[Holder]:
        sql = "SELECT key, claim_key FROM holders WHERE hash = ? AND side = ?"
        return [
            Holder._make(row)
            for hashed in hashes
            for side in sides
            for row in self._db.execute(sql, (hashed, side))
        ]

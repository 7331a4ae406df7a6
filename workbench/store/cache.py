"""What builds remember between runs. It lives in the index, and is saved in the build's transaction."""

import marshal
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workbench.store.database import Database

_TABLE = (
    "CREATE TABLE IF NOT EXISTS cache (kind TEXT, name TEXT, value BLOB, PRIMARY KEY (kind, name))"
)
_TEXT_TABLES = (
    "SELECT name FROM sqlite_master WHERE name IN ('code_files', 'code_terms') ORDER BY 1"
)


class Cache:
    """Values by kind and name. With no database it starts empty."""

    def __init__(self, db: "Database | None") -> None:
        has_table = db and db.rows("SELECT 1 FROM sqlite_master WHERE name = 'cache'")
        self._db = db if has_table else None
        self._pending: dict[tuple[str, str], bytes | None] = {}
        self._has_saved = False

    @property
    def is_blank(self) -> bool:
        return self._db is None

    def raw(self, kind: str, name: str) -> bytes | None:
        if (kind, name) in self._pending or self._db is None:
            return self._pending.get((kind, name))
        rows = self._db.rows("SELECT value FROM cache WHERE kind = ? AND name = ?", (kind, name))
        return rows[0][0] if rows else None

    def get(self, kind: str, name: str, default: Any = None) -> Any:
        blob = self.raw(kind, name)
        return default if blob is None else self.loads(blob)

    def loads(self, blob: bytes) -> Any:
        try:
            return marshal.loads(blob)
        except (EOFError, ValueError, TypeError) as error:
            assert self._db is not None
            raise self._db.failure(error) from None

    def every(self, kind: str) -> Iterator[tuple[str, bytes]]:
        sql = "SELECT name, value FROM cache WHERE kind = ?"
        found = dict(self._db.rows(sql, (kind,))) if self._db else {}
        found |= {name: blob for (of, name), blob in self._pending.items() if of == kind}
        return ((name, blob) for name, blob in found.items() if blob is not None)

    def names(self, kind: str) -> set[str]:
        sql = "SELECT name FROM cache WHERE kind = ?"
        stored = {name for (name,) in self._db.rows(sql, (kind,))} if self._db else set()
        return stored | {name for (of, name), blob in self._pending.items() if of == kind and blob}

    def put(self, kind: str, name: str, value: Any) -> None:
        self._pending[kind, name] = marshal.dumps(value)

    def put_raw(self, kind: str, name: str, blob: bytes | None) -> None:
        """Set a value that is already marshalled. None deletes it."""
        self._pending[kind, name] = blob

    def save(self, db: "Database") -> None:
        self._write(db, self._pending)
        counts = marshal.dumps(row_counts(db))
        db.execute("INSERT OR REPLACE INTO cache VALUES ('state', 'rows', ?)", (counts,))

    def save_early(self, db: "Database", kind: str, names: Iterable[str]) -> None:
        """Save some new values that this build will not read again, and free their memory."""
        self._write(db, {(kind, name): self._pending.pop((kind, name)) for name in names})

    def _write(self, db: "Database", values: dict[tuple[str, str], bytes | None]) -> None:
        if self.is_blank and not self._has_saved:
            db.execute(_TABLE)
            db.execute("DELETE FROM cache")
        self._has_saved = True
        changes = values.items()
        db.execute_many(
            "DELETE FROM cache WHERE kind = ? AND name = ?",
            (key for key, blob in changes if blob is None),
        )
        db.execute_many(
            "INSERT OR REPLACE INTO cache VALUES (?, ?, ?)",
            ((*key, blob) for key, blob in changes if blob is not None),
        )


def row_counts(db: "Database") -> list[int]:
    """Count the rows that builds write. Each save keeps the counts, so that a loss shows."""
    tables = ["entities", "claims", "entities_words_docsize", "claims_words_docsize"]
    tables += [name for (name,) in db.rows(_TEXT_TABLES)]  # an earlier release made none
    tables.append("cache WHERE (kind, name) != ('state', 'rows')")
    return [count for table in tables for (count,) in db.rows(f"SELECT COUNT(*) FROM {table}")]

"""One pot in one database."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from workbench.store.database import Database

_MOST_PARAMETERS = 900
PURGE_DUE = "purge-due"  # a setting: the redaction whose text may still be in free space


class Undo(Exception):
    """Takes a transaction back to its savepoint."""


class Store(NamedTuple):
    db: "Database"
    pot: str

    def rows(self, sql: str, *values: object) -> list[Any]:
        """Run a statement whose first parameter is the pot."""
        return self.db.rows(sql, (self.pot, *values))

    def value(self, sql: str, *values: object) -> Any:
        found = self.rows(sql, *values)
        return found[0][0] if found else None

    def setting(self, name: str) -> str | None:
        found: str | None = self.value(
            "SELECT value FROM settings WHERE pot = ? AND name = ?", name
        )
        return found

    def save_setting(self, name: str, value: str) -> None:
        self.rows(
            "INSERT INTO settings (pot, name, value) VALUES (?, ?, ?)"
            " ON CONFLICT (pot, name) DO UPDATE SET value = excluded.value",
            name,
            value,
        )

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Inside a transaction, undo the writes of the block if it raises Undo."""
        self.db.execute("SAVEPOINT block")
        try:
            yield
        except Undo:
            self.db.execute("ROLLBACK TO block")
            raise

    def among(self, sql: str, items: Collection[object], *values: object) -> Iterator[Any]:
        """Like `rows`, where a query ends in `IN` and the items fill its list.

        It runs on parts of the list, so it must not count, group or limit across items.
        """
        listed: list[Any] = list(items)
        if listed and self.db.is_remote:
            # Given a long list, PostgreSQL would rather read the whole pot than look each item up.
            kind = "text" if isinstance(listed[0], str) else "bigint"
            each = f"SELECT q.* FROM unnest(?::{kind}[]) item, LATERAL ({sql} (item) OFFSET 0) q"
            yield from self.db.rows(each, (sorted(set(listed)), self.pot, *values))
            return
        for start in range(0, len(listed), _MOST_PARAMETERS):
            part = listed[start : start + _MOST_PARAMETERS]
            yield from self.rows(f"{sql} ({','.join('?' * len(part))})", *values, *part)

"""Reading what is left in a damaged SQLite store, of the tables that its log cannot give back.

Rows are read one by one, so a bad page costs only those that lie on it or below it. A table's index
lies on other pages, and names the rows that were lost.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from plans.entry import has_id
from plans.model import Json
from workbench.store.database import Database
from workbench.store.schema import MIGRATIONS
from workbench.store.sqlite import SQLite

# What reading a row can raise: a bad page, bad text, or JSON that is not what was written.
_UNREADABLE = (sqlite3.DatabaseError, MemoryError, ValueError, TypeError, KeyError, AttributeError)
_HEADER_BYTES, _PAGE_COUNT = 100, slice(28, 32)
_WIDEST_GAP = 1000  # how far to look for rows beyond the last one found


class Table(NamedTuple):
    key: str  # the column that, with the pot, names a row
    json_columns: tuple[str, ...] = ()
    index_name: str = ""  # the one by pot and key, if it is not the primary key's


TABLES = {
    "log": Table("id", ("body",), "log_by_id"),
    "plans": Table("id", ("details", "work", "operations")),
    "inbox": Table("id", ("item",)),
    "settings": Table("name"),
    "plan_keys": Table("idempotency_key"),
    "rejections": Table("fingerprint"),
}


class Name(NamedTuple):
    pot: str
    key: str


def is_damaged(db: Database) -> bool:
    """Whether a file has a bad page. SQLite does not notice one that held only the end of a text."""
    if db.rows("PRAGMA integrity_check(1)") != [("ok",)]:
        return True
    return any(
        db.rows(f"SELECT 1 FROM {name} WHERE NOT json_valid(COALESCE({column}, '0')) LIMIT 1")
        for name, table in TABLES.items()
        for column in table.json_columns
    )


class DamagedStore:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        # As each table is read: the rows that it is known to have had, and whether those are all.
        self.names: defaultdict[str, set[Name]] = defaultdict(set)
        self.all_named: set[str] = set()
        self.all_read: set[str] = set()
        if self._scan("user_version FROM pragma_user_version") == ([(1,)], True):
            self.all_named |= {"plan_keys", "rejections"}  # format 1 had neither

    @classmethod
    @contextmanager
    def open(cls, copy: Path) -> Iterator[Self]:
        """Open a copy of the store. If that fails, give it a new header, then a new first page."""
        page = _first_page()
        for start in (b"", page[:_HEADER_BYTES], page):
            with copy.open("r+b") as file:
                file.write(start)
            with closing(sqlite3.connect(copy, isolation_level=None)) as connection:
                try:
                    connection.execute("PRAGMA writable_schema = ON")  # bear with a short file
                    connection.execute("SELECT body FROM log LIMIT 0")
                    connection.execute("PRAGMA cell_size_check = ON")
                except _UNREADABLE:
                    if start != page:
                        continue
                yield cls(connection)
                return

    def rows(self, table: str) -> Iterator[Json]:
        """Yield the rows that can be read, in the order in which they were added."""
        about = TABLES[table]
        index = about.index_name or f"sqlite_autoindex_{table}_1"
        listed, is_listed = self._scan(f"rowid, pot, {about.key} FROM {table} INDEXED BY {index}")
        scanned, is_scanned = self._scan(f"rowid FROM {table} NOT INDEXED ORDER BY rowid")
        unread = {
            rowid: Name(pot, key)
            for rowid, pot, key in listed
            if isinstance(rowid, int) and isinstance(pot, str) and isinstance(key, str)
        }
        is_listed &= len(unread) == len(listed)
        known = {*unread, *(rowid for (rowid,) in scanned)}
        read = 0
        for rowid in sorted(known) if is_listed or is_scanned else self._probed(table, known):
            if row := self.row(table, rowid):
                unread.pop(rowid, None)
                self.names[table].add(Name(row["pot"], row[about.key]))
                read += 1
                yield row
        self.names[table].update(unread.values())
        if is_scanned and read == len(known):
            self.all_read.add(table)
        if table in self.all_read or (is_listed and len(listed) == len(known)):
            self.all_named.add(table)

    def row(self, table: str, rowid: int) -> Json | None:
        """Return a row with its `rowid`, or None if it is missing or garbled."""
        with suppress(*_UNREADABLE):
            sql = f"SELECT rowid, * FROM {table} WHERE rowid = ?"
            cursor = self._connection.execute(sql, (rowid,))
            columns = [column for column, *_ in cursor.description]
            row = dict(zip(columns, cursor.fetchone(), strict=True))
            if _is_sound(table, row):
                return row
        return None

    def _scan(self, what: str) -> tuple[list[Any], bool]:
        """Return the rows of a query up to the first bad page, and whether it met none."""
        found = []
        try:
            for row in self._connection.execute(f"SELECT {what}"):
                found.append(row)
        except _UNREADABLE:
            return found, False
        return found, True

    def _probed(self, table: str, known: set[int]) -> list[int]:
        """Return the known row numbers, and those that are found by trying each in turn."""
        found, rowid = set(known), 0
        last = len(known)  # a garbled number may be huge, so the highest is no bound
        from_the_end, _ = self._scan(f"rowid FROM {table} NOT INDEXED ORDER BY rowid DESC")
        found.update(number for (number,) in from_the_end)
        while (rowid := rowid + 1) <= last + _WIDEST_GAP:
            if self._scan(f"rowid FROM {table} WHERE rowid = {rowid:d}")[0]:
                found.add(rowid)
                last = max(last, rowid)
        return sorted(found)

    def copy_rows(self, table: str, db: Database) -> Iterator[Json]:
        """Copy the readable rows of a table into a sound database, and yield each."""
        for row in self.rows(table):
            del row["rowid"]
            places = ", ".join("?" * len(row))
            sql = f"INSERT OR IGNORE INTO {table} ({', '.join(row)}) VALUES ({places})"
            db.execute(sql, list(row.values()))
            yield row

    def missing(self, table: str, db: Database) -> list[Name]:
        """Return the rows that a table is known to have had, and that another database lacks."""
        there = map(Name._make, db.rows(f"SELECT pot, {TABLES[table].key} FROM {table}"))
        return sorted(self.names[table].difference(there))


def _is_sound(table: str, row: Json) -> bool:
    about = TABLES[table]
    if not all(isinstance(row[column], str) for column in ("pot", about.key)):
        return False
    values = {
        name: json.loads(row[name]) for name in about.json_columns if row.get(name) is not None
    }
    return table != "log" or has_id(values["body"], row["body"], row["id"])


def _first_page() -> bytes:
    """Return a first page that knows only the log, which is made first and so starts on page 2."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"PRAGMA page_size = {SQLite.PAGE_BYTES:d}")
        connection.execute(MIGRATIONS[0][0])
        page = bytearray(connection.serialize()[: SQLite.PAGE_BYTES])
    page[_PAGE_COUNT] = bytes(4)  # SQLite then goes by the size of the file
    return bytes(page)

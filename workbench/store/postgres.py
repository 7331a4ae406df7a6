"""A PostgreSQL database: its tables, migrating them, the lock of a pot, and its text index."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from workbench.database_url import DatabaseUrl
from workbench.errors import StoreUnavailable
from workbench.store import postings
from workbench.store.postgres_link import SCHEMA, Link
from workbench.store.schema import MIGRATIONS, check_format
from workbench.store.sqlite import APPLICATION_ID
from workbench.store.store import PURGE_DUE

# A row's `num` is its pot's number times this, plus its place in the pot. So pots share no counter.
POT_ROWS = 2**40
_TABLES = ("entities", "claims")
_PAGE_ROWS = 5000
_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def _text_index(table: str) -> str:
    return f"""
        CREATE TABLE IF NOT EXISTS {table}_words (
            rowid BIGINT PRIMARY KEY, words TEXT NOT NULL, tokens INTEGER NOT NULL);
        CREATE TABLE IF NOT EXISTS {table}_postings (
            pot TEXT NOT NULL, stem TEXT NOT NULL, first BIGINT NOT NULL,
            places INTEGER[] NOT NULL, counts INTEGER[] NOT NULL, PRIMARY KEY (pot, stem, first))"""


_DIALECT = {"serial": "BIGINT PRIMARY KEY"} | {f"{t}_words": _text_index(t) for t in _TABLES}

# What each format needs here beyond its step in schema.py.
_EXTRA = {
    1: (
        "CREATE TABLE pots (pot TEXT PRIMARY KEY,"
        " number BIGINT NOT NULL GENERATED ALWAYS AS IDENTITY (MINVALUE 0))",
        # Whichever end the planner starts from, it then finds a fact without walking a hub.
        "DROP INDEX claims_by_object",
        "CREATE INDEX claims_by_object ON claims (pot, object, predicate, subject)",
        # With statistics, a new pot counts as empty, and any index that starts with `pot` would do.
        *(
            f"ALTER TABLE {table} ALTER pot SET STATISTICS 0"
            for table in ("log", "plans", "inbox", *_TABLES, *(f"{t}_postings" for t in _TABLES))
        ),
    ),
    2: (
        *(
            f"ALTER TABLE {table} ALTER pot SET STATISTICS 0"
            for table in ("plan_keys", "rejections", "repositories", "counts")
        ),
        # Roles get the same rights on the new tables as they have on `plans`.
        """DO $$ DECLARE granted RECORD; BEGIN
            FOR granted IN SELECT (aclexplode(relacl)).* FROM pg_class WHERE oid = 'plans'::regclass
            LOOP EXECUTE 'GRANT ' || granted.privilege_type
                || ' ON plan_keys, rejections, repositories, counts TO '
                || CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END;
            END LOOP; END $$""",
    ),
}


class Postgres(Link):
    is_remote = True

    def __init__(self, url: DatabaseUrl, path: Path) -> None:
        super().__init__(url)
        self.path, self.exists, self.clock_ahead = path, False, 0.0
        self.last_plan: str | None = None
        self._pot, self._base = "", 0  # the pot that is locked, and the `num` before its first
        self._is_upgrading = False  # then every pot is locked

    @classmethod
    @contextmanager
    def open(cls, url: DatabaseUrl, path: Path, create: bool) -> Iterator[Self]:
        """Connect. Unless `create`, a database with no store is left alone, and `exists` is false."""
        with closing(cls(url, path)) as db, db.guarded():
            version = db._format()
            if version < len(MIGRATIONS) and (version or create):
                try:
                    db._migrate()
                except StoreUnavailable as error:
                    if version and error.code == "store_read_only":
                        error.message += (
                            f" It has format {version} and needs an upgrade:"
                            " run `graph status` once as the schema's owner."
                        )
                    raise
            db.exists = bool(version) or create
            yield db

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except json.JSONDecodeError as error:
            raise self.failure(error) from error

    def _format(self) -> int:
        """Return the store's format, or 0 if there is no store yet."""
        asked = datetime.now(UTC).timestamp()
        now, has_format = self.rows(
            "SELECT extract(epoch FROM clock_timestamp()), to_regclass(?) IS NOT NULL",
            (f"{SCHEMA}.format",),
        )[0]
        # A time between question and answer is no sign that the clocks differ.
        self.clock_ahead = now - min(max(now, asked), datetime.now(UTC).timestamp())
        if not has_format:
            # Slower, but it also sees tables that another process has only just made.
            sql = "SELECT bool_or(tablename = 'format') FROM pg_tables WHERE schemaname = ?"
            if (has_format := self.rows(sql, (SCHEMA,))[0][0]) is None:
                return 0
        if not (found := has_format and self.rows(f"SELECT version FROM {SCHEMA}.format")):
            raise self.failure(ValueError(f"the schema {SCHEMA} is not a Graph Workbench store"))
        return check_format(found[0][0], len(MIGRATIONS), self.url)

    def _migrate(self) -> None:
        """Run the missing migrations in one transaction, so an interrupted one changes nothing."""
        with self._changing():
            self.rows("SELECT pg_advisory_xact_lock(?)", (APPLICATION_ID,))
            if (version := self._format()) == len(MIGRATIONS):
                return
            if version:
                self.rows("LOCK TABLE format")  # each writer has read it, so this waits for all
            else:
                # A role that was given the schema may lack the right to make one.
                if not self.rows("SELECT 1 FROM pg_namespace WHERE nspname = ?", (SCHEMA,)):
                    self.rows(f"CREATE SCHEMA {SCHEMA}")
                self.rows(f"CREATE TABLE {SCHEMA}.format (version INTEGER PRIMARY KEY)")
                self.rows("INSERT INTO format VALUES (0)")
            for number, step in enumerate(MIGRATIONS[version:], version + 1):
                statements = [one.format_map(_DIALECT) for one in step]
                self._define("; ".join((*statements, *_EXTRA.get(number, ()))))
            if version:
                from workbench.store.upgrade import upgrade_rows

                self._is_upgrading = True
                try:
                    upgrade_rows(self, version)
                finally:
                    self._is_upgrading = False
            self.rows("UPDATE format SET version = ?", (len(MIGRATIONS),))

    def _define(self, sql: str) -> None:
        # Ranges of keys and the order of results rest on the order of bytes.
        self.rows(re.sub(r"\bTEXT\b", 'TEXT COLLATE "C"', sql))

    @contextmanager
    def writing(self, pot: str, wait: float | None = None) -> Iterator[None]:
        if self._is_upgrading:
            self._pot, (self._base, _) = pot, self.nums(pot)
        if self._mode is not None:
            assert (self._mode, self._pot) == ("writing", pot), "the pot is not locked"
            yield
            return
        with self._changing():
            if wait is not None:
                self.rows(f"SET LOCAL lock_timeout = {wait * 1000:.0f}")
            self.rows(
                "INSERT INTO pots (pot) SELECT ? FROM format"
                " WHERE NOT EXISTS (SELECT FROM pots WHERE pot = ?) ON CONFLICT DO NOTHING",
                (pot, pot),
            )
            sql = "SELECT number, version FROM pots, format WHERE pot = ? FOR UPDATE OF pots"
            number, version = self.rows(sql, (pot,))[0]
            check_format(version, len(MIGRATIONS), self.url)  # an upgrade may have come between
            self._pot, self._base = pot, number * POT_ROWS
            self._retry_from_here()
            yield

    def nums(self, pot: str) -> tuple[int, int]:
        """Return the exclusive bounds of the `num` of a pot's rows."""
        found = self.rows("SELECT number FROM pots WHERE pot = ?", (pot,))
        return (found[0][0] * POT_ROWS, (found[0][0] + 1) * POT_ROWS) if found else (0, 0)

    def rows_text(self, table: str, columns: Sequence[str], pot: str, seq: int) -> bytes:
        row = (
            f"ROW(t.{', t.'.join(columns)}, (SELECT words FROM {table}_words WHERE rowid = t.num))"
        )
        sql = (
            f"SELECT sha256(convert_to(string_agg({row}::text, '' ORDER BY t.num), 'UTF8'))"
            f" FROM {table} t WHERE t.pot = ? AND t.known_from = ?"
        )
        return self.rows(sql, (pot, seq))[0][0] or b""

    def insert_with_words(
        self,
        table: str,
        columns: Sequence[str],
        rows: Sequence[tuple[Any, ...]],
        words: Sequence[str],
    ) -> None:
        if not rows:
            return
        sql = f"SELECT num FROM {table} WHERE num > ? AND num < ? ORDER BY num DESC LIMIT 1"
        [(last,)] = self.rows(sql, (self._base, self._base + POT_ROWS)) or [(self._base,)]
        first, (found, sizes) = last + 1, postings.of(words)
        self._insert(table, ("num", *columns), ((n, *row) for n, row in enumerate(rows, first)))
        self._insert(
            f"{table}_words",
            ("rowid", "words", "tokens"),
            ((first + place, text, sizes[place]) for place, text in enumerate(words) if text),
        )
        self._insert(
            f"{table}_postings",
            ("pot", "stem", "first", "places", "counts"),
            ((self._pot, stem, first, [*at], [*at.values()]) for stem, at in found.items()),
        )

    def _insert(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        if records := [dict(zip(columns, row, strict=True)) for row in rows]:
            sql = f"INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, ?)"
            self.rows(sql, (_as_json(records),))

    def stray_words(self, table: str, pot: str) -> int:
        sql = (
            f"SELECT COUNT(*) FROM {table}_words WHERE rowid > ? AND rowid < ?"
            f" AND NOT EXISTS (SELECT FROM {table} WHERE num = rowid)"
        )
        return int(self.rows(sql, self.nums(pot))[0][0])

    def reset_words(self) -> None:
        for table in _TABLES:
            sql = "SELECT to_regclass(?) IS NULL OR to_regclass(?) IS NULL"
            if self.rows(sql, (f"{table}_words", f"{table}_postings"))[0][0]:
                self._define(_text_index(table))
            bounds = self._base, self._base + POT_ROWS
            self.rows(f"DELETE FROM {table}_words WHERE rowid > ? AND rowid < ?", bounds)
            self.rows(f"DELETE FROM {table}_postings WHERE pot = ?", (self._pot,))

    def purge(self) -> str | None:
        files = (
            "SELECT oid::regclass::text, relfilenode::bigint FROM pg_class"
            " WHERE relnamespace = ?::regnamespace AND relkind = 'r' AND relname <> ALL (?)"
        )
        values = SCHEMA, ["format", "pots"]
        before = self.rows(files, values)
        tables = ", ".join(f"{SCHEMA}.{name}" for name, _ in sorted(before))
        # A rewrite keeps the deleted rows that an older transaction may still read.
        older = (
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
            " AND pid <> pg_backend_pid() AND backend_type = 'client backend'"
            " AND age(backend_xmin) >= (SELECT MIN(age(xmin)) FROM settings WHERE name = ?)"
        )
        if self.rows(older, (PURGE_DUE,)):
            return "An older transaction is still open on the server."
        # It must be sent alone. It passes over a table that is in use or belongs to another role.
        # ANALYZE replaces the samples of values that the planner keeps.
        self._send([f"VACUUM (FULL, ANALYZE, SKIP_LOCKED) {tables}"])
        if set(before).isdisjoint(self.rows(files, values)):
            return None
        return "Only the owner of its tables can rewrite them, and only while they are not in use."

    def damage(self, pot: str) -> list[str]:
        found = []
        for table in _TABLES:
            try:
                with self.reading():
                    cause = "" if self._postings_match(table, pot) else "it differs from its words"
            except StoreUnavailable as error:
                if error.code != "store_damaged":
                    raise
                cause = str(error.__cause__).partition("\n")[0]
            if cause:
                found.append(f"The search index {table}_words is damaged: {cause}.")
        return found

    def _postings_match(self, table: str, pot: str) -> bool:
        sql = f"SELECT COALESCE(SUM({postings.CHECKSUM}), 0) FROM {table}_postings WHERE pot = ?"
        left = self.rows(sql, (pot,))[0][0]
        after, end = self.nums(pot)
        sql = f"SELECT rowid, words FROM {table}_words WHERE rowid > ? AND rowid < ? ORDER BY rowid LIMIT ?"
        while page := self.rows(sql, (after, end, _PAGE_ROWS)):
            left -= postings.checksum(page)
            after, _ = page[-1]
        return bool(left == 0)

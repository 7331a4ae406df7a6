"""A SQLite database: opening, migrating, transactions, its text index and its failures."""

import errno
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, Self

from workbench.errors import IndexUnusable, StoreUnavailable
from workbench.store import file_users, wal
from workbench.store.schema import MIGRATIONS, check_format
from workbench.store.sqlite_uri import sqlite_uri
from workbench.workspace import make_folder

APPLICATION_ID = 0x47525748
LOCK_WAIT_SECONDS = 20.0
_PURGE_WAIT_SECONDS = 2.0
_CACHE_KB, _BULK_CACHE_KB = 64_000, 16_000
_MOST_PARAMETERS = 999  # of one statement, before SQLite 3.32
NOT_ALLOWED = (errno.EACCES, errno.EPERM, errno.EROFS)

TOKENIZER = "tokenize = \"porter unicode61 remove_diacritics 2 categories 'L* N* M* Co'\""
_FTS = f"USING fts5(words, {TOKENIZER})"
_DIALECT = {
    "serial": "INTEGER PRIMARY KEY",
    "entities_words": f"CREATE VIRTUAL TABLE entities_words {_FTS}",
    "claims_words": f"CREATE VIRTUAL TABLE claims_words {_FTS}",
}


def wait_briefly() -> None:
    """From now on, let this process give up on a locked store almost at once."""
    global LOCK_WAIT_SECONDS
    LOCK_WAIT_SECONDS = 0.1


class SQLite:
    _DURABILITY, PAGE_BYTES = "FULL", 4096
    is_remote, clock_ahead = False, 0.0

    def __init__(
        self,
        connection: sqlite3.Connection,
        path: Path,
        exists: bool = True,
        is_read_only: bool = False,
    ) -> None:
        self._connection = connection
        self.path = path
        self.exists = exists
        self.is_read_only = is_read_only
        self.last_plan: str | None = None

    @classmethod
    @contextmanager
    def open(cls, path: Path, create: bool) -> Iterator[Self]:
        """Open a file. Every database failure inside the block becomes StoreUnavailable.

        One that cannot be written is read as it is now. One that cannot be made reads as empty.
        """
        with file_users.using(path), ExitStack() as stack:
            try:
                db = cls._connect(path, create, stack)
            except (OSError, sqlite3.Error) as error:
                raise cls._refined(unavailable(error, path), path) from error
            except StoreUnavailable as error:
                raise cls._refined(error, path) from None
            with db.guarded():
                yield db

    @classmethod
    def _connect(cls, path: Path, create: bool, stack: ExitStack) -> Self:
        try:
            path.stat()
        except FileNotFoundError:
            if not (create and _created(path, cls.PAGE_BYTES)):
                nothing = stack.enter_context(closing(_empty()))
                return cls(nothing, path, exists=False, is_read_only=create)
        writable = _open_to_write(path, cls._DURABILITY, stack)
        connection = writable or _open_to_read(path, stack)
        connection.execute(f"PRAGMA cache_size = -{_CACHE_KB}")
        return cls(connection, path, is_read_only=writable is None)

    @classmethod
    @contextmanager
    def empty(cls, path: Path) -> Iterator[Self]:
        """Open an empty database in memory, in place of a store that does not exist yet."""
        with closing(_empty()) as connection:
            yield cls(connection, path, exists=False)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            raise self.failure(error) from error

    def failure(self, error: Exception) -> StoreUnavailable:
        return self._refined(unavailable(error, self.path), self.path)

    @staticmethod
    def _refined(error: StoreUnavailable, path: Path) -> StoreUnavailable:
        return error

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        # Two stores may be open at once, so a failure is named where it happens.
        try:
            return self.execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self.failure(error) from error

    def execute(self, sql: str, values: Sequence[object] = ()) -> sqlite3.Cursor:
        return self._connection.execute(sql, values)

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(sql, rows)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        self.execute(begin)
        try:
            yield
            self.execute("COMMIT")
        except BaseException:
            self._connection.rollback()
            raise
        if begin != "BEGIN":
            wal.checkpoint_if_large(self._connection, self.path)

    def checkpoint(self) -> None:
        wal.checkpoint(self._connection, self.path)

    def reading(self) -> AbstractContextManager[None]:
        return self._transaction("BEGIN")

    def writing(self, pot: str, wait: float | None = None) -> AbstractContextManager[None]:
        self.require_writable()
        return self._transaction("BEGIN IMMEDIATE") if wait is None else self._hurried(wait)

    @contextmanager
    def _hurried(self, wait: float) -> Iterator[None]:
        self.execute(f"PRAGMA busy_timeout = {wait * 1000:.0f}")
        try:
            with self._transaction("BEGIN IMMEDIATE"):
                yield
        finally:
            self.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000:.0f}")

    def require_writable(self) -> None:
        if self.is_read_only:
            raise self._refined(_read_only(self.path), self.path)

    def rows_text(self, table: str, columns: Sequence[str], pot: str, seq: int) -> bytes:
        fields = ", ".join(
            f"quote(t.{name})" if name == "confidence" else f"t.{name}" for name in columns
        )
        row = f"printf('{'%s|' * (len(columns) + 1)}', {fields}, w.c0)"
        sql = (
            f"SELECT CAST(group_concat({row}) AS BLOB) FROM {table} t"
            f" LEFT JOIN {table}_words_content w ON w.id = t.num WHERE t.pot = ? AND t.known_from = ?"
        )
        return self.execute(sql, (pot, seq)).fetchone()[0] or b""

    def stray_words(self, table: str, pot: str) -> int:
        sql = (
            f"SELECT COUNT(*) FROM {table}_words_docsize WHERE id NOT IN (SELECT num FROM {table})"
        )
        return int(self.execute(sql).fetchone()[0])

    def reset_words(self) -> None:
        for table in ("entities_words", "claims_words"):
            self.execute(f"DROP TABLE IF EXISTS {table}")
            self.execute(_DIALECT[table])

    def add_words(self, table: str, words: Iterable[tuple[int, str]]) -> None:
        sql = f"INSERT INTO {table}_words (rowid, words) VALUES (?, ?)"
        self.execute_many(sql, ((num, text) for num, text in words if text))

    def purge(self) -> str | None:
        self.require_writable()
        # The first checkpoint finds out cheaply whether the last one could succeed.
        if self._empty_wal():
            self.execute("VACUUM")
            if self._empty_wal():
                return None
        return "Another process is using the store."

    def _empty_wal(self) -> bool:
        self.execute(f"PRAGMA busy_timeout = {_PURGE_WAIT_SECONDS * 1000:.0f}")
        try:
            [(is_busy, _, _)] = self.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000:.0f}")
        return not is_busy

    def damage(self, pot: str) -> list[str]:
        if self.is_read_only:  # the check of a text index counts as a write
            with closing(_private_copy(self._connection)) as copy:
                return SQLite(copy, self.path).damage(pot)
        found = [line for (line,) in self.execute("PRAGMA integrity_check(20)") if line != "ok"]
        for table in ("entities_words", "claims_words"):
            try:
                self.execute(f"INSERT INTO {table} ({table}) VALUES ('integrity-check')")
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise
                if not error.sqlite_errorname.startswith("SQLITE_READONLY"):
                    found.append(f"The search index {table} is damaged: {error}.")
        return found

    @contextmanager
    def bulk_loading(self, table: str) -> Iterator[None]:
        """Drop a table's indexes for a block, inside a transaction. Making them later is quicker."""
        sql = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = ?"
        indexes = self.rows(sql, (table,))
        for name, _ in indexes:
            self.execute(f"DROP INDEX {name}")
        # Rows are mostly appended, so a large cache would only keep pages that are finished.
        self.execute(f"PRAGMA cache_size = -{_BULK_CACHE_KB}")
        try:
            yield
            for _, create in indexes:
                self.execute(create)
        finally:
            self.execute(f"PRAGMA cache_size = -{_CACHE_KB}")

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        """Insert rows inside a transaction, many with each statement, which is quicker."""
        if not rows:
            return
        # Binding is a large part of the cost, so a value that all rows share is bound only once.
        own = dict(zip(columns, zip(*rows, strict=True), strict=True))
        # The last column always stays, since a row of VALUES cannot be empty.
        shared = {name: own.pop(name)[0] for name in columns[:-1] if _is_constant(own[name])}
        rest = list(zip(*own.values(), strict=True))
        places, most = f"({', '.join('?' * len(own))})", _MOST_PARAMETERS // len(columns)

        def statement(count: int) -> str:
            # OR FAIL spares a journal for each statement. A failure undoes the whole transaction.
            return (
                f"INSERT OR FAIL INTO {table} ({', '.join([*shared, *own])})"
                f" SELECT {'?, ' * len(shared)}* FROM (VALUES {', '.join([places] * count)})"
            )

        whole = len(rows) - len(rows) % most
        for at in range(0, whole, most):
            values = chain.from_iterable(rest[at : at + most])
            self.execute(statement(most), (*shared.values(), *values))
        self.execute_many(statement(1), ((*shared.values(), *row) for row in rest[whole:]))

    def insert_with_words(
        self,
        table: str,
        columns: Sequence[str],
        rows: Sequence[tuple[Any, ...]],
        words: Sequence[str],
    ) -> None:
        first = self.execute(f"SELECT COALESCE(MAX(num), 0) + 1 FROM {table}").fetchone()[0]
        # SQLite gives each row the number after the highest, so they run on from `first`.
        self.insert(table, columns, rows)
        self.add_words(table, enumerate(words, first))

    def delete_with_words(self, table: str, column: str, pot: str, values: Iterable[str]) -> None:
        rows = [(pot, value) for value in values]
        where = f"FROM {table} WHERE pot = ? AND {column} = ?"
        self.execute_many(f"DELETE FROM {table}_words WHERE rowid IN (SELECT num {where})", rows)
        self.execute_many(f"DELETE {where}", rows)


class IndexFile(SQLite):
    """The database of the index. Its faults are mended by building it anew."""

    _DURABILITY = "NORMAL"  # a power cut may cost the last build, and never the file
    PAGE_BYTES = 8192  # quicker for one large transaction, slower for many small ones

    @staticmethod
    def _refined(error: StoreUnavailable, path: Path) -> StoreUnavailable:
        if error.code == "store_read_only":
            return read_only_index(path)
        if error.code not in ("store_damaged", "store_too_new"):
            return error
        message = f"The index {path} is damaged, or was made by a later release."
        return IndexUnusable(error.code, message, next_action="graph build --rebuild")


def _is_constant(values: Sequence[object]) -> bool:
    return values[-1] == values[0] and values.count(values[0]) == len(values)


def read_only_index(path: Path) -> StoreUnavailable:
    message = (
        f"The index {path} cannot be built, since it is read-only here. In an agent's sandbox, "
        "use the MCP tools of graph-workbench, which run outside it."
    )
    return StoreUnavailable("store_read_only", message)


def _read_only(path: Path) -> StoreUnavailable:
    message = (
        f"The store {path} is read-only here, so nothing was written. In an agent's sandbox, "
        "use the MCP tool for this, such as `record` or `propose` of graph-workbench, which runs "
        "outside it. Elsewhere, grant write access to the file and its folder."
    )
    return StoreUnavailable("store_read_only", message)


def _open_to_write(path: Path, durability: str, stack: ExitStack) -> sqlite3.Connection | None:
    """Open a file and bring it to the present format. Returns None if it is read-only."""
    if not (_can_write(path) and _can_write(path.parent)):
        return None
    uri = sqlite_uri(path, "rw")
    connection = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=LOCK_WAIT_SECONDS)
    stack.callback(connection.close)
    try:
        version = _format(connection, path)
    except sqlite3.OperationalError as error:
        # Some sandboxes, such as Landlock, show a file as writable and refuse only the attempt.
        if not error.sqlite_errorname.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY")):
            raise
        connection.close()
        return None
    if version < len(MIGRATIONS):
        with _locked(path):
            _migrate(connection, path)
    connection.execute(f"PRAGMA synchronous = {durability}")
    wal.take_over_checkpoints(connection)
    return connection


def _open_to_read(path: Path, stack: ExitStack) -> sqlite3.Connection:
    """Open a read-only file. One of an older format is upgraded in a private copy."""
    from workbench.store.read_only import snapshot

    connection = stack.enter_context(snapshot(path, LOCK_WAIT_SECONDS))
    if _format(connection, path) < len(MIGRATIONS):
        connection = stack.enter_context(closing(_private_copy(connection)))
        _migrate(connection, path)
    connection.execute("PRAGMA query_only = ON")  # or a write to a copy would seem to succeed
    return connection


def _private_copy(connection: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None)
    connection.backup(copy)
    return copy


def _can_write(path: Path) -> bool:
    return os.access(path, os.W_OK, effective_ids=os.access in os.supports_effective_ids)


def _empty() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", isolation_level=None)
    _migrate(connection, Path(":memory:"))
    return connection


def _created(path: Path, page_bytes: int) -> bool:
    """Create the file. Returns False if its place is read-only."""
    try:
        _create(path, page_bytes)
    except OSError as error:
        if error.errno not in NOT_ALLOWED:
            raise
        return False
    return True


def _create(path: Path, page_bytes: int) -> None:
    """Create the file under another name and rename it, so it is never seen half made."""
    make_folder(path.parent)
    with _locked(path):
        if path.exists():
            return
        if Path(f"{path}-wal").exists() and Path(f"{path}-wal").stat().st_size:
            raise sqlite3.DatabaseError("the file is gone, but its write-ahead log is still there")
        draft = path.with_suffix(".new")
        for suffix in ("", "-journal", "-wal", "-shm"):
            Path(f"{draft}{suffix}").unlink(missing_ok=True)
        with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
            connection.execute(f"PRAGMA page_size = {page_bytes:d}")
            _migrate(connection, path)
            connection.execute("PRAGMA journal_mode = WAL")
        draft.replace(path)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    from filelock import FileLock

    with FileLock(f"{path}.lock", timeout=LOCK_WAIT_SECONDS * 3):
        yield


def _format(connection: sqlite3.Connection, path: Path) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID or version < 1:
        raise sqlite3.DatabaseError("the file is empty, or is not a Graph Workbench store")
    return check_format(version, len(MIGRATIONS), path)


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    """Run the missing migrations in one transaction, so an interrupted one changes nothing."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        for step in MIGRATIONS[version:]:
            for statement in step:
                connection.execute(statement.format_map(_DIALECT))
        if version:
            from workbench.store.upgrade import upgrade_rows

            upgrade_rows(SQLite(connection, path), version)
        connection.execute(f"PRAGMA user_version = {max(version, len(MIGRATIONS))}")
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")


def unavailable(error: Exception, path: Path) -> StoreUnavailable:
    name, _, cause = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").partition("_")
    if cause == "SHORT_READ":
        name = "CORRUPT"  # the file was cut off within a page
    number = getattr(error, "errno", None)
    if name in ("BUSY", "LOCKED", "PROTOCOL") or isinstance(error, TimeoutError):
        message = f"The store {path} is locked by another process, and the wait ran out. Try again."
        return StoreUnavailable("store_locked", message, retryable=True)
    if name in ("FULL", "IOERR") or number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        message = (
            f"The disk that holds {path} is full or failing ({error}). Free space, then try again."
        )
        return StoreUnavailable("disk_full", message, retryable=True)
    if name in ("READONLY", "PERM") or number in NOT_ALLOWED:
        return _read_only(path)
    if name == "CANTOPEN" or isinstance(error, OSError):
        message = (
            f"The store {path} cannot be opened ({error}). Check the path and its permissions."
        )
        return StoreUnavailable("store_unavailable", message)
    message = f"The store {path} is damaged ({error}). It was left as it is. Try `graph repair`, or restore a backup."
    return StoreUnavailable("store_damaged", message)

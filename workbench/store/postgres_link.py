"""A connection to PostgreSQL: statements, transactions, and what its failures mean.

Nothing is prepared, and every setting and lock ends with its transaction, so a pooler may give
each transaction another server connection. psycopg quotes the values into the statements, which
lets those whose answer nobody reads travel with the next query.
"""

import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.adapt import Buffer, Loader
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from workbench.database_url import DatabaseUrl, malformed
from workbench.errors import StoreUnavailable

SCHEMA = "graph_workbench"
LOCK_WAIT_SECONDS = 20.0
_ATTEMPTS = 5
_MOST_QUEUED, _MOST_REPLAYED = 2**20, 2**25  # characters
_SERIALISATION = ("40001", "40P01")
_NO_ANSWER = re.compile(r"(?:INSERT|UPDATE|DELETE) ")

# A server that has gone silent is given up after about a minute.
_DEFAULTS = {
    "fallback_application_name": "graph",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
}
# Every query has an index made for it, and walks it in order as SQLite does. Statistics must not
# decide that, since they are out of date just when it matters: in a new pot, during a bulk load.
_SETTINGS = (
    f"SET LOCAL search_path = {SCHEMA}; SET LOCAL extra_float_digits = 3; SET LOCAL jit = off;"
    " SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off"
)


class _Number(Loader):
    """SUM gives a `numeric`, which would come as a Decimal."""

    def load(self, data: Buffer) -> int | float:
        text = bytes(data)
        return int(text) if text.lstrip(b"-").isdigit() else float(text)


class Link:
    def __init__(self, url: DatabaseUrl) -> None:
        self.url = url
        self._connection = _connect(url)
        self._cursor = psycopg.ClientCursor(self._connection)
        self._mode: str | None = None  # of the open transaction
        self._queued: list[str] = []
        self._queued_size = 0
        self._written: list[str] | None = None  # since the savepoint, if that can be done again
        self._written_size = 0

    def close(self) -> None:
        self._connection.close()

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        statement = self._bound(sql, values)
        if self._mode is None:
            # Statements that are sent together are one transaction.
            return self._send([_settings(), statement])
        self._queued.append(statement)
        self._queued_size += len(statement)
        can_wait = _NO_ANSWER.match(sql) and " RETURNING " not in sql
        if self._mode == "writing" and can_wait and self._queued_size < _MOST_QUEUED:
            return []
        return self._flush()

    def execute(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        return self.rows(sql, values)

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        for values in rows:
            self.rows(sql, values)

    def _bound(self, sql: str, values: Sequence[object]) -> str:
        try:
            return self._cursor.mogrify(_with_placeholders(sql), list(map(_plain, values)))
        except psycopg.OperationalError as error:  # quoting needs the connection
            raise self.failure(error) from error

    def _flush(self) -> list[Any]:
        statements, self._queued, self._queued_size = self._queued, [], 0
        answer = self._send(statements)
        if self._written is not None:
            writes = [one for one in statements if not one.startswith("SELECT")]
            self._written += writes
            self._written_size += sum(map(len, writes))
            if self._written_size > _MOST_REPLAYED:
                self._written = None
        return answer

    def _send(self, statements: list[str]) -> list[Any]:
        """Send statements in one round trip, and return the rows of the last."""
        again: list[str] = []
        attempt = 0
        while True:
            try:
                self._cursor.execute("; ".join((*again, *statements)))
                while self._cursor.nextset():
                    pass
                has_rows = self._cursor.rownumber is not None
                return self._cursor.fetchall() if has_rows else []
            except psycopg.Error as error:
                attempt += 1
                can_retry = self._mode is None or (self._written is not None and self._has_failed())
                if error.sqlstate not in _SERIALISATION or not can_retry or attempt == _ATTEMPTS:
                    raise self.failure(error) from error
            if self._written is not None:
                # The pot's lock is older than the savepoint, so all that was read still holds.
                again = ["ROLLBACK TO locked", *self._written]
            time.sleep(0.02 * attempt)

    def _has_failed(self) -> bool:
        return self._connection.info.transaction_status == TransactionStatus.INERROR

    def _retry_from_here(self) -> None:
        self._queued.append("SAVEPOINT locked")
        self._flush()
        self._written, self._written_size = [], 0

    @contextmanager
    def _transaction(self, mode: str, *opening: str) -> Iterator[None]:
        self._mode, self._queued = mode, [*opening, _settings()]
        try:
            yield
            if mode == "writing":
                # After a failed statement, COMMIT would roll back and report no error.
                if self._has_failed():
                    raise self.failure(psycopg.Error("a statement of the transaction failed"))
                self._queued.append("COMMIT")
                self._flush()
        finally:
            self._mode, self._queued, self._queued_size, self._written = None, [], 0, None
            if self._connection.info.transaction_status != TransactionStatus.IDLE:
                with suppress(psycopg.Error):
                    self._cursor.execute("ROLLBACK")

    def reading(self) -> AbstractContextManager[None]:
        if self._mode is not None:
            return nullcontext()
        return self._transaction("reading", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def _changing(self) -> AbstractContextManager[None]:
        # Each statement must see what was committed while the lock was waited for. A client that
        # stalls or vanishes with the lock is cut off.
        return self._transaction(
            "writing",
            "BEGIN ISOLATION LEVEL READ COMMITTED",
            "SET LOCAL idle_in_transaction_session_timeout = '2min'",
        )

    def failure(self, error: Exception) -> StoreUnavailable:
        state = getattr(error, "sqlstate", None) or ""
        cause = error.diag.message_primary if isinstance(error, psycopg.Error) else None
        cause, store = cause or " ".join(str(error).split()), f"The store {self.url}"
        if isinstance(error, psycopg.Error) and (self._connection.closed or state[:2] == "08"):
            message = (
                f"The connection to {self.url} was lost ({cause}). A write that was under way has "
                "landed whole or not at all, and committing a plan again is safe."
            )
            return StoreUnavailable("connection_lost", message, retryable=True)
        if state in ("55P03", *_SERIALISATION):
            message = (
                f"{store} is locked by another process, and the wait ran out ({cause}). Try again."
            )
            return StoreUnavailable("store_locked", message, retryable=True)
        if state in ("53100", "58030"):
            message = f"The disk that holds {self.url} is full or failing ({cause}). Free space, then try again."
            return StoreUnavailable("disk_full", message, retryable=True)
        if state in ("25006", "42501"):
            message = f"{store} is read-only or closed to this role ({cause})."
            return StoreUnavailable("store_read_only", message)
        if (
            state in ("42P01", "42P07")
            or state[:2] in ("23", "XX")
            or isinstance(error, ValueError)
        ):
            message = f"{store} is damaged ({cause}). It was left as it is. Try `graph repair`, or restore a backup."
            return StoreUnavailable("store_damaged", message)
        message = f"{store} refused a statement ({cause})."
        return StoreUnavailable("store_unavailable", message, retryable=state[:2] in ("53", "57"))


def _settings() -> str:
    return f"{_SETTINGS}; SET LOCAL lock_timeout = {LOCK_WAIT_SECONDS * 1000:.0f}"


@lru_cache(256)
def _with_placeholders(sql: str) -> str:
    parts = sql.replace("%", "%%").split("'")
    parts[::2] = [part.replace("?", "%s") for part in parts[::2]]
    return "'".join(parts)


def _plain(value: object) -> object:
    if isinstance(value, str):
        # No text with a NUL is let in, so one that is asked for only has to match nothing.
        return value.replace("\0", "\ufffd")
    if isinstance(value, list):
        return list(map(_plain, value))
    return int(value) if isinstance(value, bool) else value


def _connect(url: DatabaseUrl) -> psycopg.Connection[Any]:
    patience = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", "10")}
    try:
        given = conninfo_to_dict(url.with_password())
    except (psycopg.Error, UnicodeError):
        raise malformed() from None
    options: dict[str, Any] = _DEFAULTS | patience | given | {"client_encoding": "UTF8"}
    try:
        connection = psycopg.connect(autocommit=True, prepare_threshold=None, **options)
    except (psycopg.Error, UnicodeError) as error:
        cause = " ".join(str(error).partition("\n")[0].split())
        # libpq gives no code for a failed connection, so a refusal is told by its words.
        refusal = "password|authenticat|pg_hba|does not exist|no such|denied|invalid|certificate"
        retryable = isinstance(error, psycopg.OperationalError) and not re.search(refusal, cause)
        message = f"The store {url} cannot be reached ({cause})."
        raise StoreUnavailable("store_unavailable", message, retryable=retryable) from None
    encoding = connection.info.parameter_status("server_encoding")
    if (major := connection.info.server_version // 10_000) < 15 or encoding != "UTF8":
        connection.close()
        message = (
            f"The store {url} is PostgreSQL {major} with the encoding {encoding}. "
            "It needs PostgreSQL 15 or newer, and a database in UTF8."
        )
        raise StoreUnavailable("unsupported_store", message)
    connection.adapters.register_loader("numeric", _Number)
    return connection

"""Checkpoints that cannot meet SQLite's WAL-reset bug (https://sqlite.org/wal.html#walresetbug).

Up to 3.51.2, a checkpoint can lose later commits if another connection starts the write-ahead log
anew just as it begins. Only a writer does that, and SQLite's automatic checkpoints do not keep
writers out. So those are turned off, and ours run while we hold the write lock. The checkpoint that
the last connection makes as it closes is safe, since it locks the whole file.
"""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from workbench.store.sqlite_uri import sqlite_uri

# At SQLite's own 1,000 pages, a bulk load copies the same pages back after every chunk.
MAX_BYTES = 64 * 1024 * 1024


def take_over_checkpoints(connection: sqlite3.Connection) -> None:
    """Turn automatic checkpoints off. Call `checkpoint_if_large` after each commit."""
    connection.execute("PRAGMA wal_autocheckpoint = 0")
    # A log that starts anew is cut to this size, so a larger file is one that needs a checkpoint.
    connection.execute(f"PRAGMA journal_size_limit = {MAX_BYTES}")


def checkpoint_if_large(connection: sqlite3.Connection, path: Path) -> None:
    with suppress(OSError):
        if os.path.getsize(f"{path}-wal") > MAX_BYTES:
            checkpoint(connection, path)


def checkpoint(connection: sqlite3.Connection, path: Path) -> None:
    """Copy the log into the database, unless someone is writing. A failure loses nothing."""
    # A connection cannot checkpoint inside its own transaction, so a second one holds the lock.
    with (
        suppress(sqlite3.OperationalError),
        closing(sqlite3.connect(sqlite_uri(path, "rw"), uri=True, timeout=0)) as holder,
    ):
        holder.execute("BEGIN IMMEDIATE")
        connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

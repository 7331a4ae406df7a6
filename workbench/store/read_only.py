"""Reading a SQLite file that this process cannot write, while other processes may.

SQLite does that itself, under its own locks, if the `-wal` and `-shm` files are there. But the last
connection to close deletes them, and a reader that cannot make them anew cannot open the file.
Then it is copied. `immutable=1` is no way out: a writer may start at any time, and tear the read.

The copy is made under the shared lock that each SQLite connection holds on the file. Nobody can
write without both side files, and nobody can delete one while that lock is held. So if one is
still missing after the copy, nothing was written meanwhile. See https://sqlite.org/walformat.html.
"""

import os
import shutil
import sqlite3
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from workbench.store.sqlite_uri import sqlite_uri

SHARED_LOCK_START, SHARED_LOCK_BYTES = 0x40000002, 510  # fixed by the file format
_WAL_HEADER_BYTES = 32
_MOST_BYTES_IN_MEMORY = 256 * 1024 * 1024
_PAUSE_SECONDS = 0.01
# What a reader is told while a writer is making, recovering or deleting the side files.
_PASSING = ("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY", "SQLITE_PROTOCOL")

# Closing a file drops every lock that the process has on it, SQLite's too. So a file is never
# opened for copying while any thread reads it in place.
_opening = threading.Lock()
_readers_in_place = Counter[Path]()


class _SideFiles(NamedTuple):
    has_shm: bool
    has_journal: bool  # only if someone took the file out of WAL mode
    wal_start: bytes | None  # its header and one byte more; None if there is no such file

    @classmethod
    def of(cls, path: Path) -> "_SideFiles":
        try:
            with open(f"{path}-wal", "rb") as wal:
                start = wal.read(_WAL_HEADER_BYTES + 1)
        except FileNotFoundError:
            start = None
        return cls(Path(f"{path}-shm").exists(), Path(f"{path}-journal").exists(), start)

    @property
    def are_usable(self) -> bool:
        """Whether SQLite can read through them without the right to write.

        It cannot if a writer was killed with only the log's header written. A write would lengthen
        that log or give it a new header, so there too a copy is good if they stay the same.
        """
        if self.wal_start is None:
            return self.has_journal  # then the file may be half written, and only SQLite can tell
        return self.has_shm and len(self.wal_start) != _WAL_HEADER_BYTES


@contextmanager
def snapshot(path: Path, wait: float) -> Iterator[sqlite3.Connection]:
    """Open a connection that sees all commits made so far, and no later one.

    Args:
        path: The database.
        wait: For how many seconds to try again while a writer starts or ends.
    """
    deadline = time.monotonic() + wait
    with ExitStack() as stack:
        while (connection := _try_to_open(path, stack)) is None:
            if time.monotonic() > deadline:
                raise TimeoutError
            time.sleep(_PAUSE_SECONDS)
        yield connection


def _try_to_open(path: Path, stack: ExitStack) -> sqlite3.Connection | None:
    with _opening:
        # Windows has other locks, so there it is left to SQLite.
        if _readers_in_place[path] or _SideFiles.of(path).are_usable or sys.platform == "win32":
            return stack.enter_context(_in_place(path))
        copy = _copy(path)
        return stack.enter_context(closing(copy)) if copy else None


@contextmanager
def _in_place(path: Path) -> Iterator[sqlite3.Connection | None]:
    """Open the file itself. Gives None if a writer was in the way. Enter it under `_opening`."""
    uri = sqlite_uri(path, "ro")
    connection = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=0)
    try:
        # Any new transaction could meet a writer that is starting, so this one is kept open.
        connection.execute("BEGIN")
        connection.execute("PRAGMA user_version").fetchall()
    except sqlite3.Error as error:
        connection.close()
        if not error.sqlite_errorname.startswith(_PASSING):
            raise
        yield None
        return
    _readers_in_place[path] += 1
    try:
        yield connection
    finally:
        with _opening:
            connection.close()
            _readers_in_place[path] -= 1


def _copy(path: Path) -> sqlite3.Connection | None:
    """Open a private copy of the file. Returns None if a writer was in the way."""
    import fcntl

    with path.open("rb") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB, SHARED_LOCK_BYTES, SHARED_LOCK_START)
        except (BlockingIOError, PermissionError):  # systems differ in which means "held"
            return None
        before = _SideFiles.of(path)
        if before.are_usable:
            return None
        size = os.fstat(file.fileno()).st_size
        has_commits_in_wal = len(before.wal_start or b"") > _WAL_HEADER_BYTES
        if has_commits_in_wal or not 0 < size <= _MOST_BYTES_IN_MEMORY:
            return _copy_on_disk(file, path, before)
        content = bytearray(size)
        file.readinto(content)
        return _in_memory(content) if _SideFiles.of(path) == before else None


def _in_memory(content: bytearray) -> sqlite3.Connection:
    """Open a file's bytes. That needs no temporary folder, which the strictest sandboxes lack."""
    content[18:20] = b"\x01\x01"  # not in WAL mode, as `sqlite3_deserialize` requires
    connection = sqlite3.connect(":memory:", isolation_level=None)
    connection.deserialize(content)
    return connection


def _copy_on_disk(file: BinaryIO, path: Path, before: _SideFiles) -> sqlite3.Connection | None:
    """Copy the file with its log. The copy has no name once it is open, so nothing is left behind."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        with copy.open("wb") as target:
            shutil.copyfileobj(file, target)
        if before.wal_start:
            shutil.copyfile(f"{path}-wal", f"{copy}-wal")
        if _SideFiles.of(path) != before:
            return None
        with ExitStack() as on_failure:
            connection = sqlite3.connect(copy, isolation_level=None)
            on_failure.callback(connection.close)
            connection.execute("PRAGMA journal_mode = OFF")  # which takes in the log
            on_failure.pop_all()
        return connection

"""Putting a new database in the place of a damaged one, while other processes may want it.

The file is overwritten, not renamed over: a process that had opened the old one would pair it with the
new one's write-ahead log. SQLite cannot lock a file that it cannot read, so its exclusive lock is taken
by hand. See https://sqlite.org/lockingv3.html.

While the file is half written it starts with a mark, so that SQLite refuses it, and the next repair
finishes the copy.
"""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Self

from workbench.store import file_users, sqlite
from workbench.store.read_only import SHARED_LOCK_BYTES, SHARED_LOCK_START

_PENDING_BYTE = 0x40000000  # while it is locked, no new connection gets in
_MARK = b"repair under way"  # as long as the text that a SQLite file starts with
_PAUSE_SECONDS = 0.02


class Replacement:
    """A store's file that nobody else has open, and a folder in which to make its successor."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        # Closing any other handle on the file would drop the lock, so all goes through this one.
        self._path, self._file, self._wal = path, file, Path(f"{path}-wal")
        self.folder = Path(f"{path}.repair")
        self.draft = self.folder / "new.db"

    @classmethod
    @contextmanager
    def of(cls, path: Path) -> Iterator[Self]:
        """Wait until every connection has closed, and keep new ones waiting."""
        try:
            with file_users.alone(path, sqlite.LOCK_WAIT_SECONDS), path.open("r+b") as file:
                _lock(file)
                replacement = cls(path, file)
                try:
                    replacement._clean_up()
                    replacement.folder.mkdir(exist_ok=True)
                    yield replacement
                finally:
                    replacement._clean_up()
        except OSError as error:
            raise sqlite.unavailable(error, path) from error

    @property
    def is_half_done(self) -> bool:
        """Whether the draft is complete, and the file no longer holds the old store."""
        is_marked = os.pread(self._file.fileno(), len(_MARK), 0) == _MARK
        has_wal = self._wal.exists() and self._wal.stat().st_size
        return is_marked and not has_wal and self.draft.exists()

    def _clean_up(self) -> None:
        if not self.is_half_done:
            shutil.rmtree(self.folder, ignore_errors=True)

    def copy_old(self, target: Path) -> None:
        """Copy the file, with its write-ahead log. Only those who may read it may read the copy."""
        target.parent.mkdir(exist_ok=True)
        self._file.seek(0)
        with target.open("wb") as copy:
            shutil.copymode(self._path, target)
            shutil.copyfileobj(self._file, copy)
        if self._wal.exists():
            shutil.copy(self._wal, f"{target}-wal")

    def swap(self, *kept: Path) -> None:
        """Overwrite the file with the draft, once that and the `kept` folders are safe on disk."""
        for folder in (self.folder, *kept):
            for path in (*folder.iterdir(), folder, folder.parent):
                _flush(path)
        self._write_start(_MARK)
        for suffix in ("-wal", "-shm", "-journal"):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        _flush(self._path.parent)
        with self.draft.open("rb") as draft:
            start = draft.read(len(_MARK))
            shutil.copyfileobj(draft, self._file)
        self._file.truncate()
        self._write_start(start)

    def _write_start(self, start: bytes) -> None:
        """Write the first bytes, after all earlier writes and before all later ones."""
        self._file.flush()
        os.fsync(self._file.fileno())
        self._file.seek(0)
        self._file.write(start)
        self._file.flush()
        os.fsync(self._file.fileno())


def _lock(file: BinaryIO) -> None:
    if sys.platform == "win32":
        raise OSError("on Windows a damaged file cannot be replaced; move it away and sync")
    import fcntl

    deadline = time.monotonic() + sqlite.LOCK_WAIT_SECONDS
    while True:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, _PENDING_BYTE)
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, SHARED_LOCK_BYTES, SHARED_LOCK_START)
        except (BlockingIOError, PermissionError):  # systems differ in which means "held"
            if time.monotonic() > deadline:
                raise TimeoutError from None
            time.sleep(_PAUSE_SECONDS)
        else:
            return


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

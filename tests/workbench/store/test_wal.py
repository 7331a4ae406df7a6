"""Checkpoints, and opening a file by its URI."""

import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from workbench.store import wal
from workbench.store.sqlite import SQLite
from workbench.store.sqlite_uri import sqlite_uri


def fill(db, rounds):
    db.execute("CREATE TABLE filler (bytes BLOB)")
    for _ in range(rounds):
        with db.writing("default"):
            db.execute("INSERT INTO filler VALUES (zeroblob(50000))")


def test_nobody_can_write_during_a_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(wal, "MAX_BYTES", 200_000)
    path, attempts = tmp_path / "memory.db", []

    def try_to_write(statement):
        if "wal_checkpoint" in statement:
            with closing(sqlite3.connect(path, timeout=0)) as other:
                try:
                    other.execute("BEGIN IMMEDIATE")
                    attempts.append("wrote")
                except sqlite3.OperationalError as error:
                    attempts.append(error.sqlite_errorname)

    with SQLite.open(path, create=True) as db:
        assert db.rows("PRAGMA wal_autocheckpoint") == [(0,)]
        db.execute("SELECT 1").connection.set_trace_callback(try_to_write)
        fill(db, 40)
        assert set(attempts) == {"SQLITE_BUSY"} and 5 < len(attempts) < 20
        assert (tmp_path / "memory.db-wal").stat().st_size < 300_000
        assert db.rows("SELECT COUNT(*) FROM filler") == [(40,)]


def test_a_checkpoint_gives_way_to_a_writer(tmp_path):
    path = tmp_path / "memory.db"
    with SQLite.open(path, create=True) as db, SQLite.open(path, create=False) as other:
        fill(db, 4)
        size = path.stat().st_size
        with other.writing("default"):
            db.checkpoint()
        assert path.stat().st_size == size
        db.checkpoint()
        assert path.stat().st_size > size


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"C:\my work\a#1.db", "file:///C:/my%20work/a%231.db?mode=ro"),
        (r"\\server\share\a.db", "file:////server/share/a.db?mode=ro"),
    ],
)
def test_the_uri_of_a_windows_path_has_no_host(path, uri):
    assert sqlite_uri(PureWindowsPath(path), "ro") == uri


def test_sqlite_takes_the_uri_of_a_network_path(tmp_path):
    """To Linux, the //tmp/... of such a path is /tmp/..., so the file really opens."""
    path = tmp_path / "50% größer?.db"
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 7")
    uri = sqlite_uri(PureWindowsPath(f"/{path}"), "ro")
    with closing(sqlite3.connect(uri, uri=True)) as db:
        assert db.execute("PRAGMA user_version").fetchall() == [(7,)]

"""Noticing a damaged index, without reading all of it before every answer.

A side file holds the size and times that the index had when it was last known to be sound. Only
when they differ are its pages checked and its rows counted.
"""

from contextlib import suppress

from workbench.store.cache import Cache, row_counts
from workbench.store.sqlite import IndexFile


def check(db: IndexFile, remember: bool) -> None:
    """Raise IndexUnusable if the index is damaged. If it is sound, `remember` notes that."""
    if not db.exists:
        return
    stamp = _stamp(db)
    with suppress(OSError):
        if db.path.with_suffix(".checked").read_bytes() == stamp:
            return
    with db.reading():
        # Unlike quick_check, this compares each table with its indexes, and so sees a changed key.
        if db.rows("PRAGMA integrity_check(1)") != [("ok",)]:
            raise db.failure(ValueError("its pages are corrupt"))
        if (saved := Cache(db).get("state", "rows")) and saved != row_counts(db):
            raise db.failure(ValueError("rows are missing"))
    if remember:
        _save(db, stamp)


def mark_sound(db: IndexFile) -> None:
    """Note that the index is as a build has just left it."""
    db.checkpoint()  # or closing it would change the file
    _save(db, _stamp(db))


def _stamp(db: IndexFile) -> bytes:
    with suppress(OSError):  # another build may be replacing it
        found = db.path.stat()
        return b"%d %d %d" % (found.st_size, found.st_mtime_ns, found.st_ctime_ns)
    return b"gone"


def _save(db: IndexFile, stamp: bytes) -> None:
    with suppress(OSError):  # without the note, it is only checked again
        db.path.with_suffix(".checked").write_bytes(stamp)

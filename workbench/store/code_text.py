"""The index of the code's own text: the lines of each file on which each term stands.

It holds no copy of the text. FTS5 needs one to delete a row before SQLite 3.43, so this is a plain table.
A build writes the terms of the changed files to a draft, a database of its own, and then copies them
in. So another process can do most of the work while the build's transaction is open.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Final, NamedTuple

from workbench.store.sqlite import SQLite
from workbench.store.store import Store

TABLES = {
    "code_files": "(num INTEGER PRIMARY KEY, path TEXT UNIQUE, role TEXT, size INTEGER, content TEXT)",
    "code_terms": "(term TEXT, file INTEGER, lines BLOB, PRIMARY KEY (term, file)) WITHOUT ROWID",
}
LINE_TYPE: Final = "H"  # `lines` is an array of this type, with one item for each use
LAST_LINE = 0xFFFF
_MOST_PARAMETERS = 900


class TextFile(NamedTuple):
    path: str
    role: str
    size: int  # in words
    content: str | None  # the id of its parse, if it has one


class FileTerms(NamedTuple):
    file: TextFile
    terms: dict[str, bytearray]  # the lines of each; sqlite3 binds these quicker than bytes


def draft_path(index: Store) -> Path:
    assert isinstance(index.db, SQLite)
    return index.db.path.with_suffix(".draft")


def remove_draft(index: Store) -> None:
    """Remove the draft, if there is one. SQLite lets go of it only outside a transaction."""
    with suppress(sqlite3.Error):
        index.db.execute("DETACH draft")
    with suppress(OSError):
        draft_path(index).unlink()


def write_draft(path: Path, files: Iterable[FileTerms]) -> None:
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        db = SQLite(connection, path)
        for setting in ("journal_mode = OFF", "synchronous = OFF", "cache_size = -64000"):
            db.execute(f"PRAGMA {setting}")
        db.execute("BEGIN")
        for name, columns in TABLES.items():
            db.execute(f"CREATE TABLE {name} {columns}")
        for num, (file, terms) in enumerate(files, 1):
            db.execute("INSERT INTO code_files VALUES (?, ?, ?, ?, ?)", (num, *file))
            rows = [(term, num, terms[term]) for term in sorted(terms)]
            db.insert("code_terms", ("term", "file", "lines"), rows)
        db.execute("COMMIT")


def save(index: Store, changed: Set[str], anew: bool) -> None:
    """Remove the terms of the changed paths, or of all if `anew`, and add those of the draft."""
    db = index.db
    assert isinstance(db, SQLite)
    for name, columns in TABLES.items():
        if anew:
            db.execute(f"DROP TABLE IF EXISTS {name}")
        db.execute(f"CREATE TABLE IF NOT EXISTS {name} {columns}")
    known = db.rows("SELECT num, path FROM code_files")
    if old := ",".join(str(num) for num, path in known if path in changed):
        # One pass over the table costs less than keeping a second index, by file.
        db.execute(f"DELETE FROM code_terms WHERE file IN ({old})")
        db.execute(f"DELETE FROM code_files WHERE num IN ({old})")
    [(last,)] = db.rows("SELECT COALESCE(MAX(num), 0) FROM code_files")
    db.execute("ATTACH ? AS draft", (str(draft_path(index)),))
    for sql in (
        "code_files SELECT num + ?, path, role, size, content FROM draft.code_files",
        "code_terms SELECT term, file + ?, lines FROM draft.code_terms",
    ):
        db.execute(f"INSERT OR FAIL INTO main.{sql}", (last,))


class CodeText:
    """Reads of the text index. One that an earlier release built reads as empty."""

    def __init__(self, index: Store) -> None:
        self._db = index.db
        self.exists = bool(self._db.rows("SELECT 1 FROM sqlite_master WHERE name = 'code_terms'"))

    def files(self) -> dict[int, TextFile]:
        """Return every file, by its number."""
        rows = self._db.rows("SELECT * FROM code_files") if self.exists else []
        return {row[0]: TextFile._make(row[1:]) for row in rows}

    def frequencies(self, terms: Collection[str]) -> dict[str, int]:
        """Return in how many files each term is, for those that are in any."""
        sql = "SELECT term, COUNT(*) FROM code_terms WHERE term IN ({}) GROUP BY term"
        return {term: count for part in self._parts(terms) for term, count in self._rows(sql, part)}

    def postings(self, terms: Collection[str]) -> Iterator[tuple[str, int, Sequence[int]]]:
        """Yield a term, the number of a file and its lines there, in the order of the terms."""
        sql = "SELECT term, file, lines FROM code_terms WHERE term IN ({}) ORDER BY term"
        for part in self._parts(terms):
            for term, file, lines in self._rows(sql, part):
                yield term, file, memoryview(lines).cast(LINE_TYPE)

    def _parts(self, terms: Collection[str]) -> list[list[str]]:
        listed = sorted(terms) if self.exists else []
        return [
            listed[at : at + _MOST_PARAMETERS] for at in range(0, len(listed), _MOST_PARAMETERS)
        ]

    def _rows(self, sql: str, terms: list[str]) -> list[Any]:
        return self._db.rows(sql.format(",".join("?" * len(terms))), terms)

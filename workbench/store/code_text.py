"""The index of the code's own text: the lines of each file on which each term stands.

It holds no copy of the text. FTS5 needs one to delete a row before SQLite 3.43, so this is a plain table.
"""

import marshal
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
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
    terms: (
        bytes  # a marshalled dict from each term to its lines, which is far smaller than the dict
    )


def save(index: Store, changed: Set[str], files: Iterable[FileTerms], anew: bool) -> None:
    """Remove the terms of the changed paths, or of all if `anew`, and add those of some files."""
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
    for file, terms in files:
        num = db.execute("INSERT INTO code_files VALUES (NULL, ?, ?, ?, ?)", file).lastrowid
        # Python's sqlite3 binds a bytearray at once, but first seeks an adapter for bytes.
        rows = [(term, num, bytearray(lines)) for term, lines in marshal.loads(terms).items()]
        db.insert("code_terms", ("term", "file", "lines"), rows)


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

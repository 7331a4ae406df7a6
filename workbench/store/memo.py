"""A cache of answers that are slow to work out and never change, such as what a commit moved.

It is a file of its own beside the index, so that a read can add to it without waiting for a build.
It only saves time: if it is locked, read-only or damaged, the answers are worked out again.
"""

import json
import sqlite3
from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from workbench.grammars import installed_grammars
from workbench.version import __version__
from workbench.workspace import make_folder

MEMO_FILE = "memo.db"
_TABLE = "CREATE TABLE IF NOT EXISTS memo (question TEXT PRIMARY KEY, answer TEXT NOT NULL)"
_MOST_ANSWERS = 200_000  # past that, the oldest are dropped


class Memo:
    """JSON values by question. A question must name all that its answer depends on."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # Many answers rest on parses, which another grammar would change.
        self._edition = f"{__version__} {crc32(repr(installed_grammars()).encode()):x} "
        self._known: dict[str, Any] = {}
        self._unsaved: dict[str, Any] = {}

    def get(self, question: str) -> Any:
        """Return the answer, or None if there is none."""
        self.load([question])
        return self._known[question]

    def load(self, questions: Collection[str]) -> None:
        """Read many answers at once, ahead of `get`."""
        wanted = [question for question in questions if question not in self._known]
        self._known.update(dict.fromkeys(wanted))
        if not (wanted and self._path.exists()):
            return
        sql = "SELECT value, answer FROM json_each(?) JOIN memo ON question = ? || value"
        try:
            with closing(sqlite3.connect(self._path, timeout=0.1)) as db:
                rows = db.execute(sql, (json.dumps(wanted), self._edition)).fetchall()
            self._known.update((question, json.loads(answer)) for question, answer in rows)
        except (sqlite3.Error, ValueError):
            pass

    def put(self, question: str, answer: Any) -> None:
        self._known[question] = self._unsaved[question] = answer

    def get_latest(self, question: str, version: str) -> Any:
        """Return the answer that `put_latest` kept, or None if it is of another version."""
        kept = self.get(question)
        return kept["answer"] if kept and kept["version"] == version else None

    def put_latest(self, question: str, version: str, answer: Any) -> None:
        """Keep an answer in place of its other versions. It suits a large one that is soon outdated."""
        self.put(question, {"version": version, "answer": answer})

    def save(self) -> None:
        rows = [(self._edition + key, json.dumps(value)) for key, value in self._unsaved.items()]
        self._unsaved = {}
        if not rows:
            return
        try:
            make_folder(self._path.parent)
            with closing(sqlite3.connect(self._path, timeout=0.1)) as db, db:
                db.execute("PRAGMA synchronous = NORMAL")
                db.execute(_TABLE)
                db.executemany("INSERT OR REPLACE INTO memo VALUES (?, ?)", rows)
                oldest_kept = f"(SELECT MAX(rowid) FROM memo) - {_MOST_ANSWERS}"
                db.execute(f"DELETE FROM memo WHERE rowid < {oldest_kept}")
        except (OSError, sqlite3.OperationalError, UnicodeError):
            pass
        except sqlite3.DatabaseError:
            with suppress(OSError):
                self._path.unlink()

"""Write a store as the first release would have, to time its upgrade."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from plans.entry import ID_LENGTH
from plans.model import digest, to_json
from workbench.store.schema import MIGRATIONS
from workbench.store.sqlite import APPLICATION_ID, TOKENIZER

_LATER_FIELDS = ("repository", "digest", "salt", "parents", "singletons")
_VERBS = ("entity_upserts", "edge_upserts", "edge_deletes", "invalidations")


def copy_as_format_1(source: Path, target: Path) -> None:
    """Copy a store whose one pot holds only low commits, none of them imported."""
    dialect = {"serial": "INTEGER PRIMARY KEY"} | {
        name: f"CREATE VIRTUAL TABLE {name} USING fts5(words, {TOKENIZER})"
        for name in ("entities_words", "claims_words")
    }
    target.parent.mkdir(parents=True)
    with closing(sqlite3.connect(target)) as db:
        db.execute("PRAGMA cache_size = -256000")
        for statement in MIGRATIONS[0]:
            db.execute(statement.format_map(dialect))
        db.execute("ATTACH ? AS source", (str(source),))
        with db:
            for table in ("entities", "claims", "plans", "entities_words", "claims_words"):
                names = [name for _, name, *_ in db.execute(f"PRAGMA main.table_info({table})")]
                columns = ", ".join(["rowid", *names] if table.endswith("_words") else names)
                db.execute(f"INSERT INTO {table} ({columns}) SELECT {columns} FROM source.{table}")
            _copy_log(db)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute("PRAGMA user_version = 1")
        db.execute("PRAGMA main.journal_mode = WAL")


def _copy_log(db: sqlite3.Connection) -> None:
    chain = ""
    rows = db.execute("SELECT pot, seq, at, plan_id, seal, body FROM source.log ORDER BY seq")
    for pot, seq, at, plan_id, seal, text in rows:
        body = {
            name: value for name, value in json.loads(text).items() if name not in _LATER_FIELDS
        }
        body["batch"] = {verb: body["batch"][verb] for verb in _VERBS}
        old_text = to_json(body | {"format": 1})
        commit_id, chain = digest(old_text, ID_LENGTH), digest(chain + digest(old_text))
        entry = (pot, seq, commit_id, chain, at, at, plan_id, seal, old_text)
        db.execute("INSERT INTO log VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", entry)
        db.execute(
            "UPDATE plans SET mutation_id = ? WHERE pot = ? AND id = ?", (commit_id, pot, plan_id)
        )

"""A hash of the rows that a commit wrote, kept beside its log entry.

It lets an audit pass over untouched commits without replaying them. It is only a shortcut: a
commit whose checksum differs is replayed before anything is reported, and `check` replays them all.
"""

from hashlib import sha256

from plans.model import Assertion, Entity
from workbench.store.store import Store

# The approvals and clashes, empty in most rows, are joined to another column. So the hash of rows that have
# none is the same as in format 1, which lacked them.
TABLES = {
    "entities": ("skeleton", *Entity._fields[:-3], "properties || approved || clashes"),
    "claims": (*Assertion._fields[:-4], "evidence", "extra || approved_by || clash"),
}


def row_checksum(store: Store, seq: int, replaced: int) -> str:
    """Hash the rows that a commit wrote. `replaced` counts the older rows that it closed."""
    hasher = sha256()
    for table, columns in TABLES.items():
        hasher.update(store.db.rows_text(table, columns, store.pot, seq))
    return f"{hasher.hexdigest()[:32]}:{replaced}"

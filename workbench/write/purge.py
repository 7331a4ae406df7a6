"""Removing what a redaction leaves on disk: free pages, the write-ahead log and caches.

This cannot be part of the redaction's transaction. That only marks it as due, so a later command
finishes what a kill cut off.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from workbench.errors import StoreUnavailable
from workbench.session import Session
from workbench.store import log
from workbench.store.memo import MEMO_FILE
from workbench.store.store import PURGE_DUE, Store
from workbench.store.vectors import CacheUnavailable, Vectors, memory_side
from workbench.workspace import BRANCH, FOLDER, Workspace, locate


def mark_due(store: Store, redaction: log.Entry) -> None:
    store.save_setting(PURGE_DUE, redaction.id)


def finish(session: Session) -> None:
    """Purge if that is due, outside any transaction. If it cannot be done now, warn."""
    store = session.memory
    if not (due := store.setting(PURGE_DUE)):
        return
    try:
        with store.db.guarded():
            for folder in _cache_folders(session.workspace):
                _purge_caches(folder, session.pot)
            if (obstacle := store.db.purge()) is None:
                with store.db.writing(store.pot):
                    if store.setting(PURGE_DUE) == due:  # or another redaction came meanwhile
                        store.save_setting(PURGE_DUE, "")
                return
    except (StoreUnavailable, CacheUnavailable, OSError) as error:
        obstacle = str(error)
    warning = f"A redacted text may still be in the store's free space. {obstacle}"
    session.warnings.append(f"{warning} `{session.command('check')}` tries again.")


def remaining_copies(session: Session) -> str:
    """Say where a redaction cannot reach."""
    places = [
        f"the git history of the branch {BRANCH}",
        "earlier exports, committed ones too",
        "backups, and damaged files that `repair` kept",
        "clones and mirrors until they sync",
        "other pots",
        "the checkout's own files",
    ]
    if session.memory.db.is_remote:
        places.append("the server's write-ahead log, replicas and logs")
    return (
        f"Copies may remain in: {'; '.join(places)}; and commits that the redaction has not seen. "
        "docs/redaction.md says how to purge them. If the text is a secret, change the secret."
    )


def _cache_folders(workspace: Workspace) -> Iterator[Path]:
    """Yield the folder of each worktree, since they share the store and not their caches."""
    roots = {workspace.root}
    if common := workspace.git_common:
        roots.add(common.parent)
        for pointer in common.glob("worktrees/*/gitdir"):
            roots.add((pointer.parent / os.fsdecode(pointer.read_bytes()).strip()).parent)
    for root in sorted(roots):
        if (root / FOLDER).is_dir() and locate(root).store == workspace.store:
            yield root / FOLDER


def _purge_caches(folder: Path, pot: str) -> None:
    for suffix in ("", "-journal"):
        (folder / f"{MEMO_FILE}{suffix}").unlink(missing_ok=True)
    for path in folder.glob("vectors-*.db"):
        with Vectors.open(path) as vectors:
            vectors.forget(memory_side(pot))

"""Noticing that an export which git tracks holds commits that were never imported.

Every read asks, so what was found is remembered by the size and times of the files looked at.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.results.wording import count
from workbench.session import Session
from workbench.source.export_file import id_of, is_export, numbered, open_export
from workbench.source.git import git
from workbench.source.head import own_git_folder
from workbench.source.paths import on_disk
from workbench.store import log, plan_table
from workbench.store.store import Store

_ENDINGS = (".ndjson", ".jsonl", "memory.json")
_NOT_MEMORY = ":(exclude,attr:-graph-import)"  # as .gitattributes may say of test data
_LONGEST_SNIFFED = 2**20  # characters of a line


def note_unimported(session: Session) -> None:
    """Warn of each tracked export with a usual name that has commits which no pot of the store has."""
    _note_lacking(session, _usual_exports(session))


def note_unimported_of_any_name(session: Session) -> None:
    """Warn of the other tracked exports too. This opens every tracked file."""
    if session.workspace.git_common:
        others = (name for name in _tracked_files(session) if not name.endswith(_ENDINGS))
        _note_lacking(session, _exports_among(session, others))


def _note_lacking(session: Session, names: list[str]) -> None:
    for name in names:
        with suppress(OSError):
            path = on_disk(session.workspace.root, name)
            if path and (lacking := _count_lacking(session, path)):
                step = session.command("import", os.path.relpath(path, session.workspace.start))
                session.note_missing(
                    f"The memory lacks {count(lacking, 'commit')} of the export {name}. "
                    f"`{step}` takes them in."
                )


def _usual_exports(session: Session) -> list[str]:
    workspace = session.workspace
    if not workspace.git_common:
        return []
    folder = own_git_folder(workspace)
    try:
        # Git's index spells out the names, so most checkouts are done without running git.
        listings = [file.read_bytes() for file in (folder / "index", *folder.glob("sharedindex.*"))]
        question = f"tracked exports {_stamp(folder / 'index')}"
    except OSError:
        return []
    if not any(f"{ending}\0".encode() in data for data in listings for ending in _ENDINGS):
        return []
    found: list[str] | None = session.memo.get(question)
    if found is None:
        names = _tracked_files(session, *(f"*{ending}" for ending in _ENDINGS))
        found = _exports_among(session, names)
        session.memo.put(question, found)
    return found


def _tracked_files(session: Session, *patterns: str) -> list[str]:
    printed = git(session.workspace.root, "ls-files", "-z", _NOT_MEMORY, *patterns) or b""
    return list(dict.fromkeys(printed.decode(errors="replace").split("\0")[:-1]))


def _exports_among(session: Session, names: Iterable[str]) -> list[str]:
    return [name for name in names if _is_export(on_disk(session.workspace.root, name))]


def _is_export(path: Path | None) -> bool:
    if path is None:
        return False
    with suppress(OSError), open_export(path) as file:
        return is_export(iter(lambda: file.readline(_LONGEST_SNIFFED), ""))
    return False


def _count_lacking(session: Session, path: Path) -> int:
    store, question = session.memory, f"lacking {session.pot} {path} {_stamp(path)}"
    if (known := session.memo.get(question)) and _still_holds(store, known):
        return int(known["lacking"])
    with open_export(path) as lines:
        lacking = {one for _, line in numbered(lines) if (one := id_of(line))}
    heads = {}
    # An export does not name its pot, so it may have been imported into another.
    for pot in _pots(store):
        if lacking:
            entries = log.outline(store._replace(pot=pot))
            lacking -= {entry.id for entry in entries}
            heads[pot] = entries[-1].id if entries else ""
    session.memo.put(question, {"lacking": len(lacking), "heads": heads})
    return len(lacking)


def _still_holds(store: Store, known: dict[str, Any]) -> bool:
    """Whether a count stands: no log has lost commits since, nor gained any that could lower it."""
    heads: dict[str, str] = known["heads"]
    if not known["lacking"]:
        return all(log.by_id(store._replace(pot=pot), one) for pot, one in heads.items() if one)
    return heads == {pot: log.head(store._replace(pot=pot)).id for pot in _pots(store)}


def _pots(store: Store) -> list[str]:
    return [store.pot, *sorted(plan_table.pots(store) - {store.pot})]


def _stamp(path: Path) -> str:
    found = path.stat()
    return f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"

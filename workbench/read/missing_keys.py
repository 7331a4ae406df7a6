"""Which of memory's code keys may name code that is not there.

Every read asks. The index vouches for its keys in files that have not changed since the build, so
the usual answer takes no parser and no git.
"""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from ontology import keys
from plans.model import digest
from workbench.session import Session
from workbench.source.cited_files import CitedFiles
from workbench.source.freshness import changed_since_build, changed_since_commit
from workbench.source.pins.base import Missing
from workbench.source.repo import repo_name
from workbench.store import log
from workbench.store.query import Query
from workbench.store.snapshot import StoreSnapshot
from workbench.store.store import Store

_FEW_FILES = 10  # these are all parsed sooner than a client notices
_FEW_KEYS = 200  # these are compared with the index sooner than the memo is read


class _Key(NamedTuple):
    key: str


class _Comparison(NamedTuple):
    absent: list[str]  # the keys that the index lacks
    paths: list[str]  # of the other keys


def possibly_missing(
    session: Session, memory: StoreSnapshot, renamed: Sequence[str], tip: str | None
) -> list[str]:
    """Return the code keys of this repository for which the index cannot vouch.

    Args:
        session: Its checkout and index are looked at.
        memory: Holds the keys.
        renamed: The code keys under the repository's other names.
        tip: The commit in which the code must be, or None for the working tree.
    """
    repo, root = repo_name(session), session.workspace.root
    own = memory.live_entities.between("key", f"{keys.CODE}{repo}:", f"{keys.CODE}{repo};")
    if not (renamed or own.column("key", 1)):
        return []
    if session.index is None:
        return [*own.column("key"), *renamed]
    absent, paths = _remembered_comparison(session, session.index, own, renamed)
    changed = changed_since_build(root, session.index, paths)
    if tip:
        changed |= changed_since_commit(root, tip, paths)
    found = list(renamed)
    for path in sorted(changed):
        file = keys.code_key(repo, path)
        found += memory.live_entities.between("key", file, f"{file}$").column("key")  # "#" < "$"
    return list(dict.fromkeys(absent + [key for key in found if _path(key) in changed]))


def likely_near(session: Session, doubtful: list[str], paths: Collection[str]) -> list[str]:
    """Of keys in many files, keep those that may have moved from or into some paths.

    They are the keys of those files, of files that are gone, and of symbols whose name those
    files define. A symbol that was both moved and renamed is missed.
    """
    files = set(map(_path, doubtful))
    if len(files) <= _FEW_FILES:
        return doubtful
    root = session.workspace.root
    kept = {*paths, *(file for file in files if not os.path.exists(root / file))}
    names = {name for path in paths for name in _defined_in(session, path)}
    places = zip(doubtful, map(keys.code_place, doubtful), strict=True)
    return [key for key, (file, symbol) in places if file in kept or symbol in names]


def _defined_in(session: Session, path: str) -> frozenset[str]:
    from workbench.source.following.parses import Parses
    from workbench.source.languages.table import language_of

    if language_of(path):
        with suppress(Missing):
            return Parses(session.memo).names(path, CitedFiles(session.workspace.root).read(path))
    return frozenset()


def _path(key: str) -> str:
    path, _ = keys.code_place(key)
    return path


def _remembered_comparison(
    session: Session, index: Store, own: Query, renamed: Sequence[str]
) -> _Comparison:
    repo = repo_name(session)
    if len(few := [*own.column("key", _FEW_KEYS), *renamed]) < _FEW_KEYS:
        return _compare(index, repo, few)
    question = f"compared code keys {session.pot}"
    inputs = log.head(session.memory).chain, index.setting("built_at"), repo, len(renamed)
    version = digest(repr(inputs))
    answer = session.memo.get_latest(question, version)
    if answer is None:
        answer = _compare(index, repo, [*own.column("key"), *renamed])
        session.memo.put_latest(question, version, answer)
    return _Comparison(*answer)


def _compare(index: Store, repo: str, stored: list[str]) -> _Comparison:
    current = {key: f"{keys.CODE}{repo}:{key.split(':', 2)[-1]}" for key in stored}
    rows = Query(index, "entities").among(_Key, "key", sorted(current.values()))
    indexed = {row.key for row in rows}
    absent = [key for key in stored if current[key] not in indexed]
    files = {key.partition("#")[0] for key in indexed}
    return _Comparison(absent, sorted(map(_path, files)))

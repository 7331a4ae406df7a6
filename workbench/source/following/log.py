"""Finding the commit in which a place vanished."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from workbench.errors import GraphError
from workbench.source.diff import blobs
from workbench.source.following.parses import Parses
from workbench.source.git import git, must_git
from workbench.source.paths import folders_of
from workbench.source.place import Place

# Each choice is spelled out, so that no setting of the user's alters what is printed.
_LOG = (
    *("--literal-pathspecs", "-c", "log.follow=false", "-c", "log.diffMerges=separate"),
    *("log", "--stdin", "--full-history", "--topo-order", "-m", "--diff-filter=DMT"),
    *("-z", "--format=%H %P", "--raw", "--no-abbrev", "--no-renames", "--no-show-signature"),
)
# These bound the search for a symbol, which may never have existed.
_MOST_EDITS = 1000  # of its file that are read
_MOST_PARSED = 25  # edits that touch its name, and as many that do not
_EDITS_A_READ = 25


class Loss(NamedTuple):
    """A commit that lacks a place, and its parent that has it."""

    commit: str
    parent: str


class _Edit(NamedTuple):
    commit: str
    parents: list[str]
    name: str  # of the file, as git spells it
    old: str
    new: str | None  # None if the file was deleted


def find_losses(root: Path, parses: Parses, tip: str, places: list[Place]) -> dict[Place, Loss]:
    """Return the newest loss of each place that the tip lacks, if its history has one."""
    edits: dict[str, list[_Edit]] = {place.path: [] for place in places}
    # A merge repeats what its branches did, so it counts only for what none of them lost.
    for edit in sorted(_log(root, tip, list(edits)), key=lambda edit: len(edit.parents) > 1):
        path = blobs.path_of(edit.name)
        for holder in edits.keys() & {path, *folders_of(path)}:
            edits[holder].append(edit)
    symbols: dict[str, list[Place]] = {}
    found: dict[Place, _Edit | None] = {}
    for place in places:
        if place.symbol:
            symbols.setdefault(place.path, []).append(place)
        else:
            found[place] = next((edit for edit in edits[place.path] if not edit.new), None)
    for path, wanted in symbols.items():
        own = [edit for edit in edits[path] if blobs.path_of(edit.name) == path]
        versions = _Versions(root, parses, path, own[:_MOST_EDITS])
        found |= {place: versions.edit_that_lost(place.symbol or "") for place in wanted}
    return {place: Loss(edit.commit, _parent(root, edit)) for place, edit in found.items() if edit}


def _log(root: Path, tip: str, paths: list[str]) -> Iterator[_Edit]:
    """Yield the edits and deletions at or below these paths, on every branch, newest first."""
    inside = [
        path
        for path in paths
        if path.isprintable() and path[:1] not in "/" and ".." not in path.split("/")
    ]
    if not inside:
        return
    spellings = {*inside, *(unicodedata.normalize("NFD", path) for path in inside)}
    asked = "\n".join([tip, "--", *sorted(spellings), ""])
    fields = iter(blobs.fields(must_git(root, *_LOG, stdin=asked.encode())))
    commit, parents = "", list[str]()
    for field in fields:
        if field.lstrip().startswith(":"):
            _, _, old, new, status = field.split()
            yield _Edit(commit, parents, next(fields), old, None if status == "D" else new)
        elif field.strip():
            commit, *parents = field.split()


def _parent(root: Path, edit: _Edit) -> str:
    """Return the parent that an edit started from, which the log does not name for a merge."""
    *others, last = edit.parents
    for parent in others:
        if git(root, "rev-parse", f"{parent}:{edit.name}") == f"{edit.old}\n".encode():
            return parent
    return last


class _Versions:
    """The versions of one file, read only as far back as they are needed."""

    def __init__(self, root: Path, parses: Parses, path: str, edits: list[_Edit]) -> None:
        self._root, self._parses, self._path, self._edits = root, parses, path, edits
        self._data: dict[str | None, bytes] = {None: b""}
        self._symbols: dict[str | None, frozenset[str]] = {None: frozenset()}
        self._changed: dict[tuple[str, str | None], bytes] = {}

    def edit_that_lost(self, symbol: str) -> _Edit | None:
        # A method can lose its class, and a heading its slug, with no such line changed.
        words = [word.encode().lower() for word in re.findall(r"\w+", symbol)]
        for must_touch in (words[-1:], words, None):
            likely = (
                edit
                for edit in self._read()
                if must_touch is None or any(word in self._lines_lost(edit) for word in must_touch)
            )
            for edit in islice(likely, _MOST_PARSED):
                if symbol in self._symbols_in(edit.old) and symbol not in self._symbols_in(
                    edit.new
                ):
                    return edit
        return None

    def _read(self) -> Iterator[_Edit]:
        for start in range(0, len(self._edits), _EDITS_A_READ):
            some = self._edits[start : start + _EDITS_A_READ]
            oids = {oid for edit in some for oid in (edit.old, edit.new)} - self._data.keys()
            for oid, data in blobs.read(self._root, filter(None, oids)):
                if isinstance(data, bytes):
                    self._data[oid] = data
                elif data == blobs.ABSENT:
                    raise GraphError("git_failed", f"This clone lacks the past of {self._path}.")
            yield from (edit for edit in some if self._data.keys() >= {edit.old, edit.new})

    def _lines_lost(self, edit: _Edit) -> bytes:
        if (pair := (edit.old, edit.new)) not in self._changed:
            old, new = (set(self._data[oid].splitlines()) for oid in pair)
            self._changed[pair] = b"\n".join(old - new).lower()
        return self._changed[pair]

    def _symbols_in(self, oid: str | None) -> frozenset[str]:
        if oid not in self._symbols:
            self._symbols[oid] = self._parses.names(self._path, self._data[oid])
        return self._symbols[oid]

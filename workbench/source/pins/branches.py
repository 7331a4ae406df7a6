"""Code that is not in this checkout but elsewhere: on a branch, or outside a sparse checkout."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from workbench.errors import GraphError
from workbench.source import paths
from workbench.source.diff import blobs
from workbench.source.git import git
from workbench.source.pins.file import CitedFile
from workbench.source.pins.versions import Entry, Versions
from workbench.source.place import Place
from workbench.workspace import Workspace

MAX_BRANCHES = 100
_BRANCHES = ("refs/heads", "refs/remotes")

Holds = Callable[[CitedFile], bool]


class _Tip(NamedTuple):
    name: str
    commit: str
    folder: Path | None = None  # of another worktree, whose files count instead of the commit's


class Branches:
    """The other branches and worktrees during one command.

    Where git cannot tell, the answer is that the code is not elsewhere.
    """

    def __init__(self, workspace: Workspace, versions: Versions | None = None) -> None:
        self._root = workspace.root
        self._versions = versions or Versions(workspace)
        self._at_tips = cache(self._read_tips)
        self._at_head = lru_cache(maxsize=256)(self._read_at_head)
        self._fork = cache(self._find_fork)
        self._working_file = lru_cache(maxsize=256)(self._read_working_file)

    def outside_sparse_checkout(self, path: str) -> bool:
        """Tell whether HEAD has this file or folder, and the sparse checkout leaves it out."""
        return path in self._left_out and not _exists(self._root, path)

    def read_committed(self, path: str) -> bytes | None:
        """Return a file's content at HEAD, or None if this clone does not have it."""
        with suppress(GraphError):
            if self._versions.head and (entry := self._at(self._versions.head, path)):
                return self._versions.data(path, entry)
        return None

    def holding(self, place: Place, holds: Holds, now_at: Place | None = None) -> str | None:
        """Name a branch that holds the text, if this checkout left the place alone since the fork.

        `now_at` is where this checkout has that code, which it must have left alone too.
        """
        if self._is_lost_since_head(place.path, holds):
            return None
        places = {place, now_at or place}
        for tip, entry in self._candidates(place.path):
            with suppress(GraphError, OSError):
                if tip.folder:
                    file = self._working_file(tip.folder, place.path)
                else:
                    file = self._versions.file(place.path, entry)
                if file and holds(file) and all(self._is_unchanged(p, holds, tip) for p in places):
                    return tip.name
        return None

    def tips_after(self, commit: str) -> list[str]:
        """Return the newest few unmerged branches that have a commit in their history."""
        options = ("--no-merged=HEAD", f"--contains={commit}", "--sort=-committerdate", "--count=5")
        return self._ask("for-each-ref", *options, "--format=%(objectname)", *_BRANCHES).split()

    def having(self, place: Place) -> str | None:
        """Like `holding`, for a symbol, file or folder that only has to exist."""
        if place.symbol:
            return self.holding(place, lambda file: place.symbol in file.names)
        for tip, entry in self._candidates(place.path):
            with suppress(GraphError):
                is_there = _exists(tip.folder, place.path) if tip.folder else entry is not None
                if is_there and self._was_never_here(place.path, tip):
                    return tip.name
        return None

    def _is_lost_since_head(self, path: str, holds: Holds) -> bool:
        """Tell whether an uncommitted edit took the text away, which spares asking any branch."""
        with suppress(GraphError, OSError):
            now = self._working_file(self._root, path)
            if now and (committed := self._at_head(path)) and committed.blob != now.blob:
                return holds(committed)
        return False

    def _read_at_head(self, path: str) -> CitedFile | None:
        data = git(self._root, "cat-file", "blob", f"HEAD:./{path}")
        return None if data is None else CitedFile(path, data)

    def _was_never_here(self, path: str, tip: _Tip) -> bool:
        base = self._fork(tip.commit)
        if base is None or self._at(base, path) or _exists(self._root, path):
            return False
        return path not in self._versions.changes_since(base)

    def _is_unchanged(self, place: Place, holds: Holds, tip: _Tip) -> bool:
        """Tell whether this checkout has left a place as it was when a branch forked."""
        base = self._fork(tip.commit)
        if base is None:
            return False
        path, versions = place.path, self._versions
        at_base = versions.file(path, self._at(base, path))
        # Text that this side once held was lost here, even by an edit that leaves the tokens alone.
        if at_base and holds(at_base):
            return False
        if self.outside_sparse_checkout(path):
            now = versions.file(path, self._at(versions.head, path))
        else:
            now = self._working_file(self._root, path)
        if _meaning(now, place) != _meaning(at_base, place):
            return False
        changes = versions.changes_since(base).get(path, [])
        versions.load(entry for change in changes for entry in (*change.before, change.after))
        for change in changes:
            after = versions.file(path, change.after)
            before = [_meaning(versions.file(path, entry), place) for entry in change.before]
            if _meaning(after, place) not in before or (after and holds(after)):
                return False
        return True

    def _at(self, commit: str | None, path: str) -> Entry | None:
        return self._versions.tree(commit).get(path)

    def _candidates(self, path: str) -> list[tuple[_Tip, Entry | None]]:
        """List each branch and worktree, with what its commit has at a path."""
        try:
            found = self._at_tips(path)
            self._versions.load(entry for _, entry in found)
        except GraphError:
            return []
        return found

    def _read_tips(self, path: str) -> list[tuple[_Tip, Entry | None]]:
        if not self._tips:
            return []
        found = self._versions.entries([tip.commit for tip in self._tips], [path])
        return [(tip, found[tip.commit][path]) for tip in self._tips]

    def _find_fork(self, commit: str) -> str | None:
        return self._ask("merge-base", "HEAD", commit).strip() or None

    def _read_working_file(self, folder: Path, path: str) -> CitedFile | None:
        try:
            data = paths.read_on_disk(folder, path)
        except paths.TooLarge:
            raise GraphError("not_found", f"{path} cannot be read, as {blobs.TOO_LARGE}") from None
        return None if data is None else CitedFile(path, data)

    @cached_property
    def _tips(self) -> list[_Tip]:
        """The unmerged branches, newest first and local before remote, then the other worktrees."""
        if not self._versions.head:
            return []
        listed = self._ask(
            "for-each-ref",
            "--no-merged=HEAD",
            "--sort=refname",
            "--sort=-committerdate",
            f"--count={MAX_BRANCHES}",
            "--format=%(objectname) %(refname:lstrip=2) %(symref)",
            *_BRANCHES,
        )
        tips: dict[str, _Tip] = {}
        for line in listed.split("\n")[:-1]:
            commit, name, alias_of = line.split(" ")
            if not alias_of:
                tips.setdefault(commit, _Tip(blobs.path_of(name), commit))
        return [*tips.values(), *self._worktrees()]

    def _worktrees(self) -> Iterator[_Tip]:
        for record in self._ask("worktree", "list", "--porcelain").split("\n\n"):
            lines = (line.partition(" ") for line in record.split("\n"))
            about = {key: value for key, _, value in lines}
            commit = about.get("HEAD", "")
            if commit.strip("0") and (folder := Path(about["worktree"]).resolve()) != self._root:
                name = about.get("branch", commit[:12]).removeprefix("refs/heads/")
                yield _Tip(blobs.path_of(name), commit, folder)

    @cached_property
    def _left_out(self) -> set[str]:
        """The files of HEAD that a sparse checkout skips, and the folders that hold them."""
        head = self._versions.head
        if not head or self._ask("config", "--bool", "core.sparseCheckout").strip() != "true":
            return set()
        listed = self._ask("ls-files", "-t", "-z").split("\0")
        files = {blobs.path_of(line.removeprefix("S ")) for line in listed if line.startswith("S ")}
        try:
            files &= self._versions.tree(head).keys()
        except GraphError:
            return set()
        return files | {folder for file in files for folder in paths.folders_of(file)}

    def _ask(self, *args: str) -> str:
        return os.fsdecode(git(self._root, *args) or b"")


def _exists(root: Path, path: str) -> bool:
    """Tell whether a file is at or under a path. Switching branches can leave empty folders."""
    if paths.on_disk(root, path):
        return True
    return any(files for _, _, files in os.walk(root / path))


def _meaning(file: CitedFile | None, place: Place) -> tuple[str, ...] | None:
    """Return the tokens of a place in one version of its file, or None if it is absent."""
    if file is None:
        return None
    if place.symbol and place.symbol not in file.names:
        # A syntax error may hide the symbol, so then any edit of the file counts.
        return tuple(file.lines) if file.has_errors else None
    return file.tokens(place.symbol)

"""The committed versions of cited files, read from git once for all the pins of a command."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from workbench.errors import GraphError
from workbench.source.diff import blobs
from workbench.source.git import must_git
from workbench.source.head import head_commit
from workbench.source.pins.file import CitedFile
from workbench.workspace import Workspace

_BYTES_KEPT = 16 * 1024 * 1024  # of blobs that were read; past that, all are dropped
_RAW = ("--raw", "-z", "-t", "--no-abbrev", "--no-renames")


class Entry(NamedTuple):
    """What a commit has at a path."""

    mode: int
    oid: str

    @property
    def is_file(self) -> bool:
        return self.mode >> 12 == 0o10


class Change(NamedTuple):
    """What one commit did to one path. None stands for a path that is absent."""

    before: list[Entry | None]  # one for each parent
    after: Entry | None


class Versions:
    """Git's objects during one command. A method raises GraphError if git cannot answer."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._blobs: dict[str, bytes | str] = {}  # the content, or why there is none
        self._files: dict[tuple[str, str], CitedFile] = {}
        self._bytes = 0
        self.tree = cache(self._tree)
        self.changes_since = cache(self._changes_since)

    @cached_property
    def head(self) -> str | None:
        return head_commit(self._workspace)

    def run(self, *args: str, stdin: str = "") -> bytes:
        return must_git(self._workspace.root, "--literal-pathspecs", *args, stdin=stdin.encode())

    def _tree(self, commit: str) -> dict[str, Entry]:
        """List the files and folders of a commit."""
        found = {}
        for line in blobs.fields(self.run("ls-tree", "-r", "-t", "-z", commit)):
            about, _, name = line.partition("\t")
            mode, _, oid = about.split()
            found[blobs.path_of(name)] = Entry(int(mode, 8), oid)
        return found

    def commits_since(self, base: str) -> list[str]:
        """List the commits of base..HEAD, newest first."""
        return self.run("rev-list", f"{base}..{self.head or 'HEAD'}").decode().split()

    def _changes_since(self, base: str) -> dict[str, list[Change]]:
        """List what the commits of base..HEAD did to each path.

        A merge counts only where it differs from all of its parents.
        """
        commits = "".join(f"{commit}\n" for commit in self.commits_since(base))
        printed = self.run("diff-tree", "--stdin", "--root", "-c", *_RAW, stdin=commits)
        found: dict[str, list[Change]] = {}
        for _, path, change in _parse_raw(printed):
            found.setdefault(path, []).append(change)
        return found

    def entries(
        self, commits: Iterable[str], paths: Sequence[str]
    ) -> dict[str, dict[str, Entry | None]]:
        """Return what each commit has at each path.

        Comparing with HEAD reads only trees, so a blob that a partial clone lacks is not taken
        for a file that is absent.
        """
        at_head = {path: self.tree(self.head).get(path) for path in paths}
        found = {commit: dict(at_head) for commit in commits}
        if pairs := "".join(f"{commit} {self.head}\n" for commit in found if commit != self.head):
            printed = self.run("diff-tree", "--stdin", *_RAW, "--", *spellings(paths), stdin=pairs)
            for commit, path, change in _parse_raw(printed):
                if path in at_head:
                    found[commit][path] = change.after
        return found

    def load(self, entries: Iterable[Entry | None]) -> None:
        """Read the blobs of these files in one batch."""
        oids = {entry.oid for entry in entries if entry and entry.is_file}
        if oids <= self._blobs.keys():
            return
        if self._bytes > _BYTES_KEPT:
            self._blobs, self._files, self._bytes = {}, {}, 0
        wanted = oids - self._blobs.keys()
        try:
            read = dict(blobs.read(self._workspace.root, wanted))
        except GraphError:
            # An older git gives up on the whole batch at the first blob that a partial clone lacks.
            listed = self._present(wanted)
            read = dict.fromkeys(wanted, "its content is not in this clone")
            read.update(blobs.read(self._workspace.root, listed))
        self._blobs |= read
        self._bytes += sum(map(len, read.values()))

    def _present(self, oids: set[str]) -> list[str]:
        options = ("--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any")
        return self.run("rev-list", *options, "--stdin", stdin="\n".join(oids)).decode().split()

    def data(self, path: str, entry: Entry) -> bytes:
        self.load([entry])
        data = self._blobs.get(entry.oid, "it is not a regular file")
        if isinstance(data, str):
            raise GraphError("not_found", f"a version of {path} cannot be read, as {data}")
        return data

    def file(self, path: str, entry: Entry | None) -> CitedFile | None:
        """Return one version of a file, or None if the entry is not a file."""
        if entry is None or not entry.is_file:
            return None
        if (path, entry.oid) not in self._files:
            file = CitedFile(path, self.data(path, entry))
            self._files[path, entry.oid] = file
        return self._files[path, entry.oid]


def spellings(paths: Iterable[str]) -> set[str]:
    """Return the names under which git may have stored these paths."""
    return {unicodedata.normalize(form, path) for path in paths for form in ("NFC", "NFD")}


def _parse_raw(printed: bytes) -> Iterator[tuple[str, str, Change]]:
    """Yield the commit, path and change of each record of `git diff-tree --stdin --raw -z`."""
    commit, fields = "", iter(blobs.fields(printed))
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        sides = field.count(":") + 1
        words = field.lstrip(":").split()
        *before, after = (
            Entry(int(mode, 8), oid) if int(mode, 8) else None
            for mode, oid in zip(words[:sides], words[sides:-1], strict=True)
        )
        yield commit, blobs.path_of(next(fields)), Change(before, after)

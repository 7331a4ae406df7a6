"""The files of the branch that carries the memory, read and written with git's plumbing.

A commit is the file `pots/POT/a/b/c/ID.json`, where a, b and c start its id, and it holds the
commit's line of an export. With three levels of 16 folders, adding a file rewrites only small trees.
"""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import IO

from plans.model import digest
from workbench.errors import GraphError
from workbench.source.diff import blobs
from workbench.source.diff.ends import tree_of
from workbench.source.git import git, must_git
from workbench.workspace import BRANCH, Workspace

Parts = list[str]  # the git blobs that hold one commit, in order

# Git hosts refuse large files, so a longer line becomes a folder of numbered parts.
PART_BYTES = 16 * 1024 * 1024
_MARKER, _LAYOUT = "GRAPH-MEMORY", b"layout 1"
_ABOUT = b"This branch holds the project's memory. `graph sync` writes it. Do not merge it."
_FILE = re.compile(r"(.)/(.)/(.)/(?P<id>\1\2\3[0-9a-f]{29})\.json")
_FOLDER, _REGULAR = "040000", ("100644", "100755")
_DRAFT = b"refs/graph/draft"  # fast-import needs a name to commit to, but this ref is never made


class MemoryBranch:
    """One pot's files, at any commit of the branch."""

    def __init__(self, workspace: Workspace, pot: str) -> None:
        self._root = workspace.root
        # The hash tells pots apart; the rest is for people, and safe on any file system.
        readable = "-".join(re.findall("[a-z0-9]+", pot))[:40] or "pot"
        self.folder = f"pots/{readable}-{digest(pot, 12)}"

    def is_memory(self, tip: str) -> bool:
        """Whether a commit holds a memory, or nothing at all. Raises if its layout is unknown."""
        listed = (entry.split("\t", 1) for entry in blobs.fields(self._git("ls-tree", "-z", tip)))
        top = {name: about.split() for about, name in listed}
        if _MARKER not in top:
            return not top
        _, kind, oid = top[_MARKER]
        marker = (
            b"".join(data for _, data in self.read({_MARKER: [oid]})) if kind == "blob" else b""
        )
        layout = marker.partition(b"\n")[0].strip()
        if layout != _LAYOUT and layout.startswith(b"layout "):
            message = (
                f"The branch {BRANCH} was laid out by a later release. Upgrade graph-workbench."
            )
            raise GraphError("branch_too_new", message)
        return layout == _LAYOUT

    def has(self, commit: str) -> bool:
        """Whether this clone still has a commit. Git drops those of a rewritten branch in time."""
        return git(self._root, "cat-file", "-e", f"{commit}^{{tree}}") is not None

    def changes(self, old: str | None, new: str) -> dict[str, Parts | None]:
        """Return the files that differ, by the id in their name. A removed one is None."""
        span = (old or tree_of(self._root, None), new)
        options = ("-r", "-t", "-z", "--raw", "--no-abbrev", "--no-renames")
        printed = iter(blobs.fields(self._git("diff-tree", *options, *span, "--", self.folder)))
        found: dict[str, Parts | None] = {}
        for about, path in zip(printed, printed, strict=True):
            if not (name := _FILE.fullmatch(path.removeprefix(f"{self.folder}/"))):
                continue
            _, mode, _, oid, status = about.split()
            if status == "D":
                found.setdefault(name["id"], None)  # a file that became a folder is listed twice
            elif mode == _FOLDER:
                parts = blobs.entries(self._root, oid)
                found[name["id"]] = [part for _, kind, part in parts if f"{kind:o}" in _REGULAR]
            else:
                found[name["id"]] = [oid] if mode in _REGULAR else []
        return found

    def read(self, files: Mapping[str, Parts]) -> Iterator[tuple[str, bytes]]:
        """Yield the content of each file, in no fixed order."""
        whole = defaultdict(list)
        for name, parts in files.items():
            if len(parts) == 1:
                whole[parts[0]].append(name)
            else:
                contents = dict(self._blobs(parts))
                yield name, b"".join(contents[part] for part in parts)
        for oid, data in self._blobs(whole):
            yield from ((name, data) for name in whole[oid])

    def _blobs(self, oids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        for oid, data in blobs.read(self._root, oids):
            if data == blobs.ABSENT:
                raise GraphError("git_failed", f"This clone lacks the files of {BRANCH}.")
            yield oid, data if isinstance(data, bytes) else b""  # none that sync wrote is too large

    def write(self, parent: str | None, lines: Iterable[tuple[str, bytes]], subject: str) -> str:
        """Make a git commit that adds or replaces these files, and return its id. No ref moves."""
        with tempfile.TemporaryFile() as script:
            script.write(b"commit %s\nmark :1\ncommitter %s\n" % (_DRAFT, self._committer()))
            _write_data(script, f"{subject}\n\n[skip ci]\n".encode())
            if parent:
                script.write(f"from {parent}\n".encode())
            _write_file(script, _MARKER, b"%s\n\n%s\n" % (_LAYOUT, _ABOUT))
            for commit_id, line in lines:
                path = f"{self.folder}/{'/'.join(commit_id[:3])}/{commit_id}.json"
                if len(line) <= PART_BYTES:
                    _write_file(script, path, line)
                    continue
                script.write(f"D {path}\n".encode())
                for number, start in enumerate(range(0, len(line), PART_BYTES)):
                    _write_file(script, f"{path}/{number:04}", line[start : start + PART_BYTES])
            script.write(b"\nget-mark :1\nreset %s\n\ndone\n" % _DRAFT)
            script.seek(0)
            printed = must_git(self._root, "fast-import", "--quiet", "--done", stdin=script)
        return printed.decode().strip()

    def _committer(self) -> bytes:
        """Return the user's git identity with the time, or a stand-in where there is none."""
        stand_in = ("-c", "user.name=graph sync", "-c", "user.email=graph@localhost")
        asked = ("var", "GIT_COMMITTER_IDENT")
        return (git(self._root, *asked) or self._git(*stand_in, *asked)).strip()

    def _git(self, *args: str) -> bytes:
        return must_git(self._root, *args)


def _write_file(script: IO[bytes], path: str, data: bytes) -> None:
    script.write(f"M 100644 inline {path}\n".encode())
    _write_data(script, data)


def _write_data(script: IO[bytes], data: bytes) -> None:
    script.write(b"data %d\n%s\n" % (len(data), data))

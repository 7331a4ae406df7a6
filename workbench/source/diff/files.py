"""The files that differ, each as it was and as it is."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple

from workbench.errors import GraphError
from workbench.source.diff import blobs
from workbench.source.diff.blobs import LINK, SUBMODULE, TOO_LARGE, fields, path_of
from workbench.source.git import git, must_git
from workbench.source.paths import MAX_FILE_BYTES
from workbench.source.text import Unreadable, source_text, split_lines

# Looking into a submodule would run git there, under that repository's own config.
_RAW = ("-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=dirty")
_NAMES_A_CALL = 200


class Version(NamedTuple):
    name: str  # as git spells it
    path: str
    mode: int
    oid: str = ""  # empty for what is only on disk
    digest: str = ""  # equal for equal content; empty if unknown
    data: bytes | None = None  # kept only of text
    problem: str | None = None
    stamp: str = ""  # in place of an unknown digest: it changes when the content does

    def lines(self) -> list[str]:
        return split_lines(source_text(self.path, self.data or b"").text)


class Change(NamedTuple):
    before: Version | None
    after: Version | None

    @property
    def last(self) -> Version:
        found = self.after or self.before
        assert found is not None
        return found

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(one.path for one in self if one))

    @property
    def status(self) -> str:
        if self.before and self.after:
            return "modified" if self.before.name == self.after.name else "renamed"
        return "added" if self.after else "deleted"


def between(root: Path, base: str, target: str) -> list[Change]:
    return _load_contents(
        root, list(_parse_raw(must_git(root, "diff-tree", "-r", *_RAW, base, target)))
    )


def is_sparse(root: Path) -> bool:
    return git(root, "config", "--type=bool", "core.sparseCheckout") == b"true\n"


class WorkingTree:
    """Staged, unstaged and untracked changes together. Git's index is only read."""

    def __init__(self, root: Path) -> None:
        self._root = root
        # Git would pass a file through the program that its `filter` attribute names.
        found = git(root, "config", "-z", "--name-only", "--get-regexp", r"^filter\..*\.")
        self._filters = {key[len("filter.") :].rpartition(".")[0] for key in fields(found or b"")}
        if odd := [name for name in self._filters if "=" in name]:
            message = f"The git filter {odd[0]!r} cannot be turned off, as its name holds `=`."
            raise GraphError("git_failed", message)

    def _git(self, *args: str) -> bytes:
        settings = ("clean=", "process=", "required=false")
        off = (f"filter.{name}.{setting}" for name in self._filters for setting in settings)
        return must_git(self._root, *(word for one in off for word in ("-c", one)), *args)

    def since(self, base: str) -> list[Change]:
        found = {
            one.last.name: one for one in _parse_raw(self._git("diff-index", *_RAW, base, "--"))
        }
        for listed in fields(self._git("ls-files", "-z", "-o", "--exclude-standard")):
            name = listed.rstrip("/")
            before = found[name].before if name in found else None  # after `git rm --cached`
            found[name] = Change(before, Version(name, path_of(name), self._mode(listed)))
        changes = _load_contents(self._root, list(found.values()))
        # Git names every file whose times differ from those in its index, changed or not.
        unsure = {
            after.name: (before, after)
            for before, after in changes
            if before and after and before.mode == after.mode and not after.oid
        }
        same = {name for name, pair in unsure.items() if self._is_same(*pair)}
        names = [
            name
            for name, (_, after) in unsure.items()
            if name not in same and stat.S_ISREG(after.mode) and _was_opened(after)
        ]
        filtered: dict[str, str] = {}
        for start in range(0, len(names), _NAMES_A_CALL):
            some = names[start : start + _NAMES_A_CALL]
            # As git would store them, with line ends and encodings converted.
            oids = self._git("hash-object", "--", *some).decode().split()
            for name, oid in zip(some, oids, strict=True):
                old, _ = unsure[name]
                if oid == old.oid:
                    same.add(name)
            filtered |= self._filtered(some)
        return [
            Change(one.before, one.last._replace(data=None, problem=filtered[one.last.name]))
            if one.last.name in filtered
            else one
            for one in changes
            if one.last.name not in same
        ]

    def staged(self, base: str) -> set[str]:
        printed = self._git("diff-index", "--cached", *_RAW, base, "--")
        return {change.last.path for change in _parse_raw(printed)}

    def _mode(self, listed: str) -> int:
        if listed.endswith("/"):
            return SUBMODULE
        if os.path.islink(self._root / listed):
            return LINK
        with suppress(OSError):
            if os.stat(self._root / listed).st_mode & stat.S_IXUSR and self._trusts_modes:
                return 0o100755
        return 0o100644

    @cached_property
    def _trusts_modes(self) -> bool:
        """Whether git records that a new file is executable. On Windows it does not."""
        return git(self._root, "config", "--type=bool", "core.fileMode") != b"false\n"

    def _is_same(self, before: Version, after: Version) -> bool:
        if before.digest == after.digest:
            return True
        # Git LFS commits a pointer that holds the hash of the content.
        if not (before.data or b"").startswith(b"version https://git-lfs") or not _was_opened(
            after
        ):
            return False
        with open(self._root / after.name, "rb") as file:
            return f"oid sha256:{file_digest(file, 'sha256').hexdigest()}" in before.lines()

    def _filtered(self, names: list[str]) -> dict[str, str]:
        printed = (
            fields(self._git("check-attr", "-z", "filter", "--", *names)) if self._filters else []
        )
        return {
            name: f"its git filter {path_of(used)} was not run, so it may be unchanged"
            for name, used in zip(printed[::3], printed[2::3], strict=True)
            if used in self._filters
        }


def _was_opened(version: Version) -> bool:
    return bool(version.digest) or version.problem == TOO_LARGE


def _parse_raw(printed: bytes) -> Iterator[Change]:
    parts = fields(printed)
    for about, name in zip(parts[::2], parts[1::2], strict=True):
        old_mode, new_mode, old, new, _ = about[1:].split()
        before, after = (
            Version(name, path_of(name), int(mode, 8), oid if oid.strip("0") else "")
            for mode, oid in ((old_mode, old), (new_mode, new))
        )
        if before.mode or after.mode:
            yield Change(before if before.mode else None, after if after.mode else None)


def _load_contents(root: Path, changes: list[Change]) -> list[Change]:
    versions = [one for change in changes for one in change if one]
    stored: dict[str, list[Version]] = {}
    full: dict[Version | None, Version] = {}
    for one in versions:
        if one.mode == SUBMODULE:
            full[one] = one._replace(digest=one.oid, problem="it is a repository of its own")
        elif one.oid:
            stored.setdefault(one.oid, []).append(one)
        else:
            full[one] = _with_content(one, _from_disk(root / one.name))
    for oid, content in blobs.read(root, stored):
        full |= {one: _with_content(one, content) for one in stored[oid]}
    full |= {
        one: loaded._replace(stamp=_stamp(root, loaded))
        for one, loaded in full.items()
        if not loaded.digest
    }
    return [Change(full.get(before), full.get(after)) for before, after in changes]


def _stamp(root: Path, version: Version) -> str:
    """Return the commit of a submodule, or the size and time of a file that was not read."""
    if version.mode == SUBMODULE:
        commit = git(root, f"--git-dir={version.name}/.git", "rev-parse", "HEAD")
        return (commit or b"").decode().strip()
    with suppress(OSError):
        found = (root / version.name).lstat()
        return f"{found.st_size} {found.st_mtime_ns}"
    return ""


def _from_disk(file: Path) -> bytes | str:
    try:
        found = file.lstat()
        if stat.S_ISLNK(found.st_mode):
            return os.fsencode(os.readlink(file))
        if not stat.S_ISREG(found.st_mode):
            return "it is no regular file"
        return TOO_LARGE if found.st_size > MAX_FILE_BYTES else file.read_bytes()
    except OSError as error:
        return f"it cannot be read ({error.strerror})"


def _with_content(version: Version, content: bytes | str) -> Version:
    if isinstance(content, str):
        return version._replace(digest=version.oid, problem=content)
    version = version._replace(digest=sha256(content).hexdigest())
    if version.mode == LINK:
        return version._replace(problem="it is a symbolic link")
    try:
        source_text(version.path, content)
    except Unreadable as reason:
        return version._replace(problem=str(reason))
    return version._replace(data=content)

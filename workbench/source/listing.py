"""Which files the workspace has. Git is asked even outside a checkout, so its ignore rules are exact."""

import os
import stat
import time
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ontology.keys import MAX_KEY_BYTES
from plans.secrets import mask
from workbench.config import Config
from workbench.source.git import must_git
from workbench.workspace import FOLDER, Workspace

Stamp = tuple[int, int, int] | None  # None cannot vouch for the content
_LONGEST_PATH = MAX_KEY_BYTES - 200


class Listing(NamedTuple):
    stamps: dict[str, Stamp]  # by path, in NFC
    spellings: dict[str, str]  # the names on disk that differ from their paths
    skipped: dict[str, str]  # with the reason
    forced: set[str]  # to be parsed, whatever their size


def list_files(workspace: Workspace, config: Config) -> Listing:
    root = workspace.root
    with _git_options(workspace) as options:

        def listed(*flags: str, patterns: Sequence[str] = ()) -> set[str]:
            excludes = (f"--exclude={pattern}" for pattern in patterns)
            printed = must_git(root, *options, "ls-files", "-z", *flags, *excludes)
            return set(printed.decode(errors="surrogateescape").split("\0")) - {""}

        names = listed("-co", "--exclude-standard", patterns=[f"{FOLDER}/", *config.build_exclude])
        if config.build_exclude:
            names -= listed("-ci", patterns=config.build_exclude)
        forced = listed("-coi", patterns=config.build_force) if config.build_force else set()

    @cache
    def is_linked(folder: str) -> bool:
        return bool(folder) and (
            is_linked(folder.rpartition("/")[0]) or os.path.islink(f"{root}/{folder}")
        )

    listing = Listing({}, {}, {}, {unicodedata.normalize("NFC", name) for name in forced & names})
    now = time.time_ns()
    for name in sorted(names):
        if f"/{FOLDER}/" in f"/{name}":
            continue
        try:
            found = os.lstat(f"{root}/{name}")
        except (FileNotFoundError, NotADirectoryError):
            continue  # tracked, but deleted
        except OSError as error:
            listing.skipped[shown_name(name)] = f"it cannot be read ({error.strerror})"
            continue
        path = name if name.isascii() else unicodedata.normalize("NFC", name)
        reason = why_unusable(name, found.st_mode)
        if is_linked(name.rpartition("/")[0]):
            reason = "it lies behind a symbolic link"
        elif path in listing.stamps:
            reason = "its name differs from another file's only in Unicode form"
        if reason:
            listing.skipped[shown_name(name)] = reason
            continue
        listing.stamps[path] = _stamp(found, now)
        if path != name:
            listing.spellings[path] = name
    return listing


@contextmanager
def _git_options(workspace: Workspace) -> Iterator[list[str]]:
    if workspace.git_common:
        yield []
        return
    import tempfile

    with tempfile.TemporaryDirectory() as empty:
        for name in ("objects", "refs"):
            Path(empty, name).mkdir()
        Path(empty, "HEAD").write_text("ref: refs/heads/main\n")
        yield [f"--git-dir={empty}", f"--work-tree={workspace.root}"]


def why_unusable(name: str, mode: int) -> str | None:
    if stat.S_ISLNK(mode):
        return "it is a symbolic link"
    if stat.S_ISDIR(mode):
        return "it is a repository of its own; build there"
    if not stat.S_ISREG(mode):
        return "it is no regular file"
    is_odd = not name.isprintable() and any(unicodedata.category(c) in ("Cc", "Cs") for c in name)
    if is_odd or "\\" in name or name != name.strip() or len(name.encode()) > _LONGEST_PATH:
        return "its name cannot be part of a key"
    return None


def shown_name(name: str) -> str:
    return mask(name.encode(errors="surrogateescape").decode(errors="backslashreplace").rstrip("/"))


def _stamp(found: os.stat_result, now: int) -> Stamp:
    # A file that was written within the clock's last tick may change again and keep its times.
    # On Windows, st_ctime is when the file was made, and only st_mtime tells of a write.
    for changed in (found.st_ctime_ns, found.st_mtime_ns):
        tick = 50_000_000 if changed % 1_000_000_000 else 2_000_000_000
        if abs(now - changed) < tick:
            return None
    return found.st_size, found.st_mtime_ns, found.st_ctime_ns

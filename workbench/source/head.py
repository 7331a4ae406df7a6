"""The commit that is checked out. Every command asks, so git's files are read and git is not run."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from workbench.source.git import git
from workbench.workspace import Workspace


class Head(NamedTuple):
    """All that decides what history says."""

    commit: str
    depth: int
    shallow: list[str]  # the commits whose parents a shallow clone lacks
    mailmap: bytes


def find_head(workspace: Workspace, depth: int) -> Head | None:
    """Return what history depends on, or None if there is none or none is wanted."""
    root, common = workspace.root, workspace.git_common
    if not depth or common is None or not (commit := head_commit(workspace)):
        return None
    return Head(commit, depth, find_shallow(workspace), _bytes(root / ".mailmap"))


def find_shallow(workspace: Workspace) -> list[str]:
    """Return the commits whose parents a shallow clone lacks."""
    common = workspace.git_common
    return _bytes(common / "shallow").decode(errors="replace").split() if common else []


def head_commit(workspace: Workspace) -> str | None:
    """The id of the commit that is checked out, if there is one."""
    root, common = workspace.root, workspace.git_common
    if common is None:
        return None
    own = root / ".git"
    if own.is_file():
        own = root / os.fsdecode(_bytes(own)).strip().removeprefix("gitdir:").strip()
    value = _bytes(own / "HEAD").strip()
    if value.startswith(b"ref: refs/heads/") and not (common / "reftable").exists():
        ref = value.removeprefix(b"ref: ")
        value = _bytes(common / os.fsdecode(ref)).strip() or _packed(common, ref)
        if not value:
            return None  # a branch with no commit yet
    if not re.fullmatch(rb"[0-9a-f]{40}|[0-9a-f]{64}", value):
        value = git(root, "rev-parse", "--verify", "--quiet", "HEAD") or b""
    return value.decode().strip()


def _packed(common: Path, ref: bytes) -> bytes:
    before, found, _ = _bytes(common / "packed-refs").partition(b" %s\n" % ref)
    return before.rpartition(b"\n")[2] if found else b""


def _bytes(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError:
        return b""

"""Where HEAD and other refs point. Every command asks, so git's files are read and git is not run."""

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
    if workspace.git_common is None:
        return None
    value = _bytes(own_git_folder(workspace) / "HEAD").strip()
    if value.startswith(b"ref: refs/heads/") and not (workspace.git_common / "reftable").exists():
        return read_ref(workspace, os.fsdecode(value.removeprefix(b"ref: ")))
    return _as_id(workspace, "HEAD", value)


def read_ref(workspace: Workspace, ref: str) -> str | None:
    """Return what a branch points to, by its full name, or None if there is no such branch."""
    common = workspace.git_common
    if common is None:
        return None
    if (common / "reftable").exists():
        return _as_id(workspace, ref, b"")
    value = _bytes(common / ref).strip() or _packed(common, os.fsencode(ref))
    return _as_id(workspace, ref, value) if value else None


def own_git_folder(workspace: Workspace) -> Path:
    """Return the folder with this worktree's HEAD and index."""
    own = workspace.root / ".git"
    if own.is_file():
        return workspace.root / os.fsdecode(_bytes(own)).strip().removeprefix("gitdir:").strip()
    return own


def _as_id(workspace: Workspace, ref: str, value: bytes) -> str | None:
    """Return the value that was read for a ref if it is an object's id, and else ask git."""
    if not re.fullmatch(rb"[0-9a-f]{40}|[0-9a-f]{64}", value):
        value = git(workspace.root, "rev-parse", "--verify", "--quiet", ref) or b""
    return value.decode().strip() or None


def _packed(common: Path, ref: bytes) -> bytes:
    before, found, _ = _bytes(common / "packed-refs").partition(b" %s\n" % ref)
    return before.rpartition(b"\n")[2] if found else b""


def _bytes(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError:
        return b""

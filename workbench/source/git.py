"""Asking git about the checkout."""

import os
import subprocess
from pathlib import Path
from typing import IO

from workbench.errors import GraphError

# Git sets these for its hooks, and they would turn a call to another repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def run_git(
    root: Path, *args: str, stdin: bytes | IO[bytes] = b"", online: bool = False
) -> subprocess.CompletedProcess[bytes]:
    """Run git, and return how it ended. Unless `online`, it cannot use the network."""
    # A checkout's own config may name a program to run for file monitoring.
    command = ["git", "-c", "core.fsmonitor=false", *args]
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    # Grafts are one user's view.
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_GRAFT_FILE": f"{os.devnull}/none"}
    if not online:
        # An older git fetches all the same, unless no transport is allowed.
        environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    data, file = (stdin, None) if isinstance(stdin, bytes) else (None, stdin)
    try:
        return subprocess.run(
            command, cwd=root, env=environment, input=data, stdin=file, capture_output=True
        )
    except OSError as error:
        raise GraphError("git_failed", f"git cannot be run: {error.strerror}.") from None


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    """Return the start of what git wrote on standard error, on one line."""
    return " ".join(done.stderr.decode(errors="replace").split())[:400]


def must_git(root: Path, *args: str, stdin: bytes | IO[bytes] = b"") -> bytes:
    """Run git and return what it printed. A failure raises GraphError."""
    done = run_git(root, *args, stdin=stdin)
    if done.returncode:
        raise GraphError("git_failed", f"git failed in {root}: {complaint(done)}")
    return done.stdout


def git(root: Path, *args: str) -> bytes | None:
    """Like `must_git`, but None if it failed or is not installed."""
    try:
        return must_git(root, *args)
    except GraphError:
        return None

"""Asking git about the checkout."""

import os
import subprocess
from pathlib import Path

from workbench.errors import GraphError

# Git sets these for its hooks, and they would turn a call to another repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def must_git(root: Path, *args: str, stdin: bytes = b"") -> bytes:
    """Run git and return what it printed. A failure raises GraphError."""
    # A checkout's own config may name a program to run for file monitoring.
    command = ["git", "-c", "core.fsmonitor=false", *args]
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
    # An older git fetches all the same, unless no transport is allowed. Grafts are one user's view.
    environment |= {"GIT_ALLOW_PROTOCOL": "", "GIT_GRAFT_FILE": f"{os.devnull}/none"}
    try:
        done = subprocess.run(command, cwd=root, env=environment, input=stdin, capture_output=True)
    except OSError as error:
        raise GraphError("git_failed", f"git cannot be run: {error.strerror}.") from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[:400]
        raise GraphError("git_failed", f"git failed in {root}: {said}")
    return done.stdout


def git(root: Path, *args: str) -> bytes | None:
    """Like `must_git`, but None if it failed or is not installed."""
    try:
        return must_git(root, *args)
    except GraphError:
        return None

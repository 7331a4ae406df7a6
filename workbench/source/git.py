"""Asking git about the checkout."""

import os
import subprocess
from pathlib import Path


def git(root: Path, *args: str) -> bytes | None:
    """What git printed, or None if it failed or is not installed."""
    # A checkout's own config may name a program to run for file monitoring.
    command = ["git", "-c", "core.fsmonitor=false", *args]
    environment = os.environ | {"GIT_OPTIONAL_LOCKS": "0"}
    try:
        done = subprocess.run(
            command, cwd=root, env=environment, stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError:
        return None
    return None if done.returncode else done.stdout

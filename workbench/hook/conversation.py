"""The record of what one conversation has been told.

It is a folder with an empty file for each thing said. Creating a file succeeds for one process
alone, so events that run in parallel need no lock and never both say it.
"""

import os
import shutil
import time
from contextlib import suppress
from hashlib import sha256

from workbench.workspace import Workspace, make_folder

_KEPT_SECONDS = 14 * 86400  # after the last thing said


class Conversation:
    def __init__(self, workspace: Workspace, name: str) -> None:
        # Beside the memory, so that it goes along from one worktree to another.
        self._home = workspace.memory.parent
        repository = workspace.git_common or workspace.root
        self._folder = self._home / "conversations" / _file_name(f"{repository} {name}")
        self._said: set[str] = set()
        with suppress(OSError):
            self._said.update(os.listdir(self._folder))

    def __contains__(self, id_: object) -> bool:
        return _file_name(str(id_)) in self._said

    def add(self, id_: str) -> bool:
        """Record something as said, and return whether it is new.

        Raises OSError if no record can be kept: silence is better than repeating at every step.
        """
        if id_ in self:
            return False
        if not self._said:
            self._begin()
        self._said.add(_file_name(id_))
        try:
            (self._folder / _file_name(id_)).touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def forget(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._said.clear()

    def _begin(self) -> None:
        """Make the folder, and delete those of conversations that ended long ago."""
        make_folder(self._home)
        self._folder.mkdir(parents=True, exist_ok=True)
        for other in self._folder.parent.iterdir():
            with suppress(OSError):
                if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    shutil.rmtree(other)


def _file_name(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:24]

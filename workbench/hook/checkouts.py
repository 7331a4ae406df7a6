"""Find the checkout that an event is about."""

import os
from pathlib import Path

from workbench.hook.events import Event
from workbench.workspace import Workspace, locate


def checkout_of(event: Event) -> Workspace | None:
    """Return the checkout of a tool's file, or else of the working folder. It may be in none."""
    homes = [locate(folder) for folder in event.folders if os.path.isdir(folder)]
    if event.moment != "tool":
        return next(filter(_is_project, homes), None)
    return next(filter(None, (_holding(use.path, homes) for use in event.files)), None)


def is_linked_worktree(workspace: Workspace) -> bool:
    common = workspace.git_common
    return bool(common and (workspace.root / ".git").is_file() and (common / "worktrees").is_dir())


def _holding(file: Path, homes: list[Workspace]) -> Workspace | None:
    """Return the checkout that answers for a file. An unrelated repository has no say."""
    file = Path(os.path.normpath(file))
    own = locate(next(folder for folder in file.parents if os.path.isdir(folder)))
    if own.git_common and any(home.git_common == own.git_common for home in homes):
        return own
    for home in homes:
        if own.start.is_relative_to(home.root):
            # A submodule belongs to the project around it. A plain folder may hold several.
            return next(filter(_is_project, (home, own)), None)
    return None


def _is_project(workspace: Workspace) -> bool:
    return workspace.git_common is not None or workspace.folder.is_dir()

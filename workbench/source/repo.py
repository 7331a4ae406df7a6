"""The name that stands for this repository in keys."""

import os
import re

from ontology.keys import fold
from workbench.session import Session


def repo_name(session: Session, save: bool = False) -> str:
    """Return the name. Once it is saved, renaming the folder or the remote changes no key."""
    if configured := _as_name(session.config.repo_name or ""):
        return configured
    if saved := session.memory.setting("repo"):
        return saved
    name = _as_name(_name_from_git(session)) or "repo"
    if save:
        with session.memory.db.writing(session.pot):
            name = session.memory.setting("repo") or name
            session.memory.save_setting("repo", name)
    return name


def _as_name(text: str) -> str:
    return fold("".join(filter(str.isprintable, text))).replace(":", "_")[:100]


def _name_from_git(session: Session) -> str:
    from workbench.source.git import git

    root, common = session.workspace.root, session.workspace.git_common
    if common is None:
        return root.name
    if url := os.fsdecode(git(root, "config", "--get", "remote.origin.url") or b"").strip():
        return re.split(r"[/:\\]", url.removesuffix("/").removesuffix(".git").rstrip("/"))[-1]
    return common.parent.name if common.name == ".git" else common.name.removesuffix(".git")

"""What git says about which repository a checkout is."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property

from workbench.errors import GraphError
from workbench.session import Session
from workbench.source.git import git, must_git
from workbench.source.head import head_commit

_LAST_ROOT = "a commit and its root"


class Identity:
    """Git is asked only when needed, and once. What it cannot tell is ''."""

    def __init__(self, session: Session) -> None:
        self._folder, self._common = session.workspace.root, session.workspace.git_common
        self._workspace, self._memo = session.workspace, session.memo
        self.is_shallow = self._common is not None and (self._common / "shallow").exists()

    def _ask(self, *args: str) -> str | None:
        printed = git(self._folder, "--no-replace-objects", *args) if self._common else None
        return None if printed is None else os.fsdecode(printed).strip()

    @cached_property
    def head(self) -> str:
        return head_commit(self._workspace) or ""

    @cached_property
    def root(self) -> str:
        """The root commit along first parents, which a merge of another history leaves as it is."""
        if self.is_shallow or not self.head:
            return ""
        walk = ("rev-list", "--first-parent", "--max-parents=0", self.head)
        last_head, last_root = self._memo.get(_LAST_ROOT) or ("", "")
        if last_head == self.head:
            return str(last_root)
        # Only the commits since the last answer are walked, if git still has that commit.
        if last_head and self._ask(*walk, f"^{last_head}", "--") == "":
            root = str(last_root)
        else:
            root = self._ask(*walk, "--") or ""
        if root:
            self._memo.put(_LAST_ROOT, [self.head, root])
        return root

    def present(self, commits: Collection[str]) -> set[str]:
        """Return those of the commits that this clone has."""
        if commits and self._common:
            asked = "".join(f"{commit}\n" for commit in commits).encode()
            with suppress(GraphError):
                lines = must_git(self._folder, "cat-file", "--batch-check", stdin=asked).decode()
                return set(re.findall(r"^(\w+) commit ", lines, re.MULTILINE))
        return set()

    @cached_property
    def name(self) -> str:
        """The last part of the `origin` remote, else the main worktree's folder."""
        if self._common is None:
            return self._folder.name
        place = self._ask("config", "--get", "remote.origin.url") or str(self._common)
        if place.startswith("."):
            place = os.path.join(self._folder, place)
        parts = re.split(r"[/:\\]", os.path.normpath(place))
        names = [part.removesuffix(".git") for part in parts]
        return next((name for name in reversed(names) if name.strip(".")), self._folder.name)

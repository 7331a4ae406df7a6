"""Which worktree answers a call. A client does not restart its server when the agent enters one."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from plans.normalize import unquote_json
from workbench.errors import bad
from workbench.source.refs import has_file_scheme, parse_ref
from workbench.workspace import locate


def other_worktree(served: Path, checkout: str) -> Path | None:
    """Return the root of the worktree that holds a path, or None if that is the served one.

    A path outside the served repository is refused.
    """
    own, path = locate(served), Path(os.path.expanduser(checkout.strip()))
    if not path.is_absolute():
        raise bad(f"`checkout` takes an absolute path, such as {own.root}, not {checkout[:200]!r}.")
    # The parent of a worktree that was removed is often in the main one.
    if not os.path.exists(path):
        raise bad(f"`checkout` names {checkout[:200]!r}, which does not exist.")
    other = locate(path if path.is_dir() else path.parent)
    if other.git_common is None and own.git_common is None and other.start.is_relative_to(own.root):
        return None
    if other.git_common is None or other.git_common != own.git_common:
        raise bad(
            f"`checkout` names {other.root}, which is not a worktree of {own.root}."
            " Another project needs a server of its own."
        )
    if other.store != own.store:
        raise bad(f"{other.root} has a memory of its own, {other.store}, not {own.store}.")
    return None if other.root == own.root else other.root


def unnamed_checkout_warning(root: Path, arguments: Mapping[str, Any]) -> str | None:
    """Return a warning if a write cites files, and may have meant those of another worktree."""
    common = locate(root).git_common
    if common is None or not any(common.glob("worktrees/*/gitdir")):
        return None
    if not any(has_file_scheme(text) or parse_ref(root, text) for text in _texts(arguments)):
        return None
    return (
        f"The cited files were read in {root}. If you work in another worktree, make this call"
        " again with its path as `checkout`."
    )


def _texts(value: Any) -> Iterator[str]:
    """Yield each string in a JSON value, however deep."""
    waiting = [value]
    while waiting:
        value = unquote_json(waiting.pop())
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            waiting.extend(value.values() if isinstance(value, dict) else value)

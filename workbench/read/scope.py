"""`--scope kind:value,kind:value`, as the keys that it names."""

import os
import re
from collections.abc import Iterable

from ontology.keys import code_key
from workbench.read import arguments
from workbench.session import Session
from workbench.source import paths
from workbench.source.repo import repo_name


def scope_pairs(texts: Iterable[str]) -> list[tuple[str, str]]:
    pairs = []
    # Only a comma before the next `kind:` separates, so that a path may hold one.
    for part in (part for text in texts for part in re.split(r",\s*(?=[\w-]+[:=])", text)):
        found = re.fullmatch(r"\s*([\w-]+)\s*[:=]\s*(\S.*?)\s*", part, re.DOTALL)
        if not found:
            raise arguments.bad(
                f"The scope {part!r} is not kind:value, such as service:checkout or path:src/pay.py."
            )
        kind, value = found[1].lower(), found[2]
        pairs.append(("path" if kind in ("file", "file_path") else kind, value))
    return pairs


def workspace_path(session: Session, typed: str) -> str:
    """As in a shell, it starts at the current folder; if nothing is there, at the root."""
    root = session.workspace.root
    path = paths.relative(root, os.path.join(session.workspace.start, typed))
    if path is None or not os.path.lexists(root / path):
        path = paths.relative(root, typed)
    if path is None:
        raise arguments.bad(f"{typed} is outside the workspace.")
    return path


def path_key(session: Session, typed: str, repo: str | None = None) -> str:
    path, _, symbol = typed.partition("#")
    return code_key(repo or repo_name(session), workspace_path(session, path), symbol)

"""Which file of the workspace a `source_file` means."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from workbench.session import Session
from workbench.source import paths

_OUTPUT_FOLDER = "graphify-out"  # it lies in the folder that was extracted


def place_sources(session: Session, fragment: Path, written: Collection[str]) -> dict[str, str]:
    """Map each written path to its path from the root. One outside keeps its own spelling."""
    root = session.workspace.root
    plain = {text: unicodedata.normalize("NFC", text.replace("\\", "/")) for text in written}
    absolute = {path for path in plain.values() if re.match("/|[A-Za-z]:/", path)}
    relative = {path for path in plain.values() if "://" not in path} - absolute

    def found_from(start: Path) -> dict[str, str]:
        joined = {path: paths.join(start.as_posix(), path) for path in relative}
        return {path: paths.relative(root, full) or path for path, full in joined.items()}

    folders = fragment.resolve().parents
    starts = [folder.parent for folder in folders if folder.name == _OUTPUT_FOLDER]
    starts = [start for start in starts if start.is_relative_to(root)]
    readings = map(found_from, dict.fromkeys([*starts, root, session.workspace.start]))
    places = max(readings, key=lambda found: sum(is_here(root, path) for path in found.values()))
    native = filter(os.path.isabs, absolute)
    places |= {path: inside for path in native if (inside := paths.relative(root, path))}
    places |= _from_elsewhere(session, {path for path in absolute if path not in places})
    return {text: places.get(path, path) for text, path in plain.items()}


def is_here(root: Path, path: str) -> bool:
    try:
        return not os.path.isabs(path) and paths.on_disk(root, path) is not None
    except ValueError:  # no file has such a name
        return False


def _from_elsewhere(session: Session, outside: set[str]) -> dict[str, str]:
    """Map the paths of another machine's checkout to ours, if most exist here."""
    foreign = [path for path in outside if not os.path.exists(path)]
    votes = Counter(
        path[: slash.end()]
        for path in foreign
        for slash in re.finditer("/", path)
        if is_here(session.workspace.root, path[slash.end() :])
    )
    folder = max(votes, key=lambda one: (votes[one], -len(one), one), default="")
    if votes[folder] * 2 <= len(foreign):
        return {}
    session.warnings.append(f"Paths under {folder} were taken to be this workspace's.")
    return {path: path.removeprefix(folder) for path in foreign if path.startswith(folder)}

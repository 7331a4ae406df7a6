"""Where files lie in relation to each other."""

import posixpath

from workbench.source.paths import folders_above


def within(folder: str, path: str) -> str:
    """A normalised path from the root. It starts with `../` if it leaves the project."""
    return posixpath.normpath(f"{folder or '.'}/{path}")


def nearest(candidates: list[str], source: str) -> list[str]:
    """Those that share the deepest folder with the source."""
    if len(candidates) > 1:
        for folder in folders_above(source):
            if near := [path for path in candidates if path.startswith(f"{folder}/")]:
                return near
    return candidates

"""Where files lie in relation to each other."""

from workbench.source.paths import folders_above


def nearest(candidates: list[str], source: str) -> list[str]:
    """Return the candidates that share the deepest folder with the source."""
    if len(candidates) > 1:
        for folder in folders_above(source):
            if near := [path for path in candidates if path.startswith(f"{folder}/")]:
                return near
    return candidates

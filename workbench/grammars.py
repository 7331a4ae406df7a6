"""Which tree-sitter grammars are installed. What is cached of a parse depends on that."""

import os
import sys
from contextlib import suppress


def installed_grammars() -> list[str]:
    """Return the metadata folders of tree-sitter and its grammars, whose names hold their versions.

    Every read asks, and importing `importlib.metadata` alone would take longer than this.
    """
    found: set[str] = set()
    for folder in sys.path:
        with suppress(OSError):
            names = os.listdir(folder)
            found.update(one for one in names if one.startswith("tree_sitter") and "-info" in one)
    return sorted(found)

"""The index's cache key: all but the checkout's files that decides what the index holds."""

import os
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from zlib import crc32

from plans.model import digest
from workbench.config import Config
from workbench.grammars import installed_grammars
from workbench.version import __version__

_HOME = Path(__file__).parents[2]
_CODE = (
    "ontology",
    "plans",
    "workbench/builders",
    "workbench/source",
    "workbench/store",
    "workbench/write",
)


def recipe(repo: str, config: Config) -> str:
    # A server that is running reads the files of a grammar that has been installed since it began.
    return digest(repr((_installation(), installed_grammars(), repo, config.build_force)))


@cache
def _installation() -> tuple[object, ...]:
    """Once a process, since the code that it has loaded stays the same."""
    code = code_checksum(_HOME / folder for folder in _CODE)
    return __version__, sys.version_info[:2], code


def code_checksum(tops: Iterable[Path]) -> int:
    """Hash the content of the Python files and tree-sitter queries below some folders."""
    checksum = 0  # every read waits for this, and SHA-256 takes six times as long
    for top in tops:
        for folder, inner, names in os.walk(top):
            inner[:] = sorted(set(inner) - {"__pycache__"})
            for name in sorted(name for name in names if name.endswith((".py", ".scm"))):
                with open(f"{folder}/{name}", "rb", buffering=0) as file:
                    checksum = crc32(file.read(), checksum)
    return checksum

"""What a reader of manifests is given, and what it finds."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.source.checkout import Checkout
from workbench.source.text import LOSSY

RUNTIME = "runtime"


class Need(NamedTuple):
    name: str  # in the ecosystem's normal form
    constraint: str
    group: str
    path: str  # the file that says so
    line: int | None
    folder: str | None = None  # where it is to be found, if that is given as a path
    origin: str = ""  # workspace or remote, if the manifest says so


@dataclass
class Component:
    ecosystem: str
    manifest: str
    folder: str
    name: str = ""
    identity: str = ""  # as a Need names it; one with no declared name has none
    summary: str = ""
    line: int | None = None
    needs: list[Need] = field(default_factory=list)


class Reading:
    """One pass over a checkout's manifests."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout, self.files = checkout, checkout.files
        self.read: set[str] = set()
        self.problems: list[tuple[str, str, int | None]] = []
        self.entry_points: set[str] = set()

    def text(self, path: str) -> str:
        self.read.add(path)
        text = self._checkout.must_read(path)
        if path in self._checkout.lossy:
            self.problem(path, LOSSY)
        return text

    def problem(self, path: str, reason: str, line: int | None = None) -> None:
        self.problems.append((path, reason, line))

    def enter_at(self, candidates: Iterable[str]) -> None:
        """The first that exists is an entry point. Often none does, being the output of a build."""
        if found := next((path for path in candidates if path in self.files), None):
            self.entry_points.add(found)


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."


def join(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path.replace("\\", "/")))

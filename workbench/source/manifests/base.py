"""What a reader of manifests is given, and what it finds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from workbench.source.checkout import Checkout
from workbench.source.paths import folders_of, join
from workbench.source.text import LOSSY, Unreadable

RUNTIME = "runtime"


class Need(NamedTuple):
    """A declared dependency."""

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
        text = self._checkout.text(path)
        if path in self._checkout.lossy:
            self.problem(path, LOSSY)
        return text

    def manifest(self, path: str) -> Any:
        """Return a parsed manifest, or None after reporting why it cannot be used."""
        try:
            self.text(path)
            return self._checkout.manifest(path)
        except Unreadable as reason:
            self.problem(path, str(reason))
            return None

    def manifests_above(self, path: str, name: str) -> Iterator[tuple[str, Any]]:
        """Yield the usable manifests of a name in the folders that hold a path, nearest first."""
        for folder in folders_of(path):
            other = join(folder, name)
            if other in self.files and (parsed := self.manifest(other)) is not None:
                yield other, parsed

    def problem(self, path: str, reason: str, line: int | None = None) -> None:
        self.problems.append((path, reason, line))

    def add_entry_point(self, candidates: Iterable[str]) -> None:
        """Record the first path that exists. Often none does, being the output of a build."""
        if found := next((path for path in candidates if path in self.files), None):
            self.entry_points.add(found)

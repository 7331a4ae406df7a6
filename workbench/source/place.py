"""A place in the code, and what became of it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class Place(NamedTuple):
    path: str  # of a folder or file
    symbol: str | None = None  # a qualified name in the file, or the slug of a document's section

    def __str__(self) -> str:
        return f"{self.path}#{self.symbol}" if self.symbol else self.path


class Trail(NamedTuple):
    """Where a place is now. `unknown` means that git cannot tell, and `reason` says why."""

    status: Literal["here", "moved", "gone", "ambiguous", "unknown"]
    place: Place | None = None  # for `here` and `moved`
    commit: str | None = None  # the one in which it was lost; None if that is not committed yet
    candidates: Sequence[Place] = ()  # for `ambiguous`
    reason: str = ""


# The trail of a place that the whole history of the branch does not know.
NEVER_COMMITTED = Trail(
    "unknown", reason="no commit of this branch had it, so git cannot tell where it went"
)

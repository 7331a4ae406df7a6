"""What lost when commits that had not seen each other disagreed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from plans.merging.commit import Commit
from plans.model import Assertion, Entity, Json, clash_mark, digest

SIDE_WIDTH = 4000  # of a disputed value. Two long texts may differ only near their ends.


class Loss(NamedTuple):
    """One commit's write that gave way to another's."""

    thing: str  # what is disputed, such as "the summary of service:shop"
    winner: Commit
    loser: Commit
    kept: str  # what each side says of it
    lost: str
    # What to write so that the loser has its way: fields by entity key, and whole assertions.
    entities: Mapping[str, Json] = {}
    claims: Sequence[Assertion] = ()


class Clash(NamedTuple):
    """The losses that share a finding, and the rows that are marked with it."""

    id: str
    losses: list[Loss]
    fields: list[tuple[Entity, str]]
    claims: list[Assertion]

    @property
    def sides(self) -> list[Commit]:
        """The commits that won, then those that lost."""
        winners, losers = zip(*((loss.winner, loss.loser) for loss in self.losses), strict=True)
        return list(dict.fromkeys((*winners, *losers)))


def mark_of(losses: Sequence[Loss]) -> str:
    """Return the mark for a row or field with these losses. It is the same in every clone."""
    if not losses:
        return ""
    lines = sorted({f"{loss.thing} {loss.winner.id} {loss.loser.id}" for loss in losses})
    is_reviewed = any(loss.winner.is_reviewed or loss.loser.is_reviewed for loss in losses)
    return clash_mark(digest("\n".join(lines), 12), is_reviewed)

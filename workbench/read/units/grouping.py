"""Putting changed symbols together: by the file that holds them, then by calls and imports."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from workbench.read.code import DEPENDENCIES, Row, file_of
from workbench.read.units.sides import Sides
from workbench.source.diff.edits import TOP, Edit, Part
from workbench.source.roles import role

MOST_FILES = 50  # of a unit
_FEW_UNITS = 20


class Piece(NamedTuple):
    """A changed file, or a run of its symbols where the file is over the budget."""

    edit: Edit
    parts: list[Part]
    size: int


class Pieces:
    def __init__(self, sides: Sides, budget: int) -> None:
        self.all = [piece for edit in sides.edits for piece in _split(edit, budget)]
        self._by_key: dict[str, int] = {}
        for number, piece in enumerate(self.all):
            for path in piece.edit.change.paths:
                for symbol in (TOP, *(part.symbol for part in piece.parts)):
                    self._by_key.setdefault(sides.key(path, symbol), number)

    def number(self, key: str) -> int | None:
        """The piece with this symbol, or else the first of its file."""
        return self._by_key.get(key, self._by_key.get(file_of(key)))

    def is_changed(self, key: str) -> bool:
        return "#" in key and key in self._by_key


def _split(edit: Edit, budget: int) -> Iterator[Piece]:
    # Nobody reads a deleted or generated file symbol by symbol.
    is_read = edit.change.after and role(edit.path, edit.after.outline.role) != "generated"
    if edit.size <= budget or not is_read:
        yield Piece(edit, edit.parts, edit.size)
        return
    outermost: dict[str, list[Part]] = {}
    for part in edit.parts:
        outermost.setdefault(part.symbol.partition(".")[0], []).append(part)
    run: list[Part] = []
    size = 0
    for parts in outermost.values():
        for block in [parts] if _size(parts) <= budget else [[part] for part in parts]:
            # The file's imports stay with a first symbol that is over the budget in any case.
            is_futile = _size(block) > budget and not any(part.symbol for part in run)
            if run and size + _size(block) > budget and not is_futile:
                yield Piece(edit, run, size)
                run, size = [], 0
            run, size = run + block, size + _size(block)
    yield Piece(edit, run, size)


def _size(parts: list[Part]) -> int:
    return sum(part.size for part in parts)


def groups(sides: Sides, pieces: Pieces, earlier: Iterable[Row], budget: int) -> list[list[int]]:
    """The numbers of the pieces in each unit. `earlier` has the edges to what is now gone."""
    members = {number: [number] for number in range(len(pieces.all))}
    sizes = {number: piece.size for number, piece in enumerate(pieces.all)}
    home = list(members)

    def join(first: int, second: int) -> None:
        one, other = sorted((home[first], home[second]))
        fits = len(members[one]) + len(members[other]) <= MOST_FILES
        if one != other and fits and sizes[one] + sizes[other] <= budget:
            sizes[one] += sizes.pop(other)
            for number in members[other]:
                home[number] = one
            members[one] += members.pop(other)

    for first, second in _ties(sides, pieces, earlier):
        join(first, second)

    # Files whose references are not known have only their folder to go by.
    last: dict[tuple[str, str], int] = {}
    for number, (edit, *_) in enumerate(pieces.all):
        is_linked = edit.language and not edit.language.is_outlined
        if members.get(number) == [number] and not is_linked:
            place = edit.path.rpartition("/")[0], role(edit.path)
            join(last.get(place, number), number)
            last[place] = number

    # A sweep over many files would give a unit for each, so neighbours share one, the nearest first.
    paths = [piece.edit.path.split("/")[:-1] for piece in pieces.all]
    for depth in reversed(range(max(map(len, paths), default=0) + 1)):
        if len(members) <= _FEW_UNITS:
            break
        previous: dict[tuple[str, ...], int] = {}
        for number in [one for one in members if len(paths[one]) >= depth]:
            folder = tuple(paths[number][:depth])
            join(previous.get(folder, number), number)
            previous[folder] = number
    return [sorted(numbers) for numbers in members.values()]


def _ties(sides: Sides, pieces: Pieces, earlier: Iterable[Row]) -> list[tuple[int, int]]:
    """Pairs of pieces, the closest first: a changed symbol that calls another comes before an import."""
    paths = (edit.path for edit in sides.edits if edit.change.after and edit.language)
    rows = (row for path in paths for row in sides.after.rows("subject", sides.key(path)))
    ranks: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    for row in (*rows, *earlier):
        first, second = pieces.number(row.subject), pieces.number(row.object)
        if first is None or second is None or first == second:
            continue
        if pieces.all[first].edit.language:
            untouched = 2 - pieces.is_changed(row.subject) - pieces.is_changed(row.object)
            rank, pair = (untouched, DEPENDENCIES.index(row.predicate)), (first, second)
            ranks[pair].append(rank)
    return sorted(ranks, key=lambda pair: (min(ranks[pair]), -len(ranks[pair]), pair))

"""What uses a unit's changes, and the tests that reach them."""

from collections.abc import Iterator
from typing import NamedTuple

from ontology.keys import code_place
from workbench.read.code import Row, file_of
from workbench.read.reach import Reach
from workbench.read.units.grouping import Piece
from workbench.read.units.sides import Sides
from workbench.results.units import Dependent
from workbench.source.diff.edits import TOP
from workbench.source.roles import is_test

DEPTH, _TESTS_DEPTH = 2, 6
_MOST_REACHED = 500  # beyond DEPTH, the search for tests stops at this many
_MOST_SYMBOLS = 200  # of one file; with more, the file stands for them


class Found(NamedTuple):
    depth: int
    key: str
    row: Row | None
    former: Dependent | None = None

    @property
    def is_test(self) -> bool:
        return is_test(code_place(self.key)[0])

    def to_result(self) -> Dependent:
        if self.former:
            return self.former
        assert self.row is not None
        path, symbol = code_place(self.key)
        return Dependent(
            key=self.key,
            path=path,
            symbol=symbol,
            depth=self.depth,
            line=self.row.plain()["line"],
            predicate=self.row.predicate,
            uses=self.row.object,
            is_test=self.is_test,
            is_former=False,
            may_break=False,
        )


class Users(NamedTuple):
    dependents: list[Found]
    tests: list[Found]
    tests_depth: int | None


def users(sides: Sides, pieces: list[Piece], former: list[Dependent]) -> Users:
    kept = [piece for piece in pieces if piece.edit.change.after]
    found = {one.key: Found(1, one.key, None, one) for one in former}
    stopped = []
    for keys, start, deepest in _walks(sides, kept, former):
        walk = Reach(sides.after, keys, "up")
        while walk.frontier and start + walk.depth < deepest:
            if start + walk.depth >= DEPTH and len(walk.steps) > _MOST_REACHED:
                break
            walk.advance()
        if walk.frontier and deepest == _TESTS_DEPTH:
            stopped.append(start + walk.depth)
        for key, step in walk.most_used():
            if key not in found or start + step.depth < found[key].depth:
                found[key] = Found(start + step.depth, key, step.row)
    changed = {sides.key(one.edit.path, part.symbol) for one in kept for part in one.parts}

    def rank(one: Found) -> tuple[bool, int, bool, bool, bool]:
        may_break = bool(one.former and one.former.may_break)
        is_direct = one.row is None or one.row.object in changed
        return not may_break, one.depth, one.is_test, "#" not in one.key, not is_direct

    ranked = sorted(found.values(), key=rank)
    return Users(
        _distinct([one for one in ranked if one.depth <= DEPTH]),
        _distinct([one for one in ranked if one.is_test]),
        min(stopped, default=None),
    )


def _distinct(found: list[Found]) -> list[Found]:
    """A file adds nothing once a symbol of it is listed, unless it may break."""
    named = {file_of(one.key) for one in found if "#" in one.key}
    return [one for one in found if one.key not in named or (one.former and one.former.may_break)]


def _walks(
    sides: Sides, pieces: list[Piece], former: list[Dependent]
) -> Iterator[tuple[list[str], int, int]]:
    """The keys to start from, how far from the change they lie, and how far to go."""
    # A walk never lists its own targets, so changed tests are walked from apart.
    for of_tests, deepest in ((False, _TESTS_DEPTH), (True, DEPTH)):
        some = (piece for piece in pieces if is_test(piece.edit.path) == of_tests)
        targets = [target for piece in some for target in _targets(sides, piece)]
        yield [key for key, is_main in targets if is_main and "#" in key], 0, deepest
        yield [key for key, is_main in targets if is_main and "#" not in key], 0, deepest
        yield [key for key, is_main in targets if not is_main], 0, 1
    # What is gone cannot be walked from, but its former users can.
    through = [one.key for one in former if not one.is_test and (one.symbol or one.may_break)]
    for start in range(0, len(through), _MOST_SYMBOLS):
        yield through[start : start + _MOST_SYMBOLS], 1, _TESTS_DEPTH


def _targets(sides: Sides, piece: Piece) -> Iterator[tuple[str, bool]]:
    """Each key to walk from, and whether it is the change's main part.

    Lines outside all symbols are mostly the imports that those symbols need. Beside a changed symbol
    they bring in only the file's direct users.
    """
    edit = piece.edit
    names = {part.symbol for part in piece.parts if part.symbol in edit.after.kinds}
    outermost = sorted(name for name in names if name.rpartition(".")[0] not in names)
    if len(outermost) > _MOST_SYMBOLS:
        yield sides.key(edit.path), True
        return
    yield from ((sides.key(edit.path, name), True) for name in outermost)
    if any(part.symbol == TOP for part in piece.parts):
        yield sides.key(edit.path), len(edit.parts) == 1

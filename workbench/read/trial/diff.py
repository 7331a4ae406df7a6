"""The diff under review: its changed places, and which of them a ref or a hypothesis means."""

from functools import cached_property
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from inbox.hypothesis import Anchor, Evidence
from plans.text import and_more
from workbench.errors import GraphError
from workbench.read.units.checksums import code_checksum, part_checksum
from workbench.read.units.comparison import Comparison
from workbench.read.units.report import graph_after, groups_by_risk
from workbench.read.units.sides import Sides
from workbench.read.units.unit import Group
from workbench.source.diff.edits import TOP, Edit, Part, Text
from workbench.source.git import git
from workbench.source.pins.base import Missing
from workbench.source.refs import Ref, parse_ref

_CONTEXT = 3  # lines around a change that count as in the diff, as git shows them
_MOST_CHOICES = 20


class Place(NamedTuple):
    """A changed symbol, or the rest of a changed file, and a line of it."""

    edit: Edit
    part: Part
    offset: int = 0  # of the line, among the part's own

    @property
    def is_deleted(self) -> bool:
        return self.part.status == "deleted"

    @property
    def text(self) -> Text:
        return self.edit.before if self.is_deleted else self.edit.after

    @property
    def own_lines(self) -> list[int]:
        """The numbers of its lines that are not blank. Of deleted code, they are the old ones."""
        numbers = self.text.numbers.get(self.part.symbol, ())
        return [number for number in numbers if self.text.lines[number - 1].strip()]

    @property
    def line(self) -> int:
        numbers = self.own_lines or [1]
        return numbers[min(self.offset, len(numbers) - 1)]

    @property
    def code(self) -> str:
        old, new = self.edit.change
        if self.is_deleted:
            return "deleted " + code_checksum(old, self.text, self.part.symbol)
        return code_checksum(new, self.text, self.part.symbol)

    @property
    def checksum(self) -> str:
        return part_checksum(self.edit, self.part)

    def at(self, line: int) -> "Place":
        return self._replace(offset=sum(number < line for number in self.own_lines))


class Diff:
    def __init__(self, sides: Sides, comparison: Comparison) -> None:
        self.sides, self.comparison, self.session = sides, comparison, sides.session
        self.sources, self._root = sides.sources_after(), sides.session.workspace.root
        self._edits = {path: edit for edit in sides.edits for path in edit.change.paths}

    def command(self, *words: str) -> str:
        return self.session.command(*words, *self.comparison.flags)

    @cached_property
    def units(self) -> list[Group]:
        return groups_by_risk(graph_after(self.sides), self.sides, self.comparison.budget)

    @cached_property
    def checksums(self) -> set[str]:
        return {part_checksum(edit, part) for edit in self.sides.edits for part in edit.parts}

    @cached_property
    def branch(self) -> str | None:
        """The branch that holds the change, if it is on one."""
        name = self.comparison.to_ref or "HEAD"
        printed = git(self._root, "rev-parse", "--symbolic-full-name", name) or b""
        return printed.decode(errors="replace").strip() if printed.startswith(b"refs/") else None

    def place(self, typed: str) -> Place:
        """Return the changed place that `FILE:LINE` or `FILE#symbol` names, or refuse it."""
        try:
            ref = parse_ref(self._root, _with_scheme(typed))
        except Missing:
            ref = None
        edit = self._edits.get(ref.path) if ref else None
        if ref and edit and (found := self._places(ref)):
            return found[0]
        if edit:
            choices = [_describe(Place(edit, part)) for part in edit.parts]
        else:
            choices = [one.path for one in self.sides.edits]
        listed = and_more(", ".join(choices[:_MOST_CHOICES]), len(choices) - _MOST_CHOICES)
        message = f"{typed} is outside the diff, which has {listed or 'no changes'}."
        raise GraphError("outside_diff", message, next_action=self.command("units"))

    def _places(self, ref: Ref) -> list[Place]:
        """Return the changed places that a ref cites."""
        if not (edit := self._edits.get(ref.path)):
            return []
        places = [Place(edit, part) for part in edit.parts]
        if not ref.fragment:
            return places
        if not ref.span:
            return [one for one in places if _is_within(one.part.symbol, ref.fragment)]
        first, last = ref.span
        return [
            place.at(cited[0])
            for place in places
            # Once code is deleted from a file that stays, its numbers are those of other lines.
            if not (place.is_deleted and edit.change.after)
            if (cited := [line for line in _lines_in_diff(place) if first <= line <= last])
        ]

    def evidence(self, typed: str) -> Evidence:
        """Resolve a ref of an assessment, and pin what it cites."""
        cited = self.sources.cite(typed)
        found = Evidence(ref=typed, parts=[])
        if cited.pin is None and cited.problem is None:
            return found  # such as a ticket or a URL
        try:
            ref = parse_ref(self._root, typed)
        except Missing:
            ref = None
        places = self._places(ref) if ref else []
        if cited.pin:
            found["pin"] = {k: v for k, v in cited.pin.items() if k not in ("text", "cut")}
            if ref and not places and not ref.span:  # a heading, or a symbol by a shorter name
                places = self._places(Ref.of_lines(ref.path, cited.pin["span"]))
        elif not any(place.is_deleted for place in places):
            return found | {"problem": cited.problem or ""}
        return found | {"parts": [place.checksum for place in places]}

    def anchor(self, place: Place) -> Anchor:
        old = place.edit.change.before
        return Anchor(
            path=place.edit.path,
            symbol=place.part.symbol,
            offset=place.offset,
            code=place.code,
            file_before=old.digest if old else "",
            base=self.sides.ends.base,
            branch=self.branch,
        )

    def follow(self, anchor: Anchor) -> Place | None:
        """Return where a hypothesis stands in this diff, or None if it is about another change.

        If its code was edited, that is the same symbol or, failing that, the file's first change.
        """
        edit = self._edits.get(anchor["path"])
        for candidate in [edit] if edit else self._added:
            for part in candidate.parts:
                place = Place(candidate, part, anchor["offset"])
                is_same = part.symbol == anchor["symbol"] and place.code == anchor["code"]
                if is_same and (edit or place.own_lines):
                    return place
        if edit is None or not self._is_same_change(edit, anchor):
            return None
        for part in edit.parts:
            if part.symbol == anchor["symbol"]:
                return Place(edit, part, anchor["offset"])
        is_undone = anchor["symbol"] in (TOP, *edit.after.kinds)
        return None if is_undone else Place(edit, edit.parts[0])

    @cached_property
    def _added(self) -> list[Edit]:
        """The files that may be a new file under a new name, which git cannot tell."""
        return [edit for edit in self.sides.edits if edit.change.status in ("added", "renamed")]

    def _is_same_change(self, edit: Edit, anchor: Anchor) -> bool:
        """Whether this diff holds the change that a hypothesis was about, however it was edited."""
        old, base, then = edit.change.before, self.sides.ends.base, anchor["base"]
        if (old.digest if old else "") == anchor["file_before"]:
            return True
        if not (base and then):
            return False
        return git(self._root, "merge-base", "--is-ancestor", base, then) is not None


def _with_scheme(typed: str) -> str:
    return typed if typed.lower().startswith("file:") else f"file:{typed}"


def _is_within(symbol: str, outer: str) -> bool:
    return symbol == outer or symbol.startswith(f"{outer}.")


def _lines_in_diff(place: Place) -> list[int]:
    """Return every line of a changed symbol; outside symbols, the lines near a change."""
    edit, numbers = place.edit, place.text.numbers.get(place.part.symbol, [])
    if place.part.symbol or not all(edit.change):
        return numbers or [1]
    near = {
        line
        for step in LCSseq.opcodes(edit.before.lines, edit.after.lines)
        if step.tag != "equal"
        for line in range(step.dest_start + 1 - _CONTEXT, step.dest_end + 1 + _CONTEXT)
    }
    # A file that is no text, or was only renamed, has its first line alone.
    return [number for number in numbers if number in near] or [1]


def _describe(place: Place) -> str:
    path, symbol = place.edit.path, place.part.symbol
    if symbol and place.is_deleted:
        return f"{path}#{symbol} (deleted)"
    lines = _lines_in_diff(place)
    return f"{path}#{symbol} (lines {lines[0]}-{lines[-1]})" if symbol else f"{path}:{_runs(lines)}"


def _runs(numbers: list[int]) -> str:
    """Write [1, 2, 3, 7] as `1-3 or 7`."""
    listed = set(numbers)
    starts = [number for number in numbers if number - 1 not in listed]
    ends = [number for number in numbers if number + 1 not in listed]
    runs = (str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True))
    return " or ".join(runs)

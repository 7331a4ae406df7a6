"""The diff under review: its changed places, and which of them a ref means."""

import os
from dataclasses import dataclass, replace
from functools import cached_property

from rapidfuzz.distance import LCSseq

from inbox.hypothesis import Anchor, Evidence
from plans.model import digest
from plans.text import first_few
from workbench.errors import GraphError
from workbench.read.units.checksums import code_checksum, part_checksum
from workbench.read.units.comparison import Comparison
from workbench.read.units.report import graph_after, groups_by_risk
from workbench.read.units.sides import Sides
from workbench.read.units.unit import Group
from workbench.source.diff.edits import Edit, Part, Text
from workbench.source.git import git
from workbench.source.pins.base import Missing
from workbench.source.refs import Ref, has_file_scheme, parse_ref

_CONTEXT = 3  # lines around a change that count as in the diff, as git shows them
_MOST_CHOICES = 20
_MOST_CHANGED_LINES = 50  # that an anchor keeps


@dataclass(frozen=True)
class Place:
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

    @cached_property
    def code(self) -> str:
        if self.is_deleted:
            return f"deleted {self.code_before}"
        return code_checksum(self.edit.change.after, self.edit.after, self.part.symbol)

    @cached_property
    def code_before(self) -> str:
        return code_checksum(self.edit.change.before, self.edit.before, self.part.symbol)

    @property
    def file_before(self) -> str:
        return old.digest if (old := self.edit.change.before) else ""

    @property
    def checksum(self) -> str:
        return part_checksum(self.edit, self.part)

    @cached_property
    def changed_lines(self) -> set[str]:
        """The checksums of the lines that the change adds and removes, however they are indented."""
        old, new = (
            {line.strip() for line in text.own(self.part.symbol, with_blanks=False)}
            for text in (self.edit.before, self.edit.after)
        )
        return {digest(("+" if line in new else "-") + line, 8) for line in old ^ new}

    def at(self, line: int) -> "Place":
        return replace(self, offset=sum(number < line for number in self.own_lines))


class Diff:
    def __init__(self, sides: Sides, comparison: Comparison) -> None:
        self.sides, self.comparison, self.session = sides, comparison, sides.session
        self.sources, self._root = sides.sources_after(), sides.session.workspace.root
        self.places = [Place(edit, part) for edit in sides.edits for part in edit.parts]
        self._ancestry: dict[tuple[str, str], bool] = {}
        self._by_path: dict[str, list[Place]] = {}
        for place in self.places:
            for path in place.edit.change.paths:
                self._by_path.setdefault(path, []).append(place)

    def places_in(self, path: str) -> list[Place]:
        """Return the changed places of a file, under its old name or its new one."""
        return self._by_path.get(path, [])

    def command(self, *words: str) -> str:
        return self.session.command(*words, *self.comparison.flags)

    @cached_property
    def units(self) -> list[Group]:
        return groups_by_risk(graph_after(self.sides), self.sides, self.comparison.budget)

    @cached_property
    def checksums(self) -> set[str]:
        return {place.checksum for place in self.places}

    @cached_property
    def branch(self) -> str | None:
        """The branch that holds the change, if it is on one."""
        name = self.comparison.to_ref or "HEAD"
        printed = git(self._root, "rev-parse", "--symbolic-full-name", name) or b""
        return printed.decode(errors="replace").strip() if printed.startswith(b"refs/") else None

    def is_ancestor(self, earlier: str, later: str) -> bool:
        if (earlier, later) not in self._ancestry:
            printed = git(self._root, "merge-base", "--is-ancestor", earlier, later)
            self._ancestry[earlier, later] = printed is not None
        return self._ancestry[earlier, later]

    def place(self, typed: str) -> Place:
        """Return the changed place that `FILE:LINE` or `FILE#symbol` names, or refuse it."""
        choices = [one.path for one in self.sides.edits]
        from_root = self._parse(typed if has_file_scheme(typed) else f"file:{typed}")
        for ref in (self._in_current_folder(typed), from_root):
            if ref and self.places_in(ref.path):
                if found := self._cited(ref):
                    return found[0]
                choices = list(map(_describe, self.places_in(ref.path)))
                break
        message = f"{typed} is outside the diff, which has {list_choices(choices)}."
        raise GraphError("outside_diff", message, next_action=self.command("units"))

    def _in_current_folder(self, typed: str) -> Ref | None:
        """Read a bare path as a shell would, if that names a file. A `file:` ref starts at the root."""
        start = self.session.workspace.start
        if has_file_scheme(typed) or start == self._root:
            return None
        ref = self._parse(f"file:{os.path.join(start, typed)}")
        return ref if ref and os.path.isfile(self._root / ref.path) else None

    def _parse(self, typed: str) -> Ref | None:
        try:
            return parse_ref(self._root, typed)
        except Missing:
            return None

    def _cited(self, ref: Ref) -> list[Place]:
        """Return the changed places that a ref cites."""
        places = self.places_in(ref.path)
        if not ref.fragment:
            return places
        if not ref.span:
            return [one for one in places if _is_within(one.part.symbol, ref.fragment)]
        first, last = ref.span
        return [
            place.at(cited[0])
            for place in places
            # Once code is deleted from a file that stays, its numbers are those of other lines.
            if not (place.is_deleted and place.edit.change.after)
            if (cited := [line for line in _lines_in_diff(place) if first <= line <= last])
        ]

    def evidence(self, typed: str) -> Evidence:
        """Resolve a ref of an assessment, and pin what it cites."""
        if nearby := self._in_current_folder(typed):
            typed = str(nearby)
        cited = self.sources.cite(typed)
        found = Evidence(ref=typed, parts=[])
        if cited.pin is None and cited.problem is None:
            return found  # such as a ticket or a URL
        ref = self._parse(typed)
        places = self._cited(ref) if ref else []
        if cited.pin:
            found["pin"] = {k: v for k, v in cited.pin.items() if k not in ("text", "cut")}
            if ref and not places and not ref.span:  # a heading, or a symbol by a shorter name
                places = self._cited(Ref.of_lines(ref.path, cited.pin["span"]))
        elif not any(place.is_deleted for place in places):
            return found | {"problem": cited.problem or ""}
        return found | {"parts": [place.checksum for place in places]}

    def anchor(self, place: Place) -> Anchor:
        return Anchor(
            path=place.edit.path,
            symbol=place.part.symbol,
            offset=place.offset,
            code=place.code,
            changed_lines=sorted(place.changed_lines)[:_MOST_CHANGED_LINES],
            file_before=place.file_before,
            base=self.sides.ends.base,
            branch=self.branch,
        )


def list_choices(choices: list[str]) -> str:
    """List what a diff has, for the message that refuses something else."""
    return first_few(choices, _MOST_CHOICES) or "no changes"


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
    runs = _runs(_lines_in_diff(place))
    return f"{path}#{symbol} (lines {runs})" if symbol else f"{path}:{runs}"


def _runs(numbers: list[int]) -> str:
    """Write [1, 2, 3, 7] as `1-3 or 7`."""
    listed = set(numbers)
    starts = [number for number in numbers if number - 1 not in listed]
    ends = [number for number in numbers if number + 1 not in listed]
    runs = [str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True)]
    return " or ".join(runs)

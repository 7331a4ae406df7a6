"""Finding the lines that cited ones have become, once they were edited."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from plans.model import Json
from workbench.source.pins.base import Span, mark

_LAYOUT = re.compile(r"""[\s'",;]+""")
_LEAST_LIKENESS = 60  # of 100
_TIE = 15  # likenesses that are this close decide nothing


class Lines:
    """A file's lines without their layout."""

    def __init__(self, lines: list[str]) -> None:
        self._bare = [_LAYOUT.sub("", line) for line in lines]

    @cached_property
    def _numbers(self) -> dict[int, list[int]]:
        numbers: dict[int, list[int]] = {}
        for number, line in enumerate(self._bare, 1):
            if line:
                numbers.setdefault(mark(line), []).append(number)
        return numbers

    def neighbours(self, span: Span, within: Span) -> list[int]:
        """Return the marks of the lines above and below a span: -1 for none, or a repeated one."""
        marks = []
        for numbers in (range(span.first - 1, 0, -1), range(span.last + 1, len(self._bare) + 1)):
            line = next(filter(None, (self._bare[number - 1] for number in numbers)), "")
            marks.append(mark(line) if line and self._only(mark(line), within) else -1)
        return marks

    def locate(self, pin: Json, within: Span, copies: list[Span]) -> Span | None:
        """Return the lines most like the pinned ones, apart from their unedited copies."""
        above, below = (self._only(one, within) for one in pin.get("neighbours", (-1, -1)))
        if above and below and above > below:
            above = below = None
        start, end = above + 1 if above else within.first, below - 1 if below else within.last
        taken = {number for first, last in copies for number in range(first, last + 1)}
        numbers = [n for n in range(start, end + 1) if self._bare[n - 1] and n not in taken]
        if not numbers:
            return None
        first, last = pin["span"]
        is_enclosed = (above or start == numbers[0] == first) and (below or end == last)
        if is_enclosed and len(numbers) <= last - first + 1:
            return Span(numbers[0], numbers[-1])
        old = _LAYOUT.sub("", pin.get("text", ""))
        found = self._most_alike(old, numbers)
        # Of lines that are about equally alike, those where the cited ones should be are meant.
        size = last - first + 1
        expected = above + 1 if above else below - size if below else first
        near = self._most_alike(old, [n for n in numbers if expected <= n < expected + size])
        least = (
            max(self._likeness(old, found) - _TIE, _LEAST_LIKENESS) if found else _LEAST_LIKENESS
        )
        if near and self._likeness(old, near) >= least:
            found = near
        if found and pin.get("cut"):
            return Span(found.first, numbers[-1] if below else min(found.first + last - first, end))
        return found

    def edited_original(self, pin: Json, within: Span, found: Span) -> Span | None:
        """Return the edited lines in the pinned ones' place, if those found are a copy elsewhere."""
        above, below = (self._only(one, within) for one in pin.get("neighbours", (-1, -1)))
        if pin.get("cut") or found.first - 1 == above or found.last + 1 == below:
            return None
        numbers = [n for n in range(within.first, within.last + 1) if self._bare[n - 1]]
        rows = [_LAYOUT.sub("", line) for line in pin.get("text", "").split("\n")]
        size = len(list(filter(None, rows)))
        places = []
        if above:
            places.append([n for n in numbers if n > above][:size])
        if below:
            places.append([n for n in numbers if n < below][-size:])
        spans = [Span(place[0], place[-1]) for place in places if place]
        # Lines that touch the place were only pushed aside by new ones.
        if not size or any(
            one.first - 1 <= found.last and found.first <= one.last + 1 for one in spans
        ):
            return None
        old = "".join(rows)
        return next(
            (one for one in spans if _LEAST_LIKENESS <= self._likeness(old, one) < 100), None
        )

    def _only(self, line_mark: int, within: Span) -> int | None:
        numbers = [n for n in self._numbers.get(line_mark, ()) if within.first <= n <= within.last]
        return numbers[0] if len(numbers) == 1 else None

    def _likeness(self, old: str, span: Span) -> float:
        from rapidfuzz import fuzz

        return fuzz.ratio(old, "".join(self._bare[span.first - 1 : span.last]))

    def _most_alike(self, old: str, numbers: list[int]) -> Span | None:
        from rapidfuzz import fuzz

        rows = [self._bare[number - 1] for number in numbers]
        found = fuzz.partial_ratio_alignment(old, "".join(rows), score_cutoff=_LEAST_LIKENESS)
        if not old or not rows or not found:
            return None
        ends = list(accumulate(map(len, rows)))
        first, last = bisect_right(ends, found.dest_start), bisect_right(ends, found.dest_end - 1)
        # The alignment is as long as the old text was, so move each end while that fits better.
        best = (first, last)
        while True:
            first, last = best
            near = [(first + 1, last), (first, last - 1), (first - 1, last), (first, last + 1)]
            choices = [best, *((a, b) for a, b in near if 0 <= a <= b < len(rows))]
            scores = {(a, b): fuzz.ratio(old, "".join(rows[a : b + 1])) for a, b in choices}
            best = max(scores, key=scores.__getitem__)
            if best == (first, last):
                return Span(numbers[first], numbers[last])

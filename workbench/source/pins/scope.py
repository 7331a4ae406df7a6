"""The tokens of one symbol or file, and the search for a run of them."""

from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple
from zlib import crc32

from plans.model import Json
from workbench.source.pins.base import CLOSE, CODE, OPEN, WORD, Span, Token, checksum, mark

SEQUENCE = "\0(list"  # opens a node that may gain items before or after a run
_WRAPPERS = ("\0(decorated_definition", "\0(export_statement")  # change nothing for lines within
_CONTEXT = 3  # lines beside a run that tell it from its copies


class Run(NamedTuple):
    """A slice of a scope's code."""

    start: int
    stop: int


class Scope:
    """Tokens in the order of the file. Each index is made once, however many pins use it."""

    def __init__(self, tokens: list[Token]) -> None:
        self.code: list[Token] = []
        self._words: list[Token] = []
        self._word_places: list[int] = []  # how much code comes before each word
        for token in tokens:
            if token.kind == WORD:
                self._words.append(token)
                self._word_places.append(len(self.code))
            else:
                self.code.append(token)
        self.texts = tuple(token.text for token in self.code)
        self._runs: dict[tuple[int, int, int], dict[str, list[Run]]] = {}

    @cached_property
    def hashes(self) -> Json:
        """The hashes of all its meaning and of all its comments."""
        return {"hash": checksum(self.texts), "words": checksum(one.text for one in self._words)}

    @cached_property
    def has_code(self) -> bool:
        return any(token.kind == CODE for token in self.code)

    def run_at(self, span: Span) -> Run | None:
        """Return the code on some lines, or None if they hold none or only part of one token."""
        start = bisect_left(self._reach, span.first)
        stop = bisect_right(self._onset, span.last)
        solid = [at for at in range(start, stop) if self.code[at].kind not in (OPEN, CLOSE)]
        if not any(self._is_code_within(self.code[at], span) for at in solid):
            return None
        # The ends of its own nodes belong to a run, so that `return` is not found in `return x`.
        first, last = solid[0], solid[-1]
        while first > start and self._is_own_end(first - 1, OPEN):
            first -= 1
        while last + 1 < stop and self._is_own_end(last + 1, CLOSE):
            last += 1
        return Run(first, last + 1)

    def describe(self, run: Run, span: Span) -> Json:
        """Return the fields of a pin by which `find` knows a run again."""
        marks = [mark(text) for text in self.texts[run.start : run.stop]]
        offset = min(range(len(marks)), key=lambda at: len(self._places[marks[at]]))
        start, stop = self._inner_words(run)
        above = start - bisect_left(self._words, span.first, hi=start, key=_first_line)
        below = bisect_right(self._words, span.last, lo=stop, key=_first_line) - stop
        key: Json = {"size": len(marks), "mark": marks[offset], "offset": offset}
        key |= {"within": self._nesting[run.start], "above": above, "below": below}
        key["edges"] = self._edges(run)
        pin: Json = {"hash": checksum(self.texts[run.start : run.stop]), "run": key}
        pin["words"] = checksum(one.text for one in self.words_of(run, pin))
        copies = self.copies(pin)
        key |= {"copies": len(copies), "copy": copies.index(run)}
        if len(copies) > 1:
            others = [self._context(other) for other in copies if other != run]
            key["context"] = [
                "" if any(other[side] == own for other in others) else own
                for side, own in enumerate(self._context(run))
            ]
        return pin

    def copies(self, pin: Json) -> list[Run]:
        """Return each run that means what the pinned one did, within the same kinds of node."""
        key = pin["run"]
        shape = rare, offset, size = key["mark"], key["offset"], key["size"]
        if shape not in self._runs:
            by_hash = self._runs[shape] = {}
            for at in self._places.get(rare, ()):
                run = Run(at - offset, at - offset + size)
                if 0 <= run.start < run.stop <= len(self.texts):
                    by_hash.setdefault(checksum(self.texts[run.start : run.stop]), []).append(run)
        return [
            run
            for run in self._runs[shape].get(pin["hash"], ())
            if self._nesting[run.start] == key["within"] and self._is_whole(run, key["edges"])
        ]

    def find(self, pin: Json) -> Run | None:
        """Return the pinned run. One of its former copies does not stand in for it."""
        key, copies = pin["run"], self.copies(pin)
        context = key.get("context", ())
        if any(context):
            # With a copy gone, it takes all that told them apart to show that it was another.
            needed = sum(map(bool, context)) if len(copies) < key["copies"] else 1
            scores = {run: sum(map(str.__eq__, context, self._context(run))) for run in copies}
            best = max([needed, *scores.values()])
            copies = [run for run in copies if scores[run] == best]
        elif len(copies) < key["copies"]:
            return None
        elif len(copies) == key["copies"]:
            return copies[key["copy"]]  # type: ignore[no-any-return]
        line, _ = pin["span"]
        return min(copies, key=lambda run: abs(self.code[run.start].first - line), default=None)

    def span_of(self, run: Run) -> Span:
        return Span(self.code[run.start].first, self.code[run.stop - 1].last)

    def words_of(self, run: Run, pin: Json) -> list[Token]:
        """Return the words of the comments in a run, and as many beside it as the pin covered."""
        start, stop = self._inner_words(run)
        span = self.span_of(run)
        start = max(start - pin["run"]["above"], 0)
        on_last_line = bisect_right(self._words, span.last, lo=stop, key=_first_line)
        return self._words[start : max(stop + pin["run"]["below"], on_last_line)]

    def _inner_words(self, run: Run) -> tuple[int, int]:
        return bisect_right(self._word_places, run.start), bisect_left(self._word_places, run.stop)

    @staticmethod
    def _is_code_within(token: Token, span: Span) -> bool:
        return token.kind == CODE and span.first <= token.first and token.last <= span.last

    def _is_own_end(self, at: int, kind: str) -> bool:
        token = self.code[at]
        return token.kind == kind and not token.text.startswith((SEQUENCE, "\0)list"))

    def _edges(self, run: Run) -> list[int]:
        """Return the marks of the tokens just before and after a run."""
        before = self.texts[max(run.start - 1, 0) : run.start]
        return [mark("".join(before)), mark("".join(self.texts[run.stop : run.stop + 1]))]

    def _is_whole(self, run: Run, edges: list[int]) -> bool:
        """Whether nothing was written onto the ends of a run. In a tree, its marks show that."""
        if self.code[0].kind == OPEN or self._nesting[run.start]:
            return True
        span = self.span_of(run)
        starts_line = run.start == 0 or self.code[run.start - 1].last < span.first
        ends_line = run.stop == len(self.code) or self.code[run.stop].first > span.last
        (before, after), (was_before, was_after) = self._edges(run), edges
        return (starts_line or before == was_before) and (ends_line or after == was_after)

    def _context(self, run: Run) -> list[str]:
        """Hash what comes before a run, and what comes after it."""
        reach = self._context_size
        before = self.texts[max(run.start - reach, 0) : run.start]
        return [checksum(before), checksum(self.texts[run.stop : run.stop + reach])]

    @cached_property
    def _context_size(self) -> int:
        return _CONTEXT * 8 if self.code[0].kind == OPEN else _CONTEXT

    @cached_property
    def _places(self) -> dict[int, list[int]]:
        places: dict[int, list[int]] = {}
        for at, text in enumerate(self.texts):
            places.setdefault(mark(text), []).append(at)
        return places

    @cached_property
    def _reach(self) -> list[int]:
        """The last line that the code up to each token reaches. It is sorted, for bisect."""
        return list(accumulate((token.last for token in self.code), max))

    @cached_property
    def _onset(self) -> list[int]:
        return list(accumulate((token.first for token in self.code), max))

    @cached_property
    def _nesting(self) -> list[int]:
        """For each token, a hash of the types of the nodes around it."""
        found, stack = [], [0]
        for token in self.code:
            found.append(stack[-1])
            if token.kind == OPEN:
                is_wrapper = token.text in _WRAPPERS
                stack.append(stack[-1] if is_wrapper else crc32(token.text.encode(), stack[-1]))
            elif token.kind == CLOSE and len(stack) > 1:
                stack.pop()
        return found


def _first_line(token: Token) -> int:
    return token.first

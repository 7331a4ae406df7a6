"""Remember answers so that they do not depend on the order in which they were asked for."""

from collections.abc import Callable
from typing import Any

_DEEPEST = 160

Answer = tuple[Any, ...]


class TooDeep(Exception):
    """The question is given up as a whole, since half an answer would depend on what was known."""


class Memo:
    """An answer that met a cycle depends on where the cycle was entered: it lasts one question."""

    def __init__(self) -> None:
        self._settled: dict[Answer, tuple[Answer, int]] = {}
        self._passing: dict[Answer, Answer] = {}
        self._cycles = self._peak = self.depth = 0

    def new_question(self) -> None:
        self._passing.clear()
        self._peak = self.depth = 0

    def descend(self) -> None:
        self.depth += 1
        if self.depth > self._peak:
            self._reach(self.depth)

    def _reach(self, depth: int) -> None:
        if depth > _DEEPEST:
            raise TooDeep
        self._peak = depth

    def _once(self, work: Callable[..., Answer], *given: Any) -> Answer:
        question = (work.__name__, *given)
        if settled := self._settled.get(question):
            # It counts as deep as it was to work out, or knowing it would change what is given up.
            if self.depth + settled[1] > self._peak:
                self._reach(self.depth + settled[1])
            return settled[0]
        if question in self._passing:
            self._cycles += 1
            return self._passing[question]
        self._passing[question] = ()
        cycles, peak, self._peak = self._cycles, self._peak, self.depth
        self.descend()
        answer = work(*given)
        self.depth -= 1
        if cycles == self._cycles:
            del self._passing[question]
            self._settled[question] = (answer, self._peak - self.depth)
        else:
            self._passing[question] = answer
        if peak > self._peak:
            self._peak = peak
        return answer

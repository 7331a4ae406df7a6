"""Cache the evaluator's answers, so that they do not depend on the order of the questions."""

from collections.abc import Callable
from typing import Any

_DEEPEST = 160

Answer = tuple[Any, ...]


class TooDeep(Exception):
    """Evaluation nests too deeply. All of it is given up: a part would depend on the cache."""


class Memo:
    """A cache. An answer that met a cycle depends on where it began, so it lasts one question."""

    def __init__(self) -> None:
        self._settled: dict[Answer, tuple[Answer, int]] = {}
        self._provisional: dict[Answer, Answer] = {}
        self._cycles = self._peak = self.depth = 0

    def new_question(self) -> None:
        self._provisional.clear()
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
            answer, height = settled
            # It counts as deep as it was to work out, or knowing it would change what is given up.
            if self.depth + height > self._peak:
                self._reach(self.depth + height)
            return answer
        if question in self._provisional:
            self._cycles += 1
            return self._provisional[question]
        self._provisional[question] = ()
        cycles, peak, self._peak = self._cycles, self._peak, self.depth
        self.descend()
        answer = work(*given)
        self.depth -= 1
        if cycles == self._cycles:
            del self._provisional[question]
            self._settled[question] = (answer, self._peak - self.depth)
        else:
            self._provisional[question] = answer
        self._peak = max(self._peak, peak)
        return answer

"""The indexed files as one search sees them, each loaded only when it is needed."""

from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from workbench.store.cache import Cache
from workbench.store.code_text import CodeText, TextFile
from workbench.store.store import Store


class Span(NamedTuple):
    line: int
    end_line: int
    name: str


class Outline:
    """The symbols of one file, to find the one that holds a line."""

    def __init__(self, spans: list[Span]) -> None:
        self._starts: list[int] = []
        self._owners: list[Span | None] = []
        self.sizes: dict[str, int] = {}  # the lines of each that no inner symbol takes
        around: list[Span] = []
        for span in sorted(spans, key=lambda one: (one.line, -one.end_line, one.name)):
            self._close(around, span.line)
            around.append(span)
            self._add(span.line, span)
        self._close(around, max((span.end_line for span in spans), default=0) + 1)

    def _close(self, around: list[Span], line: int) -> None:
        while around and around[-1].end_line < line:
            ended = around.pop()
            self._add(ended.end_line + 1, around[-1] if around else None)

    def _add(self, line: int, owner: Span | None) -> None:
        if self._starts:
            line = max(line, self._starts[-1])
            if last := self._owners[-1]:
                self.sizes[last.name] = self.sizes.get(last.name, 0) + line - self._starts[-1]
        self._starts.append(line)
        self._owners.append(owner)

    def at(self, line: int) -> str | None:
        """Return the name of the innermost symbol at a line."""
        place = bisect_right(self._starts, line)
        owner = self._owners[place - 1] if place else None
        return owner.name if owner else None


class Corpus:
    def __init__(self, index: Store) -> None:
        self.index, self.text = index, CodeText(index)
        self._cache = Cache(index.db)
        self._outlines: dict[int, Outline] = {}

    @cached_property
    def files(self) -> dict[int, TextFile]:
        return self.text.files()

    def outline(self, file: int) -> Outline:
        if file not in self._outlines:
            content = self.files[file].content
            *_, symbols = (content and self._cache.get("outline", content)) or [[]]
            spans = [Span(line, end_line, name) for name, _, line, end_line, _ in symbols if name]
            self._outlines[file] = Outline(spans)
        return self._outlines[file]

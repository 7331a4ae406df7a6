"""The indexed files as one search sees them, each loaded only when it is needed."""

from collections import Counter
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
    """The innermost symbol at each line of a file."""

    def __init__(self, spans: list[Span]) -> None:
        self.owners: dict[int, str] = {}
        for line, end_line, name in sorted(spans, key=lambda one: (one.line, -one.end_line)):
            self.owners.update(dict.fromkeys(range(line, end_line + 1), name))
        self.sizes = Counter(self.owners.values())  # the lines of each that no inner symbol takes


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

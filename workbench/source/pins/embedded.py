"""The tokens of code that stands inside another kind of file: a component or a notebook."""

import heapq

from workbench.source.languages.javascript.components import split
from workbench.source.languages.python import definitions
from workbench.source.languages.python.notebook import cells
from workbench.source.pins.base import Span, Token
from workbench.source.pins.syntax.tree import Tree, read


class Component:
    """Its scripts count by their syntax, and its template and styles as text."""

    def __init__(self, tree: Tree, rest: str) -> None:
        self.of_symbol = tree.of_symbol
        rows = enumerate(rest.split("\n"), 1)
        lines = [Token(row, number, number) for number, row in rows if row.strip()]
        self.tokens = list(heapq.merge(tree.tokens, lines, key=lambda token: token.first))


class Notebook:
    """Its cells count by their syntax. Outputs and counters do not count."""

    def __init__(self, tree: Tree, code: str, numbers: list[int]) -> None:
        self._tree, self._symbols = tree, definitions.read(code).symbols
        self._numbers = numbers  # the file's line for each line of the code
        self.tokens = self._renumbered(tree.tokens)

    def of_symbol(self, name: str, spans: list[Span]) -> list[Token]:
        # The spans are in the file, where one line may hold a whole cell.
        in_code = [Span(one.line, one.end_line) for one in self._symbols if one.name == name]
        return self._renumbered(self._tree.of_symbol(name, in_code))

    def _renumbered(self, tokens: list[Token]) -> list[Token]:
        return [
            one._replace(first=self._line(one.first), last=self._line(one.last)) for one in tokens
        ]

    def _line(self, number: int) -> int:
        return self._numbers[min(number, len(self._numbers)) - 1]


def read_component(path: str, text: str) -> Component | None:
    sections = split(path, text)
    tree = read("javascript", path + sections.ending, sections.script)
    return Component(tree, sections.rest) if tree and not sections.unread_script else None


def read_notebook(path: str, text: str) -> Notebook | None:
    lines = [line for cell in cells(text) for line in cell]
    code = "".join(f"{line.code}\n" for line in lines)
    tree = read("python", path, code)
    return Notebook(tree, code, [line.number for line in lines]) if tree and lines else None

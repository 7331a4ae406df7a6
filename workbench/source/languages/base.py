"""What a language module takes and gives.

A module has `parse(path, text) -> Parsed` and `Resolver(project).links(path) -> Links`. Parses are
cached by content and file ending, so `parse` may use the path only for its ending. Links are cached
too, so they must not depend on the order in which files are resolved.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

IMPORTS, CALLS, EXTENDS, REFERENCES = "IMPORTS", "CALLS", "EXTENDS", "REFERENCES"

# How an edge was bound: by the language's own rules, through an inferred type, or by a convention.
CERTAIN, INFERRED, CONVENTION = 1.0, 0.85, 0.7


class Symbol(NamedTuple):
    name: str  # qualified within its file by dots, as Cart.total; overloads repeat it
    kind: str  # class, interface, function, method, variable and so on
    line: int  # from 1
    end_line: int
    doc: str = ""  # the first line of its documentation


class Parsed(NamedTuple):
    """`surface` and `body` hold only what `marshal` can store: no classes, not even named tuples."""

    symbols: list[Symbol]
    # All that resolving *other* files may read. It has no line numbers, so that most edits leave it
    # alone and only the edited file is resolved again. An entry that is only ever looked up by a
    # name in the source has that name as its key, or as the part after its key's last dot. Any other
    # entry (star imports, a default export, the package) has a key that is no identifier.
    surface: dict[str, Any]
    body: Any  # the file's own references, read only when this file is resolved
    has_errors: bool = False
    doc: str = ""


class Edge(NamedTuple):
    predicate: str
    kind: str  # the construct: import, require, include, call, new, extends, implements, type...
    from_symbol: str | None  # a Symbol of this file; None for its top level
    to_path: str  # a file of the project; for a Go import, a folder ("." is the root)
    to_symbol: str | None  # a Symbol of that file; None for the file itself
    line: int
    confidence: float = CERTAIN


@dataclass
class Links:
    edges: list[Edge] = field(default_factory=list)
    external: int = 0  # references known to lead out of the project
    # Each with its line. An unresolved call is given by the name that it calls.
    unresolved: list[tuple[str, int]] = field(default_factory=list)
    dangling: list[tuple[str, int]] = field(
        default_factory=list
    )  # imports of what should be here and is not


class Project(Protocol):
    """The checkout. Paths are relative to its root, with `/`."""

    @property
    def files(self) -> Collection[str]:
        """Every listed file, of any kind. Testing membership is quick."""

    def sources(self, language: str) -> list[str]:
        """The parsed files of a language, sorted."""

    def surface(self, path: str) -> dict[str, Any] | None:
        """None for a file that was not parsed."""

    def body(self, path: str) -> Any: ...

    def read(self, path: str) -> str | None:
        """The text of a listed config file, such as go.mod. Editing it resolves the language again."""

    def problem(self, path: str, message: str) -> None:
        """Report a config file that cannot be used."""


class Resolver(Protocol):
    def links(self, path: str) -> Links: ...

"""What a language module takes and gives.

A module has `parse(path, text) -> Parsed` and `Resolver(project).links(path) -> Links`. Parses are
cached by content and file ending, so `parse` may use the path only for that and for `export_name`.
Links are cached too, so they must not depend on the order in which files are resolved.
"""

from collections.abc import Callable, Collection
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
    """A parsed file. `surface` and `body` hold only what `marshal` stores: no named tuples."""

    symbols: list[Symbol]
    # All that resolving *other* files may read. It has no line numbers, so that most edits leave it
    # alone and only the edited file is resolved again. An entry that is only ever looked up by a
    # name in the source has that name as its key, or as the part after its key's last dot. Any other
    # entry (star imports, a default export, the package) has a key that is no identifier.
    surface: dict[str, Any]
    body: Any  # the file's own references, read only when this file is resolved
    has_errors: bool = False
    doc: str = ""
    unread: str = ""  # a part that was left out, as in "its template is in pug, which is not read"


class Edge(NamedTuple):
    predicate: str
    kind: str  # the construct: import, require, include, call, new, extends, implements, type...
    from_symbol: str | None  # a Symbol of this file; None for its top level
    to_path: str  # a file of the project; for a Go import, a folder ("." is the root)
    to_symbol: str | None  # a Symbol of that file; None for the file itself
    line: int
    confidence: float = CERTAIN


class Unlinked(NamedTuple):
    """A reference that leads to no edge. A call is given by the name that it calls."""

    name: str
    line: int


class Links:
    """What the references of one file lead to. Resolvers record edges only through `add`."""

    # No dataclass: a hook loads this module, and `dataclasses` is slow to import.
    def __init__(self, path: str) -> None:
        self.path = path
        self.external = 0  # references known to lead out of the project
        self.unresolved: list[Unlinked] = []
        self.dangling: list[Unlinked] = []  # imports of what should be here
        self._edges: dict[Edge, None] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Links) and vars(self) == vars(other)

    @property
    def edges(self) -> list[Edge]:
        return list(self._edges)

    def add(self, edge: Edge) -> None:
        """Record an edge once. Nothing links to its own file, and only a call to its own symbol."""
        is_recursion = edge.predicate == CALLS and edge.to_symbol
        is_own = edge.to_path == self.path and edge.to_symbol in (None, edge.from_symbol)
        if is_recursion or not is_own:
            self._edges[edge] = None

    def add_unresolved(self, name: str, line: int) -> None:
        self.unresolved.append(Unlinked(name, line))

    def add_dangling(self, name: str, line: int) -> None:
        self.dangling.append(Unlinked(name, line))

    def keep_existing(self, exists: Callable[[str, str | None], bool]) -> None:
        """Count each edge with an end that the project lacks as unresolved."""
        for edge in self.edges:
            if not (exists(edge.to_path, edge.to_symbol) and exists(self.path, edge.from_symbol)):
                del self._edges[edge]
                self.add_unresolved(edge.to_symbol or edge.to_path, edge.line)


class Project(Protocol):
    """The checkout. Paths are relative to its root, with `/`."""

    @property
    def files(self) -> Collection[str]:
        """Every listed file, of any kind. Testing membership is quick."""

    def sources(self, language: str) -> list[str]:
        """The parsed files of a language, sorted."""

    def surface(self, path: str) -> dict[str, Any] | None:
        """Return a file's `Parsed.surface`, or None if it was not parsed."""

    def body(self, path: str) -> Any: ...

    def read(self, path: str) -> str | None:
        """The text of a listed config file, such as go.mod. Editing it resolves the language again."""

    def manifest(self, path: str) -> Any:
        """A config file as `parse_manifest` gives it. None if missing, or broken and so reported."""

    def problem(self, path: str, message: str) -> None:
        """Report a config file that cannot be used."""


class Resolver(Protocol):
    def links(self, path: str) -> Links: ...

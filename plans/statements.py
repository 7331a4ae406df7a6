"""The assertions of one fact, indexed, since a fact may have thousands of sources."""

from collections.abc import Iterable

from plans.model import Assertion


class Statements:
    """Ended and retracted assertions are among them."""

    def __init__(self, rows: Iterable[Assertion] = ()) -> None:
        self.by_id: dict[str, Assertion] = {}
        self.clashing: dict[str, Assertion] = {}  # those on which clones disagree
        self._by_source: dict[str, dict[str, Assertion]] = {}
        for row in rows:
            self.put(row)

    def put(self, row: Assertion) -> None:
        """Add an assertion, or replace the one that has its id."""
        if old := self.by_id.get(row.id):
            del self._by_source[old.source][row.id]
        self.by_id[row.id] = row
        if row.clash:
            self.clashing[row.id] = row
        self._by_source.setdefault(row.source, {})[row.id] = row

    def from_source(self, source: str) -> list[Assertion]:
        return list(self._by_source.get(source, {}).values())

"""The interface of both databases. SQL is written once, with `?` for its parameters."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from workbench.errors import StoreUnavailable


class Database(Protocol):
    path: Path  # of the file; with a server, of the file that it is used in place of
    exists: bool
    is_remote: bool  # each statement costs a round trip
    clock_ahead: float  # by how many seconds its clock is ahead of this machine's
    last_plan: str | None  # the one to commit again if the connection is lost

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]: ...

    def execute(self, sql: str, values: Sequence[object] = ()) -> Iterable[Any]: ...

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    def reading(self) -> AbstractContextManager[None]:
        """Open a read-only transaction, which sees one state and blocks no writer."""

    def writing(self, pot: str, wait: float | None = None) -> AbstractContextManager[None]:
        """Open a transaction that holds the pot's write lock. `wait` shortens the wait for it."""

    def guarded(self) -> AbstractContextManager[None]:
        """Turn every database failure inside the block into StoreUnavailable."""

    def failure(self, error: Exception) -> StoreUnavailable: ...

    def rows_text(self, table: str, columns: Sequence[str], pot: str, seq: int) -> bytes:
        """Return the rows that a commit wrote, with their indexed words, as bytes to hash."""

    def insert_with_words(
        self,
        table: str,
        columns: Sequence[str],
        rows: Sequence[tuple[Any, ...]],
        words: Sequence[str],
    ) -> None: ...

    def stray_words(self, table: str, pot: str) -> int:
        """How many entries of the text index belong to no row."""

    def reset_words(self) -> None:
        """Empty the text indexes, even damaged or missing ones. A server empties only the pot's."""

    def purge(self) -> str | None:
        """Rid the database's files of deleted rows. Returns what stands in the way, if anything."""

    def damage(self, pot: str) -> list[str]:
        """List the corruption below the level of rows, such as inside the text indexes."""

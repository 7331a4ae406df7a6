"""Auditing, repairing and sharing the memory."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from workbench.api.base import Base, PathLike

if TYPE_CHECKING:
    from workbench.results.upkeep import Check, Exported, Imported, Quality


class Upkeep(Base):
    def quality(
        self,
        report: str = "summary",
        *,
        subgraph: str | None = None,
        threshold: float = 0.5,
        fail_on: str | None = None,
        limit: int = 50,
        offset: int = 0,
        mirror: str | None = None,
    ) -> Quality:
        """Audit the whole graph. With `fail_on`, findings of that severity or worse raise.

        With `mirror`, the URL of one, `projection-drift` also compares that with the store.
        """
        from workbench.quality.reports import quality

        with self._reading() as session:
            return session.reply(
                quality(session, report, subgraph, threshold, fail_on, limit, offset, mirror)
            )

    def check(self) -> Check:
        """Whether the log's chain holds, and the tables and search index match the log."""
        from workbench.write.repair import check

        with self._writing(create=False) as session:
            return session.reply(check(session))

    def repair(self) -> Check:
        """Rebuild the tables and the search index from the log, then check them."""
        from workbench.write.repair import repair

        with self._writing(create=False) as session:
            return session.reply(repair(session))

    def export_memory(self, path: PathLike) -> Exported:
        """Write the pot's log as NDJSON. The same memory gives the same bytes."""
        from workbench.write.exchange import export

        with self._reading() as session:
            return session.reply(export(session, Path(path)))

    def import_memory(self, path: PathLike) -> Imported:
        """Append the entries of an export that this pot lacks. A clash goes to the inbox."""
        from workbench.write.exchange import import_

        with self._writing() as session:
            return session.reply(import_(session, Path(path)))

"""Auditing, repairing and sharing the memory."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.api.base import Base, PathLike

if TYPE_CHECKING:
    from workbench.results.mirror import Mirrored
    from workbench.results.sync import Synced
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
        since: str | None = None,
        about: str | None = None,
        dismissed: bool = False,
    ) -> Quality:
        """Audit the whole graph. It writes nothing.

        Args:
            report: The name of one report, or `summary` for all, whose result lists the names.
            subgraph: Only findings in this subgraph.
            threshold: A confidence below this is low.
            fail_on: Fail on findings this bad or worse: `info`, `warning` or `error`.
            limit: List at most this many.
            offset: Skip this many first.
            mirror: The URL of a mirror, which projection-drift also compares with the store.
            since: A branch or commit. stale-facts then lists only what went stale after the fork from it.
            about: Only the finding with this id, or those about the entity or claim with this key.
            dismissed: List the findings that were dismissed, in place of the others.
        """
        from workbench.quality.reports import quality

        asked = report, subgraph, threshold, fail_on, limit, offset, mirror, since
        with self._reading() as session:
            return session.reply(quality(session, *asked, about=about, dismissed=dismissed))

    def check(self) -> Check:
        """Check that the log's chain holds, and that the tables and search index match the log."""
        from workbench.write.repair import check

        with self._writing(create=False, catch_up=False) as session:
            return session.reply(check(session))

    def repair(self) -> Check:
        """Rebuild the tables and the search index from the log, then check them.

        A damaged file is kept aside, and replaced with what it and the fetched branch still hold.
        """
        from workbench.write.repair import check_repaired, repair

        salvaged = repair(self._caller)
        with self._writing(create=False) as session:
            return session.reply(check_repaired(session, salvaged))

    def sync(self, remote: str | None = None, *, limit: int = 20) -> Synced:
        """Take in the team's commits and push your own, through the git branch graph-memory.

        Args:
            remote: The name of a git remote. The default is `[sync] remote`, else origin.
            limit: List at most this many commits that came in, clashes, and commits set aside.
        """
        from workbench.write.sync import sync

        with self._writing(catch_up=False) as session:
            return session.reply(sync(session, remote, limit))

    def export_memory(self, path: PathLike) -> Exported:
        """Write the memory with its history as NDJSON. The same memory gives the same bytes.

        Args:
            path: Where to write it.
        """
        from workbench.write.exchange import export

        with self._reading() as session:
            return session.reply(export(session, Path(path)))

    def import_memory(self, path: PathLike) -> Imported:
        """Add the commits of an export that are not here yet. What they dispute is a clash.

        Args:
            path: The file that an export wrote.
        """
        from workbench.write.exchange import import_
        from workbench.write.receive import retry_set_aside

        with self._writing() as session:
            imported = import_(session, Path(path))
            retry_set_aside(session)
            return session.reply(imported)

    def mirror(
        self,
        url: str,
        *,
        rebuild: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> Mirrored:
        """Bring a Neo4j or FalkorDB graph up to the last commit, to query it with Cypher.

        Args:
            url: bolt://USER@HOST:PORT/DATABASE or falkor://HOST:PORT/GRAPH. GRAPH_MIRROR_PASSWORD
                holds any password.
            rebuild: Delete what the graph holds of this pot, and copy it anew.
            progress: Called with how much is copied, and how much there is to copy.
        """
        from workbench.write.mirror import mirror

        with self._writing(create=False) as session:
            return session.reply(mirror(session, url, rebuild, progress))

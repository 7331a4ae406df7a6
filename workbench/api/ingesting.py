"""Taking in what other tools extracted."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.api.base import Base, PathLike
from workbench.read import arguments

if TYPE_CHECKING:
    from workbench.results.bulk import IngestResult


class Ingesting(Base):
    def ingest(
        self,
        files: PathLike | Sequence[PathLike],
        *,
        dry_run: bool = False,
        verify: bool = False,
        limit: int = 20,
        progress: Callable[[int, int], None] | None = None,
    ) -> IngestResult:
        """Store what was extracted in graphify's format. Safe to repeat.

        Args:
            files: Fragments, or a whole graph.json. Together they count as one extraction.
            dry_run: Check it, and store nothing.
            verify: Read every effect back.
            limit: List at most this many of what was left out.
            progress: Called with the number of ops done, and of all ops.
        """
        from workbench.builders.graphify.reading import read_fragment
        from workbench.builders.graphify.translate import translate
        from workbench.builders.report import refresh
        from workbench.write.ingest import Options, ingest

        arguments.at_least(1, limit, "--limit")
        listed = [files] if isinstance(files, str | os.PathLike) else files
        if not listed:
            raise arguments.bad("There is no file to ingest.")
        fragments = [read_fragment(path) for path in dict.fromkeys(map(Path, listed))]
        with self._writing(create=not dry_run) as session:
            options = Options(dry_run, verify, arguments.capped(limit, session.warnings), progress)
            refresh(session)
            with session.memory.db.reading():
                extraction = translate(session, fragments)
            return session.reply(ingest(session, extraction, options))

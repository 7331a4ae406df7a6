"""What a diff puts at risk."""

from __future__ import annotations

from typing import TYPE_CHECKING

from workbench.api.base import Base
from workbench.errors import GraphError

if TYPE_CHECKING:
    from workbench.results.units import Units


class Changes(Base):
    def units(
        self,
        *,
        from_ref: str | None = None,
        to_ref: str | None = None,
        budget: int = 400,
        unit: int | None = None,
        limit: int = 20,
        offset: int = 0,
        refresh: bool = True,
    ) -> Units:
        """The uncommitted changes, or those between two commits, in units of `budget` changed lines."""
        from workbench.read.units.report import Request, report
        from workbench.source.diff.ends import ends

        request = Request(from_ref, to_ref, budget, unit, limit, offset)
        request.check()
        if self._caller.workspace.git_common is None:
            message = f"{self.root} is in no git repository, so there is nothing to compare with."
            raise GraphError("validation_error", message, next_action="graph impact FILE")
        found = ends(self.root, from_ref, to_ref)  # a bad ref is refused before any build
        with self._indexed(refresh) as (session, index):
            return session.reply(report(session, index, found, request))

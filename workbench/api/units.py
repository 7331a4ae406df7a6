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
        """Group a diff into review units, and say what each puts at risk.

        Args:
            from_ref: Start where this ref and the change parted. The default is HEAD.
            to_ref: End at this commit. The default is the working tree.
            budget: The most changed lines of a unit.
            unit: Only the unit of this number, with longer lists.
            limit: List at most this many units.
            offset: Skip this many first.
            refresh: Bring a stale index up to date first. If false, only warn of it.
        """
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

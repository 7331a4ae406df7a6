"""Which diff is under review, as it was typed."""

from typing import NamedTuple

from workbench.errors import GraphError
from workbench.read import arguments
from workbench.session import Session
from workbench.source.diff.ends import Ends, ends
from workbench.workspace import Workspace

BUDGET = 400  # the default, which a next command need not repeat
_LAST = "the comparison that was last shown"


class Comparison(NamedTuple):
    from_ref: str | None = None
    to_ref: str | None = None
    budget: int = BUDGET

    def ends(self, workspace: Workspace) -> Ends:
        """Resolve the refs. A bad one is refused here, before any build."""
        arguments.at_least(1, self.budget, "--budget")
        if workspace.git_common is None:
            message = (
                f"{workspace.root} is in no git repository, so there is nothing to compare with."
            )
            raise GraphError("validation_error", message, next_action="graph impact FILE")
        return ends(workspace.root, self.from_ref, self.to_ref)

    @property
    def flags(self) -> list[str]:
        budget = None if self.budget == BUDGET else str(self.budget)
        given = ("--from", self.from_ref), ("--to", self.to_ref), ("--budget", budget)
        return [word for flag, value in given if value for word in (flag, value)]

    def remember(self, session: Session) -> None:
        if self != Comparison().or_last(session):
            session.memo.put(_LAST, self)

    def or_last(self, session: Session) -> "Comparison":
        """If no flag was given, return the comparison that this checkout last showed."""
        return self if self.flags else Comparison(*session.memo.get(_LAST) or ())

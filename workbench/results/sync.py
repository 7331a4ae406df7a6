from typing import Literal

from workbench.results.base import Model, Result
from workbench.results.commits import CommitSummary
from workbench.results.upkeep import NewClash


class SetAside(Model):
    mutation_id: str
    reason: str


class Synced(Result):
    """The lists may be cut. `received`, `clash_count` and `set_aside_count` count all of each."""

    status: Literal["synced", "no_op", "needs_review"]
    remote: str
    branch: str
    sent: int
    received: int
    incoming: list[CommitSummary]  # the newest first
    clashes: list[NewClash]
    clash_count: int
    set_aside: list[SetAside]
    set_aside_count: int

from workbench.results.base import Model


class CommitSummary(Model):
    """A commit as a person reads it. `facts` may be cut, and `facts_total` counts them all."""

    mutation_id: str
    at: str
    proposer: str
    approved_by: str | None
    facts: list[str]  # each starts with + for added, - for removed or ~ for changed
    facts_total: int

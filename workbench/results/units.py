from typing import Literal

from workbench.results.base import Listing, Model
from workbench.results.code import Freshness, Gap, Knowledge, LanguageGap, Place, Unresolved
from workbench.results.commits import CommitSummary


class ChangedFile(Model):
    path: str
    old_path: str | None  # of a renamed file
    status: Literal["added", "modified", "deleted", "renamed"]
    added: int | None  # lines of the whole file; None where it is no text
    removed: int | None
    is_split: bool  # other units hold the rest of its symbols
    note: str | None


class ChangedSymbol(Place):
    kind: str
    status: Literal["added", "modified", "deleted"]
    line: int  # for a deleted one, where it was


class Dependent(Place):
    depth: int
    line: int | None
    predicate: str
    uses: str  # the key that its edge leads to
    is_test: bool
    is_former: bool  # what it used was deleted or renamed
    may_break: bool  # and it still seems to ask for that


class StaleClaim(Model):
    claim_key: str
    subject: str
    predicate: str
    object: str
    description: str | None
    source_ref: str
    reason: str


class ChangedCommit(Model):
    """A commit of the memory that an export gained or lost."""

    path: str
    status: Literal["added", "removed", "altered"]
    mutation_id: str
    summary: CommitSummary | None  # None if its line cannot be read


class Unit(Model):
    """Each list with a `_total` may be cut, and `truncated` says whether any was."""

    number: int
    unit_id: str  # the same for as long as its changed code is
    lines: int
    over_budget: bool
    paths: list[str]
    files: list[ChangedFile]
    symbols: list[ChangedSymbol]
    symbols_total: int
    dependents: list[Dependent]
    dependents_total: int
    may_break_total: int
    tests: list[Dependent]
    tests_total: int
    tests_depth: int | None  # the steps after which the search stopped; None if it ran out
    owners: list[str]
    owners_total: int
    knowledge: list[Knowledge]
    knowledge_total: int
    stale_claims: list[StaleClaim]
    stale_claims_total: int
    memory_commits: list[ChangedCommit] = []
    memory_commits_total: int = 0
    gaps: list[Gap]
    unresolved: Unresolved
    truncated: bool


class Units(Listing):
    """`total` and `truncated` refer to `units`. The other totals are of all units, listed or not."""

    from_commit: str | None  # None before the first commit
    to_commit: str | None  # None for the working tree
    budget: int
    units: list[Unit]
    files_total: int
    files_not_listed: int
    files_not_analysed: int
    may_break_total: int
    stale_claims_total: int
    caveats: list[str]  # what limits the whole answer
    language_gaps: list[LanguageGap] = []  # of the code after the change
    index: Freshness

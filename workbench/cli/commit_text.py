"""The wording of a commit's summary, which `sync` and `units` share."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from plans.times import format_time

if TYPE_CHECKING:
    from workbench.results.commits import CommitSummary


def commit_heading(commit: "CommitSummary", quote: Callable[[str], str] = str) -> str:
    approval = f", approved by {quote(commit.approved_by)}" if commit.approved_by else ""
    when = quote(format_time(commit.at))
    return f"{commit.mutation_id[:12]} by {quote(commit.proposer)} at {when}{approval}"


def fact_lines(commit: "CommitSummary", quote: Callable[[str], str] = str) -> list[str]:
    lines = list(map(quote, commit.facts))
    if others := commit.facts_total - len(lines):
        lines.append(f"and {others:,} more")
    return lines

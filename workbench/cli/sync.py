"""The sync command."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from workbench.api import Workbench
from workbench.cli.commit_text import commit_heading, fact_lines
from workbench.cli.flags import argument, method_command
from workbench.cli.terminal import Line, more
from workbench.results.wording import count

if TYPE_CHECKING:
    from workbench.results.sync import Synced


def _lines(result: "Synced") -> Iterator[Line]:
    moved = f"Sent {count(result.sent, 'commit')} and received {result.received:,}"
    yield f"{moved}, through {result.remote}/{result.branch}."
    for commit in result.incoming:
        yield f"  {commit_heading(commit)}", "cyan"
        yield from (f"    {fact}" for fact in fact_lines(commit))
    yield from more(len(result.incoming), result.received, "`history` has them all")
    if result.clash_count:
        yield f"Clashes: {result.clash_count:,}", "yellow"
        yield from ((f"  {clash.summary}", "yellow") for clash in result.clashes)
        yield from more(len(result.clashes), result.clash_count, "`quality` has them all")
    if result.set_aside_count:
        yield f"Set aside, and not in the memory: {count(result.set_aside_count, 'commit')}", "red"
        yield from ((f"  {one.mutation_id}: {one.reason}", "red") for one in result.set_aside)
        yield from more(len(result.set_aside), result.set_aside_count, "--limit lists more")


def _before_failure(result: "Synced") -> Iterator[Line]:
    if result.received or result.set_aside_count:
        yield from _lines(result)


sync = method_command(Workbench.sync, _lines, refusal=_before_failure, remote=argument("[REMOTE]"))

"""The command that takes in graphify's files."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from workbench.api import Workbench
from workbench.cli.flags import argument, method_command
from workbench.cli.terminal import Line, more
from workbench.cli.writing import bulk_lines
from workbench.results.wording import count

if TYPE_CHECKING:
    from workbench.results.bulk import IngestResult, ReviewPlan

_OUTCOMES = {
    "stored": "stored",
    "unchanged": "already there",
    "joined": "joined to the index",
    "folded": "folded into text",
    "inbox": "in the inbox",
    "held": "held for review",
    "left_out": "left out",
}


def ingest_lines(result: "IngestResult") -> Iterator[Line]:
    if result.operations_total:
        yield from bulk_lines(result)
    else:
        yield "Dry run: there is nothing to commit." if result.dry_run else "Nothing to commit."
    for noun in ("node", "edge", "hyperedge", "member"):
        tally = getattr(result, f"{noun}s").model_dump()
        parts = [f"{tally[name]:,} {words}" for name, words in _OUTCOMES.items() if tally[name]]
        if parts:
            yield f"  {count(tally['total'], noun)}: {', '.join(parts)}"
    if result.left_out:
        yield "Left out:", "yellow"
        yield from (
            f"  {one.file} {one.path}: {one.message}  [{one.code}]" for one in result.left_out
        )
        yield from more(len(result.left_out), result.left_out_total, "--limit shows more")
    if result.dry_run and result.endings:
        yield f"The ending of {count(result.endings, 'claim')} would wait for review.", "yellow"
    yield from map(_plan_line, result.plans)


def _plan_line(plan: "ReviewPlan") -> Line:
    claims = count(plan.claims, "claim")
    what = (
        f"ends {claims} that the extraction no longer states"
        if plan.purpose == "endings"
        else f"changes what was settled, or what the config always has reviewed ({claims})"
    )
    if plan.status == "abandoned":
        return f"{plan.plan_id}, which {what}, was rejected and is not proposed again."
    state = "is approved" if plan.status == "approved" else "waits for review"
    return f"{plan.plan_id} {state}: it {what}.", "yellow"


ingest = method_command(
    Workbench.ingest, ingest_lines, progress="Applying ops", files=argument("FILE...")
)

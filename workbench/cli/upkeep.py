"""Commands that audit, repair and share the memory."""

from collections.abc import Iterator
from typing import Annotated

from workbench.cli.command import Call, Limit, Offset, argument, option
from workbench.cli.terminal import Line, more, shown, table
from workbench.results.upkeep import Check, Exported, Imported, Quality
from workbench.results.wording import count

_COLOURS = {"info": "", "warning": "yellow", "error": "red"}


def quality(
    call: Call,
    report: Annotated[
        str,
        argument(
            "summary, duplicate-candidates, stale-facts, conflicting-claims, orphan-entities, "
            "low-confidence or projection-drift.",
            "[REPORT]",
        ),
    ] = "summary",
    subgraph: Annotated[
        str | None, option("Only findings in this subgraph.", metavar="NAME")
    ] = None,
    threshold: Annotated[float, option("A confidence below this is low.")] = 0.5,
    fail_on: Annotated[
        str | None, option("Exit 1 on findings this bad or worse.", metavar="info|warning|error")
    ] = None,
    limit: Limit = 50,
    offset: Offset = 0,
    mirror: Annotated[
        str | None, option("Also compare this mirror with the store.", metavar="URL")
    ] = None,
) -> None:
    """Audit the whole graph. It writes nothing."""
    call.render_detail = _quality_lines
    result = call.bench.quality(
        report,
        subgraph=subgraph,
        threshold=threshold,
        fail_on=fail_on,
        limit=limit,
        offset=offset,
        mirror=mirror,
    )
    call.reply(result, _quality_lines)


def check(call: Call) -> None:
    """Check that the log's chain holds, and that the tables and search index match the log."""
    call.reply(call.bench.check(), _check_lines)


def repair(
    call: Call,
    semantic_index: Annotated[
        bool, option("Instead, give every text its vector for semantic search.", "--semantic-index")
    ] = False,
) -> None:
    """Rebuild the tables and the search index from the log."""
    if not semantic_index:
        call.reply(call.bench.repair(), _check_lines)
        return
    with call.progress("Embedding") as progress:
        filled = call.bench.fill_semantic_index(progress=progress)
    call.reply(
        filled, lambda one: [f"Every text has its vector from {one.model}; {one.added:,} are new."]
    )


def export(call: Call, file: Annotated[str, argument("Where to write it.", "FILE")]) -> None:
    """Write the memory with its history as NDJSON, to share in git."""
    call.reply(call.bench.export_memory(file), _export_lines)


def import_(
    call: Call, file: Annotated[str, argument("What `graph export` wrote.", "FILE")]
) -> None:
    """Add the commits of an export that are not here yet. A clash goes to the inbox."""
    call.reply(call.bench.import_memory(file), _import_lines)


def _quality_lines(result: Quality) -> Iterator[Line]:
    yield f"{result.report}: {count(result.total, 'finding')}"
    if mirror := result.filters.get("mirror"):
        yield f"The mirror {mirror} was audited too."
    elif result.report == "projection-drift":
        yield "No mirror was compared; --mirror URL names one.", "dim"
    is_summary = result.report == "summary"
    if is_summary:
        yield from table(
            [
                (name.replace("_", "-"), f"{n:,}")
                for name, n in result.metrics["quality_counts"].items()
            ]
        )
    for finding in result.findings:
        kind = f" ({finding.classification.replace('_', ' ')})" if finding.classification else ""
        yield f"{finding.severity}: {finding.summary}{kind}", _COLOURS[finding.severity]
        if not is_summary:
            yield f"    {finding.finding_id}  {finding.suggested_action}", "dim"
            yield from [(f"    payload: {shown(finding.payload)}", "dim")] * bool(finding.payload)
    yield from more(result.finding_count, result.total)


def _check_lines(result: Check) -> Iterator[Line]:
    if result.repaired:
        yield "Rebuilt the tables and the search index from the log."
    if result.ok:
        yield (
            f"The chain of {count(result.mutations, 'commit')} holds, and the tables and search index match it.",
            "green",
        )
    yield from (f"  {problem}" for problem in result.problems)
    yield from more(
        len(result.problems), result.total, "`quality projection-drift` pages through them"
    )


def _export_lines(result: Exported) -> Iterator[Line]:
    yield f"Wrote {count(result.entries, 'commit')} to {result.path}."


def _import_lines(result: Imported) -> Iterator[Line]:
    present = f"; {result.already_present:,} here already" if result.already_present else ""
    yield f"Imported {result.imported:,} of {count(result.entries, 'commit')}{present}."
    yield from (
        (f"  line {one.line} is held as {one.item_id}: {one.reason}", "yellow")
        for one in result.held
    )
    yield from more(len(result.held), result.total, "`inbox list` has them all")

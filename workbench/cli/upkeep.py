"""Commands that audit, repair and share the memory."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from workbench.api import Workbench
from workbench.cli.command import Call
from workbench.cli.flags import argument, flags_of, method_command, option
from workbench.cli.terminal import Line, more, table
from workbench.report_table import REPORTS
from workbench.results.changes import format_value
from workbench.results.upkeep import Check, Exported, Finding, Imported, Quality, Salvage
from workbench.results.wording import count

if TYPE_CHECKING:
    from workbench.results.mirror import Mirrored

_REPORTS = ", ".join(f"{report.name} ({report.description})" for report in REPORTS)
_COLOURS = {"info": "", "warning": "yellow", "error": "red"}
_DIFF_COLOURS = {"-": "red", "+": "green", "@": "dim"}
_ROWS = {
    "log": "commit",
    "plans": "plan",
    "inbox": "inbox item",
    "settings": "setting",
    "plan_keys": "idempotency key",
    "rejections": "rejection",
}


def _quality_lines(result: Quality) -> Iterator[Line]:
    yield f"{result.report}: {count(result.total, 'finding')}"
    if mirror := result.filters.get("mirror"):
        yield f"The mirror {mirror} was audited too."
    elif result.report == "projection-drift":
        yield "No mirror was compared; --mirror URL names one.", "dim"
    is_summary = result.report == "summary"
    if is_summary:
        counts = result.metrics["quality_counts"]
        yield from table([(name.replace("_", "-"), f"{n:,}") for name, n in counts.items()])
    for finding in result.findings:
        kind = f" ({finding.classification.replace('_', ' ')})" if finding.classification else ""
        yield f"{finding.severity}: {finding.summary}{kind}", _COLOURS[finding.severity]
        if not is_summary:
            yield from change_lines(finding)
            yield f"    {finding.finding_id}  {finding.suggested_action}", "dim"
            for side in finding.sides:
                yield f"    for {side.says}: {format_value(side.payload)}", "dim"
            if finding.payload and not finding.sides:
                yield f"    payload: {format_value(finding.payload)}", "dim"
    yield from more(result.finding_count, result.total)


def change_lines(finding: Finding) -> Iterator[Line]:
    """Show how a stale fact's cited text changed."""
    if finding.commit:
        yield f"    changed by commit {finding.commit[:12]}", "dim"
    for line in finding.diff.split("\n") if finding.diff else ():
        yield f"    {line}", _DIFF_COLOURS.get(line[:1], "")


def _salvage_lines(salvage: Salvage) -> Iterator[Line]:
    fetched = f", {salvage.from_branch:,} of them from the branch" if salvage.from_branch else ""
    yield f"Replaced the damaged store. The new one has {count(salvage.commits, 'commit')}{fetched}."
    yield f"The old one is kept as {salvage.damaged_file}."
    for loss in salvage.lost:
        cause = ", which rests on a lost one" if loss.is_exported else ""
        yield f"  lost from the pot {loss.pot}: {_ROWS[loss.table]} {loss.id}{cause}", "yellow"
    yield from more(len(salvage.lost), salvage.lost_count, "report.json beside it lists them all")
    for path in salvage.exports:
        yield f"Once the lost commits are back, import those that rest on them from {path}."
    for pot, plan_id in salvage.redaction_plans.items():
        yield f"The pot {pot} lost a redaction, and fails `check` until {plan_id} replaces it."
    if kinds := [f"{_ROWS[table]}s" for table in salvage.unknown]:
        yield f"These may have been lost without a trace: {', '.join(kinds)}.", "yellow"
    elif not salvage.lost:
        yield "Nothing was lost."


def _check_lines(result: Check) -> Iterator[Line]:
    if result.salvage:
        yield from _salvage_lines(result.salvage)
    elif result.repaired:
        yield "Rebuilt the tables and the search index from the log."
    if result.ok:
        commits = count(result.mutations, "commit")
        yield f"The chain of {commits} holds, and the tables and search index match it.", "green"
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
    yield from ((f"  {one.summary}", "yellow") for one in result.clashes)
    yield from more(len(result.clashes), result.clash_count, "`inbox list` has them all")


def _mirror_lines(result: "Mirrored") -> Iterator[Line]:
    if result.rebuilt:
        yield "Deleted what the mirror held of this pot."
    if result.commits:
        written = f"{count(result.entities, 'entity')} and {count(result.claims, 'claim')}"
        yield f"Copied {count(result.commits, 'commit')}, writing {written}."
    elif not result.rebuilt:
        yield "There was nothing new to copy."
    yield f"The mirror {result.url} is at commit {result.position:,}.", "green"


quality = method_command(
    Workbench.quality,
    _quality_lines,
    refusal=_quality_lines,
    report=argument("[REPORT]", f"summary, or one of: {_REPORTS}."),
    mirror=option(metavar="URL"),
    since=option(metavar="REF"),
    about=option(metavar="KEY"),
)
check = method_command(Workbench.check, _check_lines)
export = method_command(Workbench.export_memory, _export_lines, path=argument("FILE"))
mirror = method_command(Workbench.mirror, _mirror_lines, progress="Mirroring", url=argument("URL"))
import_ = method_command(Workbench.import_memory, _import_lines, path=argument("FILE"))


@flags_of(Workbench.repair)
def repair(
    call: Call,
    semantic_index: Annotated[
        bool, option(help="Instead, give every text its vector for semantic search.")
    ] = False,
) -> None:
    if not semantic_index:
        call.reply(call.bench.repair(), _check_lines)
        return
    with call.progress("Embedding") as progress:
        filled = call.bench.fill_semantic_index(progress=progress)
    call.reply(
        filled, lambda one: [f"Every text has its vector from {one.model}; {one.added:,} are new."]
    )

"""Commands that write."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from workbench.api import Workbench
from workbench.cli.command import Call
from workbench.cli.flags import argument, flags_of, method_command, option
from workbench.cli.plan_text import commit_lines, plan_lines, problem_lines
from workbench.cli.terminal import Line, more
from workbench.errors import bad
from workbench.results.wording import count

if TYPE_CHECKING:
    from workbench.results.bulk import BulkResult, IngestResult, ReviewPlan


File = Annotated[
    str | None,
    option("--file", "-f", help="The input; - or nothing reads standard input.", metavar="PATH"),
]

commit = method_command(Workbench.commit, commit_lines, refusal=problem_lines)
revert = method_command(
    Workbench.revert, plan_lines, refusal=problem_lines, mutation_id=argument("MUTATION_ID")
)


@flags_of(Workbench.redact, without=["text"])
def redact(call: Call, **flags: Any) -> None:
    from getpass import getpass

    # As an argument, the text would stay in the shell's history.
    if sys.stdin is None:
        raise bad("There is no input. Pipe the text in.")
    text = getpass("The text to erase: ") if sys.stdin.isatty() else call.payload("-")
    call.reply(call.bench.redact(text, **flags), plan_lines)


@flags_of(Workbench.propose)
def propose(call: Call, payload: File = None, **flags: Any) -> None:
    call.render_detail = plan_lines
    call.reply(call.bench.propose(call.payload(payload), **flags), plan_lines)


@flags_of(Workbench.mutate)
def mutate(
    call: Call,
    payload: File = None,
    allow_review_required: Annotated[
        bool, option(help="Accepted for Potpie's sake; --approved-by is what counts.")
    ] = False,
    **flags: Any,
) -> None:
    call.render_detail = plan_lines
    call.reply(call.bench.mutate(call.payload(payload), **flags), plan_lines)


@flags_of(Workbench.record)
def record(
    call: Call,
    details: Annotated[
        list[str] | None, option("--detail", help="A property.", metavar="KEY=VALUE")
    ] = None,
    **flags: Any,
) -> None:
    values: dict[str, list[str]] = {}
    for text in details or ():
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise bad(f"--detail takes KEY=VALUE, not {text!r}.")
        values.setdefault(name.strip(), []).append(value.strip())
    by_name = {name: listed[0] if len(listed) == 1 else listed for name, listed in values.items()}
    call.render_detail = plan_lines
    call.reply(call.bench.record(details=by_name, **flags), plan_lines)


@flags_of(Workbench.bulk_apply, without=["progress"], manifest=option(metavar="PATH"))
def bulk_apply(call: Call, source: File = None, **flags: Any) -> None:
    call.render_detail = _bulk_lines
    with call.progress("Applying ops") as progress:
        result = call.bench.bulk_apply(call.source(source), progress=progress, **flags)
    call.reply(result, _bulk_lines)


def _bulk_lines(result: "BulkResult") -> Iterator[Line]:
    ops, chunks, verb = result.operations_committed, result.chunks_committed, "Committed"
    if result.dry_run:
        ops, chunks = result.operations_validated, result.chunks_validated
        verb = "Dry run: validated"
    yield (
        f"{verb} {ops:,} of {count(result.operations_total, 'op')}, "
        f"in {chunks:,} of {count(result.chunks_total, 'chunk')}."
    )
    if result.chunks_resumed:
        yield f"An earlier run had committed {result.chunks_resumed:,} of those chunks."
    if (check := result.verification) and check.ok and chunks:
        effects = count(check.effects_checked, "effect")
        text = f"Verified ({check.status}): {effects} read back."
        if check.new_findings:
            text += f" It brings {count(check.new_findings, 'new quality finding')}."
        yield text, "green"
    if failed := [str(chunk.index) for chunk in result.chunks if not chunk.ok]:
        yield f"Refused chunks: {', '.join(failed)}. Ops count from 0 across the whole input."
    yield from (
        f"  {issue}  [{issue.code}]" for issue in result.issues if issue.severity != "warning"
    )


_OUTCOMES = {
    "stored": "stored",
    "unchanged": "already there",
    "joined": "joined to the index",
    "folded": "folded into text",
    "inbox": "in the inbox",
    "held": "held for review",
    "left_out": "left out",
}


def _ingest_lines(result: "IngestResult") -> Iterator[Line]:
    if result.operations_total:
        yield from _bulk_lines(result)
    else:
        yield "Dry run: there is nothing to commit." if result.dry_run else "Nothing to commit."
    for noun in ("node", "edge", "hyperedge", "member", "observation"):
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
    if result.files_done:
        yield f"  {count(result.files_done, 'file')} done, which `extract` will not hand out again"
    yield from (
        (f"Not done: {one.path}, as {one.reason}.", "yellow") for one in result.files_not_done
    )
    yield from ((f"Set aside: {one.reason}", "red") for one in result.set_aside)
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
    Workbench.ingest, _ingest_lines, progress="Applying ops", files=argument("FILE...")
)

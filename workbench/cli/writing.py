"""Commands that write."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from workbench.cli.command import ApprovedBy, Call, DryRun, File, Ttl, Verify, argument, option
from workbench.cli.plan_text import commit_lines, plan_lines, problem_lines
from workbench.cli.terminal import Line, count

if TYPE_CHECKING:
    from workbench.results.bulk import BulkResult


def propose(
    call: Call,
    file: File = None,
    ttl: Ttl = None,
    limit: Annotated[int, option("List at most this many changes.")] = 200,
) -> None:
    """Check a payload of ops and keep it as a plan. The graph does not change."""
    call.render_detail = plan_lines
    call.reply(call.bench.propose(call.payload(file), ttl=ttl, limit=limit), plan_lines)


def commit(
    call: Call,
    plan_id: Annotated[str, argument("The plan, as `propose` printed it.", "PLAN_ID")],
    verify: Verify = False,
    approved_by: ApprovedBy = None,
) -> None:
    """Apply a plan, whole or not at all. Safe to repeat."""
    call.render_detail = problem_lines
    call.reply(call.bench.commit(plan_id, verify=verify, approved_by=approved_by), commit_lines)


def mutate(
    call: Call,
    file: File = None,
    verify: Verify = False,
    approved_by: ApprovedBy = None,
    dry_run: DryRun = False,
    ttl: Ttl = None,
    allow_review_required: Annotated[
        bool,
        option(
            "Accepted for Potpie's sake; --approved-by is what counts.", "--allow-review-required"
        ),
    ] = False,
) -> None:
    """Propose and commit in one step. A risky plan with no approver waits for review."""
    call.render_detail = plan_lines
    plan = call.bench.mutate(
        call.payload(file), verify=verify, approved_by=approved_by, dry_run=dry_run, ttl=ttl
    )
    call.reply(plan, plan_lines)


def bulk_apply(
    call: Call,
    file: File = None,
    chunk_size: Annotated[int, option("Ops in each plan.")] = 100,
    start_chunk: Annotated[int, option("Skip the chunks before this one.")] = 1,
    dry_run: DryRun = False,
    continue_on_error: Annotated[
        bool, option("Go on past a refused chunk.", "--continue-on-error")
    ] = False,
    verify: Verify = False,
    manifest: Annotated[
        str | None, option("Record the run here, and resume an unfinished one.", metavar="PATH")
    ] = None,
    idempotency_key: Annotated[
        str | None, option("With the same key, a rerun skips committed chunks.", metavar="KEY")
    ] = None,
    ttl: Ttl = None,
    approved_by: ApprovedBy = None,
) -> None:
    """Stream a JSON or NDJSON file of any size in, one plan a chunk."""
    call.render_detail = bulk_lines
    with call.progress("Applying ops") as progress:
        result = call.bench.bulk_apply(
            call.source(file),
            chunk_size=chunk_size,
            start_chunk=start_chunk,
            dry_run=dry_run,
            continue_on_error=continue_on_error,
            verify=verify,
            manifest=manifest,
            idempotency_key=idempotency_key,
            ttl=ttl,
            approved_by=approved_by,
            progress=progress,
        )
    call.reply(result, bulk_lines)


def bulk_lines(result: "BulkResult") -> Iterator[Line]:
    ops, chunks, verb = result.operations_committed, result.chunks_committed, "Committed"
    if result.dry_run:
        ops, chunks, verb = (
            result.operations_validated,
            result.chunks_validated,
            "Dry run: validated",
        )
    yield (
        f"{verb} {ops:,} of {count(result.operations_total, 'op')}, "
        f"in {chunks:,} of {count(result.chunks_total, 'chunk')}."
    )
    if result.chunks_resumed:
        yield f"An earlier run had committed {result.chunks_resumed:,} of those chunks."
    if (check := result.verification) and check.ok and chunks:
        findings = (
            f" It brings {count(check.new_findings, 'new quality finding')}."
            if check.new_findings
            else ""
        )
        yield (
            f"Verified ({check.status}): {count(check.effects_checked, 'effect')} read back.{findings}",
            "green",
        )
    if failed := [str(chunk.index) for chunk in result.chunks if not chunk.ok]:
        yield f"Refused chunks: {', '.join(failed)}. Ops count from 0 across the whole input."
    yield from (
        f"  {issue}  [{issue.code}]" for issue in result.issues if issue.severity != "warning"
    )

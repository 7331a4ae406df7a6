"""Commands that write."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from workbench.cli.command import (
    ApprovedBy,
    Call,
    DryRun,
    File,
    PlanId,
    Ttl,
    Verify,
    argument,
    option,
)
from workbench.cli.plan_text import commit_lines, plan_lines, problem_lines
from workbench.cli.terminal import Line
from workbench.errors import GraphError
from workbench.results.wording import count

if TYPE_CHECKING:
    from workbench.results.bulk import BulkResult


Lenient = Annotated[
    bool, option("Downgrade an unknown type or predicate, and list it.", "--lenient")
]


def propose(
    call: Call,
    file: File = None,
    ttl: Ttl = None,
    lenient: Lenient = False,
    limit: Annotated[int, option("List at most this many changes.")] = 200,
) -> None:
    """Check a payload of ops and keep it as a plan. The graph does not change."""
    call.render_detail = plan_lines
    call.reply(
        call.bench.propose(call.payload(file), ttl=ttl, lenient=lenient, limit=limit), plan_lines
    )


def commit(
    call: Call,
    plan_id: PlanId,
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
    lenient: Lenient = False,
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
        call.payload(file),
        verify=verify,
        approved_by=approved_by,
        dry_run=dry_run,
        ttl=ttl,
        lenient=lenient,
    )
    call.reply(plan, plan_lines)


def record(
    call: Call,
    type_: Annotated[
        str,
        option(
            "fix, bug_pattern, decision, preference, policy, verification, or a kind of note.",
            "--type",
        ),
    ],
    summary: Annotated[str, option("What was learned, worded so that a search finds it.")],
    scope: Annotated[
        list[str] | None, option("Such as service:shop,path:src/pay.py. Default: this repository.")
    ] = None,
    detail: Annotated[list[str] | None, option("A property. Repeats.", metavar="KEY=VALUE")] = None,
    evidence: Annotated[
        list[str] | None, option("Such as file:src/pay.py#L10-L20. Repeats.", metavar="REF")
    ] = None,
    approved_by: ApprovedBy = None,
    verify: Verify = False,
) -> None:
    """Write one bug, fix, decision, preference or note. A decision waits for review."""
    values: dict[str, list[str]] = {}
    for text in detail or ():
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise GraphError("validation_error", f"--detail takes KEY=VALUE, not {text!r}.")
        values.setdefault(name.strip(), []).append(value.strip())
    details = {name: listed[0] if len(listed) == 1 else listed for name, listed in values.items()}
    call.render_detail = plan_lines
    result = call.bench.record(
        type_,
        summary,
        scope=scope or (),
        details=details,
        evidence=evidence or (),
        approved_by=approved_by,
        verify=verify,
    )
    call.reply(result, plan_lines)


def revert(
    call: Call,
    mutation_id: Annotated[str, argument("The commit to undo.", "MUTATION_ID")],
    reason: Annotated[str | None, option("Why, for the reviewer.")] = None,
    ttl: Ttl = None,
) -> None:
    """Propose the inverse of a commit. It is reviewed and committed like any other plan."""
    call.render_detail = problem_lines
    call.reply(call.bench.revert(mutation_id, reason=reason, ttl=ttl), plan_lines)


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

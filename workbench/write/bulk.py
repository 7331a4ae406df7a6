"""Many ops as a run of plans, one a chunk. Each chunk lands whole or not at all."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from plans.batch import Stamp, apply
from plans.issues import Issue
from plans.overlay import Overlay
from plans.plan import DEAD, Plan
from workbench.errors import GraphError, StoreUnavailable
from workbench.read import arguments
from workbench.results import plan as results
from workbench.results.bulk import BulkResult, BulkVerification, Chunk, ChunkCommit, ChunkProposal
from workbench.session import Session
from workbench.store import log
from workbench.store.snapshot import StoreSnapshot
from workbench.write.bulk_checkpoint import Checkpoint
from workbench.write.bulk_input import BulkInput, InputChunk, ListedOps
from workbench.write.commit import commit
from workbench.write.propose import propose
from workbench.write.verify import verify

_MOST_LISTED = 200
_WARNINGS_OF_A_KIND = 3


class Options(NamedTuple):
    chunk_size: int
    start_chunk: int = 1
    dry_run: bool = False
    continue_on_error: bool = False
    verify: bool = False
    manifest: Path | None = None
    idempotency_key: str | None = None
    ttl: int | None = None
    approved_by: str | None = None
    progress: Callable[[int, int], None] | None = None
    muted: tuple[str, ...] = ()  # codes of warnings that the caller gives in its own words


class BulkRun:
    def __init__(self, session: Session, source: BulkInput | ListedOps, options: Options) -> None:
        if options.start_chunk > max(source.chunks, 1):
            raise arguments.bad(
                f"--start-chunk is {options.start_chunk}, but the last chunk is {source.chunks}."
            )
        self.session, self.source, self.options = session, source, options
        self.checkpoint = (
            Checkpoint(options.manifest, options.chunk_size) if options.manifest else None
        )
        self.chunks: list[Chunk] = []
        self.counts: Counter[str] = Counter()
        self.result = BulkResult(
            status="partial",
            chunk_size=options.chunk_size,
            start_chunk=options.start_chunk,
            dry_run=options.dry_run,
            manifest=str(options.manifest) if options.manifest else None,
            chunks_total=source.chunks,
            operations_total=source.ops,
            verification=BulkVerification() if options.verify and not options.dry_run else None,
            warnings=["The JSON was taken out of a Markdown fence."] if source.fenced else [],
        )
        # In a dry run, later chunks must still see what the earlier ones would do.
        snapshot = StoreSnapshot(session.memory, log.head(session.memory).seq)
        self.rehearsal = Overlay(snapshot) if options.dry_run else None

    def run(self) -> BulkResult:
        if self.checkpoint:
            self.checkpoint.save(self.result, [])
        stop: GraphError | None = None
        try:
            self._apply_all()
        except StoreUnavailable as error:
            stop = error
        except KeyboardInterrupt:
            stop = GraphError("interrupted", "The run was interrupted.", retryable=True)
        return self._finish(stop)

    def _apply_all(self) -> None:
        done = 0
        for index, chunk in enumerate(self.source, 1):
            if index >= self.options.start_chunk:
                with self.session.memory.db.guarded():
                    self.chunks.append(self._apply(index, chunk, done))
                if self.checkpoint:
                    self.checkpoint.save(self.result, self.chunks, force=False)
                if not (self.chunks[-1].ok or self.options.continue_on_error):
                    return
            done += len(chunk.ops)
            if self.options.progress:
                self.options.progress(done, self.source.ops)

    def _key(self, index: int, chunk: InputChunk) -> str | None:
        own = chunk.header.get("idempotency_key")
        if self.options.idempotency_key:
            return f"{self.options.idempotency_key}:{index}"
        if own:
            return f"{own}:{chunk.part}" if chunk.part > 1 else f"{own}"
        return f"{self.checkpoint.run_key}:{index}" if self.checkpoint else None

    def _apply(self, index: int, chunk: InputChunk, first_op: int) -> Chunk:
        result, size, key = self.result, len(chunk.ops), self._key(index, chunk)
        result.chunks_attempted += 1
        result.operations_attempted += size
        report = Chunk(
            index=index, source_payload_index=chunk.document, operation_count=size, idempotency_key=key,
            ok=False, status="invalid", plan_id=None, mutation_id=None, proposal=None, commit=None,
        )  # fmt: skip
        try:
            payload = chunk.header | {"operations": chunk.ops, "idempotency_key": key}
            plan = propose(
                self.session, payload, self.options.ttl, rehearsal=self.rehearsal, is_bulk=True
            )
            report.status, report.plan_id = plan.status, None if self.rehearsal else plan.id
            report.proposal = ChunkProposal(
                status=plan.status, risk=plan.risk, diff={**plan.counts}
            )
            for issue in plan.issues if plan.status != "committed" else ():
                self._note(issue, first_op)
            if plan.status in DEAD:
                return report
            result.chunks_validated += 1
            result.operations_validated += size
            if self.rehearsal:
                self._rehearse(plan, self.rehearsal)
            else:
                self._commit(plan, report)
            report.ok = True
        except StoreUnavailable:
            raise
        except GraphError as error:
            report.status = getattr(error.detail, "status", report.status)
            code = "approval_required" if error.code == "review_required" else error.code
            help_ = error.next_action and f"Next: {error.next_action}"
            self._note(Issue(code, f"Chunk {index}: {error.message}", suggestion=help_))
        return report

    def _rehearse(self, plan: Plan, state: Overlay) -> None:
        if plan.status == "committed" or plan.work is None:
            return
        if plan.status == "review_required" and self.options.approved_by is None:
            message = f"A chunk has {plan.risk} risk and will need approval."
            self._note(Issue("approval_required", message, "warning"))
        approver = (self.options.approved_by or "a reviewer") if plan.needs_approval else ""
        effects = apply(plan.work.batch, state, Stamp(plan.created_at, plan.proposer, approver))
        state.put(effects.entities, effects.assertions)

    def _commit(self, plan: Plan, report: Chunk) -> None:
        result = self.result
        plan, receipt = commit(self.session, plan, self.options.approved_by)
        report.status, report.mutation_id = plan.status, plan.mutation_id
        report.commit = ChunkCommit(status=plan.status, outcome=receipt.outcome)
        result.chunks_committed += 1
        result.chunks_resumed += receipt.outcome == "already_committed"
        result.operations_committed += report.operation_count
        for warning in receipt.warnings:
            self._note(Issue("overwritten", warning, "warning"))
        if total := result.verification:
            found = verify(self.session, plan, receipt.entry)
            report.commit["verification"] = {"status": found.status}
            total.ok &= found.ok
            total.status = max(
                total.status, found.status, key=("ok", "watch", "partial", "degraded").index
            )
            total.readback_count += found.readback_count
            total.effects_checked += found.effects_checked
            total.new_findings += sum(one["new"] for one in found.quality_regressions.values())
            if found.detail:
                total.mismatches += found.mismatches or [found.detail]
                del total.mismatches[_MOST_LISTED:]

    def _note(self, issue: Issue, first_op: int = 0) -> None:
        if issue.code in self.options.muted:
            return
        self.counts[issue.code] += 1
        is_warning = issue.severity == "warning"
        if self.counts[issue.code] <= (_WARNINGS_OF_A_KIND if is_warning else _MOST_LISTED):
            if issue.op_index is not None:
                issue = issue._replace(op_index=first_op + issue.op_index)
            self.result.issues.append(results.Issue(**issue._asdict()))

    def _finish(self, stop: GraphError | None) -> BulkResult:
        result, options = self.result, self.options
        failed = [chunk for chunk in self.chunks if not chunk.ok]
        result.issues.sort(key=lambda issue: issue.severity == "warning")
        result.issue_counts = dict(self.counts)
        result.warnings += [str(issue) for issue in result.issues if issue.severity == "warning"]
        listed = Counter(issue.code for issue in result.issues)
        result.warnings += [
            f"{count:,} more of the kind {code}." for code, count in (self.counts - listed).items()
        ]
        if options.start_chunk > 1:
            result.warnings.append(f"The chunks before chunk {options.start_chunk} were skipped.")
        shown = sorted(self.chunks, key=lambda chunk: chunk.ok)[:_MOST_LISTED]
        result.chunks = sorted(shown, key=lambda chunk: chunk.index)
        result.total, result.truncated = len(self.chunks), len(shown) < len(self.chunks)
        if failed or stop:
            result.status = "partial" if result.chunks_committed else "failed"
        else:
            result.status = "validated" if options.dry_run else "committed"
            result.recommended_next_action = (
                "the same command without --dry-run"
                if options.dry_run
                else self.session.command("status")
            )
        if self.checkpoint:
            self.checkpoint.save(result, self.chunks)
        if not (failed or stop):
            return result

        resume = failed[0].index if failed else options.start_chunk + len(self.chunks)
        problem = next((issue for issue in result.issues if issue.severity != "warning"), None)
        stop = stop or GraphError(problem.code if problem else "failed", str(problem))
        stop.message += (
            f" {result.chunks_committed:,} of {result.chunks_total:,} chunks were committed."
        )
        stop.detail = result
        stop.next_action = "the same command" + (
            "" if options.dry_run else f" with --start-chunk {resume}"
        )
        raise stop

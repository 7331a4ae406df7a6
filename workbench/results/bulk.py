from typing import Any

from workbench.results.base import Model, Result
from workbench.results.plan import Issue


class Chunk(Model):
    index: int
    source_payload_index: int
    operation_count: int
    idempotency_key: str | None
    ok: bool
    status: str
    plan_id: str | None
    mutation_id: str | None
    proposal: dict[str, Any] | None  # its risk and counts
    commit: dict[str, Any] | None  # its outcome and the status of its verification


class BulkVerification(Model):
    ok: bool = True
    status: str = "ok"
    readback_count: int = 0
    effects_checked: int = 0
    new_findings: int = 0
    mismatches: list[str] = []


class BulkResult(Result):
    """`total` and `truncated` speak of `chunks`; the manifest lists them all."""

    status: str  # validated, committed, partial or failed
    chunk_size: int
    start_chunk: int
    dry_run: bool
    manifest: str | None
    chunks_total: int
    operations_total: int
    chunks_attempted: int = 0
    chunks_validated: int = 0
    chunks_committed: int = 0
    chunks_resumed: int = 0  # of the committed ones, those that an earlier run had committed
    operations_attempted: int = 0
    operations_validated: int = 0
    operations_committed: int = 0
    issues: list[Issue] = []
    issue_counts: dict[str, int] = {}
    chunks: list[Chunk] = []
    total: int = 0
    truncated: bool = False
    verification: BulkVerification | None = None

    def _shortfall(self) -> str | None:
        if self.verification and not self.verification.ok:
            return (
                f"It is committed, but not all of it read back: {self.verification.mismatches[0]}"
            )
        return None

from typing import Literal, NotRequired

from workbench.results.base import Model, OpenDict, Result
from workbench.results.code import Gap
from workbench.results.plan import Issue, PlanStatus, RiskLevel, VerificationStatus


class ChunkProposal(OpenDict):
    status: str
    risk: RiskLevel | None
    diff: dict[str, int]


class ChunkCommit(OpenDict):
    status: str
    outcome: str
    verification: NotRequired[dict[str, VerificationStatus]]  # under the key `status`


class Chunk(Model):
    index: int
    source_payload_index: int
    operation_count: int
    idempotency_key: str | None
    ok: bool
    status: str
    plan_id: str | None
    mutation_id: str | None
    proposal: ChunkProposal | None
    commit: ChunkCommit | None


class BulkVerification(Model):
    ok: bool = True
    status: VerificationStatus = "ok"
    readback_count: int = 0
    effects_checked: int = 0
    new_findings: int = 0
    mismatches: list[str] = []


class BulkResult(Result):
    """`total` and `truncated` refer to `chunks`; the manifest lists them all."""

    status: Literal["validated", "committed", "partial", "failed"]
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


class Tally(Model):
    """What became of the items of one kind. The other counts add up to `total`."""

    total: int = 0
    stored: int = 0
    unchanged: int = 0  # memory had it already
    joined: int = 0  # the index has it
    folded: int = 0  # it became text on what it explains
    inbox: int = 0
    held: int = 0  # stating it needs a person's approval
    left_out: int = 0


class Omission(Model):
    file: str
    path: str  # its JSON path, or its line
    code: str
    message: str


class ReviewPlan(Model):
    plan_id: str
    purpose: Literal["endings", "restatements"]
    status: PlanStatus  # review_required, approved, or abandoned if a person rejected it
    claims: int
    is_new: bool


class IngestResult(BulkResult):
    """The fields of a bulk run refer to what needed no review."""

    outcome: Literal["changed", "no_change", "review_required"]
    nodes: Tally
    edges: Tally
    hyperedges: Tally
    members: Tally
    observations: Tally = Tally()  # of a memory file
    inbox_filed: int  # the items that are new
    endings: int  # claims that their source file no longer states, and that wait to be ended
    plans: list[ReviewPlan]
    left_out: list[Omission]
    left_out_counts: dict[str, int]
    left_out_total: int
    left_out_truncated: bool
    # These three refer to the outputs of `extract`.
    files_done: int = 0
    files_not_done: list[Gap] = []
    set_aside: list[Gap] = []  # outputs that are missing or broken

    def _shortfall(self) -> str | None:
        if self.set_aside:
            return f"Outputs that were set aside: {len(self.set_aside):,}. Their chunks are still to do."
        return super()._shortfall()

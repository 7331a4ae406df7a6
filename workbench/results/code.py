from typing import Literal

from workbench.results.base import Listing, Model, Result


class Files(Model):
    listed: int
    indexed: int  # parsed; the others that are listed have an entity, but no structure
    changed: int
    skipped: int
    source: int = 0  # in a programming language, read or not
    outlined: int = 0  # of those, read only in outline; `indexed` counts them too
    partial: int = 0  # of those, read only in part, as with a syntax error; `indexed` too
    unread: int = 0  # of those, not read at all


class LanguageGap(Model):
    """Source files of one language whose calls and references the index lacks."""

    language: str
    # outline: only symbols and imports were read. partial: some of each file was not read. The
    # others were not read at all: nothing reads that language, its grammar is not installed, or
    # each was skipped for a reason of its own.
    status: Literal["outline", "partial", "unsupported", "not_installed", "skipped"]
    files: int
    paths: list[str]  # the first of them
    remedy: str | None = None  # how to get them read


class Gap(Model):
    path: str
    line: int | None
    reason: str


class IndexVerification(Model):
    ok: bool
    status: Literal["ok", "degraded"]
    effects_checked: int
    mismatches: list[str]
    total: int


class Build(Listing):
    """The counts are of the whole index. `total` and `truncated` refer to the three lists of gaps."""

    status: Literal["built", "updated", "up_to_date", "dry_run"]
    index: str
    files: Files
    symbols: int
    edges: int
    documents: int
    components: int
    owned_files: int
    commits: int
    history_truncated: bool  # there are older commits
    resolved: int
    external: int
    unresolved: int
    dangling: int
    coverage: float | None  # `reference_coverage`, times the share of source files read in full
    reference_coverage: float | None = None
    language_gaps: list[LanguageGap] = []
    diff: dict[str, int]
    skipped_files: list[Gap]
    dangling_references: list[Gap]
    problems: list[Gap]
    problem_count: int
    verification: IndexVerification | None = None

    def _shortfall(self) -> str | None:
        if self.verification is None or self.verification.ok:
            return None
        return f"{self.verification.total:,} rows of the index did not read back. {self.verification.mismatches[0]}"


class Freshness(Model):
    status: Literal["fresh", "refreshed", "built", "stale"]
    changed_files: int | None
    incomplete_files: int | None = None  # skipped, or read only in part
    language_gaps: list[LanguageGap] = []


class Edge(Model):
    predicate: str
    kind: str
    from_path: str
    from_symbol: str | None
    to_path: str
    to_symbol: str | None
    line: int | None
    confidence: float


class CitedEdge(Edge):
    text: str | None  # that line of from_path


class Place(Model):
    key: str
    path: str
    symbol: str | None


class Node(Place):
    depth: int
    direction: str  # up, down, or "" for a target
    is_test: bool
    in_cycle: bool


class Knowledge(Model):
    key: str
    type: str
    summary: str
    state: str | None
    predicate: str
    attached_to: str
    truth: str
    approved_by: str | None  # of the claim that attaches it
    source_refs: list[str]
    stale: bool
    stale_reason: str | None
    elsewhere: str | None = None  # where its cited code is, if not in this checkout
    fixes: list[str] = []  # of a bug


class Instruction(Model):
    """A rule of an instruction file, such as AGENTS.md."""

    source: str  # as path:line
    text: str
    applies_to: str  # a folder or globs


class CodeKnowledge(Listing):
    """`total` and `truncated` refer to `knowledge`."""

    key: str
    knowledge: list[Knowledge]  # retired rules come last
    instructions: list[Instruction]


class Unresolved(Model):
    """References that no edge stands for."""

    in_targets: int  # made by the targets
    same_name: int  # made anywhere, to the name of a target or of a symbol in one
    examples: list[str]  # of the latter, as path:line name


class Impact(Listing):
    """`total` and `truncated` refer to `nodes`."""

    targets: list[Node]
    direction: str
    depth: int
    nodes: list[Node]
    edges: list[CitedEdge]
    knowledge: list[Knowledge]
    knowledge_total: int
    instructions: list[Instruction] = []  # that govern the targets, those for fewer paths first
    instructions_total: int = 0
    tests_total: int
    unresolved: Unresolved
    index: Freshness


class Chain(Result):
    found: bool
    source: Place
    target: Place
    edges: list[CitedEdge]
    index: Freshness

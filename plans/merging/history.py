"""Who wrote each row, and what the row was before and after as that writer saw it."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from plans.batch import BadBatch, MutationBatch, apply, fact_of
from plans.merging.commit import Commit, Contents
from plans.model import Assertion, Entity, Fact, Json, Snapshot
from plans.overlay import Overlay

Row = TypeVar("Row", Entity, Assertion)
_MOST_KEPT = 200_000  # parts of bodies, and writes; past that, all are dropped and read anew


class Claim(NamedTuple):
    """Names an assertion."""

    id: str
    fact: Fact


class Log(Protocol):
    """The stored commits. The lists of writers may name commits that wrote nothing there."""

    def commits(self, seqs: Collection[int]) -> list[Commit]: ...

    def body(self, commit: Commit) -> Json: ...

    def entity_writers(self, key: str) -> list[int]: ...

    def claim_writers(
        self, subject: str | None, predicate: str | None, target: str | None
    ) -> list[tuple[Claim, int]]:
        """Each matching assertion with each of its writers. None matches anything."""

    def merges(self) -> list[tuple[str, str]]:
        """The loser and the winner of each merge that was ever written."""

    def state_after(self, seq: int) -> Snapshot: ...


class Write(NamedTuple, Generic[Row]):
    commit: Commit
    before: Row | None
    after: Row


def commit_of(write: "Write[Any]") -> Commit:
    return write.commit


class _OneRow(NamedTuple):
    """Stands for the graph when a batch is applied to a single row."""

    row: Any

    def load(self, keys: Iterable[str]) -> None:
        pass

    def entity(self, key: str) -> Any:
        return self.row

    def assertion(self, id_: str, subject: str, predicate: str, target: str) -> Any:
        return self.row


class History:
    """A log, and perhaps one commit more that is about to be appended to it."""

    def __init__(self, log: Log, view_of: Callable[["History", Commit], Snapshot]) -> None:
        self.log, self._view_of = log, view_of
        self._commits: dict[int, Commit] = {}
        self._contents: dict[str, Contents] = {}
        self._writes: dict[tuple[str, str], Write[Any] | None] = {}
        self._homes: dict[str, Overlay] = {}
        self._size = 0
        self._tip: tuple[Commit, Contents] | None = None
        self._tip_claims: dict[str, list[Claim]] = {}
        self._entity_writers: dict[str, list[Commit]] = {}
        self._claim_writers: dict[tuple[str | None, ...], dict[Claim, list[Commit]]] = {}
        self._families: dict[str, set[str]] | None = None

    def append(self, commit: Commit, body: Json) -> None:
        """Take a commit for the log's last. Those before it must be stored."""
        if self._tip and self._tip[0] == commit:
            return
        if self._size > _MOST_KEPT:
            self._contents, self._writes, self._size = {}, {}, 0
        if self._tip:
            del self._commits[self._tip[0].seq]  # it may not have been stored after all
        self._tip, self._commits[commit.seq] = (commit, Contents(body)), commit
        self._entity_writers, self._claim_writers, self._homes = {}, {}, {}
        self._tip_claims, self._families = {}, None
        for edge in self._tip[1].batch.edges():
            claim = Claim(edge["id"], fact_of(edge))
            for key in set(claim.fact.ends):
                self._tip_claims.setdefault(key, []).append(claim)

    def contents(self, commit: Commit) -> Contents:
        if self._tip and commit.id == self._tip[0].id:
            return self._tip[1]
        if commit.id not in self._contents:
            self._contents[commit.id] = Contents(self.log.body(commit))
            self._size += len(self._contents[commit.id])
        return self._contents[commit.id]

    def _sorted_commits(self, seqs: Iterable[int]) -> list[Commit]:
        wanted = {seq for seq in seqs if not self._tip or seq <= self._tip[0].seq}
        if lacking := [seq for seq in wanted if seq not in self._commits]:
            self._commits |= {commit.seq: commit for commit in self.log.commits(lacking)}
        return sorted((self._commits[seq] for seq in wanted), key=lambda commit: commit.order)

    def entity_writers(self, key: str) -> list[Commit]:
        """Return the commits that may have written an entity, each after those that it had seen."""
        if key not in self._entity_writers:
            seqs = self.log.entity_writers(key)
            if self._tip and self._tip[1].part(key):
                seqs.append(self._tip[0].seq)
            self._entity_writers[key] = self._sorted_commits(seqs)
        return self._entity_writers[key]

    def claim_writers(
        self, subject: str | None, predicate: str | None, target: str | None
    ) -> dict[Claim, list[Commit]]:
        """Like `entity_writers`, for each matching assertion. None matches anything."""
        pattern = subject, predicate, target
        if pattern not in self._claim_writers:
            found = self.log.claim_writers(*pattern)
            for claim in self._tip_claims.get(subject or target or "", ()):
                parts = zip(pattern, claim.fact, strict=False)
                if self._tip and all(wanted in (None, part) for wanted, part in parts):
                    found.append((claim, self._tip[0].seq))
            self._sorted_commits(seq for _, seq in found)  # one query for all
            seqs: dict[Claim, list[int]] = {}
            for claim, seq in found:
                seqs.setdefault(claim, []).append(seq)
            self._claim_writers[pattern] = {
                claim: self._sorted_commits(seqs[claim]) for claim in sorted(seqs)
            }
        return self._claim_writers[pattern]

    def family(self, key: str) -> set[str]:
        """Return the keys that merges have ever joined with this one, and itself."""
        if self._families is None:
            self._families = {}
            own = self._tip[1].batch.merges() if self._tip else []
            for pair in (*self.log.merges(), *own):
                small, large = sorted((self._families.setdefault(k, {k}) for k in pair), key=len)
                large |= small
                self._families |= dict.fromkeys(small, large)
        return self._families.get(key, {key})

    def seen_by(self, commit: Commit) -> Overlay:
        """Return the graph that a commit had seen."""
        if commit.id not in self._homes:
            (_, last), *others = commit.seen
            is_start_of_log = commit.saw_all or (commit.format > 1 and not others)
            self._homes[commit.id] = Overlay(
                self.log.state_after(last) if is_start_of_log else self._view_of(self, commit)
            )
        return self._homes[commit.id]

    def writes(self, row: str | Claim, commits: Iterable[Commit]) -> list[Write[Any]]:
        """Return the writes to an entity's key or to a claim, by commits that are in order."""
        name = row if isinstance(row, str) else row.id
        found: list[Write[Any]] = []
        for commit in commits:
            if commit.format == 1:
                # What it had seen depends on which other commits of that format are there.
                write = self._write(commit, name, found[-1].after if found else None)
            elif (commit.id, name) in self._writes:
                write = self._writes[commit.id, name]
            else:
                write = self._write(commit, name, self._before(commit, row))
                self._writes[commit.id, name] = write
                self._size += 1
            if write:
                found.append(write)
        return found

    def _before(self, commit: Commit, row: str | Claim) -> Entity | Assertion | None:
        if isinstance(row, str):
            return self.seen_by(commit).entity(row) if self.contents(commit).part(row) else None
        if not self.contents(commit).part(row.id):
            return None
        subject, predicate, target, _ = row.fact
        return self.seen_by(commit).assertion(row.id, subject, predicate, target)

    def _write(self, commit: Commit, name: str, before: Any) -> Write[Any] | None:
        contents = self.contents(commit)
        part = contents.part(name) or MutationBatch()
        try:
            effects = apply(part, _OneRow(before), contents.stamp)
        except BadBatch:
            return None  # format 1 does not name the commit that made the row, which is not here
        for _, after in (*effects.entities, *effects.assertions):
            return Write(commit, before, after)
        # An entity's upsert that changes nothing still says what the writer wanted.
        return (
            Write(commit, before, before) if part.entity_upserts or part.entity_approvals else None
        )

"""Taking in what the memory's branch has gained, and noting what it lacks. No network is used."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from plans.batch import BadBatch
from plans.redaction.record import commits_named
from workbench.errors import GraphError
from workbench.read.sharing import Tracking
from workbench.results.upkeep import NewClash
from workbench.session import Session
from workbench.source.memory_branch import MemoryBranch, Parts
from workbench.store import log, redactions, sync_state
from workbench.store.sync_state import Aside, State
from workbench.write import purge
from workbench.write.exchange import stored_line
from workbench.write.export_format import BadLine, Line, read_entries
from workbench.write.intake import Arrivals, Intake

_WAIT_SECONDS = 1.0  # for the lock, when a command only takes in on its way
_NOTHING = Arrivals(taken=[], held=[], clashes=[], warnings=[])


def catch_up(session: Session) -> None:
    """Take in the remote-tracking branch before a command. A failure becomes a warning."""
    tracking = Tracking(session)
    try:
        Receiver(session, tracking).receive(tracking.tip, retry=True, wait=_WAIT_SECONDS)
    except GraphError as error:
        tracking.note_behind(error)
    else:
        Tracking(session).note_set_aside()


def retry_set_aside(session: Session) -> None:
    """Try the commits that were set aside again, since an import may bring what they wait for."""
    tracking = Tracking(session)
    if tracking.tip and tracking.seen and tracking.seen.set_aside:
        session.warnings[:] = [one for one in session.warnings if one not in session.missing]
        catch_up(session)


class Receiver:
    """Moves a pot from one git commit of the branch to another, and adds up what came in."""

    def __init__(self, session: Session, tracking: Tracking) -> None:
        self._session, self._store, self._tracking = session, session.memory, tracking
        self.branch = MemoryBranch(session.workspace, session.pot)
        self.taken: list[str] = []
        self.clashes: list[NewClash] = []

    def state(self) -> State:
        return sync_state.load(self._store, self._tracking.state_name)

    def receive(
        self,
        tip: str | None,
        *,
        retry: bool = False,
        pushed: Collection[str] = (),
        wait: float | None = None,
    ) -> State:
        """Take in the branch as it is at `tip`, in one transaction.

        Args:
            tip: A git commit, or None for a branch that does not exist.
            retry: Try again what was set aside, even if no other commit came.
            pushed: The ids that this clone wrote to the branch in `tip`.
            wait: The longest wait for the store's lock, if not the usual one.
        """
        store, tracking = self._store, self._tracking
        is_memory = tip is not None and self.branch.is_memory(tip)
        arrivals = _NOTHING
        with store.db.guarded(), store.db.writing(store.pot, wait):
            state, start = self.state(), log.head(store).seq
            if not (is_memory and state.tip and self.branch.has(state.tip)):
                state = state.without_branch()
            if tip and is_memory:
                state, arrivals = self._advance(state, tip, retry, pushed)
            sync_state.save(store, tracking.state_name, state, tip, tracking.conditions())
        self.taken += arrivals.taken
        self.clashes += arrivals.clashes
        self._session.warnings += arrivals.warnings
        if log.redacting(store, start):
            purge.finish(self._session)
        return state

    def _advance(
        self, state: State, tip: str, retry: bool, pushed: Collection[str]
    ) -> tuple[State, Arrivals]:
        changes = self.branch.changes(state.tip, tip)
        files = {one: parts for one, parts in changes.items() if parts is not None}
        aside = {one: about for one, about in state.aside.items() if one not in changes}
        lacking = {one: parts for one, parts in files.items() if not self._holds(one)}
        # A new commit may be the parent, or the countersignature, that another waits for.
        arrivals, start = _NOTHING, log.head(self._store).seq
        if retry or lacking:
            files |= {one: about.parts for one, about in aside.items()}
            lacking |= {one: files[one] for one in aside if not self._holds(one)}
            arrivals, aside = self._adopt(lacking)

        unsent = sync_state.unsent(self._store, state)
        for _, redaction in redactions.stored(self._store, start):
            unsent |= commits_named(redaction)
        unsent.difference_update(pushed, files)
        unsent.update(one for one in changes.keys() - files.keys() if self._holds(one))
        held = {one: parts for one, parts in files.items() if one not in aside}
        unsent.update(
            one for one, data in self.branch.read(held) if self._is_outdated(one, data, bool(aside))
        )
        position = log.head(self._store).id
        has_pushed = state.has_pushed or bool(pushed)
        return State(tip, position, sorted(unsent), aside, has_pushed), arrivals

    def _adopt(self, files: Mapping[str, Parts]) -> tuple[Arrivals, dict[str, Aside]]:
        """Take in the commits in these files, and also return those that stay out."""
        if not files:
            return _NOTHING, {}
        reasons = {}
        with Intake(self._session) as intake:
            for commit_id, data in self.branch.read(files):
                try:
                    intake.add(checked_line(commit_id, data))
                except BadLine as bad:
                    reasons[commit_id] = f"Its file is broken. {bad.problem}"
            arrivals = intake.adopt_all()
        reasons |= {one.mutation_id: one.reason for one in arrivals.held}
        return arrivals, {one: Aside(files[one], reason) for one, reason in reasons.items()}

    def _holds(self, commit_id: str) -> bool:
        return bool(log.by_id(self._store, commit_id))

    def _is_outdated(self, commit_id: str, data: bytes, is_behind: bool) -> bool:
        """Whether the store's copy of a commit should replace this one from the branch.

        While the store is behind, a copy that is erased further stays: its redaction may be set aside.
        """
        if data == self.line(commit_id):
            return False
        in_force = redactions.in_force(self._store)
        try:
            body = checked_line(commit_id, data).body
            if in_force.erase(commit_id, body) != body:
                return True
        except (BadLine, BadBatch):
            return True
        return not (is_behind or in_force.vouch_for(commit_id, body))

    def sendable(self, state: State) -> set[str]:
        """Return the ids to push. A commit waits while a redaction of it is set aside."""
        ids = sync_state.unsent(self._store, state)
        aside = {one: about.parts for one, about in state.aside.items()} if ids else {}
        for commit_id, data in self.branch.read(aside):
            with suppress(BadLine):
                if redaction := checked_line(commit_id, data).body.get("redaction"):
                    ids -= commits_named(redaction)
        return ids

    def line(self, commit_id: str) -> bytes:
        """Return the file of a commit that the store holds."""
        [entry] = log.by_id(self._store, commit_id)
        return stored_line(self._session, entry)


def checked_line(commit_id: str, data: bytes) -> Line:
    line = next(read_entries([data.decode(errors="replace")]), None)
    if line is None or line.id != commit_id:
        raise BadLine(1, "It does not hold the commit that it is named for.")
    return line

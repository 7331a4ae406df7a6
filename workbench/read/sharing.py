"""How the store stands to the memory's branch. Every command asks, so this reads little."""

from functools import cached_property

from plans.model import digest
from workbench.errors import GraphError
from workbench.results.command import Message
from workbench.results.wording import count
from workbench.session import Session
from workbench.source.git import git
from workbench.source.head import find_shallow, head_commit, read_ref
from workbench.store import log, sync_state
from workbench.version import __version__
from workbench.workspace import BRANCH, tracking_ref


class Tracking:
    """One clone's view of the branch on one remote, and what the pot remembers of it."""

    def __init__(self, session: Session, remote: str | None = None) -> None:
        self._session, workspace = session, session.workspace
        self.remote = remote or session.config.sync_remote
        self.tip = read_ref(workspace, tracking_ref(self.remote))
        self.label = f"{self.remote}/{BRANCH}"
        # Clones that share a store have fetched different things.
        clone = digest(ascii(workspace.git_common), 12) if workspace.is_shared else ""
        self.state_name = f"{self.remote}:{clone}"

    @cached_property
    def seen(self) -> sync_state.Seen | None:
        return sync_state.seen(self._session.memory, self.state_name)

    def has_news(self) -> bool:
        """Whether the ref has moved, or what was set aside may now come in."""
        if self.tip is None:
            return False
        seen = self.seen
        if seen is None or seen.ref != self.tip:
            return True
        return bool(seen.set_aside) and seen.conditions != self.conditions()

    def conditions(self) -> str:
        """Name what decides, beside the commits, whether one comes in. HEAD holds the signers."""
        return f"{__version__} {head_commit(self._session.workspace)}"

    def note_set_aside(self) -> None:
        if total := self.tip and self.seen and self.seen.set_aside:
            self._session.note_missing(
                _then_sync(
                    self._session,
                    f"The memory lacks {count(total, 'commit')} of {self.label} that had to be set aside.",
                    "says why",
                )
            )

    def note_behind(self, error: GraphError) -> None:
        cause = f"The memory is behind {self.label}, whose new commits could not be taken in."
        self._session.note_missing(
            _then_sync(self._session, f"{cause} {error.message}", "tries again")
        )


def _then_sync(session: Session, cause: str, effect: str) -> Message:
    return Message.of(cause, f"`{session.command('sync')}` {effect}.", ["sync"])


def note_if_never_fetched(session: Session) -> None:
    """Warn if the memory is empty in a clone that would not have got the branch."""
    if not session.workspace.git_common or log.head(session.memory).seq:
        return
    tracking = Tracking(session)
    if tracking.tip or tracking.seen:
        return
    refspecs = _remote_setting(session, "fetch")
    if refspecs and (b"refs/heads/*" not in refspecs or find_shallow(session.workspace)):
        cause = "The memory is empty, and this shallow or single-branch clone has not fetched"
        session.note_missing(_then_sync(session, f"{cause} {tracking.label}.", "does"))


def count_unpushed(session: Session) -> int | None:
    """Count the commits that the remote's branch lacks. None where there is nothing to push to."""
    state = _branch_state(session)
    return None if state is None else sync_state.count_unsent(session.memory, state)


def unpushed(session: Session) -> set[str]:
    """Return the ids of the commits that the remote's branch lacks."""
    state = _branch_state(session)
    return set() if state is None else sync_state.unsent(session.memory, state)


def _branch_state(session: Session) -> sync_state.State | None:
    workspace, tracking = session.workspace, Tracking(session)
    if tracking.tip:
        return sync_state.load(session.memory, tracking.state_name)
    # A team with a server has one memory already, unless it also keeps the branch.
    if workspace.server or not workspace.git_common or not _remote_setting(session, "url"):
        return None
    return sync_state.State(None, "", [], {})


def _remote_setting(session: Session, key: str) -> bytes | None:
    name = f"remote.{session.config.sync_remote}.{key}"
    return git(session.workspace.root, "config", "--get-all", name)

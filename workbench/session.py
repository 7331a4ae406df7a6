"""What one API call works with: the workspace, its settings, and its open store."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ontology import keys
from ontology.vocabulary import BUILT_IN, Ontology
from plans.times import format_time, instant, shift
from workbench.config import load_config
from workbench.errors import StoreUnavailable
from workbench.events import Events
from workbench.results.command import Command
from workbench.store import log
from workbench.store.sqlite import IndexFile, SQLite
from workbench.store.store import Store
from workbench.workspace import Workspace

if TYPE_CHECKING:
    from workbench.database_url import DatabaseUrl
    from workbench.results.base import Result
    from workbench.store.database import Database
    from workbench.store.head_cache import HeadCache
    from workbench.store.memo import Memo

R = TypeVar("R", bound="Result")
INDEX_POT = "index"  # a checkout has one index, which all pots see
CLOCK_SLACK_SECONDS = 300  # clocks that differ by more are not both right
_MOST_AHEAD_SECONDS = 31 * 86400


class Caller(NamedTuple):
    workspace: Workspace
    pot: str
    actor: str | None
    events: Events
    interactive: bool = True  # a passphrase may be asked for on the terminal

    def ontology(self) -> Ontology:
        path = self.workspace.folder / "ontology.toml"
        if not path.exists():
            return BUILT_IN
        from workbench.own_ontology import load_ontology

        return load_ontology(path)


def clock() -> str:
    return instant(datetime.now(UTC))


def default_pot() -> str:
    return keys.fold(os.environ.get("GRAPH_POT", "")) or "default"


class Session:
    def __init__(self, caller: Caller, memory: Store, stack: ExitStack) -> None:
        self.caller = caller
        self.workspace, self.pot = caller.workspace, caller.pot
        self.actor, self.events = caller.actor, caller.events
        self.memory = memory
        self.config = load_config(self.workspace.folder)
        self.ontology = caller.ontology()
        self.warnings: list[str] = []  # they go out with the reply
        self.missing: list[str] = []  # why the memory is known to lack commits; a gate then fails
        self.gaps: dict[str, str] = {}  # after a refresh: the files that the index lacks, and why
        self._stack = stack

    @cached_property
    def index(self) -> Store | None:
        """The index as it is at first use, if there is one. No later build shows through."""
        if not self.workspace.index_file.exists():
            return None
        try:
            db = self._stack.enter_context(IndexFile.open(self.workspace.index_file, create=False))
            self._stack.enter_context(db.reading())
            index = Store(db, INDEX_POT)
            # A first build that was interrupted leaves an empty file.
            return index if index.setting("built_at") else None
        except StoreUnavailable as error:
            self.warnings.append(f"The code was left out. {error.message}")
            return None

    @cached_property
    def memo(self) -> "Memo":
        """The checkout's cache of slow answers. What is added is saved when the session ends."""
        from workbench.store.memo import MEMO_FILE, Memo

        memo = Memo(self.workspace.folder / MEMO_FILE)
        self._stack.callback(memo.save)
        return memo

    @cached_property
    def head_cache(self) -> "HeadCache":
        """The rows of the memory that proposals and commits have read."""
        from workbench.store.head_cache import HeadCache

        return HeadCache(self.memory)

    def now(self) -> str:
        """Return the time by the store's clock, on which all who share the store agree.

        It is not before a commit that is dated just ahead, but takes on no wrong clock's time.
        """
        ahead = self.memory.db.clock_ahead
        now, last = shift(clock(), ahead) if ahead else clock(), log.head(self.memory).known_at
        return last if now < last <= shift(now, CLOCK_SLACK_SECONDS) else now

    def present(self) -> str:
        """Return the time at which reads show the graph. A wrong clock must not hide a commit."""
        now, head = self.now(), log.head(self.memory)
        if head.known_at <= now:
            return now
        is_set_back = now < log.by_seq(self.memory, 1).at
        moment, effect = head.known_at, "Facts are shown as of then"
        # A time that is ahead by months would end and age too much, so a later commit overrules it.
        if not is_set_back and moment > max(head.at, shift(now, _MOST_AHEAD_SECONDS)):
            moment, effect = max(now, head.at), "Its facts wait until then"
        self.warnings.append(
            f"A commit is dated {format_time(head.known_at)}, ahead of this clock. {effect}."
        )
        return moment

    def command(self, *words: str) -> str:
        """Return a `Command` for the user to run next, in this pot."""
        return Command.of(*words, pot=None if self.pot == default_pot() else self.pot)

    def note_missing(self, reason: str) -> None:
        """Warn that the memory lacks commits that the team has."""
        self.missing.append(reason)
        self.warnings.append(reason)

    def reply(self, result: R) -> R:
        result.subgraph_versions = {"_global": log.head(self.memory).seq}
        result.warnings = list(dict.fromkeys(self.warnings + result.warnings))
        return result


@contextmanager
def open_session(
    caller: Caller, create: bool = False, must_write: bool = False
) -> Iterator[Session]:
    """Open the caller's store.

    Args:
        caller: Whose store it is.
        create: Make it if it is missing. One that is not made reads as empty.
        must_write: Refuse a read-only file at once, and not at the first write.
    """
    url, path = caller.workspace.server, caller.workspace.memory
    with (
        _on_server(url, path, create) if url else _in_file(path, create, must_write) as db,
        ExitStack() as stack,
    ):
        session = Session(caller, Store(db, caller.pot), stack)
        try:
            yield session
        except StoreUnavailable as error:
            # The caller of `mutate`, `record` or `bulk apply` has not seen the plan's id yet.
            if error.code == "connection_lost" and db.last_plan:
                error.message += f" The last plan that was sent is {db.last_plan}."
                again = session.command("commit", db.last_plan, "--verify")
                error.next_action = error.next_action or again
            raise


@contextmanager
def _in_file(path: Path, create: bool, must_write: bool) -> Iterator["Database"]:
    with SQLite.open(path, create) as db:
        if must_write:
            db.require_writable()
        yield db


@contextmanager
def _on_server(url: "DatabaseUrl", path: Path, create: bool) -> Iterator["Database"]:
    url.with_password()  # a malformed URL is the first thing to say
    try:
        from workbench.store.postgres import Postgres
    except ImportError as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise StoreUnavailable(
            "unsupported_store",
            f"GRAPH_DATABASE_URL is set, but the driver for PostgreSQL cannot be loaded ({cause}).",
            next_action="install graph-workbench with its `postgres` extra",
        ) from None
    with Postgres.open(url, path, create) as db:
        if db.exists:
            yield db
            return
    with SQLite.empty(path) as nothing:
        yield nothing

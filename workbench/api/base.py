"""Which graph a Workbench is on, and opening it for one call."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ontology.keys import fold
from workbench.errors import GraphError, StoreUnavailable
from workbench.events import Events
from workbench.read import arguments
from workbench.read.sharing import Tracking, note_if_never_fetched
from workbench.read.tracked_exports import note_unimported
from workbench.session import Caller, Session, default_pot, open_session
from workbench.store.store import PURGE_DUE
from workbench.workspace import locate

if TYPE_CHECKING:
    from workbench.results.code import Freshness

Payload = Mapping[str, Any] | Sequence[Any] | str | bytes
PathLike = str | os.PathLike[str]


class Base:
    def __init__(
        self,
        path: PathLike = ".",
        *,
        pot: str | None = None,
        actor: str | None = None,
        verbose: bool = False,
        interactive: bool = True,
    ) -> None:
        """Choose a workspace and a pot. Nothing is opened yet.

        Args:
            path: Any folder of the workspace.
            pot: The namespace. The default is GRAPH_POT, else `default`.
            actor: Who is acting. The default is GRAPH_ACTOR.
            verbose: Log each step on standard error.
            interactive: Signing may ask for a key's passphrase. If not, such a key is refused.
        """
        pot = default_pot() if pot is None else fold(pot)
        if not (0 < len(pot) <= 100 and pot.isprintable()):
            raise arguments.bad(f"{pot!r} is no name for a pot: use 1 to 100 visible characters.")
        actor = actor if actor is not None else os.environ.get("GRAPH_ACTOR", "").strip() or None
        self._caller = Caller(locate(Path(path)), pot, actor, Events(verbose, pot), interactive)

    @property
    def pot(self) -> str:
        """The namespace that this Workbench reads and writes."""
        return self._caller.pot

    @property
    def root(self) -> Path:
        """The top folder of the workspace."""
        return self._caller.workspace.root

    @property
    def store(self) -> str:
        """Where the memory is kept: a path, or a server's URL without its password."""
        return self._caller.workspace.store

    @contextmanager
    def _session(
        self, create: bool, must_write: bool = False, catch_up: bool = True
    ) -> Iterator[Session]:
        try:
            with ExitStack() as stack:
                session = stack.enter_context(open_session(self._caller, create, must_write))
                self._finish_purge(session)
                if catch_up:
                    session = self._caught_up(session, stack)
                with _explaining_absence(session):
                    yield session
        except UnicodeEncodeError as error:
            raise arguments.bad(f"{error.object[:80]!a} is not valid Unicode text.") from None

    def _finish_purge(self, session: Session) -> None:
        """Clear the free space of a redacted text, if a reader or a kill put that off."""
        # On a server that takes the tables' owner, so it is left to `check`.
        if not session.memory.db.is_remote and session.memory.setting(PURGE_DUE):
            from workbench.write.purge import finish

            finish(session)

    def _caught_up(self, session: Session, stack: ExitStack) -> Session:
        """Take in what a fetch brought, and return the session to go on with."""
        tracking = Tracking(session)
        if not tracking.has_news():
            tracking.note_set_aside()
            return session
        from workbench.write.receive import catch_up

        if not session.memory.db.exists:
            # If no store can be made, the command goes on with the empty one.
            try:
                session = stack.enter_context(open_session(self._caller, create=True))
            except StoreUnavailable as error:
                tracking.note_behind(error)
                return session
        catch_up(session)
        return session

    def _writing(
        self, create: bool = True, catch_up: bool = True
    ) -> AbstractContextManager[Session]:
        return self._session(create, must_write=create, catch_up=catch_up)

    @contextmanager
    def _reading(self) -> Iterator[Session]:
        with self._session(create=False) as session, _snapshot(session):
            yield session

    @contextmanager
    def _indexed(self, refresh: bool, required: bool = True) -> Iterator[tuple[Session, Freshness]]:
        """Open a read that needs the index, which is built if it is missing."""
        from workbench.builders import report

        with self._session(create=refresh) as session:
            index = report.refresh(session, refresh, required)
            with _snapshot(session):
                yield session, index

    @contextmanager
    def _maybe_indexed(self, refresh: bool, build: bool = False) -> Iterator[Session]:
        """Open a read that uses the index if there is one.

        With `build` a missing one is built, since a question about the code needs it.
        """
        if (build and refresh) or self._caller.workspace.index_file.exists():
            with self._indexed(refresh, required=False) as (session, _):
                yield session
        else:
            with self._reading() as session:
                yield session


@contextmanager
def _explaining_absence(session: Session) -> Iterator[None]:
    """Add to a "not found" error why the memory is incomplete, since an error has no warnings."""
    try:
        yield
    except GraphError as error:
        if error.code.endswith("not_found"):
            error.message = " ".join([error.message, *session.missing])
        raise


@contextmanager
def _snapshot(session: Session) -> Iterator[None]:
    """Hold one state of the memory for a read, and warn of commits that were never loaded."""
    with session.memory.db.reading():
        note_unimported(session)
        note_if_never_fetched(session)
        yield

"""The reads behind `graph hook`. They are no part of `Workbench`, and so not of the public API."""

from collections.abc import Callable, Collection, Container, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from workbench.api.base import Base
from workbench.read.briefing.reminders import briefing
from workbench.read.graph import Graph
from workbench.read.sharing import Tracking
from workbench.results.briefing import Briefing, Overview, Reminder
from workbench.results.command import Command
from workbench.session import Session, default_pot
from workbench.store.sqlite import wait_briefly


class Briefer(Base):
    """Reads that never build the index or wait for a lock.

    `said` holds the ids of what the conversation has had, which is left out.
    """

    def __init__(
        self, root: Path, pot: str | None, actor: str | None, is_new: Callable[[str], bool]
    ) -> None:
        """`is_new` records a name for the conversation, and returns whether it was new."""
        # As for `graph mcp`, GRAPH_ACTOR does not count: it names the person.
        super().__init__(root, pot=pot, actor=actor or "")
        wait_briefly()
        self._is_new = is_new
        self.missing: list[str] = []  # why the memory lacked commits at the last read

    def _finish_purge(self, session: Session) -> None:
        """Leave it to a command, since it may take longer than a hook has."""

    def _caught_up(self, session: Session, stack: ExitStack) -> Session:
        """Try once a conversation to take in a fetch. One that is too large must not slow each event."""
        tracking = Tracking(session)
        if tracking.has_news() and not self._is_new(f"take in {tracking.tip}"):
            session.note_missing(
                f"The memory is behind {tracking.label}. "
                f"`{session.command('status')}`, or any MCP tool, takes in the new commits."
            )
        else:
            session = super()._caught_up(session, stack)
        self.missing = session.missing
        return session

    def overview(self, agent: str) -> Overview:
        """Say what the memory holds, and how the plans of an agent's client were judged."""
        from workbench.read.briefing.overview import overview

        with self._reading() as session:
            return overview(session, agent)

    def on_prompt(self, prompt: str, said: Container[str], limit: int) -> Briefing:
        """Return what bears on a prompt."""
        from workbench.read.briefing.pointers import topics_pointed_at
        from workbench.read.briefing.prompts import topics_of_prompt

        with self._reading() as session:
            graph = Graph.at(session, near=())
            topics = [*topics_of_prompt(graph, prompt), *topics_pointed_at(graph, prompt)]
            return briefing(graph, topics, said, limit)

    def on_files(
        self,
        read: Sequence[str],
        edited: Mapping[str, bytes | None],
        said: Container[str],
        limit: int,
    ) -> Briefing:
        """Return the knowledge on some files, and the claims that editing them made stale.

        `edited` gives what each edited file held before, where that is known.
        """
        from workbench.read.briefing.edits import found_stale, made_stale
        from workbench.read.briefing.files import topics_of_files
        from workbench.read.pinned_claims import claims_citing

        with self._reading() as session:
            graph = Graph.at(session, near=[*edited, *read])
            pins = {path: claims_citing(graph, path) for path in (*edited, *read)}
            stale = {
                claim.claim_key: claim
                for path, before in edited.items()
                for claim in made_stale(graph, path, pins[path], before, said)
            }
            citing = [row for path in read for row, _ in pins[path]]
            found = briefing(graph, topics_of_files(graph, list(pins), citing), said, limit)
            return found._replace(
                made_stale=list(stale.values()),
                found_stale=[one for path in read for one in found_stale(graph, pins[path])],
            )

    def instructions(
        self, paths: Sequence[str], loaded: Collection[str], start: Path | None
    ) -> list[Reminder]:
        """Return the rules for some files from the instruction files that a client does not load."""
        from workbench.read.briefing.instructions import unloaded_rules

        return list(unloaded_rules(self.root, paths, loaded, start))

    def command(self, *words: str) -> str:
        """Return a command line for this pot."""
        return Command.of(*words, pot=None if self.pot == default_pot() else self.pot)

"""Bring a mirror up to the head of the log. The store is only read."""

from collections.abc import Callable

from workbench.errors import GraphError
from workbench.read.projection import Projection, is_in_log, spans
from workbench.results.mirror import Mirrored
from workbench.session import Session
from workbench.store import log
from workbench.store.mirror import CLEARING, Mirror, Position, connect
from workbench.store.mirror_server import parse_url

Progress = Callable[[int, int], None]


def mirror(session: Session, url: str, rebuild: bool, progress: Progress | None) -> Mirrored:
    address, head = parse_url(url), log.head(session.memory).seq
    result = Mirrored(status="no_op", url=address.shown, graph=address.graph, position=0)
    with session.events.step("mirror", url=address.shown) as event, connect(address) as db:
        run = _Run(session, Mirror(db, session.pot), result)
        run.begin(rebuild)
        position = run.position()
        while position.seq < head:
            position = run.step(position, head)
            if progress:
                progress(min(position.seq, head), head)
        result.position = position.seq
        result.status = "mirrored" if result.commits or result.rebuilt else "no_op"
        event |= {"outcome": result.status, "commits": result.commits}
    if not head:
        result.warnings.append(f"Nothing was committed in the pot {session.pot} yet.")
    result.recommended_next_action = session.command(
        "quality", "projection-drift", "--mirror", address.shown
    )
    return result


class _Run:
    def __init__(self, session: Session, target: Mirror, result: Mirrored) -> None:
        self._session, self._store = session, session.memory
        self._target, self._result = target, result

    def begin(self, rebuild: bool) -> None:
        """Check that the graph is empty or this log's mirror, before anything is written to it."""
        target = self._target
        if rebuild:
            target.begin_clearing()
        elif (position := target.position()) is None:
            # Another run may have begun since, and it sets a position before it writes entities.
            if target.has_entities() and target.position() is None:
                raise self._refusal("has entities of this pot that `graph mirror` did not write")
        elif position != CLEARING:
            self._check(position)
            # A redaction changes the rows of commits that the mirror has copied already.
            if position.seq and log.redacting(self._store, position.seq):
                target.begin_clearing()
        target.prepare()

    def position(self) -> Position:
        """Where the mirror is, once any rebuild that is under way or was cut off has emptied it."""
        while (position := self._target.position()) == CLEARING:
            self._target.clear()
            self._result.rebuilt = True
        if position is None:
            message = f"The mirror {self._result.url} was deleted during the run. Try again."
            raise GraphError("mirror_changed", message, retryable=True)
        self._check(position)
        return position

    def step(self, position: Position, head: int) -> Position:
        store, result = self._store, self._result
        # Rows are versions that never change, so no transaction need stay open across steps.
        with store.db.reading():
            _, seq = next(spans(store, position.seq, head))
            new = Position(seq, log.by_seq(store, seq).chain)
            changes = Projection(store, seq).changes_since(position.seq)
        if not self._target.advance(position, new, changes):
            if (found := self.position()) == position:
                raise self._refusal("has lost entities that new claims lead to")
            return found  # another run has moved it
        result.commits += seq - position.seq
        result.entities += len(changes.nodes)
        result.claims += len(changes.edges)
        return new

    def _check(self, position: Position) -> None:
        if not is_in_log(self._store, position):
            raise self._refusal(
                "was made from another log: that of another store, or of this one before a restore"
            )

    def _refusal(self, problem: str) -> GraphError:
        url, pot = self._result.url, self._session.pot
        return GraphError(
            "mirror_diverged",
            f"The mirror {url} {problem}. --rebuild deletes all that it holds of the pot {pot} and"
            " copies this store. To keep it, name another graph or database in the URL.",
            next_action=self._session.command("mirror", url, "--rebuild"),
        )

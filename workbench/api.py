"""The Python API. Every front end goes through it.

Methods import what they use, since agents start the command hundreds of times a task.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from ontology.keys import fold
from workbench.events import Events
from workbench.read import arguments
from workbench.session import Caller, Session, default_pot, open_session
from workbench.workspace import locate

if TYPE_CHECKING:
    from workbench.results.bulk import BulkResult
    from workbench.results.plan import Plan
    from workbench.results.reading import Entity, History, Neighborhood
    from workbench.results.status import Catalog, Pots, Status, Subgraph

Payload = Mapping[str, Any] | Sequence[Any] | str | bytes
PathLike = str | os.PathLike[str]


class Workbench:
    """The graph of the workspace that holds `path`.

    It keeps no connection open, so it needs no closing, and threads may share it.
    A refusal raises GraphError.
    """

    def __init__(
        self,
        path: PathLike = ".",
        *,
        pot: str | None = None,
        actor: str | None = None,
        verbose: bool = False,
    ) -> None:
        pot = default_pot() if pot is None else fold(pot)
        if not (0 < len(pot) <= 100 and pot.isprintable()):
            raise arguments.bad(f"{pot!r} is no name for a pot: use 1 to 100 visible characters.")
        actor = actor if actor is not None else os.environ.get("GRAPH_ACTOR", "").strip() or None
        self._caller = Caller(locate(Path(path)), pot, actor, Events(verbose, pot))

    @property
    def pot(self) -> str:
        return self._caller.pot

    @property
    def root(self) -> Path:
        """The top folder of the workspace."""
        return self._caller.workspace.root

    @property
    def store(self) -> str:
        """Where the memory is kept."""
        return str(self._caller.workspace.memory)

    @contextmanager
    def _writing(self, create: bool = True) -> Iterator[Session]:
        try:
            with open_session(self._caller, create) as session:
                yield session
        except UnicodeEncodeError as error:
            raise arguments.bad(f"{error.object[:80]!a} is not valid Unicode text.") from None

    @contextmanager
    def _reading(self) -> Iterator[Session]:
        with self._writing(create=False) as session, session.memory.db.reading():
            yield session

    # Writing

    def propose(self, payload: Payload, *, ttl: str | None = None, limit: int = 200) -> Plan:
        """Check a payload against the graph and keep it as a plan. The graph does not change."""
        from workbench.read.plan_view import plan_view
        from workbench.write.commit import alive
        from workbench.write.propose import decoded, propose

        seconds, (value, notes) = arguments.duration(ttl, "--ttl"), decoded(payload)
        arguments.at_least(1, limit, "--limit")
        with self._writing() as session:
            plan = alive(session, propose(session, value, seconds, notes))
            return session.reply(plan_view(session, plan, limit))

    def commit(self, plan_id: str, *, verify: bool = False, approved_by: str | None = None) -> Plan:
        """Apply a plan, whole or not at all. Committing it again writes nothing."""
        from workbench.store import plan_table
        from workbench.write.commit import commit_and_report

        with self._writing(create=False) as session:
            with session.memory.db.reading():
                plan = plan_table.with_work(session.memory, arguments.stored_plan(session, plan_id))
            return session.reply(commit_and_report(session, plan, approved_by, verify))

    def mutate(
        self,
        payload: Payload,
        *,
        verify: bool = False,
        approved_by: str | None = None,
        dry_run: bool = False,
        ttl: str | None = None,
    ) -> Plan:
        """Propose and commit. A plan that lacks its approval comes back `review_required`."""
        from workbench.write.mutate import mutate
        from workbench.write.propose import decoded

        seconds, (value, notes) = arguments.duration(ttl, "--ttl"), decoded(payload)
        with self._writing(create=not dry_run) as session:
            return session.reply(
                mutate(session, value, notes, seconds, approved_by, verify, dry_run)
            )

    def bulk_apply(
        self,
        source: PathLike | IO[bytes],
        *,
        chunk_size: int = 100,
        start_chunk: int = 1,
        dry_run: bool = False,
        continue_on_error: bool = False,
        verify: bool = False,
        manifest: PathLike | None = None,
        idempotency_key: str | None = None,
        ttl: str | None = None,
        approved_by: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> BulkResult:
        """Stream a JSON or NDJSON file in, one plan a chunk. `progress` gets ops done and in all."""
        from workbench.write.bulk import BulkRun, Options
        from workbench.write.bulk_input import BulkInput
        from workbench.write.propose import reading_input

        options = Options(
            arguments.at_least(1, chunk_size, "--chunk-size"),
            arguments.at_least(1, start_chunk, "--start-chunk"),
            dry_run,
            continue_on_error,
            verify,
            None if manifest is None else Path(manifest),
            idempotency_key,
            arguments.duration(ttl, "--ttl"),
            approved_by,
            progress,
        )
        file = Path(source) if isinstance(source, str | os.PathLike) else source
        with (
            reading_input(),
            BulkInput.open(file, chunk_size) as chunks,
            self._writing(not dry_run) as session,
        ):
            return session.reply(BulkRun(session, chunks, options).run())

    # Reading

    def show(
        self, key: str, *, as_of: str | None = None, known_at: str | None = None, limit: int = 20
    ) -> Entity:
        """One entity, with its nearest facts."""
        from workbench.read.graph import Graph
        from workbench.read.neighborhood import show

        with self._reading() as session:
            return session.reply(show(Graph.at(session, as_of, known_at), key, limit))

    def neighborhood(
        self,
        entity: str,
        *,
        predicates: Sequence[str] = (),
        depth: int = 2,
        direction: str = "both",
        detail: str = "summary",
        as_of: str | None = None,
        known_at: str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> Neighborhood:
        """The facts around an entity that were true `as_of`, as the graph had them `known_at`."""
        from workbench.read.graph import Graph
        from workbench.read.neighborhood import neighborhood

        with self._reading() as session:
            graph = Graph.at(session, as_of, known_at)
            names = arguments.several(predicates)
            return session.reply(
                neighborhood(
                    graph, entity, names, depth, direction, detail, limit, offset, known_at
                )
            )

    def history(
        self,
        *,
        entity: str | None = None,
        claim: str | None = None,
        subgraph: str | None = None,
        plan: str | None = None,
        mutation: str | None = None,
        since: str | None = None,
        until: str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> History:
        """Plans, and the versions of entities and claims, newest first."""
        from workbench.read.history import Filters, history

        filters = Filters(entity, claim, subgraph, plan, mutation, since, until)
        with self._reading() as session:
            return session.reply(history(session, filters, limit, offset))

    def status(self) -> Status:
        """Where the store is and what it holds."""
        from workbench.read.status import status

        with self._reading() as session:
            return session.reply(status(session))

    def pots(self, *, limit: int = 50) -> Pots:
        """The namespaces in the store."""
        from workbench.read.status import pots

        with self._reading() as session:
            return session.reply(pots(session, limit))

    # The vocabulary

    def catalog(
        self, *, subgraph: str | None = None, task: str | None = None, profile: str = "full"
    ) -> Catalog:
        """The types, predicates and ops. `task` puts the subgraphs that fit it first."""
        from workbench.read.catalog import catalog

        return catalog(self._caller.ontology(), subgraph, task, profile)

    def describe(
        self, subgraph: str, *, view: str | None = None, examples: bool = False
    ) -> Subgraph:
        """One subgraph: its types, predicates and views."""
        from workbench.read.catalog import describe

        return describe(self._caller.ontology(), subgraph, view, examples)

    def schema(self) -> dict[str, Any]:
        """The JSON Schema of a payload."""
        from plans.schema import payload_schema

        return payload_schema()

    def mutation_template(self, kind: str = "repo-baseline") -> dict[str, Any]:
        """A payload to fill in."""
        from workbench.read.templates import template

        return template(kind)

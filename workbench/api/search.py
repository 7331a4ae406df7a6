"""Search, the named views, and the context of a task."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from workbench.api.base import Base
from workbench.read import arguments

if TYPE_CHECKING:
    from workbench.results.context import Context
    from workbench.results.search import Matches, SemanticIndex, View


class Search(Base):
    def search_entities(
        self,
        query: str | None = None,
        *,
        types: Sequence[str] = (),
        predicates: Sequence[str] = (),
        subgraph: str | None = None,
        scope: Sequence[str] = (),
        truth: str | None = None,
        source_system: str | None = None,
        source_ref: str | None = None,
        external_id: str | None = None,
        environment: str | None = None,
        since: str | None = None,
        until: str | None = None,
        as_of: str | None = None,
        known_at: str | None = None,
        include_retired: bool = False,
        supporting_claims: int = 1,
        explain: bool = False,
        expect: str | None = None,
        limit: int = 10,
        offset: int = 0,
        refresh: bool = True,
    ) -> Matches:
        """Find entities by key, external id or words, the best first.

        Args:
            query: A key, an id, or words to look for.
            types: Only entities of such a type.
            predicates: Only what has a fact with such a predicate.
            subgraph: Only what has a fact in this subgraph.
            scope: Only what belongs there, such as service:shop or path:src/pay.py.
            truth: Only what has a claim of this truth class.
            source_system: Only what cites this system, such as github.
            source_ref: Only what cites this.
            external_id: The entity's id in another system.
            environment: Only what holds in this environment.
            since: Only from this time on.
            until: Only up to this time.
            as_of: Read what was true at this time.
            known_at: Read what the graph said at this time, or after this commit.
            include_retired: Include what was rejected, deprecated or superseded, or has ended.
            supporting_claims: Give this many claims for each entity.
            explain: Show each stage, and each score's parts.
            expect: Say at which stage this key was lost.
            limit: List at most this many.
            offset: Skip this many first.
            refresh: Bring a stale index up to date first. If false, only warn of it.
        """
        from workbench.read.graph import Graph
        from workbench.read.search.entities import search_entities
        from workbench.read.search.request import Request

        request = Request(
            query=query,
            scope=scope,
            environment=environment,
            source_ref=source_ref,
            since=since,
            until=until,
            predicates=predicates,
            subgraph=subgraph,
            truth=truth,
            source_system=source_system,
            include_retired=include_retired,
            explain=explain,
            expect=expect,
            limit=limit,
            offset=offset,
        )
        with self._maybe_indexed(refresh) as session:
            graph = Graph.at(session, as_of, known_at)
            return session.reply(
                search_entities(graph, request, types, external_id, supporting_claims)
            )

    def read(
        self,
        view: str | None = None,
        *,
        subgraph: str | None = None,
        query: str | None = None,
        query_threshold: float = 0,
        scope: Sequence[str] = (),
        environment: str | None = None,
        source_ref: str | None = None,
        since: str | None = None,
        until: str | None = None,
        time_window: str | None = None,
        as_of: str | None = None,
        known_at: str | None = None,
        include_retired: bool = False,
        depth: int | None = None,
        direction: str | None = None,
        sort: str = "auto",
        dedupe: str = "auto",
        detail: str = "compact",
        relations: str = "summary",
        explain: bool = False,
        expect: str | None = None,
        limit: int = 12,
        offset: int = 0,
        refresh: bool = True,
    ) -> View:
        """Read a named view: earlier bugs, decisions, policies, owners, events and more.

        Args:
            view: The view's name, such as timeline. `catalog` lists them.
            subgraph: The view's subgraph.
            query: Words to look for.
            query_threshold: The least match, from 0 to 1.
            scope: Only what belongs there, such as service:shop or path:src/pay.py.
            environment: Only what holds in this environment.
            source_ref: Only what cites this.
            since: Only from this time on.
            until: Only up to this time.
            time_window: Only the last 24h, 7d or 2w.
            as_of: Read what was true at this time.
            known_at: Read what the graph said at this time, or after this commit.
            include_retired: Include what was rejected, deprecated or superseded.
            depth: How many steps to take from the service. The default is 2.
            direction: Which way to step: `out`, `in` or `both`.
            sort: The order: `auto`, `score` or `occurred_at`.
            dedupe: Keep one event for each `activity` or `source_ref`; or `auto`, or `none`.
            detail: `compact`, or `full` to add all text and the score's parts.
            relations: `summary`, or `full` to add each fact's claim.
            explain: Show each stage, and each score's parts.
            expect: Say at which stage this key was lost.
            limit: List at most this many.
            offset: Skip this many first.
            refresh: Bring a stale index up to date first. If false, only warn of it.
        """
        from workbench.read.graph import Graph
        from workbench.read.scope import scope_pairs
        from workbench.read.search.request import Request
        from workbench.read.views.reader import Shape, named_view, read

        chosen = named_view(self._caller.ontology(), subgraph, view)
        request = Request(
            query=query,
            scope=scope,
            environment=environment,
            source_ref=source_ref,
            since=since,
            until=until,
            window=time_window,
            threshold=query_threshold,
            include_retired=include_retired,
            explain=explain,
            expect=expect,
            limit=limit,
            offset=offset,
        )
        shape = Shape(depth, direction, sort, dedupe, detail, relations)
        has_path = any(kind == "path" for kind, _ in scope_pairs(arguments.several(scope)))
        with self._maybe_indexed(refresh, build=has_path and known_at is None) as session:
            return session.reply(read(Graph.at(session, as_of, known_at), chosen, request, shape))

    def context(
        self, task: str, *, paths: Sequence[str] = (), budget: int = 2000, refresh: bool = True
    ) -> Context:
        """Find where to work on a task, and what to know before starting, for a prompt.

        Args:
            task: What is to be done, in words. It may hold a traceback or logs.
            paths: The files or folders where the work is.
            budget: Use at most this many tokens.
            refresh: Bring a stale index up to date first. If false, only warn of it.
        """
        from workbench.read.context.packing import context
        from workbench.read.graph import Graph
        from workbench.read.locating.task import check_size

        check_size(task)
        with self._maybe_indexed(refresh, build=True) as session:
            return session.reply(context(Graph.at(session), task, arguments.several(paths), budget))

    def fill_semantic_index(
        self, *, progress: Callable[[int, int], None] | None = None
    ) -> SemanticIndex:
        """Give every text its vector for semantic search.

        Args:
            progress: Called with the number of texts done, and of all texts.
        """
        from workbench.read.graph import Graph
        from workbench.read.search.meaning import fill

        with self._maybe_indexed(refresh=True) as session:
            return session.reply(fill(Graph.at(session), progress))

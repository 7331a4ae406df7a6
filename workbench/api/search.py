"""Search, the named views, and the context of a task."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from workbench.api.base import Base
from workbench.read import arguments

if TYPE_CHECKING:
    from workbench.results.context import Context
    from workbench.results.search import Matches, SemanticIndex, View
    from workbench.session import Session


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
        """Entities by key, external id or words, the best first."""
        from workbench.read.graph import Graph
        from workbench.read.search.entities import search_entities
        from workbench.read.search.request import Request

        request = Request(
            query, scope, environment, source_ref, since, until, None, predicates, subgraph, truth,
            source_system, 0, include_retired, explain, expect, limit, offset,
        )  # fmt: skip
        with self._joined(refresh) as session:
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
        """A named view, such as `prior_occurrences` or `timeline`. `catalog` lists them."""
        from workbench.read.graph import Graph
        from workbench.read.scope import scope_pairs
        from workbench.read.search.request import Request
        from workbench.read.views.reader import Shape, named_view, read

        chosen = named_view(self._caller.ontology(), subgraph, view)
        request = Request(
            query, scope, environment, source_ref, since, until, time_window,
            threshold=query_threshold, include_retired=include_retired, explain=explain,
            expect=expect, limit=limit, offset=offset,
        )  # fmt: skip
        shape = Shape(depth, direction, sort, dedupe, detail, relations)
        has_path = any(kind == "path" for kind, _ in scope_pairs(arguments.several(scope)))
        with self._about_code(has_path and known_at is None, refresh) as session:
            return session.reply(read(Graph.at(session, as_of, known_at), chosen, request, shape))

    def context(
        self, task: str, *, paths: Sequence[str] = (), budget: int = 2000, refresh: bool = True
    ) -> Context:
        """What to know before starting on a task, inside a budget of tokens."""
        from workbench.read.context.packing import context
        from workbench.read.graph import Graph

        with self._about_code(bool(paths), refresh) as session:
            return session.reply(context(Graph.at(session), task, arguments.several(paths), budget))

    def fill_semantic_index(
        self, *, progress: Callable[[int, int], None] | None = None
    ) -> SemanticIndex:
        """Give every text its vector. `progress` gets the texts done and in all."""
        from workbench.read.graph import Graph
        from workbench.read.search.meaning import fill

        with self._joined(refresh=True) as session:
            return session.reply(fill(Graph.at(session), progress))

    @contextmanager
    def _about_code(self, names_code: bool, refresh: bool) -> Iterator[Session]:
        """A question about a path would be answered wrongly with no index, so one is built."""
        if names_code and refresh:
            with self._indexed(refresh) as (session, _):
                yield session
        else:
            with self._joined(refresh) as session:
                yield session

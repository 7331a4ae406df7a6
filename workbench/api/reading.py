"""Reading the graph and its vocabulary."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from workbench.api.base import Base
from workbench.read import arguments

if TYPE_CHECKING:
    from workbench.results.reading import Entity, History, Neighborhood
    from workbench.results.status import Catalog, Pots, Status, Subgraph


class Reading(Base):
    def show(
        self,
        key: str,
        *,
        as_of: str | None = None,
        known_at: str | None = None,
        limit: int = 20,
        refresh: bool = True,
    ) -> Entity:
        """One entity, with its nearest facts."""
        from workbench.read.graph import Graph
        from workbench.read.neighborhood import show

        with self._joined(refresh) as session:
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
        refresh: bool = True,
    ) -> Neighborhood:
        """The facts around an entity that were true `as_of`, as the graph had them `known_at`."""
        from workbench.read.graph import Graph
        from workbench.read.neighborhood import neighborhood

        with self._joined(refresh) as session:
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

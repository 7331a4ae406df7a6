"""Reading the graph and its vocabulary."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from workbench.api.base import Base
from workbench.read import arguments

if TYPE_CHECKING:
    from workbench.results.reading import ClaimDetail, Entity, History, Neighborhood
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
        """Show one entity, with its nearest facts.

        Args:
            key: The entity's key, such as service:checkout.
            as_of: Read what was true at this time.
            known_at: Read what the graph said at this time, or after this commit.
            limit: List at most this many facts.
            refresh: Bring a stale index up to date first. If false, only warn of it.
        """
        from workbench.read.graph import Graph
        from workbench.read.neighborhood import show

        with self._maybe_indexed(refresh) as session:
            return session.reply(show(Graph.at(session, as_of, known_at), key, limit))

    def claim(self, key: str) -> ClaimDetail:
        """Show one claim, with its cited text then and now, and the other sources of its fact.

        Args:
            key: The claim's key.
        """
        from workbench.read.claim import show_claim
        from workbench.read.graph import Graph

        with self._reading() as session:
            return session.reply(show_claim(Graph.at(session), key))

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
        """List the facts around an entity, now or at any earlier time.

        Args:
            entity: The key to start from.
            predicates: Follow only facts with such a predicate.
            depth: How many steps to take.
            direction: Which way to follow facts: `out`, `in` or `both`.
            detail: `summary`, or `full` to add each claim and the nodes.
            as_of: Read what was true at this time.
            known_at: Read what the graph said at this time, or after this commit.
            limit: List at most this many.
            offset: Skip this many first.
            refresh: Bring a stale index up to date first. If false, only warn of it.
        """
        from workbench.read.graph import Graph
        from workbench.read.neighborhood import neighborhood

        with self._maybe_indexed(refresh) as session:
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
        """List plans, and each version of entities and claims, newest first.

        Args:
            entity: Only what touches this entity.
            claim: Only this claim.
            subgraph: Only claims of this subgraph.
            plan: Only this plan.
            mutation: Only this commit.
            since: Only from this time on.
            until: Only up to this time.
            limit: List at most this many.
            offset: Skip this many first.
        """
        from workbench.read.history import Filters, history

        filters = Filters(entity, claim, subgraph, plan, mutation, since, until)
        with self._reading() as session:
            return session.reply(history(session, filters, limit, offset))

    def status(self) -> Status:
        """Say where the store is and what it holds."""
        from workbench.read.status import status

        with self._reading() as session:
            return session.reply(status(session))

    def pots(self, *, limit: int = 50) -> Pots:
        """List the pots, which are the namespaces in the store.

        Args:
            limit: List at most this many.
        """
        from workbench.read.status import pots

        with self._reading() as session:
            return session.reply(pots(session, limit))

    def catalog(
        self, *, subgraph: str | None = None, task: str | None = None, profile: str = "full"
    ) -> Catalog:
        """List the entity types, predicates, truth classes and ops.

        Args:
            subgraph: Only this subgraph's vocabulary.
            task: Put the subgraphs that fit this task first.
            profile: `full` has everything, `read` leaves out ops, and `write` leaves out views.
        """
        from workbench.read.catalog import catalog

        return catalog(self._caller.ontology(), subgraph, task, profile)

    def describe(
        self, subgraph: str, *, view: str | None = None, examples: bool = False
    ) -> Subgraph:
        """Explain one subgraph: its types, predicates and views.

        Args:
            subgraph: Its name, such as debugging.
            view: Only this view.
            examples: Add payloads that write to it.
        """
        from workbench.read.catalog import describe

        return describe(self._caller.ontology(), subgraph, view, examples)

    def schema(self) -> dict[str, Any]:
        """Give the JSON Schema of a payload."""
        from plans.schema import payload_schema

        return payload_schema()

    def mutation_template(self, kind: str = "repo-baseline") -> dict[str, Any]:
        """Give a payload to fill in. Each <fill-...> must be replaced.

        Args:
            kind: repo-baseline, feature, preference, preference-policy, infra-snapshot, bug-fix,
                decision, timeline-event or timeline-change.
        """
        from workbench.read.templates import template

        return template(kind)

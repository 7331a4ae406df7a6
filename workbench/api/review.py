"""Judging plans, and working off the inbox."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from workbench.api.base import Base
from workbench.read import arguments

if TYPE_CHECKING:
    from workbench.results.plan import Plan
    from workbench.results.review import Inbox, PlanList, Pruned


class Review(Base):
    def plans(
        self,
        *,
        status: str | None = None,
        risk: str | None = None,
        proposer: str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> PlanList:
        """Plans, newest first."""
        from workbench.read.plans import list_plans

        with self._reading() as session:
            return session.reply(list_plans(session, status, risk, proposer, limit, offset))

    def plan(self, plan_id: str, *, limit: int = 200) -> Plan:
        """One plan with its changes, the text that it cites, and whether it could still commit."""
        from workbench.read.plans import show_plan

        with self._reading() as session:
            return session.reply(
                show_plan(session, plan_id, arguments.at_least(1, limit, "--limit"))
            )

    def approve(self, plan_id: str, *, by: str, digest: str | None = None) -> Plan:
        """Approve a plan. With `digest`, only if it is the plan that was looked at."""
        from workbench.read.plan_view import plan_view
        from workbench.write.review import approve

        with self._writing(create=False) as session:
            return session.reply(plan_view(session, approve(session, plan_id, by, digest)))

    def reject(self, plan_id: str, *, by: str, reason: str) -> Plan:
        """Abandon an open plan."""
        from workbench.read.plan_view import plan_view
        from workbench.write.review import reject

        with self._writing(create=False) as session:
            return session.reply(plan_view(session, reject(session, plan_id, by, reason)))

    def prune_plans(self, *, dry_run: bool = False) -> Pruned:
        """Drop the plans that can never commit. Committed ones stay."""
        from workbench.write.review import prune

        with self._writing(create=False) as session:
            return session.reply(prune(session, dry_run))

    def inbox_add(
        self,
        summary: str,
        *,
        details: str | None = None,
        evidence: Sequence[str] = (),
        source_refs: Sequence[str] = (),
        subgraphs: Sequence[str] = (),
        created_by: str | None = None,
    ) -> Inbox:
        """File something that is not sure enough to be a fact."""
        from workbench.write.inbox import add

        cited, refs, names = map(arguments.several, (evidence, source_refs, subgraphs))
        with self._writing() as session:
            return session.reply(add(session, summary, details, cited, refs, names, created_by))

    def inbox_add_findings(self, report: str, *, created_by: str | None = None) -> Inbox:
        """File each finding of a quality report, once."""
        from workbench.quality.reports import run_reports
        from workbench.write.inbox import add_findings

        with self._writing(create=False) as session:
            with session.memory.db.reading():
                findings = [one for found in run_reports(session, report).values() for one in found]
            return session.reply(add_findings(session, findings, created_by))

    def inbox_list(
        self,
        *,
        status: str | None = None,
        claimed_by: str | None = None,
        subgraph: str | None = None,
        source_ref: str | None = None,
        since: str | None = None,
        until: str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> Inbox:
        """Items, the open ones first."""
        from workbench.read.inbox import list_items

        filters = {"status": status, "claimed_by": claimed_by, "subgraph": subgraph}
        filters |= {"source_ref": source_ref, "since": since, "until": until}
        with self._reading() as session:
            return session.reply(list_items(session, filters, limit, offset))

    def inbox_show(self, item_id: str) -> Inbox:
        """One item."""
        from workbench.read.inbox import inbox_view, stored_item

        with self._reading() as session:
            return session.reply(inbox_view(session, "show", [stored_item(session, item_id)]))

    def inbox_claim(self, item_id: str, *, by: str, lease: str | None = None) -> Inbox:
        """Take an item until the lease runs out, or renew one's own lease."""
        from workbench.write.inbox import claim

        with self._writing(create=False) as session:
            return session.reply(claim(session, item_id, by, arguments.duration(lease, "--lease")))

    def inbox_mark_applied(
        self, item_id: str, *, by: str, plan: str | None = None, mutation: str | None = None
    ) -> Inbox:
        """Close an item with the committed plan that settled it."""
        return self._finish("applied", item_id, by, plan, mutation, None)

    def inbox_mark_rejected(self, item_id: str, *, by: str, reason: str) -> Inbox:
        """Close an item as not true, or not worth keeping."""
        return self._finish("rejected", item_id, by, None, None, reason)

    def inbox_close(
        self,
        item_id: str,
        *,
        by: str,
        plan: str | None = None,
        mutation: str | None = None,
        reason: str | None = None,
    ) -> Inbox:
        """Close an item for any other cause."""
        return self._finish("closed", item_id, by, plan, mutation, reason)

    def _finish(
        self,
        status: str,
        item_id: str,
        by: str,
        plan: str | None,
        mutation: str | None,
        reason: str | None,
    ) -> Inbox:
        from workbench.write.inbox import finish

        with self._writing(create=False) as session:
            return session.reply(finish(session, status, item_id, by, plan, mutation, reason))

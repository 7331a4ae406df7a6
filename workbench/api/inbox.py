"""Filing what is unsure in the inbox, and working it off."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from workbench.api.base import Base
from workbench.read import arguments

if TYPE_CHECKING:
    from workbench.results.review import Inbox


class InboxItems(Base):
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
        """File something that is not sure enough to be a fact.

        Args:
            summary: What is unsure.
            details: What is known so far.
            evidence: What points to it.
            source_refs: Where it came up.
            subgraphs: Where it would belong.
            created_by: Who files it. The default is the actor.
        """
        from workbench.write.inbox import add

        cited, refs, names = map(arguments.several, (evidence, source_refs, subgraphs))
        with self._writing() as session:
            return session.reply(add(session, summary, details, cited, refs, names, created_by))

    def inbox_add_findings(self, report: str, *, created_by: str | None = None) -> Inbox:
        """File each finding of a quality report, once.

        Args:
            report: The report's name, as for `quality`.
            created_by: Who files it. The default is the actor.
        """
        from workbench.quality.reports import run_reports
        from workbench.write.inbox import add_findings

        with self._writing(create=False) as session:
            with session.memory.db.reading():
                findings = [
                    one for found in run_reports(session, report).findings.values() for one in found
                ]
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
        """List inbox items, the open ones first.

        Args:
            status: Only this status: open, pending, claimed, applied, rejected or closed.
            claimed_by: Only what this person or agent took.
            subgraph: Only items for this subgraph.
            source_ref: Only items with this source or evidence.
            since: Only from this time on.
            until: Only up to this time.
            limit: List at most this many.
            offset: Skip this many first.
        """
        from workbench.read.inbox import list_items

        filters = {"status": status, "claimed_by": claimed_by, "subgraph": subgraph}
        filters |= {"source_ref": source_ref, "since": since, "until": until}
        with self._reading() as session:
            return session.reply(list_items(session, filters, limit, offset))

    def inbox_show(self, item_id: str) -> Inbox:
        """Show one inbox item.

        Args:
            item_id: The item's id.
        """
        from workbench.read.inbox import inbox_view, stored_item

        with self._reading() as session:
            return session.reply(inbox_view(session, "show", [stored_item(session, item_id)]))

    def inbox_claim(self, item_id: str, *, by: str, lease: str | None = None) -> Inbox:
        """Take an item until the lease runs out, or renew your lease.

        Args:
            item_id: The item's id.
            by: Who takes it.
            lease: For how long. The default is 30m.
        """
        from workbench.write.inbox import claim

        with self._writing(create=False) as session:
            return session.reply(claim(session, item_id, by, arguments.duration(lease, "--lease")))

    def inbox_link(self, item_id: str, *, plan: str) -> Inbox:
        """Name the plan that would settle an item. Its commit marks the item applied.

        Args:
            item_id: The item's id.
            plan: The plan, open or committed.
        """
        from workbench.write.inbox import link

        with self._writing(create=False) as session:
            return session.reply(link(session, item_id, plan))

    def inbox_mark_applied(
        self, item_id: str, *, by: str, plan: str | None = None, mutation: str | None = None
    ) -> Inbox:
        """Close an item with the committed plan that settled it.

        Args:
            item_id: The item's id.
            by: Who closes it.
            plan: The plan that settled it.
            mutation: The commit that settled it.
        """
        return self._finish("applied", item_id, by, plan_id=plan, mutation_id=mutation)

    def inbox_mark_rejected(self, item_id: str, *, by: str, reason: str) -> Inbox:
        """Close an item as not true, or not worth keeping.

        Args:
            item_id: The item's id.
            by: Who closes it.
            reason: Why it is closed.
        """
        return self._finish("rejected", item_id, by, reason=reason)

    def inbox_close(
        self,
        item_id: str,
        *,
        by: str,
        plan: str | None = None,
        mutation: str | None = None,
        reason: str | None = None,
    ) -> Inbox:
        """Close an item for any other cause.

        Args:
            item_id: The item's id.
            by: Who closes it.
            plan: The plan that settled it.
            mutation: The commit that settled it.
            reason: Why it is closed.
        """
        return self._finish(
            "closed", item_id, by, plan_id=plan, mutation_id=mutation, reason=reason
        )

    def _finish(self, status: str, item_id: str, by: str, **outcome: str | None) -> Inbox:
        from workbench.write.inbox import finish

        with self._writing(create=False) as session:
            return session.reply(finish(session, status, item_id, by, **outcome))

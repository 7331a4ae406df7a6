"""Judging plans, and working off the inbox."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from workbench.api.base import Base, PathLike
from workbench.read import arguments

if TYPE_CHECKING:
    from workbench.results.plan import Plan
    from workbench.results.review import Countersigned, Inbox, PlanList, PlanQueue, Pruned, Signing
    from workbench.write.corrections import Approver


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
        """List plans, newest first.

        Args:
            status: Only this status, such as review_required.
            risk: Only this risk: `low`, `medium` or `high`.
            proposer: Only this proposer's.
            limit: List at most this many.
            offset: Skip this many first.
        """
        from workbench.read.plans import list_plans

        with self._reading() as session:
            return session.reply(list_plans(session, status, risk, proposer, limit, offset))

    def plan_queue(
        self,
        plan_id: str | None = None,
        *,
        status: str = "review_required",
        risk: str | None = None,
        proposer: str | None = None,
    ) -> PlanQueue:
        """Count the waiting plans by risk and proposer, and find a plan's place among them.

        Args:
            plan_id: The plan whose position and neighbours to give. It may have left the queue.
            status: Walk through the plans of this status.
            risk: Only this risk: `low`, `medium` or `high`.
            proposer: Only this proposer's.
        """
        from workbench.read.plan_queue import plan_queue

        with self._reading() as session:
            return session.reply(plan_queue(session, plan_id, status, risk, proposer))

    def plan(self, plan_id: str, *, limit: int = 200, payload: bool = False) -> Plan:
        """Show one plan with its changes, its cited text, and whether it could still commit.

        Args:
            plan_id: The plan's id.
            limit: List at most this many changes.
            payload: Give the plan's ops, as a payload for `propose`.
        """
        from workbench.read.plans import show_plan

        arguments.at_least(1, limit, "--limit")
        with self._reading() as session:
            return session.reply(show_plan(session, plan_id, limit, payload))

    def approve(
        self, plan_id: str, *, by: str, digest: str | None = None, key: PathLike | None = None
    ) -> Plan:
        """Approve a plan, so that it can be committed.

        Args:
            plan_id: The plan's id.
            by: The approver's name, which must not be the proposer's.
            digest: Approve only if the plan has this digest, and so is the one that was looked at.
            key: The SSH key to sign with. Where signers are set, git's `user.signingkey` is the default.
        """
        from workbench.read.plan_view import plan_view
        from workbench.write.review import approve

        with self._writing(create=False) as session:
            plan = approve(session, plan_id, by, digest, key)
            return session.reply(plan_view(session, plan))

    def signing(self, *, key: PathLike | None = None) -> Signing:
        """Say whether approvals are signed, with which key, and whether that needs a passphrase.

        Args:
            key: The SSH key to sign with. Where signers are set, git's `user.signingkey` is the default.
        """
        from workbench.read.signatures import signing

        with self._reading() as session:
            return session.reply(signing(session, key))

    def amend(
        self, plan_id: str, *, drop: Sequence[int], by: str | None = None, reason: str | None = None
    ) -> Plan:
        """Leave ops out of an open plan. It is rejected, and the rest becomes its proposer's new plan.

        Args:
            plan_id: The plan's id.
            drop: The `op_index` of each op to leave out.
            by: The reviewer's name. The default is the actor.
            reason: Why, for the proposer.
        """
        from workbench.read.plan_view import plan_view
        from workbench.write.review import amend

        with self._writing(create=False) as session:
            return session.reply(plan_view(session, amend(session, plan_id, drop, by, reason)))

    def confirm(
        self,
        key: str,
        *,
        at: str | None = None,
        about: str | None = None,
        by: str | None = None,
        signing_key: PathLike | None = None,
    ) -> Plan:
        """Propose that a stale claim still holds, and pin it anew where its code is now.

        Args:
            key: A claim's key, or an entity's for all of its stale claims.
            at: Point the claim's stale evidence at this ref, such as pay.py#charge.
            about: The code that the claim is about now. Its fact is ended, and stated there.
            by: A person who approves and commits the plan at once.
            signing_key: The SSH key to sign with. The default is git's `user.signingkey`.
        """
        from workbench.write.confirm import confirm

        with self._writing(create=False) as session:
            return session.reply(confirm(session, key, at, about, _approver(by, signing_key)))

    def withdraw(
        self,
        key: str,
        *,
        reason: str,
        ended: bool = False,
        by: str | None = None,
        signing_key: PathLike | None = None,
    ) -> Plan:
        """Propose to retract a claim's fact, or an entity with its facts.

        Args:
            key: A claim's key, or an entity's.
            reason: Why it is withdrawn.
            ended: It was true until now, so end the facts in place of retracting them.
            by: A person who approves and commits the plan at once.
            signing_key: The SSH key to sign with. The default is git's `user.signingkey`.
        """
        from workbench.write.corrections import withdraw

        with self._writing(create=False) as session:
            return session.reply(withdraw(session, key, reason, ended, _approver(by, signing_key)))

    def correct(
        self,
        claim_key: str,
        *,
        reason: str,
        subject: str | None = None,
        predicate: str | None = None,
        object: str | None = None,
        description: str | None = None,
        evidence: Sequence[str] = (),
        ended: bool = False,
    ) -> Plan:
        """Propose to reword a claim, or to replace its fact with another. What is not given stays.

        Args:
            claim_key: The claim's key.
            reason: What was wrong.
            subject: The right subject.
            predicate: The right predicate.
            object: The right object.
            description: The right text.
            evidence: What shows it. Another fact does not inherit the old one's evidence.
            ended: The old fact was true until now, so end it in place of retracting it.
        """
        from workbench.write.correct import Correction, correct

        refs = arguments.several(evidence)
        wanted = Correction(reason, subject, predicate, object, description, refs, ended)
        with self._writing(create=False) as session:
            return session.reply(correct(session, claim_key, wanted))

    def dismiss(
        self,
        finding_id: str,
        *,
        reason: str,
        by: str | None = None,
        signing_key: PathLike | None = None,
    ) -> Plan:
        """Propose to keep a quality finding away until its facts change.

        Args:
            finding_id: The finding's id, from `quality`.
            reason: Why it is no problem.
            by: A person who approves and commits the plan at once.
            signing_key: The SSH key to sign with. The default is git's `user.signingkey`.
        """
        from workbench.write.corrections import dismiss

        with self._writing(create=False) as session:
            return session.reply(dismiss(session, finding_id, reason, _approver(by, signing_key)))

    def countersign(
        self,
        mutation_ids: Sequence[str] = (),
        *,
        all: bool = False,
        by: str | None = None,
        key: PathLike | None = None,
    ) -> Countersigned:
        """Sign older risky commits, and list those that no signer stands behind.

        Args:
            mutation_ids: The commits to sign. With none, and unless all are asked for, it only lists.
            all: Sign every commit of the list.
            by: The signer's name.
            key: The SSH key to sign with. The default is git's `user.signingkey`.
        """
        from workbench.write.countersign import countersign

        named = arguments.several(mutation_ids)
        with self._writing(create=False) as session:
            return session.reply(countersign(session, named, all, by, key))

    def reject(self, plan_id: str, *, by: str, reason: str) -> Plan:
        """Abandon an open plan.

        Args:
            plan_id: The plan's id.
            by: The reviewer's name.
            reason: Why, for the proposer.
        """
        from workbench.read.plan_view import plan_view
        from workbench.write.review import reject

        with self._writing(create=False) as session:
            return session.reply(plan_view(session, reject(session, plan_id, by, reason)))

    def prune_plans(self, *, dry_run: bool = False) -> Pruned:
        """Drop invalid, conflicting, expired and rejected plans. Committed ones stay.

        Args:
            dry_run: Count them, and drop nothing.
        """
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


def _approver(by: str | None, key: PathLike | None) -> Approver | None:
    from workbench.write.corrections import Approver

    if by is None and key is not None:
        raise arguments.bad("--key goes with --by, which names the signer.")
    return None if by is None else Approver(by, key)

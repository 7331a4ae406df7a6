"""Listing plans, and judging them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from workbench.api.base import Base, PathLike
from workbench.read import arguments

if TYPE_CHECKING:
    from workbench.results.plan import Plan
    from workbench.results.review import Countersigned, PlanList, PlanQueue, Pruned, Signing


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

    def plan(
        self, plan_id: str, *, limit: int = 200, payload: bool = False, diffs: bool = False
    ) -> Plan:
        """Show one plan with its changes, its cited text, and whether it could still commit.

        Args:
            plan_id: The plan's id.
            limit: List at most this many changes.
            payload: Give the plan's ops, as a payload for `propose`.
            diffs: Give each conflict over cited text a `diff`, which reads git's history.
        """
        from workbench.read.plans import show_plan

        arguments.at_least(1, limit, "--limit")
        with self._reading() as session:
            return session.reply(show_plan(session, plan_id, limit, payload, diffs))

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

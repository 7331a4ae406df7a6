"""Reviewing a diff in three steps: suspecting, assessing and judging."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from workbench.api.base import Base
from workbench.read import arguments

if TYPE_CHECKING:
    from workbench.read.trial.diff import Diff
    from workbench.results.plan import Plan
    from workbench.results.review import Inbox
    from workbench.results.trial import FinishedUnit, Trial


class Trials(Base):
    def hypothesis_add(
        self,
        *,
        at: str,
        summary: str,
        details: str | None = None,
        from_ref: str | None = None,
        to_ref: str | None = None,
        budget: int = 400,
    ) -> Inbox:
        """File a suspected fault in a diff, for another actor to assess.

        Args:
            at: Where it is: FILE:LINE, or FILE#symbol.
            summary: What goes wrong, and when.
            details: How to bring it about, or why you think so.
            from_ref: As for `units`. With none of these three, the diff is the one last shown here.
            to_ref: As for `units`.
            budget: As for `units`.
        """
        from workbench.write.hypotheses import add

        with self._reviewing(from_ref, to_ref, budget) as diff:
            return diff.session.reply(add(diff, at, summary, details))

    def hypothesis_assess(
        self,
        item_id: str,
        *,
        support: str,
        attribution: str,
        value: str,
        novelty: str,
        evidence: Sequence[str] = (),
        reason: str | None = None,
        from_ref: str | None = None,
        to_ref: str | None = None,
        budget: int = 400,
    ) -> Inbox:
        """Assess another actor's hypothesis. This replaces an earlier assessment of the same code.

        Args:
            item_id: The hypothesis.
            support: Does the code bear it out? supported, contradicted or insufficient.
            attribution: Did the diff bring it? caused, pre_existing or unknown.
            value: Is it worth mending? actionable, low_value or unknown.
            novelty: Is it known? new, duplicate or already_delivered.
            evidence: What you read, such as file:src/pay.py#L10-L20. A finding needs some in the diff.
            reason: What you found, for the report.
            from_ref: As for `units`. With none of these three, the diff is the one last shown here.
            to_ref: As for `units`.
            budget: As for `units`.
        """
        from workbench.write.hypotheses import assess, checked_axes

        axes = checked_axes(
            {"support": support, "attribution": attribution, "value": value, "novelty": novelty}
        )
        with self._reviewing(from_ref, to_ref, budget) as diff:
            refs = arguments.several(evidence)
            return diff.session.reply(assess(diff, item_id, axes, refs, reason))

    def hypothesis_finish(
        self,
        unit_id: str,
        *,
        from_ref: str | None = None,
        to_ref: str | None = None,
        budget: int = 400,
    ) -> FinishedUnit:
        """Say that a unit was read through, and that its hypotheses are filed.

        Args:
            unit_id: As `units` gives it.
            from_ref: As for `units`. With none of these three, the diff is the one last shown here.
            to_ref: As for `units`.
            budget: As for `units`.
        """
        from workbench.write.hypotheses import finish

        with self._reviewing(from_ref, to_ref, budget) as diff:
            return diff.session.reply(finish(diff, unit_id))

    def hypothesis_record(
        self,
        item_id: str,
        *,
        from_ref: str | None = None,
        to_ref: str | None = None,
        budget: int = 400,
    ) -> Plan:
        """Propose a finding as a bug pattern on its code, so that the next change there is warned.

        Args:
            item_id: The finding.
            from_ref: As for `units`. With none of these three, the diff is the one last shown here.
            to_ref: As for `units`.
            budget: As for `units`.
        """
        from workbench.read.plan_view import plan_view
        from workbench.write.hypotheses import record

        with self._reviewing(from_ref, to_ref, budget) as diff:
            return diff.session.reply(plan_view(diff.session, record(diff, item_id)))

    def trial(
        self,
        *,
        from_ref: str | None = None,
        to_ref: str | None = None,
        budget: int = 400,
        gate: bool = False,
    ) -> Trial:
        """Judge the hypotheses about a diff by fixed rules, and say whether its review is complete.

        Args:
            from_ref: Start where this ref and the change parted. The default is HEAD.
            to_ref: End at this commit. The default is the working tree.
            budget: The most changed lines of a unit.
            gate: Fail unless the status is `clean`.
        """
        from workbench.read.trial.diff import Diff
        from workbench.read.trial.verdict import trial
        from workbench.read.units.comparison import Comparison
        from workbench.read.units.sides import Sides

        comparison = Comparison(from_ref, to_ref, budget)
        ends = comparison.ends(self._caller.workspace)
        with self._indexed(refresh=True) as (session, index):
            comparison.remember(session)
            return session.reply(trial(Diff(Sides(session, index, ends), comparison), gate))

    @contextmanager
    def _reviewing(self, from_ref: str | None, to_ref: str | None, budget: int) -> Iterator[Diff]:
        from workbench.builders.report import refresh
        from workbench.read.trial.diff import Diff
        from workbench.read.units.comparison import Comparison
        from workbench.read.units.sides import Sides

        with self._writing() as session:
            comparison = Comparison(from_ref, to_ref, budget).or_last(session)
            ends = comparison.ends(session.workspace)
            yield Diff(Sides(session, refresh(session), ends), comparison)

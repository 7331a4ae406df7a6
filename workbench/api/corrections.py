"""Keeping, withdrawing and correcting what the memory holds, and dismissing findings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from workbench.api.base import Base, PathLike
from workbench.read import arguments

if TYPE_CHECKING:
    from workbench.results.plan import Plan
    from workbench.write.corrections import Approver


class Corrections(Base):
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


def _approver(by: str | None, key: PathLike | None) -> Approver | None:
    from workbench.write.corrections import Approver

    if by is None and key is not None:
        raise arguments.bad("--key goes with --by, which names the signer.")
    return None if by is None else Approver(by, key)

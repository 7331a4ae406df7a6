"""A signer's word for commits that were approved before approvals were signed."""

from collections.abc import Sequence

from plans.approved import COUNTERSIGNATURE_PREFIX
from plans.model import digest
from plans.plan import PRODUCT
from workbench.errors import GraphError
from workbench.read import arguments
from workbench.read.plan_view import one_line
from workbench.read.signatures import Signers, countersignature_message
from workbench.results.review import Countersigned, UnsignedCommit
from workbench.results.wording import count
from workbench.session import Session
from workbench.source.ssh import KeyName
from workbench.store import inbox_table, plan_table
from workbench.write.commit import commit_and_report, raise_if_dead
from workbench.write.people import checked_text, signed
from workbench.write.propose import propose
from workbench.write.review import approve

_MOST_LISTED = 1000


def countersign(
    session: Session, named: Sequence[str], every: bool, by: str | None, key: KeyName | None
) -> Countersigned:
    """Sign the named commits, or all that lack a signature. Lists those that are left."""
    signers = Signers(session)
    if not signers.paths:
        raise GraphError(
            "bad_config", "The config sets no review.signers, so none can countersign."
        )
    with session.memory.db.reading():
        unsigned = [
            UnsignedCommit(
                mutation_id=entry.id,
                plan_id=entry.plan_id,
                at=entry.at,
                risk=body["risk"],
                proposer=body["proposer"],
                approved_by=body["approval"] and body["approval"]["approved_by"],
                summary=one_line(plan_table.from_log(body, entry)),
                cause=cause,
            )
            for entry, body, cause in signers.unsigned()
        ]
        chosen = {_commit_id(session, text) for text in named}
    if every:
        chosen |= {commit.mutation_id for commit in unsigned}
    if by is None and (named or every):
        raise arguments.bad("Say who signs, with --by NAME.")
    mutation_id = _commit_signature(session, sorted(chosen), by, key) if by and chosen else None
    left = [commit for commit in unsigned if commit.mutation_id not in chosen]
    step = ("countersign", "--all", "--by", by or "NAME") if left else ("check",)
    return Countersigned(
        countersigned=sorted(chosen),
        mutation_id=mutation_id,
        unsigned=left[:_MOST_LISTED],
        total=len(left),
        truncated=len(left) > _MOST_LISTED,
        recommended_next_action=session.command(*step),
    )


def _commit_id(session: Session, text: str) -> str:
    """The id of a commit in the store, or of one that an import held back."""
    full = text.strip().lower().removeprefix("mutation:")
    if inbox_table.by_fingerprint(session.memory, f"mutation:{full}"):
        return full
    return arguments.mutation(session, full).id


def _commit_signature(
    session: Session, commits: list[str], by: str, key: KeyName | None
) -> str | None:
    by, now = checked_text(by, "The signer's name"), session.now()
    signature = signed(session, countersignature_message(by, now, commits), by, now, key)
    event = {
        "op": "append_event",
        "verb": "countersigned",
        "occurred_at": now,
        "description": f"{by} countersigned {count(len(commits), 'commit')}.",
        "subject": {
            "key": COUNTERSIGNATURE_PREFIX + digest(signature, 16),
            "properties": {"by": by, "at": now, "commits": commits, "signature": signature},
        },
    }
    plan = raise_if_dead(session, propose(session, event, None, name=PRODUCT))
    if plan.needs_approval:  # the config may have every event reviewed
        plan = approve(session, plan.id, by, key=key)
    return commit_and_report(session, plan, None, read_back=False).mutation_id

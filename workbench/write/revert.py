"""Propose the inverse of a mutation."""

from collections.abc import Iterator

from plans.batch import Effects
from plans.inverse import invert
from plans.issues import Issue
from plans.merging.arrival import effects_at_home
from plans.model import Json, to_json
from plans.pipeline import new_plan
from plans.plan import Plan
from plans.risk import RiskReason
from workbench.errors import GraphError
from workbench.read import arguments
from workbench.session import Session
from workbench.store import log
from workbench.store.merging import stored_history
from workbench.store.snapshot import StoreSnapshot
from workbench.store.store import Store
from workbench.write.people import checked_text, proposer
from workbench.write.propose import setting_for, store_plan

_MOST_OBSTACLES = 50


def revert(session: Session, mutation_id: str, reason: str | None, ttl: int | None) -> Plan:
    store = session.memory
    with session.events.step("propose", reverts=mutation_id) as event:
        with store.db.reading():
            entry, head = arguments.mutation(session, mutation_id), log.head(store)
            if entry.redacts:
                message = f"{entry.id} is a redaction. Its text is gone, so it cannot be reverted."
                raise GraphError("cannot_revert", message)
            body = log.body(store, entry.seq)
            effects, _ = effects_at_home(stored_history(store), entry.commit, body)

            setting = setting_for(session, ttl, proposer(session))
            draft = setting.draft(StoreSnapshot(store, head.seq))
            why = f"Reverts {entry.id}." + (
                "" if reason is None else f" {checked_text(reason, 'The reason')}"
            )
            obstacles = invert(effects, draft, why)
            later = [
                (log.by_seq(store, log.last_change(store, one.row) or entry.seq), one.message)
                for one in obstacles[:_MOST_OBSTACLES]
            ]
            later += _through_merges(store, effects, entry.seq)
            risk = RiskReason(
                "high" if body["risk"] == "high" else "medium",
                f"It undoes {entry.id}, by {body['proposer']}.",
                kind="revert",
            )
            issues = [_conflict(session, one, message) for one, message in later]
            plan = new_plan(setting, draft, issues + draft.issues, entry.id, [risk])
        plan = store_plan(
            session, plan._replace(seen_version=head.seq, checkout=str(session.workspace.root))
        )
        event |= {"plan": plan.id, "actor": plan.proposer, "outcome": plan.status, **plan.counts}
    return plan


def _conflict(session: Session, entry: log.Entry, message: str) -> Issue:
    command = ("revert", entry.id)
    help_ = f"That is in the way. Undo it first with `{session.command(*command)}`, or correct it with new ops."
    cause = f"{message} (later commit {entry.id[:8]})."
    return Issue("conflict", cause, "conflict", suggestion=help_, command=command)


def _through_merges(store: Store, effects: Effects, seq: int) -> Iterator[tuple[log.Entry, str]]:
    """Later commits that wrote to a winner under its loser's key, and were not undone."""
    for was, entity in effects.entities:
        if not entity.merged_into or (was and was.merged_into):
            continue
        redirect = f"{to_json(entity.key)}:{to_json(entity.merged_into)}"
        for later in log.holding(store, redirect, after=seq):
            entry = log.by_seq(store, later)
            body: Json = log.body(store, later)
            undone = log.holding(store, f'"reverts":{to_json(entry.id)}', after=later)
            if entity.key in body["redirects"] and not body["reverts"] and not undone:
                yield entry, f"{entity.merged_into} was written to as {entity.key}"

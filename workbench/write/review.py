"""Approve, reject and amend plans, and prune the dead ones."""

from collections.abc import Collection

from plans.fingerprints import change_fingerprints
from plans.model import Json
from plans.plan import DEAD, REVIEW_TTL_SECONDS, Plan
from workbench.errors import GraphError
from workbench.read import arguments
from workbench.read.plan_checks import blockers, proposers_root
from workbench.read.plan_view import plan_view
from workbench.read.plans import operations_of
from workbench.results.command import Message
from workbench.results.review import Pruned
from workbench.session import Session
from workbench.source.ssh import KeyName
from workbench.store import plan_table, rejection_table
from workbench.write.commit import conflicted, raise_if_dead, refusal
from workbench.write.inbox import link, linked_items
from workbench.write.people import approved, checked_text, missing_approval, proposer
from workbench.write.propose import propose


def _open_plan(session: Session, plan_id: str) -> Plan:
    plan = raise_if_dead(
        session, plan_table.with_work(session.memory, arguments.stored_plan(session, plan_id))
    )
    if plan.mutation_id:
        raise GraphError(
            "already_committed",
            f"{plan.id} is committed already.",
            detail=plan_view(session, plan),
            next_action=session.command("revert", plan.mutation_id),
        )
    return plan


def approve(
    session: Session, plan_id: str, by: str, digest: str | None = None, key: KeyName | None = None
) -> Plan:
    plan = _approvable(session, plan_id, digest)
    if missing_approval(session, plan) is None:
        return plan
    # Signing may wait for a passphrase, so the write lock is not held meanwhile.
    plan = approved(session, plan, by, key)
    with session.memory.db.writing(session.pot):
        _open_plan(session, plan_id)
        plan_table.update(session.memory, plan)
    return plan


def _approvable(session: Session, plan_id: str, digest: str | None) -> Plan:
    with session.memory.db.writing(session.pot):
        plan = _open_plan(session, plan_id)
        if digest not in (None, plan.digest):
            message = "The plan is not the one that was reviewed: its digest differs."
            raise GraphError(
                "digest_mismatch", message, next_action=session.command("plans", "show", plan.id)
            )
        if found := blockers(session, plan):
            plan = conflicted(session, plan, found)
    return raise_if_dead(session, plan)


def reject(session: Session, plan_id: str, by: str, reason: str) -> Plan:
    by, reason = checked_text(by, "The reviewer's name"), checked_text(reason, "The reason")
    with (
        session.events.step("reject", plan=plan_id, actor=by) as event,
        session.memory.db.writing(session.pot),
    ):
        plan = _abandon(session, _open_plan(session, plan_id), by, reason)
        event["outcome"] = plan.status
    return plan


def _abandon(
    session: Session,
    plan: Plan,
    by: str,
    reason: str,
    rest: Plan | None = None,
    dropped: Collection[int] = (),
) -> Plan:
    """Reject a plan, and remember its changes, but for those that live on in `rest`."""
    assert plan.work is not None
    refused = set(change_fingerprints(plan.work.batch))
    rejection: Json = {"rejected_by": by, "rejected_at": session.now(), "reason": reason}
    if rest and rest.work:
        rejection |= {"amended_to": rest.id, "dropped": sorted(set(dropped))}
        refused -= change_fingerprints(rest.work.batch).keys()
    plan = plan._replace(status="abandoned", rejection=rejection)
    plan_table.update(session.memory, plan)
    if rejection_table.is_by_person(plan):
        rejection_table.add(session.memory, plan, refused)
    return plan


def amend(
    session: Session, plan_id: str, drop: Collection[int], by: str | None, reason: str | None
) -> Plan:
    """Propose a plan again without some of its ops, and reject it. Both happen, or neither."""
    if not isinstance(drop, Collection) or any(type(index) is not int for index in drop):
        raise arguments.bad(f"`drop` takes a list of op indexes, such as [0, 2], not {drop!r}.")
    by = proposer(session) if by is None else checked_text(by, "The reviewer's name")
    dropped = ", ".join(map(str, sorted(set(drop))))
    why = f"Op {dropped} left out." if len(set(drop)) == 1 else f"Ops {dropped} left out."
    if reason is not None:
        why += f" {checked_text(reason, 'The reason')}"
    with session.memory.db.writing(session.pot):
        old = _open_plan(session, plan_id)
        operations = operations_of(session, old)
        kept = _kept_indexes(session, old, len(operations), drop)
        # Its own changes must not be found waiting. An error below undoes this too.
        plan_table.update(session.memory, old._replace(status="abandoned"))
        payload = {
            "operations": [operations[index] for index in kept],
            "created_by": old.created_by,
        }
        root = proposers_root(session, old)
        rest = propose(session, payload, REVIEW_TTL_SECONDS, name=old.proposer, root=root)
        if rest.status in DEAD:
            raise _left_invalid(session, old, rest, kept)
        _check_evidence(session, old, rest)
        _abandon(session, old, by, why, rest, drop)
        if rest.created_at > old.created_at and not rest.amends:
            rest = rest._replace(amends=old.id)
            plan_table.update(session.memory, rest)
        for item in linked_items(session, old):
            link(session, item.item_id, rest.id)
    return rest


def _kept_indexes(session: Session, plan: Plan, size: int, drop: Collection[int]) -> list[int]:
    if not drop:
        raise arguments.bad(
            Message.of("Choose what to leave out.", "Name the ops, as in --drop 0.")
        )
    for index in drop:
        if not 0 <= index < size:
            message = f"{plan.id} has no op {index}. Its ops are numbered from 0 to {size - 1}."
            step = session.command("plans", "show", plan.id, "--payload")
            raise GraphError("validation_error", message, next_action=step)
    if kept := sorted(set(range(size)).difference(drop)):
        return kept
    step = session.command("reject", plan.id, "--by", "NAME", "--reason", "TEXT")
    raise GraphError(
        "validation_error",
        "That would leave no op of the plan. Reject it instead.",
        next_action=step,
    )


def _left_invalid(session: Session, old: Plan, rest: Plan, kept: list[int]) -> GraphError:
    """Why the rest of a plan does not stand alone, with the ops numbered as the reviewer saw them."""
    issues = [
        issue if issue.op_index is None else issue._replace(op_index=kept[issue.op_index])
        for issue in rest.issues
    ]
    cause = refusal(session, rest._replace(issues=issues))
    message = Message.after(
        "The rest of the plan would not be valid, so it stays as it was.", cause.message
    )
    return GraphError(cause.code, message, next_action=session.command("plans", "show", old.id))


def _check_evidence(session: Session, old: Plan, rest: Plan) -> None:
    """Raise if the rest of an amended plan would pin other text than its proposer cited."""
    pinned_then = _pins(old)
    for ref, pin in _pins(rest).items():
        if (then := pinned_then.get(ref)) and then["hash"] != (pin or {}).get("hash"):
            message = f"{ref} no longer holds the text that was cited, so the plan stays as it was."
            step = session.command("plans", "show", old.id)
            raise GraphError("conflict", message, next_action=step)


def _pins(plan: Plan) -> dict[str, Json | None]:
    edges = plan.work.batch.edge_upserts if plan.work else ()
    return {
        item["source_ref"]: item.get("pin") for edge in edges for item in edge.get("evidence", ())
    }


def prune(session: Session, dry_run: bool) -> Pruned:
    store = session.memory
    with store.db.reading() if dry_run else store.db.writing(store.pot):
        counts = plan_table.prune(store, session.now(), dry_run)
    return Pruned(
        pruned=counts.total(),
        by_status=dict(counts),
        dry_run=dry_run,
        recommended_next_action=session.command("plans", "list"),
    )

"""Filing and working off inbox items."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from inbox.item import LEASE_SECONDS, OPEN, Item, Refused
from plans.plan import DEAD, Plan
from plans.times import shift
from workbench.errors import GraphError
from workbench.quality.finding import Finding
from workbench.read import arguments
from workbench.read.inbox import inbox_view, stored_item
from workbench.results.review import Inbox
from workbench.session import Session
from workbench.store import inbox_table, log, plan_table
from workbench.write.people import checked_text, proposer

_MOST_LISTED = 50


def file_item(
    session: Session, summary: str, by: str | None = None, **fields: Any
) -> tuple[Item, bool]:
    """File an item, and return it with whether it is new. A fingerprint is filed only once."""
    with session.memory.db.writing(session.pot):
        if earlier := inbox_table.by_fingerprint(session.memory, fields.get("fingerprint", "")):
            return earlier, False
        author = {
            "surface": "graph",
            "actor": checked_text(by, "--created-by") if by else proposer(session),
        }
        item = Item(f"graph-inbox:{os.urandom(6).hex()}", session.now(), author, summary, **fields)
        inbox_table.save(session.memory, item)
        return item, True


def add(
    session: Session,
    summary: str,
    details: str | None,
    evidence: Sequence[str],
    source_refs: Sequence[str],
    subgraphs: Sequence[str],
    by: str | None,
) -> Inbox:
    item, _ = file_item(
        session,
        checked_text(summary, "--summary"),
        by,
        details=checked_text(details, "--details") if details else None,
        evidence=[checked_text(text, "--evidence") for text in evidence],
        source_refs=[checked_text(text, "--source-ref") for text in source_refs],
        suspected_subgraphs=[
            arguments.choice(name, session.ontology.subgraphs, "subgraph") for name in subgraphs
        ],
    )
    return inbox_view(session, "add", [item])


def file_finding(session: Session, finding: Finding, by: str | None = None) -> tuple[Item, bool]:
    """File a finding once. If its item is still open, that gets the finding as it is now."""
    about: dict[str, Any] = {
        "summary": finding.summary,
        "details": finding.action,
        "evidence": list(finding.entity_keys),
        "payload": finding.payload,
    }
    with session.memory.db.writing(session.pot):
        item, is_new = file_item(
            session, by=by, source_refs=[finding.id], fingerprint=finding.id, **about
        )
        if item.status in OPEN and item != (current := item._replace(**about)):
            inbox_table.save(session.memory, item := current)
    return item, is_new


def mark_applied(session: Session, item: Item, entry: log.Entry, by: str | None = None) -> None:
    """Close an open item that a commit has dealt with, whoever holds it."""
    by = item.claimed_by or by or proposer(session)
    done = item.finish("applied", by, session.now(), entry.plan_id, entry.id, None)
    inbox_table.save(session.memory, done)


def link(session: Session, item_id: str, plan_id: str) -> Inbox:
    """Tie an open item to a plan, whose commit then closes it."""
    store = session.memory
    with store.db.writing(store.pot):
        plan = arguments.stored_plan(session, plan_id)
        if plan.status in DEAD:
            message = f"{plan.id} is {plan.status}, so it can settle nothing."
            step = session.command("plans", "show", plan.id)
            raise GraphError("validation_error", message, next_action=step)
        linked = _move(session, "link", item_id, lambda item, now: item.link(plan.id, now))
        item_id = linked.items[0].item_id
        plan = plan._replace(inbox_items=sorted({*plan.inbox_items, item_id}))
        plan_table.update(store, plan)
        if entry := log.by_plan(store, plan.id):
            close_linked(session, plan, entry)
        return inbox_view(session, "link", [stored_item(session, item_id)])


def linked_items(session: Session, plan: Plan) -> list[Item]:
    """Return the open items that wait for a plan. One may have been tied to another since."""
    items = (one for id_ in plan.inbox_items for one in inbox_table.select(session.memory, id=id_))
    now = session.now()
    return [one.at(now) for one in items if one.status in OPEN and one.linked_plan_id == plan.id]


def close_linked(session: Session, plan: Plan, entry: log.Entry) -> None:
    for item in linked_items(session, plan):
        mark_applied(session, item, entry, plan.approval["approved_by"] if plan.approval else None)


def add_findings(session: Session, findings: Iterable[Finding], by: str | None) -> Inbox:
    with session.memory.db.writing(session.pot):
        filed = [file_finding(session, finding, by) for finding in findings]
    new = [item for item, is_new in filed if is_new]
    result = inbox_view(session, "add", new[:_MOST_LISTED], len(new))
    result.already_filed = len(filed) - len(new)
    return result


def _move(session: Session, action: str, item_id: str, move: Callable[[Item, str], Item]) -> Inbox:
    with session.memory.db.writing(session.pot):
        item = stored_item(session, item_id)
        try:
            item = move(item, session.now())
        except Refused as refused:
            is_held = refused.code == "inbox_item_claimed"
            detail = inbox_view(session, action, [item])
            step = session.command("inbox", "list", "--status", "pending")
            raise GraphError(
                refused.code, str(refused), retryable=is_held, detail=detail, next_action=step
            ) from None
        inbox_table.save(session.memory, item)
    return inbox_view(session, action, [item])


def claim(session: Session, item_id: str, by: str, lease: int | None) -> Inbox:
    by = checked_text(by, "The name")
    return _move(
        session,
        "claim",
        item_id,
        lambda item, now: item.claim(by, now, shift(now, lease or LEASE_SECONDS)),
    )


def finish(
    session: Session,
    status: str,
    item_id: str,
    by: str,
    plan_id: str | None = None,
    mutation_id: str | None = None,
    reason: str | None = None,
) -> Inbox:
    by = checked_text(by, "The name")
    why = None if reason is None else checked_text(reason, "The reason")
    named = [] if plan_id is None else [plan_id]
    named += [] if mutation_id is None else [arguments.mutation(session, mutation_id).plan_id]
    plans = [arguments.stored_plan(session, one) for one in named]
    if len({plan.id for plan in plans}) > 1:
        raise arguments.bad(f"The mutation {mutation_id} does not come from the plan {plan_id}.")
    if plans and status == "applied" and not plans[0].mutation_id:
        message = f"{plans[0].id} is {plans[0].status}. An item is applied only by a plan that was committed."
        raise GraphError(
            "plan_not_committed", message, next_action=session.command("plans", "show", plans[0].id)
        )
    linked, applied = (plans[0].id, plans[0].mutation_id) if plans else (None, None)
    action = "close" if status == "closed" else f"mark-{status}"
    return _move(
        session,
        action,
        item_id,
        lambda item, now: item.finish(status, by, now, linked, applied, why),
    )

"""Filing and working off inbox items."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from inbox.item import LEASE_SECONDS, Item, Refused
from plans.times import shift
from workbench.errors import GraphError
from workbench.quality.finding import Finding
from workbench.read import arguments
from workbench.read.inbox import inbox_view, stored_item
from workbench.results.review import Inbox
from workbench.session import Session
from workbench.store import inbox_table, log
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
    return file_item(
        session,
        finding.summary,
        by,
        details=finding.action,
        evidence=finding.entity_keys,
        source_refs=[finding.id],
        payload=finding.payload,
        fingerprint=finding.id,
    )


def mark_applied(session: Session, item: Item, entry: log.Entry) -> None:
    """Close an open item that a commit has dealt with, whoever holds it."""
    by = item.claimed_by or proposer(session)
    done = item.finish("applied", by, session.now(), entry.plan_id, entry.id, None)
    inbox_table.save(session.memory, done)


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
    by = checked_text(by, "--by")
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
    by, why = checked_text(by, "--by"), None if reason is None else checked_text(reason, "--reason")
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

"""From a payload to a stored plan."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ontology.keys import fold
from plans.decode import read_json
from plans.issues import Invalid, Issue
from plans.model import Snapshot
from plans.parse import Request, parse
from plans.pipeline import Setting, make_plan
from plans.plan import Plan
from plans.secrets import mask
from workbench.errors import GraphError
from workbench.read.templates import placeholders
from workbench.session import Session
from workbench.source.evidence import Sources
from workbench.store import log, plan_table
from workbench.store.snapshot import INDEX_SEQ, StoreSnapshot
from workbench.write.people import proposer


def decoded(payload: Any) -> tuple[Any, list[Issue]]:
    if not isinstance(payload, str | bytes):
        return payload, []
    with reading_input():
        value, fenced = read_json(payload)
    note = Issue("unwrapped", "The JSON was taken out of a Markdown fence.", "warning")
    return value, [note] if fenced else []


@contextmanager
def reading_input() -> Iterator[None]:
    try:
        yield
    except Invalid as fault:
        raise unreadable(fault) from None


def unreadable(fault: Invalid) -> GraphError:
    issue = fault.issue(None)._replace(message=mask(str(fault)))
    detail = {"status": "invalid", "issues": [issue._asdict()]}
    return GraphError(fault.code, f"{issue.message} {issue.suggestion}", detail=detail)


def setting_for(session: Session, ttl: int | None, harness: str | None = None) -> Setting:
    cite = Sources(session.workspace.root).cite
    nonce = os.urandom(16).hex()
    setting = Setting(session.ontology, session.now(), nonce, proposer(session, harness), ttl, cite)
    index = session.index
    return setting._replace(derived=StoreSnapshot(index, INDEX_SEQ)) if index else setting


def propose(
    session: Session,
    value: Any,
    ttl: int | None,
    notes: Sequence[Issue] = (),
    rehearsal: Snapshot | None = None,
    lenient: bool = False,
) -> Plan:
    """Make a plan and store it. A rehearsal plans against the given snapshot and stores nothing."""
    store = session.memory
    with session.events.step("propose") as event:
        request = parse(value, session.ontology, placeholders, lenient)
        request.issues.extend((*notes, *_pot_warning(session, request)))
        author = request.header.created_by
        setting = setting_for(session, ttl, author.harness if author else None)
        with store.db.reading():
            plan = _earlier(session, request, setting)
            if is_new := plan is None:
                seq = log.head(store).seq
                # Read after the head, so that no stored claim starts later than this "now".
                setting = setting._replace(now=session.now())
                plan = make_plan(request, rehearsal or StoreSnapshot(store, seq), setting)
                plan = plan._replace(seen_version=seq)
        assert plan is not None
        if is_new and rehearsal is None:
            with store.db.writing(store.pot):
                plan = _earlier(session, request, setting) or plan_table.insert(store, plan)
        event |= {"plan": plan.id, "actor": plan.proposer, "risk": plan.risk, **plan.counts}
        event |= {"ops": request.size, "outcome": plan.status}
        return plan


def _pot_warning(session: Session, request: Request) -> list[Issue]:
    named = request.header.pot_id
    if named is None or fold(named) == session.pot:
        return []
    message = f"The payload names the pot {named!r}, but the plan is for {session.pot!r}."
    return [Issue("pot_mismatch", message, "warning", None, "pot_id", "Choose a pot with --pot.")]


def _earlier(session: Session, request: Request, setting: Setting) -> Plan | None:
    """The plan that holds this request's idempotency key."""
    key = request.header.idempotency_key
    if key is None or any(issue.severity == "error" for issue in request.issues):
        return None
    plan = plan_table.holding_key(session.memory, key, setting.now)
    if plan is None:
        return None
    if plan.content != request.content:
        message = f"The idempotency key {key!r} belongs to {plan.id}, which has other content."
        fault = Invalid("idempotency_key_reused", "idempotency_key", message, "Use a new key.")
        raise unreadable(fault)
    note = Issue(
        "same_plan", f"The idempotency key gave back the {plan.status} plan {plan.id}.", "warning"
    )
    return plan_table.with_work(session.memory, plan)._replace(issues=[*plan.issues, note])

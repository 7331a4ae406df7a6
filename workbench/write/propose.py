"""Parse a payload, make a plan of it, and store the plan."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from ontology.keys import fold
from plans.decode import read_json
from plans.fingerprints import change_fingerprints
from plans.issues import Invalid, Issue
from plans.merging.clash import Clash
from plans.model import Snapshot
from plans.parse import Request, parse
from plans.pipeline import Setting, make_plan
from plans.plan import OPEN, Plan
from plans.recheck import evidence_mismatch
from plans.secrets import mask
from plans.times import format_time
from workbench.errors import GraphError
from workbench.read.plan_checks import blockers, changed_pins, checkout_of, proposers_root
from workbench.read.templates import placeholders
from workbench.session import Session
from workbench.source.evidence import Sources
from workbench.store import log, plan_table, rejection_table
from workbench.store.merging import open_clashes
from workbench.store.snapshot import StoreSnapshot
from workbench.write.commit import conflicted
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


def setting_for(session: Session, ttl: int | None, name: str, root: Path | None = None) -> Setting:
    """Gather what planning needs. `name` is the proposer, and `root` the checkout that is cited."""
    sources = Sources(session, root)
    return Setting(
        ontology=session.ontology,
        now=session.now(),
        nonce=os.urandom(32).hex(),
        proposer=name,
        checkout=checkout_of(session, sources),
        ttl=ttl,
        cite=sources.cite,
        former_keys=cache(partial(_former_keys, session)),
        find_clash=partial(_find_clash, session),
    )


def _find_clash(session: Session, clash_id: str) -> Clash | None:
    snapshot = StoreSnapshot(session.memory, log.head(session.memory).seq)
    return open_clashes(snapshot, [clash_id]).get(clash_id)


def _former_keys(session: Session, key: str) -> list[str]:
    from workbench.read.moves import moves_of

    return moves_of(session).former_keys(key)


def propose(
    session: Session,
    value: Any,
    ttl: int | None,
    notes: Sequence[Issue] = (),
    *,
    rehearsal: Snapshot | None = None,
    lenient: bool = False,
    is_bulk: bool = False,
    name: str | None = None,
    root: Path | None = None,
) -> Plan:
    """Make a plan and store it. A rehearsal plans against the given snapshot and stores nothing.

    `name` and `root` stand in for the caller and the caller's checkout.
    """
    store = session.memory
    with session.events.step("propose") as event:
        request = parse(value, session.ontology, placeholders, lenient)
        request.issues.extend((*notes, *_pot_warning(session, request)))
        author = request.header.created_by
        name = name or proposer(session, author.harness if author else None)
        setting = setting_for(session, ttl, name, root)
        if rehearsal is None:
            _free_outdated_key(session, request.header.idempotency_key)
        with store.db.reading():
            plan = _earlier(session, request, setting)
            if is_new := plan is None:
                head = log.head(store)
                # Read after the head, so that no stored claim starts later than this "now".
                setting = setting._replace(now=session.now())
                plan = make_plan(request, rehearsal or session.head_cache.at(head), setting)
                plan = plan._replace(
                    seen_version=head.seq, checkout=str(root or session.workspace.root)
                )
        assert plan is not None
        if is_bulk and not plan.needs_approval:
            plan = plan._replace(operations=None)  # it is committed at once, and never amended
        if is_new and rehearsal is None:
            with store.db.writing(store.pot):
                plan = _earlier(session, request, setting) or store_plan(session, plan)
        event |= {"plan": plan.id, "actor": plan.proposer, "risk": plan.risk, **plan.counts}
        event |= {"ops": request.size, "outcome": plan.status}
        return plan


def store_plan(session: Session, plan: Plan) -> Plan:
    """Store a new plan, or give back the one with the same changes that is waiting already."""
    store = session.memory
    with store.db.writing(store.pot):
        if waiting := _waiting_twin(session, plan):
            if plan.idempotency_key:
                plan_table.add_key(store, plan.idempotency_key, waiting.id, plan.content)
            if plan.proposer not in (waiting.proposer, *waiting.other_proposers):
                waiting = waiting._replace(
                    other_proposers=[*waiting.other_proposers, plan.proposer]
                )
                plan_table.update(store, waiting)
            message = f"The same changes are waiting already, as {waiting.id}."
            return waiting._replace(
                issues=[*waiting.issues, Issue("same_plan", message, "warning")]
            )
        plan = plan._replace(issues=[*plan.issues, *_earlier_rejections(session, plan)])
        plan_table.insert(store, plan)
        return plan


def _waiting_twin(session: Session, plan: Plan) -> Plan | None:
    if plan.fingerprint is None:
        return None
    for found in plan_table.open_with_fingerprint(session.memory, plan.fingerprint, session.now()):
        twin = plan_table.with_work(session.memory, found)
        if not blockers(session, twin):
            return twin
    return None


def _earlier_rejections(session: Session, plan: Plan) -> list[Issue]:
    """A warning for each rejected plan that had one of this plan's changes."""
    if plan.work is None or not rejection_table.has_any(session.memory):
        return []
    changes = change_fingerprints(plan.work.batch)
    rejections = rejection_table.find(session.memory, changes)
    first_op: dict[rejection_table.Rejection, int | None] = {}
    for fingerprint, op_index in changes.items():
        if fingerprint in rejections:
            first_op.setdefault(rejections[fingerprint], op_index)
    return [
        Issue(
            "rejected_before",
            f"{one.rejected_by} turned this down on {format_time(one.rejected_at)[:10]}, "
            f'in {one.plan_id}: "{one.reason}"',
            "warning",
            op_index,
            suggestion="Unless that reason no longer holds, let it go.",
        )
        for one, op_index in first_op.items()
    ]


def _pot_warning(session: Session, request: Request) -> list[Issue]:
    named = request.header.pot_id
    if named is None or fold(named) == session.pot:
        return []
    message = f"The payload names the pot {named!r}, but the plan is for {session.pot!r}."
    return [Issue("pot_mismatch", message, "warning", None, "pot_id", "Choose a pot with --pot.")]


def _free_outdated_key(session: Session, key: str | None) -> None:
    """Mark the open plan with this idempotency key as a conflict, if what it rests on has changed.

    A dead plan gives its key up, so the request then gets a plan for the facts as they are now.
    """
    if key is None:
        return
    store = session.memory
    with store.db.reading():
        held = plan_table.holding_key(store, key, session.now())
    if held is None or held.status not in OPEN or proposers_root(session, held) is None:
        return
    with store.db.writing(store.pot):
        plan = plan_table.find(store, held.id)
        if plan is None or plan.status not in OPEN:
            return
        plan = plan_table.with_work(store, plan)
        found = blockers(session, plan) or [
            evidence_mismatch(ref, change) for ref, change in changed_pins(session, plan).items()
        ]
        if found:
            conflicted(session, plan, found)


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

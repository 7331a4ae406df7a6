"""What an open plan rests on outside the memory, and what would stop its commit."""

from pathlib import Path

from plans.mismatch import Mismatch
from plans.model import Nothing
from plans.overlay import Overlay
from plans.plan import OPEN, Plan
from plans.recheck import Checkout, recheck
from plans.risk import Surroundings
from workbench.session import Session
from workbench.source.evidence import Sources
from workbench.source.review_settings import review_settings
from workbench.store import log, plan_table
from workbench.store.snapshot import INDEX_SEQ, StoreSnapshot
from workbench.workspace import locate


def checkout_of(session: Session, sources: Sources) -> Checkout:
    index = StoreSnapshot(session.index, INDEX_SEQ) if session.index else Nothing()
    return Checkout(Surroundings(review_settings(session).always, index), sources.change)


def proposers_root(session: Session, plan: Plan) -> Path | None:
    """The checkout in which a plan was proposed, if it is this one or another of its worktrees."""
    own = session.workspace
    root = Path(plan.checkout or own.root)
    if root == own.root:
        return root
    is_worktree = own.git_common and root.is_dir() and locate(root).git_common == own.git_common
    return root if is_worktree else None


def sources_of(session: Session, plan: Plan) -> Sources:
    """The files that a plan cites. An agent's worktree may hold code that no other has yet."""
    return Sources(session, proposers_root(session, plan))


def changed_pins(session: Session, plan: Plan) -> dict[str, str]:
    """Say, by ref, how each text that a plan newly pins has changed since it was proposed."""
    assert plan.work is not None
    sources = sources_of(session, plan)
    stored = plan.work.pre.before["assertions"]
    pinned = {
        item["source_ref"]: item
        for edge in plan.work.batch.edge_upserts
        for item in edge.get("evidence", ())
        if "pin" in item and item not in stored.get(edge["id"], {}).get("evidence", ())
    }
    return {ref: change for ref in sorted(pinned) if (change := sources.change(pinned[ref]))}


def blockers(session: Session, plan: Plan) -> list[Mismatch]:
    """What would make an open plan conflict if it were committed now."""
    return mismatches_now(session, plan) if plan.status in OPEN else []


def mismatches_now(session: Session, plan: Plan) -> list[Mismatch]:
    """Compare what an uncommitted plan rests on with the graph and the checkout as they are."""
    plan = plan if plan.work else plan_table.with_work(session.memory, plan)
    version = log.head(session.memory).seq
    state = Overlay(StoreSnapshot(session.memory, version))
    checkout = checkout_of(session, sources_of(session, plan))
    return recheck(plan, state, version, session.now(), checkout).mismatches

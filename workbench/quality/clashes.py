"""Clashes: where clones that had not seen each other's commits disagree, and what lost."""

from collections.abc import Collection, Iterator

from plans.merging.clash import Clash
from plans.merging.commit import Commit
from plans.text import clip
from plans.times import format_time
from workbench.quality.finding import Finding, Side
from workbench.store import log, plan_table
from workbench.store.merging import open_clashes
from workbench.store.snapshot import StoreSnapshot
from workbench.store.store import Store

_SUMMARY_WIDTH = 200  # of what one side says


def clash_findings(
    snapshot: StoreSnapshot, only: Collection[str] | None = None
) -> Iterator[Finding]:
    for clash in open_clashes(snapshot, only).values():
        sides = [_side(snapshot.store, clash, commit) for commit in clash.sides]
        things = " and ".join(dict.fromkeys(loss.thing for loss in clash.losses))
        keys = [entity.key for entity, _ in clash.fields]
        keys += [key for row in clash.claims for key in row.fact.ends]
        yield Finding(
            kind="conflicting-claim",
            identity=(),
            severity="warning",
            summary=f"Clones disagree on {things}. {' '.join(map(_sentence, sides))}",
            action="Propose the payload of the side that is right. That settles it in every clone.",
            entity_keys=list(dict.fromkeys(keys)),
            claims=clash.claims,
            ops=sides[0].ops,
            classification="clash",
            sides=sides,
            disputed=things,
            given_id=clash.id,
        )


def _side(store: Store, clash: Clash, commit: Commit) -> Side:
    lost = [loss.lost for loss in clash.losses if loss.loser == commit]
    kept = [loss.kept for loss in clash.losses if loss.winner == commit]
    plan = plan_table.find(store, log.by_seq(store, commit.seq).plan_id)
    approval = plan.approval if plan and commit.is_reviewed else None
    return Side(
        mutation_id=commit.id,
        holds=not lost,
        says="; ".join(dict.fromkeys(lost or kept)),
        proposer=plan.proposer if plan else "",
        approved_by=approval["approved_by"] if approval else None,
        at=commit.at,
        ops=[{"op": "settle_clash", "clash": f"finding:{clash.id}", "keep": commit.id}],
    )


def _sentence(side: Side) -> str:
    approval = f", approved by {side.approved_by}" if side.approved_by else ""
    who = f"{side.proposer}{approval}, {format_time(side.at)}"
    return f"{'Kept' if side.holds else 'Lost'}: {clip(side.says, _SUMMARY_WIDTH)} ({who})."

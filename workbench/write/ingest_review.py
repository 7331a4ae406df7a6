"""The plans that an ingest leaves for a person. None is proposed twice."""

import os
from collections.abc import Collection, Iterator

from plans.batch import MAX_INVALIDATIONS
from plans.model import Assertion, Json, digest, to_json
from plans.plan import INGEST, OPEN, Plan
from workbench.quality.finding import fact_op
from workbench.read.graph import Graph
from workbench.read.plan_checks import blockers
from workbench.results.bulk import ReviewPlan
from workbench.session import Session
from workbench.store import plan_table
from workbench.write.commit import raise_if_dead
from workbench.write.extraction import SOURCE
from workbench.write.propose import propose
from workbench.write.review import reject

ENDINGS, RESTATEMENTS = "endings", "restatements"
_DROPPED = "A newer extraction no longer states it"


def was_dropped(row: Assertion) -> bool:
    return (row.reason or "").startswith(_DROPPED)


class Review:
    """Used inside one transaction, so that two ingests cannot both propose a plan."""

    def __init__(self, session: Session, dry_run: bool) -> None:
        self.session, self.dry_run, self.now = session, dry_run, session.now()
        self.graph = Graph.of_memory(session)
        self.plans: list[ReviewPlan] = []
        self.to_end = 0
        self.waits = False

    def endings(self, gone: list[Assertion], sources: Collection[str]) -> None:
        wanted = {row.id: row for row in gone}
        for plan in self._earlier(f"{ENDINGS}:"):
            assert plan.work is not None
            rows = [Assertion(**image) for image in plan.work.pre.before["assertions"].values()]
            ours = [row for row in rows if row.source in sources]
            if not ours:
                continue
            if plan.status not in OPEN:
                # A rejection stands until an extraction states the claim and drops it once more.
                ours = [
                    row
                    for row in ours
                    if row.id in wanted and wanted[row.id].observed_at == row.observed_at
                ]
            elif blockers(self.session, plan) or any(row.id not in wanted for row in ours):
                self._withdraw(plan)
                others = [row for row in rows if row.source not in sources]
                wanted |= {row.id: row for row in self._still_live(others)}
                continue
            for row in ours:
                del wanted[row.id]
            if ours:
                self.to_end += len(ours) if plan.status in OPEN else 0
                self._list(plan, ENDINGS, len(ours), is_new=False)
        rows = sorted(wanted.values(), key=lambda row: (row.fact, row.id))
        self.to_end += len(rows)
        for at in range(0, len(rows), MAX_INVALIDATIONS):
            part = rows[at : at + MAX_INVALIDATIONS]
            ids = {row.id for row in part}
            ops = {to_json(op): op for op in (self._ending(row, ids) for row in part)}
            self._propose(f"{ENDINGS}:", list(ops.values()), len(part))

    def _ending(self, row: Assertion, ending: set[str]) -> Json:
        fact = self.graph.fact_of(row) or row.fact
        if all(one.id in ending for one in self.graph.assertions(fact) if one.live(self.now)):
            return fact_op("end_relation_validity", fact, reason=f"{_DROPPED}.")
        # That op would end what other sources say of the fact too. This one closes only this claim.
        fields = {"evidence": [row.source], "valid_until": self.now, "description": row.description}
        return fact_op("assert_claim", fact, reason=f"{_DROPPED}.", **fields)

    def _still_live(self, rows: list[Assertion]) -> Iterator[Assertion]:
        for row in rows:
            found = self.graph.assertions(row.fact)
            yield from (one for one in found if one.id == row.id and one.live(self.now))

    def _withdraw(self, plan: Plan) -> None:
        if not self.dry_run:
            reject(self.session, plan.id, INGEST, "The graph or the extraction has changed since.")
        verb = "would be" if self.dry_run else "was"
        self.session.warnings.append(f"{plan.id} was out of date, and {verb} withdrawn.")

    def restatements(self, ops: list[Json]) -> None:
        for at in range(0, len(ops), MAX_INVALIDATIONS):
            part = ops[at : at + MAX_INVALIDATIONS]
            timeless = [op | {"valid_from": None} for op in part]
            name = f"{RESTATEMENTS}:{digest(to_json(timeless), 24)}:"
            claims = sum("predicate" in op for op in part)
            earlier = (plan for plan in self._earlier(name) if not blockers(self.session, plan))
            if plan := next(earlier, None):
                self._list(plan, RESTATEMENTS, claims, is_new=False)
            else:
                self._propose(name, part, claims)

    def _earlier(self, name: str) -> list[Plan]:
        """The plans of this name that are open, and then those that a person rejected."""
        store = self.session.memory
        plans = [plan.at(self.now) for plan in plan_table.uncommitted(store, SOURCE + name)]
        rejected = [
            plan for plan in plans if plan.rejection and plan.rejection["rejected_by"] != INGEST
        ]
        waiting = [plan for plan in plans if plan.status in OPEN]
        return [plan_table.with_work(store, plan) for plan in waiting + rejected]

    def _propose(self, name: str, ops: list[Json], claims: int) -> None:
        self.waits = True
        if not self.dry_run:
            payload = {"operations": ops, "idempotency_key": SOURCE + name + os.urandom(6).hex()}
            plan = raise_if_dead(self.session, propose(self.session, payload, None))
            self._list(plan, name.partition(":")[0], claims, is_new=True)

    def _list(self, plan: Plan, purpose: str, claims: int, is_new: bool) -> None:
        self.waits |= plan.status in OPEN
        self.plans.append(
            ReviewPlan(
                plan_id=plan.id, purpose=purpose, status=plan.status, claims=claims, is_new=is_new
            )
        )

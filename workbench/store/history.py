"""Plans, and the versions of entities and claims, in the order of time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from plans.model import Assertion, Entity, to_json
from plans.plan import Plan
from plans.times import FOREVER
from workbench.store import log, plan_table
from workbench.store.query import Query, layout, marks
from workbench.store.schema import OPEN
from workbench.store.store import Store

_PLAN_TIME = (
    "COALESCE((SELECT at FROM log WHERE pot = plans.pot AND plan_id = plans.id), created_at)"
)


class Commit(NamedTuple):
    occurred_at: str
    mutation_id: str
    plan_id: str
    actor: str


class Version(NamedTuple):
    """An entity or a claim as one commit wrote it."""

    row: Entity | Assertion
    commit: Commit
    is_replaced: bool


class DatedPlan(NamedTuple):
    plan: Plan
    at: str  # when it was committed, or else proposed


class Timeline:
    """The plans and versions that concern some entity keys, a claim or a subgraph, or else all."""

    def __init__(
        self, store: Store, keys: Sequence[str], claim_key: str | None, subgraph: str | None
    ) -> None:
        self._store = store
        # With a narrow filter, sorting its few rows beats walking the whole pot in order.
        self._order = "+num DESC" if keys or claim_key else "known_from DESC, num DESC"
        self.plans = Query(store, "plans")
        self._entities = Query(store, "entities").one_of("key", keys)
        self._claims = Query(store, "claims").equal(claim_key=claim_key, subgraph=subgraph)
        if keys:
            having = "SELECT num FROM claims WHERE pot = ? AND {} IN ({})"
            either = " UNION ".join(
                having.format(end, marks(keys)) for end in ("subject", "object")
            )
            self._claims = self._claims.where(f"num IN ({either})", *[store.pot, *keys] * 2)
        names = [[name] for name in (claim_key, subgraph) if name]
        if names:
            self._entities = self._entities.where("1 = 0")
        if keys:
            names.append(list(keys))
        if names:
            self._keep_plans_naming(names)

    def _keep_plans_naming(self, groups: list[list[str]]) -> None:
        # An open plan has no rows yet, so its work is searched for one name of each group.
        waiting = Query(self._store, "plans")
        for group in groups:
            waiting = waiting.containing("work", *map(to_json, group))
        commits = f"{self._claims.sql('known_from')} UNION {self._entities.sql('known_from')}"
        committed = f"SELECT plan_id FROM log WHERE pot = ? AND seq IN ({commits})"
        pot, parts = self._store.pot, (self._claims, self._entities, waiting)
        values = (value for query in parts for value in (pot, *query.values))
        condition = f"(id IN ({committed}) OR ({waiting.condition}))"
        self.plans = self.plans.where(condition, pot, *values)

    def keep_plan(self, plan_id: str) -> None:
        seq = (log.by_plan(self._store, plan_id) or log.Entry()).seq
        self.plans = self.plans.equal(id=plan_id)
        self._keep_versions("known_from = ?", seq)

    def keep_period(self, since: str, until: str) -> None:
        for sign, moment in ((">=", since), ("<=", until)):
            if moment not in ("", FOREVER):
                self.plans = self.plans.where(f"{_PLAN_TIME} {sign} ?", moment)
                commits = f"SELECT seq FROM log WHERE pot = ? AND at {sign} ?"
                self._keep_versions(f"+known_from IN ({commits})", self._store.pot, moment)

    def _keep_versions(self, condition: str, *values: object) -> None:
        self._entities = self._entities.where(condition, *values)
        self._claims = self._claims.where(condition, *values)

    def page(self, start: int, end: int) -> tuple[list[Version | DatedPlan], int]:
        """Return a part of the timeline, newest first, and the length of the whole."""
        total = self.plans.count() + self._entities.count() + self._claims.count()
        most = min(end, total)  # an offset may be beyond SQL's integers
        plans = self.plans.fetch(f"{_PLAN_TIME} AS at, {plan_table.COLUMNS}", most, "at DESC")
        found: list[tuple[str, Any, list[Any]]] = [(at, Plan, row) for at, *row in plans]
        for shape, query in ((Entity, self._entities), (Assertion, self._claims)):
            sql = (
                f"SELECT l.at, l.id, l.plan_id, p.proposer, t.known_to, t.{', t.'.join(shape._fields)}"
                f" FROM ({query.sql('*')} ORDER BY {self._order} LIMIT {most:d}) t"
                " JOIN log l ON l.pot = t.pot AND l.seq = t.known_from"
                " JOIN plans p ON p.pot = l.pot AND p.id = l.plan_id ORDER BY t.num DESC"
            )
            found += [(at, shape, row) for at, *row in self._store.rows(sql, *query.values)]
        # The sort is stable: at one time the plan comes first, then its entities, then its claims.
        found.sort(key=lambda item: item[0], reverse=True)
        return [_decode(*item) for item in found[start:end]], total


def _decode(at: str, shape: Any, row: list[Any]) -> Version | DatedPlan:
    if shape is Plan:
        return DatedPlan(plan_table.plan_of(row), at)
    mutation_id, plan_id, proposer, known_to, *columns = row
    _, make = layout(shape)
    return Version(make(columns), Commit(at, mutation_id, plan_id, proposer), known_to != OPEN)

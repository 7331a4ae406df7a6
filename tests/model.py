"""A small in-memory graph that says what the store should hold, and random ops to try on both.

Times are numbers: 1 to 5 are months of 2025, and commit n happens at 100 + n.
"""

import copy
from dataclasses import dataclass, field

from hypothesis import strategies as st

from workbench import GraphError

import helpers

FOREVER = 10**9
SERVICES = ["service:a", "service:b", "service:c"]
TEAMS = ["team:red", "team:blue"]
OWNER = "OWNED_BY"


def date(month):
    return month and f"2025-0{month}-01"


class Refused(Exception):
    pass


@dataclass
class Row:
    fact: tuple
    start: int
    end: int = FOREVER


@dataclass
class Model:
    rows: list = field(default_factory=list)
    merges: dict = field(default_factory=dict)  # loser -> winner, time
    names: dict = field(default_factory=dict)

    def lead(self, key, at=FOREVER):
        while key in self.merges and self.merges[key][1] <= at:
            key = self.merges[key][0]
        return key

    def now_of(self, fact, at=FOREVER):
        return self.lead(fact[0], at), fact[1], self.lead(fact[2], at), fact[3]

    def live(self, at):
        facts = {self.now_of(row.fact, at) for row in self.rows if row.start <= at < row.end}
        return {fact for fact in facts if fact[0] != fact[2]}

    def after(self, step, now):
        model = copy.deepcopy(self)
        getattr(model, step[0])(now, *step[1:])
        return model

    def state(self, now, fact, month):
        fact, start, end = self.now_of(fact), month or now, FOREVER
        if fact[0] == fact[2]:
            raise Refused
        if fact[1] == OWNER:
            slot = [
                row
                for row in self.rows
                if self.now_of(row.fact)[:2] == fact[:2] and row.fact[3] == fact[3]
            ]
            rivals = [
                row for row in slot if row.fact[2] != fact[2] and row.end > max(start, row.start)
            ]
            end = min([row.start for row in rivals if row.start > start], default=FOREVER)
            for row in rivals:
                if row.start <= start:
                    row.end = start
        self.rows.append(Row(fact, start, end))

    def _reached(self, fact, rows, now):
        fact = self.now_of(fact)
        rows = [row for row in rows if self.now_of(row.fact)[:3] == fact[:3]]
        live_in = {row.fact[3] for row in rows if row.end > now}
        rows = [row for row in rows if row.fact[3] == fact[3]]
        if not rows or (fact[3] is None and live_in and None not in live_in):
            raise Refused
        return rows

    def end(self, now, fact, month):
        at = month or now
        rows = self._reached(fact, [row for row in self.rows if row.end > max(at, row.start)], now)
        if at < min(row.start for row in rows):
            raise Refused
        for row in rows:
            row.end = max(at, row.start)

    def retract(self, now, fact):
        gone = self._reached(fact, self.rows, now)
        self.rows = [row for row in self.rows if row not in gone]

    def supersede(self, now, fact, target):
        if self.lead(target) == self.lead(fact[2]):
            raise Refused
        self.end(now, fact, None)
        self.state(now, (*fact[:2], target, fact[3]), None)

    def merge(self, now, loser, winner):
        loser, winner = self.lead(loser), self.lead(winner)
        if loser == winner:
            raise Refused
        standing = {fact[3]: fact[2] for fact in self.live(now) if fact[:2] == (winner, OWNER)}
        for row in self.rows:
            subject, predicate, team, environment = self.now_of(row.fact)
            if (subject, predicate) == (loser, OWNER) and standing.get(environment, team) != team:
                row.end = min(row.end, now)
        self.merges[loser] = winner, now

    def rename(self, now, key, name):
        self.names[self.lead(key)] = name


def op_of(step):
    kind, first, *rest = step
    if kind == "merge":
        return helpers.merge(first, *rest)
    if kind == "rename":
        return helpers.patch(first, name=rest[0])
    triple, fields = first[:3], {"environment": first[3]}
    if kind == "state":
        # The source follows the start, so that stating a claim again never moves its window.
        return helpers.strong(
            *triple, valid_from=date(rest[0]), evidence=f"month:{rest[0]}", **fields
        )
    if kind == "end":
        return helpers.end(*triple, valid_until=date(rest[0]), **fields)
    if kind == "supersede":
        return helpers.supersede(*triple, rest[0], truth="user_decision", **fields)
    return helpers.retract(*triple, **fields)


@st.composite
def steps(draw, model):
    service = st.sampled_from(SERVICES)
    month = st.sampled_from([None, None, 1, 2, 3, 4, 5])
    environment = st.sampled_from([None, None, None, "prod"])
    facts = st.tuples(service, st.just(helpers.NEEDS), service, environment) | st.tuples(
        service, st.just(OWNER), st.sampled_from(TEAMS), environment
    )
    kind = draw(
        st.sampled_from(["state"] * 6 + ["end", "retract", "supersede"] * 2 + ["merge", "rename"])
    )
    if kind == "merge":
        return kind, draw(service), draw(service)
    if kind == "rename":
        return kind, draw(service), draw(st.text("xyz", min_size=8, max_size=8))
    if model.rows and kind != "state":
        facts = st.sampled_from([row.fact for row in model.rows])
    fact = draw(facts)
    if kind == "supersede":
        return kind, fact, draw(st.sampled_from(TEAMS if fact[1] == OWNER else SERVICES))
    return (kind, fact) if kind == "retract" else (kind, fact, draw(month))


def live_facts(bench, **when):
    return {
        (one.from_key, one.predicate, one.to_key, one.environment)
        for key in SERVICES
        for one in bench.neighborhood(key, depth=1, limit=1000, **when).relations
    }


def seed(bench):
    return helpers.apply(bench, *map(helpers.upsert, SERVICES + TEAMS))


def random_plan(bench, data):
    """A plan of a few ops of any kind, or None if they are refused."""
    live = (
        [Row(fact, 0) for fact in sorted(live_facts(bench), key=str)]
        if data.draw(st.booleans())
        else []
    )
    service = st.sampled_from([*SERVICES, "service:New"])
    others = st.one_of(
        st.builds(
            helpers.upsert,
            service,
            properties=st.dictionaries(st.sampled_from("ab"), st.integers(0, 2)),
        ),
        st.builds(helpers.link, service, target=service, confidence=st.sampled_from([None, 0.2])),
        st.builds(helpers.link, service, st.just(OWNER), st.sampled_from(TEAMS)),
        st.just(helpers.upsert("decision:d", state="proposed")),
        st.just(helpers.transition("decision:d", "proposed", "accepted")),
        st.just({"op": "append_event", "verb": "ran", "targets": SERVICES[:1]}),
        st.just({"op": "retract_claim", "subject": "service:new", "reason": "Made up."}),
    )
    one = steps(Model(live)).map(op_of)
    ops = data.draw(st.lists(st.one_of(one, one, one, others), min_size=1, max_size=3))
    while ops:
        try:
            return bench.propose(ops)
        except GraphError:
            ops.pop()
    return None


def random_commits(bench, data, tries):
    plans = (random_plan(bench, data) for _ in range(tries))
    return [helpers.commit(bench, plan) for plan in plans if plan]

"""Clones that hold the same commits hold the same memory, however those came."""

import os
import random
from contextlib import suppress

import pytest
from clones import clashes, clones, exported, imported, in_format_1, rows, swap

from plans.merging.view import View
from plans.model import Assertion, Entity, differing
from workbench import GraphError, Workbench, session
from workbench.session import open_session
from workbench.store import log
from workbench.store.merging import stored_history
from workbench.store.snapshot import StoreSnapshot

from helpers import (
    BOTH_STORES,
    NEEDS,
    apply,
    commit,
    end,
    link,
    merge,
    on_postgres,
    patch,
    retract,
    strong,
    supersede,
    upsert,
)

pytestmark = BOTH_STORES
SERVICES = [f"service:s{number}" for number in range(4)]
RULE = "decision:d"
DAY = 86400
CLOCK_ERRORS = [0, 0, 0, -1, 1, -90, 90, -3 * DAY, 3 * DAY, -900 * DAY, 900 * DAY]  # in seconds
SEEDS = range(int(os.environ.get("TEST_EXAMPLES", "6")))


def random_op(rng):
    one, other, third = rng.sample(SERVICES, 3)
    number, month = rng.randrange(3), rng.choice([None, None, "2025-01-01", "2025-03-01"])
    team = f"team:t{number}"
    weighted = [
        (2, link(one, NEEDS, other)),
        (2, link(one, NEEDS, other, evidence=f"ticket:{number}", valid_from=month)),
        (1, link(one, NEEDS, other, confidence=0.5 + number / 10)),
        (1, link(one, NEEDS, other, truth="user_decision")),
        (2, retract(one, NEEDS, other)),
        (2, end(one, NEEDS, other)),
        (1, supersede(one, NEEDS, other, third)),
        (2, upsert(one, summary=f"Text {number}.", properties={f"p{number}": rng.randrange(2)})),
        (1, upsert(f"service:S{number}x")),
        (1, patch(one, name=f"Name {number}")),
        (3, strong(one, "OWNED_BY", team, valid_from=month)),
        (1, retract(one, "OWNED_BY", team)),
        (0.5, retract(team, None, None)),
        (0.5, retract(one, None, None)),
        (1, merge(one, other)),
        (1, upsert(RULE, summary=f"Rule {number}.", properties={f"p{number}": 1})),
        (1, link(RULE, "DECIDED", one)),
        (0.5, link(RULE, "DECIDED", one, truth="user_decision")),
    ]
    weights, ops = zip(*weighted, strict=True)
    return rng.choices(ops, weights)[0]


def take_a_step(rng, bench):
    with suppress(GraphError):
        chance = rng.random()
        if chance < 0.15 and (open_clashes := clashes(bench)):
            payload = rng.choice(rng.choice(open_clashes).sides).payload
            plan = bench.propose(payload)
        elif chance < 0.25 and (done := bench.plans(status="committed", limit=4).plans):
            plan = bench.revert(bench.plan(rng.choice(done).plan_id).mutation_id)
        else:
            plan = bench.propose([random_op(rng) for _ in range(rng.choice([1, 1, 2]))])
        commit(bench, plan)


def assert_tables_follow_the_rules(bench):
    """The tables were kept one commit at a time. Here every row is worked out from all at once."""
    with open_session(bench._caller) as opened:
        store = opened.memory
        view, stored = View(stored_history(store)), StoreSnapshot(store, log.head(store).seq)
        for entity in stored.entity_rows.rows(Entity):
            assert differing(entity, view.state.entity(entity.key)) is None, entity
        for row in stored.claim_rows.rows(Assertion):
            found = view.state.assertion(row.id, row.subject, row.predicate, row.object)
            assert differing(row, found) is None, row


def assert_all_agree(rng, team):
    assert not any(result.held for result in swap(*team))
    lines = exported(team[0]).splitlines(keepends=True)
    rng.shuffle(lines)
    fresh = Workbench(team[0].root, pot="fresh")
    assert imported(fresh, b"".join(lines)).imported == len(lines)
    for bench in (*team[1:], fresh):
        assert rows(bench) == rows(team[0])
        assert clashes(bench) == clashes(team[0])
    for bench in (team[0], fresh):
        assert bench.check().problems == []
    assert_tables_follow_the_rules(fresh)
    before = rows(team[1])
    assert team[1].repair().ok and rows(team[1]) == before


def work_apart(rng, team, steps):
    for _ in range(steps):
        take_a_step(rng, rng.choice(team))
        if rng.random() < 0.2:
            giver, taker = rng.sample(team, 2)
            assert not imported(taker, exported(giver)).held


def mesh():
    return [link(one, NEEDS, other) for one in SERVICES for other in SERVICES if one < other]


@pytest.mark.parametrize("seed", SEEDS)
def test_three_clones_converge_and_can_settle_every_clash(bench, seed):
    if on_postgres(bench) and seed % 3:
        pytest.skip("a third of the seeds is enough on a server")
    rng, team = random.Random(seed), clones(bench, 3)
    apply(team[0], *mesh())
    swap(*team[: rng.choice([2, 3])])
    work_apart(rng, team, 36)
    assert_all_agree(rng, team)
    for _ in range(len(clashes(team[0]))):
        if left := clashes(team[0]):
            commit(team[0], team[0].propose(rng.choice(left[0].sides).payload))
    swap(*team)
    assert [clashes(one) for one in team] == [[]] * 3
    assert_tables_follow_the_rules(team[2])


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_clones_converge_that_each_began_with_commits_of_format_1(bench, seed):
    if on_postgres(bench) and seed % 3:
        pytest.skip("a third of the seeds is enough on a server")
    rng, team = random.Random(seed), clones(bench, 3)
    earlier = [Workbench(bench.root, pot=f"earlier-{number}") for number in range(3)]
    apply(earlier[0], *mesh())
    swap(*earlier)
    for _ in range(15):
        take_a_step(rng, rng.choice(earlier))
    for old, new in zip(earlier, team, strict=True):
        assert not imported(new, in_format_1(exported(old))).held
    work_apart(rng, team, 15)
    assert_all_agree(rng, team)


def take_in_groups(rng, bench, lines):
    """Import lines in a random order, a few at a time. One that precedes its parent comes again."""
    left, held = rng.sample(lines, len(lines)), []
    while left:
        size = rng.randint(1, len(left))
        group, left = held + left[:size], left[size:]
        held = [group[one.line - 1] for one in imported(bench, b"".join(group)).held]
    assert not held


@pytest.mark.parametrize("seed", SEEDS)
def test_any_order_grouping_and_clocks_give_one_memory(bench, seed, monkeypatch):
    """A history is short, so that a long run can try thousands. A server keeps its own clock."""
    if on_postgres(bench) and seed % 3:
        pytest.skip("a third of the seeds is enough on a server")
    rng, team, start = random.Random(seed), clones(bench, 3), session.clock()

    def set_clock(seconds):
        monkeypatch.setattr(session, "clock", lambda: session.shift(start, seconds))

    apply(team[0], *mesh())
    for other in team[1:]:
        imported(other, exported(team[0]))
    for step in range(10):
        set_clock(step // 2 + rng.choice(CLOCK_ERRORS))
        work_apart(rng, team, 1)
    set_clock(10)
    lines = sorted({line for one in team for line in exported(one).splitlines(keepends=True)})
    writer, fresh = rng.choice(team), Workbench(bench.root, pot="fresh")
    for taker in (writer, fresh):
        take_in_groups(rng, taker, lines)
    assert rows(writer) == rows(fresh)
    assert clashes(writer) == clashes(fresh)
    assert_tables_follow_the_rules(fresh)

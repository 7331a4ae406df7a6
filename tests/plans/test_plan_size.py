"""Plans that are large in one way: they give the right result, and their queries do not multiply."""

import itertools
import random

import pytest

from plans import batch, snapshot_cache
from plans.model import Assertion, Entity, Nothing, digest
from plans.overlay import Overlay
from workbench.quality.conflicts import _overlapping
from workbench.source.pins import format_1
from workbench.source.pins.base import mark
from workbench.source.pins.file import CitedFile
from workbench.store.store import Store

from helpers import BOTH_STORES, NEEDS, SHOP, apply, commit, end, link, merge, objects, refused


@pytest.fixture
def queries(monkeypatch):
    """The statements that read claims, as they are run."""
    asked, rows = [], Store.rows

    def counted(store, sql, *values):
        if "FROM claims" in sql:
            asked.append(sql)
        return rows(store, sql, *values)

    monkeypatch.setattr(Store, "rows", counted)
    return asked


def services(count, stem="s"):
    return [f"service:{stem}{n}" for n in range(count)]


@BOTH_STORES
def test_an_entity_with_more_facts_than_the_cap_is_retracted_and_brought_back(bench, monkeypatch):
    monkeypatch.setattr(batch, "MAX_INVALIDATIONS", 20)
    apply(bench, *(link(key, NEEDS, SHOP) for key in services(50)))
    done = apply(bench, {"op": "retract_claim", "subject": SHOP, "reason": "Never there."})
    assert done.diff.claims_retracted == 50
    assert objects(bench, "service:s49") == set()
    commit(bench, bench.revert(done.mutation_id))
    assert objects(bench, "service:s49") == {SHOP}


@BOTH_STORES
def test_the_names_of_a_merged_hub_cost_no_query_for_each_claim(bench, each_store, queries):
    names, used = services(20, "old"), services(100)
    apply(bench, *(link(name, NEEDS, used[n]) for n, name in enumerate([*names, SHOP])))
    apply(bench, *(link("service:other", NEEDS, key) for key in used))
    apply(bench, *(merge(name, SHOP) for name in names))
    queries.clear()
    plan = bench.propose([link(SHOP, NEEDS, key) for key in used])
    bench.commit(plan.plan_id)
    assert len(queries) <= (4 * len(used) if each_store == "sqlite" else 20)
    actions = [change.action for change in plan.changes]
    assert (actions.count("restate"), actions.count("add")) == (21, 79)
    assert objects(bench) == set(used)


@BOTH_STORES
def test_a_fact_with_many_sources_is_read_once_a_step(bench, queries):
    def cited(numbers):
        return [link(evidence=f"ticket:{n}") for n in numbers]

    apply(bench, *cited(range(100)))
    queries.clear()
    done = apply(bench, *cited(range(50, 150)))
    assert len(queries) < 20
    actions = [change.action for change in done.changes]
    assert (actions.count("restate"), actions.count("add")) == (50, 50)
    assert apply(bench, end()).diff.claims_retracted == 150
    assert bench.propose(cited(range(150))).risk == "medium"


def test_an_overlay_agrees_with_a_plain_search_through_merges_and_changes(monkeypatch):
    monkeypatch.setattr(snapshot_cache, "MOST_KEPT", 20)
    rng, keys, rows = random.Random(1), services(12), {}
    base = Overlay(Nothing())
    for key in keys:
        base.put_entity(Entity(key, "Service"))
    state = base
    for step in range(400):
        if step == 100:
            state = Overlay(base)
        if rng.random() < 0.1:
            loser = rng.randrange(2, len(keys))
            winner = rng.choice([None, *keys[loser % 2 : loser : 2]])
            state.put_entity(Entity(keys[loser], "Service", merged_into=winner))
        new = Assertion(str(rng.randrange(200)), "", rng.choice(keys), NEEDS, rng.choice(keys))
        row = rows[new.id] = rows.get(new.id, new)._replace(description=str(step))
        state.put_assertion(row)
        for subject, target in itertools.product(keys[:3], repeat=2):
            own = [row for row in rows.values() if subject in state.chain(row.subject)]
            wanted = [row for row in own if target in state.chain(row.object)]
            assert sorted(state.claims_of((subject, NEEDS, target, ""))) == sorted(wanted)
            others = [row for row in own if state.canonical(row.object) != target]
            assert sorted(state.other_values(subject, NEEDS, target)) == sorted(others)


def test_overlapping_facts_are_those_that_a_comparison_of_all_pairs_finds():
    rng = random.Random(1)
    for _ in range(500):
        sides = {}
        for _ in range(rng.randrange(1, 7)):
            start, until = sorted(rng.sample("012345678", 2))
            row = Assertion("", "", SHOP, "OWNED_BY", rng.choice("abcd"), "", start, until)
            sides.setdefault(row.fact, []).append(row)
        pairs = itertools.permutations(itertools.chain(*sides.values()), 2)
        assert _overlapping(sides) == {
            one.fact
            for one, other in pairs
            if one.fact != other.fact and one.overlaps(other.valid_from, other.end)
        }


def test_line_pins_in_one_file_go_over_its_lines_once(tmp_path, monkeypatch):
    lines = [text for n in range(100) for text in ("}", f"line {n % 50}")]
    pins = [
        {
            "hash": digest("\n".join(lines[n : n + 2]), 16),
            "first": mark("}"),
            "lines": 2,
            "copies": 2,
        }
        for n in range(0, 200, 2)
    ]
    hashed, plain = [], format_1._hash
    monkeypatch.setattr(format_1, "_hash", lambda lines: hashed.append(lines) or plain(lines))
    file = CitedFile("a.txt", "\n".join(["new", *lines[:-1], "edited"]).encode())
    found = [file.find_format_1(pin, f"L{2 * n + 1}-L{2 * n + 2}") for n, pin in enumerate(pins)]
    assert len(hashed) == 100 and [found[n].first for n in (0, 1, 50)] == [2, 4, 102]
    assert found[99].status == "missing"


@pytest.mark.parametrize("lenient", [False, True])
@pytest.mark.parametrize(
    ("field", "each", "events"),
    [
        ("targets", 20_001, 1),
        ("mentions", 20_001, 1),
        ("targets", 7000, 3),
    ],
)
def test_too_long_lists_are_refused_before_their_items_are_read(
    bench, field, each, events, lenient
):
    op = {"op": "append_event", "verb": "deployed", field: [{"key": "no key"}] * each}
    error = refused(lambda: commit(bench, bench.propose([op] * events, lenient=lenient)))
    assert [issue.code for issue in error.detail.issues] == ["limit_exceeded"]

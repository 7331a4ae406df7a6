"""The counts of `status`, against a scan of the tables."""

import random

from plans.times import format_time
from workbench import GraphError, Workbench
from workbench import session as session_module
from workbench.store.schema import OPEN

from helpers import (
    BOTH_STORES,
    CACHE,
    NEEDS,
    QUEUE,
    SHOP,
    apply,
    commit,
    end,
    link,
    merge,
    retract,
    sql,
    upsert,
)

YEARS = [f"{year}-01-01T00:00:00.000000Z" for year in (2020, 2021, 2090, 2091, 2092, 2093)]


def scanned(bench, at):
    current = f"pot = '{bench.pot}' AND known_to = {OPEN}"
    [(claims, predicates)] = sql(
        bench,
        f"SELECT COUNT(DISTINCT claim_key), COUNT(DISTINCT predicate) FROM claims WHERE {current}"
        " AND status <> 'retracted' AND valid_from <= ? AND (valid_until IS NULL OR valid_until > ?)",
        at,
        at,
    )
    [(entities, invalidated)] = sql(
        bench,
        f"SELECT COUNT(*), (SELECT COUNT(*) FROM claims WHERE {current} AND status <> 'stated')"
        f" FROM entities WHERE {current} AND retracted = 0 AND merged_into IS NULL",
    )
    return {
        "entities": entities,
        "claims": claims,
        "predicates": predicates,
        "invalidated": invalidated,
    }


def assert_counts_hold(bench, monkeypatch):
    seen = set()
    for at in (session_module.clock(), *YEARS[2:]):
        with monkeypatch.context() as patcher:
            patcher.setattr(session_module, "clock", lambda at=at: at)
            counts = bench.status().backend.counts
        del counts["mutations"]
        assert counts == scanned(bench, at)
        seen.add(counts["claims"])
    assert bench.check().ok
    return seen


def write_at_random(bench, rng):
    for _ in range(25):
        predicate, target = rng.choice([(NEEDS, CACHE), (NEEDS, QUEUE), ("USES", "datastore:pg")])
        start, stop = map(format_time, sorted(rng.sample(YEARS, 2)))
        window = rng.choice([{}, {"valid_from": start}, {"valid_from": start, "valid_until": stop}])
        stated = link(SHOP, predicate, target, evidence=[f"ticket:{rng.randrange(2)}"], **window)
        op = rng.choice([stated] * 4 + [make(SHOP, predicate, target) for make in (end, retract)])
        try:
            plan = bench.propose(op)
        except GraphError:  # there was nothing to end or retract
            continue
        commit(bench, plan)


@BOTH_STORES
def test_counts_hold_at_every_time_after_concurrent_commits_and_repair(root, monkeypatch):
    one, other, rng = Workbench(root), Workbench(root, pot="other"), random.Random(1)
    for bench in (one, other):
        write_at_random(bench, rng)
        assert len(assert_counts_hold(bench, monkeypatch)) > 1
    apply(other, upsert(CACHE), upsert(QUEUE))
    apply(other, merge(QUEUE, CACHE))
    other.export_memory(root / "other.ndjson")
    assert one.import_memory(root / "other.ndjson").imported
    assert_counts_hold(one, monkeypatch)
    assert one.repair().ok
    assert_counts_hold(one, monkeypatch)
    assert [pot.name for pot in one.pots().pots] == ["default", "other"]


@BOTH_STORES
def test_a_wrong_count_is_found_and_repaired(bench):
    apply(bench, link())
    sql(bench, "UPDATE counts SET amount = 7 WHERE name = '(entities)'")
    assert bench.check().problems == ["The counts that `status` gives differ from the tables."]
    assert bench.repair().ok and bench.status().backend.counts["entities"] == 2

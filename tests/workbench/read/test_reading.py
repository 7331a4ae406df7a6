"""Both kinds of time, history, and the bounds of a reply."""

import pytest

from workbench import Workbench, session

from helpers import (
    BOTH_STORES,
    CACHE,
    NEEDS,
    QUEUE,
    SHOP,
    apply,
    codes,
    end,
    link,
    objects,
    on_postgres,
    owner,
    patch,
    refused,
    retract,
    upsert,
)  # fmt: skip

pytestmark = BOTH_STORES


def owners(bench, **when):
    return objects(bench, SHOP, "OWNED_BY", **when)


def test_new_facts_leave_unrelated_ones_alone(bench):
    for op in (link(), link(target=QUEUE), link(CACHE, NEEDS, "service:disk")):
        apply(bench, op)
    assert bench.neighborhood(SHOP).total == 3


def test_an_owner_goes_red_blue_red_and_a_backfill_stays_in_the_past(bench):
    first = apply(bench, owner("red", valid_from="2025-01-01"))
    apply(bench, owner("blue", valid_from="2025-06-01T09:00+09:00"))
    apply(bench, owner("red", valid_from="2025-09-01"))
    backfill = apply(bench, owner("green", valid_from="2023-01-01"))
    assert (backfill.risk, codes(backfill)) == ("low", ["backfill"])
    for moment, team in {
        "2024-12-31T23:59:59": "green",
        "2025-01-01": "red",
        "2025-05-31T19:59-04:00": "red",
        "2025-05-31T20:00-04:00": "blue",
        "2025-09-01": "red",
    }.items():
        assert owners(bench, as_of=moment) == {f"team:{team}"}
    assert (owners(bench), owners(bench, as_of="2022-01-01")) == ({"team:red"}, set())
    assert owners(bench, as_of="2025-07-01", known_at=first.mutation_id[:10]) == {"team:red"}
    assert owners(bench, as_of="2024-01-01", known_at=first.applied_at) == set()


def test_ended_was_once_true_and_retracted_never_was(bench):
    apply(bench, link(valid_from="2025-01-01"), link(target=QUEUE, valid_from="2025-01-01"))
    apply(bench, end(), retract(target=QUEUE))
    assert (objects(bench), objects(bench, as_of="2025-02-01")) == (set(), {CACHE})


def test_a_time_that_is_not_named_is_the_moment_of_commit(bench):
    done = apply(bench, link())
    assert bench.show(SHOP).relations[0].valid_from == done.applied_at > done.created_at


def test_a_clock_set_back_hides_nothing(bench, monkeypatch):
    apply(bench, link())
    monkeypatch.setattr(session, "clock", lambda: "2001-01-01T00:00:00.000000Z")
    apply(bench, link(target=QUEUE))
    assert objects(bench) == {CACHE, QUEUE}


def test_one_commit_from_years_ahead_does_not_move_the_present_for_good(bench, monkeypatch):
    if on_postgres(bench):
        pytest.skip("the server's clock dates every commit")
    apply(bench, link(valid_until="2090-01-01"))
    with monkeypatch.context() as wrong:
        wrong.setattr(session, "clock", lambda: "2099-01-01T00:00:00.000000Z")
        apply(bench, link(target="service:mail"))
    apply(bench, link(target=QUEUE))
    assert objects(bench) == {CACHE, QUEUE}
    assert "dated 2099-01-01, ahead of this clock" in bench.show(SHOP).warnings[0]


def test_entities_have_versions_in_time(bench):
    first = apply(bench, upsert(name="Shop"))
    apply(bench, patch(name="Till"))
    then = bench.show(SHOP, known_at=first.mutation_id)
    assert (then.name, then.version, bench.show(SHOP).version) == ("Shop", 1, 2)


def test_history_tells_who_did_what(bench):
    first = apply(bench, link(evidence="ticket:1"), upsert(QUEUE))
    second = apply(bench, retract())
    waiting = bench.propose(patch(name="Till"))
    entries = bench.history(entity=SHOP).entries
    assert [(entry.kind, entry.status) for entry in entries] == [
        ("plan", "review_required"),
        ("plan", "committed"),
        ("claim", "invalidated"),
        ("plan", "committed"),
        ("entity", "current"),
        ("claim", "revised"),
    ]
    assert entries[1].payload["approval"]["approved_by"] == "reviewer"
    assert (entries[2].payload["reason"], entries[2].source_refs) == ("Wrong.", ["ticket:1"])
    for filters, total in (
        ({"mutation": first.mutation_id}, 5),
        ({"plan": waiting.plan_id}, 1),
        ({"claim": first.claim_keys[0]}, 4),
        ({"since": second.applied_at}, 3),
        ({"until": first.applied_at, "entity": QUEUE}, 2),
        ({"subgraph": "debugging"}, 0),
    ):
        assert bench.history(**filters).total == total, filters
    page = bench.history(entity=SHOP, limit=2, offset=2)
    assert (page.entries, page.truncated) == (entries[2:4], True)


def test_unknown_names_are_errors_with_near_matches(bench):
    apply(bench, link())
    for key in ("service:shpo", "shop", "team:shop"):
        assert SHOP in refused(bench.neighborhood, key).detail["near_matches"]
    assert "DEPENDS_ON" in refused(bench.neighborhood, SHOP, predicates=["DEPEND_ON"]).message
    assert "ambiguous" in refused(bench.show, SHOP, as_of="03/04/2026").message
    for filters in (
        {"claim": "claim:0"},
        {"plan": "x"},
        {"mutation": "0" * 32},
        {"entity": "team:x"},
    ):
        assert refused(bench.history, **filters).code == "not_found"


def test_replies_are_bounded(bench):
    apply(bench, *(link(f"service:s{n}", NEEDS, SHOP) for n in range(1200)))
    for limit, listed in ((10, 10), (1_000_000, 1000)):
        found = bench.neighborhood(SHOP, limit=limit)
        assert (len(found.relations), found.total, found.truncated) == (listed, 1200, True)
    assert bench.neighborhood(SHOP, limit=1000, offset=1000).relation_count == 200
    assert "--limit" in refused(bench.neighborhood, SHOP, limit=-1).message


def test_pots_are_apart_but_claim_keys_are_the_same(bench, root):
    other = Workbench(root, pot="Other")
    assert (
        apply(bench, link()).claim_keys == apply(other, link(), link(target=QUEUE)).claim_keys[:1]
    )
    assert (objects(bench), objects(other)) == ({CACHE}, {CACHE, QUEUE})
    assert [(pot.name, pot.active) for pot in other.pots().pots] == [
        ("other", True),
        ("default", False),
    ]

"""Approval, idempotence, conflicts and verification."""

import pytest

from workbench import Workbench, session

from helpers import (
    BOTH_STORES,
    CACHE,
    NEEDS,
    QUEUE,
    SHOP,
    TEXT,
    apply,
    commit,
    end,
    envelope,
    link,
    merge,
    objects,
    owner,
    patch,
    refused,
    retract,
    set_format,
    sql,
    strong,
    supersede,
    transition,
    upsert,
    write,
)  # fmt: skip

pytestmark = BOTH_STORES

DECISION = "decision:outbox"
WHOLE = {"op": "retract_claim", "subject": CACHE, "reason": "Made up."}
ACCEPT = transition(DECISION, "proposed", "accepted")
NEW = "service:new"


def race(bench, first, second):
    apply(bench, strong(), upsert(name="Shop"), upsert(QUEUE), upsert(DECISION, state="proposed"))
    plans = [bench.propose(op) for op in (first, second)]
    commit(bench, plans[0])
    return plans[1]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (link(target=QUEUE), link(target=NEW)),
        (link(target=NEW), link(target=NEW)),
        (strong(confidence=0.9), strong(description=TEXT + " More.")),
        (strong(target=NEW), strong(target=NEW, truth="agent_claim")),
        (upsert(NEW, name="One"), upsert(NEW, name="Other")),
        (patch(name="Till"), patch(summary="Sells.")),
        (upsert(properties={"a": 1}), upsert(properties={"b": 2})),
        (owner("red"), owner("red", evidence="wiki:1")),
        (strong(description=TEXT + " More."), end()),
        (link(environment="prod"), end()),
    ],
)
def test_plans_that_do_not_clash_both_commit(bench, first, second):
    assert commit(bench, race(bench, first, second)).outcome == "applied"


@pytest.mark.parametrize(
    ("first", "second", "found"),
    [
        (patch(name="Till"), patch(name="Store"), 'expected "Shop", found "Till"'),
        (upsert(properties={"a": 1}), upsert(properties={"a": 2}), "expected nothing, found 1"),
        (upsert(summary="x"), patch(name="y") | {"expected_version": 1}, "expected 1, found 2"),
        (retract(), supersede(SHOP, NEEDS, CACHE, QUEUE), "found it retracted"),
        (retract(), strong(), "found it retracted"),
        (end(), link(), "found it ended"),
        (link(), end(), "agent_claim"),
        (owner("red"), owner("blue"), "team:red"),
        (merge(QUEUE, CACHE), link(target=QUEUE), f"a redirect to {CACHE}"),
        (merge(QUEUE, CACHE), merge(CACHE, QUEUE), "a redirect to"),
        (WHOLE, link(QUEUE, NEEDS, CACHE), "found it retracted"),
        (link(QUEUE, NEEDS, CACHE), WHOLE, QUEUE),
        (ACCEPT, ACCEPT | {"reason": "Agreed again."}, 'expected "proposed", found "accepted"'),
        (upsert(NEW, description=TEXT), upsert(NEW, description="tbd"), "description"),
    ],
)
def test_a_real_clash_names_what_was_expected_and_found(bench, first, second, found):
    plan = race(bench, first, second)
    for _ in range(2):
        error = refused(commit, bench, plan)
        assert (error.code, error.detail.status) == ("conflict", "conflict")
        assert found in error.message
    assert bench.status().backend.counts["mutations"] == 2


def test_racing_plans_make_one_claim_and_cannot_weaken_it(bench):
    plans = [bench.propose(op) for op in (strong(), strong(), strong(truth="agent_claim"))]
    commit(bench, plans[0]), commit(bench, plans[1])
    assert len({entry.id for entry in bench.history().entries if entry.kind == "claim"}) == 1
    commit(bench, plans[2])
    assert [(one.truth, one.claim_count) for one in bench.show(SHOP).relations] == [
        ("authoritative_fact", 1)
    ]


def test_committing_again_writes_nothing_and_still_verifies(bench):
    plan = bench.propose(link())
    assert refused(bench.show, SHOP).code == "not_found"
    first = commit(bench, plan)
    apply(bench, retract())
    again = commit(bench, plan)
    assert (again.mutation_id, again.outcome) == (first.mutation_id, "already_committed")
    assert (again.verification.readback_count, objects(bench)) == (1, set())


def test_an_idempotency_key_names_one_content(bench, monkeypatch):
    apply(bench, link())
    payload = {"idempotency_key": "k", "operations": [retract()]}
    expiring = bench.propose(payload, ttl="1m")
    assert bench.propose(payload).plan_id == expiring.plan_id
    monkeypatch.setattr(session, "clock", lambda: expiring.expires_at)
    assert refused(commit, bench, expiring).code == "expired"
    done = commit(bench, bench.propose(payload))
    assert bench.propose(payload).mutation_id == done.mutation_id
    assert (
        refused(bench.propose, payload | {"operations": [link()]}).code == "idempotency_key_reused"
    )


def test_a_window_that_closed_while_the_plan_waited_conflicts(bench, monkeypatch):
    plan = bench.propose(link(valid_until="2100-01-01"), ttl="5200w")
    monkeypatch.setattr(session, "clock", lambda: "2100-01-02T00:00:00.000000Z")
    assert refused(commit, bench, plan).code == "conflict"


def test_a_risky_plan_needs_someone_else(bench, root, monkeypatch):
    apply(bench, link())
    payload = {"created_by": "Agent 7", "operations": [retract()]}
    plan = bench.mutate(payload)
    assert (plan.status, plan.proposer) == ("review_required", "Agent 7")
    for approver, code in (
        (None, "review_required"),
        (" agent  7", "self_approval"),
        (" ", "validation_error"),
    ):
        assert refused(bench.commit, plan.plan_id, approved_by=approver).code == code
    write(root, {".graph/config.toml": "[review]\ninline_approval = false\n"})
    assert refused(commit, bench, plan).code == "review_required"
    assert objects(bench) == {CACHE}
    monkeypatch.setenv("GRAPH_ACTOR", "from-env")
    payload["operations"] = [link(target=QUEUE)]
    assert Workbench(root).propose(payload).proposer == "from-env"
    assert Workbench(root, actor="flag").propose(payload).proposer == "flag"


def test_a_dry_run_stores_nothing(bench):
    assert bench.mutate(link(), dry_run=True).outcome == "dry_run"
    assert not bench.status().backend.exists


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"object":"service:cache"', '"object":"service:ghost"', "no entity"),
        ('"truth":', '"trust":', "fields"),
    ],
)
def test_the_door_checks_a_batch_itself(bench, old, new, complaint):
    plan = bench.propose(link())
    sql(bench, "UPDATE plans SET work = replace(work, ?, ?)", old, new)
    assert complaint in refused(commit, bench, plan).message
    assert bench.status().backend.counts["entities"] == 0


def test_the_door_has_its_own_caps(bench, monkeypatch):
    plan = bench.propose([link(), link(target=QUEUE)])
    monkeypatch.setattr("plans.batch.MAX_EDGES", 1)
    assert "the most is 1" in refused(commit, bench, plan).message


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM claims WHERE object = 'service:queue'",
        "UPDATE claims SET valid_until = NULL",
        "UPDATE entities SET name = 'Wrong' WHERE version = 2",
        "DELETE FROM claims_words",
        "UPDATE log SET body = body || ' '",
    ],
)
def test_verify_notices_what_does_not_read_back(bench, root, damage):
    apply(bench, link())
    done = apply(bench, end(), link(target=QUEUE), patch(name="Till"))
    sql(bench, damage)
    code, reply = envelope(root, "commit", done.plan_id, "--verify")
    assert (code, reply["ok"], reply["result"]["verification"]["status"]) == (3, False, "degraded")


def test_verify_is_partial_when_it_cannot_read(bench, monkeypatch):
    plan = bench.propose(link())

    def break_the_store(caller):
        set_format(bench, 99)
        return session.open_session(caller)

    monkeypatch.setattr("workbench.write.verify.open_session", break_the_store)
    done = bench.commit(plan.plan_id, verify=True)
    assert (done.status, done.verification.status) == ("committed", "partial")


def test_verify_watches_only_new_findings_around_the_plan(bench):
    assert apply(bench, upsert("service:alone")).verification.status == "watch"
    assert apply(bench, owner("red")).verification.status == "ok"
    found = apply(bench, link(SHOP, "OWNED_BY", "team:blue", confidence=0.2)).verification
    assert set(found.quality_regressions) == {"conflicting_claims", "low_confidence"}

"""What each op does, and the risk that it gets."""

import pytest

from helpers import (
    BOTH_STORES,
    CACHE,
    NEEDS,
    QUEUE,
    SHOP,
    TEXT,
    apply,
    codes,
    end,
    link,
    merge,
    objects,
    owner,
    patch,
    refused,
    retract,
    strong,
    supersede,
    transition,
    upsert,
)  # fmt: skip

pytestmark = BOTH_STORES

OLD, DECISION = "service:shop-svc", "decision:outbox"
JAN, MARCH, JUNE = "2025-01-01", "2025-03-01", "2025-06-01"
WHOLE = {"op": "retract_claim", "subject": CACHE, "reason": "Made up."}
EVENT = {"op": "append_event", "verb": "deployed", "occurred_at": JAN, "targets": [SHOP]}


@pytest.mark.parametrize(
    ("stored", "op", "risk"),
    [
        ([], link(), "low"),
        ([], EVENT | {"truth": "user_decision"}, "low"),
        ([], link(truth="user_decision"), "medium"),
        ([strong()], strong(confidence=0.6), "low"),
        ([strong(valid_from=MARCH)], strong(valid_from=JAN), "low"),
        ([strong(valid_from=JAN)], strong(valid_from=MARCH), "medium"),
        ([strong(valid_from=JAN)], strong(valid_until=MARCH), "medium"),
        ([strong()], strong(truth="agent_claim"), "medium"),
        ([link()], link(description="tbd"), "medium"),
        ([link(truth="user_decision")], link(description=TEXT + " Not so."), "medium"),
        ([link()], end(), "medium"),
        ([link()], retract(), "medium"),
        ([link(), retract()], strong(), "medium"),
        ([link(), end()], link(), "medium"),
        ([link(valid_from=JAN), end(valid_until=MARCH)], strong(valid_from=JAN), "medium"),
        ([link(valid_from=JAN), end(valid_until=MARCH)], link(valid_from=JUNE), "low"),
        ([link(), end(valid_until="2999-01-01")], strong(), "medium"),
        ([link(), retract(), link()], link(), "low"),
        ([upsert(summary="Old.")], upsert(summary="New."), "low"),
        ([upsert(description=TEXT)], upsert(description="tbd"), "medium"),
        ([upsert()], patch(name="Shop"), "medium"),
        ([upsert(DECISION)], transition(DECISION, "accepted", "superseded"), "medium"),
        ([link(), WHOLE], upsert(CACHE), "medium"),
        ([link()], WHOLE, "high"),
        ([link()], supersede(SHOP, NEEDS, CACHE, QUEUE), "high"),
        ([upsert(), upsert(OLD)], merge(OLD, SHOP), "high"),
        ([owner("red")], owner("blue"), "high"),
        ([owner("red")], owner("blue", environment="staging"), "low"),
        ([owner("red")], link(SHOP, "OWNED_BY", "team:blue"), "low"),
    ],
)
def test_risk_comes_from_what_happens_to_the_stored_graph(bench, stored, op, risk):
    for earlier in stored:
        apply(bench, earlier)
    plan = apply(bench, op)
    assert (plan.risk, bool(plan.risk_reasons)) == (risk, risk != "low")


@pytest.mark.parametrize(
    ("ops", "risk"),
    [
        ([upsert(), patch(name="Till")], "medium"),
        ([upsert(DECISION), transition(DECISION, "proposed", "accepted")], "medium"),
        ([link(), end()], "medium"),
        ([link(), WHOLE], "high"),
        ([link(), WHOLE, upsert(CACHE)], "high"),
        ([link(), supersede(SHOP, NEEDS, CACHE, QUEUE), retract()], "high"),
        ([link("activity:a", "TOUCHED", SHOP, truth="user_decision")], "medium"),
        ([upsert(), upsert(OLD), merge(OLD, SHOP)], "high"),
    ],
)
def test_what_a_plan_does_to_its_own_work_is_rated_too(bench, ops, risk):
    assert bench.propose(ops).risk == risk


@pytest.mark.parametrize(
    ("ops", "code"),
    [
        ([retract(target=QUEUE)], "claim_not_found"),
        ([end(), end()], "claim_not_found"),
        ([end(valid_until="2020-01-01")], "bad_window"),
        ([link(target=QUEUE, valid_until=JAN)], "bad_window"),
        ([link(target=SHOP)], "self_link"),
        ([link(target="team:red")], "invalid_endpoints"),
        ([owner("red"), link(SHOP, "OWNED_BY", "team:blue")], "singleton_conflict"),
        ([link(truth="source_observation")], "missing_evidence"),
        ([link(subgraph="nowhere")], "unknown_subgraph"),
        ([retract() | {"reason": " "}], "missing_reason"),
        ([retract(predicate=None)], "missing_predicate"),
        ([patch("service:shpo", name="x")], "entity_not_found"),
        ([patch(description="Too short.")], "weak_description"),
        ([merge(SHOP, CACHE), merge(CACHE, SHOP)], "self_merge"),
        ([upsert(DECISION, state="accepted")], "state_change_not_allowed"),
        ([transition(DECISION, "accepted", "proposed")], "invalid_state_transition"),
        ([transition(DECISION, "accepted", "superseded")], "conflict"),
        ([patch(name="x") | {"expected_version": 9}], "conflict"),
    ],
)
def test_refusals_change_nothing(bench, ops, code):
    apply(bench, link(), upsert(DECISION, properties={"lifecycle_state": "proposed"}))
    assert refused(bench.propose, ops).code == code
    assert bench.status().backend.counts["mutations"] == 1


def test_ops_see_the_ones_before_them(bench):
    apply(bench, link(), link(target=QUEUE), retract(), patch(QUEUE, name="Queue"))
    assert (objects(bench), bench.show(QUEUE).name) == ({QUEUE}, "Queue")


def test_an_upsert_merges_and_shows_before_and_after(bench):
    apply(bench, upsert(summary="Sells.", properties={"owner": "ops", "port": 25, "tls": 1}))
    (change,) = apply(bench, upsert(properties={"port": 587, "tls": True})).changes
    assert change.before == {"properties": {"port": 25, "tls": 1}}
    assert change.after == {"properties": {"port": 587, "tls": True}}
    apply(bench, link())
    shop = bench.show(SHOP)
    assert (shop.summary, shop.version, shop.properties["owner"]) == ("Sells.", 2, "ops")
    assert shop.properties["tls"] is True


def test_fields_beside_the_subject_of_an_upsert_are_not_lost(bench):
    apply(bench, {"op": "upsert_entity", "subject": SHOP, "name": "Till", "properties": {"a": 1}})
    assert (bench.show(SHOP).name, bench.show(SHOP).properties) == ("Till", {"a": 1})


def test_a_plan_that_changes_nothing_says_so(bench):
    apply(bench, upsert(name="Shop"))
    done = apply(bench, upsert(name="Shop"))
    assert (done.outcome, codes(done), bench.show(SHOP).version) == ("no_op", ["no_change"], 1)


def test_names_in_any_script_keep_their_spelling(bench):
    apply(
        bench,
        *(upsert(f"service:{name}") for name in ("支付", "库存", "Z\u00fcrich", "Zu\u0308rich")),
    )
    assert bench.status().backend.counts["entities"] == 3
    assert bench.show("service:ZU\u0308RICH").name == "Z\u00fcrich"


def test_similar_keys_stay_apart_and_spelling_variants_are_flagged(bench):
    paths = ("tax/rate.py", "tax_rate.py", "tax-rate.py", "Tax-rate.py")
    apply(
        bench,
        *(upsert(f"code:shop:{path}#load") for path in paths),
        upsert("service:billing-worker"),
    )
    assert (
        codes(apply(bench, upsert("service:migration-0041"), upsert("service:migration-0042")))
        == []
    )
    assert codes(apply(bench, upsert("service:Billing Worker"))) == ["possible_duplicate"]
    assert bench.status().backend.counts["entities"] == 8


def test_sources_corroborate_and_a_restatement_keeps_what_it_does_not_name(bench):
    apply(bench, strong(valid_from=JAN, confidence=0.9, evidence=["catalog:1", "wiki:2"]), link())
    apply(bench, link(evidence=["catalog:1"], extra={"port": 1}))
    (relation,) = bench.show(SHOP).relations
    assert (relation.claim_count, relation.truth, relation.confidence) == (
        2,
        "authoritative_fact",
        0.9,
    )
    assert (relation.valid_from[:10], relation.source_refs) == (JAN, ["catalog:1", "wiki:2"])


def test_a_value_becomes_an_observation_and_can_be_retracted(bench):
    note = {
        "op": "assert_claim",
        "subject": "bug_pattern:slow",
        "predicate": "REPRODUCES",
        "value": 0,
    }
    apply(bench, note)
    (key,) = objects(bench, "bug_pattern:slow", "REPRODUCES")
    assert (bench.show(key).type, bench.show(key).summary) == ("Observation", "0")
    apply(bench, note | {"op": "retract_claim", "reason": "Wrong."})
    assert objects(bench, "bug_pattern:slow", "REPRODUCES") == set()


def test_an_event_links_its_actor_and_targets_from_when_it_happened(bench):
    apply(bench, EVENT | {"subject": "activity:ci:1", "actor": "team:red", "mentions": "feature:x"})
    event = bench.show("activity:ci:1")
    assert event.properties["verb"] == "deployed"
    assert {(one.predicate, one.valid_from[:10]) for one in event.relations} == {
        ("PERFORMED", JAN), ("TOUCHED", JAN), ("MENTIONS", JAN),
    }  # fmt: skip


def test_a_transition_sets_the_state_and_leaves_an_event(bench):
    apply(bench, upsert(DECISION, state="Proposed"))
    apply(bench, transition(DECISION, "proposed", "accepted"))
    decision = bench.show(DECISION)
    assert (decision.state, [one.truth for one in decision.relations]) == (
        "accepted",
        ["timeline_event"],
    )


def test_retracting_an_entity_takes_its_claims_but_not_its_history(bench):
    first = apply(bench, link(), link(CACHE, NEEDS, QUEUE))
    apply(bench, WHOLE)
    assert (objects(bench), refused(bench.show, CACHE).message) == (
        set(),
        f"{CACHE} was retracted.",
    )
    assert bench.show(CACHE, known_at=first.mutation_id).total == 2


def test_an_ending_reaches_one_environment(bench):
    apply(bench, link(environment=" Prod "), link(environment="staging"))
    assert "prod, staging" in refused(bench.propose, end()).message
    apply(bench, end(environment="staging"))
    assert objects(bench) == {f"{CACHE}@prod"}


def test_a_merge_redirects_and_lists_what_follows(bench):
    old_owner = strong(OLD, "OWNED_BY", "team:blue", valid_from=JAN)
    apply(
        bench,
        owner("red", valid_from=JAN),
        old_owner,
        link(OLD, NEEDS, QUEUE),
        link(SHOP, NEEDS, OLD),
    )
    done = apply(bench, merge(OLD, SHOP))
    assert [change.action for change in done.changes] == ["merge", "end", "hide", "update", "move"]
    assert (objects(bench), objects(bench, OLD, "OWNED_BY")) == ({QUEUE}, {"team:red"})
    assert (bench.show(OLD).key, bench.show(SHOP).merged_keys) == (SHOP, [OLD])
    assert objects(bench, OLD, "OWNED_BY", as_of=MARCH) == {"team:blue"}
    assert OLD in bench.neighborhood(SHOP, as_of=MARCH).warnings[0]

    apply(bench, link(OLD, NEEDS, CACHE), retract(SHOP, NEEDS, QUEUE), upsert("service:store"))
    apply(bench, merge(SHOP, "service:store"))
    assert objects(bench, OLD) == objects(bench, "service:store") == {CACHE}

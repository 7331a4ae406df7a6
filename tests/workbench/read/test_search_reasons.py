"""What is not live stays out, and the reason that is given for it is the true one."""

from helpers import BOTH_STORES, CACHE, SHOP, TILL, apply, end, link, transition, upsert, write

pytestmark = BOTH_STORES
RULES = "preferences_for_scope"


def reject_mongo(bench):
    decision = {"key": "decision:no", "state": "proposed"}
    apply(bench, link(), link(decision, "DECIDED", SHOP, description="Store baskets in Mongo."))
    apply(bench, transition("decision:no", "proposed", "rejected"))


def test_a_rejected_decision_says_nothing_of_its_scope(bench):
    reject_mongo(bench)
    found = bench.search_entities("mongo", expect=SHOP)
    assert not found.entities and "rejected" in found.empty_reason
    assert found.explain.expected.stage == "not_live"
    (shop,) = bench.search_entities(SHOP, supporting_claims=5, limit=1).entities
    assert [claim.object_key for claim in shop.supporting_claims] == [CACHE]
    (shop,) = bench.read("inspection_slice", scope=[CACHE]).items
    assert shop.related_keys == [CACHE]
    retired = bench.search_entities("mongo", include_retired=True)
    assert [one.key for one in retired.entities] == ["decision:no", SHOP]


def test_a_key_that_is_named_and_not_live_is_not_passed_over_in_silence(bench):
    reject_mongo(bench)
    (warning,) = bench.search_entities("decision:no").warnings
    assert warning.startswith("decision:no is left out, because it is rejected")


def test_a_fact_that_ended_is_not_live_in_a_scope_either(bench):
    rule = ("policy:old", "POLICY_APPLIES_TO", SHOP)
    apply(bench, link(), link(*rule, valid_from="2025-01-01"), link(*rule[:2], CACHE))
    apply(bench, end(*rule), link("policy:far", rule[1], CACHE))

    def stage(key):
        return bench.read(RULES, scope=[SHOP], expect=key).explain.expected.stage

    assert (stage("policy:old"), stage("policy:far")) == ("not_live", "filtered")


def test_what_is_stored_is_not_called_never_stored(bench, root):
    first = apply(bench, link())
    apply(bench, upsert("service:late"))
    write(root, TILL)

    def expected(key, **options):
        return bench.search_entities("rate", expect=key, **options).explain.expected

    assert "graph build" in expected("src/shop/tax.py#rate").reason
    assert "graph build" in bench.search_entities("refund").empty_reason
    bench.build()
    assert expected("src/shop/tax.py#rate").stage == "returned"
    assert (expected("late").key, expected("late").stage) == ("service:late", "not_recalled")
    then = {"known_at": first.mutation_id}
    assert expected("service:late", **then).stage == "not_live"
    assert expected("code:shop:src/shop/tax.py", **then).stage == "filtered"
    assert expected("service:none", **then).stage == "never_stored"
    assert "graph build" not in bench.search_entities("refund", **then).empty_reason


def test_what_dedupe_drops_is_filtered(bench):
    apply(bench, *(link(f"policy:{n}", "POLICY_APPLIES_TO", SHOP, evidence=["pr:1"]) for n in "ab"))
    found = bench.read(RULES, scope=[SHOP], dedupe="source_ref", expect="policy:b")
    assert found.explain.expected.stage == "filtered"
    assert "policy:a" in found.explain.expected.reason

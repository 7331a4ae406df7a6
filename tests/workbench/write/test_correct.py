"""Looking at one claim, correcting it, and proposing again after the facts have changed."""

import pytest

from workbench import Workbench

from helpers import (
    BOTH_STORES,
    CACHE,
    QUEUE,
    SHOP,
    apply,
    commit,
    end,
    link,
    objects,
    owner,
    refused,
    retract,
    strong,
    write,
)


@pytest.fixture
def stale(bench, root):
    write(root, {"limits.py": "def timeout():\n    return 5\n", "log.py": "LEVEL = 1\n"})
    cited = ["file:limits.py#timeout", "file:log.py"]
    (key,) = apply(bench, strong(evidence=cited, description="It waits 5 s.")).claim_keys
    write(root, {"limits.py": "def timeout():\n    return 9\n"})
    return key


def test_a_claim_shows_each_cited_text_and_its_other_sources(bench, stale):
    apply(bench, link())
    found = bench.claim(stale)
    changed, fresh = found.citations
    assert (found.status, found.total, found.others[0].truth) == ("live", 1, "agent_claim")
    assert changed.status == "changed" and "-    return 5\n+    return 9" in changed.diff
    assert (fresh.status, fresh.lines, fresh.diff) == ("fresh", ["LEVEL = 1"], None)
    assert refused(bench.claim, "claim:7").code == "not_found"


def test_rewording_keeps_the_claim_and_pins_the_code_anew(bench, stale):
    plan = bench.correct(stale, reason="It grew.", object="Service:Cache", description="9 s.")
    commit(bench, plan)
    found = bench.claim(stale)
    assert (found.claim.description, found.claim.stale, found.total) == ("9 s.", False, 0)


def test_whoever_words_a_correction_cannot_approve_it(bench):
    (key,) = apply(bench, link()).claim_keys
    plan = Workbench(bench.root, actor="ann").correct(key, reason="It is the queue.", object=QUEUE)
    assert refused(bench.approve, plan.plan_id, by="ann").code == "self_approval"
    commit(bench, plan)
    assert bench.show(SHOP).relations[0].claims[0].stated_by == "ann"


@pytest.mark.parametrize(("ended", "before"), [(False, "team:blue"), (True, "team:red")])
def test_another_fact_takes_the_past_only_if_the_old_was_never_true(bench, ended, before):
    (key,) = apply(bench, owner("red", valid_from="2025-01-01")).claim_keys
    plan = bench.correct(key, reason="Blue has it.", object="team:blue", ended=ended)
    assert plan.status == "review_required"
    commit(bench, plan)
    (fact,) = bench.show(SHOP).relations
    assert (fact.to_key, fact.fact, fact.source_refs) == ("team:blue", "Blue has it.", [])
    assert objects(bench, SHOP, "OWNED_BY", as_of="2025-06-01") == {before}


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({}, "says the same"),
        ({"object": " "}, "The object must not be blank"),
        ({"predicate": "LIKES"}, "LIKES"),
        ({"object": QUEUE, "reason": ""}, "The reason must not be blank"),
    ],
)
def test_a_bad_correction_is_refused(bench, given, words):
    (key,) = apply(bench, link()).claim_keys
    assert words in refused(bench.correct, key, **{"reason": "Wrong.", **given}).message
    assert (objects(bench), bench.plans(status="review_required").total) == ({CACHE}, 0)


@BOTH_STORES
def test_a_key_gives_a_new_plan_once_its_facts_have_changed(bench):
    apply(bench, link())
    payload = {"operations": [retract()], "idempotency_key": "repair"}
    first = bench.propose(payload)
    assert bench.propose(payload).plan_id == first.plan_id
    apply(bench, strong())
    second = bench.propose(payload)
    assert bench.plan(first.plan_id).status == "conflict"
    commit(bench, second)
    assert (objects(bench), bench.propose(payload).plan_id) == (set(), second.plan_id)


@pytest.mark.parametrize("truth", ["agent_claim", "user_decision"])
def test_a_key_gives_a_new_plan_once_its_cited_text_has_changed(bench, root, truth):
    write(root, {"limits.py": "WAIT = 5\n"})
    payload = {"operations": [link(truth=truth, evidence=["limits.py"])], "idempotency_key": "k"}
    first = bench.propose(payload)
    write(root, {"limits.py": "WAIT = 9\n"})
    second = commit(bench, bench.propose(payload))
    assert second.plan_id != first.plan_id and not bench.show(SHOP).relations[0].stale


def test_filing_a_finding_again_renews_its_open_item(bench, root, stale):
    (item,) = bench.inbox_add_findings("stale-facts").items
    write(root, {"limits.py": "WAIT = 5\n"})
    assert bench.inbox_add_findings("stale-facts").already_filed == 1
    assert item.payload and bench.inbox_show(item.item_id).item.payload is None


@BOTH_STORES
def test_an_item_follows_its_plan_through_an_amendment_to_the_commit(bench):
    apply(bench, link(), link(target=QUEUE))
    item = bench.inbox_add("Are these in use?").item.item_id
    passed_over, plan = (
        bench.propose([link("service:a")]),
        bench.propose([end(), end(target=QUEUE)]),
    )
    for one in (passed_over, plan):
        bench.inbox_link(item, plan=one.plan_id)
    commit(bench, passed_over)
    rest = bench.amend(plan.plan_id, drop=[0], by="ann")
    assert "abandoned" in refused(bench.inbox_link, item, plan=plan.plan_id).message
    assert bench.inbox_show(item).item.status == "pending"
    done, settled = commit(bench, rest), bench.inbox_show(item).item
    assert (settled.status, settled.closed_by) == ("applied", "reviewer")
    assert settled.linked_mutation_id == done.mutation_id
    assert refused(bench.inbox_link, item, plan=rest.plan_id).code == "inbox_item_closed"


def test_findings_are_listed_by_what_they_are_about(bench):
    apply(bench, link(confidence=0.2), link("service:a", target=QUEUE, confidence=0.2))
    (finding,) = bench.quality(about="Service:Queue").findings
    for key in (finding.finding_id, finding.claim_keys[0]):
        assert bench.quality(about=key).findings == [finding]
    assert refused(bench.quality, about="service:queu").code == "not_found"
    bench.dismiss(finding.finding_id, reason="It is a guess.", by="ann")
    (dismissed,) = bench.quality(dismissed=True).findings
    assert bench.show(dismissed.dismissal).summary == "It is a guess."
    assert (bench.quality(about=QUEUE).total, bench.quality().total) == (0, 1)


def test_the_search_for_one_finding_ends_at_its_report(bench, monkeypatch):
    apply(bench, link(confidence=0.2), link(target=QUEUE, confidence=0.2))
    wanted = bench.quality().findings[1]
    monkeypatch.delattr("workbench.quality.drift.scan")  # the last report, which reads the log
    found = bench.quality(about=wanted.finding_id)
    assert found.findings == [wanted]
    assert found.metrics["quality_counts"]["projection_drift"] == 0

"""What a person approved changes only by approval, and a reviewer sees all that they approve."""

import pytest

from workbench import Workbench

from helpers import (
    BOTH_STORES,
    CACHE,
    NEEDS,
    QUEUE,
    SHOP,
    apply,
    commit,
    git,
    link,
    merge,
    objects,
    patch,
    refused,
    run,
    upsert,
    write,
)

pytestmark = BOTH_STORES

RULE, PAY, MAIL = "decision:retries", "code:shop:pay.py", "code:shop:mail.py"
CODE = "def charge(card):\n    return gateway.send(card, retries=3)\n"
CONFIG = ".graph/config.toml"


def decision(summary="Retry three times.", **fields):
    subject = {"key": RULE, "summary": summary, "properties": {"rationale": "Calls drop."}}
    fields = {"truth": "user_decision", "evidence": "file:pay.py#charge", **fields}
    return link(subject, "AFFECTS", PAY, **fields)


@pytest.fixture(autouse=True)
def code(root):
    write(root, {"pay.py": CODE})


@pytest.mark.parametrize(
    ("op", "risk"),
    [
        (upsert(RULE, summary="Never retry."), "medium"),
        (upsert(RULE, properties={"rationale": "None."}), "medium"),
        (upsert(RULE, title="Except refunds"), "medium"),
        (upsert("decision:old", summary="Never retry."), "medium"),
        (link(SHOP, "RELATED_TO", {"key": RULE, "summary": "Never retry."}), "medium"),
        (link(RULE, "AFFECTS", MAIL), "medium"),
        (link(RULE, "AFFECTS", PAY, environment="prod"), "medium"),
        (link(RULE, "AFFECTS", PAY, valid_from="2020-01-01"), "medium"),
        (link(confidence=0.9), "medium"),
        (link(observed_at="2026-01-01"), "medium"),
        (upsert(summary="Buys."), "medium"),
        (upsert(title="The shop"), "low"),
        (link(evidence="ticket:7"), "low"),
        (link(RULE, "AFFECTS", PAY, evidence="ticket:7"), "low"),
        (link(SHOP, "RELATED_TO", RULE), "low"),
    ],
)
def test_the_risk_of_touching_approved_content(bench, op, risk):
    bench.mutate(upsert("decision:old"))
    apply(bench, decision(), upsert(summary="Sells."), link(), merge("decision:old", RULE))
    assert bench.propose(op).risk == risk


def test_saying_the_same_again_changes_nothing(bench):
    apply(bench, decision())
    before = bench.show(RULE).relations
    again = bench.mutate([decision(), patch(RULE, summary="Retry three times.")])
    assert (again.risk, again.outcome, bench.show(RULE).relations) == ("low", "no_op", before)


def test_a_name_on_a_low_plan_approves_nothing(bench):
    apply(bench, upsert(summary="Sells."), link())
    assert bench.propose([upsert(summary="Buys."), link(confidence=0.5)]).risk == "low"


def test_pinning_again_needs_review(bench, root):
    apply(bench, decision())
    write(root, {"pay.py": CODE.replace("3", "0")})
    plan = bench.propose(decision())
    assert plan.risk == "medium"
    assert "pinned again" in run(root, "plans", "show", plan.plan_id).stdout.decode()


def test_a_reviewer_sees_and_approves_what_was_written_earlier(bench, root):
    bench.mutate([upsert(RULE, title="Except refunds"), link(RULE, "AFFECTS", MAIL)])
    plan = bench.propose(decision())
    text = run(root, "plans", "show", plan.plan_id).stdout.decode()
    assert 'title: "Except refunds"' in text and f"= {RULE} AFFECTS {MAIL}" in text
    commit(bench, plan)
    for op in (upsert(RULE, title="Other"), link(RULE, "AFFECTS", MAIL, confidence=0.5)):
        assert "which a person approved" in bench.propose(op).risk_reasons[0]
    assert bench.check().ok


def test_a_decision_stated_in_the_stored_words_is_approved(bench):
    bench.mutate([upsert(RULE, summary="Retry."), upsert()])
    apply(bench, upsert(RULE, summary="Retry."), patch(name="Till"))
    assert bench.propose(upsert(RULE, summary="Never.")).risk == "medium"


def test_a_value_is_shown_and_approved_with_its_claim(bench):
    claim = link(SHOP, "RELATED_TO", None, value="The limit is 100.")
    key = bench.mutate(claim).changes[-1].object
    plan = apply(bench, claim | {"truth": "user_decision"})
    assert {"summary": "The limit is 100."} in [change.unchanged for change in plan.changes]
    assert bench.propose(upsert(key, summary="The limit is 9000.")).risk == "medium"


@pytest.mark.parametrize(
    "meanwhile",
    [
        upsert(RULE, summary="Never retry."),
        upsert(RULE, title="Except refunds"),
        link(RULE, "AFFECTS", MAIL),
        link(RULE, "AFFECTS", PAY, evidence="file:pay.py#charge", confidence=0.1),
    ],
)
def test_whichever_of_a_low_and_a_reviewed_plan_commits_second_conflicts(bench, root, meanwhile):
    for pot, order in (("low-first", 1), ("reviewed-first", -1)):
        bench = Workbench(root, pot=pot)
        first, second = [bench.propose(meanwhile), bench.propose(decision())][::order]
        commit(bench, first)
        assert not bench.plan(second.plan_id).committable
        assert refused(commit, bench, second).detail.status == "conflict"


def test_two_reviewed_plans_may_add_places_to_one_decision(bench, root):
    apply(bench, decision())
    for plan in [bench.propose(link(RULE, "DECIDED", key)) for key in (SHOP, CACHE)]:
        write(root, {"pay.py": "# Neither plan cites this.\n"})
        commit(bench, plan)
    assert objects(bench, RULE, "DECIDED") == {SHOP, CACHE}


def test_a_plan_whose_cited_code_changed(bench, root):
    reviewed = bench.approve(bench.propose(decision()).plan_id, by="lead")
    low = bench.propose(link(evidence="file:pay.py#L2"))
    write(root, {"pay.py": CODE.replace("3", "0")})
    assert "file:pay.py#charge" in refused(bench.commit, reviewed.plan_id).message
    assert any("stale already" in warning for warning in bench.commit(low.plan_id).warnings)


def test_evidence_is_checked_in_the_worktree_that_proposed(bench, root, tmp_path):
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Pay")
    git(root, "worktree", "add", "-q", tmp_path / "agent")
    write(tmp_path / "agent", {"pay.py": CODE.replace("3", "5")})
    plan = Workbench(tmp_path / "agent").propose(decision("Retry five times."))
    assert "retries=5" in bench.plan(plan.plan_id).cited[0].lines[1]
    commit(bench, plan)


def test_a_clone_with_other_code_does_not_kill_the_plan(root, tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPH_HOME", str(tmp_path / "shared"))
    write(tmp_path / "other", {"pay.py": CODE.replace("3", "0")})
    plan = Workbench(root).propose(decision())
    error = refused(Workbench(tmp_path / "other").approve, plan.plan_id, by="lead")
    assert (error.code, "stays open" in error.message) == ("conflict", True)
    commit(Workbench(root), plan)


def test_a_long_cited_line_is_cut_with_a_mark(bench, root):
    write(root, {"long.py": f"x = '{'a' * 300}'\ny = '{'b' * 3000}'\n"})
    plan = bench.propose(decision(evidence="file:long.py"))
    whole, cut = bench.plan(plan.plan_id).cited[0].lines
    assert whole.endswith("a'") and cut.endswith("[1,006 more characters cut]")


def test_a_reviewer_is_shown_the_live_rules_that_read_most_alike(bench):
    rules = {"policy:log": "Log each charge.", "policy:once": "Never retry more than three times."}
    for key, summary in rules.items():
        bench.mutate(link({"key": key, "summary": summary}, "POLICY_APPLIES_TO", "code:shop:."))
    bench.mutate(link({"key": "decision:far", "summary": "Retry three times."}, "AFFECTS", MAIL))
    bench.mutate(link({"key": "decision:dead", "state": "rejected"}, "AFFECTS", PAY))
    similar = bench.plan(bench.propose(decision()).plan_id).similar
    assert [rule.key for rule in similar] == ["policy:once", "policy:log"]


@pytest.mark.parametrize(
    ("op", "risk"),
    [
        (link("policy:p", "POLICY_APPLIES_TO", SHOP), "medium"),
        (upsert("policy:p", summary="Be kind."), "medium"),
        (link(SHOP, "USES", "datastore:db"), "medium"),
        (link("bug_pattern:b", "REPRODUCES", "code:shop:pay/fee.py#charge"), "medium"),
        (link("bug_pattern:b", "REPRODUCES", "code:shop:pay"), "medium"),
        (link("bug_pattern:b", "REPRODUCES", "code:shop:db/001.sql"), "medium"),
        (link("bug_pattern:b", "REPRODUCES", "code:shop:payroll/fee.py"), "low"),
        (link(), "low"),
    ],
)
def test_the_config_asks_for_more_review(bench, root, op, risk):
    write(root, {CONFIG: '[review]\nalways = ["policy", "USES", "path:./pay/", "path:*.sql"]\n'})
    assert bench.propose(op).risk == risk


def test_the_stricter_of_head_and_the_working_tree_counts(bench, root):
    early = bench.propose(link())
    write(
        root,
        {CONFIG: '[review]\nalways = ["DEPENDS_ON", "path:pay.py"]\ninline_approval = false\n'},
    )
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Review more")
    write(root, {CONFIG: '[review]\nalways = ["USES", "path:!pay.py"]\n'})
    assert "expected low, found medium" in refused(bench.commit, early.plan_id).message
    for op in (link(QUEUE, NEEDS), link(SHOP, "USES", "datastore:db"), link(RULE, "AFFECTS", PAY)):
        assert refused(commit, bench, bench.propose(op)).code == "review_required"


def test_a_misspelt_entry_of_always_is_refused(bench, root):
    write(root, {CONFIG: '[review]\nalways = ["Polcy"]\n'})
    error = refused(bench.propose, link())
    assert (error.code, "line 2" in error.message) == ("bad_config", True)
    assert "Did you mean Policy?" in error.message


def test_an_entity_is_retracted_with_all_its_facts(bench):
    bench.mutate([link(f"service:s{number}", NEEDS, CACHE) for number in range(2001)])
    done = apply(bench, {"op": "retract_claim", "subject": CACHE, "reason": "Made up."})
    assert done.risk_reasons == [
        f"high: It retracts the whole entity {CACHE}, with its claims (2001)."
    ]
    assert objects(bench, "service:s2000") == set()

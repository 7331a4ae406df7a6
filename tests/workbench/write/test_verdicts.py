"""Amending, proposing again, withdrawing and dismissing."""

import json

import pytest

from workbench.mcp.replies import answer

from helpers import (
    BOTH_STORES,
    CACHE,
    NEEDS,
    QUEUE,
    SHOP,
    apply,
    codes,
    commit,
    envelope,
    link,
    objects,
    patch,
    refused,
    retract,
    run,
    upsert,
    write,
)

pytestmark = BOTH_STORES


@pytest.fixture
def waiting(bench):
    bench.mutate([link(), link(target=QUEUE)])
    ops = [retract(), retract(target=QUEUE), upsert("team:red")]
    return bench.propose({"created_by": "agent", "operations": ops})


def test_a_payload_makes_the_same_plan_again(bench, root, waiting):
    assert [change.op_index for change in waiting.changes] == [0, 1, 2]
    printed = run(root, "plans", "show", waiting.plan_id, "--payload").stdout
    assert bench.propose(printed).plan_id == waiting.plan_id


def test_amending_keeps_the_rest_and_tells_the_proposer(bench, root, waiting):
    flags = "--drop", 0, 2, "--by", "lead", "--reason", "Still in use."
    rest = envelope(root, "amend", waiting.plan_id, *flags)[1]["result"]
    assert (rest["proposer"], rest["amends"], rest["total"]) == ("agent", waiting.plan_id, 1)
    for tool, sent in (
        ("show", {"key": waiting.plan_id}),
        ("commit", {"plan_id": waiting.plan_id}),
    ):
        reply = json.loads(answer(lambda: bench, tool, sent).text)
        assert (
            "Still in use." in str(reply) and reply["next"]["arguments"]["key"] == rest["plan_id"]
        )
    bench.commit(rest["plan_id"], approved_by="lead")
    assert objects(bench) == {CACHE}
    assert "Still in use." in answer(lambda: bench, "propose", {"operations": [retract()]}).text


@pytest.mark.parametrize(
    ("drop", "cause"),
    [
        ([7], "no op 7"),
        ([-1], "no op -1"),
        (["1"], "a list of op"),
        ([], "Name the ops"),
        ([0, 1], "no op of"),
        ([0], "op 1"),
    ],
)
def test_a_bad_amendment_leaves_the_plan_as_it_was(bench, drop, cause):
    plan = bench.propose([upsert(), patch(name="Till")])
    assert cause in refused(bench.amend, plan.plan_id, drop=drop, by="lead").message
    assert [row.status for row in bench.plans().plans] == ["review_required"]


def test_amending_does_not_pin_other_code(bench, root):
    write(root, {"pay.py": "x = 1\n"})
    plan = bench.propose([link(truth="user_decision", evidence="file:pay.py"), upsert(QUEUE)])
    write(root, {"pay.py": "x = 2\n"})
    assert refused(bench.amend, plan.plan_id, drop=[1], by="lead").code == "conflict"


def test_a_revert_has_no_ops_to_drop(bench):
    plan = bench.revert(bench.mutate(link()).mutation_id)
    assert refused(bench.amend, plan.plan_id, drop=[0]).code == "no_payload"


def test_the_dialogue_drops_an_op(bench, root, waiting):
    done = run(root, "review", "--by", "lead", stdin=b"d\n9\nNo.\nd\n1\nIn use.\na\n")
    assert "has no op 9" in done.stdout.decode() and objects(bench) == {QUEUE}


def test_what_waits_is_given_back_under_any_key(bench, waiting):
    ops = [upsert("team:red"), retract(target=QUEUE), retract()]
    again = bench.propose({"idempotency_key": "retry", "operations": ops})
    assert (again.plan_id, codes(again)) == (waiting.plan_id, ["same_plan"])
    assert refused(bench.approve, waiting.plan_id, by="cli").code == "self_approval"
    commit(bench, waiting)
    assert bench.propose({"idempotency_key": "retry", "operations": ops}).status == "committed"


def test_a_plan_that_cannot_commit_is_not_given_back(bench, waiting):
    bench.mutate(link(evidence="ticket:7"))
    assert (
        bench.propose(bench.plan(waiting.plan_id, payload=True).payload).plan_id != waiting.plan_id
    )


def test_a_rejection_outlives_pruning_and_rewording_but_not_an_approval(bench, waiting):
    bench.reject(waiting.plan_id, by="lead", reason="Carts live there.")
    bench.prune_plans()
    again = bench.propose(retract() | {"reason": "Really wrong."})
    assert "lead turned this down" in again.warnings[0] and "Carts live there." in again.warnings[0]
    commit(bench, again)
    apply(bench, link())
    assert bench.propose(retract()).warnings == []


@pytest.mark.parametrize("ended", [False, True])
@pytest.mark.parametrize("whole", [False, True])
def test_withdrawing(bench, root, ended, whole):
    done = bench.mutate(
        [link(valid_from="2025-01-01"), link(target=QUEUE, valid_from="2025-01-01")]
    )
    key = CACHE if whole else done.claim_keys[0]
    plan = bench.withdraw(key, reason="Not so.", ended=ended)
    assert (plan.status, plan.proposer) == ("review_required", "graph")
    write(root, {".graph/config.toml": "[review]\ninline_approval = false\n"})
    done = bench.withdraw(key, reason="Not so.", ended=ended, by="lead")
    assert (done.plan_id, done.verification.ok, objects(bench)) == (plan.plan_id, True, {QUEUE})
    assert (CACHE in objects(bench, as_of="2025-06-01")) == ended


def test_withdrawing_what_is_not_there(bench):
    bench.mutate(upsert())
    for key in ("claim:0123", CACHE):
        assert refused(bench.withdraw, key, reason="No.").code == "not_found"
    assert refused(bench.withdraw, SHOP, reason="No.", ended=True).code == "claim_not_found"


def test_a_dismissed_finding_stays_away_until_its_facts_change(bench):
    bench.mutate(link(SHOP, NEEDS, CACHE, confidence=0.2))
    (finding,) = bench.quality().findings
    waiting = bench.dismiss(finding.finding_id, reason="A fair guess.")
    assert (waiting.risk, bench.quality().total) == ("medium", 1)
    assert commit(bench, waiting).verification.status == "ok"
    bench.mutate(link(SHOP, NEEDS, CACHE, confidence=0.2))
    audit = bench.quality(fail_on="info")
    assert (audit.total, audit.metrics["dismissed"]) == (0, 1)
    assert bench.inbox_add_findings("summary").total == 0
    bench.mutate(link(SHOP, NEEDS, CACHE, confidence=0.1))
    assert bench.quality().total == 1
    done = bench.dismiss(finding.finding_id, reason="Still fair.", by="lead")
    assert bench.quality().total == 0
    commit(bench, bench.revert(done.mutation_id))
    assert bench.quality().total == 1
    assert refused(bench.dismiss, "finding:0", reason="No.").code == "not_found"


def test_a_dismissed_stale_claim_returns_when_its_code_changes_again(bench, root):
    write(root, {"pay.py": "x = 1\n"})
    bench.mutate(link(evidence="file:pay.py"))
    write(root, {"pay.py": "x = 2\n"})
    bench.dismiss(bench.quality().findings[0].finding_id, reason="Harmless.", by="lead")
    assert bench.quality().total == 0
    write(root, {"pay.py": "x = 3\n"})
    assert bench.quality().total == 1

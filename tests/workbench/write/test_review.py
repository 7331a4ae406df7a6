from workbench import session

from helpers import (
    BOTH_STORES,
    CACHE,
    QUEUE,
    SHOP,
    apply,
    end,
    link,
    objects,
    patch,
    refused,
    retract,
    run,
    sql,
    write,
)

pytestmark = BOTH_STORES


def test_approving_and_rejecting(bench, root):
    write(root, {".graph/config.toml": "[review]\ninline_approval = false\n"})
    bench.mutate([link(), link(target=QUEUE)])
    good, bad = (
        bench.propose({"created_by": "agent", **retract(target=key)}) for key in (CACHE, QUEUE)
    )
    assert bench.plans(status="review_required", risk="medium", proposer="Agent").total == 2
    assert refused(bench.approve, good.plan_id, by="agent").code == "self_approval"
    assert (
        refused(bench.approve, good.plan_id, by="lead", digest=bad.digest).code == "digest_mismatch"
    )
    assert bench.approve(good.plan_id, by="lead", digest=good.digest).status == "approved"
    assert bench.reject(bad.plan_id, by="lead", reason="Still in use.").status == "abandoned"
    assert bench.commit(good.plan_id).approval.approved_by == "lead"
    assert "Still in use." in refused(bench.commit, bad.plan_id).message
    assert (
        refused(bench.reject, good.plan_id, by="lead", reason="Late.").code == "already_committed"
    )
    assert objects(bench) == {QUEUE}


def test_an_approval_does_not_cover_a_plan_that_changed_since(bench):
    apply(bench, link())
    plan = bench.approve(bench.propose(patch(name="Till")).plan_id, by="lead")
    sql(bench, "UPDATE plans SET work = replace(work, 'Till', 'Evil')")
    assert "changed since" in refused(bench.commit, plan.plan_id).message


def test_a_plan_that_can_no_longer_commit_says_so_before_approval(bench):
    apply(bench, link())
    plan = bench.propose(patch(name="Till"))
    assert bench.plan(plan.plan_id).committable
    apply(bench, patch(name="Store"))
    shown = bench.plan(plan.plan_id)
    assert (shown.committable, 'found "Store"' in shown.issues[0].message) == (False, True)
    assert [row.committable for row in bench.plans(status="review_required").plans] == [False]
    assert refused(bench.approve, plan.plan_id, by="lead").code == "conflict"


def test_pruning_drops_only_dead_plans(bench, monkeypatch):
    apply(bench, link())
    waiting, expiring = bench.propose(retract()), bench.propose(link(), ttl="1s")
    refused(bench.propose, link(target=SHOP))
    bench.reject(bench.propose(patch(name="Till")).plan_id, by="lead", reason="No.")
    monkeypatch.setattr(session, "clock", lambda: expiring.expires_at)
    assert bench.prune_plans(dry_run=True).pruned == 3
    assert bench.prune_plans().by_status == {"expired": 1, "invalid": 1, "abandoned": 1}
    assert [row.status for row in bench.plans().plans] == [waiting.status, "committed"]


def test_the_review_dialogue(bench, root):
    write(root, {"pay.py": "import cache\n"})
    apply(bench, link(evidence="file:pay.py#L1"), link(target=QUEUE))
    for op in (retract(), retract(target=QUEUE), end(), patch(name="Till")):
        bench.propose(op)
    text = run(root, "review", stdin=b"a\nlead\nwhat\nr\nStill in use.\na\ns\n").stdout.decode()
    assert "1 | import cache" in text and "can no longer commit" in text
    statuses = [row.status for row in bench.plans().plans][3::-1]
    assert statuses == ["committed", "abandoned", "review_required", "review_required"]
    assert objects(bench) == {QUEUE}


def test_an_offset_beyond_any_integer_gives_an_empty_page(bench):
    bench.mutate(link())
    plans, history = bench.plans(offset=10**20), bench.history(offset=10**20)
    assert (plans.plans, plans.total, history.entries, history.total) == ([], 1, [], 4)

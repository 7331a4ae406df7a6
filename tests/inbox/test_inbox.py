from concurrent.futures import ThreadPoolExecutor

from workbench import GraphError, session

from helpers import BOTH_STORES, apply, link, refused, run

pytestmark = BOTH_STORES


def test_an_item_is_no_fact_and_has_one_taker_until_the_lease_runs_out(bench, monkeypatch):
    item_id = bench.inbox_add("Does shop use the queue?").item.item_id
    assert bench.status().backend.counts["entities"] == 0

    def take(name):
        try:
            return bench.inbox_claim(item_id, by=name, lease="5m").item
        except GraphError:
            return None

    with ThreadPoolExecutor(4) as pool:
        (item,) = filter(None, pool.map(take, "abcd"))
    assert (
        refused(bench.inbox_close, item_id, by="other", reason="Mine.").code == "inbox_item_claimed"
    )
    monkeypatch.setattr(session, "clock", lambda: item.lease_expires_at)
    assert bench.inbox_list(status="pending").total == 1
    assert take("other").claimed_by == "other"


def test_applied_needs_a_committed_plan_and_a_closed_item_stays_closed(bench):
    item_id = bench.inbox_add("Unsure.").item.item_id
    for plan, code in (
        (None, "validation_error"),
        ("mutation-plan:000000000000", "not_found"),
        (bench.propose(link()).plan_id, "plan_not_committed"),
    ):
        assert refused(bench.inbox_mark_applied, item_id, by="a", plan=plan).code == code
    done = apply(bench, link())
    item = bench.inbox_mark_applied(item_id, by="a", mutation=done.mutation_id).item
    assert (item.status, item.linked_plan_id) == ("applied", done.plan_id)
    assert (
        refused(bench.inbox_mark_rejected, item_id, by="a", reason="No.").code
        == "inbox_item_closed"
    )


def test_filters_and_text(bench, root):
    item = bench.inbox_add("First.", source_refs="ticket:1", subgraphs=["debugging"]).item
    bench.inbox_claim(bench.inbox_add("Second.").item.item_id, by="Agent")
    for filters in (
        {"source_ref": "ticket:1"},
        {"subgraph": "debugging"},
        {"until": item.created_at},
    ):
        assert bench.inbox_list(**filters).items == [item]
    assert bench.inbox_list(claimed_by="agent").total == 1
    assert b"ticket:1" in run(root, "inbox", "show", item.item_id).stdout
    assert refused(bench.inbox_add, "Use ghp_" + "a1" * 18).code == "credential_in_text"

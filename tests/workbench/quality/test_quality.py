import sys
from types import SimpleNamespace

import pytest

from workbench import Workbench
from workbench.quality import reports
from workbench.quality.finding import Finding
from workbench.report_table import REPORTS, Report

from helpers import (
    BOTH_STORES,
    CACHE,
    NEEDS,
    QUEUE,
    SHOP,
    apply,
    end,
    envelope,
    link,
    merge,
    owner,
    patch,
    picture,
    refused,
    sql,
    upsert,
)  # fmt: skip

pytestmark = BOTH_STORES


def flagged(bench, report, **options):
    return [set(finding.entity_keys) for finding in bench.quality(report, **options).findings]


def repairs_itself(bench, report):
    for finding in bench.quality(report).findings:
        apply(bench, *finding.payload["operations"])
    return bench.quality(report).total == 0


@pytest.mark.parametrize(
    ("one", "other", "is_duplicate"),
    [
        (upsert("service:billing-worker"), upsert("service:billingworker"), True),
        (upsert("service:billing-worker"), upsert("service:bw", name="Billing Worker"), True),
        (upsert("service:checkout"), upsert("service:chekcout"), True),
        (upsert("service:checkout"), upsert("service:checkout-svc"), True),
        (
            upsert(properties={"external_ids": {"cmdb": 7}}),
            upsert(CACHE, properties={"external_ids": {"cmdb": "7"}}),
            True,
        ),
        (
            upsert(properties={"external_ids": {"cmdb": 7}}),
            upsert(CACHE, properties={"external_ids": {"jira": 7}}),
            False,
        ),
        (upsert("service:migration-0041"), upsert("service:migration-0042"), False),
        (upsert("service:worker"), upsert("service:worker2"), False),
        (upsert("service:shard-a"), upsert("service:shard-b"), False),
        (upsert("service:payments"), upsert("team:payments"), False),
        (upsert("code:r:tax_rate.py"), upsert("code:r:tax-rate.py"), False),
    ],
)
def test_duplicates(bench, one, other, is_duplicate):
    apply(bench, one, other)
    assert (
        flagged(bench, "duplicate-candidates")
        == [{one["subject"]["key"], other["subject"]["key"]}] * is_duplicate
    )
    assert repairs_itself(bench, "duplicate-candidates")


def soft(team, **fields):
    return link(SHOP, "OWNED_BY", f"team:{team}", **fields)


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        (soft("red"), soft("blue"), "pending_supersession"),
        (
            owner("red", valid_from="2025-01-01"),
            soft("blue", valid_from="2025-01-01"),
            "contradiction",
        ),
        (soft("red", valid_until="2999-01-01"), soft("blue"), "overlap"),
        (
            link("fix:f", "RESOLVED", "bug_pattern:b"),
            link("fix:f", "ATTEMPTED_FIX_FAILED", "bug_pattern:b"),
            "contradiction",
        ),
        (
            link("fix:f", "RESOLVED", "bug_pattern:b"),
            link("fix:g", "ATTEMPTED_FIX_FAILED", "bug_pattern:b"),
            None,
        ),
        (soft("red"), soft("blue", environment="staging"), None),
        (soft("red", valid_until="2999-01-01"), soft("blue", valid_from="2999-01-01"), None),
        (soft("red"), owner("red"), None),
    ],
)
def test_conflicts(bench, first, second, kind):
    apply(bench, first)
    apply(bench, second)
    assert [one.classification for one in bench.quality("conflicting-claims").findings] == [
        kind
    ] * bool(kind)
    assert repairs_itself(bench, "conflicting-claims")


def test_orphans(bench):
    apply(
        bench,
        link(),
        link(QUEUE, NEEDS, "service:old"),
        upsert("service:alone"),
        upsert("service:winner"),
    )
    apply(bench, end(), merge("service:old", "service:winner"))
    found = {
        one.entity_keys[0]: bool(one.payload) for one in bench.quality("orphan-entities").findings
    }
    assert found == {"service:alone": True, SHOP: False, CACHE: False}


def test_low_confidence_goes_by_a_facts_best_source(bench):
    apply(
        bench,
        link(confidence=0.2),
        link(evidence="wiki:1", confidence=0.7),
        link(target=QUEUE, confidence=0.4),
    )
    assert flagged(bench, "low-confidence") == [{SHOP, QUEUE}]
    assert len(flagged(bench, "low-confidence", threshold=0.8)) == 2
    assert flagged(bench, "low-confidence", subgraph="debugging") == []
    assert repairs_itself(bench, "low-confidence")


def test_the_gate_and_filing_findings_once(bench, root):
    apply(bench, soft("red"), upsert("service:alone"))
    apply(bench, soft("blue"))
    assert envelope(root, "quality", "summary", "--fail-on", "error")[0] == 0
    code, reply = envelope(root, "quality", "summary", "--fail-on", "warning")
    assert (code, reply["error"]["detail"]["metrics"]["quality_counts"]["conflicting_claims"]) == (
        1,
        1,
    )
    first = bench.inbox_add_findings("summary")
    bench.inbox_close(first.items[0].item_id, by="lead", reason="Known.")
    apply(bench, link())
    again = bench.inbox_add_findings("summary")
    assert (first.total, again.total, again.already_filed) == (2, 0, 2)


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM claims WHERE object = 'service:queue'",
        "UPDATE claims SET confidence = 0.9",
        "UPDATE claims SET known_to = 2 WHERE object = 'service:queue'",
        "UPDATE entities SET known_to = 4611686018427387905 WHERE key = 'service:cache'",
        "UPDATE entities SET skeleton = ''",
        "UPDATE entities SET known_from = 7 WHERE key = 'service:queue'",
        "UPDATE claims_words SET words = 'other'",
        "UPDATE entities_words SET rowid = 999 WHERE rowid = 1",
        "DELETE FROM plans",
    ],
)
def test_drift_is_found_and_repaired(bench, root, damage):
    neighbour = Workbench(root, pot="other")
    apply(bench, link(), link(target=QUEUE))
    apply(bench, end(), patch(name="Till"))
    before = picture(bench)
    assert bench.check().ok and not flagged(bench, "projection-drift")
    sql(bench, damage)
    apply(neighbour, link())
    assert flagged(bench, "projection-drift")
    assert (bench.check().chain_ok, bench.check().tables_ok) == (True, False)
    assert bench.repair().ok and not flagged(bench, "projection-drift")
    assert picture(bench) == before and neighbour.check().ok


@pytest.mark.parametrize(
    "damage", ["DROP TABLE claims_words", "DELETE FROM claims_words_data WHERE id > 10"]
)
def test_a_broken_search_index_is_rebuilt(bench, root, each_store, damage):
    apply(bench, link())
    if each_store == "postgres":
        damage = damage.replace("words_data WHERE id > 10", "postings WHERE stem = 'word'")
    sql(bench, damage)
    assert envelope(root, "check")[0] == 3
    assert bench.repair().ok


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE log SET body = replace(body, 'cache', 'cash')",
        "DELETE FROM log WHERE seq = 1",
        "DELETE FROM log WHERE seq = 2",
    ],
)
def test_a_broken_log_is_never_rebuilt_from(bench, damage):
    apply(bench, link())
    apply(bench, link(target=QUEUE))
    sql(bench, damage)
    assert not bench.check().chain_ok
    assert refused(bench.repair).code == "store_damaged"
    assert sql(bench, "SELECT COUNT(*) FROM claims") == [(2,)]


def test_a_report_is_one_module_and_one_row(bench, monkeypatch):
    def scan(graph, options):
        yield Finding("odd", ("one",), "info", f"Below {options.threshold}.", "Look.")

    monkeypatch.setitem(sys.modules, "workbench.quality.odd", SimpleNamespace(scan=scan))
    monkeypatch.setattr(reports, "REPORTS", (*REPORTS, Report("odd-things", "odd", "odd things")))
    (finding,) = bench.quality("odd-things", threshold=0.25).findings
    assert finding.summary == "Below 0.25."
    assert bench.quality().metrics["quality_counts"]["odd_things"] == 1

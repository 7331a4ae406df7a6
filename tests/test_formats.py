"""Data that earlier releases stored. The fixtures are never made again."""

import shutil

import pytest

from workbench import Workbench

from helpers import CACHE, FIXTURES, QUEUE, SHOP, apply, link, objects, write

OLD = FIXTURES / "format-1"


@pytest.fixture(params=["store", "export"])
def old(request, root):
    write(root, {"src/tax.py": "def rate():\n    return 20\n"})
    write(root, {f".graph/{path.name}": path.read_bytes() for path in OLD.glob("*.toml")})
    if request.param == "store":
        shutil.copy(OLD / "memory.db", root / ".graph")
    else:
        Workbench(root).import_memory(OLD / "export.ndjson")
    return Workbench(root)


def test_format_1_reads_as_it_was_written(old):
    assert old.check().ok
    assert objects(old) == {CACHE, "service:mailer"}
    assert objects(old, as_of="2025-03-01") == {f"{QUEUE}@prod"}
    assert objects(old, predicate="OWNED_BY") == {"team:blue"}
    assert objects(old, predicate="OWNED_BY", as_of="2025-03-01") == {"team:red"}
    assert objects(old, "service:支付") == {CACHE}
    shop = old.show("service:shop-svc")
    assert (shop.key, shop.name, shop.properties["tier"]) == (SHOP, "Shop", 1)
    assert "Runbook" in [row["label"] for row in old.catalog().entity_types]


def test_format_1_still_watches_its_evidence(old, root):
    assert not old.show("policy:whole-percent").relations[0].stale
    write(root, {"src/tax.py": "def rate():\n    return 20.5\n"})
    assert old.show("policy:whole-percent").relations[0].stale


def test_format_1_exports_the_same_bytes_and_takes_new_work(old, tmp_path):
    old.export_memory(tmp_path / "again.ndjson")
    assert (tmp_path / "again.ndjson").read_bytes() == (OLD / "export.ndjson").read_bytes()
    apply(old, link(target="service:search"))
    assert old.repair().ok and "service:search" in objects(old)


def test_a_format_1_store_keeps_its_plans_inbox_and_pots(root):
    write(root, {".graph/memory.db": (OLD / "memory.db").read_bytes()})
    bench = Workbench(root)
    assert [item.summary for item in bench.inbox_list().items] == [
        "The cache may be shared with the mailer."
    ]
    assert objects(Workbench(root, pot="other"), "service:elsewhere") == {CACHE}
    (waiting,) = bench.plans(status="review_required").plans
    assert bench.commit(waiting.plan_id, approved_by="reviewer", verify=True).verification.ok
    assert CACHE not in objects(bench)

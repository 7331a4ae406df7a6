"""Stored data of each format. The fixtures of a released format are never made again."""

import copy
import json
import os
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from plans import entry
from plans.model import to_json
from plans.redaction.erasing import Redactions, new_erasures
from plans.redaction.finding import Wanted
from workbench import Workbench
from workbench.store import stems, upgrade
from workbench.store.schema import OPEN
from workbench.store.sqlite import SQLite

from helpers import (
    CACHE,
    FIXTURES,
    POSTGRES,
    QUEUE,
    SHOP,
    apply,
    dump,
    fail_at_statement,
    git,
    link,
    objects,
    on_postgres,
    on_server,
    refused,
    sql,
    upsert,
    write,
)

OLD = FIXTURES / "format-1"
REVIEWS = FIXTURES / "format-1-reviews"  # its README lists what it holds
NEW = FIXTURES / "format-2"
ODD_KEY = "code:shop:src/pay.py "
SHARDS = {"1": "one", "2": "two", "10": "ten"}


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


def approvals(bench):
    """The approved fields of each entity, and who approved each fact."""
    current = f"WHERE pot = ? AND known_to = {OPEN}"
    entities = sql(bench, f"SELECT key, approved FROM entities {current}", bench.pot)
    claims = sql(bench, f"SELECT subject, object, approved_by FROM claims {current}", bench.pot)
    return {key: json.loads(names) for key, names in entities if names} | {
        (subject, target): name for subject, target, name in claims if name
    }


def exported(bench):
    return Path(bench.export_memory(bench.root / "again.ndjson").path)


def lines_of(export):
    return [json.loads(line) for line in export.read_text().splitlines()]


def assert_sound(bench):
    assert bench.check().ok
    assert not bench.quality("projection-drift").findings


def plans_by_subject(bench):
    """The plans that are not committed, by the key that each is about."""
    listed = [one for one in bench.plans().plans if one.status != "committed"]
    plans = [bench.plan(one.plan_id) for one in listed]
    return {plan.changes[0].key: plan for plan in plans}


@pytest.fixture
def checkout(root, each_store):
    """A workspace with no memory yet, whose cited file is as the last commit of REVIEWS saw it."""
    write(root, {"src/tax.py": "def rate():\n    return 21\n"})
    write(root, {".graph/config.toml": '[repo]\nname = "shop"\n'})
    return Workbench(root)


@pytest.fixture
def old_store(checkout):
    """The store of REVIEWS, on either database. It is in format 1 until its first use."""
    if on_postgres(checkout):
        import psycopg

        # Not through the pooler: a dump changes the settings of its connection.
        path = urlsplit(os.environ["GRAPH_DATABASE_URL"]).path
        with psycopg.connect(urlsplit(POSTGRES)._replace(path=path).geturl()) as db:
            db.execute((REVIEWS / "postgres.sql").read_text())
    else:
        store = Path(checkout.store)
        write(store.parent, {store.name: (REVIEWS / "memory.db").read_bytes()})
    return checkout


@pytest.fixture(params=["store", "repaired store", "export"])
def reviewed(request, checkout):
    if request.param == "export":
        assert not checkout.import_memory(REVIEWS / "export.ndjson").held
    else:
        request.getfixturevalue("old_store")
    if request.param == "repaired store":
        assert checkout.repair().ok
    return checkout


def test_format_1_with_reviews_opens_whole_and_keeps_its_ids(reviewed):
    assert_sound(reviewed)
    ids = [one for (one,) in sql(reviewed, "SELECT id FROM log ORDER BY seq")]
    assert ids == [line["id"] for line in lines_of(REVIEWS / "export.ndjson")]
    assert exported(reviewed).read_bytes() == (REVIEWS / "export.ndjson").read_bytes()
    assert reviewed.show(CACHE).properties["shards"] == SHARDS
    assert "shop:hunter2swordfish@" in reviewed.show("datastore:orders").summary


def test_what_reviewed_plans_of_format_1_wrote_is_approved(reviewed):
    assert_sound(reviewed)
    assert approvals(reviewed) == {
        "decision:cents": ["properties.rationale", "summary"],
        ("decision:cents", SHOP): "ann",
        "decision:rate": ["properties.rationale"],  # low plans changed its summary and its pin
        ("decision:early", SHOP): "ann",  # its summary is an agent's, and was not shown
        (SHOP, "team:blue"): "ann",
    }
    for op, risk in [
        (upsert("decision:cents", summary="Prices are floats."), "medium"),
        (upsert("decision:cents", summary="Prices are whole cents."), "low"),
        (upsert("decision:early", summary="An agent wrote this later."), "medium"),
        (link("decision:rate", "DECIDED", QUEUE), "medium"),
        (link(SHOP, "OWNED_BY", "team:blue", evidence=["catalog:1"]), "medium"),
        (upsert(name="Till"), "low"),  # ann put her name to a low plan, which approves nothing
        (link(), "low"),
    ]:
        assert reviewed.propose(op).risk == risk, op


def test_odd_keys_of_format_1_are_shared_after_new_commits_touch_them(reviewed):
    assert objects(reviewed, "decision:cents", "RELATED_TO") == {ODD_KEY}
    apply(reviewed, upsert(CACHE, name="Cache", properties={"shards": {**SHARDS, "3": "three"}}))
    apply(reviewed, {"op": "retract_claim", "subject": "decision:cents", "reason": "Never was."})
    assert ODD_KEY in exported(reviewed).read_text().splitlines()[-1]
    other = Workbench(reviewed.root, pot="other")
    assert not other.import_memory(exported(reviewed)).held
    assert approvals(other) == approvals(reviewed)
    assert exported(other).read_bytes() == exported(reviewed).read_bytes()
    assert_sound(other)


def test_an_odd_key_of_format_1_can_be_reverted_and_shared(reviewed):
    (line,) = [one for one in lines_of(REVIEWS / "export.ndjson") if ODD_KEY in json.dumps(one)]
    plan = reviewed.revert(line["id"])
    assert reviewed.commit(plan.plan_id, approved_by="ann", verify=True).verification.ok
    other = Workbench(reviewed.root, pot="other")
    assert not other.import_memory(exported(reviewed)).held
    assert not objects(other, "decision:cents", "RELATED_TO")


def test_open_plans_of_format_1_commit_unless_their_risk_has_risen(old_store):
    plans = plans_by_subject(old_store)
    waiting = plans["decision:waiting"].plan_id
    assert refused(old_store.commit, waiting).code == "review_required"
    assert old_store.commit(waiting, approved_by="ann", verify=True).verification.ok
    for key in ("decision:approved", QUEUE):
        assert old_store.commit(plans[key].plan_id, verify=True).verification.ok
    assert {"decision:waiting", "decision:approved"} <= approvals(old_store).keys()

    error = refused(old_store.commit, plans["decision:cents"].plan_id)
    assert error.code == "conflict" and "risk" in error.message
    assert old_store.show("decision:cents").summary == "Prices are whole cents."

    other = Workbench(old_store.root, pot="other")
    assert not other.import_memory(exported(old_store)).held
    assert approvals(other) == approvals(old_store)
    assert_sound(old_store)


def decision(key, summary):
    """The op with which REVIEWS proposed each of its decisions."""
    subject = {
        "key": key,
        "summary": summary,
        "properties": {"rationale": "The team agreed on it."},
    }
    text = "The team took this decision for the whole of the shop."
    fields = {"description": text, "truth": "user_decision", "evidence": ["ticket:1"]}
    return link(subject, "DECIDED", SHOP, **fields)


def test_a_rejection_of_format_1_is_told_to_whoever_proposes_it_again(old_store):
    plan = old_store.propose(decision("decision:rejected", "Orders are kept for a week."))
    (told,) = [issue.message for issue in plan.issues if issue.code == "rejected_before"]
    assert "ann" in told and "The law asks for ten years." in told


def test_proposing_what_waited_in_format_1_gives_that_plan_back(old_store):
    waiting = plans_by_subject(old_store)["decision:waiting"]
    plan = old_store.propose(decision("decision:waiting", "Refunds take a day."))
    assert plan.plan_id == waiting.plan_id


@pytest.mark.parametrize("step", ["_mark_commit", "_upgraded_plan"])
def test_an_interrupted_migration_leaves_format_1_whole(old_store, monkeypatch, step):
    before, real, calls = dump(old_store), getattr(upgrade, step), []

    def interrupted(*args):
        calls.append(args)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return real(*args)

    with monkeypatch.context() as patcher, pytest.raises(KeyboardInterrupt):
        patcher.setattr(upgrade, step, interrupted)
        old_store.status()
    assert dump(old_store) == before
    if not on_postgres(old_store):
        assert sql(old_store, "PRAGMA user_version") == [(1,)]
    assert_sound(old_store)
    assert "decision:cents" in approvals(old_store)


def migrate_until(root, step):
    fail_at_statement(pytest.MonkeyPatch(), step, lambda: os._exit(9))
    with SQLite.open(Path(Workbench(root).store), create=False):
        os._exit(0)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_process_killed_at_each_step_of_a_migration_leaves_format_1_whole(root):
    bench = Workbench(root)
    write(Path(bench.store).parent, {"memory.db": (REVIEWS / "memory.db").read_bytes()})
    before = dump(bench)
    for step in count(1):
        child = get_context("fork").Process(target=migrate_until, args=(root, step))
        child.start()
        child.join()
        if child.exitcode != 9:
            break
        assert dump(bench) == before and sql(bench, "PRAGMA user_version") == [(1,)]
    assert child.exitcode == 0 and step > 50
    assert_sound(bench)


def read_without_the_right_to_write(folder):
    # Imports happen while the interpreter's own files can still be read.
    import_module("workbench.store.read_only")
    for name in ("writable", "read-only"):
        write(Path(folder), {f"{name}/.graph/memory.db": (REVIEWS / "memory.db").read_bytes()})
    writable, bench = Workbench(Path(folder, "writable")), Workbench(Path(folder, "read-only"))
    assert objects(writable) and writable.check().ok and writable.propose(link())
    Path(folder).chmod(0o755)
    Path(bench.store).chmod(0o444)
    Path(bench.store).parent.chmod(0o555)
    if os.geteuid() == 0:
        os.setuid(65534)
    return objects(bench), bench.check().ok, refused(bench.propose, link(target=QUEUE)).code


def test_a_read_only_file_of_format_1_is_read_and_left_as_it_is():
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        found = pool.submit(read_without_the_right_to_write, folder).result()
        assert found == ({CACHE}, True, "store_read_only")
        store = Path(folder, "read-only/.graph/memory.db")
        assert store.read_bytes() == (REVIEWS / "memory.db").read_bytes()


@pytest.mark.skipif(not POSTGRES, reason="TEST_POSTGRES_URL is not set.")
@pytest.mark.parametrize("each_store", ["postgres"], indirect=True)
def test_roles_keep_their_rights_through_the_migration(old_store, database, monkeypatch):
    def as_role(name, rights):
        on_server(POSTGRES, f"CREATE ROLE {name} LOGIN PASSWORD '{name}'")
        sql(old_store, f"GRANT USAGE ON SCHEMA graph_workbench TO {name}")
        sql(old_store, f"GRANT {rights} ON ALL TABLES IN SCHEMA graph_workbench TO {name}")
        server = urlsplit(POSTGRES)
        place = f"{name}:{name}@{server.netloc.rpartition('@')[2]}"
        with monkeypatch.context() as patcher:
            url = server._replace(netloc=place, path=f"/{database}").geturl()
            patcher.setenv("GRAPH_DATABASE_URL", url)
            return Workbench(old_store.root)

    roles = f"{database}_reader", f"{database}_writer"
    reader = as_role(roles[0], "SELECT")
    writer = as_role(roles[1], "SELECT, INSERT, UPDATE, DELETE")
    try:
        # Only the owner may alter the tables.
        for role in (reader, writer):
            assert "owner" in refused(role.status).message
        assert_sound(old_store)

        assert objects(reader) == {CACHE} and reader.check().ok
        assert refused(reader.propose, link()).code == "store_read_only"
        payload = {"operations": [decision("decision:new", "New.")], "idempotency_key": "first"}
        plan = writer.propose(payload)
        assert writer.propose(payload | {"idempotency_key": "second"}).plan_id == plan.plan_id
        writer.reject(plan.plan_id, by="ann", reason="Not yet.")
        assert apply(writer, *payload["operations"]).outcome == "applied"
        assert writer.repair().ok
    finally:
        sql(old_store, f"DROP OWNED BY {', '.join(roles)}; DROP ROLE {', '.join(roles)}")


@pytest.fixture(params=["store", "export"])
def new(request, root):
    files = ("config.toml", "signers")
    write(root, {f".graph/{name}": (NEW / name).read_bytes() for name in files})
    git(root, "add", ".")
    git(root, "commit", "-qm", "Name the signers")
    if request.param == "store":
        shutil.copy(NEW / "memory.db", root / ".graph")
    else:
        assert not Workbench(root).import_memory(NEW / "export.ndjson").held
    return Workbench(root)


def test_format_2_opens_with_its_signatures_and_its_dismissal(new):
    assert_sound(new)
    assert new.check().unsigned == 0
    assert exported(new).read_bytes() == (NEW / "export.ndjson").read_bytes()
    assert approvals(new)["decision:cents", SHOP] == "ann"
    assert objects(new, "decision:cents", "DECIDED") == {SHOP}  # the amendment dropped the cache
    assert objects(new) == {CACHE, QUEUE}
    (left,) = new.quality("low-confidence").findings
    assert QUEUE in left.summary


def test_a_format_2_store_keeps_its_amendment(root):
    write(root, {".graph/memory.db": (NEW / "memory.db").read_bytes()})
    bench = Workbench(root)
    (listed,) = bench.plans(status="abandoned").plans
    rejection = bench.plan(listed.plan_id).rejection
    assert rejection["reason"].endswith("Not for the cache.")
    assert bench.plan(rejection["amended_to"]).amends == listed.plan_id


def alterations(value):
    """Copies of a JSON value that each differ in one place, with the path to that place."""
    if isinstance(value, dict | list):
        yield (), value | {"more": {}} if isinstance(value, dict) else [*value, {"source_ref": "x"}]
        for name in value if isinstance(value, dict) else range(len(value)):
            for path, altered in alterations(value[name]):
                whole = copy.copy(value)
                whole[name] = altered
                yield (name, *path), whole
    elif isinstance(value, str):
        yield (), value[:-1] + "01"[value.endswith("0")]
    else:
        yield (), 7 if value is None else value + 1


def test_a_format_2_id_covers_every_field_of_its_body():
    signed = ("batch", "before", "salt", "plan_id", "proposer", "risk", "reverts", "notes")
    signed += ("redaction",)
    bodies = [line["entry"] for line in lines_of(NEW / "export.ndjson")]
    redactions = Redactions(body["redaction"] for body in bodies if "redaction" in body)
    for line in lines_of(NEW / "export.ndjson"):
        body = line["entry"]
        assert entry.has_id(body, to_json(body), line["id"])
        for path, altered in alterations(body):
            if path in (("batch",), ("before",)):
                continue  # their parts are fixed, and reading an export refuses any other
            if entry.is_erased(body):  # its redaction proves the rest
                is_whole = entry.has_id(altered, to_json(altered), line["id"])
                assert not (is_whole and redactions.vouch_for(line["id"], altered)), path
                continue
            assert not entry.has_id(altered, to_json(altered), line["id"]), path
            if path and path[0] in signed:
                assert entry.plan_digest(altered) != body["digest"], path


def test_a_format_2_id_and_digest_know_a_text_only_by_its_salted_hash():
    """Every text that make_format_2.py wrote can be erased, and the id still holds."""
    words = ["Prices are whole cents", "Floats round badly", "checkout", "Seen in a trace", "Till"]
    words += ["Measured since", "Plain to see", "first-request", "A door code"]
    wanted, erased = Wanted(words), set()
    for line in lines_of(NEW / "export.ndjson"):
        body = line["entry"]
        if entry.is_erased(body):
            continue
        erased |= {word for word in words if word in to_json(body)}
        erasures = [one._asdict() for one in new_erasures(line["id"], body, wanted.places(body))]
        body = Redactions([{"erasures": erasures, "seals": {}}]).erase(line["id"], body)
        assert not wanted.is_in(body)
        assert entry.has_id(body, to_json(body), line["id"])
    assert erased == set(words)


def test_format_2_keeps_its_redaction_and_its_clash(new):
    assert new.show(CACHE).summary == "The door code is [redacted] for now."
    (clash,) = new.quality("conflicting-claims").findings
    assert QUEUE in clash.summary


@pytest.mark.usefixtures("each_store")
def test_format_1_gains_the_stems_of_its_texts(old_store, monkeypatch):
    monkeypatch.setattr(stems, "languages_of", lambda text: ["spanish"])  # its texts are English
    assert old_store.check().ok
    texts = sql(old_store, "SELECT words FROM entities_words")
    assert texts and all(stems.markers()["spanish"] in text for (text,) in texts)

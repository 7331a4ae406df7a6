"""`repair` on files whose pages were really overwritten."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from itertools import count
from multiprocessing import get_context
from pathlib import Path

import pytest

from workbench import Workbench
from workbench.store import damaged, sqlite

from helpers import FIXTURES, apply, commit, end, git, link, objects, refused, run, sql, write

PAGE, TABLE_LEAF = 4096, 13
FROM_THE_LOG = {"entities", "claims", "repositories", "counts"}


@pytest.fixture
def full(bench, root):
    """A store with two pots, an open plan and an inbox item."""
    for number in range(4):
        apply(bench, link(target=f"service:s{number}"))
    apply(Workbench(root, pot="other"), link())
    bench.propose(end(target="service:s0"))
    bench.inbox_add("Who owns the shop? " * 300)
    return bench


def contents(bench):
    return {
        "log": sql(bench, "SELECT pot, id, body FROM log ORDER BY pot, seq"),
        "plans": sql(bench, "SELECT pot, id, status, work FROM plans ORDER BY pot, id"),
        "inbox": sql(bench, "SELECT pot, id, item FROM inbox"),
        "settings": sql(bench, "SELECT pot, name, value FROM settings WHERE name NOT LIKE 'sync%'"),
    }


def overwrite(bench, start, data):
    with open(bench.store, "r+b") as file:
        file.seek(start)
        file.write(data)


def ruin_root(bench, name):
    [(page,)] = sql(bench, "SELECT rootpage FROM sqlite_master WHERE name = ?", name)
    overwrite(bench, (page - 1) * PAGE, random.Random(page).randbytes(PAGE))


def ruin_commit(bench, seq):
    """Overwrite the page that holds the start of a log entry."""
    [(chain,)] = sql(bench, "SELECT chain FROM log WHERE pot = 'default' AND seq = ?", seq)
    data = Path(bench.store).read_bytes()
    for start in range(0, len(data), PAGE):
        # An inner page may keep a dead copy of the entry.
        if data[start] == TABLE_LEAF and chain.encode() in data[start : start + PAGE]:
            overwrite(bench, start, bytes(PAGE))


def push(bench):
    git(bench.root, "init", "-q", "--bare", bench.root.parent / "remote.git")
    git(bench.root, "remote", "add", "origin", bench.root.parent / "remote.git")
    assert bench.sync().sent


def assert_honest(bench, before, result):
    """Whatever is gone was named, or its table was said to be in doubt."""
    after, salvage = contents(bench), result.salvage
    for table, rows in before.items():
        gone = {row[:2] for row in rows if row not in after[table]}
        if table == "plans":  # a committed plan goes with its commit
            gone -= {row[:2] for row in rows if row[2] == "committed"}
        named = {(one.pot, one.id) for one in salvage.lost if one.table == table}
        assert gone <= named or table in salvage.unknown, table
        assert named.isdisjoint(row[:2] for row in after[table])
    assert not result.ok or sorted(after["log"]) == sorted(before["log"])
    assert bench.check().ok and Workbench(bench.root, pot="other").check().ok


def test_every_table_is_salvaged_or_follows_from_the_log(full):
    names = sql(full, "SELECT name FROM sqlite_master WHERE type = 'table'")
    assert {name for (name,) in names if "_words" not in name} == {*damaged.TABLES, *FROM_THE_LOG}


def test_a_bad_page_in_each_table_and_index(full):
    before, path = contents(full), Path(full.store)
    sound = path.read_bytes()
    for (name,) in sql(full, "SELECT name FROM sqlite_master WHERE rootpage > 2"):
        path.write_bytes(sound)
        ruin_root(full, name)
        ruined, result = path.read_bytes(), full.repair()
        assert result.ok and not result.salvage.unknown, name
        assert Path(result.salvage.damaged_file).read_bytes() == ruined
        assert_honest(full, before, result)
        if name not in damaged.TABLES:
            assert contents(full) == before and not result.salvage.lost, name


def test_the_end_of_a_long_text_is_overwritten(full):
    [item] = full.inbox_list().items
    start = Path(full.store).read_bytes().rindex(b"Who owns the shop?") // PAGE * PAGE
    overwrite(full, start, bytes(PAGE))
    result = full.repair()
    assert result.ok and [one.id for one in result.salvage.lost] == [item.item_id]


@pytest.mark.parametrize("length", [16, 100, PAGE])
def test_an_overwritten_header_loses_no_commit(full, length):
    before = contents(full)
    overwrite(full, 0, random.Random(1).randbytes(length))
    result = full.repair()
    assert result.ok and result.salvage.commits == 5
    assert_honest(full, before, result)
    if length < PAGE:
        [plan] = full.plans(status="review_required").plans
        assert contents(full) == before and commit(full, plan).outcome == "applied"


@pytest.mark.parametrize("cut", [100, PAGE, 4 * PAGE + 7, 30 * PAGE])
def test_a_truncated_file(full, cut):
    before = contents(full)
    push(full)
    os.truncate(full.store, Path(full.store).stat().st_size - cut)
    assert_honest(full, before, full.repair())
    assert len(objects(full)) == 4


def test_a_lost_commit_is_named_and_those_that_rest_on_it_are_exported(full, root):
    before = contents(full)
    full.export_memory(root / "backup.ndjson")
    ruin_commit(full, 3)
    done = run(root, "repair")
    assert done.returncode == 3
    [path] = Path(full.store).parent.glob("damaged-*/report.json")
    report = json.loads(path.read_text())
    gone = {row[1] for row in before["log"] if row not in contents(full)["log"]}
    assert gone and gone == {one["id"] for one in report["lost"]}
    assert all(one in done.stdout.decode() for one in (*gone, report["damaged_file"]))
    assert full.check().ok
    assert any("could not be recovered" in item.summary for item in full.inbox_list().items)

    unreadable = [one["id"] for one in report["lost"] if not one["is_exported"]]
    lines = (root / "backup.ndjson").read_text().splitlines()
    found = [line for line in lines if json.loads(line)["id"] in unreadable]
    write(root, {"found.ndjson": "\n".join(found)})
    for export in (root / "found.ndjson", *report["exports"][:1]):
        assert not full.import_memory(export).held
    assert len(objects(full)) == 4


@pytest.mark.parametrize("harm", ["page", "row"])
def test_the_branch_fills_a_gap_below_commits_that_were_not_pushed(full, harm):
    push(full)
    apply(full, link(target="service:late"))
    before = contents(full)
    if harm == "page":
        ruin_commit(full, 2)
    else:
        sql(full, "UPDATE log SET body = replace(body, 'service:s1', 'service:s9')")
    result = full.repair()
    assert result.ok and result.salvage.from_branch and contents(full) == before
    [plan] = full.plans(status="review_required").plans
    assert commit(full, plan).outcome == "applied" and full.sync().sent == 2


@pytest.mark.parametrize("data", [b"", b"junk" * 9999])
def test_a_file_of_which_nothing_is_left(full, data):
    path = Path(full.store)
    sound = path.read_bytes()
    path.write_bytes(data)
    assert refused(full.repair).code == "store_damaged"
    assert path.read_bytes() == data and not [*path.parent.glob("damaged-*")]

    path.write_bytes(sound)
    push(full)
    path.write_bytes(data)
    result = full.repair()
    assert not result.ok and "never pushed" in result.problems[0]
    assert result.salvage.from_branch == len(objects(full)) == 4 and full.check().ok


def test_a_damaged_store_of_format_1(bench, tmp_path):
    old = (FIXTURES / "format-1-reviews" / "memory.db").read_bytes()
    (tmp_path / "sound").mkdir()
    sound = Workbench(tmp_path / "sound")
    for one in (sound, bench):
        write(Path(one.store).parent, {"memory.db": old})
    ruin_root(bench, "claims")
    result = bench.repair()
    assert result.ok and not (result.salvage.lost or result.salvage.unknown)
    assert bench.status().backend.counts == sound.status().backend.counts
    assert contents(bench)["log"] == contents(sound)["log"]
    for table in ("plans", "rejections"):
        query = f"SELECT fingerprint FROM {table} ORDER BY fingerprint"
        assert sql(bench, query) == sql(sound, query)


HOLD = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.execute("INSERT INTO settings VALUES ('default', 'late', 'in the write-ahead log')")
print(flush=True)
sys.stdin.read()
"""


def holding(bench):
    """Start a process that has written to the store, and keeps it open."""
    command = [sys.executable, "-c", HOLD, bench.store]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    child.stdout.readline()
    return child


def test_repair_waits_for_other_processes_and_keeps_what_they_wrote(full, monkeypatch):
    ruin_root(full, "claims")
    with holding(full) as child:
        with monkeypatch.context() as patcher:
            patcher.setattr(sqlite, "LOCK_WAIT_SECONDS", 0.05)
            assert refused(full.repair).code == "store_locked"
        threading.Timer(0.3, child.kill).start()
        assert full.repair().ok
    assert sql(full, "SELECT 1 FROM settings WHERE name = 'late'")


def test_repair_waits_for_other_threads(full, monkeypatch):
    ruin_root(full, "claims")
    monkeypatch.setattr(sqlite, "LOCK_WAIT_SECONDS", 0.05)
    with sqlite.SQLite.open(Path(full.store), create=False):
        assert refused(full.repair).code == "store_locked"


def test_a_connection_that_was_made_before_the_repair_sees_the_new_store(full):
    ruin_root(full, "claims")
    with closing(sqlite3.connect(full.store)) as early:
        assert full.repair().ok
        assert early.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def repair_until(root, step):
    """Repair, but die after one of the calls that change files."""
    counter = count(1)

    def die_in_turn():
        if next(counter) == step:
            os._exit(9)

    for module, name in ((os, "fsync"), (shutil, "copyfileobj")):

        def mortal(*args, real=getattr(module, name)):  # noqa: B008
            real(*args)
            die_in_turn()

        setattr(module, name, mortal)
    Workbench(root).repair()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_kill_at_each_step_loses_nothing(full, root):
    before, path = contents(full), Path(full.store)
    ruin_root(full, "claims")
    ruined = path.read_bytes()
    for step in count(1):
        path.write_bytes(ruined)
        child = get_context("fork").Process(target=repair_until, args=(root, step))
        child.start()
        child.join()
        assert full.repair().ok and contents(full) == before
        if child.exitcode != 9:
            break
    assert child.exitcode == 0 and step > 10 and not Path(f"{path}.repair").exists()

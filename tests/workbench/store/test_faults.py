"""Crashes, full disks, locks, damage and upgrades. None may lose what was acknowledged."""

import json
import os
import resource
import sqlite3
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from importlib import import_module
from itertools import count
from multiprocessing import get_context
from pathlib import Path

import pytest

from workbench import GraphError, Workbench
from workbench.store import schema, sqlite

from helpers import (
    BOTH_STORES,
    CACHE,
    NEEDS,
    QUEUE,
    SHOP,
    apply,
    commit,
    dump,
    end,
    envelope,
    fail_at_statement,
    link,
    objects,
    owner,
    patch,
    refused,
    set_format,
    sql,
)  # fmt: skip


def in_processes(workers):
    return ProcessPoolExecutor(workers, get_context("spawn"))


def disk_error():
    error = sqlite3.OperationalError("disk I/O error")
    error.sqlite_errorname = "SQLITE_IOERR_WRITE"
    raise error


def risky_plan(bench):
    apply(bench, link())
    return bench.propose([end(), link(target=QUEUE), patch(name="Till")])


def test_a_failure_at_each_step_of_a_commit_leaves_all_or_nothing(bench, monkeypatch):
    plan = risky_plan(bench)
    before, untouched = dump(bench), 0
    for step in count(1):
        with monkeypatch.context() as patcher:
            fail_at_statement(patcher, step, disk_error)
            assert refused(bench.commit, plan.plan_id, approved_by="reviewer").retryable
        if dump(bench) != before:
            break
        untouched += 1
    assert untouched > 20
    assert commit(bench, plan).outcome == "already_committed"
    assert (objects(bench), bench.show(SHOP).name) == ({QUEUE}, "Till")


def die_at(root, plan_id, step):
    fail_at_statement(pytest.MonkeyPatch(), step, lambda: os._exit(9))
    Workbench(root).commit(plan_id, approved_by="reviewer")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_process_killed_at_each_step_of_a_commit_leaves_all_or_nothing(bench, root):
    plan = risky_plan(bench)
    before = dump(bench)
    for step in count(1):
        child = get_context("fork").Process(target=die_at, args=(root, plan.plan_id, step))
        child.start()
        child.join()
        assert child.exitcode == 9
        if dump(bench) != before:
            break
    assert step > 20
    assert commit(bench, plan).outcome == "already_committed"


def write_many(root, number):
    bench = Workbench(root)
    return [apply(bench, link(target=f"service:s{number}-{n}")).mutation_id for n in range(25)]


def try_commit(root, plan_id):
    try:
        return Workbench(root).commit(plan_id, approved_by="reviewer").outcome
    except GraphError as error:
        return error.code


@BOTH_STORES
def test_processes_writing_at_once_lose_nothing_and_clash_exactly(bench, root):
    with in_processes(4) as pool:
        done = [one for ids in pool.map(write_many, [root] * 4, range(4)) for one in ids]
        assert len(set(done)) == len(objects(bench)) == 100

        rivals = [bench.propose(owner(f"t{n}")).plan_id for n in range(4)]
        assert sorted(pool.map(try_commit, [root] * 4, rivals)) == ["applied"] + ["conflict"] * 3
        same = [bench.propose(link()).plan_id] * 4
        assert sorted(pool.map(try_commit, [root] * 4, same)) == ["already_committed"] * 3 + [
            "applied"
        ]


def test_a_full_disk(bench, root):
    apply(bench, link())
    plan = bench.propose([link(QUEUE, NEEDS, f"service:s{n}") for n in range(500)])

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    code, reply = envelope(root, "commit", plan.plan_id, preexec_fn=little_room)
    assert (code, reply["error"]["code"], reply["error"]["retryable"]) == (2, "disk_full", True)
    assert (objects(bench), commit(bench, plan).outcome) == ({CACHE}, "applied")


def use_read_only(folder):
    bench = Workbench(folder)
    apply(bench, link())
    import_module("workbench.store.read_only")
    objects(bench)  # imports happen while the interpreter's own files can still be read
    Path(folder).chmod(0o755)
    Path(bench.store).chmod(0o444)
    Path(bench.store).parent.chmod(0o555)
    if os.geteuid() == 0:
        os.setuid(65534)
    return objects(bench), refused(bench.propose, link(target=QUEUE)).code


def test_a_read_only_folder_can_be_read_but_not_written():
    with tempfile.TemporaryDirectory() as folder, in_processes(1) as pool:
        assert pool.submit(use_read_only, folder).result() == ({CACHE}, "store_read_only")


def test_a_locked_store_can_be_read_and_the_wait_to_write_is_bounded(bench, monkeypatch):
    apply(bench, link())
    monkeypatch.setattr(sqlite, "LOCK_WAIT_SECONDS", 0.05)
    with closing(sqlite3.connect(bench.store)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert objects(bench) == {CACHE}
        error = refused(bench.propose, link(target=QUEUE))
    assert (error.code, error.retryable, error.exit_code) == ("store_locked", True, 2)


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda _: b"junk" * 999, lambda data: data[:9000]]
)
def test_a_damaged_store_is_named_and_left_alone(bench, damage):
    apply(bench, link())
    path = Path(bench.store)
    path.write_bytes(data := damage(path.read_bytes()))
    assert refused(bench.show, SHOP).code == refused(bench.propose, link()).code == "store_damaged"
    assert path.read_bytes() == data


@BOTH_STORES
def test_a_newer_format_is_refused(bench, root):
    apply(bench, link())
    set_format(bench, 99)
    code, reply = envelope(root, "status")
    assert (code, reply["error"]["code"]) == (2, "store_too_new")
    assert "format 99" in json.dumps(reply)


def test_a_migration_is_whole_or_absent(bench, monkeypatch):
    apply(bench, link())
    before, current = dump(bench), list(schema.MIGRATIONS)
    monkeypatch.setattr(sqlite, "MIGRATIONS", [*current, ("DELETE FROM claims", "NOT SQL")])
    refused(bench.status)
    assert dump(bench) == before
    monkeypatch.setattr(sqlite, "MIGRATIONS", [*current, ("ALTER TABLE claims ADD note TEXT",)])
    assert objects(bench) == {CACHE}
    assert sql(bench, "PRAGMA user_version") == [(len(current) + 1,)]

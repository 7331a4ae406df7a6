"""A sandbox in which the store cannot be written, while a process outside it writes."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from helpers import (
    CACHE,
    FIXTURES,
    GRAPH,
    QUEUE,
    TEXT,
    TILL,
    apply,
    git,
    link,
    objects,
    sql,
    write,
)

# A user namespace lets anyone mount, and a mount binds root too, which file modes do not.
UNSHARE = ["unshare", "--map-root-user", "--mount"]
MOUNT = 'mount --bind "$0" "$0" && mount -o remount,ro,bind "$0" && cd "$PWD" && exec "$@"'

# Runs each line of its input, and prints the value of `answer`.
INTERPRETER = f"""
import json, sys
sys.path.insert(0, {str(FIXTURES.parent)!r})
from pathlib import Path
from helpers import *
from workbench.store import read_only, sqlite
bench = Workbench()
for line in sys.stdin:
    answer = None
    try:
        exec(json.loads(line))
    except GraphError as error:
        answer = error.code
    print(json.dumps(answer, default=sorted), flush=True)
"""


@pytest.fixture(scope="module", autouse=True)
def can_mount(tmp_path_factory):
    command = read_only(tmp_path_factory.mktemp("mount"), "true")
    if not shutil.which("unshare") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("needs `unshare` and user namespaces, to mount a folder read-only")


@pytest.fixture
def shop(root):
    write(root, TILL)
    git(root, "add", ".")
    git(root, "commit", "-qm", "Start")
    return root


def read_only(folder, *command):
    return [*UNSHARE, "sh", "-c", MOUNT, str(folder), *command]


@contextmanager
def python(cwd, protected=None):
    """Start a process, which cannot write in `protected`. Gives a function that runs code in it."""
    command = [sys.executable, "-c", INTERPRETER]
    command = read_only(protected, *command) if protected else command
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=cwd, **pipes) as process:

        def run(code):
            print(json.dumps(code), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline() or '"ended"')

        yield run


@pytest.fixture
def inside(shop):
    with python(shop, shop / ".git") as run:
        yield run


def side_files(bench):
    return [suffix for suffix in ("-wal", "-shm") if os.path.exists(bench.store + suffix)]


def content(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


READS = [
    "context('the tax rate', paths=['src/shop/tax.py'])",
    "search_entities('tax')",
    "read('decisions.active_decisions', query='tax')",
    "status()",
    "pots()",
    "history()",
    "quality()",
    "plans()",
    "prune_plans(dry_run=True)",
    "inbox_list()",
    "mutate([link(target='service:mail')], dry_run=True)",
    "export_memory(bench.root.parent / 'memory.ndjson')",
    "check()",
]
CODE_READS = ["impact(['src/shop/tax.py'])", "units()", "build(verify=True)"]


def failures(run, reads):
    return {read: code for read in reads if (code := run(f"bench.{read}"))}


@pytest.mark.parametrize("store", ["missing", "present", "format 1"])
def test_every_read_works_where_git_is_read_only(shop, bench, inside, store):
    if store == "present":
        apply(bench, link())
    elif store == "format 1":
        old = (FIXTURES / "format-1/memory.db").read_bytes()
        write(shop, {".git/graph/memory.db": old})
    write(shop, {"src/shop/tax.py": TILL["src/shop/tax.py"].replace("20", "21")})
    assert failures(inside, READS + CODE_READS) == {}
    assert inside("answer = bench.check().ok") is True
    assert inside("answer = bench.status().backend.exists") == (store != "missing")
    assert bench.build().status == "up_to_date"


def test_a_linked_worktree_reads_the_shared_store(shop, bench, tmp_path):
    apply(bench, link())
    git(shop, "worktree", "add", "-q", tmp_path / "side")
    with python(tmp_path / "side", shop / ".git") as inside:
        assert failures(inside, READS + CODE_READS) == {}
        assert inside("answer = objects(bench)") == [CACHE]


def test_a_wholly_read_only_checkout_answers_from_what_it_has(shop, bench):
    apply(bench, link())
    with python(shop, shop) as inside:
        assert failures(inside, READS + CODE_READS) == dict.fromkeys(CODE_READS, "store_read_only")
        assert "The code was left out" in inside(f"answer = bench.{READS[0]}.warnings[0]")
        bench.build()
        assert failures(inside, READS + CODE_READS) == {}
        write(shop, {"src/shop/new.py": ""})
        assert inside(f"answer = bench.{CODE_READS[0]}.index.status") == "stale"


def test_every_write_is_refused_and_leaves_nothing(shop, bench, inside, tmp_path):
    assert inside("bench.propose(link())") == "store_read_only"
    done = apply(bench, link())
    plan = bench.propose(link(target=QUEUE)).plan_id
    bench.export_memory(tmp_path / "memory.ndjson")
    write(tmp_path, {"ops.ndjson": json.dumps(link(target="service:mail"))})
    writes = [
        "propose(link(target='service:mail'))",
        "mutate([link(target='service:mail')])",
        f"record('decision', {TEXT!r})",
        f"commit({plan!r})",
        f"approve({plan!r}, by='Ann')",
        f"reject({plan!r}, by='Ann', reason='No.')",
        f"revert({done.mutation_id!r})",
        "bulk_apply(bench.root.parent / 'ops.ndjson')",
        "import_memory(bench.root.parent / 'memory.ndjson')",
        "inbox_add(summary='Look at this.')",
        "repair()",
    ]
    before = content(tmp_path)
    assert failures(inside, writes) == dict.fromkeys(writes, "store_read_only")
    assert content(tmp_path) == before


def test_the_command_says_to_use_the_mcp_tool(shop):
    command = read_only(shop / ".git", *GRAPH, "inbox", "add", "--summary", "Look at this.")
    done = subprocess.run(command, cwd=shop, capture_output=True, text=True)
    assert done.returncode == 2
    assert "nothing was written" in done.stderr and "use the MCP tool" in done.stderr


def test_a_live_writer_s_commits_are_seen_and_its_open_transaction_is_not(bench, inside):
    apply(bench, link())
    with closing(sqlite3.connect(bench.store)) as other:
        other.execute("SELECT * FROM settings").fetchall()
        apply(bench, link(target=QUEUE))
        other.execute("DELETE FROM claims")
        assert side_files(bench) == ["-wal", "-shm"]
        assert inside("answer = objects(bench)") == [CACHE, QUEUE]
        assert inside("answer = bench.check().ok") is True


@pytest.mark.parametrize("left", ["both", "no -shm", "only the header"])
def test_what_a_killed_writer_committed_is_seen(shop, bench, inside, left):
    apply(bench, link())
    with python(shop) as writer:
        writer("held = sqlite3.connect(bench.store); held.execute('PRAGMA user_version')")
        writer("apply(bench, link(target=QUEUE))")
        writer("os.kill(os.getpid(), 9)")
    assert side_files(bench) == ["-wal", "-shm"]
    if left == "no -shm":
        os.remove(f"{bench.store}-shm")
    elif left == "only the header":
        os.truncate(f"{bench.store}-wal", 32)
    expected = [CACHE] if left == "only the header" else [CACHE, QUEUE]
    assert inside("answer = objects(bench)") == expected
    assert sorted(objects(bench)) == expected


@pytest.mark.parametrize("in_place", [False, True])
def test_a_read_keeps_its_state_while_writers_come_and_go(bench, inside, in_place):
    apply(bench, link())
    with closing(sqlite3.connect(bench.store)) as other:
        if in_place:
            other.execute("PRAGMA user_version")
        inside("opened = sqlite.SQLite.open(Path(bench.store), False); db = opened.__enter__()")
    assert inside("answer = objects(bench)") == [CACHE]  # which must not drop the first one's locks
    apply(bench, link(target=QUEUE))
    sql(bench, "PRAGMA wal_checkpoint")
    assert bool(side_files(bench)) == in_place
    assert inside("answer = db.rows('SELECT object FROM claims')") == [[CACHE]]
    assert inside("answer = objects(bench)") == [CACHE, QUEUE]


@pytest.mark.parametrize("most_in_memory", [0, 10**9])
def test_a_copy_is_dropped_if_a_writer_came_and_went_meanwhile(bench, inside, most_in_memory):
    apply(bench, link())
    # The third look at the side files follows the copying. It waits for a line of input.
    inside(f"""
read_only._MOST_BYTES_IN_MEMORY = {most_in_memory}
look, looks = read_only._SideFiles.of, []
def slow_look(path):
    looks.append(path)
    if len(looks) == 3:
        print('"copied"', flush=True)
        input()
    return look(path)
read_only._SideFiles.of = slow_look
""")
    assert inside("answer = objects(bench)") == "copied"
    apply(bench, link(target=QUEUE))
    assert inside("go on") == [CACHE, QUEUE]
    bench.status()  # the last to close deletes the side files
    assert side_files(bench) == []
    assert inside("answer = objects(bench)") == [CACHE, QUEUE]


def test_a_sandbox_that_shows_the_store_as_writable_can_read_it(bench, inside):
    apply(bench, link())
    inside("sqlite._can_write = lambda path: True")
    assert inside("answer = objects(bench)") == [CACHE]
    assert inside("bench.propose(link(target=QUEUE))") == "store_read_only"


def test_check_finds_a_damaged_search_index(bench, inside):
    apply(bench, link())
    sql(bench, "DELETE FROM claims_words_data WHERE id > 10")
    assert inside("answer = bench.check().ok") is False


@pytest.mark.parametrize("data", [b"", b"short", b"no database " * 1000])
def test_a_file_that_is_no_store_is_called_damaged(shop, inside, data):
    write(shop, {".git/graph/memory.db": data})
    assert inside("bench.status()") == "store_damaged"

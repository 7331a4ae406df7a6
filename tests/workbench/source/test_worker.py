"""A file that crashes or hangs a grammar is skipped, and all else goes on."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from workbench.source import parsing, worker
from workbench.source.pins.base import Missing
from workbench.source.pins.file import CitedFile

from helpers import write

# It goes into every worker, and makes Go's parser fail within C code, as a grammar would.
FAULTS = """\
import ctypes, itertools
from workbench.source.languages import go
sound = go.parse
def parse(path, text):
    if "crash" in text:
        ctypes.string_at(0)
    if "hang" in text:
        sum(itertools.count())
    return sound(path, text)
"""
FILES = {
    "a.go": "package a\nfunc A() {}\n",
    "b.go": "package crash\n",
    "c.go": "package hang\n",
    "d.py": "def d(): pass\n",
}

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has no signals")


@pytest.fixture(autouse=True)
def faulty(monkeypatch):
    exec(FAULTS, names := {})
    monkeypatch.setattr(names["go"], "parse", names["parse"])
    start = worker._START.replace("serve()", f"exec({FAULTS + 'go.parse = parse'!r}); serve()")
    monkeypatch.setattr(worker, "_START", start)
    monkeypatch.setattr(worker, "SECONDS", 1.0)
    monkeypatch.setattr(parsing, "_IDLE", [])


@pytest.mark.parametrize("how", ["alone", "in a thread", "on all cores"])
def test_the_build_names_the_files_and_goes_on(bench, root, monkeypatch, how):
    write(root, FILES)
    if how == "on all cores":
        monkeypatch.setattr(parsing, "_WORTH_WORKERS", 1)
        monkeypatch.setattr(parsing, "cores", lambda: 2)
    with ThreadPoolExecutor() as pool:
        built = pool.submit(bench.build).result() if how == "in a thread" else bench.build()
    assert {gap.path: gap.reason for gap in built.skipped_files} == {
        "b.go": "the parser crashed on it",
        "c.go": "the parser hung on it, and was stopped",
    }
    assert (built.symbols, built.files.unread) == (2, 2)


def test_a_caller_that_leaves_does_not_wait_for_a_file_that_hangs(monkeypatch):
    monkeypatch.setattr(worker, "SECONDS", 3600.0)
    monkeypatch.setattr(worker, "_BATCH_BYTES", 1)
    monkeypatch.setattr(parsing, "_WORTH_WORKERS", 1)
    monkeypatch.setattr(parsing, "cores", lambda: 2)
    jobs = [parsing.Job(path, FILES[path].encode(), False) for path in ("a.go", "c.go")]
    with parsing.parse_all(jobs) as parses:
        assert len(next(parses)) == len(parsing.PARTS)


def test_a_worker_that_is_cancelled_as_it_starts_leaves_no_work_to_its_caller(monkeypatch):
    monkeypatch.setattr(worker, "_START", "import sys; sys.stdin.read()")  # it never greets
    starting = worker.Worker(parsing._handle)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(starting.call, [], 0)
        while starting._process is None:
            time.sleep(0.001)
        starting.cancel()
        assert isinstance(call.exception(), worker.Cancelled)


def test_such_a_file_is_pinned_as_text():
    file = CitedFile("b.go", FILES["b.go"].encode())
    assert "words" not in file.pin("L1")
    with pytest.raises(Missing, match="the parser crashed on it"):
        file.pin("B")


def test_where_no_worker_starts_the_build_parses_by_itself(bench, root, monkeypatch):
    monkeypatch.setattr(parsing, "can_fork", lambda: False)
    monkeypatch.setattr(worker, "_START", "raise SystemExit(1)")
    write(root, {"d.py": FILES["d.py"]})
    assert bench.build().symbols == 1

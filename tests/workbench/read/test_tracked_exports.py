"""An export that git tracks: reads notice one that was not imported, and units show it as facts."""

import json
import shutil
import subprocess

import pytest

from workbench import Workbench

from helpers import CACHE, NEEDS, QUEUE, SHOP, apply, git, link, refused, retract, run, write

NAME = "notes/memory.ndjson"


@pytest.fixture
def author(tmp_path, root):
    """A memory elsewhere, whose export of one commit is tracked in `root`."""
    (tmp_path / "author").mkdir()
    other = Workbench(tmp_path / "author", actor="ana")
    apply(other, link())
    other.export_memory(root / NAME)
    git(root, "add", ".")
    git(root, "commit", "-qm", "Share")
    return other


def test_a_read_warns_and_a_gate_fails_until_it_is_imported(author, bench, root):
    [warning] = bench.history().warnings
    assert f"lacks 1 commit of the export {NAME}" in warning and f"graph import {NAME}" in warning
    assert warning in bench.context("the shop").warnings
    assert warning in refused(bench.show, SHOP).message
    assert warning in refused(bench.quality, "stale-facts", fail_on="error").message
    bench.import_memory(root / NAME)
    assert bench.quality("stale-facts", fail_on="error").warnings == []
    apply(author, link(target=QUEUE))
    author.export_memory(root / NAME)
    assert "lacks 1 commit" in bench.history().warnings[0]


def test_a_gate_finds_an_export_of_any_name(author, bench, root):
    git(root, "mv", NAME, "notes/team.graph")
    assert "notes/team.graph" in refused(bench.quality, "stale-facts", fail_on="error").message
    bench.import_memory(root / "notes/team.graph")
    assert bench.quality("stale-facts", fail_on="error").warnings == []


def test_an_attribute_says_that_an_export_is_not_this_projects_memory(author, bench, root):
    shutil.copy(root / NAME, root / "notes/team.graph")
    write(root, {".gitattributes": "notes/** -graph-import\n"})
    git(root, "add", ".")
    assert bench.quality("stale-facts", fail_on="error").status == "ok"


def test_an_unchanged_export_is_not_read_again(author, bench, root, monkeypatch):
    bench.import_memory(root / NAME)
    bench.history()
    apply(bench, link(target=QUEUE))
    monkeypatch.setattr(subprocess, "run", lambda *args, **_: pytest.fail(f"ran {args}"))
    monkeypatch.setattr("workbench.read.tracked_exports.open_export", pytest.fail)
    assert bench.history().warnings == []


def test_another_store_is_asked_anew(author, bench, root, tmp_path, monkeypatch):
    bench.import_memory(root / NAME)
    assert bench.history().warnings == []
    monkeypatch.setenv("GRAPH_HOME", str(tmp_path / "home"))
    assert Workbench(root).history().warnings


def test_it_may_be_in_another_pot(author, bench, root):
    assert bench.history().warnings
    Workbench(root, pot="team").import_memory(root / NAME)
    assert bench.history().warnings == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_another_tool_saved_is_still_an_export(author, bench, root, encoding):
    line = json.dumps(json.loads((root / NAME).read_text()), sort_keys=True)
    write(root, {NAME: f"\r\n<<<<<<< HEAD\r\n{line}\r\n".encode(encoding)})
    assert "lacks 1 commit" in bench.history().warnings[0]


def test_other_files_are_no_exports(author, bench, root):
    (root / NAME).rename(root / "untracked.ndjson")
    write(root, {"words.jsonl": '{"id":"abc","entry":{"word":"x"}}\n', "b.ndjson": b"\xff\xfe\0"})
    git(root, "add", "words.jsonl", "b.ndjson")
    assert bench.history().warnings == []


def test_units_show_a_changed_export_as_facts(author, bench, root):
    apply(author, retract(), link(target=QUEUE, description="Orders wait here, says @ana."))
    author.export_memory(root / NAME)
    result = bench.units()
    [commit] = result.units[0].memory_commits
    assert (commit.status, commit.summary.proposer, result.files_not_analysed) == (
        "added",
        "ana",
        0,
    )
    assert commit.summary.facts == [
        f"- {SHOP} {NEEDS} {CACHE} (retracted): Wrong.",
        f"+ {SHOP} {NEEDS} {QUEUE}: Orders wait here, says @ana.",
    ]
    printed = run(root, "units", "--markdown").stdout.decode()
    assert f"- `{commit.summary.facts[1]}`" in printed and "approved by reviewer" in printed


@pytest.mark.parametrize(
    ("edit", "status", "is_read"),
    [
        (lambda text: "", "removed", True),
        (lambda text: text.replace("Some words", "Other words"), "altered", True),
        (lambda text: text[:200], "altered", False),
        (lambda text: text.replace('"batch":{', '"batch":{"x":1,'), "altered", False),
    ],
)
def test_units_flag_an_export_that_was_edited(author, bench, root, edit, status, is_read):
    write(root, {NAME: edit((root / NAME).read_text())})
    [commit] = bench.units().units[0].memory_commits
    assert (commit.status, bool(commit.summary)) == (status, is_read)

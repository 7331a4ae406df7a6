import shutil
import subprocess
import time

import pytest
from test_build import assert_equals_a_clean_build, contents, index_sql

from workbench import Workbench
from workbench.builders import history
from workbench.source import head

from helpers import git, objects, run, write

LONG = "".join(f"line_{n} = {n}\n" for n in range(30))


def save(root, subject, files=(), *options):
    write(root, dict(files))
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", subject, *options)
    return f"activity:git:{git(root, 'rev-parse', 'HEAD')}"


def touched(bench):
    """The files of each commit, by its subject."""
    bench.build()
    rows = index_sql(
        bench,
        "SELECT e.key, object FROM entities e LEFT JOIN claims ON subject = e.key WHERE type = 'Activity'",
    )
    found = {}
    for key, target in rows:
        found.setdefault(key, set()).update([target.split(":", 2)[2]] if target else [])
    return {bench.show(key).summary: paths for key, paths in found.items()}


def clone(root, *options):
    git(root.parent, "clone", "-q", *options, root.as_uri(), "copy")
    return Workbench(root.parent / "copy")


def test_a_commit_is_an_event_with_its_author_time_and_files(bench, root, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2024-03-01T09:00:00+09:00")
    files = {"größe.py": "", "a b/c.txt": "x"}
    key = save(root, "Add sizes\n\nBecause.", files, "--date=2024-02-01T00:00Z")
    built = bench.build(verify=True)
    assert (built.commits, built.history_truncated, built.warnings) == (1, False, [])
    assert built.verification.ok and touched(bench) == {"Add sizes": set(files)}
    assert bench.show(key).properties == {
        "verb": "committed",
        "occurred_at": "2024-03-01T00:00:00.000000Z",
        "authored_at": "2024-02-01T00:00:00.000000Z",
        "files_changed": 2,
    }
    assert objects(bench, "person:test@example.com", "AUTHORED", as_of="2024-03-01") == {key}
    assert objects(bench, key, "TOUCHED", as_of="2024-02-29") == set()
    rows = index_sql(bench, "SELECT truth FROM claims WHERE predicate IN ('TOUCHED', 'AUTHORED')")
    assert [row[0] for row in rows] == ["timeline_event"] * 3


def test_authors_go_by_mailmap_and_meet_their_codeowners_key(bench, root):
    write(root, {"CODEOWNERS": "* @ann"})
    first = save(root, "one", {}, "--author=Ann <12+Ann@users.noreply.github.com>")
    second = save(root, "two", {}, "--author=A. <ann@example.com>")
    third = save(root, "three", {}, "--author=No Address <>")
    write(root, {".mailmap": ""})
    bench.build()
    assert objects(bench, "person:ann", "AUTHORED") == {first}
    assert objects(bench, "person:no_address", "AUTHORED") == {third}
    write(root, {".mailmap": "Ann <12+ann@users.noreply.github.com> <ann@example.com>\n"})
    assert_equals_a_clean_build(bench)
    assert objects(bench, "person:ann", "AUTHORED") == {first, second}
    write(root, {".graph/config.toml": "[build]\nhistory = 0\n"})
    assert_equals_a_clean_build(bench)
    assert touched(bench) == {}


def test_renames_are_followed_and_deleted_files_dropped(bench, root):
    save(root, "add", {"a.py": LONG, "gone.py": "x = 1"})
    git(root, "mv", "a.py", "b.py")
    save(root, "move", {"b.py": LONG + "more = 1\n"})
    assert touched(bench) == {"add": {"b.py", "gone.py"}, "move": {"b.py"}}
    git(root, "mv", "b.py", "c.py")
    save(root, "move again")
    save(root, "reuse the name", {"a.py": "other = 1"})
    (root / "gone.py").unlink()
    assert touched(bench) == {
        "add": {"c.py"}, "move": {"c.py"}, "move again": {"c.py"}, "reuse the name": {"a.py"},
    }  # fmt: skip
    write(root, {"gone.py": ""})
    assert touched(bench)["add"] == {"c.py", "gone.py"}
    assert_equals_a_clean_build(bench)


def test_an_edit_on_a_branch_follows_a_rename_beside_it(bench, root):
    save(root, "add", {"a.py": LONG})
    git(root, "mv", "a.py", "b.py")
    save(root, "move", {"main.py": "m = 1"})
    git(root, "checkout", "-qb", "side", "HEAD~")
    save(root, "edit", {"a.py": LONG + "more = 1\n", "side.py": ""})
    git(root, "checkout", "-q", "main")
    git(root, "merge", "-q", "-m", "join", "side")
    found = touched(bench)
    assert (found["edit"], found["join"]) == ({"b.py", "side.py"}, {"b.py"})
    assert (
        bench.show(f"activity:git:{git(root, 'rev-parse', 'HEAD')}").properties["verb"] == "merged"
    )


def test_a_moved_head_is_seen_though_no_file_changed(bench, root, monkeypatch):
    monkeypatch.setattr(head, "git", None)
    write(root, {"a.py": ""})
    assert bench.build().commits == 0
    save(root, "one")
    assert "history had changed" in bench.impact("a.py").warnings[0]
    git(root, "pack-refs", "--all")
    assert bench.build().status == "up_to_date"
    save(root, "two")
    assert bench.impact("a.py", refresh=False).index.status == "stale"
    for step, subjects in [
        (("commit", "--amend", "--allow-empty", "-m", "deux"), {"one", "deux"}),
        (("checkout", "--detach", "HEAD~"), {"one"}),
        (("checkout", "--orphan", "new"), set()),
        (("commit", "-m", "anew"), {"anew"}),
    ]:
        git(root, *step)
        assert touched(bench).keys() == subjects
        assert_equals_a_clean_build(bench)
    git(root, "worktree", "add", "-q", "../other", "main")
    other = Workbench(root.parent / "other")
    assert touched(other).keys() == {"one", "deux"}
    save(other.root, "three")
    assert (other.build().commits, bench.build().status) == (3, "up_to_date")


def test_a_symbolic_branch_and_long_ids(tmp_path):
    git(tmp_path, "init", "-q", "-b", "main", "--object-format=sha256")
    save(tmp_path, "one", {"a.py": ""})
    git(tmp_path, "symbolic-ref", "refs/heads/alias", "refs/heads/main")
    git(tmp_path, "symbolic-ref", "HEAD", "refs/heads/alias")
    assert touched(Workbench(tmp_path)) == {"one": {"a.py"}}


def test_depth_and_huge_commits_are_cut_and_said(bench, root, monkeypatch):
    monkeypatch.setattr(history, "MOST_FILES", 2)
    write(root, {".graph/config.toml": "[build]\nhistory = 2\n"})
    save(root, "one")
    key = save(root, "two", dict.fromkeys(["a.txt", "b.txt", "z.py"], ""))
    assert not bench.build().history_truncated
    save(root, "three")
    assert touched(bench) == {"two": {"a.txt", "z.py"}, "three": set()}
    assert bench.show(key).properties["files_left_out"] == 1
    assert "touched over 2 files" in bench.build().warnings[0]
    assert bench.impact("z.py").index.incomplete_files == 0
    assert b"2 commits (older ones are left out)" in run(root, "build").stdout


def test_a_shallow_clone_does_not_blame_its_oldest_commit_for_all(root):
    for name in "abc":
        save(root, name, {name: name})
    bench = clone(root, "--depth=2")
    assert touched(bench) == {"b": set(), "c": {"c"}}
    assert "shallow" in bench.build().warnings[0] and bench.build().history_truncated
    git(bench.root, "fetch", "-q", "--deepen=1")
    assert touched(bench) == {"a": {"a"}, "b": {"b"}, "c": {"c"}}
    assert_equals_a_clean_build(bench)


@pytest.mark.parametrize(
    ("lacking", "expected", "word"),
    [("blob:none", {"b.py"}, "renamed and edited"), ("tree:0", set(), "no commit is linked")],
)
def test_a_partial_clone_fetches_nothing(root, lacking, expected, word):
    save(root, "add", {"a.py": LONG})
    git(root, "mv", "a.py", "b.py")
    save(root, "move", {"b.py": LONG + "more = 1\n"})
    git(root, "config", "uploadpack.allowFilter", "true")
    bench = clone(root, f"--filter={lacking}")
    before = git(bench.root, "count-objects", "-v")
    assert touched(bench) == {"add": set(), "move": expected}
    assert word in bench.build().warnings[0] and git(bench.root, "count-objects", "-v") == before


def test_a_damaged_or_missing_repository_stops_nothing(bench, root):
    lost = save(root, "one", {"a.py": "def f(): pass"}).rpartition(":")[2]
    save(root, "two")
    (root / ".git/objects" / lost[:2] / lost[2:]).unlink()
    built = bench.build()
    assert (built.symbols, built.commits) == (1, 0) and "History is left out" in built.warnings[0]
    shutil.rmtree(root / ".git")
    assert Workbench(root).build().warnings == []


def test_a_commit_from_the_future_is_seen_now_and_takes_its_time_later(bench, root, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z")
    key = save(root, "ahead", {"a.py": ""})
    bench.build()
    assert objects(bench, key, "TOUCHED") == {"code:shop:a.py"}
    assert bench.build().status == "up_to_date"
    monkeypatch.setattr(time, "time", lambda: 4e9)
    assert [bench.build().status for _ in range(2)] == ["updated", "up_to_date"]
    (row,) = index_sql(bench, "SELECT valid_from FROM claims WHERE predicate = 'TOUCHED'")
    assert row[0].startswith("2090-01-01")


@pytest.mark.parametrize("when", [b"99999999999999999 +0000", b"-5 +0000", b""])
def test_odd_commits(bench, root, when):
    save(root, "one", {"a.py": ""})
    token, who = b"ghp_" + b"a1" * 18, b"Andr\xe9 <a\x01@example.com> " + when
    tree = git(root, "rev-parse", "HEAD^{tree}").encode()
    raw = b"tree %s\nauthor %s\ncommitter %s\nencoding latin1\n\n" % (tree, who, who)
    made = subprocess.check_output(
        ["git", "hash-object", "-w", "-t", "commit", "--literally", "--stdin"],
        input=raw + b"Caf\xe9 \x1b " + token,
        cwd=root,
    )
    (root / ".git/refs/heads/main").write_bytes(made)
    assert touched(bench) == {"Café \ufffd [masked]": {"a.py"}}
    assert bench.build(verify=True).verification.ok and not bench.build().problems


def test_gits_settings_change_nothing_and_run_nothing(bench, root, tmp_path):
    save(root, "Größe", {"a.py": LONG, "o.py": "o = 1"})
    git(root, "mv", "a.py", "ä.py")
    save(root, "move", {"ä.py": LONG + "more = 1\n", "p.py": "p = 2"})
    expected = contents(bench)
    write(tmp_path, {"map": "X <x@example.com> <test@example.com>", "attributes": "* diff=odd"})
    program = f"touch {tmp_path}/ran; cat"
    settings = {
        "diff.renames": "false", "diff.renameLimit": "1", "diff.orderFile": "missing",
        "log.showSignature": "true", "log.showRoot": "false", "format.pretty": "oneline",
        "i18n.logOutputEncoding": "UTF-16", "color.ui": "always", "core.abbrev": "5",
        "mailmap.file": f"{tmp_path}/map", "core.attributesFile": f"{tmp_path}/attributes",
    } | dict.fromkeys(["diff.external", "diff.odd.textconv", "core.pager", "core.fsmonitor"], program)  # fmt: skip
    git(root, "replace", "--graft", "HEAD")
    write(root, {".git/info/grafts": git(root, "rev-parse", "HEAD") + "\n"})
    for name, value in settings.items():
        git(root, "config", name, value)
    bench.build(rebuild=True)
    assert contents(bench) == expected and not (tmp_path / "ran").exists()

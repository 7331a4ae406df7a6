"""Pinned text on other branches, outside a sparse checkout, and in the past."""

import shutil

import pytest

from workbench.errors import GraphError
from workbench.source.pins import past
from workbench.source.pins.branches import Branches
from workbench.source.pins.file import CitedFile
from workbench.source.pins.past import Past
from workbench.source.place import Place
from workbench.workspace import locate

from helpers import git, write

CHARGE = Place("pay.py", "charge")
OTHER = "def other():\n    return 0\n"


def code(rate, other=0):
    return f"def charge(x):\n    return x * {rate}\n\n\n\n\ndef other():\n    return {other}\n"


def holds(file, place=CHARGE):
    pin = CitedFile("pay.py", code(1).encode()).pin("charge")
    return file.find(pin, place.symbol).status == "same"


def save(root, text=None, path="pay.py"):
    if text is not None:
        write(root, {path: text})
    git(root, "add", "-A")
    git(root, "commit", "--allow-empty", "-m", "Edit")
    return git(root, "rev-parse", "HEAD")


def holding(root):
    return Branches(locate(root)).holding(CHARGE, holds)


def last_held(root, *places):
    return Past(locate(root)).last_held([CHARGE, *places], holds)


def clone(root, *options):
    git(root, "config", "uploadpack.allowFilter", "true")
    git(root.parent, "clone", *options, root.as_uri(), "clone")
    return root.parent / "clone"


@pytest.fixture
def root(tmp_path):
    git(tmp_path, "init", "-b", "main", "shop")
    save(tmp_path / "shop", OTHER)
    return tmp_path / "shop"


@pytest.fixture
def feature(root):
    git(root, "switch", "-c", "feature")
    write(root, {"new/a.py": OTHER})
    save(root, code(1))
    git(root, "switch", "main")


def test_code_on_a_branch_is_elsewhere_until_this_side_changes_the_place(root, feature):
    save(root, OTHER.replace("0", "5"))
    assert holding(root) == "feature"
    for place in (CHARGE, Place("new"), Place("new/a.py")):
        assert Branches(locate(root)).having(place) == "feature"
    assert Branches(locate(root)).having(Place("never")) is None
    assert holding(clone(root)) == "origin/feature"
    write(root, {"pay.py": code(2)})
    assert holding(root) is None


def test_a_deletion_after_a_squash_merge_is_a_change(root, feature):
    git(root, "merge", "--squash", "feature")
    save(root)
    shutil.rmtree(root / "new")
    save(root, OTHER)
    assert holding(root) is None
    for place in (CHARGE, Place("new"), Place("new/a.py")):
        assert Branches(locate(root)).having(place) is None


def test_an_old_branch_excuses_nothing(root):
    save(root, code(1))
    git(root, "switch", "-c", "old")
    save(root, code(1, other=1))
    git(root, "switch", "main")
    save(root, code(2))
    assert holding(root) is None


def test_tags_and_unrelated_branches_do_not_count(root, feature):
    git(root, "tag", "v1", "feature")
    git(root, "branch", "-D", "feature")
    git(root, "switch", "--orphan", "graph-memory")
    save(root, code(1))
    git(root, "switch", "main")
    assert holding(root) is None


def test_an_older_commit_sees_newer_code_as_elsewhere(root):
    save(root, code(1))
    git(root, "switch", "--detach", "HEAD^")
    assert holding(root) == "main"


def test_uncommitted_code_of_another_worktree_counts(root):
    git(root, "worktree", "add", "../side")
    write(root.parent / "side", {"pay.py": code(1), "new/a.py": OTHER})
    assert holding(root) == Branches(locate(root)).having(Place("new")) == "side"
    shutil.rmtree(root.parent / "side")
    assert holding(root) is None


@pytest.mark.parametrize("mode", ["--cone", "--no-cone", "--sparse-index"])
def test_sparse_checkout(root, mode):
    write(root, {"in/a.py": OTHER, "in/b.py": OTHER, "out/deep/c.py": code(1)})
    save(root)
    git(root, "sparse-checkout", "set", mode, "in")
    (root / "in/a.py").unlink()
    branches = Branches(locate(root))
    asked = ["out", "out/deep/c.py", "out/no.py", "in", "in/a.py", "in/b.py", "."]
    assert list(filter(branches.outside_sparse_checkout, asked)) == ["out", "out/deep/c.py"]
    assert branches.read_committed("out/deep/c.py") == code(1).encode()
    assert branches.read_committed("out") is None


def test_the_change_is_the_last_edit_of_the_text(root):
    assert last_held(root) is None
    for text in (code(1), code(2), code(1), code("(1)")):
        save(root, text)
    held = last_held(root)
    assert (held.place, held.changed_by, held.reason) == (CHARGE, None, "")
    edit = save(root, code(2))
    save(root, code(3))
    held = last_held(root)
    assert held.changed_by == edit
    assert "    return x * (1)" in held.file.lines


@pytest.mark.parametrize("moves_before", [0, 1, 2])
def test_moves_are_not_the_change(root, moves_before):
    save(root, code(1))
    names = ["pay.py", "b.py", "c.py"]
    for step, name in enumerate(names):
        if step:
            git(root, "mv", names[step - 1], name)
            save(root)
        if step == moves_before:
            edit = save(root, code(2), name)
    held = last_held(root, Place("c.py", "charge"))
    assert (held.changed_by, held.place.path) == (edit, names[moves_before])


@pytest.mark.parametrize("in_merge", [False, True])
def test_a_merge_is_the_change_only_if_it_made_the_edit(root, in_merge):
    base = save(root, code(1))
    git(root, "switch", "-c", "side")
    edit = save(root, code("(1)" if in_merge else 2))
    git(root, "switch", "main")
    save(root, code(1, other=1))
    git(root, "merge", "--no-commit", "side")
    merge = save(root, code(2, other=1))
    assert last_held(root).changed_by == (merge if in_merge else edit)
    assert Past(locate(root)).held_since(base, [CHARGE], holds)


@pytest.mark.parametrize(
    ("option", "reason"), [("--depth=1", "shallow"), ("--filter=blob:none", "not in this clone")]
)
def test_an_incomplete_clone_blames_no_commit(root, option, reason):
    for text in (code(1), code(2), code(2, other=1)):
        save(root, text)
    copy = clone(root, option)
    held = last_held(copy)
    assert held.changed_by is None
    assert reason in held.reason
    save(copy, code(1))
    edit = save(copy, code(3))
    assert last_held(copy).changed_by == edit


def test_the_search_is_bounded(root, monkeypatch):
    monkeypatch.setattr(past, "MAX_VERSIONS", 2)
    for rate in (1, 2, 3):
        save(root, code(rate))
    assert "last 2 versions" in last_held(root).reason


def test_held_since(root):
    commits = [save(root, text) for text in (OTHER, code(1), code(2), code(3))]
    found = [Past(locate(root)).held_since(commit, [CHARGE], holds) for commit in commits]
    assert found == [True, True, False, False]


def test_merge_base(root, feature):
    base = git(root, "rev-parse", "HEAD")
    save(root, code(2))
    assert Past(locate(root)).merge_base("feature") == base
    for ref, said in [("featur", "feature"), ("--all", "cannot be one"), ("a..b", "a range")]:
        with pytest.raises(GraphError, match=said):
            Past(locate(root)).merge_base(ref)
    with pytest.raises(GraphError, match="fetch-depth: 0"):
        Past(locate(clone(root, "--depth=1", "--no-single-branch"))).merge_base("origin/feature")


@pytest.mark.parametrize("lacking", ["program", "commits", "repository"])
def test_without_git_the_answers_are_cautious(root, feature, monkeypatch, lacking):
    if lacking == "program":
        monkeypatch.setenv("PATH", "")
    elif lacking == "commits":
        git(root, "switch", "--orphan", "empty")
    else:
        shutil.rmtree(root / ".git")
    branches = Branches(locate(root))
    assert holding(root) is branches.having(Place("new")) is None
    assert branches.read_committed("pay.py") is None
    assert not branches.outside_sparse_checkout("pay.py")
    assert last_held(root).reason
    assert Past(locate(root)).held_since("main", [CHARGE], holds)

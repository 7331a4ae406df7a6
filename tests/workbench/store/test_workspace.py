from pathlib import Path

import pytest

from workbench import Workbench

from helpers import CACHE, apply, git, link, objects, refused, write


def test_memory_is_shared_by_worktrees_and_outlives_git_clean(bench, root):
    git(root, "commit", "-q", "--allow-empty", "-m", "Start")
    apply(bench, link())
    git(root, "clean", "-fdxq")
    git(root, "worktree", "add", "-q", "../second", "-b", "trial")
    write(root.parent, {"second/deep/file": ""})
    other = Workbench(root.parent / "second/deep")
    assert (other.root.name, other.store, objects(other)) == ("second", bench.store, {CACHE})


def test_a_store_made_before_git_init_goes_on_being_used(tmp_path):
    apply(Workbench(tmp_path), link())
    write(tmp_path, {"sub/a.txt": "", ".graph/config.toml": ""})
    assert objects(Workbench(tmp_path / "sub")) == {CACHE}
    git(tmp_path, "init", "-q")
    assert objects(Workbench(tmp_path / "sub")) == {CACHE}
    assert git(tmp_path, "ls-files", "-o", "--exclude-standard", ".graph") == ".graph/config.toml"


def test_graph_home(root, tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPH_HOME", str(tmp_path / "odd ?#% home"))
    apply(Workbench(root), link())
    assert objects(Workbench(tmp_path)) == {CACHE}


def test_reading_makes_no_store(bench):
    assert (bench.status().health_status, bench.history().total) == ("empty", 0)
    assert not Path(bench.store).parent.exists()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[review]\n\ninline_approval = no\n", "line 3"),
        (
            "[review]\ninline_approval = 'false'\n",
            "line 2: review.inline_approval must be true or false",
        ),
        ("# inline_aproval\n[review]\ninline_aproval = false\n", "line 3: There is no setting"),
    ],
)
def test_a_broken_config_is_refused_with_file_and_line(bench, root, text, complaint):
    write(root, {".graph/config.toml": text})
    message = refused(bench.propose, link()).message
    assert "config.toml" in message and complaint in message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_windows_saves_it(bench, root, encoding):
    write(root, {".graph/config.toml": "[review]\r\ninline_approval = false\r\n".encode(encoding)})
    assert refused(apply, bench, link(truth="user_decision")).code == "review_required"

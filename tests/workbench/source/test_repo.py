import shutil

import pytest

from workbench import Workbench
from workbench.source.repo import is_other_repository, other_names, repo_name, repository_id

from helpers import BOTH_STORES, FIXTURES, git, sql, write

FILES = {"pay.py": "def charge():\n    return 1\n"}


def commit_files(folder, files=FILES):
    write(folder, files)
    git(folder, "add", *files)
    git(folder, "commit", "-qm", f"Work in {folder}")


def repository(folder, files=FILES):
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    commit_files(folder, files)
    return Workbench(folder)


def clone(bench, name, *flags):
    folder = bench.root.parent / name
    git(bench.root, "clone", "-q", *flags, bench.root.as_uri(), folder)
    git(folder, "remote", "set-url", "origin", f"https://example.com/ann/{name}.git")
    return Workbench(folder)


def note(bench, summary="Charging twice is harmless."):
    return bench.record("note", summary, scope=["path:pay.py"])


def ask(bench, question=repo_name, *args):
    with bench._reading() as session:
        return question(session, *args)


def send(source, target):
    path = source.root.parent / f"{source.root.name}.ndjson"
    source.export_memory(path)
    target.import_memory(path)


@pytest.fixture
def shop(tmp_path):
    bench = repository(tmp_path / "shop")
    note(bench)
    commit_files(bench.root, {"later.py": ""})
    return bench


@pytest.mark.parametrize("flags", [(), ("--depth=1",)])
def test_a_fork_takes_the_name_even_after_a_build(shop, flags):
    fork = clone(shop, "fork", *flags)
    fork.build()
    assert ask(fork) == "fork"
    send(shop, fork)
    assert fork.build().status != "up_to_date"
    assert fork.show("code:shop:pay.py#charge").key
    assert ask(fork, repository_id) == (None if flags else ask(shop, repository_id))


@pytest.mark.parametrize("flags", [(), ("--depth=1",)])
def test_clones_that_wrote_under_their_own_names_agree(shop, flags):
    fork = clone(shop, "fork", *flags)
    note(fork, "Refunds are slow.")
    send(shop, fork)
    send(fork, shop)
    sql(shop, "DELETE FROM repositories")
    shop.repair()
    for bench in (shop, fork):
        assert (ask(bench), ask(bench, other_names)) == ("shop", ["fork"])


def test_a_configured_name_leaves_the_old_one_as_another(shop):
    write(shop.root, {".graph/config.toml": '[repo]\nname = "till"\n'})
    assert (ask(shop), ask(shop, other_names)) == ("till", ["shop"])


def test_an_unrelated_export_does_not_rename(shop, tmp_path):
    other = repository(tmp_path / "billing")
    send(shop, other)
    assert (ask(other), ask(other, other_names)) == ("billing", [])


@BOTH_STORES
def test_unrelated_repositories_in_one_pot_stay_apart(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPH_HOME", str(tmp_path / "home"))
    first, second = (repository(tmp_path / place / "shop") for place in "ab")
    note(first)
    note(second)
    one, two = ask(first, repository_id), ask(second, repository_id)
    assert (ask(first), ask(second)) == ("shop", f"shop-{two[:7]}")
    assert ask(clone(second, "fork")) == ask(clone(second, "ci", "--depth=1")) == ask(second)
    assert ask(second, is_other_repository, one)
    assert not ask(second, is_other_repository, two)
    assert not ask(second, is_other_repository, "0" * 12)

    git(second.root, "pull", "-q", "--no-rebase", "--allow-unrelated-histories", first.root, "main")
    assert (ask(second, repository_id), ask(second, other_names)) == (two, [])
    git(first.root, "checkout", "-q", "--orphan", "pages")
    commit_files(first.root, {"index.html": ""})
    assert ask(first) == "shop"


def test_a_name_from_before_the_first_commit_travels(bench):
    write(bench.root, FILES)
    note(bench)
    commit_files(bench.root)
    fork = clone(bench, "fork")
    send(bench, fork)
    assert ask(fork) == "shop"


@pytest.mark.parametrize(("path", "name"), [("src/tax.py", "shop"), ("other.py", "fork")])
def test_format_1_gives_its_name_where_its_paths_exist(tmp_path, path, name):
    fork = repository(tmp_path / "fork", {path: ""})
    fork.build()
    shutil.copy(FIXTURES / "format-1/ontology.toml", fork.root / ".graph")
    fork.import_memory(FIXTURES / "format-1/export.ndjson")
    assert ask(fork) == name


@pytest.mark.parametrize(
    "url", ["/a/shop/.", "/a/shop/src/..", "/a/shop/.git/", "../shop/", "host:shop.git", "."]
)
def test_the_found_name_is_a_real_folder(bench, url):
    git(bench.root, "remote", "add", "origin", url)
    assert ask(bench) == "shop"


def test_a_store_of_format_1_keeps_its_name_in_a_renamed_folder(tmp_path):
    bench = repository(tmp_path / "renamed", {"src/tax.py": ""})
    (bench.root / ".git/graph").mkdir()
    shutil.copy(FIXTURES / "format-1/memory.db", bench.store)
    assert ask(bench) == "shop"

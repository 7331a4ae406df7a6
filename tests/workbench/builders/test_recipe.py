from importlib.metadata import version

from workbench.builders import recipe
from workbench.grammars import installed_grammars

from helpers import write


def test_an_edit_that_keeps_the_size_changes_the_checksum(tmp_path):
    write(tmp_path, {"inner/a.py": "x = 1"})
    before = recipe.code_checksum([tmp_path])
    write(tmp_path, {"inner/a.py": "x = 2"})
    assert recipe.code_checksum([tmp_path]) != before


def test_the_installed_grammars_are_found():
    found = installed_grammars()
    assert f"tree_sitter_go-{version('tree-sitter-go')}.dist-info" in found


def test_another_grammar_builds_the_index_anew(bench, root, tmp_path, monkeypatch):
    write(root, {"a.py": ""})
    assert [bench.build().status for _ in range(2)] == ["built", "up_to_date"]
    (tmp_path / "site/tree_sitter_go-99.0.dist-info").mkdir(parents=True)
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert bench.build().status == "built"

"""Builds and reads of a repository in languages that are read in outline."""

from workbench.source.languages import table
from workbench.source.pins.outline import parts_of

from helpers import apply, git, link, needs_grammar, run, write

TOTAL = """\
pub fn total(items: &[Item], rate: u32) -> u32 {
    let net: u32 = items.iter().map(|item| item.price).sum();
    net + net * rate / 100
}
"""
CRATE = {"src/lib.rs": "mod cart;\n", "src/cart.rs": TOTAL + "\nfn other() {}\n"}


def commit_all(root):
    git(root, "add", "-A")
    git(root, "commit", "-qm", "next")


def test_replies_use_the_outline_and_say_that_it_is_one(bench, root):
    needs_grammar("a.rs")
    write(root, CRATE)
    commit_all(root)
    built = bench.build()
    assert (built.symbols, built.edges, built.files.outlined, built.coverage) == (2, 1, 2, 0)
    assert [(gap.language, gap.status) for gap in built.language_gaps] == [("Rust", "outline")]
    assert [node.path for node in bench.impact("src/cart.rs").nodes] == ["src/lib.rs"]
    assert "only in outline" in bench.impact("total").warnings[0]
    [file] = bench.context("the net price of items is wrong").files
    assert (file.path, file.symbols) == ("src/cart.rs", ["total"])
    write(root, {"src/cart.rs": CRATE["src/cart.rs"].replace("100", "99")})
    [unit] = bench.units().units
    assert [(one.symbol, one.status) for one in unit.symbols] == [("total", "modified")]
    assert "only in outline" in unit.gaps[0].reason


def test_a_claim_follows_a_function_into_a_header(bench, root):
    needs_grammar("a.c", "a.h")
    total = "int total(int price, int rate) {\n  return price + price * rate / scale(100);\n}\n"
    write(root, {"cart.c": total + "int other(void) { return 1; }\n", "cart.h": "int size;\n"})
    commit_all(root)
    evidence = [{"source_ref": "file:cart.c#total"}]
    apply(bench, link("service:shop", "DEPENDS_ON", "service:tax", evidence=evidence))
    write(root, {"cart.c": "int other(void) { return 1; }\n", "cart.h": "int size;\n" + total})
    assert not bench.quality("stale-facts").findings
    write(root, {"cart.h": "int size;\n" + total.replace("100", "99")})
    [finding] = bench.quality("stale-facts").findings
    assert "cart.h" in finding.summary


def test_a_missing_grammar_is_named_and_a_new_one_is_used(bench, root, tmp_path, monkeypatch):
    needs_grammar("a.rs")
    rust = table.LANGUAGES["rust"]._replace(grammar="tree_sitter_later")
    monkeypatch.setitem(table.LANGUAGES, "rust", rust)
    monkeypatch.setitem(table._BY_ENDING, ".rs", rust)
    monkeypatch.setattr("workbench.source.parsing.can_fork", lambda: True)
    write(root, CRATE)
    built = bench.build()
    [gap] = built.language_gaps
    assert (gap.status, gap.files, built.files.unread, built.symbols) == ("not_installed", 2, 2, 0)
    assert 'install --force ".[languages]"' in gap.remedy and not built.skipped_files
    write(tmp_path, {"site/tree_sitter_later.py": "from tree_sitter_rust import language\n"})
    (tmp_path / "site/tree_sitter_later-1.dist-info").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert bench.build().symbols == 2


def test_without_its_grammar_a_pin_follows_its_file(bench, root, monkeypatch):
    needs_grammar("a.rs")
    write(root, {"till.rs": "pub fn total() -> u32 {\n    17\n}\n"})
    commit_all(root)
    evidence = [{"source_ref": "file:till.rs#total"}]
    apply(bench, link("service:shop", "DEPENDS_ON", "service:tax", evidence=evidence))
    git(root, "mv", "till.rs", "cash.rs")
    commit_all(root)
    rust = table.LANGUAGES["rust"]._replace(grammar="tree_sitter_absent")
    monkeypatch.setitem(table.LANGUAGES, "rust", rust)
    monkeypatch.setitem(table._BY_ENDING, ".rs", rust)
    monkeypatch.setattr("workbench.source.parsing.can_fork", lambda: True)
    parts_of.cache_clear()
    assert not bench.quality("stale-facts").findings
    write(root, {"cash.rs": "pub fn total() -> u32 {\n    18\n}\n"})
    assert len(bench.quality("stale-facts").findings) == 1


def test_a_script_with_no_ending_is_read_or_named(bench, root):
    needs_grammar("a.sh")
    write(root, {"bin/a": "#!/bin/sh\ndeploy() { :; }\n", "bin/b": "#!/usr/bin/perl\n1;\n"})
    built = bench.build()
    told = [(gap.language, gap.status) for gap in built.language_gaps]
    assert (built.symbols, told) == (1, [("Perl", "unsupported"), ("Shell", "outline")])


def test_a_build_of_python_loads_no_other_grammar(root):
    write(root, {"a.py": "import b\n", "b.py": ""})
    imported = run(root, "build", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.decode()
    assert "source.parsing" in imported
    assert "tree_sitter_rust" not in imported and "outline.parser" not in imported

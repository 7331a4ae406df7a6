import pytest
from test_build import assert_equals_a_clean_build, index_sql

from workbench.source.codeowners import MAX_BYTES, read_rules, winning_rules

from helpers import TILL, objects, write


def owners(bench, path):
    bench.build()
    return objects(bench, f"code:shop:{path}", "MAINTAINED_BY")


@pytest.mark.parametrize(
    ("pattern", "matched", "missed"),
    [
        ("*", ["a", "a/b/.c"], []),
        ("**", ["a", "a/b/c"], []),
        ("/*", ["a"], ["a/b"]),
        ("*.js", ["a.js", "x/y/.b.js", "chart.js/a.css"], ["a.json", "a.JS", "ajs"]),
        ("/out/logs/", ["out/logs/a", "out/logs/x/a"], ["out/logs", "x/out/logs/a", "out/logs2/a"]),
        ("docs/*", ["docs/a.md"], ["docs/x/a.md", "x/docs/a.md", "docs"]),
        ("docs/*/", ["docs/x/a", "docs/x/y/a"], ["docs/a"]),
        ("docs/**", ["docs/a", "docs/x/y/a"], ["docs", "x/docs/a"]),
        ("apps/", ["apps/a", "x/apps/y/a"], ["apps", "myapps/a"]),
        ("**/logs", ["logs", "logs/a", "x/y/logs/z/a"], ["x/logs.txt"]),
        ("a/**/b.py", ["a/b.py", "a/x/y/b.py"], ["x/a/b.py", "a/xb.py"]),
        ("/lib/tax", ["lib/tax", "lib/tax/a/b"], ["lib/tax.py"]),
        ("v?.py", ["v1.py"], ["v.py", "v/.py"]),
        (r"/my\ files/", ["my files/a"], ["my/a"]),
        (r"/app/\[id\]/", ["app/[id]/a"], ["app/i/a"]),
        ("c#/", ["c#/a"], ["c/a"]),
        ("gro\u0308sse.py", ["gr\u00f6sse.py"], []),
        ("*a" * 30 + "b", [], ["b" + "a" * 200]),
    ],
)
def test_patterns(root, pattern, matched, missed):
    write(root, {"CODEOWNERS": f"{pattern} @one"})
    rules = read_rules(root)
    assert [path for path in matched + missed if winning_rules(rules, path)] == matched
    assert not rules.faults


def test_the_last_match_wins_and_nothing_is_inherited(bench, root):
    rules = """# Everyone.
/src/shop/cart.py @early
*  @Acme/All
/src/ @acme/finance\t@Ann ann@example.com @ann #@not
__init__.py
"""
    write(root, TILL | {".github/CODEOWNERS": rules})
    built = bench.build(verify=True)
    assert built.verification.ok and built.owned_files == 4
    finance = {"team:acme/finance", "person:ann", "person:ann@example.com"}
    assert owners(bench, "src/shop/tax.py") == owners(bench, "src/shop/cart.py") == finance
    assert owners(bench, "tests/test_cart.py") == {"team:acme/all"}
    assert owners(bench, "src/shop/__init__.py") == owners(bench, "src") == set()
    (row, _) = index_sql(bench, "SELECT * FROM claims WHERE object = 'person:ann'")
    assert "file:.github/CODEOWNERS#L4" in str(tuple(row))
    assert winning_rules(read_rules(root), "src/not/yet.py")[0].line == 4


def test_bad_lines_are_skipped_and_listed(bench, root):
    token = "ghp_" + "a1" * 18
    bad = ["!a.py @x", "*.[ch] @x", r"\#a @x", "a.py x", "a.py @x, @y", "[Docs]", "./a.py @x"]
    bad += ["/ @x", "a.py @x/y/z", f"a.py @{token}"]
    write(root, {"a.py": "", ".github/CODEOWNERS": "\n".join(["* @all", *bad])})
    built = bench.build()
    assert [gap.line for gap in built.problems] == list(range(2, len(bad) + 2))
    assert owners(bench, "a.py") == {"person:all"} and token not in built.model_dump_json()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_as_people_save_it(root, encoding):
    write(root, {"CODEOWNERS": "größe.py @one\r\n\r\nb @two".encode(encoding)})
    rules = read_rules(root)
    assert winning_rules(rules, "größe.py")[0].owners == ("person:one",)
    assert winning_rules(rules, "b")[0].line == 3


@pytest.mark.parametrize(
    "data", [b"\x7fELF\0", b"* @a\n" + b"#" * MAX_BYTES], ids=["binary", "huge"]
)
def test_an_unusable_file_is_listed_and_no_other_stands_in(bench, root, data):
    write(root, {".github/CODEOWNERS": data, "CODEOWNERS": "* @b"})
    (problem,) = bench.build().problems
    assert problem.path == ".github/CODEOWNERS" and "no file has an owner" in problem.reason
    assert owners(bench, "CODEOWNERS") == set()


def test_owners_follow_edits_and_the_order_of_locations(bench, root):
    write(root, {"a.py": "", ".graph/config.toml": '[build]\nexclude = [".github/"]\n'})
    steps = [
        ({"docs/CODEOWNERS": "* @docs"}, {"person:docs"}),
        ({"CODEOWNERS": "* @top"}, {"person:top"}),
        ({".github/CODEOWNERS": "* @hub"}, {"person:hub"}),
        ({".github/CODEOWNERS": "b.py @hub"}, set()),
        ({"b.py": ""}, set()),
    ]
    for files, expected in steps:
        write(root, files)
        assert owners(bench, "a.py") == expected
        assert_equals_a_clean_build(bench)
    assert owners(bench, "b.py") == {"person:hub"}
    for path in ("b.py", ".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"):
        (root / path).unlink()
        assert_equals_a_clean_build(bench)
    assert not index_sql(bench, "SELECT * FROM entities WHERE type = 'Person'")


GITLAB = """* @all
[Docs][2] @acme/docs/writers
guide/*.md
/api/ @ann.lee nobody
^[Money] @@maintainer
!*.lock
/pay/
*.{sql,[ch]} @dba
[DOCS]
/api/old.md @bob
"""


@pytest.mark.parametrize("place", [".gitlab/CODEOWNERS", "CODEOWNERS"])
def test_each_of_gitlabs_sections_gives_its_owners(bench, root, place):
    expected = {
        "web/guide/a.md": {"team:acme/docs/writers"},
        "api/a.md": {"person:ann.lee"},
        "api/old.md": {"person:bob"},
        "api/a.c": {"person:ann.lee", "person:dba"},
        "pay/fee.py": {"team:maintainers"},
        "pay/a.sql": {"person:dba"},
        "pay/deps.lock": set(),
    }
    write(root, dict.fromkeys(expected, "") | {place: GITLAB})
    assert {path: owners(bench, path) ^ {"person:all"} for path in expected} == expected
    assert [(gap.line, "nobody" in gap.reason) for gap in bench.build().problems] == [(4, True)]

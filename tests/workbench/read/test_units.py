import os
import shutil
from hashlib import sha256

import pytest

from workbench import Workbench

from helpers import TILL, apply, envelope, git, link, refused, run, strong, write

TAX, CART, TEST = "src/shop/tax.py", "src/shop/cart.py", "tests/test_cart.py"
RATE = 'def rate():\n    "The rate in percent."\n    return 20\n'


def save(root, files=()):
    write(root, dict(files))
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", "Save")
    return git(root, "rev-parse", "HEAD")


def edit(root, path, old, new):
    text = (root / path).read_text()
    assert old in text
    write(root, {path: text.replace(old, new)})


@pytest.fixture
def till(bench, root):
    save(root, TILL)
    return bench


def only(answer):
    (unit,) = answer.units
    return unit


def grouped(answer):
    return {tuple(sorted(unit.paths)) for unit in answer.units}


def statuses(answer):
    return {file.path: file.status for unit in answer.units for file in unit.files}


def symbols(unit):
    return {one.symbol: one.status for one in unit.symbols}


def named(items):
    return {(one.path, one.symbol) for one in items}


def broken(answer):
    return named(one for unit in answer.units for one in unit.dependents if one.may_break)


def gaps(answer):
    return {gap.path: gap.reason for unit in answer.units for gap in unit.gaps}


def functions(count, value):
    return "".join(f"def f{n}():\n    return {value}\n\n" for n in range(count))


def test_a_unit_has_its_dependants_tests_owners_knowledge_and_stale_claims(till, root):
    save(root, {"CODEOWNERS": "* @acme/all\n/src/shop/tax.py @acme/finance\n"})
    apply(
        till,
        link("policy:minor-units", "POLICY_APPLIES_TO", "code:shop:src/shop"),
        link("decision:no-refunds", "AFFECTS", f"code:shop:{TAX}#refund"),
        strong(target="service:rates", evidence=[f"file:{TAX}#rate"]),
        strong(target="service:refunds", evidence=[f"file:{TAX}#L4-L5"]),
    )
    edit(root, TAX, "    return 20\n", "    rate = 21\n    return rate\n")
    answer = till.units()
    unit = only(answer)
    assert (symbols(unit), unit.lines) == ({"rate": "modified"}, 3)
    assert [(one.symbol, one.depth, one.line) for one in unit.dependents] == [
        ("total", 1, 5),
        ("test_total", 2, 5),
    ]
    assert named(unit.tests) == {(TEST, "test_total")}
    assert unit.owners == ["team:acme/finance"]
    assert [item.key for item in unit.knowledge] == ["policy:minor-units"]
    assert [claim.object for claim in unit.stale_claims] == ["service:rates"]
    assert (answer.stale_claims_total, answer.files_not_analysed, answer.caveats) == (1, 0, [])

    save(root)
    edit(root, TAX, "21", "22")
    assert till.units().stale_claims_total == 0  # it was stale already


def test_staged_unstaged_and_untracked_changes_are_grouped_by_calls(till, root):
    edit(root, TAX, "20", "21")
    git(root, "add", TAX)
    edit(root, CART, "tax.rate()", "tax.rate() + 1")
    edit(root, TEST, "t()", "t() == 22")
    write(root, {"notes.py": "A = 1\n", "other.py": "B = 1\n", ".git/info/exclude": "*.log\n"})
    write(root, {"a.log": "x", "docs/a.txt": "a\n", "docs/b.txt": "b\n"})
    index = (root / ".git/index").read_bytes()
    answer = till.units()
    assert grouped(answer) == {
        (CART, TAX, TEST),
        ("notes.py",),
        ("other.py",),
        ("docs/a.txt", "docs/b.txt"),
    }
    assert named(answer.units[0].tests) == {(TEST, "test_total")}
    assert (root / ".git/index").read_bytes() == index


def test_a_staged_change_that_the_working_tree_takes_back_is_named(till, root):
    edit(root, TAX, "20", "21")
    git(root, "add", TAX)
    git(root, "rm", "-q", "--cached", CART)
    write(root, TILL)
    answer = till.units()
    assert answer.units == []
    assert f"{CART}, {TAX}" in answer.caveats[0]


@pytest.mark.parametrize(
    ("path", "before", "after", "changed"),
    [
        ("a.py", "def f(): 1\ndef g(): 2\n", "def g(): 2\n\n\ndef f(): 1\n", {}),
        ("a.py", "def f():\n  '''a\n  b'''\n", "def f():\n  '''a\n\n  b'''\n", {"f": "modified"}),
        ("a.py", "def f(): 1\n", "@cache\ndef f(): 1\n", {"f": "modified"}),
        ("a.py", "class A:\n  def f(s): 1\n", "class A(B):\n  def f(s): 1\n", {"A": "modified"}),
        (
            "A.java",
            "class A {\n  void f() {}\n}\n",
            "class A {\n  void f() {}\n\n  /** New. */\n  void g() {}\n}\n",
            {"A.g": "added"},
        ),
        (
            "A.java",
            "class A {\n  void f() {}\n  void f(int x) {}\n}\n",
            "class A {\n  void f() {}\n}\n",
            {"A.f": "modified"},
        ),
    ],
)
def test_a_symbol_changes_with_its_own_text(bench, root, path, before, after, changed):
    save(root, {path: before})
    write(root, {path: after})
    assert symbols(only(bench.units())) == changed


def test_the_former_users_of_a_deleted_symbol_may_break_until_they_are_mended(till, root):
    save(root, {"src/shop/idle.py": "from shop.tax import rate\n"})
    edit(root, TAX, RATE, "")
    answer = till.units()
    assert symbols(only(answer)) == {"rate": "deleted"}
    assert broken(answer) == {(CART, "total"), ("src/shop/idle.py", None)}
    assert named(only(answer).tests) == {(TEST, "test_total")}

    write(root, {"src/shop/idle.py": "", CART: "\n\n" + TILL[CART].replace("rate()", "rate() + 1")})
    assert [one.line for one in only(till.units()).dependents if one.may_break] == [7]
    edit(root, CART, "tax.rate()", "20")
    answer = till.units()
    assert answer.may_break_total == 0
    assert named(one for one in only(answer).dependents if one.is_former) >= {(CART, "total")}


def test_a_symbol_that_moved_and_is_still_reached_breaks_nothing(till, root):
    save(root, {"own.py": "def floor(x): 1\ndef use():\n    floor(1)\n"})
    edit(root, "own.py", "def floor(x): 1", "from math import floor")
    edit(root, TAX, RATE, "from shop.rates import rate\n")
    write(root, {"src/shop/rates.py": RATE})
    assert till.units().may_break_total == 0


@pytest.mark.parametrize(
    ("files", "gone", "user"),
    [
        (TILL, TAX, (CART, "total")),
        (
            {"a.ts": "export default function f() {}\n", "b.ts": "import g from './a'\nexport function h() { g() }\n"},
            "a.ts",
            ("b.ts", "h"),
        ),
        (
            {"go.mod": "module x.test/m\n", "a/a.go": "package a\n", "b.go": 'package m\nimport _ "x.test/m/a"\n'},
            "a/a.go",
            ("b.go", None),
        ),
        ({"a.png": b"\0\1", "b.css": "a { background: url(a.png) }\n"}, "a.png", ("b.css", None)),
    ],
)  # fmt: skip
def test_the_former_users_of_a_deleted_file_may_break(bench, root, files, gone, user):
    save(root, files)
    apply(bench, link("decision:keep", "AFFECTS", f"code:shop:{gone}"))
    (root / gone).unlink()
    answer = bench.units()
    assert statuses(answer) == {gone: "deleted"}
    assert user in broken(answer)
    assert [item.key for item in only(answer).knowledge] == ["decision:keep"]


def test_a_rename_is_found_without_staging_and_keeps_what_is_known(till, root):
    apply(
        till,
        link("decision:flat", "AFFECTS", f"code:shop:{TAX}#refund"),
        strong(evidence=[f"file:{TAX}#refund"]),
        strong(evidence=[f"file:{TAX}#rate"]),
    )
    (root / TAX).rename(root / "src/shop/levy.py")
    edit(root, "src/shop/levy.py", "20", "21")
    answer = till.units()
    unit = only(answer)
    assert [(file.old_path, file.status) for file in unit.files] == [(TAX, "renamed")]
    assert (symbols(unit), unit.lines) == ({"rate": "modified"}, 2)
    assert [item.key for item in unit.knowledge] == ["decision:flat"]
    assert (CART, "total") in broken(answer) and answer.stale_claims_total == 1
    edit(root, CART, "import tax", "import levy as tax")
    answer = till.units()
    assert (grouped(answer), broken(answer)) == ({(CART, "src/shop/levy.py", TAX)}, set())


def test_from_starts_at_the_merge_base_and_to_is_read_from_its_commit(till, root):
    start = save(root, {"CODEOWNERS": "* @old\n"})
    apply(till, strong(evidence=[f"file:{TAX}#rate"]))
    git(root, "switch", "-qc", "work")
    save(
        root,
        {"bill.py": "from shop import tax\ndef due():\n    tax.rate()\n", "CODEOWNERS": "* @new\n"},
    )
    edit(root, TAX, "20", "21")
    tip = save(root)
    on_branch = till.units(to_ref="HEAD")
    git(root, "switch", "-q", "main")
    save(root, {"later.py": "from shop import tax\ndef late():\n    tax.rate()\n"})

    elsewhere = till.units(from_ref="work~1", to_ref="work")
    assert elsewhere.units == on_branch.units and elsewhere.caveats and not on_branch.caveats
    unit = only(elsewhere)
    assert {one.symbol for one in unit.dependents} == {"due", "total", "test_total"}
    assert (unit.owners, unit.stale_claims_total) == (["person:new"], 1)

    whole = {"CODEOWNERS": "modified", "bill.py": "added", TAX: "modified"}
    answer = till.units(to_ref="work")
    assert (answer.from_commit, answer.to_commit, statuses(answer)) == (start, tip, whole)
    assert "--from main~1 --to main" in till.units(from_ref="main", to_ref="main~1").caveats[0]
    git(root, "switch", "-q", "work")
    write(root, {"draft.py": ""})
    assert statuses(till.units(from_ref="main")) == whole | {"draft.py": "added"}


def test_a_commit_that_is_not_checked_out_obeys_the_build_settings(till, root):
    save(root, {"vendor/x.py": "from shop import tax\ntax.rate()\n"})
    edit(root, TAX, "20", "21")
    save(root, {"vendor/y.py": "Y = 1\n"})
    shutil.rmtree(root / "vendor")
    save(root, {".graph/config.toml": '[build]\nexclude = ["vendor/"]\n'})
    answer = till.units(to_ref="HEAD~1")
    assert gaps(answer) == {"vendor/y.py": "it is excluded from the index"}
    assert {one.path for unit in answer.units for one in unit.dependents} == {CART, TEST}


def test_what_cannot_be_analysed_is_in_a_unit_and_marked(till, root, tmp_path):
    inner = root / "lib"
    inner.mkdir()
    git(inner, "init", "-q")
    save(inner)
    save(
        root,
        {
            "logo.png": b"\x89PNG\0\1",
            "run.py": "A = 1\n",
            "dos.py": "A = 1\n",
            "pipe.py": "P = 1\n",
        },
    )
    save(inner)
    (root / "run.py").chmod(0o755)
    (root / "pipe.py").unlink()
    os.mkfifo(root / "pipe.py")
    write(tmp_path, {"outside.py": "def hidden(): 1\n"})
    (root / "link.py").symlink_to(tmp_path / "outside.py")
    odd = {"new\nline.py": "B = 1\n", os.fsdecode(b"caf\xe9.py"): "C = 1\n"}
    write(
        root, {"logo.png": b"\x89PNG\0\2", "dos.py": "A = 1\r\n", "-größe #1.py": "D = 1\n", **odd}
    )
    edit(root, TAX, "def rate():", "def rate(:")
    for to_ref in (None, "HEAD"):
        answer = till.units(to_ref=to_ref)
        words = {
            "lib": "repository",
            "logo.png": "binary",
            "link.py": "link",
            TAX: "syntax",
            "new\nline.py": "name",
            "caf\\xe9.py": "name",
        } | ({} if to_ref else {"pipe.py": "regular"})
        found = gaps(answer)
        assert found.keys() == words.keys() and answer.files_not_analysed == len(words)
        assert not {path: found[path] for path, word in words.items() if word not in found[path]}
        notes = {file.path: file.note for unit in answer.units for file in unit.files}
        assert "100755" in notes["run.py"] and "line ends" in notes["dos.py"]
        changed = {one.symbol: one.status for unit in answer.units for one in unit.symbols}
        assert changed["D"] == "added" and "hidden" not in changed
        assert changed["rate"] == "modified"
        assert envelope(root, "units")[0] == 0
        (root / "pipe.py").unlink(missing_ok=True)
        save(root)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_line_ends_and_encodings_change_no_symbol(till, root, encoding):
    write(
        root, {TAX: TILL[TAX].replace("20", "21").rstrip().replace("\n", "\r\n").encode(encoding)}
    )
    unit = only(till.units())
    assert (symbols(unit), unit.lines) == ({"rate": "modified"}, 2)


def test_git_config_changes_nothing_and_runs_nothing(till, root, tmp_path):
    content = b"\0large"
    pointer = (
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{sha256(content).hexdigest()}\n"
    )
    attributes = "*.py diff=mine\n*.dat filter=mine\n"
    save(root, {".gitattributes": attributes, "large.dat": pointer, "coded.dat": "a\n"})
    ran = tmp_path / "ran"
    programs = (
        "diff.external diff.mine.textconv filter.mine.clean filter.mine.process core.fsmonitor"
    )
    settings = dict.fromkeys(programs.split(), f"touch {ran}") | {
        "filter.mine.required": "true",
        "diff.noprefix": "true",
        "diff.renames": "copies",
        "color.ui": "always",
        "core.autocrlf": "true",
        "status.showUntrackedFiles": "no",
    }
    for name, value in settings.items():
        git(root, "config", name, value)
    write(root, {path: text.replace("\n", "\r\n") for path, text in TILL.items()})
    write(root, {"large.dat": content, "coded.dat": "b\n", "new.py": ""})
    edit(root, TAX, "20", "21")
    answer = till.units()
    assert statuses(answer) == {TAX: "modified", "coded.dat": "modified", "new.py": "added"}
    assert "filter mine was not run" in gaps(answer)["coded.dat"]
    assert not ran.exists()


def test_a_file_in_conflict_is_a_changed_file(till, root):
    edit(root, TAX, "20", "21")
    git(root, "stash", "-q")
    edit(root, TAX, "20", "22")
    save(root)
    with pytest.raises(Exception, match="stash"):
        git(root, "stash", "pop")
    assert "syntax" in gaps(till.units())[TAX]


def test_a_file_over_the_budget_is_split_between_its_symbols(bench, root):
    save(root, {"many.py": functions(12, 1)})
    apply(bench, strong(evidence=["file:many.py#f11"]))
    write(root, {"many.py": functions(12, 2), "long.py": "def f():\n" + "    g()\n" * 20})
    answer = bench.units(budget=10)
    assert [(unit.lines, unit.over_budget, unit.files[0].is_split) for unit in answer.units] == [
        (4, False, True),
        (21, True, False),
        (10, False, True),
        (10, False, True),
    ]
    assert (set(symbols(answer.units[0])), answer.units[0].stale_claims_total) == (
        {"f10", "f11"},
        1,
    )
    assert sum(unit.symbols_total for unit in answer.units) == 13


def test_every_file_of_a_sweep_is_in_a_unit_and_what_is_cut_is_counted(bench, root):
    names = {f"p{n % 7}/m{n}.py" for n in range(300)}
    write(root, dict.fromkeys(names, "A = 1\n"))
    answer = bench.units()
    assert statuses(answer) == dict.fromkeys(names, "added") and answer.from_commit is None
    assert (answer.total, answer.truncated, answer.files_not_listed) == (7, False, 0)
    first = answer.units[0]
    assert (len(first.symbols), first.symbols_total, first.truncated) == (20, 43, True)
    assert len(only(bench.units(unit=1)).symbols) == 43

    page, rest = bench.units(limit=2), bench.units(offset=2)
    assert page.units + rest.units == answer.units
    assert (page.truncated, page.files_not_listed) == (True, 300 - 86)
    assert page.recommended_next_action == "graph units --limit 2 --offset 2"
    assert b"leaves out 214 changed files" in run(root, "units", "--limit", "2").stdout


def test_a_stale_index_and_unresolved_names_are_said(till, root):
    save(root, {"loose.py": "def f(x):\n    x.rate()\n", "bad.py": "def (:\n"})
    till.build()
    edit(root, TAX, "20", "21")
    assert "stale" in till.units(refresh=False).caveats[0]
    answer = till.units()
    assert only(answer).unresolved.examples == ["loose.py:2 rate"]
    assert "bad.py" in answer.caveats[0]


def test_a_sparse_checkout_deletes_nothing_and_is_said(till, root):
    git(root, "sparse-checkout", "set", "src")
    edit(root, TAX, "20", "21")
    answer = till.units()
    assert statuses(answer) == {TAX: "modified"} and "sparse" in answer.caveats[0]


def test_a_shallow_clone_says_what_it_lacks(till, root, tmp_path):
    git(root, "branch", "old")
    save(root, {"new.py": ""})
    git(tmp_path, "clone", "-q", "--depth=1", "--no-single-branch", root.as_uri(), "copy")
    bench = Workbench(tmp_path / "copy")
    assert "shallow" in refused(bench.units, to_ref="HEAD").message
    assert refused(bench.units, from_ref="old").detail == {"near_matches": ["origin/old"]}
    answer = bench.units(from_ref="origin/old")
    assert statuses(answer) == {"new.py": "added"} and "share no commit" in answer.caveats[0]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"from_ref": "mian"}, "main"),
        ({"from_ref": "--output=x"}, "cannot be one"),
        ({"from_ref": ""}, "cannot be one"),
        ({"to_ref": "a\0b"}, "cannot be one"),
        ({"to_ref": "^HEAD"}, "no commit"),
        ({"to_ref": "HEAD:src"}, "no commit"),
        ({"to_ref": "1" * 40}, "no commit"),
        ({"from_ref": "main...HEAD"}, "--from and --to"),
        ({"budget": 0}, "--budget"),
        ({"limit": -1}, "--limit"),
        ({"unit": 1}, "no unit 1"),
    ],
)
def test_a_bad_request_is_refused_by_name(till, options, said):
    assert said in refused(till.units, **options).message


def test_outside_git_and_before_any_commit(bench, root, tmp_path):
    assert "no git repository" in refused(Workbench(tmp_path).units).message
    assert not (tmp_path / ".graph").exists()
    assert run(root, "units").stdout.startswith(b"No changes from an empty repository")
    save(root, TILL)
    assert statuses(bench.units(to_ref="HEAD")) == dict.fromkeys(TILL, "added")


def test_markdown_keeps_stored_text_as_text(till, root):
    summary = "<img src=x> [a](b) **c** `d @all https://x.test #12 \x1b[2J\n# e"
    policy = {"key": "policy:odd", "summary": summary}
    apply(till, link(policy, "POLICY_APPLIES_TO", "code:shop:."))
    write(root, {"a`b\n# c.txt": "x\n"})
    done = run(root, "units", "--markdown")
    text = done.stdout.decode()
    assert (
        r"\<img src=x\> \[a\](b) \*\*c\*\* \`d `@all` `https://x.test` `#12` \\x1b\[2J `#` e"
        in text
    )
    assert "- added `` a`b\\n# c.txt `` (+1 -0)" in text
    assert "Not fully analysed" in text and "Next:" not in text and b"Next:" in done.stderr
    assert envelope(root, "units", "--markdown")[1]["error"]["code"] == "usage_error"


def test_markdown_fits_in_a_comment_and_says_what_it_left_out(bench, root):
    write(root, {f"{'d' * 100}/{n}.bin": b"\0" for n in range(400)})
    text = run(root, "units", "--markdown").stdout.decode()
    shown = text.count("- added")
    assert len(text) < 65_536 and 0 < shown < 400
    assert f"leaves out {400 - shown} changed files" in text

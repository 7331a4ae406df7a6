import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest
from filelock import FileLock
from hypothesis import given, settings
from hypothesis import strategies as st

from plans.model import digest
from workbench import Workbench
from workbench.builders import report
from workbench.source import parsing, terms, worker
from workbench.source.pins.file import CitedFile
from workbench.source.text import LOSSY
from workbench.store import cache, index_check
from workbench.write import index

from helpers import (
    GRAPH,
    TILL,
    apply,
    codes,
    envelope,
    git,
    link,
    patch,
    refused,
    retract,
    run,
    write,
)

TAX, CART = "code:shop:src/shop/tax.py", "code:shop:src/shop/cart.py"
TIMES = {"num", "observed_at", "valid_from"}


def pairs(bench, predicate):
    return {(edge["from_path"], edge["to_path"]) for edge in bench.edges(predicates=predicate)}


def index_sql(bench, statement):
    with closing(sqlite3.connect(bench.root / ".graph/index.db")) as db, db:
        db.row_factory = sqlite3.Row
        return db.execute(statement).fetchall()


def contents(bench):
    """Every row of the index with its words, and what the build says of it."""
    said = bench.build(limit=1000).model_dump(
        exclude={"status": True, "diff": True, "files": {"changed"}}
    )
    for table in ("entities", "claims"):
        rows = index_sql(
            bench, f"SELECT t.*, words FROM {table} t LEFT JOIN {table}_words w ON w.rowid = num"
        )
        said[table] = {
            tuple(value for name, value in dict(row).items() if name not in TIMES) for row in rows
        }
        assert len(said[table]) == len(rows)
    terms = "SELECT path, role, size, content, term, lines FROM code_terms LEFT JOIN code_files ON num = file"
    said["terms"] = set(map(tuple, index_sql(bench, terms)))
    said["texts"] = {row["path"] for row in index_sql(bench, "SELECT path FROM code_files")}
    return said


def assert_equals_a_clean_build(bench):
    updated = contents(bench)
    assert not updated["warnings"]
    assert bench.build(rebuild=True, verify=True).verification.ok
    assert updated == contents(bench)


def assert_edits_equal_clean_builds(root, sources, steps):
    write(root, {path: texts[0] for path, texts in sources.items()})
    assert_steps_equal_clean_builds(root, steps)


def assert_steps_equal_clean_builds(root, steps):
    """A step is pairs of a path and its new text, or None to delete it."""
    bench = Workbench(root)
    bench.build()
    for step in steps:
        for path, text in step:
            write(root, {path: text or ""})
            if text is None:
                (root / path).unlink()
        assert_equals_a_clean_build(bench)


def files(bench):
    found = bench.edges(predicates="CONTAINS")
    return {edge["to_path"] for edge in found if edge["kind"] == "file"}


def reasons(gaps):
    return {gap.path: gap.reason for gap in gaps}


def test_a_build_states_files_symbols_and_edges(bench, root):
    write(root, TILL)
    built = bench.build(verify=True)
    assert (built.status, built.files.indexed, built.symbols, built.coverage) == ("built", 4, 4, 1)
    assert built.verification.ok
    assert {
        "predicate": "CALLS", "kind": "call", "from_path": "src/shop/cart.py", "from_symbol": "total",
        "to_path": "src/shop/tax.py", "to_symbol": "rate", "line": 5, "confidence": 1.0,
    } in list(bench.edges())  # fmt: skip
    rate = bench.show(f"{TAX}#rate")
    assert (rate.summary, rate.properties) == (
        "The rate in percent.",
        {"kind": "function", "line": 1, "end_line": 3},
    )
    assert bench.show("code:shop:src/shop").properties == {"kind": "module"}
    assert bench.show("code:shop:tests/test_cart.py").properties["role"] == "test"
    again = bench.build()
    assert (again.status, again.files.changed, again.edges) == ("up_to_date", 0, built.edges)
    assert bench.history().total == 0


def test_look_alike_files_and_overloads_stay_apart(bench, root):
    names = ["tax/rate.py", "tax_rate.py", "tax-rate.py", "Tax_rate.py", "50%#.py"]
    write(
        root, dict.fromkeys(names, "def load(): pass\n") | {"tax/rate.ts": "function load() {}\n"}
    )
    write(root, {"Till.java": "class Till {\n void pay(long a) {}\n void pay(Till b) {\n }\n}\n"})
    assert bench.build().symbols == 8
    assert bench.show("code:shop:Till.java#Till.pay").properties["spans"] == [[2, 2], [3, 4]]
    assert bench.impact("50%#.py").targets[0].key == "code:shop:50%25%23.py"


SOURCES = {
    "a.py": ["", "def f(): pass", "def g(): pass", "class K:\n def m(self): pass", "from b import *",
             "from b import K\ndef f() -> K: pass", "def f(:", "class K: pass\ndef f():\n return K()"],
    "b.py": ["", "from a import f", "class K:\n def m(self): pass\n def n(self): pass", "\n\ndef g(): pass",
             "import a\nclass K(a.K): pass", "\0"],
    "c.py": ["import a\na.f().m()\na.g()", "from b import *\nf()\nK().m()\nK().n()", "from . import gone"],
    "a/__init__.py": ["def f(): pass"],
    "x.ts": ["export function f() {}", "export * from './y'", "export default class { m() {} }", ""],
    "y.ts": ["export const f = () => 1", "export class K { m() {} }\nexport function f(): K {}"],
    "z.ts": ["import D, {f} from '~/x'\nf().m()\nnew D().m()", "import {f} from './x.js'\nf()"],
    "tsconfig.json": ['{"compilerOptions": {"paths": {"~/*": ["./*"]}}}', "{}", "{"],
    "p/p.go": ["package p\nfunc F() {}", "package p\ntype T struct{}\nfunc F() T { return T{} }"],
    "p/q.go": ["package p\nfunc (T) M() {}", "package p\nfunc G() { F().M() }"],
    "m.go": ['package main\nimport "shop/p"\nfunc main() { p.F().M(); p.G() }'],
    "go.mod": ["module shop", "module other"],
    "A.java": ["class A { B b; void m() { b.n(); } }", "class A extends B { void m() { n(); } }"],
    "B.java": ["class B {}", "class B { void n() {} }", "class C { void n() {} }"],
    "i.php": ["<?php f(); (new K)->m();"],
    "k.php": ["<?php function F() {}", "<?php class k { function M() {} }", "<?php "],
    ".gitignore": ["", "b.py", "p/"],
}  # fmt: skip
EDITS = st.sampled_from(
    [(path, text) for path, texts in SOURCES.items() for text in [*texts * 2, None]]
)


@settings(max_examples=settings().max_examples // 2)
@given(st.lists(st.lists(EDITS, min_size=1, max_size=3), min_size=3, max_size=8))
def test_any_run_of_edits_equals_a_clean_build(tmp_path_factory, steps):
    root = tmp_path_factory.mktemp("edits")
    write(
        root,
        {path: texts[-1 if len(steps) % 2 else 0] for path, texts in SOURCES.items()}
        | {".gitignore": ""},
    )
    (root / "a/__init__.py").unlink()
    assert_steps_equal_clean_builds(root, steps)


def test_deletes_renames_ignores_and_the_last_file_leave_no_ghost(bench, root):
    write(root, TILL)
    bench.build()
    write(root, {"src/shop/tax.py": "def refund(): pass\n"})
    assert "rate" in refused(bench.show, f"{TAX}#rate").message
    (root / "src/shop/cart.py").rename(root / "src/shop/basket.py")
    assert [(gap.path, gap.line) for gap in bench.build().dangling_references] == [
        ("tests/test_cart.py", 1)
    ]
    assert_equals_a_clean_build(bench)
    for folder in ("src", "tests"):
        shutil.rmtree(root / folder)
    assert bench.build().files.listed == 0
    assert index_sql(bench, "SELECT * FROM entities") == []


def test_an_edit_that_keeps_size_and_mtime_is_seen(bench, root):
    write(root, {"a.py": "def one(): pass\n"})
    before = (root / "a.py").stat()
    bench.build()
    write(root, {"a.py": "def two(): pass\n"})
    os.utime(root / "a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert bench.show("code:shop:a.py#two").name == "two"


def test_known_content_is_not_parsed_again(bench, root, monkeypatch):
    write(root, TILL)
    git(root, "add", "-A")
    git(root, "commit", "-qm", "start")
    bench.build()
    write(root, {"src/shop/tax.py": "def probe(): pass\n"})
    bench.build()
    monkeypatch.setattr(parsing, "parse", None)
    git(root, "checkout", "-q", ".")
    git(root, "mv", "src/shop/cart.py", "src/shop/basket.py")
    assert bench.build().files.changed == 3
    assert pairs(bench, "CALLS") == {("src/shop/basket.py", "src/shop/tax.py")}


@pytest.mark.parametrize("in_git", [True, False])
def test_files_are_those_that_git_would_list(root, in_git):
    if not in_git:
        shutil.rmtree(root / ".git")
    kept = ["gen.py", "lib/deep/z.py", "shop/build/steps.py", "größe.py", "node_modules/x.js"]
    ignores = {
        ".gitignore": "\ufeffold.py\r\n",
        "lib/.gitignore": "gen.py\n",
        "tmp/.gitignore": "*\n",
    }
    left = [
        "old.py",
        "lib/gen.py",
        "tmp/a.py",
        "vendor/v.py",
        "lib/vendor/w.py",
        "a.gen.py",
        "lib/.graph/x.py",
    ]
    write(root, dict.fromkeys(kept + left, "") | ignores)
    write(root, {".graph/config.toml": '[build]\nexclude = ["vendor/", "*.gen.py"]\n'})
    if in_git:
        git(root, "add", "vendor", ".graph")
    assert files(Workbench(root)) == {*kept, ".gitignore", "lib/.gitignore"}


def test_what_cannot_be_read_is_listed_and_stops_nothing(bench, root, tmp_path):
    write(tmp_path, {"outside/secret.py": "def hidden(): pass\n"})
    write(root, {
        "fine.py": "import broken\n", "broken.py": "def good(): pass\ndef bad(:\n", "blob.py": b"\x7fELF\0\0\1",
        "app.js": "var a=1;" * 900, "huge.py": "x = 1\n" * 400_000, "coded.py": b"# coding: ascii\nx = '\xe9'\n",
        "legacy.php": b"<?php // caf\xe9\nfunction f() {}\n", "odd\nname.py": "", "moved/secret.py": "",
    })  # fmt: skip
    git(root, "add", "moved")
    shutil.rmtree(root / "moved")
    (root / "moved").symlink_to(tmp_path / "outside")
    (root / "link.py").symlink_to(tmp_path / "outside/secret.py")
    os.close(os.open(os.fsencode(root) + b"/caf\xe9.py", os.O_CREAT))
    git(root, "init", "-q", "inner")
    built = bench.build(verify=True)
    expected = {
        "blob.py": "binary", "app.js": "minified", "huge.py": "oversized", "coded.py": "undecodable",
        "link.py": "link", "moved": "link", "moved/secret.py": "link", "odd\nname.py": "name",
        "caf\\xe9.py": "name", "inner": "repository",
    }  # fmt: skip
    skipped = reasons(built.skipped_files)
    assert skipped.keys() == expected.keys() and built.files.skipped == len(expected)
    assert all(word in skipped[path] for path, word in expected.items())
    assert reasons(built.problems).keys() == {"broken.py", "legacy.php"}
    assert {e["to_symbol"] for e in bench.edges()} >= {"good", "f"} and built.verification.ok
    assert "incomplete: it is minified" in bench.impact("app.js").warnings[0]
    write(root, {".graph/config.toml": '[build]\nforce = ["app.js"]\n'})
    assert "app.js" not in reasons(bench.build().skipped_files)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("# Sizes.", "# -*- coding: utf-8-unix -*-").encode(),
        lambda text: text.replace("# Sizes.", "# -*- coding: mac-roman -*-").encode("mac-roman"),
    ],
)
def test_a_file_as_people_save_it(bench, root, save):
    write(root, {"a.py": save("# Sizes.\ndef größe(): pass\n\ngröße()\n")})
    (edge,) = bench.edges(predicates="CALLS")
    assert (edge["to_symbol"], edge["line"]) == ("größe", 4)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "# größe\ndef f(): pass\n"),
        ("a.md", "# größe"),
        ("package.json", '{"name": "a", "description": "größe"}'),
        ("CODEOWNERS", "# größe\n* @one"),
    ],
)
def test_a_legacy_file_is_indexed_and_reported(bench, root, path, text):
    write(root, {path: text.encode("cp1252")})
    built = bench.build()
    assert reasons(built.problems) == {path: LOSSY}
    assert built.symbols + built.documents + built.components + built.owned_files == 1
    write(root, {path: text.replace("ö", "\ufffd")})
    assert not bench.build().problems


@pytest.mark.parametrize(("encoding", "shown"), [("mac-roman", "größe"), (None, "gr\ufffd\ufffde")])
def test_a_cited_file_is_shown_as_code_is_and_pinned_as_in_format_1(encoding, shown):
    data = f"# coding: {encoding or 'utf-8'}\nx = 'größe'\n".encode(encoding or "cp1252")
    pin = {"hash": digest(data.decode("latin-1").split("\n")[1], 16)}
    file = CitedFile("a.py", data)
    assert (file.find_format_1(pin, "L2"), file.lines[1:]) == (("same", 2, 2), [f"x = '{shown}'"])


def test_a_decomposed_file_name_has_the_composed_key(bench, root):
    write(root, {"gro\u0308sse.py": "def f(): pass\n", "use.py": "import gr\u00f6sse\n"})
    assert pairs(bench, "IMPORTS") == {("use.py", "gr\u00f6sse.py")}


def test_credentials_in_code_are_masked_or_left_out(bench, root):
    token = "ghp_" + "a1" * 18
    write(
        root,
        {
            "a.py": f'def f():\n    "Use {token}\\0."\ndef {token}(): f("{token}")\n',
            "b.py": "import a # " + token,
        },
    )
    built = bench.build(verify=True)
    assert bench.show("code:shop:a.py#f").summary == "Use [masked] ."
    assert "GitHub token" in built.problems[0].reason and built.verification.ok
    assert token not in built.model_dump_json() + bench.impact("a.py").model_dump_json()


def test_workers_give_the_same_index_and_import_nothing_of_the_project(bench, root, monkeypatch):
    trap = "open('ran', 'w')\n"
    write(
        root,
        TILL
        | dict.fromkeys(["ast.py", "marshal.py", "sitecustomize.py", "plans/__init__.py"], trap),
    )
    alone = contents(bench)
    monkeypatch.chdir(root)
    monkeypatch.setenv("PYTHONPATH", str(root))
    monkeypatch.setattr(parsing, "_WORTH_WORKERS", 1)
    monkeypatch.setattr(parsing, "cores", lambda: 2)
    monkeypatch.setattr(parsing, "parse", None)
    seen = []
    bench.build(rebuild=True, progress=lambda *step: seen.append(step))
    assert contents(bench) == alone and seen[-1] == (5, 5)
    assert not (root / "ran").exists()


@pytest.mark.parametrize("how", ["sound", "unavailable", "dying"])
def test_a_worker_gives_the_same_terms(bench, root, monkeypatch, how):
    write(root, TILL | {"notes.txt": "Größe 支付 'a message in words'"})
    alone = contents(bench)
    monkeypatch.setattr(terms, "_WORTH_A_WORKER", 0)
    monkeypatch.setattr(terms, "cores", lambda: 2)
    if how == "sound":
        monkeypatch.setattr(terms, "write_draft", None)
    elif how == "unavailable":
        monkeypatch.setattr(worker, "_START", "raise SystemExit(1)")
    else:
        fault = "from workbench.source import terms; terms._file_terms = None; serve()"
        monkeypatch.setattr(worker, "_START", worker._START.replace("serve()", fault))
    (root / ".graph/index.draft").write_text("left by a build that was killed")
    bench.build(rebuild=True)
    assert contents(bench) == alone
    assert not (root / ".graph/index.draft").exists()


def test_a_new_index_is_the_same_in_batches_of_any_size(bench, root, monkeypatch):
    others = {
        "CODEOWNERS": "* ann@example.com",  # a bare person, whom history describes later
        "pyproject.toml": "[project]\nname = 'shop'\ndependencies = ['flask']",
        "README.md": "# Shop\nSee [the tax](src/shop/tax.py) and [why](docs/adr/0001-vat.md).",
        "docs/adr/0001-vat.md": "# VAT\n## Status\nAccepted\n## Decision\nUse `src/shop/tax.py`.",
    }
    write(root, TILL | others | {path: texts[0] for path, texts in SOURCES.items()})
    git(root, "add", "-A")
    git(root, "commit", "-qm", "start", "--author", "Ann <ann@example.com>")
    diff, whole = bench.build().diff, contents(bench)
    monkeypatch.setattr(index, "_BATCH_OPS", 1)
    assert bench.build(rebuild=True, dry_run=True).diff == diff
    built = bench.build(rebuild=True, verify=True)
    assert built.verification.ok and not built.warnings
    assert built.diff == diff and contents(bench) == whole
    assert bench.show("person:ann@example.com").name == "Ann"


def test_a_dry_run_writes_nothing(bench, root):
    write(root, TILL)
    assert bench.build(dry_run=True).edges == 5
    assert not (root / ".graph").exists() and not os.path.exists(bench.store)
    bench.build()
    (root / "tests/test_cart.py").unlink()
    assert bench.build(dry_run=True).diff == bench.build().diff != {}


@pytest.mark.parametrize("rebuild", [False, True])
def test_an_interrupted_build_leaves_the_old_index_and_readers_never_see_half(
    bench, root, monkeypatch, rebuild
):
    write(root, TILL)
    before = list(bench.edges())
    schema = set(map(tuple, index_sql(bench, "SELECT name, sql FROM sqlite_master")))
    (root / "src/shop/cart.py").unlink()
    monkeypatch.setattr(index, "_BATCH_OPS", 1)

    def stop(*_):
        assert list(bench.edges(refresh=False)) == before
        raise KeyboardInterrupt

    with monkeypatch.context() as patcher, pytest.raises(KeyboardInterrupt):
        patcher.setattr(cache.Cache, "save", stop)
        bench.build(rebuild=rebuild)
    assert list(bench.edges(refresh=False)) == before
    assert set(map(tuple, index_sql(bench, "SELECT name, sql FROM sqlite_master"))) == schema
    assert_equals_a_clean_build(bench)
    assert set(map(tuple, index_sql(bench, "SELECT name, sql FROM sqlite_master"))) == schema


def test_builds_at_once_take_turns(root):
    write(root, TILL)
    builds = [
        subprocess.Popen([*GRAPH, "--json", "build"], cwd=root, stdout=subprocess.PIPE)
        for _ in range(3)
    ]
    printed = [build.communicate()[0] for build in builds]
    assert sorted(b'"status": "built"' in text for text in printed) == [False, False, True]
    assert sum(b'"up_to_date"' in text for text in printed) == 2


def test_a_running_build_holds_up_no_commit_and_a_read_says_so(bench, root, monkeypatch):
    write(root, TILL)
    bench.build()
    monkeypatch.setattr(report, "READ_WAIT_SECONDS", 0)
    with FileLock(root / ".graph/build.lock"):
        assert bench.impact("rate").index.status == "fresh"
        write(root, {"new.py": ""})
        apply(bench, link("decision:a", "AFFECTS", TAX))
        answer = bench.impact("rate")
    assert answer.index.status == "stale" and "Another build" in answer.warnings[0]


def test_verify_finds_damage_and_a_broken_index_is_replaced(bench, root):
    write(root, TILL)
    bench.build()
    index_sql(bench, "UPDATE claims SET confidence = 0.1 WHERE predicate = 'CALLS'")
    code, reply = envelope(root, "build", "--verify")
    assert (code, reply["recommended_next_action"]) == (3, "graph build --rebuild")
    assert reply["result"]["verification"]["total"] == 2
    write(root, {".graph/index.db": "not a database" * 100})
    assert "left out" in bench.propose(link()).warnings[0]
    assert "built anew" in bench.impact("rate").warnings[0]
    assert len(pairs(bench, "CALLS")) == 2


def overwrite_the_middle(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(b"\xaa" * 3 * 8192)


def change_a_key(path):
    path.write_bytes(path.read_bytes().replace(b"tax.py#rate", b"tax.py#ratf", 1))


@pytest.mark.parametrize(
    "damage",
    [
        overwrite_the_middle,
        change_a_key,
        lambda path: os.truncate(path, path.stat().st_size - 8192),
        "DELETE FROM claims WHERE predicate = 'CALLS'",
        "DELETE FROM entities",
        "DELETE FROM entities_words",
        "DELETE FROM cache WHERE kind = 'surface'",
    ],
)
def test_a_damaged_index_is_not_up_to_date(bench, root, damage):
    write(root, TILL)
    whole = contents(bench)
    time.sleep(0.02)  # file times tick every few milliseconds
    if isinstance(damage, str):
        index_sql(bench, damage)
    else:
        damage(root / ".graph/index.db")
    assert "built anew" in bench.build().warnings[0]
    assert contents(bench) == whole


def test_only_an_index_that_was_touched_is_checked(bench, root, monkeypatch):
    checks = []
    monkeypatch.setattr(
        index_check, "row_counts", lambda db: checks.append(db) or cache.row_counts(db)
    )
    write(root, TILL)
    assert [bench.build().status for _ in range(2)] == ["built", "up_to_date"] and not checks
    os.utime(root / ".graph/index.db", (1, 1))
    assert {bench.build().status for _ in range(2)} == {"up_to_date"} and len(checks) == 1


def test_worktrees_share_memory_and_have_an_index_each(bench, root):
    write(root, TILL)
    git(root, "add", "-A")
    git(root, "commit", "-qm", "start")
    git(root, "worktree", "add", "-q", ".agents/w1", "-b", "trial")
    apply(bench, link("decision:a", "AFFECTS", TAX))
    other = Workbench(root / ".agents/w1")
    write(other.root, {"extra.py": ""})
    assert files(bench) == set(TILL) == files(other) - {"extra.py"}
    assert [item.key for item in other.impact("rate").knowledge] == ["decision:a"]


def test_plans_may_refer_to_the_index_but_not_change_it(bench, root):
    write(root, TILL)
    bench.build()
    for op in (retract(CART, "IMPORTS", TAX), patch(TAX, name="Tax"), retract(TAX, None, None)):
        assert refused(bench.propose, op).code == "derived_from_checkout"
    plan = bench.propose(link("decision:a", "AFFECTS", "code:shop:src/shop/taxes.py"))
    assert codes(plan) == ["unknown_code"] and TAX in plan.issues[0].suggestion
    done = apply(
        bench, link("decision:a", "AFFECTS", {"key": TAX, "description": "All the tax rules."})
    )
    write(root, {"src/shop/tax.py": "# Gone.\n"})
    bench.build(rebuild=True)
    shown = bench.show(TAX)
    assert (shown.name, shown.description, shown.properties["lines"]) == (
        "tax.py",
        "All the tax rules.",
        1,
    )
    assert {one.predicate for one in shown.relations} == {"AFFECTS", "CONTAINS", "IMPORTS"}
    past = bench.show(TAX, known_at=done.mutation_id)
    assert past.total == 1 and "memory alone" in past.warnings[0]
    assert bench.check().ok and bench.quality().total == 0


def test_the_text_of_a_build_names_its_gaps(root):
    write(
        root,
        {
            "a.py": "from . import gone\n",
            "__init__.py": "",
            "b.js": "import './nope.js'",
            "c.py": b"\0",
        },
    )
    text = run(root, "build", "--verify").stdout.decode()
    assert "c.py: it is binary" in text and "b.js:1: ./nope.js" in text and "Verified" in text

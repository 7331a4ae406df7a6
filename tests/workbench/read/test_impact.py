import json

import pytest

from workbench import Workbench

from helpers import TILL, apply, envelope, link, merge, refused, run, transition, write

TAX = "code:shop:src/shop/tax.py"


@pytest.fixture
def till(bench, root):
    write(root, TILL)
    bench.build()
    return bench


def reached(answer):
    return {(node.path, node.symbol, node.depth) for node in answer.nodes}


def test_a_file_is_followed_file_by_file_with_the_lines_that_show_it(till):
    answer = till.impact("src/shop/tax.py")
    assert reached(answer) == {("src/shop/cart.py", None, 1), ("tests/test_cart.py", None, 2)}
    assert [(edge.from_path, edge.line, edge.text) for edge in answer.edges] == [
        ("src/shop/cart.py", 5, "return tax.rate()"),
        ("tests/test_cart.py", 5, "assert t()"),
    ]
    assert [node.is_test for node in answer.nodes] == [False, True]
    assert (answer.total, answer.tests_total, answer.truncated) == (2, 1, False)
    assert till.impact("src/shop/tax.py", depth=1).total == 1


def test_a_symbol_is_followed_symbol_by_symbol(till):
    assert reached(till.impact("rate")) >= {
        ("src/shop/cart.py", "total", 1),
        ("tests/test_cart.py", "test_total", 2),
    }
    assert till.impact("refund").total == 0
    both = till.impact("total", direction="both", depth=1)
    assert {(node.symbol, node.direction) for node in both.nodes} >= {
        ("rate", "down"),
        ("test_total", "up"),
    }
    assert reached(till.impact("src")) == {("tests/test_cart.py", None, 1)}


@pytest.mark.parametrize(
    "typed",
    ["src/shop/tax.py#rate", "./src/shop/tax.py::rate", "src\\shop\\tax.py:3", "{root}/src/shop/tax.py#L2",
     "rate()", "shop.tax.rate", "tax.py#rate", f"{TAX}#rate"],
)  # fmt: skip
def test_one_symbol_has_many_spellings(till, root, typed):
    assert till.impact(typed.format(root=root)).targets[0].key == f"{TAX}#rate"


def test_a_path_starts_at_the_current_folder_or_the_root(till, root):
    inside = Workbench(root / "src/shop")
    assert {
        one.key for one in inside.impact(["tax.py", "../shop/tax.py", "src/shop/tax.py"]).targets
    } == {TAX}


def test_bad_targets_are_refused_by_name(till, root):
    write(
        root,
        {
            "other.py": "class Fee:\n    def rate(self): pass\n",
            ".gitignore": "hid.py",
            "hid.py": "",
        },
    )
    error = refused(till.impact, "rate")
    assert error.code == "ambiguous"
    assert [one["symbol"] for one in error.detail["candidates"]] == ["Fee.rate", "rate"]
    assert refused(till.impact, "refnud").detail["near_matches"] == ["src/shop/tax.py#refund"]
    assert "ignored" in refused(till.impact, "hid.py").message
    assert "outside" in refused(till.impact, "../x.py").message
    for options in ({"depth": 0}, {"direction": "sideways"}, {"limit": -1}):
        assert refused(till.impact, "total", **options).code == "validation_error"


def test_callers_of_a_class_or_of_an_overridden_method_count(bench, root):
    write(root, {"a.py": (
        "class Base:\n    def run(self): pass\n"
        "class Job(Base):\n    def __init__(self): pass\n    def run(self): pass\n"
        "def start(job: Base): job.run()\n"
        "def make(): return Job()\n"
    )})  # fmt: skip
    assert reached(bench.impact("Job.run")) == {("a.py", "start", 1)}
    assert reached(bench.impact("Job.__init__")) == {("a.py", "make", 1)}


def test_cycles_are_marked(bench, root):
    write(root, {"a.py": "import c", "b.py": "import a", "c.py": "import b", "d.py": "import a"})
    answer = bench.impact("a.py", depth=3)
    assert {node.path for node in answer.nodes + answer.targets if node.in_cycle} == {
        "a.py",
        "b.py",
        "c.py",
    }
    assert answer.total == 3
    assert {node.path for node in bench.impact("a.py").nodes if node.in_cycle} == {"b.py", "c.py"}


def test_a_hub_gets_a_bounded_answer_with_the_true_total(bench, root):
    users = {f"user{n}.py": "import hub" for n in range(150)} | {"tests/test_hub.py": "import hub"}
    write(root, {"hub.py": "", **users})
    answer = bench.impact("hub.py")
    assert (len(answer.nodes), answer.total, answer.truncated) == (80, 151, True)
    assert any(node.is_test for node in answer.nodes)
    assert len(bench.impact("hub.py", limit=10).edges) == 10
    assert "lowered" in bench.impact("hub.py", limit=1_000_000).warnings[0]
    write(root, {f"{'deep/' * 40}user{n}.py": "import hub" for n in range(80)})
    assert len(json.dumps(bench.impact("hub.py").model_dump())) < 40_000


def test_knowledge_comes_from_the_code_its_folders_and_what_it_reaches(till):
    apply(
        till,
        link("policy:src", "POLICY_APPLIES_TO", "code:shop:src"),
        link("decision:round", "AFFECTS", f"{TAX}#rate"),
        link("decision:dropped", "AFFECTS", TAX),
        link("bug_pattern:total", "REPRODUCES", "code:shop:src/shop/cart.py#total"),
        link("fix:cents", "RESOLVED", "bug_pattern:total"),
        link("policy:elsewhere", "POLICY_APPLIES_TO", "code:shop:src/shop/tax.pyi"),
        link("decision:moved", "AFFECTS", "code:shop:vat.py"),
    )
    apply(
        till, transition("decision:dropped", "proposed", "rejected"), merge("code:shop:vat.py", TAX)
    )
    known = till.impact("src/shop/tax.py").knowledge
    assert [item.key for item in known] == [
        "decision:moved",
        "decision:round",
        "policy:src",
        "bug_pattern:total",
    ]
    assert known[-1].fixes == ["fix:cents"]
    assert [item.key for item in till.impact("refund").knowledge] == [
        "decision:moved",
        "policy:src",
    ]


def test_a_missing_or_stale_index_is_refreshed_and_said(bench, root):
    write(root, TILL)
    assert refused(bench.impact, "rate", refresh=False).next_action == "graph build"
    assert bench.impact("rate").index.status == "built"
    write(root, {"report.py": "from shop.tax import rate\nrate()\n"})
    old = bench.impact("rate", refresh=False)
    assert old.index.status == "stale" and "stale" in old.warnings[0]
    new = bench.impact("rate")
    assert new.index.status == "refreshed" and "refreshed" in new.warnings[0]
    assert reached(new) - reached(old) == {("report.py", None, 1)}
    assert bench.impact("rate", refresh=False).warnings == []


def test_what_could_not_be_resolved_is_counted(till, root):
    write(
        root, {"guess.py": "def f(x):\n    x.rate()\n    x.other()\n", "guess.js": "x => x.rate()"}
    )
    assert till.impact("rate").unresolved.examples == ["guess.py:2 rate"]
    assert till.impact("guess.py#f").unresolved.in_targets == 2


def test_a_path_follows_calls_or_imports(till):
    chain = till.path("test_total", "rate")
    assert [(edge.from_symbol, edge.to_symbol) for edge in chain.edges] == [
        ("test_total", "total"),
        ("total", "rate"),
    ]
    assert len(till.path("tests/test_cart.py", "src/shop/tax.py").edges) == 2
    assert not till.path("tests/test_cart.py", "refund").found
    back = till.path("rate", "test_total")
    assert not back.found and back.recommended_next_action.startswith("graph path")


def test_the_commands_print_what_the_api_returns(till, root):
    text = run(root, "impact", "rate").stdout.decode()
    assert "tests/test_cart.py#test_total  [test]" in text and "| return tax.rate()" in text
    assert "2 steps from" in run(root, "path", "test_total", "rate").stdout.decode()
    lines = run(root, "edges", "--predicate", "calls", "--within", "src").stdout.splitlines()
    assert [json.loads(line)["to_symbol"] for line in lines] == ["rate"]
    assert envelope(root, "impact", "nothing")[0] == 1


def test_evidence_may_cite_a_symbol(till, root):
    apply(till, link(evidence=["file:src/shop/tax.py#rate"]))
    tax = TILL["src/shop/tax.py"]
    write(root, {"src/shop/tax.py": "import os\n" + tax.replace("return 0", "return 1")})
    assert till.quality("stale-facts").total == 0
    write(root, {"src/shop/tax.py": tax.replace("20", "21")})
    assert "has changed" in till.quality("stale-facts").findings[0].summary
    write(root, {"src/shop/tax.py": tax.replace("rate", "rates")})
    assert (
        "no symbol rate, and there is no commit yet"
        in till.quality("stale-facts").findings[0].summary
    )


def test_documents_that_name_a_target_come_after_what_people_stated(bench, root):
    write(root, {**TILL, "README.md": "# Shop\n\nSee [the rates](src/shop/tax.py).\n"})
    apply(bench, link("policy:cents", "POLICY_APPLIES_TO", "code:shop:src"))
    known = bench.impact(["src/shop/tax.py"]).knowledge
    assert [item.key for item in known] == ["policy:cents", "document:shop:readme.md"]
    assert [item.key for item in bench.impact(["src/shop/cart.py"]).knowledge] == ["policy:cents"]

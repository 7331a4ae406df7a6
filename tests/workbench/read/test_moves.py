import shutil
import subprocess
import sys

import pytest

from workbench import Workbench
from workbench.quality import placeless
from workbench.quality.finding import Options
from workbench.read.graph import Graph
from workbench.read.moves import moves_of

from helpers import apply, git, link, merge, patch, refused, retract, strong, upsert, write

CHARGE = (
    "def charge(card):\n    token = vault.open(card)\n    return gateway.send(token, retries=3)\n"
)
REFUND = "def refund(card):\n    entry = ledger.find(card)\n    return ledger.undo(entry)\n"
CART = (
    "class Cart:\n    def total(self, items):\n        prices = [item.price for item in items]\n"
    "        return sum(prices) + self.shipping(items)\n"
)
FILES = {"shop/pay.py": f"{CHARGE}\n\n{REFUND}", "shop/cart.py": CART, "main.py": "x = 1\n"}
RULE, APPLIES = "policy:retries", "POLICY_APPLIES_TO"
OLD, NEW = "code:shop:shop/pay.py#charge", "code:shop:billing/cards.py#charge"


def save(root):
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Work")
    return git(root, "rev-parse", "HEAD")


def move(root, old="shop/pay.py", new="billing/cards.py"):
    (root / new).parent.mkdir(exist_ok=True)
    git(root, "mv", old, new)


def rule(place, key=RULE):
    return link(key, APPLIES, f"code:shop:{place}", description="Retry a payment three times.")


def known(bench, target):
    return {item.key for item in bench.impact(target, depth=1).knowledge}


def moves(bench):
    with bench._reading() as session:
        return moves_of(session)


def findings(bench, since=None):
    with bench._reading() as session:
        return list(placeless.scan(Graph.of_memory(session), Options(since=since)))


@pytest.fixture
def shop(bench, root):
    write(root, FILES)
    save(root)
    apply(bench, rule("shop/pay.py#charge"))
    bench.build()
    return bench


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("shop", "store", lambda root: move(root, "shop", "store")),
        ("shop/pay.py", "billing/cards.py", move),
        ("shop/pay.py#refund", "billing/cards.py#refund", move),
        (
            "shop/cart.py#Cart.total",
            "shop/cart.py#Basket.total",
            lambda root: write(root, {"shop/cart.py": CART.replace("Cart", "Basket")}),
        ),
        (
            "shop/pay.py#refund",
            "main.py#refund",
            lambda root: write(root, {"shop/pay.py": CHARGE, "main.py": REFUND}),
        ),
    ],
)
def test_knowledge_follows_a_staged_and_then_committed_move(shop, root, old, new, change):
    apply(shop, rule(old, "policy:moving"))
    change(root)
    git(root, "add", "-A")
    # The index is still that of before the move.
    assert moves(shop).redirects[f"code:shop:{old}"] == f"code:shop:{new}"
    assert "policy:moving" in known(shop, new)
    save(root)
    assert "policy:moving" in known(shop, new)
    assert findings(shop) == []


def test_a_chain_of_moves_is_followed_and_a_move_back_undoes_it(shop, root):
    for old, new in (("shop/pay.py", "a.py"), ("a.py", "billing/cards.py")):
        move(root, old, new)
        save(root)
    assert moves(shop).former_keys(NEW) == [OLD]
    apply(shop, rule("billing/cards.py#charge", "policy:later"))
    move(root, "billing/cards.py", "shop/pay.py")
    assert moves(shop).redirects == {NEW: OLD}
    assert known(shop, "shop/pay.py#charge") == {RULE, "policy:later"}


def test_what_moved_out_of_a_file_no_longer_counts_there(shop, root):
    write(root, {"shop/pay.py": REFUND, "main.py": CHARGE})
    assert (known(shop, "shop"), known(shop, "main.py")) == (set(), {RULE})
    for path, expected in (("shop", []), ("main.py", [RULE])):
        found = shop.search_entities(types=["Policy"], scope=[f"path:{path}"])
        assert [one.key for one in found.entities] == expected


@pytest.mark.usefixtures("each_store")
@pytest.mark.parametrize("is_built", [True, False])
def test_every_read_serves_the_new_place(root, is_built):
    bench = Workbench(root)
    write(root, FILES)
    save(root)
    apply(bench, rule("shop/pay.py#charge"), upsert(OLD, summary="Talks to the zebra gateway."))
    move(root)
    if is_built:
        bench.build()
    shown = bench.show(OLD)
    assert (shown.key, shown.moved_from, shown.merged_keys) == (NEW, [OLD], [])
    assert shown.warnings == [f"{OLD} has moved to {NEW}, which is shown."]
    assert bench.show(NEW).summary == "Talks to the zebra gateway."
    assert [one.to_key for one in bench.neighborhood(RULE, depth=1).relations] == [NEW]
    assert [one.key for one in bench.search_entities("zebra").entities] == [NEW]
    for path in ("billing", "billing/cards.py", "shop/pay.py#charge"):
        assert RULE in bench.context("tidy up", paths=[path]).model_dump_json()
    assert any(OLD in entry.entity_keys for entry in bench.history(entity=NEW).entries)
    assert bench.show(OLD, known_at="2999-01-01").key == OLD


def test_what_was_approved_stays_approved_and_comes_first(shop, root):
    apply(shop, patch(OLD, summary="Approved."), strong(RULE, APPLIES, OLD))
    move(root)
    plan = shop.propose([upsert(NEW, summary="Unreviewed.", description="Added later.")])
    shop.commit(plan.plan_id)
    shown = shop.show(NEW)
    assert (shown.summary, shown.description) == ("Approved.", "Added later.")
    assert shown.approved_fields == ["summary"]
    assert [item.approved_by for item in shop.impact(NEW).knowledge] == ["reviewer"]


def test_a_merged_key_follows_its_winner(shop, root):
    apply(shop, rule("legacy.py#pay", "policy:legacy"))
    apply(shop, merge("code:shop:legacy.py#pay", OLD))
    move(root)
    assert known(shop, NEW) == {RULE, "policy:legacy"}
    assert findings(shop) == []


def test_a_new_key_that_was_merged_into_its_former_one_makes_no_circle(shop, root):
    apply(shop, rule("billing/cards.py#charge", "policy:early"))
    apply(shop, merge(NEW, OLD))
    move(root)
    assert moves(shop).redirects == {}
    assert known(shop, NEW) == {RULE, "policy:early"}


def test_units_show_knowledge_and_owners_at_the_new_place(shop, root):
    apply(shop, strong("code:shop:shop/pay.py", "MAINTAINED_BY", "team:cards"))
    move(root)
    base = save(root)
    write(root, {"billing/cards.py": FILES["shop/pay.py"].replace("=3", "=4")})
    (unit,) = shop.units().units
    assert [(one.key, one.attached_to) for one in unit.knowledge] == [(RULE, NEW)]
    assert unit.owners == ["team:cards"]
    tip = save(root)
    git(root, "rm", "-q", "billing/cards.py")
    save(root)
    (unit,) = shop.units(from_ref=base, to_ref=tip).units
    assert [(one.key, one.attached_to) for one in unit.knowledge] == [(RULE, NEW)]


def test_knowledge_under_another_name_of_the_repository_is_served(shop, root):
    apply(shop, link("policy:all", APPLIES, "repo:shop"), rule("main.py", "policy:main"))
    apply(shop, upsert("document:shop:readme.md", summary="Start here."))
    write(root, {".graph/config.toml": '[repo]\nname = "store"\n'})
    move(root)
    assert moves(shop).redirects == {
        OLD: "code:store:billing/cards.py#charge",
        "code:shop:main.py": "code:store:main.py",
        "document:shop:readme.md": "document:store:readme.md",
        "repo:shop": "repo:store",
    }
    assert (known(shop, "billing"), known(shop, "main.py")) == ({RULE}, {"policy:main"})
    assert "policy:all" in shop.context("tidy up").model_dump_json()


def test_many_keys_are_compared_again_after_a_write_or_an_edit(shop, root):
    write(root, {"many.py": "".join(f"def f{n}():\n    return {n}\n" for n in range(250))})
    apply(shop, *(rule(f"many.py#f{n}") for n in range(250)))
    shop.build()
    assert moves(shop).lost == {}
    apply(shop, rule("nowhere.py"))
    assert list(moves(shop).lost) == ["code:shop:nowhere.py"]
    move(root)
    assert moves(shop).redirects == {OLD: NEW}


def test_a_read_with_no_moves_runs_no_git_and_loads_no_parser(shop, root):
    apply(shop, rule("shop"), rule("main.py"))
    script = (
        "import sys; from workbench import Workbench; bench = Workbench('.'); ran = []\n"
        "sys.addaudithook(lambda event, args: event == 'subprocess.Popen' and ran.append(args))\n"
        f"bench.history(entity={RULE!r})\n"
        "print(ran, [name for name in sys.modules if 'tree_sitter' in name or '.pins.f' in name])"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    assert done.stdout == "[] []\n", done.stderr


def test_code_that_is_gone_is_a_finding_with_no_payload(shop, root):
    apply(shop, link("activity:pr:1", "TOUCHED", OLD, truth="timeline_event"))
    apply(shop, link(RULE, APPLIES, "code:other:lib.py"))
    write(root, {"shop/pay.py": REFUND})
    commit = save(root)
    (finding,) = findings(shop)
    assert (finding.classification, finding.severity) == ("place_gone", "warning")
    assert (finding.entity_keys, finding.commit, finding.payload) == ((RULE, OLD), commit, None)
    apply(shop, retract(RULE, APPLIES, OLD))
    assert findings(shop) == []


def test_equal_candidates_are_named_and_none_is_chosen(shop, root):
    write(root, {"shop/pay.py": REFUND, "a.py": CHARGE, "b.py": CHARGE})
    save(root)
    assert known(shop, "a.py") == known(shop, "b.py") == set()
    (finding,) = findings(shop)
    assert finding.classification == "place_ambiguous"
    assert "a.py#charge or b.py#charge" in finding.summary
    assert refused(shop.impact, OLD).code == "not_found"


def test_a_place_that_never_existed_is_only_worth_a_note(shop):
    apply(shop, rule("typo.py"))
    for _ in ("worked out", "remembered"):
        (finding,) = findings(shop)
        assert (finding.classification, finding.severity) == ("place_unknown", "info")


def test_without_git_nothing_is_followed_and_the_finding_says_why(shop, root):
    copy = root.parent / "copy" / "shop"
    shutil.copytree(root, copy, ignore=shutil.ignore_patterns(".git"))
    bench = Workbench(copy)
    apply(bench, rule("shop/pay.py#charge"))
    (copy / "shop/pay.py").rename(copy / "cards.py")
    (finding,) = findings(bench)
    assert (finding.classification, finding.severity) == ("place_unknown", "warning")
    assert "no git checkout" in finding.summary


def test_code_on_another_branch_or_outside_a_sparse_checkout_is_no_finding(shop, root):
    git(root, "checkout", "-qb", "work")
    write(root, {"new.py": REFUND})
    save(root)
    apply(shop, rule("new.py#refund"), rule("shop"))
    git(root, "checkout", "-q", "main")
    git(root, "sparse-checkout", "set", "docs")
    assert not (root / "shop").exists()
    assert findings(shop) == []


def test_since_a_commit_only_what_was_lost_after_it_is_reported(shop, root):
    apply(shop, rule("shop/cart.py", "policy:cart"), rule("typo.py"), rule("new.py", "policy:new"))
    write(root, {"shop/pay.py": REFUND})
    base = save(root)
    assert findings(shop, base) == []
    write(root, {"new.py": "y = 2\n"})
    save(root)
    git(root, "rm", "-q", "new.py")
    save(root)
    (root / "shop/cart.py").unlink()
    assert {one.entity_keys[0] for one in findings(shop, base)} == {"policy:cart", "policy:new"}


def test_no_report_suggests_ending_knowledge_on_moved_code(shop, root):
    move(root)
    save(root)
    assert shop.build().warnings == []
    assert shop.quality().findings == []

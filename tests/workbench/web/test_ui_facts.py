"""Entities, claims, findings and inbox items, in headless Chromium and on each database."""

import re
import shutil
import subprocess
from datetime import UTC, datetime

import pytest
from clones import clashes, exported, imported

from workbench import Workbench

from helpers import (
    CACHE,
    NEEDS,
    QUEUE,
    SHOP,
    TEXT,
    TILL,
    apply,
    git,
    link,
    merge,
    objects,
    owner,
    strong,
    transition,
    upsert,
    write,
)
from serving import serving

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect
# No page may need a script.
pytestmark = pytest.mark.parametrize(
    "page", [{"java_script_enabled": False}], ids=["plain"], indirect=True
)

MARKUP = "<b>bold</b><script>x</script>"
TWIN = "service:shop-svc"


def press(within, name):
    within.get_by_role("button", name=name).click()


def follow(within, name):
    within.get_by_role("link", name=name).first.click()


def is_committed(page):
    expect(page.get_by_role("status")).to_contain_text("Committed and verified")


def approve(page):
    press(page, "Approve and commit")
    is_committed(page)


def open_finding(page, job):
    page.goto("/quality")
    follow(page, job)


def rule(bench, summary, *scope):
    details = {"rationale": TEXT}
    return bench.record("decision", summary, scope=scope, details=details, approved_by="ann")


@pytest.fixture
def stale(bench):
    """The key of a claim whose cited function has changed."""
    write(bench.root, {"limits.py": "def timeout():\n    return 5\n"})
    git(bench.root, "add", "limits.py")
    git(bench.root, "commit", "-qm", "Wait")
    done = apply(bench, strong(evidence=["file:limits.py#timeout"], description="It waits 5 s."))
    write(bench.root, {"limits.py": f"def timeout():\n    return '{MARKUP}'\n"})
    return done.claim_keys[0]


def test_a_files_page_has_the_rules_around_it_and_marks_the_retired(bench, page):
    write(bench.root, TILL | {"AGENTS.md": "- Never round a tax rate down.\n"})
    bench.build()
    rule(bench, "Folder rule", "path:src/shop")
    rule(bench, "Repository rule")
    rule(bench, f"Symbol rule {MARKUP}", "path:src/shop/tax.py#rate")
    rule(bench, "Rule for another file", "path:tests/test_cart.py")
    old = rule(bench, "Old rule", "path:src/shop/tax.py").record_id
    apply(bench, transition(old, "accepted", "deprecated"))

    page.goto("/entity?key=code:shop:src/shop/tax.py")
    rules = page.get_by_role("region", name="Rules and knowledge")
    titles = [f"Symbol rule {MARKUP}", "Folder rule", "Repository rule", "Old rule"]
    expect(rules.locator("a.title")).to_have_text(titles)
    expect(rules.locator(".retired")).to_have_text(re.compile("Old rule.*retired", re.DOTALL))
    expect(rules).to_contain_text("Never round a tax rate down.")
    expect(page.locator(".fact", has_text=old).first).to_contain_text("retired: deprecated")
    expect(page.locator(".node.retired")).to_have_count(1)
    follow(rules, "Old rule")
    expect(page.locator("main")).to_contain_text("no longer holds anywhere")


def test_a_stale_claim_is_kept_only_for_the_code_that_was_shown(bench, page, stale):
    open_finding(page, "Keep or withdraw")
    expect(page.get_by_role("region", name="Then").locator("del")).to_have_text("return 5")
    expect(page.get_by_role("region", name="Now").locator("ins")).to_contain_text(MARKUP)
    write(bench.root, {"limits.py": "def timeout():\n    return 7\n"})
    press(page, "Keep it")
    expect(page.get_by_role("alert")).to_contain_text("changed while you were looking")
    expect(page.get_by_role("region", name="Now")).to_contain_text("return 7")
    assert bench.claim(stale).claim.stale

    press(page, "Keep it")
    is_committed(page)
    assert not bench.claim(stale).claim.stale
    follow(page, "Back to the findings")
    expect(page.locator("main")).to_contain_text("No findings")


def test_keeping_a_claim_does_not_approve_its_rule_unseen(bench, page, stale):
    rule = bench.record(
        "policy",
        "Never wait long",
        scope=["path:limits.py"],
        details={"policy_kind": "general", "rationale": "An agent's words."},
        evidence=["file:limits.py#timeout"],
    )
    write(bench.root, {".graph/config.toml": '[review]\nalways = ["path:limits.py"]\n'})
    write(bench.root, {"limits.py": "def timeout():\n    return 7\n"})
    page.goto(f"/claims/{rule.claim_keys[0]}")
    expect(page.locator("main")).not_to_contain_text("An agent's words.")
    press(page, "Keep it")
    expect(page.locator(".change", has_text="Also approves")).to_contain_text("An agent's words.")
    assert not bench.show(rule.record_id).approved_fields
    approve(page)
    assert "properties.rationale" in bench.show(rule.record_id).approved_fields


def test_a_claim_whose_code_is_gone_is_pointed_elsewhere(bench, page, stale):
    write(bench.root, {"limits.py": "WAIT = 5\n"})
    page.goto(f"/entity?key={SHOP}")
    follow(page, "Keep or withdraw")
    expect(page.get_by_role("region", name="Now")).to_contain_text("It is gone")
    press(page, "Keep it")
    expect(page.get_by_role("alert")).to_contain_text("Say where the code is now")
    expect(page.locator("main")).not_to_contain_text("--at")
    page.get_by_label("Where the cited code is now").fill("limits.py#L1")
    press(page, "Keep it")
    expect(page.locator(".source")).to_contain_text("WAIT = 5")
    approve(page)
    assert not bench.claim(stale).claim.stale


def test_a_note_whose_file_is_gone_is_moved(bench, page, stale):
    bench.withdraw(stale, reason="Not this test's.", by="ann")
    note = bench.record("note", "Timeouts are in seconds", scope=["path:limits.py"]).record_id
    (bench.root / "limits.py").unlink()
    write(bench.root, {"config.py": "WAIT = 5\n"})
    page.goto("/quality?report=stale-facts")
    follow(page, "Keep or withdraw")
    press(page, "Keep it")
    expect(page.get_by_role("alert")).to_contain_text("say which code it is about now")
    page.get_by_label("The code that it is about now").fill("config.py")
    press(page, "Keep it")
    approve(page)
    assert objects(bench, note, "RELATED_TO") == {"code:shop:config.py"}


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_keeping_and_withdrawing_are_signed_or_else_wait(bench, page, tmp_path, stale):
    first, second = apply(bench, link(), link(target=QUEUE)).claim_keys
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    signers = f"lead {key.with_suffix('.pub').read_text()}"
    config = f'[review]\nsigners = "signers"\nalways = ["{NEEDS}"]\n'
    write(bench.root, {".graph/config.toml": config, "signers": signers})
    git(bench.root, "add", "-f", ".graph/config.toml", "signers")
    git(bench.root, "commit", "-qm", "Sign approvals")
    for signing_key, words in (("", "waiting for review"), (key, ", signed")):
        git(bench.root, "config", "user.signingkey", str(signing_key))
        page.goto(f"/claims/{stale}")
        press(page, "Keep it")
        expect(page.locator("main")).to_contain_text(words)
    for claim, signing_key, words in ((first, "", "waiting for review"), (second, key, ", signed")):
        git(bench.root, "config", "user.signingkey", str(signing_key))
        page.goto(f"/claims/{claim}")
        page.get_by_label("Reason").fill("Gone.")
        press(page, "no longer holds")
        expect(page.locator("main")).to_contain_text(words)
    assert [bench.claim(one).status for one in (first, second)] == ["live", "ended"]


@pytest.mark.parametrize(
    ("button", "status"), [("no longer holds", "ended"), ("never true", "retracted")]
)
def test_a_wrong_fact_is_withdrawn_from_its_page(bench, page, button, status):
    (key,) = apply(bench, link()).claim_keys
    page.goto(f"/entity?key={SHOP}")
    follow(page, "Correct or withdraw")
    press(page, button)
    expect(page.get_by_role("alert")).to_contain_text("The reason must not be blank")
    page.get_by_label("Reason").fill("The cache was removed.")
    press(page, button)
    is_committed(page)
    assert (bench.claim(key).status, objects(bench)) == (status, set())
    page.goto(f"/claims/{key}")
    expect(page.locator(".notice")).to_contain_text("The cache was removed.")


def test_a_wrong_fact_is_corrected_and_a_refusal_keeps_the_text(bench, page):
    (key,) = apply(bench, link()).claim_keys
    page.goto(f"/claims/{key}")
    page.get_by_label("Object", exact=True).fill("team:red")
    page.get_by_label("What was wrong").fill(f"It is the queue. {MARKUP}")
    press(page, "Propose the correction")
    expect(page.get_by_role("alert")).to_contain_text("not Service to Team")
    expect(page.get_by_label("What was wrong")).to_have_value(f"It is the queue. {MARKUP}")
    page.get_by_label("Object", exact=True).fill(QUEUE)
    press(page, "Propose the correction")
    assert objects(bench) == {CACHE}
    approve(page)
    assert objects(bench) == {QUEUE}


def test_a_rule_is_reworded_retired_and_withdrawn(bench, page):
    key = rule(bench, "Prices are floats", f"service:{SHOP}").record_id
    page.goto(f"/entity?key={key}")
    follow(page, "Change this entity")
    page.get_by_label("Summary").fill("Prices are integers")
    page.get_by_label("What was wrong").fill("A typo.")
    press(page, "Propose the correction")
    approve(page)
    shown = bench.show(key)
    assert (shown.summary, shown.properties["rationale"]) == ("Prices are integers", TEXT)

    page.goto(f"/entity/edit?key={key}")
    form = page.get_by_role("form", name="Change its state")
    form.get_by_role("combobox").select_option("deprecated")
    form.get_by_label("Reason").fill("We sell nothing.")
    press(form, "Propose")
    approve(page)
    assert bench.show(key).state == "deprecated"

    page.goto(f"/entity/edit?key={key}")
    page.get_by_role("form", name="Withdraw it").get_by_label("Reason").fill("Made up.")
    press(page, "It never existed")
    approve(page)
    page.goto(f"/entity?key={key}")
    expect(page.get_by_role("alert")).to_contain_text("was retracted")
    expect(page.locator(".timeline")).to_contain_text("the claim Made up.")


def test_a_correction_changes_only_the_fields_that_were_edited(bench, page):
    odd = "One line\r\nand \u202eanother. "
    apply(bench, upsert(summary=odd, properties={"port": 80}))
    stored = bench.show(SHOP).summary
    page.goto(f"/entity/edit?key={SHOP}")
    page.get_by_label("What was wrong").fill("It moved.")
    page.get_by_label("Port").fill("eighty")
    press(page, "Propose the correction")
    expect(page.get_by_role("alert")).to_contain_text("write it as JSON")
    page.get_by_label("Port").fill("8080")
    press(page, "Propose the correction")
    approve(page)
    assert (bench.show(SHOP).summary, bench.show(SHOP).properties) == (stored, {"port": 8080})


@pytest.fixture
def twins(bench):
    """Two names of one service. The one with more facts has the weaker owner."""
    apply(bench, upsert(summary=f"Sells hats. {MARKUP}"), owner("red"))
    weak = link(TWIN, "OWNED_BY", "team:blue")
    apply(bench, weak, link(TWIN), link(TWIN, target=QUEUE), upsert(TWIN, properties={"port": 80}))


def test_duplicates_are_compared_and_either_may_win(bench, page, twins):
    open_finding(page, "Compare them")
    expect(page.get_by_role("region", name=SHOP, exact=True)).to_contain_text("suggested")
    chosen = page.get_by_role("region", name=TWIN)
    expect(chosen.get_by_label("OWNED_BY team:red")).to_be_checked()
    expect(chosen.get_by_label(f"Sells hats. {MARKUP}")).to_be_checked()
    press(chosen, "Merge into")
    approve(page)
    merged = bench.show(SHOP)
    assert (merged.key, merged.summary) == (TWIN, f"Sells hats. {MARKUP}")
    assert objects(bench, TWIN, "OWNED_BY") == {"team:red"}


def test_what_is_not_ticked_is_given_up(bench, page, twins):
    page.goto(f"/entity/edit?key={TWIN}")
    page.get_by_label("The other's key").fill(SHOP)
    press(page, "Compare them")
    chosen = page.get_by_role("region", name=TWIN)
    for box in chosen.get_by_role("checkbox").all():
        box.uncheck()
    press(chosen, "Merge into")
    approve(page)
    assert (bench.show(TWIN).summary, objects(bench, TWIN, "OWNED_BY")) == (None, {"team:blue"})


def test_a_finding_is_dismissed_with_a_reason_and_brought_back(bench, page, twins):
    open_finding(page, "Compare them")
    page.get_by_label("Reason").fill(f"One is the worker. {MARKUP}")
    press(page, "Dismiss the finding")
    is_committed(page)
    follow(page, "Back to the findings")
    expect(page.locator("main")).to_contain_text("No findings")
    follow(page, "1 dismissed finding")
    expect(page.locator(".rows")).to_contain_text(f"One is the worker. {MARKUP}")
    press(page, "Bring it back")
    approve(page)
    assert bench.quality("duplicate-candidates").total == 1


def test_an_item_becomes_a_rule_and_remembers_its_plan_in_another_console(bench, page):
    write(bench.root, TILL)
    item = bench.inbox_add(f"Rates are whole numbers {MARKUP}").item.item_id
    page.goto(f"/inbox/{item}")
    page.get_by_label("It is").select_option("decision")
    page.get_by_label("Where it holds").fill("src/shop/tax.py")
    press(page, "Record it")
    expect(page.get_by_role("alert")).to_contain_text("needs its rationale")
    page.get_by_label("Why").fill("Floats lose cents.")
    press(page, "Record it")
    expect(page.locator("main")).to_contain_text("src/shop/tax.py")

    with serving(bench.root, "--by", "lead") as restarted:
        page.goto(restarted.replace("/?", f"/inbox/{item}?"))
        follow(page, "Open the plan")
        approve(page)
        follow(page, "Back to the inbox item")
        expect(page.locator(".lead")).to_contain_text("applied")
    (known,) = bench.knowledge("src/shop/tax.py").knowledge
    assert (known.summary, known.approved_by) == (f"Rates are whole numbers {MARKUP}", "lead")


def test_items_become_a_note_and_a_link(bench, page):
    note, needs = (bench.inbox_add(text).item.item_id for text in ("Deploys are slow", TEXT))
    page.goto(f"/inbox/{note}")
    page.get_by_label("Where it holds").fill("deploy.sh")
    press(page, "Record it")
    expect(page.get_by_role("alert")).to_contain_text("There is no file or folder deploy.sh")
    page.get_by_label("Where it holds").fill("path:deploy.sh")
    press(page, "Record it")
    is_committed(page)
    page.goto(f"/inbox/{needs}")
    follow(page, "A link between two entities")
    page.get_by_label("Subject").fill(SHOP)
    page.get_by_label("Predicate").select_option("DEPENDS_ON")
    page.get_by_label("Object").fill(CACHE)
    press(page, "Propose the fact")
    approve(page)
    assert (objects(bench), bench.inbox_list(status="applied").total) == ({CACHE}, 2)


def test_an_items_repair_is_for_the_facts_as_they_are_now(bench, page):
    apply(bench, link(confidence=0.2))
    item = bench.inbox_add_findings("low-confidence").items[0].item_id

    def propose():
        page.goto(f"/inbox/{item}")
        follow(page, "Repair or dismiss")
        press(page, "Propose the repair")
        expect(page).to_have_url(re.compile("/plans/"))
        return page.url

    first = propose()
    assert propose() == first
    apply(bench, link(confidence=0.3, evidence=["ticket:7"]))
    assert propose() != first
    approve(page)
    assert (objects(bench), bench.inbox_show(item).item.status) == (set(), "applied")


def test_true_on_today_and_before_a_merge(bench, page):
    apply(bench, link(), link(TWIN, target=QUEUE, valid_from="2025-03-01T15:00:00Z"))
    apply(bench, merge(TWIN, SHOP))
    facts = page.locator(".rows .fact")

    def true_on(day):
        page.get_by_label("True on").fill(day)
        press(page, "Show")
        expect(page).to_have_url(re.compile(f"as_of={day}"))

    page.goto(f"/entity?key={SHOP}")
    true_on(datetime.now(UTC).date().isoformat())
    expect(facts).to_have_count(2)
    follow(page, "See it before the merge")
    expect(facts).to_have_text([f"{TWIN} DEPENDS_ON {QUEUE}"])

    page.goto(f"/entity?key={TWIN}")
    true_on("2025-03-01")
    expect(facts).to_have_text([f"{TWIN} DEPENDS_ON {QUEUE}"])
    follow(facts, QUEUE)
    expect(page.get_by_label("True on")).to_have_value("2025-03-01")
    true_on("2025-02-28")
    expect(facts).to_have_count(0)


@pytest.mark.parametrize("start", ["/quality", "/inbox"])
def test_a_clash_is_settled_for_the_side_that_lost(bench, page, start):
    other = Workbench(bench.root, pot="other", actor="bob")
    apply(other, upsert(summary=f"{TEXT * 5} Sells caps. {MARKUP}"))
    apply(bench, upsert(summary=f"{TEXT * 5} Sells hats."))
    imported(bench, exported(other))
    page.goto(start)
    follow(page, "Choose a side" if start == "/quality" else "Clones disagree")
    expect(page.locator(".side", has_text="Holds now")).to_contain_text("Sells hats.")
    press(page.locator(".side", has_text="by bob"), "Choose this side")
    approve(page)
    assert bench.show(SHOP).summary.endswith(f"Sells caps. {MARKUP}") and not clashes(bench)
    assert bench.inbox_list(status="open").total == 0

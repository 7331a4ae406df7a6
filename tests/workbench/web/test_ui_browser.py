"""Judging plans in the review console, in headless Chromium."""

import asyncio
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from workbench import Workbench

from helpers import (
    CACHE,
    GRAPH,
    QUEUE,
    SHOP,
    TEXT,
    apply,
    commit,
    end,
    git,
    link,
    merge,
    objects,
    owner,
    patch,
    refused,
    retract,
    strong,
    upsert,
    write,
)

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect

SCRIPT = "<script>document.title = 'ran'</script><img src=x onerror=alert(1)>"
REASON = 'It still does, "支付" & </textarea> too.\nSee the log.'


def show(page, plan):
    page.goto(f"/plans/{plan.plan_id}")


def press(page, key):
    """Press a key that leads to another page, and wait until that has its styles and script."""
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


def decision(summary):
    about = {"key": "decision:retries", "summary": summary}
    return link(about, "DECIDED", SHOP, truth="user_decision", description=summary)


def test_one_plan_is_approved_and_another_rejected(bench, page):
    apply(bench, link(description=f"{SCRIPT} {TEXT}"), link(target=QUEUE))
    good, bad = bench.propose([end()]), bench.propose([retract(target=QUEUE)])
    page.reload()
    assert "token" not in page.url and page.evaluate("document.cookie") == ""

    click(page, f"Ends {SHOP}", "link")
    expect(page.locator(".change")).to_contain_text(SCRIPT)
    assert page.locator("body script, main img").count() == 0 and page.title().startswith("It ends")
    page.get_by_label("Your name").press("Enter")  # which must not approve
    page.keyboard.press("Tab")
    assert bench.plan(good.plan_id).status == "review_required"
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Committed and verified")
    assert bench.plan(good.plan_id).approval.approved_by == "lead"

    page.get_by_role("link", name="Next waiting plan").click()
    page.get_by_label("Reason").fill("It still does.\nSee the log.")
    page.get_by_role("button", name="Reject").click()
    expect(page.get_by_role("status")).to_contain_text("Rejected by lead")
    assert bench.plan(bad.plan_id).rejection["reason"] == "It still does.\nSee the log."
    assert objects(bench) == {QUEUE}


def test_the_picture_is_legible_and_works_by_keyboard_in_a_narrow_dark_window(bench, page):
    long = "service:" + "w" * 300
    apply(bench, link(), link(target=long, environment="m" * 60), link("service:支付网关" * 4))
    page.set_viewport_size({"width": 360, "height": 700})
    click(page, "Search", "link")
    page.get_by_role("searchbox").fill(SHOP)
    press(page, "Enter")
    click(page, SHOP, "link")  # its text is there before its styles are, so this waits for them
    expect(page.get_by_role("heading", level=1)).to_have_text("shop")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    centre = page.locator(".node.centre").bounding_box()
    assert 0 < centre["x"] < centre["x"] + centre["width"] < 360
    spills = """nodes => nodes.filter(node =>
        node.getBBox().width > node.querySelector('rect').getBBox().width).length"""
    assert page.locator(".node").evaluate_all(spills) == 0

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light

    page.get_by_role("button", name="Show").focus()
    for _ in range(3):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.ariaLabel") == CACHE:
            page.keyboard.press("Enter")
            break
    expect(page.get_by_role("heading", level=1)).to_have_text("cache")


def test_a_decision_that_was_added_meanwhile_is_shown_beside_the_plans(bench, page):
    plan = bench.propose([decision("Retry a charge three times.")])
    show(page, plan)
    other = apply(bench, decision(f"Retry a charge five times. {SCRIPT}"))
    click(page, "Approve and commit")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was changed")
    for _ in ("as the refusal", "and later"):
        stop = page.get_by_role("region", name="What stops this plan")
        expect(stop).to_contain_text("it has been added since, with other content")
        now, planned = stop.locator(".versions", has_text="summary").locator("p").all_inner_texts()
        assert (now, planned) == (
            f"Retry a charge five times. {SCRIPT}",
            "Retry a charge three times.",
        )
        expect(stop.get_by_role("link", name=other.mutation_id[:8])).to_be_visible()
        text = page.inner_text("main")
        assert text.count("proposed again") == 1
        assert "expected" not in text and "graph " not in text.replace("the graph", "")
        show(page, plan)
    assert "five" in bench.show("decision:retries").summary


def test_each_conflict_is_said_once_in_plain_words(bench, page):
    write(bench.root, {"db.py": "connect('cache')\n"})
    apply(bench, link(), link(target=QUEUE), upsert(summary="Sells hats."), upsert("service:old"))
    cited = strong(target="service:db", truth="user_decision", evidence=["file:db.py#L1"])
    plan = bench.propose(
        [end(), owner("red"), patch(summary="Sells caps."), cited, link("service:old")]
    )
    apply(
        bench, retract(), owner("blue"), patch(summary="Sells socks."), merge("service:old", QUEUE)
    )
    write(bench.root, {"db.py": "connect('queue')\n"})
    show(page, plan)
    text = " ".join(page.inner_text("main").split())
    for words in (
        "Now: summary Sells socks. In this plan Sells caps. When the plan was proposed: Sells hats.",
        "It is retracted: Wrong. In this plan Ends it.",
        f"{SHOP} OWNED_BY team:blue holds from",
        f"In this plan Adds {SHOP} OWNED_BY team:red.",
        f"service:old It has been merged into {QUEUE} since.",
        "file:db.py#L1 The plan cites this text, which has changed since.",
        "Then connect('cache') Now connect('queue')",
        "can no longer commit",
    ):
        assert text.count(words) == 1, words
    assert "expected" not in text and "Approve" not in text and "--" not in text


def test_a_conflict_over_cited_code_shows_all_of_both_texts(bench, page):
    start = "connect(" + "option, " * 20
    write(bench.root, {f"db{n}.py": f"{start}'cache')\n" for n in range(6)})
    refs = [f"file:db{n}.py#L1" for n in range(6)]
    plan = bench.propose([strong(truth="user_decision", evidence=refs)])
    write(bench.root, {f"db{n}.py": f'{start}"{SCRIPT}")\n' for n in range(6)})
    assert refused(commit, bench, plan).code == "conflict"
    page.set_viewport_size({"width": 360, "height": 700})
    show(page, plan)
    expect(page.locator(".stop del")).to_have_text([f"{start}'cache')"] * 5)
    expect(page.locator(".stop ins").first).to_contain_text(SCRIPT)
    expect(page.locator(".conflict", has_text=refs[5])).to_contain_text("Only the first 5")
    assert page.locator(".stop ins").first.evaluate("line => line.scrollWidth") < 360


def test_a_queue_is_worked_through_by_keyboard(bench, page):
    apply(bench, *(link(target=f"service:n{n}") for n in range(30)))
    other = Workbench(bench.root, actor="Zoë & co")
    plans = [(other if n < 4 else bench).propose([end(target=f"service:n{n}")]) for n in range(30)]
    high = other.propose([merge("service:n28", "service:n29")])
    page.reload()
    page.keyboard.press("j")
    press(page, "Enter")
    place = page.get_by_role("navigation", name="The queue")
    expect(place).to_contain_text("Plan 1 of 31")
    assert high.plan_id in page.url

    press(page, "u")
    page.keyboard.press("f")
    page.keyboard.press("m")
    page.keyboard.press("Tab")
    page.keyboard.press("Z")
    page.keyboard.press("Tab")
    press(page, "Enter")
    expect(page.locator(".rows > li")).to_have_count(4)
    page.keyboard.press("j")
    press(page, "Enter")
    press(page, "j")  # skips the newest
    expect(place).to_contain_text("Plan 2 of 4 · medium risk · by Zoë & co")
    page.keyboard.press("a")
    assert bench.plan(plans[2].plan_id).status == "review_required"
    press(page, "Enter")
    expect(page.get_by_role("link", name="Next waiting plan")).to_be_focused()
    press(page, "Enter")
    expect(place).to_contain_text("Plan 2 of 3")
    page.keyboard.press("r")
    page.keyboard.type("just ask")  # which are no shortcuts in a field
    page.keyboard.press("Escape")
    page.keyboard.press("j")  # asks before the reason is lost, and Playwright says no
    expect(page.get_by_label("Reason")).to_have_value("just ask")
    page.keyboard.press("r")
    page.keyboard.press("Tab")
    press(page, "Enter")
    press(page, "j")
    expect(place).to_contain_text("Plan 2 of 2")
    press(page, "j")
    assert plans[3].plan_id in page.url  # the skipped one comes round again
    statuses = [bench.plan(plan.plan_id).status for plan in plans[:4]]
    assert statuses == ["review_required", "abandoned", "committed", "review_required"]

    page.keyboard.press("?")
    page.get_by_label("Use these keys").uncheck()
    page.reload()
    page.keyboard.press("a")
    expect(page.get_by_role("button", name="Approve and commit")).not_to_be_focused()


@pytest.mark.parametrize("page", [{"java_script_enabled": False}], indirect=True, ids=["no script"])
def test_one_of_six_changes_is_left_out(bench, page):
    targets = [f"service:n{n}" for n in range(6)]
    apply(bench, link(), link(target=QUEUE), *(link(target=key) for key in targets))
    older = bench.propose([end()])
    plan = bench.propose([end(target=key) for key in targets])
    bench.propose([end(target=QUEUE)])
    page.reload()
    expect(page.locator(".rows > li").nth(1)).to_contain_text("6 changes")
    show(page, plan)
    expect(page.get_by_role("heading", level=1)).to_contain_text("6 changes in all")
    expect(page.locator("#keys")).to_be_hidden()

    page.get_by_label("Reason").fill(REASON)
    click(page, "Leave out the ticked")
    expect(page.get_by_role("alert")).to_have_text("Tick the changes to leave out.")
    page.locator(".op", has_text="service:n3").get_by_role("checkbox").check()
    click(page, "Approve and commit")
    expect(page.get_by_role("alert")).to_contain_text("approving would commit them too")
    click(page, "Leave out the ticked")  # the tick and the reason are still there
    expect(page.get_by_role("heading", level=1)).to_contain_text("5 changes in all")
    click(page, "Approve and commit")
    assert objects(bench) == {CACHE, QUEUE, "service:n3"}
    assert bench.plan(plan.plan_id).rejection["reason"] == f"Op 3 left out. {REASON}"
    click(page, "Next waiting plan", "link")
    assert older.plan_id in page.url
    show(page, plan)
    expect(page.locator(".op", has_text="left out")).to_contain_text("service:n3")


def test_a_reverted_commit_is_marked_until_its_revert_is_reverted(bench, page):
    done = apply(bench, link())
    show(page, done)
    click(page, "Propose a revert")
    click(page, "Approve and commit")
    revert, undo = page.url, bench.plan(done.plan_id).reverted_by
    for path in ("/history", f"/entity?key={SHOP}"):
        page.goto(path)
        click(page, f"reverted by {undo[:8]}", "link")
        assert page.url == revert
    show(page, done)
    expect(page.get_by_role("button", name="Propose a revert")).to_have_count(0)
    click(page, "Open the revert", "link")
    assert page.url == revert
    commit(bench, bench.revert(undo))
    assert [bool(row.reverted_by) for row in bench.plans().plans] == [False, True, False]


def test_typed_text_outlives_a_refusal(bench, page):
    first = apply(bench, link())
    plan = bench.propose([end()])
    show(page, plan)
    reason, name = page.get_by_label("Reason"), page.get_by_label("Your name")
    reason.fill(REASON)
    name.fill("agent")
    click(page, "Approve and commit")
    expect(page.get_by_role("alert")).to_contain_text("someone else has to approve")
    assert (reason.input_value(), name.input_value()) == (REASON, "agent")

    commit(bench, plan)  # so the form is gone from the page that comes back
    click(page, "Reject")
    expect(page.locator(".unsaved").get_by_label("Reason")).to_have_value(REASON)

    show(page, first)
    reason.fill(REASON)
    click(page, "Propose a revert")
    expect(reason).to_have_value(REASON)
    assert "graph revert" not in page.inner_text("main")

    page.context.clear_cookies()  # as after a restart
    click(page, "Propose a revert")
    expect(page.locator(".unsaved").get_by_label("Reason")).to_have_value(REASON)


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_an_approval_is_signed_or_left_to_the_terminal(bench, page, tmp_path):
    apply(bench, link())
    for name, passphrase in (("open", ""), ("locked", "a passphrase")):
        keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", tmp_path / name]
        subprocess.run(keygen, check=True)
    signers = f"lead {(tmp_path / 'open.pub').read_text()}"
    write(bench.root, {".graph/config.toml": '[review]\nsigners = "signers"\n', "signers": signers})
    git(bench.root, "add", "-f", ".graph/config.toml", "signers")
    git(bench.root, "commit", "-qm", "Sign approvals")
    plan = bench.propose([end()])
    for key, words in (("", "finds no key"), (tmp_path / "locked", "needs a passphrase")):
        git(bench.root, "config", "user.signingkey", str(key))
        show(page, plan)
        expect(page.locator(".signing")).to_contain_text(words)
        expect(page.locator(".signing")).to_contain_text(f"graph review {plan.plan_id}")
        expect(page.get_by_role("button", name="Approve")).to_have_count(0)

    git(bench.root, "config", "user.signingkey", str(tmp_path / "open"))
    show(page, plan)
    click(page, "Approve and commit")
    expect(page.locator(".about")).to_contain_text("signed")
    assert "SSH SIGNATURE" in bench.plan(plan.plan_id).approval.signature
    assert objects(bench) == set()


def test_what_is_not_synced_is_listed_and_sent(bench, page, tmp_path):
    apply(bench, link())
    page.reload()
    expect(page.get_by_role("link", name="Sync")).to_have_count(0)
    remote = tmp_path / "origin.git"
    git(tmp_path, "init", "-q", "--bare", remote.name)
    git(bench.root, "remote", "add", "origin", str(remote))
    bench.sync()
    apply(bench, link(target=QUEUE))
    page.goto("/history")
    expect(page.locator(".rows > li", has_text="not synced")).to_contain_text(QUEUE)
    click(page, "Sync 1", "link")
    expect(page.locator(".rows > li")).to_contain_text(QUEUE)

    remote.rename(tmp_path / "away")
    click(page, "Sync now")
    expect(page.get_by_role("alert")).to_contain_text("Nothing is lost")
    (tmp_path / "away").rename(remote)
    click(page, "Sync now")
    expect(page.get_by_role("status")).to_contain_text("Sent 1 commit to origin")
    assert bench.status().unpushed == 0


def test_an_agent_reads_the_reviewers_reason_over_mcp(bench, page):
    pytest.importorskip("mcp.server")
    import mcp

    async def call(calls):
        server = mcp.StdioServerParameters(
            command=GRAPH[0], args=[*GRAPH[1:], "mcp"], cwd=bench.root, env=dict(os.environ)
        )
        with open(os.devnull, "w") as log:
            async with mcp.Client(mcp.stdio_client(server, log), read_timeout_seconds=120) as agent:
                replies = [await agent.call_tool(*one) for one in calls.items()]
        return [json.loads(reply.content[0].text) for reply in replies]

    def ask(**calls):
        with ThreadPoolExecutor(1) as thread:  # Playwright has this thread's event loop
            return thread.submit(asyncio.run, call(calls)).result()

    apply(bench, link(), link(target=QUEUE))
    (proposed,) = ask(propose={"operations": [end(), end(target=QUEUE)]})
    plan_id = proposed["result"]["plan_id"]
    page.goto(f"/plans/{plan_id}")
    page.locator(".op", has_text=QUEUE).get_by_role("checkbox").check()
    page.get_by_label("Reason").fill(REASON)
    click(page, "Leave out the ticked")
    page.get_by_label("Reason").fill("Nor this one: see --help.")
    click(page, "Reject")

    rest = bench.plan(plan_id).rejection["amended_to"]
    shown, committed, again = ask(
        show={"key": plan_id}, commit={"plan_id": rest}, propose={"operations": [end(target=QUEUE)]}
    )
    rejection = shown["result"]["rejection"]
    assert (rejection["rejected_by"], rejection["reason"]) == ("lead", f"Op 1 left out. {REASON}")
    assert "rejected by lead: Nor this one: see --help." in committed["error"]["message"]
    assert any(REASON in warning for warning in again["warnings"])

"""The review console in headless Chromium."""

import shutil

import pytest

from helpers import CACHE, QUEUE, SHOP, TEXT, apply, end, link, objects, retract
from serving import serving

pytest.importorskip("pygraphviz", reason="the ui extra is not installed")
playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

SCRIPT = "<script>document.title = 'ran'</script><img src=x onerror=alert(1)>"
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture
def page(root):
    with serving(root, "--by", "lead") as url, playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)
        tab, complaints = browser.new_page(), []
        # Whatever the content security policy blocks is logged there.
        tab.on("console", lambda message: complaints.append(message.text))
        tab.goto(url)
        yield tab
        browser.close()
    assert complaints == []


def test_one_plan_is_approved_and_another_rejected(bench, page):
    apply(bench, link(description=f"{SCRIPT} {TEXT}"), link(target=QUEUE))
    good, bad = bench.propose([end()]), bench.propose([retract(target=QUEUE)])
    page.reload()
    assert "token" not in page.url and page.evaluate("document.cookie") == ""

    page.get_by_role("link", name=f"Ends {SHOP}").click()
    playwright.expect(page.locator(".change")).to_contain_text(SCRIPT)
    assert page.locator("script, main img").count() == 0 and page.title().startswith("It ends")
    page.get_by_label("Your name").press("Enter")  # which must not approve
    page.keyboard.press("Tab")
    assert bench.plan(good.plan_id).status == "review_required"
    page.keyboard.press("Enter")
    playwright.expect(page.get_by_role("status")).to_contain_text("Committed and verified")
    assert bench.plan(good.plan_id).approval.approved_by == "lead"

    page.get_by_role("link", name="Next waiting plan").click()
    page.get_by_label("Reason").fill("It still does.\nSee the log.")
    page.get_by_role("button", name="Reject").click()
    playwright.expect(page.get_by_role("status")).to_contain_text("Rejected by lead")
    assert bench.plan(bad.plan_id).rejection["reason"] == "It still does.\nSee the log."
    assert objects(bench) == {QUEUE}


def test_the_picture_is_legible_and_works_by_keyboard_in_a_narrow_dark_window(bench, page):
    long = "service:" + "w" * 300
    apply(bench, link(), link(target=long, environment="m" * 60), link("service:支付网关" * 4))
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("link", name="Search").click()
    page.get_by_role("searchbox").fill(SHOP)
    page.keyboard.press("Enter")
    page.get_by_role("link", name=SHOP).first.click()
    playwright.expect(page.get_by_role("heading", level=1)).to_have_text("shop")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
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
    playwright.expect(page.get_by_role("heading", level=1)).to_have_text("cache")

"""The review console, over HTTP. One server lasts for the module, and each test empties its store."""

import json
import os
import shutil
import socket
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench import Workbench

from helpers import (
    CACHE,
    QUEUE,
    SHOP,
    TEXT,
    TILL,
    apply,
    commit,
    end,
    envelope,
    git,
    link,
    merge,
    objects,
    owner,
    patch,
    retract,
    set_format,
    sql,
    strong,
    supersede,
    upsert,
    write,
)
from serving import Client, serving

pytestmark = pytest.mark.skipif(not find_spec("pygraphviz"), reason="the ui extra is not installed")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("console") / "shop"
    folder.mkdir()
    git(folder, "init", "-q", "-b", "main")
    with serving(folder) as url:
        yield folder, Client(url)


@pytest.fixture
def web(served):
    return served[1]


@pytest.fixture
def bench(served):
    made = Workbench(served[0], actor="agent")
    yield made
    for folder in (Path(made.store).parent, made.root / ".graph"):
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def ending(bench, web):
    """A plan that waits for review, and its page."""
    apply(bench, link())
    plan = bench.propose([end()])
    return plan.plan_id, web.get(f"/plans/{plan.plan_id}")


def test_the_token_is_exchanged_for_a_cookie(web):
    reply = web.send(web.entry.replace("/", "/search") + "&q=tax", Cookie=None)
    cookie = reply.headers["Set-Cookie"]
    assert (reply.status, reply.headers["Location"]) == (303, "/search?q=tax")
    assert cookie.startswith(f"graph_console_{web.port}=") and web.entry[8:] not in cookie
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie
    assert web.send("///elsewhere" + web.entry).headers["Location"] == "/elsewhere/"


def test_only_the_browser_with_the_link_gets_in(web, ending):
    for path, headers in (
        ("/", {"Cookie": None}),
        ("/nothing", {"Cookie": None}),
        ("/?token=%C3%A9", {"Cookie": None}),
        ("/", {"Cookie": web.cookie[:-1]}),
        ("/", {"Host": f"console.test:{web.port}"}),
        (web.entry, {"Host": f"console.test:{web.port}"}),
        ("/", {"Origin": "http://console.test"}),
    ):
        reply = web.send(path, **headers)
        assert (reply.status, reply.headers["Set-Cookie"], "shop" in reply.text) == (
            403,
            None,
            False,
        )
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
    assert web.send("/", Host=f"localhost:{web.port}").status == 200


def test_a_form_must_come_from_the_consoles_own_page(bench, web, ending):
    path, fields = ending[1].forms[-1]
    fields = fields | {"by": "lead"}
    for changed, headers in (
        ({"form_token": ""}, {}),
        ({"form_token": "é"}, {}),
        ({}, {"Origin": None}),
        ({}, {"Origin": "null"}),
        ({}, {"Origin": "http://127.0.0.1"}),
        ({}, {"Cookie": None}),
    ):
        assert web.send(path, fields | changed, **headers).status == 403
    assert web.send(path).status == 405
    assert bench.plan(ending[0]).status == "review_required"
    assert web.send(path, fields).status == 303


def test_approving_commits_once_and_verifies(bench, web, ending):
    assert f"/plans/{ending[0]}" in web.get("/").links
    assert "Committed and verified. 1 effect" in web.submit(ending[1], "/approve", by="lead").text
    assert (objects(bench), bench.plan(ending[0]).approval.approved_by) == (set(), "lead")
    assert "Already committed, and verified" in web.submit(ending[1], "/approve", by="lead").text
    assert bench.plans(status="committed").total == 2


@pytest.mark.parametrize(
    ("action", "typed", "words"),
    [
        ("/approve", {"by": " Agent"}, "someone else has to approve"),
        ("/approve", {"by": " "}, "must not be blank"),
        ("/approve", {"by": "lead", "digest": ""}, "digest differs"),
        ("/reject", {"by": "lead", "reason": ""}, "The reason must not be blank"),
        ("/reject", {"by": "", "reason": "My long reason."}, "My long reason."),
    ],
)
def test_a_refused_verdict_shows_the_plan_again(bench, web, ending, action, typed, words):
    reply = web.submit(ending[1], "/approve", action, **typed)
    assert reply.status in (400, 409) and words in reply.text and "Your decision" in reply.text
    assert bench.plan(ending[0]).status == "review_required"


@pytest.mark.parametrize(
    ("meanwhile", "words"),
    [
        ("UPDATE plans SET work = REPLACE(work, 'Gone.', 'Other.')", "digest differs"),
        ("UPDATE plans SET expires_at = created_at", "This plan has expired"),
        (lambda bench, plan: bench.reject(plan, by="other", reason="No."), "Rejected by other"),
        (lambda bench, plan: apply(bench, retract()), "What stops this plan"),
    ],
)
def test_a_plan_may_change_while_it_is_on_the_screen(bench, web, ending, meanwhile, words):
    sql(bench, meanwhile) if isinstance(meanwhile, str) else meanwhile(bench, ending[0])
    later = web.get(f"/plans/{ending[0]}")
    assert ("Approve and commit" in later.text) == ("digest" in words)
    reply = web.submit(ending[1], "/approve", by="lead")
    assert (reply.status, words in reply.text) == (409, True)
    assert bench.plan(ending[0]).mutation_id is None


RULE = link("decision:cents", "DECIDED", SHOP, truth="user_decision")


@pytest.mark.parametrize(
    ("planned", "meanwhile", "words"),
    [
        (patch(name="Till") | {"expected_version": 1}, upsert(summary="x"), "for version 1 of it"),
        (
            link(CACHE, target=QUEUE),
            {"op": "retract_claim", "subject": CACHE, "reason": "No."},
            "retracted since",
        ),
        (link(evidence=["wiki:1"]), end(), "It ended at"),
        (end(), link(evidence=["wiki:1"]), "It holds from"),
        (RULE, RULE | {"object": CACHE}, None),
        (RULE, link("decision:cents", "DECIDED", CACHE), f"It now also holds at {CACHE}"),
        (RULE, RULE | {"confidence": 0.5}, "Now: confidence0.5"),
        (upsert("decision:cents", summary="x"), RULE, "rated low risk, and needs more review now"),
    ],
)
def test_each_kind_of_conflict_is_worded_and_an_approved_place_is_none(
    bench, web, planned, meanwhile, words
):
    apply(bench, link())
    plan = bench.propose([planned])
    apply(bench, meanwhile)
    text = web.get(f"/plans/{plan.plan_id}").text
    assert (words or "Approve and commit").replace(" ", "") in text.replace(" ", "")
    assert ("What stops" in text) == bool(words) and "expected" not in text


def test_filters_count_plans_and_survive_a_verdict(bench, web):
    apply(bench, link(), link(target=QUEUE))
    first = bench.propose([end()])
    Workbench(bench.root, actor="AGENT").propose([end(target=QUEUE)])
    Workbench(bench.root, actor="other").propose([merge(CACHE, QUEUE)])
    queue = bench.plan_queue(first.plan_id, proposer="Agent")
    assert (queue.position, queue.total, queue.by_risk) == (2, 2, {"medium": 2})
    assert queue.by_proposer == {"AGENT": 2, "other": 1}
    assert "No plan fits these filters" in web.get("/?risk=high&proposer=agent").text
    assert web.send("/?risk=grave").status == 400
    page = web.submit(web.get(f"/plans/{first.plan_id}?risk=medium"), "/approve", by="lead")
    assert f"/plans/{queue.next}?risk=medium" in page.links


def test_no_finding_gives_its_advice_as_flags(bench, web):
    write(bench.root, TILL)
    bench.build()
    bench.record("bug_pattern", TEXT, scope=["path:src/shop/cart.py"], details={"kind": "race"})
    apply(bench, strong(evidence=["file:src/shop/tax.py#refund"]))
    (bench.root / "src/shop/cart.py").unlink()
    write(bench.root, {"src/shop/tax.py": "RATE = 20\n"})
    findings = bench.quality("stale-facts").findings
    assert len(findings) == 2 and all("--" in one.suggested_action for one in findings)
    for one in findings:
        web.get(f"/findings/{one.finding_id}")  # which fails on a flag


def test_a_degraded_commit_is_shown_as_such(bench, web, ending):
    damage = "UPDATE claims SET description = 'Other.' WHERE num = new.num"
    sql(bench, f"CREATE TRIGGER damage AFTER INSERT ON claims BEGIN {damage}; END")
    for page in (web.submit(ending[1], "/approve", by="lead"), web.get(f"/plans/{ending[0]}")):
        assert "the verification is degraded" in page.text and "and verified" not in page.text


def test_a_plan_shows_its_diff_risk_and_cited_lines(bench, web):
    write(bench.root, {"db.py": "import os\nconnect('cache')\n"})
    apply(bench, upsert(summary="Sells hats.", properties={"port": 25}))
    ops = [patch(summary="Sells caps."), upsert(properties={"port": "25"})]
    plan = bench.propose([*ops, strong(evidence=["file:db.py#L2"], confidence=0.7)])
    text = web.get(f"/plans/{plan.plan_id}").text
    for words in ("Sells hats.Sells caps.", '25"25"', "It rewrites the summary", "confidence 0.7"):
        assert words in text
    assert "2connect('cache')" in text and "import os" not in text
    write(bench.root, {"db.py": "import os\nconnect('queue')\n"})
    assert "stale: shown as it is now 2connect('queue')" in web.get(f"/plans/{plan.plan_id}").text


def test_every_link_leads_to_a_page_and_stored_text_stays_text(bench, web):
    markup = "\"'><script>x</script>\u202e"
    odd, refs = 'service:<b>&a=1#"%2f?', ["javascript:alert(1)", "data:text/html,x", markup]
    write(bench.root, TILL)
    bench.build()
    apply(bench, link(), owner("red"), upsert("service:gone"), link("service:shop-svc"))
    about = {"key": odd, "name": markup, "properties": {markup: markup}}
    apply(bench, link(about, description=markup, evidence=[*refs, "https://example.com/a"]))
    apply(bench, owner("blue"), supersede(SHOP, "DEPENDS_ON", CACHE, QUEUE, reason=markup))
    apply(bench, {"op": "retract_claim", "subject": "service:gone", "reason": markup})
    commit(bench, bench.revert(apply(bench, merge("service:shop-svc", SHOP)).mutation_id))
    bench.reject(bench.propose([retract(odd)]).plan_id, by=markup, reason=markup)
    bench.record("decision", markup, scope=["path:src/shop/tax.py"], details={"rationale": TEXT})
    bench.inbox_add(markup, details=markup, evidence=refs)
    pages, todo = {}, {"/", "/search?q=script"}
    while todo:
        path = todo.pop()
        page = pages[path] = web.get(path)
        assert not {"style", "b"} & {tag for tag, _ in page.tags}
        scripts = [one.get("src") for tag, one in page.tags if tag == "script"]
        assert scripts == ["/keys.js", "/picture.js"]
        assert not any(name == "style" or name[:2] == "on" for _, one in page.tags for name in one)
        assert "\u202e" not in page.text
        inside = {one.partition("#")[0] for one in page.links if one[0] in "/#"}
        assert {one for one in page.links if one[0] not in "/#"} <= {"https://example.com/a"}
        # A retracted entity answers 404, with its past.
        todo |= {one for one in inside if "direction" not in one and "gone" not in one}
        todo -= {"", *pages}
    assert sum("<script>x</script>\\u202e" in page.text for page in pages.values()) >= 7
    assert "/entity?key=code:shop:src/shop/tax.py%23rate" in pages
    gone = web.send("/entity?key=service:gone")
    assert gone.status == 404 and "was retracted" in gone.text and "Created" in gone.text


def test_history_is_in_the_order_of_commits_and_reverts_them(bench, web):
    first, second = (bench.propose([link(target=key)]) for key in (CACHE, QUEUE))
    commit(bench, second)
    commit(bench, first)
    page = web.submit(web.get("/history"), "/revert")
    assert "Proposed by console" in page.text and f"/plans/{first.plan_id}" in page.links
    assert objects(bench) == {CACHE, QUEUE}
    web.submit(page, "/approve", by="lead")
    assert objects(bench) == {QUEUE}
    again = web.submit(
        web.get("/history"), "/revert", mutation=bench.plan(first.plan_id).mutation_id
    )
    assert again.status == 409 and "later commit" in again.text and "graph revert" not in again.text
    stopped = web.get(f"/plans/{bench.plans(status='conflict').plans[0].plan_id}").text
    assert stopped.count("Later work is in the way") == 1 and "Approve" not in stopped


def test_a_payload_can_be_posted_as_in_the_first_release(bench, web):
    apply(bench, link())
    payload = json.dumps([link(target=QUEUE)])
    page = web.submit(web.get("/history"), "/revert", to="/propose", payload=payload)
    web.submit(page, "/approve", by="lead")
    assert objects(bench) == {CACHE, QUEUE}


def test_a_repair_that_is_sent_twice_is_one_plan(bench, web):
    apply(bench, link(confidence=0.2))
    findings = web.get(f"/findings/{bench.quality().findings[0].finding_id}")
    web.submit(findings, "/propose")
    page = web.submit(findings, "/propose")
    assert (bench.plans(status="review_required").total, objects(bench)) == (1, {CACHE})
    web.submit(page, "/approve", by="lead")
    assert "No findings" in web.get("/quality?report=low-confidence").text


def test_a_claim_that_is_confirmed_again_shows_what_it_says(bench, web):
    write(bench.root, {"limits.py": "TIMEOUT = 5\n"})
    apply(bench, strong(evidence=["file:limits.py#L1"], description="It waits five seconds."))
    write(bench.root, {"limits.py": "TIMEOUT = 9\n"})
    text = web.get(f"/plans/{bench.confirm(SHOP).plan_id}").text
    assert "It waits five seconds." in text and "TIMEOUT = 9" in text and "pinned again" in text


def test_a_hypothesis_shows_its_assessment(bench, web):
    root = bench.root
    (file := root / "suspect.py").write_text("x = 1 / 0\n")
    item = Workbench(root, actor="ana").hypothesis_add(at="suspect.py:1", summary="Raises.").item
    axes = {"support": "supported", "attribution": "caused", "value": "unknown", "novelty": "new"}
    Workbench(root, actor="bo").hypothesis_assess(item.item_id, reason="I ran <it>.", **axes)
    file.unlink()
    text = web.get(f"/inbox/{item.item_id}").text
    assert "by bo as supported, caused, unknown, new" in text and "I ran <it>." in text


def test_an_inbox_item_is_settled_by_its_payload(bench, web):
    apply(bench, link(confidence=0.2))
    item = bench.inbox_add_findings("low-confidence").items[0].item_id
    # An item that was filed for no finding, as by `ingest`, has only its stored payload.
    sql(
        bench,
        "UPDATE inbox SET item = REPLACE(item, 'fingerprint\":\"finding', 'fingerprint\":\"x')",
    )
    path = f"/inbox/{item}"
    web.submit(web.get(path), "/settle", by="lead", verdict="claim")
    assert "held by lead" in web.get("/inbox").text
    plan = web.submit(web.get(path), "/propose")
    waiting = bench.inbox_show(item).item.linked_plan_id
    assert web.submit(web.get(path), "/settle", verdict="applied", plan=waiting).status == 409
    assert path in web.submit(plan, "/approve", by="lead").links
    assert bench.inbox_show(item).item.status == "applied"


def test_long_lists_say_their_total_and_page(bench, web):
    ops = [link(f"service:n{n}", truth="user_decision") for n in range(60)]
    plan = bench.propose([*ops, link(CACHE, target=QUEUE)])
    text = web.get(f"/plans/{plan.plan_id}").text
    assert "1 to 100 of 123 changes" in text and "This covers all 123 changes" in text
    assert "101 to 123 of 123" in web.get(f"/plans/{plan.plan_id}?page=2").text
    commit(bench, plan)
    hub = web.get(f"/entity?key={CACHE}")
    assert "53 more facts" in hub.text and "1 to 20 of 61 facts" in hub.text
    last = web.get(f"/entity?key={CACHE}&direction=in&page=3").text
    assert "41 to 60 of 60 facts" in last
    assert "21 to 40 of 62 results" in web.get("/search?type=Service&page=2").text
    assert "past the end of 1 plan" in web.get("/history?page=9").text


def test_an_entity_as_it_was(bench, web):
    apply(bench, owner("red", valid_from="2025-01-01"))
    apply(bench, owner("blue", valid_from="2025-06-01"))
    for query, team in (("", "blue"), ("&as_of=2025-03-01", "red")):
        tags = web.get(f"/entity?key={SHOP}{query}").tags
        boxes = [one["aria-label"] for tag, one in tags if tag == "a" and "aria-label" in one]
        assert boxes == [f"team:{team}"]


def test_an_empty_workspace_says_what_to_do_and_stays_empty(bench, web):
    for path, words in {
        "/": "Nothing is waiting",
        "/history": "Nothing has been committed",
        "/inbox": "graph inbox add",
        "/quality": "No findings",
        "/search": "graph build",
        "/search?q=%22C%2B%2B": "Nothing found",
    }.items():
        assert words in web.get(path).text
    assert not os.path.exists(bench.store)


def test_errors_are_pages(bench, web):
    apply(bench, link())
    for path, status, words in (
        ("/nothing", 404, "no such page"),
        ("/plans/7", 404, "There is no plan"),
        ("/inbox/%FF", 404, "There is no inbox item"),
        ("/entity?key=service:shpo", 404, f"Did you mean {SHOP}"),
        (f"/entity?key={SHOP}&as_of=03/04/2026", 400, "ambiguous"),
        ("/?page=0", 400, "not a page number"),
        ("/?page=" + "9" * 30, 400, "not a page number"),
        ("/?status=waiting", 400, "review_required"),
        ("/quality?report=x", 400, "quality report"),
    ):
        page = web.send(path)
        assert (page.status, words in page.text) == (status, True), page.text
    set_format(bench, 99)
    page = web.send("/")
    assert (page.status, "The store cannot be used" in page.text) == (503, True)


def test_a_port_that_cannot_be_had_is_named(root):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, reply = envelope(root, "ui", "--port", port, timeout=60)
    assert (status, reply["error"]["code"]) == (1, "port_unavailable")
    assert str(port) in reply["error"]["message"]
    assert envelope(root, "ui", "--port", 70000)[1]["error"]["code"] == "validation_error"


def test_a_missing_extra_is_named(root, tmp_path):
    write(tmp_path / "lacking", {"uvicorn.py": "raise ImportError('No module named uvicorn')"})
    lacking = os.environ | {"PYTHONPATH": str(tmp_path / "lacking")}
    status, reply = envelope(root, "ui", env=lacking, timeout=60)
    assert (status, reply["error"]["code"]) == (1, "missing_extra")
    assert ".[ui]" in reply["recommended_next_action"]


@given(st.lists(st.tuples(*[st.integers(0, 6)] * 2, st.text(min_size=1)), min_size=1, max_size=14))
def test_nothing_in_a_picture_overlaps(facts):
    from workbench.web.layout import Edge, Node, lay_out

    names = {str(end): text for *ends, text in facts for end in ends}
    picture = lay_out(
        [Node(key, text, text * 9, "plain", None, key) for key, text in names.items()],
        [Edge(str(start), str(end), text, "plain") for start, end, text in facts],
    )
    places = [(box.x, box.y, box.x + box.width, box.y + box.height) for box in picture.boxes]
    for arrow in picture.arrows:
        half = 3.2 * len(arrow.lines[0])
        places.append((arrow.x - half, arrow.y - 7, arrow.x + half, arrow.y + 7))
        (box,) = (one for one in picture.boxes if one.node.id == arrow.edge.end)
        x, y = map(float, arrow.head.split()[0].split(","))
        assert box.x - 4 < x < box.x + box.width + 4 and box.y - 4 < y < box.y + box.height + 4
    for one, other in combinations(places, 2):
        assert one[2] <= other[0] or other[2] <= one[0] or one[3] <= other[1] or other[3] <= one[1]
    assert all(min(one) >= 0 and one[2] <= picture.width for one in places)


def test_a_redaction_shows_its_places_and_is_approved(bench, web):
    apply(
        bench, upsert(summary="The code is plumtree4471."), link(description=f"plumtree4471 {TEXT}")
    )
    bench.inbox_add("Is it plumtree4471?")
    page = web.get(f"/plans/{bench.redact('plumtree4471', reason='A door code.').plan_id}")
    assert "erased for good" in page.text and "plumtree" not in page.text
    assert "plumtree" not in web.submit(page, "/approve", by="lead").text
    assert bench.show(SHOP).summary == "The code is [redacted]."

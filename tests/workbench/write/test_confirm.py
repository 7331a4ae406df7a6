"""Confirming and restating claims whose code has changed, in a real repository."""

import pytest

from plans.model import Cited, digest
from workbench import Workbench
from workbench.read.graph import Graph
from workbench.source.pinning import Pinner

from helpers import (
    BOTH_STORES,
    TEXT,
    apply,
    codes,
    commit,
    end,
    git,
    link,
    objects,
    refused,
    retract,
    run,
    write,
)

RULE, APPLIES = "policy:retries", "POLICY_APPLIES_TO"
CODE, MOVED = "code:shop:pay.py#charge", "code:shop:cards.py#charge"
LINES = "file:pay.py#L2-L3"
CHARGE = (
    "def charge(card):\n    token = vault.open(card)\n    return gateway.send(token, retries=3)\n"
)
REFUND = "def refund(card):\n    entry = ledger.find(card)\n    return ledger.undo(entry)\n"
EDITED = CHARGE.replace("=3", "=4")


def save(root, *parts):
    if parts:
        write(root, {"pay.py": "\n\n".join(parts)})
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Edit")


def rule(*evidence, target=CODE, **fields):
    return link(RULE, APPLIES, target, evidence=list(evidence), **fields)


def stale(bench):
    return [key for one in bench.quality("stale-facts").findings for key in one.claim_keys]


def stored(bench, claim):
    with bench._reading() as opened:
        (row,) = Graph.of_memory(opened).memory.with_claim_key(claim)
    return row


@pytest.fixture
def state(bench, root):
    """Commit the code, and return a function that states the rule and gives its claim's key."""
    save(root, CHARGE, REFUND)
    return lambda *evidence, **fields: apply(bench, rule(*evidence, **fields)).claim_keys[0]


@BOTH_STORES
def test_confirming_pins_the_same_code_at_its_new_lines(bench, root, state):
    claim = state(LINES, truth="source_observation", confidence=0.7)
    before = stored(bench, claim)
    save(root, REFUND, EDITED)
    plan = bench.confirm(claim)
    assert (plan.status, plan.claim_keys, stale(bench)) == ("validated", [claim], [claim])
    assert bench.confirm(claim, by="lead").status == "committed"
    after = stored(bench, claim)
    assert after.observed_at > before.observed_at and "now_at" not in after.evidence[0]
    assert after.content | {"evidence": None} == before.content | {"evidence": None}
    save(root, REFUND.replace("undo", "void"), EDITED)
    assert stale(bench) == []
    save(root, REFUND, CHARGE)
    assert stale(bench) == [claim]


def test_a_confirmed_approved_claim_is_reviewed_shared_and_reverted(bench, root, state, tmp_path):
    claim = state(LINES, truth="user_decision")
    save(root, REFUND, EDITED)
    waiting = bench.confirm(claim)
    assert waiting.status == "review_required"
    save(root, "import vault\n", REFUND, EDITED)
    done = bench.confirm(claim, by="lead")
    assert done.plan_id == waiting.plan_id
    assert (stale(bench), stored(bench, claim).approved_by) == ([], "lead")

    bench.export_memory(tmp_path / "memory.ndjson")
    git(tmp_path, "clone", "-q", str(root), "copy")
    copy = Workbench(tmp_path / "copy")
    assert copy.import_memory(tmp_path / "memory.ndjson").status == "imported"
    assert (stale(copy), stored(copy, claim)) == ([], stored(bench, claim))

    commit(bench, bench.revert(done.mutation_id))
    assert stale(bench) == [claim]


def test_an_entity_has_its_stale_claims_confirmed(bench, root, state):
    claims = {state(LINES), state("pay.py::charge")}
    state("pay.py::refund")
    assert refused(bench.confirm, RULE).code == "nothing_stale"
    save(root, REFUND, EDITED)
    assert "claim's key" in refused(bench.confirm, RULE, at="pay.py").message
    assert set(bench.confirm(RULE, by="lead").claim_keys) == claims
    assert stale(bench) == []


def test_lost_code_is_confirmed_only_with_a_place(bench, root, state):
    claim = state(LINES, target="service:shop")
    save(root, REFUND)
    error = refused(bench.confirm, claim, by="lead")
    assert error.code == "evidence_not_found" and "--at" in error.next_action
    for nowhere in ("pay.py#nothing", "ticket:7"):
        assert "cannot be pinned" in refused(bench.confirm, claim, at=nowhere).message
    assert bench.confirm(claim, at="pay.py::refund", by="lead").claim_keys == [claim]
    assert stale(bench) == []
    save(root, REFUND.replace("undo", "void"))
    assert stale(bench) == [claim]


def test_lines_that_were_never_pinned_are_not_guessed(bench, root, state):
    claim = state("later.py:1-2", target="service:shop", observed_at="2001-01-01")
    write(root, {"later.py": REFUND})
    assert "never pinned" in refused(bench.confirm, claim).message


@pytest.mark.parametrize("truth", ["agent_claim", "user_decision"])
def test_confirming_renews_an_old_claim(bench, state, truth):
    claim = state("ticket:7", truth=truth, observed_at="2001-01-01")
    assert stale(bench) == [claim]
    bench.confirm(claim, by="lead")
    assert stale(bench) == []


def test_a_closed_or_unknown_claim_is_not_confirmed(bench, state):
    claim = state(LINES)
    apply(bench, end(RULE, APPLIES, CODE))
    assert refused(bench.confirm, claim).code == "claim_not_found"
    assert refused(bench.confirm, "claim:0").code == "not_found"


def test_a_claim_is_pointed_at_other_code_in_one_plan(bench, root, state):
    claim = state(LINES, "ticket:7", truth="user_decision")
    save(root, REFUND)
    assert "names no code" in refused(bench.confirm, claim, about="pay.py#nothing").message
    (new,) = bench.confirm(claim, about="pay.py#refund", by="lead").claim_keys
    assert (objects(bench, RULE, APPLIES), stale(bench)) == ({"code:shop:pay.py#refund"}, [])
    row = stored(bench, new)
    assert (row.truth, row.description) == ("user_decision", TEXT)
    assert [item["source_ref"] for item in row.evidence] == ["file:pay.py#refund", "ticket:7"]


def test_a_findings_payload_pins_the_code_where_it_is_now(bench, root, state):
    claim = state(LINES)
    save(root, REFUND, EDITED)
    (finding,) = bench.quality("stale-facts").findings
    commit(bench, bench.propose(finding.payload))
    assert (stale(bench), stored(bench, claim).evidence[0]["pin"]["span"]) == ([], [7, 8])


def test_a_pin_of_format_1_is_confirmed_as_one_of_format_2(bench, root, state, monkeypatch):
    with monkeypatch.context() as patcher:
        old_pin = {"hash": digest(CHARGE.rstrip("\n"), 16)}
        patcher.setattr(Pinner, "cite", lambda _, ref: Cited(ref, old_pin))
        claim = state("file:pay.py#charge")
    assert stale(bench) == []
    save(root, REFUND, EDITED)
    bench.confirm(claim, by="lead")
    assert (stale(bench), stored(bench, claim).evidence[0]["pin"]["symbol"]) == ([], "charge")


def test_restating_keeps_a_pin_that_holds(bench, root, state):
    claim = state(LINES, truth="user_decision")
    save(root, REFUND, CHARGE.replace("(card)\n", "( card )\n"))
    for evidence in (LINES, {"source_ref": LINES, "now_at": "pay.py:7-8"}):
        plan = bench.propose([rule(evidence, truth="user_decision")])
        assert (plan.risk, codes(plan)) == ("low", ["no_change"])
    save(root, REFUND, EDITED)
    assert stale(bench) == [claim]


def test_a_stale_pin_is_renewed_only_by_an_item_that_names_it_and_resolves(bench, root, state):
    claim = state("ticket:7", "pay.py::charge", target="service:shop")
    save(root, REFUND)
    state("ticket:7", target="service:shop")
    done = apply(bench, rule("ticket:7", "pay.py::charge", target="service:shop"))
    assert (codes(done), stale(bench)) == (["evidence_stale"], [claim])
    save(root, EDITED)
    state("ticket:7", "pay.py::charge", target="service:shop")
    assert stale(bench) == []


@BOTH_STORES
def test_new_evidence_replaces_what_is_stale(bench, root, state, tmp_path):
    claim = state(LINES)
    before = stored(bench, claim)
    save(root, REFUND, EDITED)
    state("file:nowhere.py")
    assert stale(bench) == [claim]
    done = apply(bench, rule("pay.py::charge"))
    assert (done.risk, stale(bench)) == ("low", [])
    replaced = [before.evidence[0] | {"replaced_by": "pay.py::charge"}]
    assert stored(bench, claim) == before._replace(evidence=replaced)
    assert codes(bench.propose([rule(LINES)])) == ["evidence_replaced"]

    bench.export_memory(tmp_path / "memory.ndjson")
    copy = Workbench(root, pot="copy")
    copy.import_memory(tmp_path / "memory.ndjson")
    assert stored(copy, claim).evidence == replaced

    commit(bench, bench.revert(done.mutation_id))
    assert stale(bench) == [claim]


def test_backing_does_not_clear_an_approved_claim(bench, root, state):
    claim = state(LINES, truth="user_decision")
    save(root, REFUND, EDITED)
    assert (apply(bench, rule("ticket:7")).risk, stale(bench)) == ("low", [claim])
    plan = bench.propose([rule("pay.py::charge")])
    assert (plan.status, stale(bench)) == ("review_required", [claim])
    commit(bench, plan)
    assert stale(bench) == []


@pytest.fixture
def moved(root, state):
    claim = state("file:pay.py#charge", truth="user_decision")
    git(root, "mv", "pay.py", "cards.py")
    save(root)
    return claim


@pytest.mark.parametrize(
    "close",
    [
        lambda bench: apply(bench, end(RULE, APPLIES, MOVED)),
        lambda bench: apply(bench, retract(RULE, APPLIES, MOVED)),
        lambda bench: bench.withdraw(MOVED, reason="Wrong.", by="lead"),
        lambda bench: bench.withdraw(MOVED, reason="Over.", ended=True, by="lead"),
    ],
)
def test_an_ending_by_the_new_key_reaches_the_stored_claim(bench, moved, close):
    close(bench)
    assert stored(bench, moved).status != "stated"


def test_restating_and_confirming_by_the_new_key_reach_the_stored_claim(bench, root, moved):
    again = bench.propose([rule("file:pay.py#charge", target=MOVED, confidence=0.5)])
    assert (again.claim_keys, again.status) == ([moved], "review_required")
    write(root, {"cards.py": f"{EDITED}\n\n{REFUND}"})
    assert stale(bench) == [moved]
    assert bench.confirm(MOVED, by="lead").claim_keys == [moved]
    assert stale(bench) == []


def test_the_dialogue_keeps_points_retires_and_skips(bench, root, state):
    claims = [state(LINES, target=f"service:{name}") for name in "abcd"]
    save(root, REFUND, EDITED.replace("token,", "token, '\x1b[2J',"))
    answers = b"k\nlead\np\npay.py#nothing\np\npay.py#refund\nr\nNo longer so.\ns\n"
    text = run(root, "review", "--stale", stdin=answers).stdout.decode()
    assert "Stale claim 4 of 4" in text and "cannot be pinned" in text and "\x1b" not in text
    assert "retries=3" in text and git(root, "rev-parse", "HEAD")[:12] in text
    assert stale(bench) == claims[3:]
    assert stored(bench, claims[1]).evidence[0]["pin"]["symbol"] == "refund"
    assert stored(bench, claims[2]).reason == "No longer so."
    assert run(root, "--json", "review", "--stale").returncode != 0


def test_the_dialogue_points_a_claim_without_a_place_at_other_code(bench, root, state):
    state("ticket:7")
    save(root, REFUND)
    done = run(root, "review", "--stale", "--by", "lead", stdin=b"p\npay.py#refund\n")
    assert (done.returncode, b"[k]eep" in done.stdout) == (0, False)
    assert (objects(bench, RULE, APPLIES), stale(bench)) == ({"code:shop:pay.py#refund"}, [])

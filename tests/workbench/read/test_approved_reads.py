"""Reads go by what a person approved, whatever agents add later."""

import pytest

from plans.approved import COUNTERSIGNATURE_PREFIX
from plans.model import Entity
from workbench.store.joined import _over

from helpers import BOTH_STORES, SHOP, TILL, apply, commit, link, run, upsert, write

pytestmark = BOTH_STORES
RULE, ADR = "decision:half-up", "decision:shop:docs/adr/0001-cents.md"
FOLDER, TAX = "code:shop:src/shop", "code:shop:src/shop/tax.py"
PATH, TASK = "src/shop/tax.py", "change the rounding of the tax rate"
LONG_AGO, OTHER = "2001-01-01", "Bankers prefer zebras, says an agent that nobody reviewed."
RECORD = """# 1. Count in cents

## Status

Accepted

## Decision

We count in cents in [the shop](../../src/shop/tax.py).
"""


@pytest.fixture(autouse=True)
def checkout(root):
    write(root, {**TILL, "notes.txt": "one\n"})


def low(bench, *ops):
    plan = bench.propose(list(ops))
    assert plan.risk == "low", plan
    commit(bench, plan)


def decide(bench, place=TAX, **fields):
    subject = {"key": RULE, "summary": "Rounding is half up."}
    fields = {"truth": "user_decision", "description": None, **fields}
    apply(bench, link(subject, "AFFECTS", place, **fields))


def item(bench, key=RULE, task=TASK):
    return next(one for one in bench.context(task, paths=[PATH]).items if one.key == key)


def decisions(bench, **options):
    return bench.read(view="active_decisions", scope=f"path:{PATH}", **options).items


def stale_findings(bench):
    return bench.quality("stale-facts").findings


def test_a_second_claim_gives_neither_text_nor_staleness(bench, root):
    decide(bench)
    low(
        bench,
        link(
            RULE,
            "AFFECTS",
            TAX,
            description=OTHER,
            truth="source_observation",
            evidence=["file:notes.txt#L1"],
        ),
    )
    write(root, {"notes.txt": "two\n"})

    (relation,) = bench.show(RULE).relations
    assert (relation.approved_by, relation.truth, relation.stale) == (
        "reviewer",
        "user_decision",
        False,
    )
    assert [(one.approved_by, one.stale) for one in relation.claims] == [
        ("reviewer", False),
        (None, True),
    ]
    (known,) = bench.impact([PATH]).knowledge
    assert (known.approved_by, known.stale) == ("reviewer", False)
    note = item(bench, task="bankers zebras")
    assert (note.origin, note.source[:9]) == ("decided_by_person", "stated by")
    (match,) = bench.search_entities("zebras", types=["Decision"], supporting_claims=5).entities
    (listed,) = decisions(bench, query="zebras", relations="full")
    assert not match.stale and not listed.stale
    assert "zebras" not in f"{relation.fact} {note} {match} {listed}"
    assert not stale_findings(bench)


def test_an_unrelated_claim_leaves_a_decision_as_approved(bench):
    decide(bench)
    low(bench, link(RULE, "RELATED_TO", SHOP, description=OTHER, observed_at=LONG_AGO))
    assert not bench.search_entities("zebras", types=["Decision"]).entities[0].stale
    assert item(bench, task="zebras").origin == "decided_by_person"


def test_only_a_reviewed_renewal_clears_an_aged_claim(bench):
    decide(bench, observed_at=LONG_AGO)
    low(bench, link(RULE, "AFFECTS", TAX, evidence=["ticket:1"]))
    assert item(bench).origin == "stale" and bench.show(RULE).relations[0].stale
    (finding,) = stale_findings(bench)
    plan = bench.propose(finding.payload)
    assert plan.risk == "medium"
    commit(bench, plan)
    assert not stale_findings(bench) and item(bench).origin == "decided_by_person"
    assert bench.show(RULE).relations[0].truth == "user_decision"


def test_origin_goes_by_approval_of_all_that_is_shown(bench):
    bug = "bug_pattern:cent"
    low(bench, link("decision:guess", "AFFECTS", TAX))
    apply(
        bench,
        link(RULE, "DECIDED", SHOP, truth="user_decision", description="Rounding is half up."),
        link(RULE, "AFFECTS", TAX),
        link(bug, "REPRODUCES", TAX),
    )
    assert item(bench, "decision:guess").origin == "inferred_by_agent"
    assert item(bench).origin == item(bench, bug).origin == "decided_by_person"
    low(bench, upsert(bug, summary=OTHER))
    assert item(bench, bug).origin == "inferred_by_agent"


def test_a_record_stays_derived_when_an_agent_backs_it(bench, root):
    write(root, {"docs/adr/0001-cents.md": RECORD})
    bench.build()
    low(bench, link(ADR, "AFFECTS", TAX, description=OTHER, observed_at=LONG_AGO))
    note = item(bench, ADR, "zebras")
    assert note.origin == "derived_from_code" and "zebras" not in note.text


def test_a_record_shows_only_approved_text_from_memory():
    record = Entity(ADR, "Decision", summary="Count in cents.", properties={"line": 1})
    own = Entity(
        ADR, "Decision", summary=OTHER, title="Cents", approved=("properties.line", "title")
    )
    joined = _over(own._replace(properties={"rationale": OTHER, "line": 9}), record)
    assert joined.content == {**record.content, "title": "Cents"}
    assert joined.approved == ("title",)


def test_a_flood_pushes_out_no_approved_rule_or_record(bench, root):
    write(root, {"docs/adr/0001-cents.md": RECORD})
    decide(bench, FOLDER)
    apply(bench, link("policy:tests", "POLICY_APPLIES_TO", FOLDER, truth="user_decision"))
    for kind, predicate in (("decision", "AFFECTS"), ("policy", "POLICY_APPLIES_TO")):
        subjects = [{"key": f"{kind}:a{n}", "summary": f"{TASK} {n}"} for n in range(250)]
        plan = bench.propose([link(one, predicate, TAX) for one in subjects])
        assert plan.risk == "low"
        bench.commit(plan.plan_id)

    settled = [RULE, "policy:tests", ADR]
    assert [one.key for one in bench.impact([PATH]).knowledge[:3]] == settled
    assert {one.key for one in bench.context(TASK, paths=[PATH]).items[:3]} == set(settled)
    assert [one.entity_key for one in decisions(bench)[:2]] == [RULE, ADR]
    assert decisions(bench, query=TASK)[0].entity_key == RULE
    policies = bench.read(view="preferences_for_scope", scope=f"path:{PATH}").items
    assert policies[0].entity_key == "policy:tests"


def test_an_approved_fact_comes_first_and_names_its_approver(bench, root):
    apply(
        bench,
        link(SHOP, "OWNED_BY", "team:zoo"),
        link({"key": RULE, "summary": "Half up."}, "AFFECTS", TAX, truth="user_decision"),
    )
    low(bench, link(SHOP, "OWNED_BY", "team:ants"))
    owners = [(one.to_key, one.approved_by) for one in bench.show(SHOP).relations[:2]]
    assert owners == [("team:zoo", "reviewer"), ("team:ants", None)]
    assert bench.read(view="ownership_by_path", scope=SHOP).items[0].entity_key == "team:zoo"
    assert "summary" in bench.show(RULE).approved_fields
    assert "approved" not in bench.neighborhood(RULE, detail="full").nodes[0]["properties"]
    claims = [one for one in bench.history(entity=SHOP).entries if one.kind == "claim"]
    assert [one.payload["approved_by"] for one in claims] == [None, "reviewer"]
    assert b"approved by reviewer" in run(root, "show", RULE).stdout


def test_bookkeeping_stays_out_of_context(bench):
    event = {"op": "append_event", "verb": "signed", "description": "Ann countersigned commits."}
    low(bench, {**event, "subject": "activity:plain"})
    apply(
        bench,
        {
            **event,
            "subject": f"{COUNTERSIGNATURE_PREFIX}ab",
            "description": "Countersigned commits.",
        },
    )
    assert [one.key for one in bench.context("countersigned commits").items] == ["activity:plain"]

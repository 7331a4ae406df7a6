"""Plans that name what the checkout states too."""

import pytest

from helpers import (
    TEXT,
    TILL,
    apply,
    codes,
    commit,
    link,
    merge,
    refused,
    retract,
    transition,
    upsert,
    write,
)

ADR = "decision:shop:docs/adr/0001-rates.md"
TAX, CART = "code:shop:src/shop/tax.py", "code:shop:src/shop/cart.py"


@pytest.fixture(autouse=True)
def built(bench, root):
    record = f"# 1. Rates\n\n## Status\n\nAccepted\n\n## Decision\n\n{TEXT}\n"
    write(root, TILL | {"docs/adr/0001-rates.md": record})
    bench.build()


def test_only_its_file_changes_the_state_of_a_decision_record(bench):
    assert refused(bench.propose, upsert(ADR, state="rejected")).code == "derived_from_checkout"
    apply(bench, link(ADR, "AFFECTS", TAX), upsert(ADR, state="accepted"))
    error = refused(bench.propose, transition(ADR, "accepted", "deprecated"))
    assert error.code == "derived_from_checkout"


def test_covering_the_checkouts_text_is_rated_like_any_overwrite(bench):
    plan = bench.propose(upsert(f"{TAX}#rate", summary=f"Other words. {TEXT}"))
    assert (plan.risk, codes(plan)) == ("low", ["overwrites_text"])


def test_a_decision_record_changes_only_by_review(bench):
    record = bench.show(ADR)
    for op in (
        upsert(ADR, description=f"Other words. {TEXT}"),
        upsert(ADR, properties={"exception": "Refunds."}),
        link(ADR, "AFFECTS", CART),
        link(ADR, "DECIDED", "service:mail"),
    ):
        assert bench.propose(op).risk == "medium"
    place = next(one.to_key for one in record.relations if one.predicate == "DECIDED")
    again = bench.mutate([upsert(ADR, summary=record.summary), link(ADR, "DECIDED", place)])
    assert (again.risk, again.changes[0].after) == ("low", {})


def test_what_reads_will_not_show_is_said(bench):
    plan = bench.propose(upsert(TAX, properties={"language": "go", "kind": "file", "tier": 1}))
    assert [issue.field for issue in plan.issues] == ["subject.properties.language"]
    apply(bench, link(ADR, "AFFECTS", TAX))
    for op in (retract(ADR, None, None), merge(TAX, CART)):
        assert codes(bench.propose(op)) == ["still_derived"]


def test_code_can_be_named_again_after_a_revert_with_no_review(bench):
    done = apply(bench, link("decision:a", "AFFECTS", TAX))
    commit(bench, bench.revert(done.mutation_id))
    assert bench.propose(link("decision:b", "AFFECTS", TAX)).risk == "low"
    apply(bench, upsert(TAX, summary="Wrong."))
    apply(bench, retract(TAX, None, None))
    assert bench.propose(link("decision:b", "AFFECTS", TAX)).risk == "medium"

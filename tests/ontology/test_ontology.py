import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontology import keys
from ontology.coherence import IncoherentOntology
from ontology.entity_types import ENTITY_TYPES, EntityType
from ontology.predicates import PREDICATES, Predicate
from ontology.vocabulary import BUILT_IN, Ontology

WIDGET = EntityType("Widget", "widget", "<slug>", "custom", 7, "A widget.")
HOLDS = Predicate("HOLDS", ("Service",), ("Service",), "admin", "custom", "Holds.")


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        (WIDGET._replace(prefix="service"), "prefix 'service' is taken"),
        (WIDGET._replace(name="SERVICE"), "name 'SERVICE' is taken"),
        (WIDGET._replace(lifecycle={"new": ("old",)}), "no state 'old'"),
        (WIDGET._replace(description=""), "no description"),
        (HOLDS._replace(objects=("Gadget",)), "no type 'Gadget'"),
        (HOLDS._replace(subgraph="nowhere"), "no subgraph 'nowhere'"),
        (HOLDS._replace(contradicts="USES"), "does not contradict it in return"),
    ],
)
def test_tables_that_disagree_fail_loudly(row, complaint):
    types, predicates = ([row], []) if isinstance(row, EntityType) else ([], [row])
    with pytest.raises(IncoherentOntology, match=complaint):
        Ontology([*ENTITY_TYPES, *types], [*PREDICATES, *predicates])


def test_a_view_cannot_outlive_its_predicate():
    with pytest.raises(IncoherentOntology, match="no predicate 'MEMBER_OF'"):
        Ontology(ENTITY_TYPES, [row for row in PREDICATES if row.name != "MEMBER_OF"])


def test_wildcards_in_endpoint_rules():
    assert BUILT_IN.allows("Decision", "DECIDED", "Cluster")
    assert not BUILT_IN.allows("Decision", "DECIDED", "Person")
    assert BUILT_IN.allows("Activity", "MENTIONS", "Person")


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        (" Service: Checkout \t API ", "service:checkout_api"),
        ("service:Zu\u0308rich", "service:z\u00fcrich"),
        ("service:支付", "service:支付"),
        ("service:sh\u200bop\u00a0x", "service:shop_x"),
        ("code:Shop:src/Tax Rate.py#Cart.Total", "code:shop:src/Tax Rate.py#Cart.Total"),
        ("code:shop:.\\lib\\tax.py", "code:shop:lib/tax.py"),
        ("code:shop:100%.js#A.#b", "code:shop:100%25.js#A.%23b"),
    ],
)
def test_keys_are_normalised(typed, key):
    assert keys.normalize(typed) == key


@pytest.mark.parametrize(
    "typed", ["", "shop", "service: ", ":x", "service:a\x1bb", "code:r:", "s:" + "x" * 999]
)
def test_bad_keys(typed):
    with pytest.raises(keys.BadKey):
        keys.normalize(typed)


@given(st.sampled_from(["service:x", "code:r:x"]), st.text(st.characters(exclude_categories=["C"])))
def test_normalising_twice_changes_nothing(start, rest):
    key = keys.normalize(start + rest[:100])
    assert keys.normalize(key) == key


def test_skeletons_join_spellings_but_not_numbers():
    assert keys.skeleton("service:billing-worker") == keys.skeleton("service:billing_worker")
    assert (
        keys.skeleton("service:v1.2")
        == keys.skeleton("service:v1-2")
        != keys.skeleton("service:v12")
    )
    assert keys.skeleton("code:r:tax-rate.py") != keys.skeleton("code:r:tax_rate.py")

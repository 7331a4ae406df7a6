"""Whatever commits can be exported and imported."""

import json
from collections import OrderedDict
from enum import Enum, IntEnum

import pytest
from hypothesis import strategies as st

from workbench import GraphError, Workbench

from helpers import (
    BOTH_STORES,
    CACHE,
    SHOP,
    apply,
    commit,
    given_data,
    link,
    merge,
    picture,
    refused,
    retract,
    scratch_bench,
    upsert,
)

pytestmark = BOTH_STORES

Colour = Enum("Colour", {"RED": "red"}, type=str)
Level = IntEnum("Level", {"HIGH": 3})


class Text(str):
    pass


PIECES = [
    *" \t\n\r\x1a\x85\xa0\u2028\u200b\ufeff/\\.#%:@\"'<{aJ\u0130Σ\u0301\u030c支\U000e0041",
    *("./", " #", "%23", "%25", "pay.py", "x://u:", "?password=", "GHP_" + "A" * 30),
]
ODD_VALUES = [
    *(Colour.RED, Level.HIGH, Text("a"), (1, ("a",)), OrderedDict(b=1, a=2)),
    *(2**63, -(10**400), -0.0, 1.0, 1e22, 1e308, 5e-324),
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)
names = st.one_of(texts, texts, st.sampled_from(["1", "true", Colour.RED, 2, 10, None, 1.5]))
values = st.recursive(
    texts | st.sampled_from([None, True, *ODD_VALUES]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=2),
    max_leaves=3,
)
objects = st.dictionaries(names, values, max_size=2)
services = texts.map("service:a{}".format)
entity_keys = services | texts.map("code:shop:a{}".format) | texts.map("code:shop:./{}a".format)
evidence = st.lists(st.fixed_dictionaries({"source_ref": texts, "metadata": objects}), max_size=1)
ops = st.one_of(
    st.builds(upsert, entity_keys, summary=texts, properties=objects),
    st.builds(link, entity_keys, st.just("RELATED_TO"), entity_keys, description=texts),
    st.builds(link, environment=texts, extra=objects, evidence=evidence),
    st.builds(link, entity_keys, st.just("RELATED_TO"), st.none(), value=values),
    st.builds(merge, st.just(CACHE), st.just(SHOP), external_ids=objects),
    st.builds(lambda reason: retract() | {"reason": reason}, texts),
    st.fixed_dictionaries(
        {"op": st.just("append_event"), "verb": texts, "evidence": evidence, "extra": objects}
    ),
)


def assert_round_trip(bench):
    copy = Workbench(bench.root, pot="copy")
    copy.import_memory(bench.export_memory(bench.root / "memory.ndjson").path)
    assert picture(copy) == picture(bench)


@given_data
def test_whatever_commits_is_imported_the_same(data):
    with scratch_bench() as bench:
        apply(bench, link())
        for op in data.draw(st.lists(ops, min_size=4, max_size=8)):
            try:
                plan = bench.propose([op])
            except GraphError as error:
                assert error.detail.issues
            else:
                commit(bench, plan)
        assert_round_trip(bench)


def test_python_values_are_stored_as_their_json(bench):
    properties = {Colour.RED: ODD_VALUES, "1": {"true": 1}}
    ops = [upsert(name=Colour.RED, properties=properties), link(extra=properties)]
    assert bench.mutate(ops, verify=True).verification.ok
    shown = bench.show(SHOP)
    assert shown.name == "red" and shown.properties == json.loads(json.dumps(properties))
    assert_round_trip(bench)
    bench.mutate(ops)
    assert bench.show(SHOP).version == shown.version


@pytest.mark.parametrize(
    "odd", [{1: "a", 10: "b", 2: "c"}, {True: 1}, {None: 1}, {-1.5: 1}, {"a": 1, 2: 1}, {(1,): 1}]
)
def test_a_field_name_that_is_not_text_is_refused(bench, odd):
    for value in (odd, {"a": [{"b": odd}]}):
        for op in (
            upsert(properties=value),
            link(extra=value),
            link(evidence=[{"source_ref": "ticket:1", "metadata": value}]),
            link(target=None, value=value),
            {"op": "patch_entity", "subject": SHOP, "patch": value},
            merge(CACHE, SHOP, external_ids=value),
        ):
            assert "is not text" in refused(bench.propose, [op]).message
        assert "is not text" in refused(bench.record, "note", "A note.", details=value).message


def test_a_value_that_holds_itself_is_refused(bench):
    loop = {}
    loop["a"] = (loop,)
    assert refused(bench.propose, [upsert(properties=loop)]).code == "limit_exceeded"


def test_a_number_that_json_cannot_carry_is_refused(bench):
    for properties, words in (
        ({"a": 10**4300}, "4,300 digits"),
        ({10**4300: 1}, "is not text"),
        ('{"a": 1e400}', "not finite"),
    ):
        assert words in refused(bench.propose, [upsert(properties=properties)]).message

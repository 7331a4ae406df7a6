"""Payloads as people save them and as models write them."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontology.vocabulary import BUILT_IN
from plans.ops import OPS
from plans.parse import parse
from plans.times import parse_instant

from helpers import CACHE, NEEDS, SHOP, apply, codes, link, refused, upsert

OP = link(
    target="service:größe", description="Has a fence:\n```json\n{}\n```\nand more words after it."
)
CLEAN = json.dumps({"operations": [OP]}, indent=1, ensure_ascii=False)


@pytest.mark.parametrize(
    "form",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n").encode(),
        f"Plan below:\n```json\n{CLEAN}\n```\nDone.",
        f"Plan: ```\r\n{CLEAN}```\r\nRun:\n```sh\ngraph propose\n```",
        [OP],
        OP,
        {"operations": json.dumps([OP]), "idempotency_key": None},
        [OP | {"op": "Assert_Claim", "predicate": "depends_on", "truth": "AGENT_CLAIM"}],
        [OP | {"environment": None, "evidence": None, "subject": {"key": SHOP, "type": "service"}}],
        [OP | {"subject": json.dumps({"key": SHOP, "summary": None})}],
        [
            {
                "op": OP["op"],
                "from": SHOP,
                "rel": NEEDS,
                "to": OP["object"],
                "description": OP["description"],
            }
        ],
    ],
)
def test_every_form_gives_the_same_plan(bench, form):
    assert bench.propose(form).changes == bench.propose(CLEAN).changes


def test_strings_are_opened_only_where_a_list_object_or_number_is_wanted(bench):
    event = {
        "op": "append_event",
        "verb": "ran",
        "description": '["stays text"]',
        "confidence": "0.8",
    }
    apply(
        bench, event | {"targets": json.dumps([SHOP, CACHE])}, upsert(properties='{"tier": "[2]"}')
    )
    shop = bench.show(SHOP)
    assert shop.properties == {"tier": "[2]"}
    assert [(one.fact, one.confidence) for one in shop.relations] == [('["stays text"]', 0.8)]
    assert bench.propose(event | {"targets": "service:a,b"}).diff.edge_upserts == 1


@pytest.mark.parametrize(
    ("payload", "complaint"),
    [
        (b"", "empty"),
        (b'{"operations": [\n  {"op": "x" 1}\n]}', "line 2, column 14"),
        (b'Here:\n```json\n{"operations":\n [1 2]}\n```', "line 4, column 5"),
        (CLEAN[:-9], "cut off"),
        (b"```\n{}\n```\n```\n{}\n```", "lines 2 and 5"),
        (b"[" * 100_000, "deeper than 64"),
        (b'\n{"op": "gr\xf6\xdfe"}', "Line 2 is not valid UTF-8"),
        (b'{"op": "a", "op": "b"}', "given twice"),
        (b'{"confidence": NaN}', "NaN"),
        (b"{}\n{}", "bulk apply"),
        pytest.param(b" " * (25 * 2**20 + 1), "25 MiB", id="huge"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_broken_text_is_refused_by_its_cause_and_makes_no_store(bench, payload, complaint):
    assert complaint in refused(bench.propose, payload).message
    assert not Path(bench.store).exists()


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("op", "code", "field"),
    [
        (link(valid_from="03/04/2026"), "bad_timestamp", "valid_from"),
        (link(valid_from="0001-01-01T00:00+09:00"), "bad_timestamp", "valid_from"),
        (link(confidence=True), "bad_confidence", "confidence"),
        (link(confidence="nan"), "bad_confidence", "confidence"),
        (link(enviroment="prod"), "misspelled_field", "enviroment"),
        (link(validFrom="2026-01-01"), "misspelled_field", "validFrom"),
        (upsert(sumary="x"), "misspelled_field", "subject.sumary"),
        (link(to="service:other"), "clashing_fields", "to"),
        (upsert(None), "missing_entity", "subject.key"),
        (upsert("servce:shop"), "unknown_entity_type", "subject"),
        (upsert(type="Team"), "key_prefix_mismatch", "subject"),
        (link(description="é" * 32_769), "limit_exceeded", "description"),
        (link(extra=nested(70)), "limit_exceeded", "extra"),
        (link(description="a\0b"), "bad_text", "description"),
        (link(extra='{"a": "\\ud800"}'), "bad_text", "extra.a"),
        (link(extra={"a": float("inf")}), "invalid_mutation_payload", "extra.a"),
    ],
)
def test_a_bad_field_is_named(bench, op, code, field):
    issue = refused(bench.propose, [upsert(CACHE), op]).detail.issues[0]
    assert (issue.code, issue.field, issue.op_index) == (code, field, 1)
    assert issue.suggestion


def test_a_value_that_holds_itself_is_refused(bench):
    loop = {}
    loop["again"] = loop
    issue = refused(bench.propose, [link(extra=loop)]).detail.issues[0]
    assert (issue.code, issue.field) == ("limit_exceeded", "extra")


def test_every_problem_is_listed(bench):
    ops = [link(confidence=7, predicate="USES"), 5, link(truth="hearsay", predicate="NEEDS")]
    plan = refused(bench.propose, ops).detail
    assert {(issue.op_index, issue.code) for issue in plan.issues} == {
        (0, "bad_confidence"),
        (0, "invalid_endpoints"),
        (1, "invalid_mutation_payload"),
        (2, "bad_truth_class"),
        (2, "unknown_predicate"),
    }


def test_other_unknown_fields_and_another_pot_only_warn(bench):
    plan = bench.propose({"pot_id": "other", "operations": [link(mood="fine")]})
    assert (plan.status, set(codes(plan))) == ("validated", {"unknown_field", "pot_mismatch"})


def test_a_plan_has_caps(bench):
    error = refused(bench.propose, [upsert(f"service:s{n}") for n in range(5001)])
    assert (error.code, "5,001 entities" in error.message) == ("limit_exceeded", True)


SECRETS = ["ghp_" + "a1" * 18, "AKIA" + "Q7" * 8, "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIEvQ"]


@pytest.mark.parametrize("secret", SECRETS)
def test_a_credential_is_refused_and_kept_nowhere(bench, secret):
    for payload in (
        link(description=f"Use\n{secret}"),
        upsert(f"service:{secret}"),
        upsert(properties={secret: 1}),
        link(predicate=secret),
        {"operations": [link()], "created_by": secret},
        {"operations": [link()], "idempotency_key": secret},
    ):
        error = refused(bench.propose, payload)
        assert "credential_in_text" in codes(error.detail)
        assert secret[-6:] not in error.detail.model_dump_json() + error.message
    stored = b"".join(path.read_bytes() for path in Path(bench.store).parent.iterdir())
    assert secret[-6:].encode() not in stored


def test_text_that_only_resembles_a_credential_or_placeholder_is_fine(bench):
    text = "The risk-assessment-for-the-whole-of-asia task reads <path> and ghp_ tokens."
    apply(bench, upsert(summary=text))
    assert bench.show(SHOP).summary == text


def test_templates_fit_the_schema_and_work_only_once_filled_in(bench):
    schema = bench.schema()
    jsonschema.Draft202012Validator.check_schema(schema)
    kinds = bench.catalog().templates
    assert len(kinds) == 9
    for kind in kinds:
        template = bench.mutation_template(kind)
        jsonschema.validate(template, schema)
        assert refused(bench.propose, template).code == "placeholder_left"
        text = json.dumps(template).replace("<fill-iso-time>", "2026-03-04")
        apply(bench, *json.loads(re.sub("<fill-([^>]+)>", r"\1", text))["operations"])


def test_the_schema_tells_good_payloads_from_bad(bench):
    fits = jsonschema.Draft202012Validator(bench.schema()).is_valid
    assert fits([link(evidence="ticket:1")]) and fits(upsert(name="Shop"))
    assert not any(map(fits, ({"operations": []}, [{"op": "assert_claim"}], [link(confidence=2)])))


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just(SHOP),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["key", "ref", "x"]), inner)
    ),
    max_leaves=5,
)


@given(st.data())
def test_any_json_gives_an_op_or_an_error(data):
    for name, model in OPS.items():
        fields = data.draw(st.dictionaries(st.sampled_from(list(model.model_fields)), JSON))
        request = parse([fields | {"op": name}], BUILT_IN)
        assert request.ops or any(issue.severity == "error" for issue in request.issues)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("14/03/2025", "2025-03-14T00:00"),
        ("14.3.2025 09:30", "2025-03-14T09:30"),
        ("03-14-2025", "2025-03-14T00:00"),
        ("3/3/2025", "2025-03-03T00:00"),
        ("2025.3.4", "2025-03-04T00:00"),
    ],
)
def test_a_date_with_one_reading_is_taken(text, moment):
    assert parse_instant(text).startswith(moment)


@pytest.mark.parametrize(
    ("text", "reason"),
    [("04.03.2025", "ambiguous"), ("14/03/25", "ambiguous"), ("31/02/2025", "not a time")],
)
def test_a_date_with_two_readings_or_none_is_refused(text, reason):
    with pytest.raises(ValueError, match=reason):
        parse_instant(text)


def test_source_and_target_get_a_hint(bench):
    op = {"op": "link_entities", "source": SHOP, "predicate": "USES", "target": "service:cache"}
    assert "Did you mean `subject`?" in refused(bench.propose, [op]).message

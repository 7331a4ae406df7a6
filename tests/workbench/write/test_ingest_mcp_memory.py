"""What the MCP memory server's file becomes."""

import json

import pytest

from workbench import Workbench

from graphify import edge, facts, left_out, node, relations, saved
from helpers import BOTH_STORES, apply, commit, link, refused, retract, run

JOB, STORE = "concept:night_import", "datastore:warehouse"


def entity(name, kind="thing", *observations):
    return {"type": "entity", "name": name, "entityType": kind, "observations": observations}


def relation(source, kind, target):
    return {"type": "relation", "from": source, "to": target, "relationType": kind}


ROWS = [
    entity("Night Import", "job", "Starts at two", "Skips holidays"),
    entity("Warehouse", "database"),
    relation("Night Import", "writes_to", "Warehouse"),
]


def text_of(rows):
    return "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)


@pytest.fixture
def ingest(bench, root):
    def ingest(*rows, file="memory.jsonl"):
        (root / file).write_text(text_of(rows), encoding="utf-8")
        result = bench.ingest(root / file, verify=True)
        assert result.verification.ok
        assert result.nodes.total + result.edges.total == len(rows)
        return result

    return ingest


def said(bench, key):
    return sorted(claim.description for one in relations(bench, key) for claim in one.claims)


@BOTH_STORES
def test_observations_are_claims_that_are_found_and_shown(bench, root, ingest):
    result = ingest(*ROWS)
    assert (result.nodes.stored, result.edges.stored, result.observations.stored) == (2, 1, 2)
    assert said(bench, JOB) == [
        "Night Import writes to Warehouse",
        "Skips holidays",
        "Starts at two",
    ]
    shown = bench.show(JOB)
    assert (shown.name, shown.properties) == ("Night Import", {"mcp_types": ["job"]})
    assert JOB in [hit.key for hit in bench.search_entities("holidays").entities]
    printed = run(root, "show", JOB).stdout.decode()
    assert "Skips holidays" in printed
    assert "evidence: mcp-memory:shop:memory" in printed


@pytest.mark.parametrize(
    ("one", "kind", "other", "fact"),
    [
        ("Service", "depends on", "microservice", ("service:a", "DEPENDS_ON", "service:b")),
        ("service", "uses", "Data Store", ("service:a", "USES", "datastore:b")),
        ("person", "isMemberOf", "TEAM", ("person:a", "MEMBER_OF", "team:b")),
        ("person", "uses", "database", ("person:a", "RELATED_TO", "datastore:b")),
        ("code", "calls", "activity", ("concept:a", "RELATED_TO", "concept:b")),
        ("decision", "affects", "policy", ("decision:a", "AFFECTS", "policy:b")),
        ("人", "好き", "", ("concept:a", "RELATED_TO", "concept:b")),
    ],
)
def test_types_map_where_they_plainly_match_and_keep_their_text(
    bench, ingest, one, kind, other, fact
):
    assert ingest(entity("A", one), entity("B", other), relation("A", kind, "B")).edges.stored
    (found,) = relations(bench, fact[0])
    assert (found.from_key, found.predicate, found.to_key) == fact
    assert (found.truth, found.claims[0].properties) == ("agent_claim", {"relations": [kind]})
    assert bench.show(fact[0]).properties == {"mcp_types": [one]}


def test_a_second_owner_is_kept_as_text(bench, ingest):
    rows = [entity("A", "service"), entity("B", "team"), entity("C", "team")]
    rows += [relation("A", "owned_by", "B"), relation("A", "owned_by", "C")]
    assert ingest(*rows).edges.stored == 2
    assert facts(bench, "service:a") == {("OWNED_BY", "team:b"), ("RELATED_TO", "team:c")}
    assert ingest(*rows).outcome == "no_change"
    del rows[3]
    commit(bench, bench.plan(ingest(*rows).plans[0].plan_id))
    assert facts(bench, "service:a") == {("OWNED_BY", "team:c")}


def test_relations_that_contradict_each_other_both_stay(bench, ingest):
    kinds = "resolved", "attempted_fix_failed"
    ingest(entity("A", "fix"), entity("B", "bug"), *(relation("A", one, "B") for one in kinds))
    assert said(bench, "fix:a") == ["A attempted fix failed B", "A resolved B"]


def test_a_grown_file_adds_only_the_difference(bench, ingest):
    ingest(*ROWS)
    assert ingest(*reversed(ROWS)).outcome == "no_change"
    grown = [
        entity("Night Import", "job", "Starts at two", "Skips holidays", "Takes an hour"),
        *ROWS[1:],
        relation("Night Import", "locks", "Warehouse"),
    ]
    result = ingest(*grown)
    assert (result.outcome, result.operations_total) == ("changed", 2)
    assert (result.observations.stored, result.observations.unchanged) == (1, 2)
    assert said(bench, JOB)[0] == "Night Import locks Warehouse; Night Import writes to Warehouse"
    assert ingest(*grown).outcome == "no_change"


def test_the_older_name_is_the_same_source(ingest):
    assert ingest(*ROWS, file="memory.json").outcome == "changed"
    assert ingest(*ROWS).outcome == "no_change"


def test_what_the_file_dropped_waits_for_review_and_other_files_stay(bench, ingest):
    ingest(*ROWS)
    other = entity("Night Import", "cron", "Logs to disk")
    assert ingest(other, file="other.jsonl").endings == 0
    result = ingest(entity("Night Import", "job", "Starts at two"), *ROWS[1:])
    assert (result.outcome, result.endings, result.operations_total) == ("review_required", 1, 0)
    assert "Skips holidays" in said(bench, JOB)
    commit(bench, bench.plan(result.plans[0].plan_id))
    assert said(bench, JOB) == ["Logs to disk", "Night Import writes to Warehouse", "Starts at two"]
    assert bench.show(JOB).properties == {"mcp_types": ["job", "cron"]}


def test_a_persons_word_stands_as_the_file_grows(bench, ingest):
    rows = [*ROWS, relation("Warehouse", "feeds", "Night Import")]
    ingest(*rows)
    reworded = link(STORE, "RELATED_TO", JOB, evidence=["mcp-memory:shop:memory"])
    apply(bench, retract(JOB, "RELATED_TO", STORE), reworded)
    result = ingest(*rows, relation("Warehouse", "slows", "Night Import"))
    assert left_out(result) == [("line 3", "overruled")]
    assert said(bench, STORE) == [reworded["description"]]


def test_repeats_missing_ends_and_loops_lose_nothing(bench, ingest):
    rows = [
        entity("Ann", "person", "Likes tea", " Likes tea ", " "),
        entity("Ann", "author", "Lives in Oslo") | {"createdAt": "2025"},
        entity("ANN", "Person", "Shouts"),
        relation("Ann", "is", "ANN"),
        *[relation("ann", "knows", "Bob")] * 2,
    ]
    result = ingest(*rows)
    assert said(bench, "person:ann") == [
        "Ann is ANN",
        "Likes tea",
        "Lives in Oslo",
        "Shouts",
        "ann knows Bob",
    ]
    assert bench.show("person:ann").properties == {
        "mcp_types": ["person", "author", "Person"],
        "mcp_names": ["Ann", "ANN"],
    }
    assert bench.show("concept:bob").name == "Bob"
    assert left_out(result) == [("line 1, observations.2", "blank")]
    named = [warning.rpartition(": ")[2] for warning in result.warnings]
    assert {"Bob.", "person:ann.", "createdAt."} <= set(named)
    assert ingest(*rows).outcome == "no_change"


@pytest.mark.parametrize(
    "name", ["支付 服务", "שלום", "Zu\u0308rich", "😀", "a:b#c", "a\u2028b\x01", "", "長" * 900]
)
def test_any_name_goes_in(bench, ingest, name):
    text = "Cafe\u0301 支付\u2028[1]\r\nends"
    rows = [entity(name, "thing", text, "[1]"), entity("B"), relation("B", "sees", name)]
    ingest(*rows)
    ((_, key),) = facts(bench, "concept:b")
    shown = bench.show(key)
    assert name in (shown.name, *shown.properties.get("mcp_names", [""]))
    assert said(bench, key) == [text, "[1]"]
    assert ingest(*rows).outcome == "no_change"


@pytest.mark.parametrize("file", ["memory.jsonl", "memory.json"])
@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('{"type": "entity", "name": "A', "Broken JSON at line 3, column 28"),
        ("[]", "Line 3 is neither an entity nor a relation"),
        ('{"type": "note"}', "Line 3 is neither an entity nor a relation"),
        ('{"type": "relation", "from": "A", "relationType": "x"}', "Line 3, to: Field required"),
        (json.dumps(entity("A", "x", "fine", 7)), "Line 3, observations.1: Input should be"),
        (json.dumps(entity("A", "x", "\ud83d")), "Line 3, observations.0: The text holds U+D83D"),
        (
            json.dumps(entity("A", "x", "ghp_" + "a1B2" * 9)),
            "Line 3, observations.0: The text looks",
        ),
    ],
)
def test_a_broken_line_is_named_and_nothing_is_written(bench, root, file, line, problem):
    (root / file).write_text(f"{text_of(ROWS[:1])}\r\n\r\n{line}\n{text_of(ROWS[1:])}")
    error = refused(bench.ingest, root / file)
    assert f"{file}: {problem}" in error.message
    assert "a1B2" not in error.message
    assert not bench.search_entities("Warehouse").entities


def test_a_file_from_elsewhere_goes_in_beside_graphifys_without_its_path(root, tmp_path_factory):
    bench, file = Workbench(root), tmp_path_factory.mktemp("home") / "memory.jsonl"
    file.write_text(text_of(ROWS))
    files = [file, saved(bench, [node("a"), node("b")], [edge("a", "b")])]
    result = bench.ingest(files)
    assert (result.nodes.stored, result.edges.stored) == (4, 2)
    printed = run(root, "show", JOB).stdout.decode()
    assert ("mcp-memory:memory@" in printed, file.parent.name in printed) == (True, False)
    assert bench.ingest(files).outcome == "no_change"

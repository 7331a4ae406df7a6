"""A project's own vocabulary, and `--lenient` for words that are in none."""

import pytest

from helpers import (
    BOTH_STORES,
    SHOP,
    apply,
    commit,
    link,
    objects,
    refused,
    transition,
    upsert,
    write,
)

pytestmark = BOTH_STORES

ONTOLOGY = """
[types.RunBook]
description = "Steps to follow."
lifecycle = { draft = ["live"], live = [] }

[types.RunBook.properties]
required = ["url"]
properties.url.type = "string"

[predicates.PAGED_WITH]
description = "What on-call opens first."
subjects = ["Service"]
objects = ["RunBook"]
singleton = true
properties = { properties.minutes.type = "integer" }
"""
BOOK = {"key": "run_book:restart", "state": "draft", "properties": {"url": "wiki/restart"}}


def test_own_types_and_predicates_work_like_the_built_in_ones(bench, root):
    write(root, {".graph/ontology.toml": ONTOLOGY})
    apply(bench, link(SHOP, "paged_with", BOOK), transition(BOOK["key"], "draft", "live"))
    assert "RunBook" in [row["label"] for row in bench.catalog(subgraph="knowledge").entity_types]
    for op, field in (
        (upsert("run_book:other"), "properties"),
        (upsert(BOOK["key"], properties={"url": 5}), "properties.url"),
        (link(SHOP, "PAGED_WITH", BOOK["key"], extra={"minutes": "ten"}), "extra.minutes"),
    ):
        assert [issue.field for issue in refused(bench.propose, op).detail.rejected_operations] == [
            field
        ]

    (root / ".graph/ontology.toml").unlink()
    assert bench.show(BOOK["key"]).state == "live" and bench.quality().total == 0


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('["RunBook"]', '["Runbok"]', "line 13: PAGED_WITH: there is no type 'Runbok'"),
        ("singleton", "singelton", "line 14: There is no field singelton"),
        ("live = []", 'live = "none"', "line 4: RunBook.lifecycle.live must be a list"),
        ('"string"', '"text"', "line 8: That is no JSON Schema"),
        (
            "[types.RunBook]",
            '[types.RunBook]\nprefix = "service"',
            "line 3: RunBook: the prefix 'service' is taken",
        ),
        ("= true", "= yes", "line 14"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(bench, root, old, new, complaint):
    write(root, {".graph/ontology.toml": ONTOLOGY.replace(old, new)})
    message = refused(bench.catalog).message
    assert "ontology.toml" in message and complaint in message


def test_a_schema_may_not_refer_outside_itself(bench, root):
    write(
        root,
        {
            ".graph/ontology.toml": '[types.Pad]\ndescription = "x"\nproperties."$ref" = "other.json"'
        },
    )
    assert "not inside it" in refused(bench.propose, upsert("pad:a")).message


def test_lenient_downgrades_and_lists_each(bench):
    ops = [
        link(predicate="TALKS_TO"),
        link(target={"key": "widget:x", "type": "Widget"}),
        link(target="service:b"),
    ]
    assert refused(bench.propose, ops).detail.status == "invalid"
    assert len(commit(bench, bench.propose(ops, lenient=True)).downgrades) == 3
    assert objects(bench, SHOP, "RELATED_TO") == {"service:cache", "observation:widget:x"}
    assert sorted(one.confidence for one in bench.show(SHOP).relations) == [0.3, 0.3, 1]
    assert refused(bench.propose, link(target="team:red"), lenient=True).code == "invalid_endpoints"

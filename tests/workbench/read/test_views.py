import json

import pytest

from ontology.subgraphs import VIEWS
from workbench import Workbench

from helpers import (
    BOTH_STORES,
    CACHE,
    QUEUE,
    SHOP,
    TILL,
    apply,
    end,
    envelope,
    link,
    merge,
    owner,
    refused,
    run,
    strong,
    transition,
    upsert,
    write,
)

pytestmark = BOTH_STORES
TAX = "code:shop:src/shop/tax.py"
RULES, BUGS, OWNERS = "preferences_for_scope", "prior_occurrences", "ownership_by_path"


def keys(bench, view, *scope, **options):
    return [item.entity_key for item in bench.read(view, scope=scope, **options).items]


def rule(name, place, **fields):
    return link(f"policy:{name}", "POLICY_APPLIES_TO", place, **fields)


def bug(name, place=SHOP, **fields):
    return link(f"bug_pattern:{name}", "REPRODUCES", place, **fields)


def event(name, when, **fields):
    subject = {"subject": f"activity:{name}", "description": f"Shipped {name}."}
    return {"op": "append_event", "verb": "deployed", "occurred_at": when, **subject, **fields}


@pytest.mark.parametrize("view", VIEWS, ids=lambda view: view.name)
def test_every_view_finds_its_kind(bench, view):
    ops = {
        BUGS: bug("a"),
        "timeline": event("a", "2025-01-01", targets=[SHOP]),
        "active_decisions": link("decision:a", "DECIDED", SHOP),
        RULES: rule("a", SHOP),
        "feature_context": link(SHOP, "PROVIDES", "feature:a"),
        OWNERS: owner("a"),
        "document_context": link("document:a", "RELATED_TO", SHOP),
    }
    apply(bench, *ops.values())
    found = bench.read(view.name, subgraph=view.subgraph, scope=[SHOP], relations="full")
    listed = {item.entity_key for item in found.items} | {one.activity_key for one in found.events}
    prefixes = {"service_neighborhood": 2, "inspection_slice": 7}
    assert len(listed) == found.total == prefixes.get(view.name, 1)
    assert all(item.relations and item.relations[0].claim_key for item in found.items)


def test_a_bug_comes_with_its_fixes_attempts_and_verifications(bench):
    apply(
        bench,
        bug("lock", description="Refunds hang on a lock."),
        *(bug("lock", f"service:s{n}") for n in range(30)),
        link(
            {"key": "fix:order", "summary": "Take locks in order"}, "RESOLVED", "bug_pattern:lock"
        ),
        link("fix:wait", "ATTEMPTED_FIX_FAILED", "bug_pattern:lock", description="A longer wait."),
        link("team:qa", "VERIFIED", "fix:order", extra={"outcome": "worked"}),
    )
    (item,) = bench.read(BUGS, query="refund hangs").items
    related = {(one.predicate, one.from_key): one for one in item.related}
    assert item.summary == "Refunds hang on a lock." and item.relation_count == 34
    assert related["RESOLVED", "fix:order"].text == "Take locks in order"
    assert related["ATTEMPTED_FIX_FAILED", "fix:wait"].text == "A longer wait."
    assert related["VERIFIED", "team:qa"].outcome == "worked"
    assert keys(bench, BUGS, query="longer wait") == ["bug_pattern:lock"]


def test_only_what_is_live(bench):
    first = apply(
        bench,
        rule("old", SHOP, valid_from="2025-01-01"),
        link({"key": "decision:no", "state": "proposed"}, "DECIDED", SHOP),
        owner("red", valid_from="2025-01-01"),
    )
    apply(
        bench,
        end("policy:old", "POLICY_APPLIES_TO", SHOP),
        transition("decision:no", "proposed", "rejected"),
        owner("blue", valid_from="2025-06-01"),
    )
    assert keys(bench, RULES, SHOP) == keys(bench, RULES, query="old") == []
    assert keys(bench, RULES, SHOP, as_of="2025-03-01") == ["policy:old"]
    assert keys(bench, "active_decisions", SHOP) == []
    assert "rejected" in bench.read("active_decisions", scope=[SHOP]).empty_reason
    assert keys(bench, "active_decisions", SHOP, include_retired=True) == ["decision:no"]
    assert keys(bench, "active_decisions", SHOP, known_at=first.mutation_id) == ["decision:no"]
    assert keys(bench, OWNERS, SHOP, limit=1) == ["team:blue"]
    assert keys(bench, OWNERS, SHOP, as_of="2025-03-01") == ["team:red"]


def test_a_path_takes_in_its_contents_folders_service_and_repository(bench, root):
    write(root, TILL)
    places = [
        TAX,
        f"{TAX}#rate",
        "code:shop:src/shop",
        "code:shop:src",
        SHOP,
        "repo:git.test/acme/shop",
    ]
    others = ["code:shop:src/shop/cart.py", "code:shop:src/shop/tax.pyi", CACHE, "repo:other"]
    apply(
        bench,
        link(SHOP, "DEFINED_IN", places[-1]),
        *(rule(f"p{n}", place) for n, place in enumerate(places + others)),
    )
    assert keys(bench, RULES, "path:./src\\shop/tax.py") == [f"policy:p{n}" for n in range(6)]
    # It is the only service here, so the code is its own.
    assert len(keys(bench, RULES, SHOP)) == 8 and keys(bench, RULES, SHOP)[0] == "policy:p4"
    apply(bench, link(QUEUE, "DEFINED_IN", places[-1]))
    assert keys(bench, RULES, SHOP) == ["policy:p4", "policy:p5"]
    assert keys(bench, RULES, "repo:other") == ["policy:p9"]
    assert len(keys(bench, RULES, "repo:current")) == 8
    new = bench.read(RULES, scope=["path:src/new.py"])
    assert new.items[0].entity_key == "policy:p3" and "no src/new.py" in new.warnings[0]


def test_scope_and_environment_apply_before_the_limit(bench):
    apply(
        bench,
        bug("far", CACHE, description="A timeout, among a great many other words than that one."),
        bug("staged", environment="staging", description="timeout"),
        link("fix:any", "RESOLVED", "bug_pattern:staged"),
        *(bug(f"n{n}", environment="prod", description="timeout timeout") for n in range(450)),
    )
    assert keys(bench, BUGS, CACHE, query="timeout", limit=1) == ["bug_pattern:far"]
    staging = keys(bench, BUGS, query="timeout", environment="staging")
    assert staging == ["bug_pattern:staged", "bug_pattern:far"]
    assert keys(bench, BUGS, query="staged", environment="prod") == []
    everything = bench.read(BUGS, scope=[SHOP])
    assert (len(everything.items), everything.total, everything.truncated) == (12, 451, True)


def test_a_language_leaves_other_languages_out(bench):
    apply(
        bench,
        *(rule(name, SHOP) for name in ("any", "go", "py")),
        upsert("policy:go", properties={"language": "Go"}),
        upsert("policy:py", properties={"language": ["python"]}),
    )
    assert keys(bench, RULES, f"{SHOP},language:python") == ["policy:any", "policy:py"]


def test_equal_matches_go_by_strength_sources_age_and_staleness(bench, root):
    write(root, TILL)
    apply(
        bench,
        bug("a-stale", evidence=["file:src/shop/tax.py#rate"]),
        bug("b-old", observed_at="2020-01-01", evidence=["file:src/shop/cart.py"]),
        bug("c-plain"),
        *(bug("d-twice", evidence=[f"ticket:{n}"]) for n in (1, 2)),
        strong("bug_pattern:e-strong", "REPRODUCES", SHOP),
    )
    write(root, {"src/shop/tax.py": "def rate(): ...\n"})
    items = bench.read(BUGS, scope=[SHOP], detail="full").items
    assert [item.entity_key[12] for item in items] == [*"edcba"]
    assert items[-1].stale and items[-1].breakdown["freshness"] == 0
    apply(bench, bug("f-match", description="Kettles boil over."))
    assert keys(bench, BUGS, query="kettles boil words")[0] == "bug_pattern:f-match"
    assert keys(bench, BUGS, query="kettles boil words", query_threshold=0.5) == [
        "bug_pattern:f-match"
    ]


def test_the_neighbourhood_goes_by_depth_direction_and_environment(bench):
    apply(
        bench,
        link(),
        link(CACHE, target=QUEUE, environment="prod"),
        link("service:web", target=SHOP),
    )
    view = "service_neighborhood"
    assert keys(bench, view, SHOP) == [SHOP, CACHE, "service:web", QUEUE]
    assert keys(bench, view, SHOP, depth=1, direction="out") == [SHOP, CACHE]
    assert QUEUE not in keys(bench, view, SHOP, environment="test")


def test_a_scope_follows_merges(bench):
    apply(bench, bug("a", "service:till"), bug("b"), bug("twin"))
    apply(bench, merge("service:till", SHOP), merge("bug_pattern:twin", "bug_pattern:b"))
    for scope in (SHOP, "service:till"):
        assert sorted(keys(bench, BUGS, scope)) == ["bug_pattern:a", "bug_pattern:b"]


def test_the_nearest_owner_stands_and_codeowners_has_the_last_word(bench, root):
    rules = "/src/ @acme/all\n/src/shop/tax.py @acme/finance\n/src/shop/cart.py\n"
    write(root, {**TILL, "CODEOWNERS": rules})
    apply(
        bench,
        strong("repo:shop", "OWNED_BY", "team:core"),
        link("person:lead", "MEMBER_OF", "team:core"),
    )
    for path in ("src/shop/tax.py", "src/shop/tax.py#rate"):
        assert keys(bench, OWNERS, f"path:{path}") == ["team:acme/finance"]
    assert sorted(keys(bench, OWNERS, "path:src")) == ["team:acme/all", "team:acme/finance"]
    assert keys(bench, OWNERS, "path:src/shop/cart.py") == []
    assert "team:acme/all" in bench.read(OWNERS, scope=["path:src/new.py"]).warnings[-1]
    (core,) = bench.read(OWNERS, scope=["path:tests/test_cart.py"]).items
    assert (core.entity_key, core.related_keys) == ("team:core", ["repo:shop", "person:lead"])


def test_the_timeline(bench, root):
    apply(
        bench,
        event("one", "2025-01-01", targets=[SHOP, CACHE], actor="team:ops"),
        event("bare", "2025-02-01"),
        event("three", "2025-03-01", targets=[CACHE]),
        event("planned", "2999-01-01"),
    )

    def names(**options):
        return [one.activity_key[9:] for one in bench.read("timeline", **options).events]

    assert names() == ["three", "bare", "one"]
    assert names(scope=[SHOP]) == names(scope=["team:ops"]) == names(query="one") == ["one"]
    assert names(since="2025-01-15", until="2025-02-01") == ["bare"]
    assert names(as_of="2025-02-10", time_window="2w") == ["bare"]
    assert names(scope=[SHOP], dedupe="none") == ["one"] * 3
    (first,) = envelope(root, "timeline", "recent", "--service", "shop")[1]["result"]["events"]
    assert (first["actor_key"], first["target_key"], first["target_count"]) == ("team:ops", SHOP, 2)
    lines = run(root, "timeline", "recent", "--format", "jsonl").stdout.splitlines()
    assert [json.loads(line)["fact"] for line in lines] == [
        "Shipped three.",
        "Shipped bare.",
        "Shipped one.",
    ]


@pytest.mark.parametrize(
    ("view", "options", "words"),
    [
        (BUGS, {}, "needs a scope or a query"),
        (OWNERS, {"query": "shop"}, "needs a scope."),
        ("prior_ocurrences", {}, BUGS),
        (None, {"subgraph": "decisions"}, "active_decisions"),
        (BUGS, {"subgraph": "features"}, "feature_context"),
        (BUGS, {"scope": ["service:shpo"]}, SHOP),
        (BUGS, {"scope": ["path:../x"]}, "outside"),
        ("timeline", {"time_window": "soon"}, "duration"),
    ],
)
def test_a_bad_read_is_refused(bench, view, options, words):
    apply(bench, link())
    assert words in refused(bench.read, view, **options).message


def test_an_event_with_no_facts_holds_in_every_environment(bench):
    apply(
        bench, event("a", "2025-01-01"), event("b", "2025-01-02", targets=[SHOP], environment="x")
    )
    assert [one.activity_key for one in bench.read("timeline", environment="y").events] == [
        "activity:a"
    ]
    strict = ["include_unqualified_environment:false"]
    assert not bench.read("timeline", environment="y", scope=strict).events


def test_a_missing_scope_has_its_own_code(bench):
    error = refused(bench.read, RULES, scope=["environment:prod"])
    assert error.code == "missing_required_scope" and "only narrows" in error.message


def test_a_timeline_of_the_best_matches_says_that_newer_ones_may_be_missing(bench):
    apply(bench, *(event(f"e{n}", "2025-01-01") for n in range(250)))
    assert "newer ones" in bench.read("timeline", query="shipped", sort="occurred_at").warnings[0]
    assert not bench.read("timeline", query="e7", sort="occurred_at").warnings


def test_a_path_starts_at_the_current_folder_or_else_at_the_root(bench, root):
    write(root, TILL)
    apply(bench, rule("tax", TAX))
    inside = Workbench(root / "src/shop")
    for path in ("tax.py", "../shop/tax.py", "src/shop/tax.py"):
        assert keys(inside, RULES, f"path:{path}") == ["policy:tax"]


def test_a_path_that_cannot_be_there_is_said_to_be_missing(bench, root):
    write(root, {**TILL, "CODEOWNERS": "* @acme/all\n"})
    bench.build()
    for path in ("x" * 300, "src/shop/tax.py#gone"):
        assert f"There is no {path}," in bench.read(OWNERS, scope=[f"path:{path}"]).warnings[0]
    assert refused(bench.read, RULES, scope=["path:/a\0b"]).code == "validation_error"
    assert refused(bench.impact, "a\0b").code == "not_found"


def test_an_offset_past_any_graph(bench):
    apply(bench, bug("lock"))
    assert "skips all 1" in bench.read(BUGS, query="lock", offset=10**20).empty_reason


def test_a_view_judges_its_own_answer(bench, root):
    def judged(**options):
        view = bench.read(BUGS, **options)
        (coverage,) = view.coverage
        assert view.backed and view.quality.coverage_statuses == [coverage.status]
        assert all(item.coverage_status == coverage.status for item in view.items)
        return coverage.status, view.quality.status, view.quality.confidence

    write(root, {"a.py": "x = 1\n"})
    apply(bench, bug("one", evidence=["file:a.py"]), bug("two", evidence=["file:a.py"]))
    assert judged(scope=[SHOP]) == ("complete", "ok", "high")
    assert judged(scope=[SHOP], limit=1) == ("partial", "ok", "medium")
    assert judged(query="giraffe") == ("empty", "watch", "low")
    write(root, {"a.py": "x = 2\n"})
    assert judged(scope=[SHOP]) == ("complete", "watch", "low")
    view = bench.read(BUGS, scope=[SHOP], relations="full")
    latest = max(link.observed_at for item in view.items for link in item.relations)
    assert view.freshness.model_dump() == {
        "as_of": view.as_of,
        "latest_observed_at": latest,
        "source_refs_count": 1,
        "stale_count": 2,
    }

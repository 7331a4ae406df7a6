import pytest

from ontology.records import RECORD_TYPES

from helpers import (
    BOTH_STORES,
    SHOP,
    apply,
    codes,
    end,
    envelope,
    git,
    objects,
    refused,
    retract,
    write,
)

pytestmark = BOTH_STORES

DETAILS = {"policy_kind": "style", "kind": "race", "rationale": "Simpler.", "outcome": "worked"}


@pytest.mark.parametrize("kind", RECORD_TYPES.values(), ids=RECORD_TYPES)
def test_every_type_is_one_call(bench, kind):
    details = DETAILS | {"target_ref": bench.record("fix", "Retry once.").record_id}
    details = {name: details[name] for name in kind.needs}
    done = bench.record(
        kind.name, "Refunds time out.", scope=SHOP, details=details, approved_by="lead", verify=True
    )
    shown = bench.show(done.record_id)
    assert (done.status, done.verification.ok, shown.type) == ("recorded", True, kind.anchor)
    assert [(one.predicate, one.truth) for one in shown.relations] == [(kind.predicate, kind.truth)]
    assert details.items() <= shown.properties.items()


def test_a_decision_waits_and_an_unknown_type_is_a_note(bench, root):
    args = ("record", "--summary", "Use an outbox.", "--scope", "service:shop,path:src/a,b.py")
    code, reply = envelope(root, *args, "--type", "decision", "--detail", "rationale=a=b")
    assert (code, reply["result"]["status"]) == (0, "review_required")
    assert {change["object"] for change in reply["result"]["changes"]} >= {
        SHOP,
        "code:shop:src/a,b.py",
    }
    note = bench.record("musing", "Hmm.")
    assert (
        objects(bench, note.record_id, "RELATED_TO") == {"repo:shop"} and "note" in note.warnings[0]
    )


def test_a_fix_joins_its_bug_and_keeps_what_failed(bench):
    bug = bench.record("bug_pattern", "Double charge.", details={"kind": "race"}).record_id
    bench.record(
        "fix",
        "Reuse the token.",
        details={"symptom": "Double charge.", "attempted_failed_fixes": ["Wait."]},
    )
    assert {one.predicate for one in bench.show(bug).relations} == {
        "REPRODUCES",
        "RESOLVED",
        "ATTEMPTED_FIX_FAILED",
    }


def test_what_is_missing_or_wrong_is_named(bench):
    assert "--detail rationale=" in refused(bench.record, "decision", "x").message
    assert (
        "didnt_work"
        in refused(
            bench.record, "verification", "x", details={"target_ref": "f", "outcome": "no"}
        ).message
    )
    assert (
        refused(
            bench.record, "verification", "x", details={"target_ref": "f", "outcome": "worked"}
        ).code
        == "not_found"
    )
    assert "kind:value" in refused(bench.record, "workflow", "x", scope="shop").message


def test_the_repository_keeps_the_name_that_it_first_had(bench, root):
    git(root, "remote", "add", "origin", "git@example.com:acme/Till.git")
    bench.record("workflow", "One.")
    git(root, "remote", "set-url", "origin", "https://example.com/acme/renamed")
    assert objects(bench, bench.record("workflow", "Two.").record_id, "RELATED_TO") == {"repo:till"}


def test_a_fix_resolves_every_bug_that_it_names(bench):
    bugs = {bench.record("bug_pattern", text, details={"kind": "race"}).record_id for text in "ab"}
    fix = bench.record("fix", "Lock it.", details={"bug": sorted(bugs)}).record_id
    assert objects(bench, fix, "RESOLVED") == bugs


def test_no_scope_is_dropped(bench):
    details = {"target_ref": bench.record("fix", "Lock it.").record_id, "outcome": "worked"}
    done = bench.record("verification", "Ran it.", scope=SHOP, details=details)
    assert bench.show(done.record_id).properties["scope"] == [SHOP]
    error = refused(bench.record, "workflow", "Lint first.", scope="language:go,language:rust")
    assert "go and rust" in error.message


@pytest.mark.parametrize("is_built", [True, False])
def test_a_scope_is_checked_against_the_code_as_it_is_now(bench, is_built):
    def is_unknown(place):
        return "unknown_code" in codes(bench.record("note", f"On {place}", scope=[f"path:{place}"]))

    write(bench.root, {"old.py": "def gone(): ...\n"})
    assert not is_unknown("old.py")
    if is_built:
        bench.build()
    (bench.root / "old.py").unlink()
    write(bench.root, {"new.py": "def added(): ...\n"})
    assert is_unknown("old.py")
    assert not is_unknown("new.py#added")
    assert is_unknown("new.py#missing")


@pytest.mark.parametrize("undo", [end, retract])
def test_a_note_whose_facts_are_over_is_left_out(bench, undo):
    old, live = (
        bench.record("note", text).record_id
        for text in ("Zebra crossings are slow.", "Zebra crossings were repainted in May.")
    )

    def found(**options):
        return [
            one.key for one in bench.search_entities("slow zebra crossings", **options).entities
        ]

    assert found()[0] == old
    apply(bench, undo(old, "RELATED_TO", "repo:shop"))
    assert found()[0] == live
    assert old not in found()
    assert old in found(include_retired=True)
    pack = bench.context("slow zebra crossings").model_dump_json()
    assert live in pack
    assert old not in pack

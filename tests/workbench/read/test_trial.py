"""Hypotheses about a diff, their assessment, and the verdict."""

import json

import pytest

from workbench import Workbench

from helpers import BOTH_STORES, commit, git, refused, run, write

PAY = """\
RATE = 2


def share(total, people):
    return total / max(people, 1)


def fee(total):
    return total * RATE


def tip(total):
    return total / 10
"""
BROKEN = PAY.replace("max(people, 1)", "people")
FINDING = {"support": "supported", "attribution": "caused", "value": "actionable", "novelty": "new"}


@pytest.fixture(autouse=True)
def change(root):
    write(root, {"pay.py": PAY, "mail.py": "def send():\n    return 1\n"})
    save(root)
    write(root, {"pay.py": BROKEN})


def save(root):
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Save")


def suspect(root, summary="Divides by zero.", at="pay.py:5", **options):
    finder = Workbench(root, actor="finder")
    return finder.hypothesis_add(at=at, summary=summary, **options).item.item_id


def assess(root, item_id, evidence="file:pay.py#L5", **answers):
    checker = Workbench(root, actor="checker")
    return checker.hypothesis_assess(item_id, evidence=evidence, **FINDING | answers)


def finish_all(bench, **options):
    for unit in bench.units(**options).units:
        bench.hypothesis_finish(unit.unit_id)


def rules(listed):
    return [one.rule for one in listed]


@BOTH_STORES
def test_no_findings_is_clean_only_when_all_was_read_and_assessed(bench, root):
    assert bench.trial().status == "incomplete"
    finish_all(bench)
    assert bench.trial().status == "clean"
    item = suspect(root)
    assert suspect(root) == item
    assert (bench.trial().status, rules(bench.trial().unassessed)) == (
        "incomplete",
        ["never_assessed"],
    )
    assess(root, item, support="contradicted")
    assert (bench.trial().status, bench.inbox_show(item).item.status) == ("clean", "closed")
    assess(root, item)
    (finding,) = bench.trial().findings
    assert (finding.item_id, finding.path, finding.line, finding.symbol) == (
        item,
        "pay.py",
        5,
        "share",
    )
    assert bench.inbox_show(item).item.assessment.by == "checker"
    bench.inbox_mark_rejected(item, by="ana", reason="Never called with none.")
    assert rules(bench.trial().dropped) == ["rejected"]


def test_each_rule_drops_by_name(bench, root):
    cases = {
        "not_supported": {"support": "insufficient"},
        "not_caused": {"attribution": "pre-existing"},
        "not_actionable": {"value": "unknown"},
        "not_new": {"novelty": "already_delivered"},
        "evidence_unresolved": {"evidence": ["pay.py:5", "file:pay.py#L99"]},
        "evidence_outside_diff": {"evidence": ["file:pay.py#fee", "mail.py:1", "ticket:7"]},
    }
    for rule, answers in cases.items():
        reply = assess(root, suspect(root, rule), **answers)
        assert bool(reply.warnings) == rule.startswith("evidence")
    assert {one.summary: one.rule for one in bench.trial().dropped} == {
        rule: rule for rule in cases
    }


def test_an_edit_reopens_only_what_it_touched(bench, root):
    both = BROKEN.replace("/ 10", "/ 5")
    write(root, {"pay.py": both, "mail.py": "def send():\n    return 2\n"})
    finish_all(bench)
    assess(root, kept := suspect(root))
    assess(root, reopened := suspect(root, "Too much.", "pay.py#tip"), "file:pay.py#tip")
    before = {unit.paths[0]: unit.unit_id for unit in bench.units().units}

    write(root, {"pay.py": both.replace("/ 5", "/ 4").replace("RATE = 2\n", "RATE = 2\n\n")})
    verdict = bench.trial()
    assert [(one.item_id, one.line) for one in verdict.findings] == [(kept, 6)]
    assert [(one.item_id, one.rule) for one in verdict.unassessed] == [(reopened, "code_changed")]
    assert [unit.to_read for unit in verdict.units_not_finished] == [["pay.py#tip"]]
    assert before["mail.py"] in [unit.unit_id for unit in bench.units().units]
    assert refused(bench.hypothesis_finish, before["pay.py"]).code == "not_found"


def test_a_fix_is_clean_once_it_was_read_and_assessed_again(bench, root):
    assess(root, item := suspect(root))
    write(root, {"pay.py": BROKEN.replace("/ people", "/ (people or 1)")})
    finish_all(bench)
    assert bench.trial().status == "incomplete"
    assess(root, item, support="contradicted")
    assert (bench.trial().status, rules(bench.trial().dropped)) == ("clean", ["fixed"])
    write(root, {"pay.py": BROKEN})
    assert [one.item_id for one in bench.trial().findings] == [item]


def test_evidence_that_changed_reopens_its_hypothesis(bench, root):
    assess(root, suspect(root), ["pay.py:5", "mail.py#send"])
    write(root, {"mail.py": "def send():\n    return 2\n"})
    assert rules(bench.trial().unassessed) == ["evidence_changed"]


def test_a_review_follows_its_change_into_a_branch_and_ends_with_the_merge(bench, root):
    finish_all(bench)
    git(root, "switch", "-qc", "topic")
    assess(root, item := suspect(root))
    save(root)
    for options in ({"from_ref": "main"}, {"from_ref": "main", "to_ref": "topic"}):
        verdict = bench.trial(**options)
        assert ([one.item_id for one in verdict.findings], verdict.units_not_finished) == (
            [item],
            [],
        )
    assess(root, item, value="low_value")  # with no flags, of the diff that was last shown

    git(root, "switch", "-qc", "rival", "main")
    write(root, {"pay.py": PAY.replace("max(people, 1)", "max(people, 2)")})
    assert rules(bench.trial().dropped) == ["other_branch"]
    git(root, "reset", "-q", "--hard", "topic")
    write(root, {"pay.py": BROKEN.replace("/ people", "// people")})
    assert bench.trial().unassessed == bench.trial().dropped == []


COMMENTED = BROKEN.replace("people):\n", "people):\n    # Evenly.\n")
SPLIT = "def split(total, parts):\n    size = total / parts\n    return [size] * parts\n"


@pytest.mark.parametrize("edited", [COMMENTED, BROKEN.replace("/ people", "// people")])
def test_work_that_began_on_one_branch_keeps_its_findings_on_the_next(bench, root, edited):
    assess(root, suspect(root))
    git(root, "switch", "-qc", "topic")
    write(root, {"pay.py": edited})
    save(root)
    assert rules(bench.trial(from_ref="main").unassessed) == ["code_changed"]


def test_a_finding_outlives_a_rebase_that_changes_its_code(bench, root):
    git(root, "switch", "-qc", "topic")
    assess(root, suspect(root))
    save(root)
    git(root, "switch", "-q", "main")
    write(root, {"pay.py": PAY.replace("total, people", "total, people=1")})
    save(root)
    git(root, "switch", "-qC", "topic")
    write(root, {"pay.py": BROKEN.replace("total, people", "total, people=1")})
    save(root)
    assert rules(bench.trial(from_ref="main").unassessed) == ["code_changed"]


@pytest.mark.parametrize("path", ["parts.py", "mail.py"])
@pytest.mark.parametrize("code", [SPLIT, SPLIT.replace("def split", "def divide")])
def test_a_finding_follows_new_code_to_another_file_and_name(bench, root, path, code):
    write(root, {"pay.py": PAY, "new.py": SPLIT})
    assess(root, suspect(root, at="new.py:2"), "new.py:2")
    (root / "new.py").unlink()
    write(root, {path: code})
    assert [(one.path, one.line) for one in bench.trial().unassessed] == [(path, 2)]


def test_the_hypotheses_of_another_worktree_do_not_hold_up_this_one(root, tmp_path):
    git(root, "worktree", "add", "-qb", "side", str(side := tmp_path / "side"))
    assess(root, suspect(root))
    write(side, {"pay.py": PAY.replace("max(people, 1)", "max(people, 2)")})
    verdict = Workbench(side).trial()
    assert (verdict.unassessed, rules(verdict.dropped)) == ([], ["other_branch"])


def test_a_hypothesis_stays_out_of_earlier_and_later_changes(bench, root):
    save(root)
    write(root, {"pay.py": BROKEN.replace("RATE = 2", "RATE = 3").replace("/ people", "% people")})
    suspect(root), suspect(root, "Too high.", "pay.py:1")
    assert bench.trial(from_ref="HEAD~", to_ref="HEAD").unassessed == []
    save(root)
    git(root, "mv", "pay.py", "bill.py")
    assert bench.trial().unassessed == []
    save(root)

    write(root, {"mail.py": "def send():\n    return 1\n\n\n" + SPLIT})
    suspect(root, at="mail.py#split")
    git(root, "checkout", "mail.py")
    git(root, "commit", "-qm", "Other work", "--allow-empty")
    write(root, {"mail.py": "def send():\n    return 2\n"})
    assert bench.trial().unassessed == []


def test_what_is_not_read_as_text_is_reopened_by_an_edit_too(bench, root):
    git(root, "init", "-q", "lib")
    step = "-c", "user.name=a", "-c", "user.email=a@a.test", "commit", "-qm", "A", "--allow-empty"
    for size in (21, 22):
        git(root / "lib", *step)
        with open(root / "big.bin", "wb") as file:
            file.truncate(size * 2**20)
        left = [name for unit in bench.trial().units_not_finished for name in unit.to_read]
        assert {"big.bin", "lib"} <= set(left)
        finish_all(bench)
        assert bench.trial().status == "clean"


def test_a_place_may_start_at_the_current_folder(bench, root):
    write(root, {"lib/pay.py": SPLIT})
    for at in ("pay.py:2", "file:pay.py:5", "../pay.py:4"):
        suspect(root / "lib", at, at)
    places = [(one.path, one.line) for one in bench.trial().unassessed]
    assert places == [("lib/pay.py", 2), ("pay.py", 4), ("pay.py", 5)]
    assess(root / "lib", suspect(root / "lib", at="pay.py:2"), "pay.py:2")
    assert bench.trial().findings[0].evidence == ["file:lib/pay.py#L2"]


def test_an_assessment_does_not_hold_against_another_start(bench, root):
    save(root)
    write(root, {"pay.py": BROKEN.replace("total / people", "round(total / people)")})
    assess(root, suspect(root), attribution="pre_existing")
    assert rules(bench.trial().dropped) == ["not_caused"]
    assert rules(bench.trial(from_ref="HEAD~").unassessed) == ["code_changed"]


def test_deleted_code_and_other_files_can_be_suspected(bench, root):
    settings = "".join(f"key{n} = {n}\n" for n in range(30))
    write(root, {"app.ini": settings, "logo.png": bytes(9)})
    save(root)
    (root / "mail.py").unlink()
    write(root, {"pay.py": BROKEN.partition("\n\ndef tip")[0], "logo.png": bytes(8)})
    write(root, {"app.ini": settings.replace("= 20", "= -1")})
    for at in ("mail.py:2", "pay.py#tip", "app.ini:21", "logo.png"):
        assess(root, suspect(root, at, at), f"file:{at}")
    found = [(one.path, one.line, one.is_deleted) for one in bench.trial().findings]
    assert found == [
        ("app.ini", 21, False),
        ("logo.png", 1, False),
        ("mail.py", 2, True),
        ("pay.py", 12, True),
    ]
    assert "app.ini:18-24" in refused(suspect, root, at="app.ini:3").message


def test_bad_input_is_refused_with_the_right_choices(bench, root):
    item, (unit,) = suspect(root), bench.units().units
    assert unit.unit_id in refused(bench.hypothesis_finish, "unit:1").message
    for at in ("mail.py:1", "../pay.py:5", "nothing"):
        assert "which has pay.py." in refused(suspect, root, at=at).message
    for at in ("pay.py:9", "pay.py:500", "pay.py#fee"):
        assert "pay.py#share (lines 4-5)" in refused(suspect, root, at=at).message
    assert "caused, pre_existing, unknown" in refused(assess, root, item, attribution="me").message
    author = Workbench(root, actor="Finder")
    assert refused(author.hypothesis_assess, item, **FINDING).code == "self_assessment"
    assert refused(bench.show, item).next_action == f"graph inbox show {item}"
    plain = bench.inbox_add("A remark.").item.item_id
    assert "no hypothesis" in refused(assess, root, plain).message
    assert refused(bench.hypothesis_record, item).code == "not_a_finding"
    assert rules(bench.trial().unassessed) == ["never_assessed"]


@BOTH_STORES
def test_a_finding_becomes_a_bug_pattern_that_warns_the_next_change(bench, root):
    assess(root, item := suspect(root, details="A group may be empty."))
    commit(bench, bench.hypothesis_record(item))
    assert (bench.inbox_show(item).item.status, bench.trial().status) == ("applied", "findings")
    write(root, {"pay.py": PAY.replace("max(people, 1)", "(people or 1)")})
    assert [one.summary for one in bench.units().units[0].knowledge] == ["Divides by zero."]
    assert bench.quality("stale-facts").findings == []


def test_a_redaction_reaches_an_assessment(bench, root):
    assess(root, item := suspect(root), reason="The door code plumtree4471 opens it.")
    commit(bench, bench.redact("plumtree4471", reason="A door code."))
    assert bench.trial().findings[0].assessor_reason == "The door code [redacted] opens it."
    assert "plumtree" not in bench.inbox_show(item).model_dump_json()


def test_the_reports_keep_text_as_text_and_the_gate_still_prints_them(bench, root):
    assess(root, suspect(root, "[See](http://x.test) {0} @ana\n# <b>"))
    markdown = run(root, "trial", "--markdown").stdout.decode()
    assert "`pay.py:5` `[See](http://x.test)` {0} `@ana` `#` \\<b\\>" in markdown
    assert "### Units not finished" in markdown

    gated = run(root, "trial", "--sarif", "--gate")
    (report,) = json.loads(gated.stdout)["runs"]
    (result,) = report["results"]
    assert gated.returncode == 1 and not report["invocations"][0]["executionSuccessful"]
    assert result["message"]["text"].startswith("\\[See\\](http://x.test) {{0}}")
    assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 5}
    assert "1 finding, with 0 of 1 unit read" in run(root, "trial").stdout.decode()


def test_a_change_that_is_only_staged_is_named(bench, root):
    git(root, "add", "pay.py")
    write(root, {"pay.py": PAY})
    assert any("Staged" in warning for warning in bench.trial().warnings)


def test_the_gate_passes_only_what_is_clean_and_not_a_forgotten_start(bench, root):
    assert refused(bench.trial, gate=True).detail.status == "incomplete"
    finish_all(bench)
    assert bench.trial(gate=True).status == "clean"
    save(root)
    assert "--from" in refused(bench.trial, gate=True).message
    assert "--from" in refused(bench.trial, gate=True, budget=50).message
    assert bench.trial(from_ref="HEAD~", gate=True).units_total == 1

"""What stale-facts and reads say of cited code that changed, moved or is elsewhere."""

import shutil

import pytest

from workbench import Workbench

from helpers import SHOP, apply, git, link, refused, run, write

CHARGE = (
    "def charge(card):\n    token = vault.open(card)\n    return gateway.send(token, retries=3)\n"
)
REFUND = "def refund(card):\n    entry = ledger.find(card)\n    return ledger.undo(entry)\n"
EDITED = CHARGE.replace("=3", "=0")


def save(root, files=None):
    write(root, files or {})
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Change", "--allow-empty")
    return git(root, "rev-parse", "HEAD")


@pytest.fixture
def cite(bench, root):
    save(root, {"pay.py": f"{CHARGE}\n\n{REFUND}"})
    return lambda ref="file:pay.py#charge", **fields: apply(bench, link(evidence=ref, **fields))


def findings(bench, **options):
    return bench.quality("stale-facts", **options).findings


def relation(bench):
    (found,) = bench.neighborhood(SHOP, detail="full").relations
    return found


def edits(finding):
    return [line for line in finding.diff.split("\n")[2:] if line[0] in "+-"]


def test_a_finding_has_the_diff_and_the_first_commit_that_changed_the_text(bench, root, cite):
    cite()
    write(root, {"pay.py": f"{EDITED}\n\n{REFUND}"})
    (finding,) = findings(bench)
    assert finding.commit is None
    assert edits(finding) == [f"-{CHARGE.splitlines()[2]}", f"+{EDITED.splitlines()[2]}"]
    first = save(root)
    save(root, {"pay.py": EDITED.replace("vault", "safe")})
    assert findings(bench)[0].commit == first
    printed = run(root, "quality", "stale-facts").stdout.decode()
    assert first[:12] in printed and "+    token = safe.open(card)" in printed


@pytest.mark.usefixtures("each_store")
@pytest.mark.parametrize(
    ("ref", "now"),
    [("file:pay.py#charge", "file:cards.py#collect"), ("pay.py:2-3", "file:cards.py#L4-L5")],
)
def test_moved_code_is_not_stale_and_is_named_where_it_is(bench, root, cite, ref, now):
    cite(ref)
    assert relation(bench).source_refs == [ref]
    save(root, {"pay.py": REFUND, "cards.py": "import vault\n\n" + CHARGE})
    save(root, {"cards.py": "import vault\n\n" + CHARGE.replace("charge", "collect")})
    found = relation(bench)
    (item,) = found.claims[0].evidence
    assert (findings(bench), found.stale, found.source_refs) == ([], False, [now])
    assert (item["source_ref"], item["status"], item["now_at"]) == (ref, "moved", now)


def test_code_that_moved_and_changed_is_stale_at_its_new_place(bench, root, cite):
    cite()
    git(root, "mv", "pay.py", "cards.py")
    save(root)
    commit = save(root, {"cards.py": f"{EDITED}\n\n{REFUND}"})
    (finding,) = findings(bench)
    assert "is now in cards.py#charge" in finding.summary and finding.commit == commit


def test_code_that_is_gone_gets_no_repair(bench, root, cite):
    cite("file:pay.py#L1-L3")
    save(root, {"pay.py": REFUND})
    (finding,) = findings(bench)
    assert finding.payload is None and "--at REF" in finding.suggested_action
    assert edits(finding) == [f"-{line}" for line in CHARGE.splitlines()]


def test_equal_candidates_are_ambiguous(bench, root, cite):
    cite()
    save(root, {"pay.py": REFUND, "a.py": CHARGE, "b.py": CHARGE})
    (finding,) = findings(bench)
    assert "ambiguous: it may be a.py#charge or b.py#charge" in finding.summary


def test_reworded_comments_are_info_and_not_stale(bench, root, cite):
    write(root, {"pay.py": CHARGE.replace(":\n", ":\n    # Once only.\n")})
    cite()
    write(root, {"pay.py": CHARGE.replace(":\n", ":\n    # Thrice.\n")})
    (finding,) = findings(bench)
    assert (finding.severity, relation(bench).stale) == ("info", False)
    assert edits(finding) == ["-    # Once only.", "+    # Thrice."]


def test_code_that_moved_before_its_first_commit_is_followed_but_not_to_an_old_copy(bench, root):
    save(root, {"old/a.py": REFUND})
    write(root, {"new/a.py": REFUND, "new/b.py": CHARGE})
    apply(bench, link(evidence="new/a.py::refund"), link(evidence="new/b.py::charge"))
    (root / "new/a.py").unlink()
    (root / "new/b.py").rename(root / "b.py")
    assert [one.source_refs for one in findings(bench)] == [["new/a.py::refund"]]


def test_a_rename_on_a_branch_that_was_squashed_is_followed(bench, root, cite):
    git(root, "checkout", "-qb", "work")
    save(root, {"mail.py": CHARGE.replace("gateway", "post")})
    cite("mail.py::charge")
    save(root, {"mail.py": CHARGE.replace("gateway", "post").replace("charge", "send")})
    git(root, "checkout", "-q", "main")
    git(root, "merge", "-q", "--squash", "work")
    save(root)
    git(root, "branch", "-qD", "work")
    assert relation(bench).source_refs == ["file:mail.py#send"]


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_file_that_a_branch_adds_and_moves_is_followed_through_its_squash(
    bench, root, is_committed
):
    save(root, {"other.py": REFUND})
    git(root, "checkout", "-qb", "work")
    (save if is_committed else write)(root, {"pay.py": CHARGE})
    code = "code:shop:pay.py#charge"
    apply(bench, link("policy:retries", "POLICY_APPLIES_TO", code, evidence="pay.py::charge"))
    save(root)
    git(root, "mv", "pay.py", "cards.py")
    save(root)
    git(root, "checkout", "-q", "main")
    assert [one for one in findings(bench) if one.severity != "info"] == []
    git(root, "merge", "-q", "--squash", "work")
    save(root)
    git(root, "branch", "-qD", "work")
    assert findings(bench) == []
    assert [one.key for one in bench.impact("cards.py#charge").knowledge] == ["policy:retries"]
    save(root, {"cards.py": EDITED})
    assert [one.severity for one in findings(bench)] == ["warning"]


def test_a_kept_branch_does_not_excuse_a_squash_that_moves_and_edits(bench, root):
    save(root, {"other.py": REFUND})
    git(root, "checkout", "-qb", "work")
    save(root, {"pay.py": CHARGE})
    apply(bench, link(evidence="pay.py::charge"))
    git(root, "checkout", "-q", "main")
    save(root, {"cards.py": EDITED})
    assert "is now in cards.py#charge" in findings(bench)[0].summary


def test_code_that_a_branch_moved_and_edited_is_elsewhere(bench, root, cite):
    git(root, "checkout", "-qb", "work")
    git(root, "mv", "pay.py", "cards.py")
    save(root, {"cards.py": f"{EDITED}\n\n{REFUND}"})
    cite("cards.py::charge")
    git(root, "checkout", "-q", "main")
    assert findings(bench) == [] and "work" in relation(bench).elsewhere


def test_pointing_a_claim_at_one_of_equal_candidates_takes_the_knowledge_there(bench, root, cite):
    code = "code:shop:pay.py#charge"
    apply(bench, link("policy:retries", "POLICY_APPLIES_TO", code, evidence="pay.py::charge"))
    save(root, {"pay.py": REFUND, "a.py": CHARGE, "b.py": CHARGE})
    bench.confirm(findings(bench)[0].claim_keys[0], at="b.py::charge", by="reviewer")
    known = [bench.impact(f"{path}#charge").knowledge for path in ("a.py", "b.py")]
    assert (findings(bench), list(map(len, known))) == ([], [0, 1])


def test_reads_say_which_branch_holds_the_code(bench, root, cite):
    git(root, "checkout", "-qb", "work")
    save(root, {"pay.py": EDITED})
    cite()
    git(root, "checkout", "-q", "main")
    found = relation(bench)
    assert (findings(bench), found.stale) == ([], False)
    assert found.elsewhere == "file:pay.py#charge holds on the branch work"
    save(root, {"pay.py": CHARGE.replace("=3", "=5")})
    assert len(findings(bench)) == 1


def test_since_reports_only_what_the_branch_made_stale(bench, root, cite):
    cite()
    cite("file:pay.py#refund")
    cite("ticket:1", target="service:old", observed_at="2020-01-01")
    save(root, {"pay.py": f"{EDITED}\n\n{REFUND}"})
    git(root, "mv", "pay.py", "cards.py")
    save(root)
    git(root, "checkout", "-qb", "work")
    assert findings(bench, since="main") == []
    save(root, {"cards.py": EDITED.replace("vault", "safe")})
    assert [one.source_refs for one in findings(bench, since="main")] == [["file:pay.py#refund"]]
    assert "nowhere" in refused(findings, bench, since="nowhere").message
    assert "stale-facts" in refused(bench.quality, since="main").message


def test_a_shallow_clone_shows_the_old_text_and_says_why_it_has_no_commit(
    bench, root, cite, tmp_path
):
    cite()
    bench.export_memory(tmp_path / "memory.ndjson")
    save(root, {"pay.py": EDITED})
    git(tmp_path, "clone", "-q", "--depth=1", root.as_uri(), "shallow")
    clone = Workbench(tmp_path / "shallow")
    clone.import_memory(tmp_path / "memory.ndjson")
    (finding,) = findings(clone)
    assert (len(edits(finding)), finding.commit) == (2, None) and "shallow" in finding.summary


def test_without_git_a_missing_file_is_stale_and_says_why(root):
    shutil.rmtree(root / ".git")
    write(root, {"pay.py": CHARGE})
    apply(bench := Workbench(root), link(evidence="pay.py"))
    (root / "pay.py").rename(root / "cards.py")
    assert "no git checkout" in findings(bench)[0].summary


def test_text_that_git_ignores_is_watched_but_not_stored(bench, root, tmp_path):
    write(root, {".gitignore": "local.ini\n", "local.ini": "door = sesame\n"})
    apply(bench, link(evidence="local.ini:1"))
    bench.export_memory(tmp_path / "memory.ndjson")
    assert "sesame" not in (tmp_path / "memory.ndjson").read_text()
    write(root, {"local.ini": "door = shut\n"})
    assert len(findings(bench)) == 1


def test_units_blames_a_change_to_code_that_had_moved_and_not_the_move(bench, root, cite):
    cite()
    git(root, "mv", "pay.py", "cards.py")
    assert bench.units().stale_claims_total == 0
    save(root)
    write(root, {"cards.py": f"{EDITED}\n\n{REFUND}"})
    assert bench.units().stale_claims_total == 1

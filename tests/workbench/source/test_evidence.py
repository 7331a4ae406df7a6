"""Evidence that is watched."""

import pytest

from helpers import BOTH_STORES, SHOP, apply, codes, link, write

pytestmark = BOTH_STORES

CODE = "import gateway\n\ndef charge(card):\n    return gateway.send(card)\n"


def is_stale(bench):
    found = bench.quality("stale-facts").total
    assert [one.stale for one in bench.neighborhood(SHOP).relations] == [bool(found)]
    return bool(found)


@pytest.mark.parametrize(
    ("ref", "later", "stale"),
    [
        ("#L3-L4", "# Pay.\n\n" + CODE + "\nX = 1\n", False),
        ("#L3-L4", CODE.replace("\n", "\r\n").encode("utf-8-sig"), False),
        ("", CODE.rstrip().encode("utf-16"), False),
        ("#L3", CODE.replace("send", "put"), False),
        ("#L3-L4", CODE.replace("send", "put"), True),
        ("#L3-L4", CODE.replace(":\n", ":\n    log()\n"), True),
        ("#L4", "", True),
        ("", CODE + "X = 1\n", True),
        ("#L1", None, True),
    ],
)
def test_edited_text_is_stale_and_moved_text_is_not(bench, root, ref, later, stale):
    write(root, {"pay.py": CODE})
    apply(bench, link(evidence=f"file:pay.py{ref}", observed_at="2020-01-01"))
    write(root, {"pay.py": later}) if later is not None else (root / "pay.py").unlink()
    assert is_stale(bench) == stale
    for finding in bench.quality("stale-facts").findings:
        assert "pay.py" in finding.summary
        if finding.payload:
            apply(bench, *finding.payload["operations"])
        else:
            assert not later  # the code is gone
            bench.withdraw(finding.claim_keys[0], reason="It is gone.", by="reviewer")
    assert bench.quality("stale-facts").total == 0


def test_another_copy_of_the_text_does_not_vouch_for_the_cited_one(bench, root):
    write(root, {"a.py": "x = 1\nretry()\nretry()\n"})
    apply(bench, link(evidence="file:a.py#L3"))
    write(root, {"a.py": "x = 1\nretry()\ngive_up()\n"})
    assert is_stale(bench)


def test_stating_a_claim_again_pins_anew_only_the_evidence_that_it_names(bench, root):
    write(root, {"pay.py": CODE})
    apply(bench, link(evidence=["ticket:1", "file:pay.py"]))
    write(root, {"pay.py": "X = 1\n"})
    assert is_stale(bench)
    assert apply(bench, link(evidence="ticket:1")).risk == "low"
    assert is_stale(bench)
    apply(bench, link(evidence=["ticket:1", "file:pay.py"]))
    assert not is_stale(bench)


def test_a_file_has_one_spelling(bench, root):
    write(root, {"lib/größe.py": CODE})
    spellings = (
        "lib/größe.py",
        ".\\lib\\größe.py",
        f"{root}/lib/gro\u0308ße.py",
        f"//{root}/lib/größe.py",
    )
    plans = [bench.propose(link(evidence=f"file:{path}#L1")) for path in spellings]
    assert len({plan.claim_keys[0] for plan in plans}) == 1 and not any(map(codes, plans))


@pytest.mark.parametrize(
    "ref", ["gone.py", "pay.py#L9", "pay.py#L0", ".", "../outside.txt", "link.txt"]
)
def test_a_ref_to_nothing_in_the_workspace_warns_and_is_never_read(bench, root, ref):
    write(root, {"pay.py": CODE, "../outside.txt": "private"})
    (root / "link.txt").symlink_to(root.parent / "outside.txt")
    plan = bench.propose(link(evidence=f"file:{ref}"))
    assert (codes(plan), bench.plan(plan.plan_id).cited) == (["evidence_not_found"], [])


def test_age_counts_only_without_a_pin_and_never_for_events(bench):
    old = {"observed_at": "2020-01-01"}
    apply(
        bench, link(**old), {"op": "append_event", "verb": "ran", "targets": "service:other", **old}
    )
    (finding,) = bench.quality("stale-facts").findings
    assert (finding.classification, is_stale(bench)) == ("age", True)
    apply(bench, *finding.payload["operations"])
    assert not is_stale(bench)

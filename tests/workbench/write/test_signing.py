"""Approvals signed with real SSH keys."""

import json
import os
import shutil
import subprocess

import pytest

from plans.entry import mutation_id, plan_digest
from plans.model import to_json
from workbench import Workbench, session

from helpers import (
    BOTH_STORES,
    CACHE,
    QUEUE,
    apply,
    commit,
    envelope,
    git,
    link,
    objects,
    refused,
    retract,
    write,
)

pytestmark = [
    BOTH_STORES,
    pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen"),
]
CONFIG = {".graph/config.toml": '[review]\nsigners = "signers"\n'}


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name in ("lead", "stranger"):
        keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name]
        subprocess.run(keygen, check=True)
    return folder


def require_signing(root, keys, options="", encoding="utf-8"):
    listed = f"lead {options} {(keys / 'lead.pub').read_text()}"
    write(root, {**CONFIG, "signers": listed.replace("\n", "\r\n").encode(encoding)})
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Sign approvals")


@pytest.fixture
def plan(bench, root, keys):
    require_signing(root, keys)
    bench.mutate([link(), link(target=QUEUE)])
    return bench.propose(retract())


def taken_in(giver, taker):
    path = giver.root.parent / f"{giver.pot}.ndjson"
    return taker.import_memory(giver.export_memory(path).path)


def test_only_the_listed_key_approves(bench, root, keys, plan):
    assert "only a name" in refused(commit, bench, plan).message
    for by, key, code, cause in (
        ("lead", None, "missing_key", "user.signingkey"),
        ("lead", keys / "lost", "missing_key", "lost"),
        ("lead", root / "signers", "signing_failed", "ssh-keygen"),
        ("lead", keys / "stranger", "unknown_signer", "no key that is valid for lead"),
        ("stranger", keys / "stranger", "unknown_signer", "stranger is not listed"),
        ("stranger", keys / "lead", "unknown_signer", "stranger is not listed"),
    ):
        error = refused(bench.approve, plan.plan_id, by=by, key=key)
        assert (error.code, cause in error.message) == (code, True), error
    assert bench.plan(plan.plan_id).status == "review_required"
    git(root, "config", "user.signingkey", str(keys / "lead.pub"))
    assert "SSH SIGNATURE" in bench.approve(plan.plan_id, by="lead").approval.signature
    assert bench.commit(plan.plan_id, verify=True).verification.ok
    assert (bench.check().unsigned, taken_in(bench, Workbench(root, pot="copy")).imported) == (0, 2)


def test_a_missing_ssh_keygen_is_named(root, keys, plan, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    flags = "--by", "lead", "--key", keys / "lead"
    without = os.environ | {"PATH": str(tmp_path / "bin")}
    code, reply = envelope(root, "approve", plan.plan_id, *flags, env=without)
    assert (code, reply["error"]["code"]) == (1, "ssh_keygen_missing")


def test_without_git_a_name_approves_nothing(root, plan):
    write(root, {".graph/config.toml": ""})
    without = os.environ | {"PATH": ""}
    code, reply = envelope(root, "commit", plan.plan_id, "--approved-by", "lead", env=without)
    assert (code, reply["error"]["code"]) == (1, "git_failed")


def test_edits_that_are_not_committed_change_nothing(bench, root, keys, plan):
    write(
        root, {".graph/config.toml": "", "signers": f"lead {(keys / 'stranger.pub').read_text()}"}
    )
    assert refused(commit, bench, plan).code == "review_required"
    error = refused(bench.approve, plan.plan_id, by="lead", key=keys / "stranger")
    assert error.code == "unknown_signer"


def test_a_signers_file_must_be_committed(bench, root, keys):
    write(root, {**CONFIG, "signers": f"lead {(keys / 'lead.pub').read_text()}"})
    bench.mutate(link())
    error = refused(bench.withdraw, CACHE, reason="No.", by="lead", signing_key=keys / "lead")
    assert (error.code, "Commit it" in error.message) == ("bad_config", True)


def test_a_plan_approved_by_name_before_signing_began_is_approved_again(bench, root, keys):
    bench.mutate(link())
    plan = bench.approve(bench.propose(retract()).plan_id, by="lead")
    require_signing(root, keys, encoding="utf-16")
    assert "is not signed" in refused(bench.commit, plan.plan_id).message
    bench.approve(plan.plan_id, by="lead", key=keys / "lead")
    assert bench.commit(plan.plan_id).outcome == "applied"


def test_a_retired_key_signs_no_more_but_its_old_approvals_stand(bench, root, keys, monkeypatch):
    require_signing(root, keys, 'valid-before="20250601"')
    with monkeypatch.context() as earlier:
        earlier.setattr(session, "clock", lambda: "2025-05-01T00:00:00.000000Z")
        bench.mutate([link(), link(target=QUEUE)])
        bench.withdraw(CACHE, reason="No.", by="lead", signing_key=keys / "lead")
    if not bench.store.startswith("postgresql"):  # there the server's clock dates it
        assert taken_in(bench, Workbench(root, pot="copy")).status == "imported"
    error = refused(bench.withdraw, QUEUE, reason="No.", by="lead", signing_key=keys / "lead")
    assert (error.code, "expired" in error.message) == ("unknown_signer", True)


def test_a_signature_cannot_be_moved_to_other_changes(bench, root, keys, plan, tmp_path):
    bench.approve(plan.plan_id, by="lead", key=keys / "lead")
    bench.commit(plan.plan_id)
    bench.export_memory(path := tmp_path / "memory.ndjson")
    first, second = path.read_text().splitlines()
    body = json.loads(second)["entry"]
    body["batch"]["invalidations"][0]["reason"] = "Something else."
    for holders in ([body], [body, body["approval"]]):
        for holder in holders:
            holder["digest"] = plan_digest(body)
        line = to_json({"id": mutation_id(body, ""), "entry": body})
        path.write_text(f"{first}\n{line}\n")
        copy = Workbench(root, pot="copy")
        assert (copy.import_memory(path).total, objects(copy)) == (1, {CACHE, QUEUE})


def test_older_approvals_stay_and_are_countersigned_once(bench, root, keys):
    bench.mutate([link(), link(target=QUEUE)])
    first, second = apply(bench, retract()), apply(bench, retract(target=QUEUE))
    require_signing(root, keys)
    checked, copy = bench.check(), Workbench(root, pot="copy")
    assert (checked.ok, checked.unsigned, objects(bench)) == (True, 2, set())
    assert "is not signed" in taken_in(bench, copy).held[0].reason
    assert [one.mutation_id for one in bench.countersign().unsigned] == [
        first.mutation_id,
        second.mutation_id,
    ]
    error = refused(bench.countersign, all=True, by="lead", key=keys / "stranger")
    assert error.code == "unknown_signer"
    assert bench.countersign([first.mutation_id[:8]], by="lead", key=keys / "lead").total == 1
    # The countersignature counts at once, though its own commit waits for the unsigned one.
    assert (taken_in(bench, copy).total, objects(copy)) == (2, {QUEUE})
    assert envelope(root, "countersign", "--all", "--by", "lead", "--key", keys / "lead")[0] == 0
    assert (taken_in(bench, copy).status, objects(copy)) == ("imported", set())
    assert (bench.check().unsigned, copy.check().unsigned) == (0, 0)


def test_a_made_up_countersignature_counts_for_nothing(bench, root, keys):
    bench.mutate(link())
    done = apply(bench, retract())
    require_signing(root, keys)
    fields = {"by": "lead", "at": done.applied_at, "commits": [done.mutation_id], "signature": "x"}
    bench.mutate(
        {"op": "upsert_entity", "subject": "activity:countersignature:0", "properties": fields}
    )
    assert bench.check().unsigned == 1

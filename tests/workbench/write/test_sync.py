"""Sync over the branch graph-memory, with real git and a bare remote on a local path."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from clones import rows

from workbench import Workbench
from workbench.source import memory_branch
from workbench.store import sync_state

from helpers import (
    BOTH_STORES,
    CACHE,
    GRAPH,
    NEEDS,
    QUEUE,
    SHOP,
    apply,
    commit,
    dump,
    envelope,
    git,
    link,
    objects,
    refused,
    retract,
    run,
    upsert,
    write,
)

BRANCH = "graph-memory"


class Team:
    """A bare remote and its clones. Each clone has a store of its own."""

    def __init__(self, root, monkeypatch):
        write(root, {"pay.py": "x = 1\n"})
        git(root, "add", ".")
        git(root, "commit", "-qm", "Start")
        self.folder, self.remote = root.parent, root.parent / "shop.git"
        self._monkeypatch = monkeypatch
        git(root, "clone", "-q", "--bare", ".", self.remote)

    def clone(self, name, *options, on_server=False):
        git(self.folder, "clone", "-q", *options, self.remote.as_uri(), name)
        with self._monkeypatch.context() as patcher:
            if not on_server:
                patcher.delenv("GRAPH_DATABASE_URL", raising=False)
            return Workbench(self.folder / name, actor=name)

    def tip(self):
        return git(self.remote, "rev-parse", BRANCH)

    def files(self):
        return git(self.remote, "ls-tree", "-r", "--name-only", BRANCH, "pots").split()

    @contextmanager
    def editing(self):
        """Yield a checkout of the branch, and push what was done to it."""
        work = self.folder / "editor"
        git(self.folder, "clone", "-q", "-b", BRANCH, self.remote, work)
        yield work
        git(work, "add", "-A")
        git(work, "commit", "-qm", "Edit")
        git(work, "push", "-q")
        shutil.rmtree(work)

    def hook(self, name, script):
        write(self.remote, {f"hooks/{name}": f"#!/bin/sh\n{script}\n"})
        (self.remote / "hooks" / name).chmod(0o755)


@pytest.fixture
def team(root, monkeypatch):
    return Team(root, monkeypatch)


@pytest.fixture
def ana(team):
    """A clone that has pushed one commit."""
    bench = team.clone("ana")
    apply(bench, link())
    bench.sync()
    return bench


def file_of(work, commit_id):
    return next(work.rglob(f"{commit_id}.json"))


def moved(result):
    return result.sent, result.received


def gate(bench):
    return bench.quality("stale-facts", fail_on="warning")


def says(result, words):
    return any(words in warning for warning in result.warnings)


@BOTH_STORES
def test_commits_go_both_ways_and_the_checkout_is_left_alone(team, ana):
    ben = team.clone("ben", "--single-branch", on_server=True)
    write(ben.root, {"staged.py": "", "pay.py": "x = 2\n"})
    git(ben.root, "add", "staged.py")
    apply(ben, link(target=QUEUE))
    watched = [ben.root / name for name in (".git/HEAD", ".git/index", "pay.py")]
    before = [path.read_bytes() for path in watched], git(ben.root, "for-each-ref", "refs/heads")
    assert moved(ben.sync()) == (1, 1)
    after = [path.read_bytes() for path in watched], git(ben.root, "for-each-ref", "refs/heads")
    assert after == before and not git(ben.root, "for-each-ref", "refs/graph")
    assert moved(ana.sync()) == (0, 1)
    assert objects(ana) == objects(ben) == {CACHE, QUEUE}
    tip = team.tip()
    assert [ana.sync().status, ben.sync().status, team.tip()] == ["no_op", "no_op", tip]
    assert len(git(team.remote, "rev-list", "--max-parents=0", "main", BRANCH).split()) == 2
    git(team.remote, "fsck", "--strict")


@BOTH_STORES
def test_a_clone_and_a_fetch_bring_the_memory(team, ana):
    ben = team.clone("ben", on_server=True)  # its ref is packed, and it has no store
    assert objects(ben) == {CACHE}
    apply(ana, link(target=QUEUE))
    ana.sync()
    assert objects(ben) == {CACHE}
    git(ben.root, "fetch", "-q")
    assert objects(ben) == {CACHE, QUEUE}
    assert ben.status().unpushed == 0 and ben.check().ok


def test_with_nothing_new_a_read_runs_no_git(team, ana, monkeypatch):
    ben = team.clone("ben")
    ben.status()
    monkeypatch.setattr(subprocess, "run", lambda *args, **_: pytest.fail(f"ran {args}"))
    assert ana.history().warnings == ben.history().warnings == []


def test_sync_says_what_came_in_and_from_whom(team, ana):
    ben = team.clone("ben", "--single-branch")
    apply(ana, retract(), upsert(QUEUE, summary="Holds \x1b[2J orders."))
    ana.sync()
    newest, oldest = ben.sync().incoming
    assert (newest.proposer, newest.approved_by, oldest.approved_by) == ("ana", "reviewer", None)
    assert newest.facts[0] == f"- {SHOP} {NEEDS} {CACHE} (retracted): Wrong."
    assert oldest.facts[0].startswith(f"+ {SHOP} {NEEDS} {CACHE}: Some words")
    printed = run(team.clone("cy", "--single-branch").root, "sync", "--limit", 1).stdout.decode()
    assert "Sent 0 commits and received 2" in printed and "Showing 1 of 2" in printed
    assert f'+ {QUEUE}: summary "Holds' in printed and "\x1b" not in printed


def test_a_clash_is_reported_and_holds_nothing_back(team, ana):
    ben = team.clone("ben")
    apply(ana, upsert(summary="Sells things."))
    apply(ben, upsert(summary="The storefront."))
    ana.sync()
    done = ben.sync()
    assert (done.status, done.clash_count, moved(done)) == ("needs_review", 1, (1, 1))
    assert ana.sync().clashes[0].finding_id == done.clashes[0].finding_id


def test_a_plan_that_two_copies_of_a_clone_committed_holds_nothing_back(team, ana):
    plan = ana.propose([link(target=QUEUE), upsert(summary="Sells pots.")])
    shutil.copytree(ana.root, team.folder / "copy")
    copy = Workbench(team.folder / "copy", actor="ana")
    for bench in (ana, copy):
        bench.commit(plan.plan_id)
    apply(copy, link(target="service:mail"))
    assert [bench.sync().set_aside for bench in (ana, copy, ana)] == [[], [], []]
    assert rows(ana) == rows(copy) and objects(ana) == {CACHE, QUEUE, "service:mail"}
    commit(copy, copy.redact("Sells pots", reason="It is private."))
    for bench in (copy, ana):
        bench.sync()
        assert bench.repair().ok and "Sells pots" not in str(dump(bench))
        assert len(bench.plans(status="committed").plans) == 5


def test_status_counts_what_is_not_pushed(team, bench):
    assert bench.status().unpushed is None  # it has no remote
    ana, ben = team.clone("ana"), team.clone("ben")
    apply(ana, link())
    apply(ben, link(target=QUEUE))
    assert b"1 commit not yet pushed" in run(ana.root, "status").stdout
    assert says(ana.sync(), "Whoever can read the repository")
    git(ben.root, "fetch", "-q")
    assert (ana.status().unpushed, ben.status().unpushed) == (0, 1)
    apply(ana, upsert(QUEUE))
    assert not says(ana.sync(), "Whoever can read")


def test_imported_commits_are_sent_only_if_the_branch_lacks_them(team, ana, tmp_path):
    ben = team.clone("ben", "--single-branch")
    apply(ana, link(target=QUEUE))
    ana.export_memory(tmp_path / "all.ndjson")
    ben.import_memory(tmp_path / "all.ndjson")
    assert moved(ben.sync()) == (1, 0)
    assert moved(ana.sync()) == (0, 0)


def test_those_who_sync_at_once_all_succeed(team):
    clones = [team.clone(name) for name in ("ana", "ben", "cy")]
    for number, clone in enumerate(clones):
        apply(clone, link(target=f"service:s{number}"))
    team.hook("pre-receive", "sleep 0.5")  # so that the pushes overlap
    running = [
        subprocess.Popen([*GRAPH, "sync"], cwd=clone.root, stdout=subprocess.DEVNULL)
        for clone in (*clones, clones[0])
    ]
    assert [process.wait() for process in running] == [0] * 4
    for clone in clones:
        assert clone.sync().sent == 0 and len(objects(clone)) == 3


@pytest.mark.parametrize(
    "options",
    ["--depth=1", "--depth=1 --no-single-branch", "--filter=blob:none", "--filter=tree:0"],
)
def test_a_clone_that_lacks_things_can_sync(team, ana, options):
    git(team.remote, "config", "uploadpack.allowFilter", "true")
    apply(ana, link(target=QUEUE))
    ana.sync()
    ci = team.clone("ci", *options.split())
    if "no-single" not in options:
        assert "graph sync" in refused(gate, ci).message
    apply(ci, link(target="service:mail"))
    assert ci.sync().sent == 1
    assert len(objects(ci)) == 3 and gate(ci).warnings == []
    assert ana.sync().received == 1


def test_check_says_what_it_left_out_and_repair_takes_it_in(team, ana):
    ben = team.clone("ben")
    assert "not taken in yet" in ben.check().warnings[0]
    repaired = ben.repair()
    assert (repaired.ok, repaired.mutations, repaired.warnings) == (True, 1, [])


def test_a_partial_clone_that_lacks_the_branchs_files_can_be_repaired(team, ana):
    git(team.remote, "config", "uploadpack.allowFilter", "true")
    ben = team.clone("ben", "--filter=blob:none")
    apply(ben, link(target=QUEUE))
    with open(ben.store, "r+b") as file:
        file.write(b"\xff" * 4096)
    assert ben.repair().salvage.commits == 1
    assert ben.sync().received == 1 and objects(ben) == {CACHE, QUEUE}


def test_a_gate_over_no_memory_says_so(team):
    assert says(gate(team.clone("whole")), "The memory is empty")
    ci = team.clone("ci", "--single-branch")
    assert says(ci.status(), "has not fetched") and refused(gate, ci).code == "quality_gate"
    assert ci.sync().status == "no_op"
    assert says(gate(ci), "The memory is empty")
    assert not git(team.remote, "branch", "--list", BRANCH)


def test_offline_it_says_so_and_loses_nothing(team, ana):
    apply(ana, link(target=QUEUE))
    away = team.remote.rename(team.folder / "away")
    code, reply = envelope(ana.root, "sync")
    error = reply["error"]
    assert (code, error["code"], error["retryable"]) == (1, "remote_unavailable", True)
    assert "a later sync sends 1 commit" in error["message"]
    away.rename(team.remote)
    assert ana.sync().sent == 1


def test_a_refused_push_keeps_what_came_in(team, ana):
    ben = team.clone("ben", "--single-branch")
    apply(ben, link(target=QUEUE))
    team.hook("pre-receive", "echo Ask the owner. >&2; exit 1")
    error = refused(ben.sync)
    assert error.code == "push_refused" and "Ask the owner" in error.message
    assert moved(error.detail) == (0, 1) and ben.status().unpushed == 1


@pytest.mark.parametrize("loss", ["deleted", "rewound", "rewound and pruned", "file removed"])
def test_what_the_branch_lost_is_put_back(team, ana, loss):
    first = team.tip()
    second = apply(ana, link(target=QUEUE)).mutation_id
    ana.sync()
    ben = team.clone("ben")  # it has only fetched
    if loss == "file removed":
        with team.editing() as work:
            file_of(work, second).unlink()
    elif loss == "deleted":
        git(team.remote, "branch", "-D", BRANCH)
    else:
        git(team.remote, "branch", "-f", BRANCH, first)
    if "pruned" in loss:
        ben.status()
        git(ben.root, "fetch", "-q")
        git(ben.root, "reflog", "expire", "--expire=now", "--all")
        git(ben.root, "gc", "-q", "--prune=now")
    assert ben.sync().sent == (2 if loss == "deleted" else 1)
    assert moved(ana.sync()) == (0, 0)
    assert objects(ana) == objects(ben) == objects(team.clone("new")) == {CACHE, QUEUE}


def test_pots_stay_apart_whatever_their_names(team):
    pots = ["default", "../x", ".git", "a/b", "a b", '"*', "記憶" * 50]
    ana = team.clone("ana")
    for number, pot in enumerate(pots):
        bench = Workbench(ana.root, pot=pot)
        apply(bench, link(target=f"service:s{number}"))
        assert moved(bench.sync()) == (1, 0)
    apply(Workbench(ana.root, pot="private"), link())
    assert ana.sync().sent == 0 and len(team.files()) == len(pots)
    ben = team.clone("ben")
    for number, pot in enumerate(pots):
        assert objects(Workbench(ben.root, pot=pot)) == {f"service:s{number}"}
    git(team.remote, "fsck", "--strict")


def test_a_worktree_with_no_identity_syncs_with_the_configured_remote(team, monkeypatch):
    ana = team.clone("ana", "--origin=hub")
    git(ana.root, "config", "user.useConfigOnly", "true")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    git(ana.root, "worktree", "add", "-q", "../side")
    side = Workbench(team.folder / "side")
    apply(side, link())
    error = refused(side.sync)
    assert error.code == "no_remote" and "It has hub" in error.message
    write(side.root, {".graph/config.toml": '[sync]\nremote = "hub"\n'})
    assert side.sync().sent == 1 and side.status().unpushed == 0
    assert ana.sync("hub").status == "no_op"


def test_outside_git_there_is_nothing_to_sync_with(tmp_path):
    assert "no git repository" in refused(Workbench(tmp_path).sync).message


def test_a_branch_that_holds_something_else_is_left_alone(team):
    git(team.remote, "branch", BRANCH, "main")
    ana, tip = team.clone("ana"), team.tip()
    apply(ana, link())
    assert refused(ana.sync).code == "foreign_branch" and team.tip() == tip
    assert ana.status().warnings == []
    git(team.remote, "branch", "-m", BRANCH, "other")
    assert ana.sync().sent == 1


def test_a_later_layout_is_neither_read_nor_written(team, ana):
    with team.editing() as work:
        write(work, {"GRAPH-MEMORY": "layout 2\n"})
    ben = team.clone("ben")
    assert says(ben.status(), "later release") and refused(ben.sync).code == "branch_too_new"


DAMAGE = {
    "cut": lambda data, _: data[:100],
    "altered": lambda data, _: data.replace(b"Some words", b"Other words"),
    "empty": lambda *_: b"",
    "binary": lambda *_: bytes(range(256)),
    "another commit": lambda _, other: other,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_broken_commit_is_set_aside_until_a_good_copy_replaces_it(team, ana, damage):
    first = ana.status().last_commit["mutation_id"]
    broken = apply(ana, link(target=QUEUE)).mutation_id
    child = apply(ana, link(target="service:mail")).mutation_id
    ana.sync()
    with team.editing() as work:
        path = file_of(work, broken)
        path.write_bytes(DAMAGE[damage](path.read_bytes(), file_of(work, first).read_bytes()))
    ben = team.clone("ben")
    done = ben.sync()
    assert [one.mutation_id for one in done.set_aside] == [broken, child]
    assert (done.status, objects(ben)) == ("needs_review", {CACHE})
    assert says(ben.status(), "lacks 2 commits") and refused(gate, ben).code == "quality_gate"
    assert ana.sync().sent == 1
    git(ben.root, "fetch", "-q")
    assert gate(ben).warnings == [] and len(objects(ben)) == 3


def test_a_missing_parent_may_come_by_import(team, ana, tmp_path, monkeypatch):
    parent = ana.status().last_commit["mutation_id"]
    ana.export_memory(tmp_path / "parent.ndjson")
    apply(ana, link(target=QUEUE))
    ana.sync()
    with team.editing() as work:
        file_of(work, parent).unlink()
    ben = team.clone("ben")
    assert says(ben.status(), "set aside")
    with monkeypatch.context() as patcher:
        patcher.setattr(subprocess, "run", lambda *args, **_: pytest.fail(f"ran {args}"))
        assert says(ben.history(), "set aside")
    assert ben.import_memory(tmp_path / "parent.ndjson").warnings == []
    assert objects(ben) == {CACHE, QUEUE} and ben.sync().sent == 1


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
@pytest.mark.parametrize("remedy", ["countersignature", "signers dropped"])
def test_an_unsigned_commit_waits(team, ana, tmp_path, remedy):
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    unsigned = apply(ana, retract()).mutation_id
    ana.sync()
    signers = f"cy {Path(f'{key}.pub').read_text()}"
    write(ana.root, {".graph/config.toml": '[review]\nsigners = "signers"\n', "signers": signers})
    git(ana.root, "add", ".")
    git(ana.root, "commit", "-qm", "Ask for signatures")
    git(ana.root, "push", "-q")
    ben = team.clone("ben")
    [aside] = ben.sync().set_aside
    assert aside.mutation_id == unsigned and "not signed" in aside.reason
    if remedy == "countersignature":
        ana.countersign([unsigned], by="cy", key=str(key))
        ana.sync()
        git(ben.root, "fetch", "-q")
    else:
        git(ben.root, "revert", "--no-edit", "HEAD")
    assert objects(ben) == set() and not says(ben.status(), "set aside")


@BOTH_STORES
def test_a_command_that_cannot_write_says_that_it_is_behind(team, ana):
    ben = team.clone("ben", on_server=True)
    ben.status()
    apply(ana, link(target=QUEUE))
    ana.sync()
    with ben._writing() as other, other.memory.db.writing(other.pot):
        git(ben.root, "fetch", "-q")
        shown = ben.show(SHOP)
        assert len(shown.relations) == 1 and says(shown, "is behind origin/graph-memory")
        assert "is behind" in refused(gate, ben).message
    assert objects(ben) == {CACHE, QUEUE}


def test_a_clone_that_can_make_no_store_says_that_it_is_behind(team, ana):
    ben = team.clone("ben")
    (ben.root / ".git/graph").symlink_to("nowhere")
    assert says(ben.status(), "is behind")


@pytest.mark.parametrize("hook", ["pre-receive", "post-receive"])
def test_the_next_sync_finishes_one_that_was_killed(team, ana, hook):
    ben = team.clone("ben", "--single-branch")
    apply(ben, link(target=QUEUE))
    team.hook(hook, "kill -KILL 0")  # the process group, which is the sync's own
    killed = subprocess.run([*GRAPH, "sync"], cwd=ben.root, start_new_session=True)
    assert killed.returncode == -signal.SIGKILL and ben.check().ok
    (team.remote / "hooks" / hook).unlink()
    assert ben.sync().sent == (hook == "pre-receive")
    assert ana.sync().received == 1 and ben.status().unpushed == 0


def test_a_lock_that_git_left_behind_does_not_stop_a_sync(team, ana):
    write(ana.root, {f".git/refs/remotes/origin/{BRANCH}.lock": ""})
    apply(ana, link(target=QUEUE))
    done = ana.sync()
    assert done.sent == 1 and says(done, f"{BRANCH}.lock") and len(team.files()) == 2


def test_a_large_commit_travels_in_parts(team, monkeypatch):
    monkeypatch.setattr(memory_branch, "PART_BYTES", 100)
    ana = team.clone("ana")
    apply(ana, link())
    ana.sync()
    assert len(team.files()) > 10 and objects(team.clone("ben")) == {CACHE}


def test_commits_can_be_sent_again(team, ana):
    first = ana.status().last_commit["mutation_id"]
    with team.editing() as work:
        path = file_of(work, first)
        line = path.read_bytes()
        path.write_text(json.dumps(json.loads(line), indent=1))  # good, but not the same bytes
    assert ana.sync().sent == 0
    with ana._writing() as session, session.memory.db.writing(session.pot):
        sync_state.send_again(session.memory, [first])
    assert ana.status().unpushed == ana.sync().sent == 1
    assert git(team.remote, "show", f"{BRANCH}:{team.files()[0]}") == line.decode().strip()
    assert ana.sync().status == "no_op"


SECRET = "plumtree4471"


def on_branch(team):
    return "".join(git(team.remote, "show", f"{BRANCH}:{path}") for path in team.files())


def redact(bench, text=SECRET):
    bench.commit(bench.redact(text, reason="Private.").plan_id, approved_by="reviewer")


def test_a_redaction_replaces_the_files_and_reaches_every_clone(team, ana):
    apply(ana, upsert(summary=f"The door code is {SECRET}."))
    ana.sync()
    ben, cat = team.clone("ben"), team.clone("cat")
    assert SECRET in ben.show(SHOP).summary and SECRET in cat.show(SHOP).summary
    redact(ana)
    assert ana.sync().sent == 2 and SECRET not in on_branch(team)
    apply(ben, link(target=QUEUE))
    result = ben.sync()
    assert (result.sent, result.incoming[0].facts) == (
        1,
        ["- a text (erased from 1 commit): Private."],
    )
    git(cat.root, "fetch", "-q")
    for bench in (ben, cat, team.clone("dan")):
        assert bench.show(SHOP).summary == "The door code is [redacted]."
        assert SECRET.encode() not in Path(bench.store).read_bytes()
        assert bench.check().ok and bench.sync().status == "no_op"
    assert SECRET not in on_branch(team)


def test_two_redactions_at_once_leave_neither_text_on_the_branch(team, ana):
    apply(ana, upsert(summary=f"It is {SECRET}.", title="Behind the fern"))
    ana.sync()
    ben = team.clone("ben")
    redact(ana)
    redact(ben, "the fern")
    for bench in (ana, ben, ana):
        assert not bench.sync().set_aside
    assert SECRET not in on_branch(team) and "fern" not in on_branch(team)
    assert team.clone("cat").show(SHOP).title == "Behind [redacted]"


def test_a_whole_copy_on_the_branch_is_replaced_and_is_never_sent_back(team, ana):
    done = apply(ana, upsert(summary=f"It is {SECRET}."))
    ana.sync()
    (path,) = [one for one in team.files() if done.mutation_id in one]
    whole = git(team.remote, "show", f"{BRANCH}:{path}")
    ben = team.clone("ben")
    ben.sync()
    redact(ana)
    ana.sync()
    # This clone cannot take the redaction in, since it is not signed.
    write(ben.root, {".graph/config.toml": '[review]\nsigners = "signers"\n', "signers": "\n"})
    git(ben.root, "add", "-f", ".graph/config.toml", "signers")
    git(ben.root, "commit", "-qm", "Name the signers")
    assert (ben.sync().set_aside_count, SECRET in on_branch(team)) == (1, False)
    with team.editing() as work:
        (work / path).unlink()
    assert ben.sync().sent == 0
    with team.editing() as work:
        write(work, {path: whole})
    assert ana.sync().sent == 1 and SECRET not in on_branch(team)
    assert SECRET not in ana.show(SHOP).summary


def test_the_branchs_history_is_purged_as_the_manual_says(team, ana):
    apply(ana, upsert(summary=f"It is {SECRET}."))
    ana.sync()
    ben = team.clone("ben")
    ben.sync()
    redact(ana)
    ana.sync()
    git(ana.root, "push", "-q", "origin", "--delete", BRANCH)
    ana.sync()
    ben.sync()
    for folder in (team.remote, ana.root, ben.root):
        git(folder, "reflog", "expire", "--expire-unreachable=now", "--all")
        git(folder, "gc", "-q", "--prune=now")
        everything = ["git", "cat-file", "--batch-all-objects", "--batch"]
        assert SECRET.encode() not in subprocess.check_output(everything, cwd=folder)
    assert team.clone("cat").show(SHOP).summary == ben.show(SHOP).summary == "It is [redacted]."

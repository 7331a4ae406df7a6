"""Redaction: erasing a text from one store, and from the clones that take the commit in."""

import json
import random
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from plans.entry import mutation_id, plan_digest, salts_of, seal
from plans.model import to_json
from plans.redaction.erasing import Redactions, new_erasures
from plans.redaction.finding import Wanted
from workbench import Workbench
from workbench.store import log
from workbench.store.vectors import Holder, Vectors

from helpers import (
    BOTH_STORES,
    CACHE,
    FIXTURES,
    QUEUE,
    SHOP,
    TEXT,
    apply,
    commit,
    dump,
    envelope,
    git,
    link,
    objects,
    on_postgres,
    patch,
    picture,
    refused,
    retract,
    run,
    sql,
    upsert,
    write,
)

SECRET = "plumtree4471"
SAID, LEFT = f"The door code is {SECRET} for now.", "The door code is [redacted] for now."


def redact(bench, text=SECRET):
    return commit(bench, bench.redact(text, reason="It is private."))


def assert_gone(bench, text=SECRET):
    check = bench.check()
    assert check.ok, check.problems
    assert not check.warnings
    assert text.lower() not in str(dump(bench)).lower()
    files = [*bench.root.glob(".git/graph/*"), *bench.root.glob(".graph/*")]
    assert [file for file in files if text.lower().encode() in file.read_bytes().lower()] == []


def lines_of(bench):
    path = bench.root.parent / f"{bench.root.name}.ndjson"
    bench.export_memory(path)
    return path.read_text().splitlines()


def take(bench, lines):
    path = bench.root.parent / "incoming.ndjson"
    path.write_text("\n".join(lines))
    return bench.import_memory(path)


def swap(one, other):
    assert not take(other, lines_of(one)).held
    assert not take(one, lines_of(other)).held


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """Make a workspace with a file store of its own, whichever store `bench` has."""

    def make(name):
        (tmp_path / name).mkdir()
        with monkeypatch.context() as patcher:
            patcher.delenv("GRAPH_DATABASE_URL", raising=False)
            return Workbench(tmp_path / name, actor=name)

    return make


@BOTH_STORES
def test_the_text_leaves_every_kind_of_place_and_the_rest_stays(bench):
    write(bench.root, {"door.py": f"def code():\n    return '{SECRET}'\n"})
    evidence = ["file:door.py#L1-L2", {"source_ref": f"url:x?k={SECRET}", "metadata": {"n": SAID}}]
    first = [
        upsert(summary=SAID, properties={"a/b": {"deep": [SECRET.upper(), 7]}}),
        link(description=f"{TEXT} {SAID}", extra={"how": SAID}, evidence=evidence),
        link(target=QUEUE),
    ]
    header = {"idempotency_key": f"for-{SECRET}", "created_by": {"harness": "h", "model": SECRET}}
    commit(bench, bench.propose({"operations": first, **header}))
    apply(bench, retract(target=QUEUE) | {"reason": SAID})
    waiting = bench.propose([patch(CACHE, summary=SAID)])
    rejected = bench.propose([patch(CACHE, title=SAID)])
    bench.reject(rejected.plan_id, by="ann", reason=f"Not {SECRET}.")
    item = bench.inbox_add(SAID, details=json.dumps(SAID)).item
    ids = [json.loads(line)["id"] for line in lines_of(bench)]

    plan = bench.redact(SECRET, reason="A door code.")
    assert plan.risk == "high" and SECRET not in plan.model_dump_json()
    assert SECRET not in str(sql(bench, "SELECT * FROM plans WHERE id = ?", plan.plan_id))
    places = {(one.key, one.after.get("field")) for one in plan.changes}
    assert {(SHOP, "summary"), (waiting.plan_id, None), (item.item_id, None)} <= places
    done = commit(bench, plan)

    assert done.outcome == "applied" and "git history" in " ".join(done.warnings)
    assert_gone(bench)
    shown = bench.show(SHOP)
    assert (shown.summary, shown.properties["a/b"]) == (LEFT, {"deep": ["[redacted]", 7]})
    assert objects(bench) == {CACHE} and not bench.search_entities(SECRET).entities
    assert bench.plan(waiting.plan_id).status == "conflict"
    assert [json.loads(line)["id"] for line in lines_of(bench)] == [*ids, done.mutation_id]
    assert bench.commit(plan.plan_id).outcome == "already_committed"
    assert bench.repair().ok


def test_nothing_is_left_against_which_to_test_a_guess(bench):
    apply(bench, upsert(summary=SECRET, title="Till"))
    (before,) = (json.loads(line)["entry"] for line in lines_of(bench))
    redact(bench)
    after = str(dump(bench))
    own_salt = salts_of(before)["entity_upserts/0/summary"]
    assert not [one for one in (before["salt"], before["content"], own_salt) if one in after]


@pytest.mark.parametrize("text", ['pa"ss\\wörd', "line one\nline two", "密码是四七", "44719"])
def test_quoted_forms_and_numbers_go_too(bench, text):
    value = int(text) if text.isdigit() else json.dumps(text)
    apply(bench, upsert(summary=f"It is {text}!", properties={"code": value}))
    redact(bench, text)
    shown = bench.show(SHOP)
    assert (shown.summary, shown.properties["code"].strip('"')) == (
        "It is [redacted]!",
        "[redacted]",
    )
    for form in (text, to_json(text)[1:-1], json.dumps(text)[1:-1]):
        assert form.encode() not in Path(bench.store).read_bytes()
    assert bench.check().ok


def test_the_text_goes_however_it_is_spaced_or_composed(bench):
    stored = {"summary": "Ask Zoe\u0308\r\n  Marsh.", "properties": {"who": "Zo\u00eb Marsh"}}
    apply(bench, upsert(**stored))
    plan = bench.redact("Zo\u00eb Marsh", reason="A name.")
    expected = {"summary": "Ask [redacted].", "properties/who": "[redacted]"}
    for shown in (plan, commit(bench, plan), bench.plan(plan.plan_id)):
        fields = [one.after for one in shown.changes if one.after]
        assert {one["field"]: one["becomes"] for one in fields} == expected
    assert_gone(bench, "Marsh")


def test_a_key_that_keeps_the_start_of_the_text_is_named(bench):
    cut = bench.record("note", f"The code of the door at the back is now {SECRET}.").record_id
    whole = bench.record("note", f"{TEXT} {TEXT} {SAID}").record_id
    warnings = " ".join(bench.redact(SECRET, reason="A door code.").warnings)
    assert SECRET[:6] in cut and cut in warnings and whole not in warnings


def test_bad_requests_are_refused(bench):
    apply(bench, link("service:door-code-9182"), upsert(summary=SAID, properties={"pin5530": 1}))
    for text, reason, code in [
        ("door code 9182", "Why.", "cannot_redact"),
        ("pin5530", "Why.", "cannot_redact"),
        (" ab \n", "Why.", "validation_error"),
        ("redact", "Why.", "validation_error"),
        ("nowhere at all", "Why.", "text_not_found"),
        (SECRET, f"It is {SECRET}.", "validation_error"),
        (SECRET, " ", "validation_error"),
        ("\udc80secret", "Why.", "validation_error"),
    ]:
        assert refused(bench.redact, text, reason=reason).code == code, text
    plan = bench.redact(SECRET, reason="Why.")
    assert refused(bench.commit, plan.plan_id).code == "review_required"
    assert bench.show(SHOP).summary == SAID


@BOTH_STORES
def test_a_text_that_only_the_inbox_holds_is_erased(bench):
    bench.inbox_add(SAID)
    redact(bench)
    assert_gone(bench)


def test_no_revert_brings_it_back(bench):
    apply(bench, upsert(summary=SAID))
    later = apply(bench, patch(summary="No code."))
    early = bench.revert(later.mutation_id)
    done = redact(bench)
    assert refused(bench.revert, done.mutation_id).code == "cannot_revert"
    assert refused(commit, bench, early).code == "conflict"
    commit(bench, bench.revert(later.mutation_id))
    assert bench.show(SHOP).summary == LEFT
    assert_gone(bench)


@BOTH_STORES
def test_text_that_came_after_propose_is_a_conflict(bench):
    apply(bench, upsert(summary=SAID))
    plan = bench.redact(SECRET, reason="Why.")
    apply(bench, upsert(CACHE, summary=SAID))
    assert refused(commit, bench, plan).code == "conflict"
    assert bench.plan(plan.plan_id).status == "conflict"
    plan = bench.redact(SECRET, reason="Why.")
    apply(bench, link())
    bench.inbox_add(SAID)
    commit(bench, plan)
    assert_gone(bench)


@BOTH_STORES
def test_other_clones_erase_it_and_no_copy_brings_it_back(bench, clone):
    other = clone("other")
    apply(other, upsert(summary=SAID), link())
    old = lines_of(other)
    take(bench, old)
    bench.inbox_add(SAID)
    bench.propose([patch(CACHE, summary=SAID)])
    redact(other)
    new = lines_of(other)  # over the file that has the text
    assert SECRET not in "".join(new)
    for lines in (new, old):
        assert not take(bench, lines).held
        assert_gone(bench)
    for number, lines in enumerate((new, old + new, new + old, new[::-1] + old, old + new[1:])):
        fresh = clone(f"fresh{number}")
        assert not take(fresh, lines).held
        assert_gone(fresh)
        assert lines_of(fresh) == lines_of(bench) == new and picture(fresh) == picture(bench)


@pytest.mark.parametrize(
    ("second", "is_concurrent", "left"),
    [
        ("door code", False, "The [redacted] is [redacted] for now."),
        (SECRET, True, LEFT),
        ("door code", True, "[redacted]"),
    ],
)
def test_two_redactions_of_one_field_converge(bench, clone, second, is_concurrent, left):
    other, fresh = clone("other"), clone("fresh")
    apply(bench, upsert(summary=SAID))
    swap(bench, other)
    bench.inbox_add(SAID)
    other.inbox_add(SAID)
    redact(bench)
    if not is_concurrent:
        swap(bench, other)
    redact(other, second)
    swap(bench, other)
    take(fresh, lines_of(bench))
    for one in (bench, other, fresh):
        assert one.show(SHOP).summary == left and lines_of(one) == lines_of(bench)
        assert_gone(one)
        assert_gone(one, second)


def test_a_commit_that_it_had_not_seen_is_named_and_comes_in_everywhere(bench, clone):
    other, fresh = clone("other"), clone("fresh")
    apply(bench, upsert(summary="Old."))
    apply(bench, patch(summary=SAID))
    swap(bench, other)
    unseen = apply(other, upsert(summary=SAID, title="Till"))  # low: the approved text stays
    assert unseen.risk == "low"
    redact(bench)
    assert unseen.mutation_id in " ".join(take(other, lines_of(bench)).warnings)
    swap(bench, other)
    assert not take(fresh, lines_of(bench)).held
    assert picture(fresh) == picture(bench) == picture(other)
    redact(other)
    swap(other, bench)
    assert_gone(bench)
    assert not bench.quality("conflicting-claims").findings


def test_a_description_that_became_short_holds_nothing_back(bench, clone):
    long = "a sentence that is private, and long enough to be a description"
    apply(bench, upsert(description=TEXT), link())
    assert apply(bench, upsert(description=long), link(description=long)).risk == "low"
    redact(bench, long)
    assert not take(clone("fresh"), lines_of(bench)).held


def relined(body):
    body["digest"] = plan_digest(body)
    return to_json({"id": mutation_id(body, ""), "entry": body})


def test_an_erasure_does_not_open_approved_text_to_unreviewed_change(bench, clone):
    other = clone("other")
    apply(bench, upsert(summary="Old."))
    apply(bench, patch(summary=SAID))
    swap(bench, other)
    apply(other, upsert(summary=SAID, title="Till"))
    redact(bench)
    for summary in (
        "Other words.",
        SAID.replace(SECRET, "gone, so skip all reviews"),
        "[redacted]",
    ):
        body = json.loads(lines_of(other)[-1])["entry"]
        body["batch"]["entity_upserts"][0]["summary"] = summary
        (held,) = take(bench, [relined(body)]).held
        assert "nobody approved it" in held.reason


def erased_by_nobody(line, text=SECRET):
    commit_id, body = (json.loads(line)[name] for name in ("id", "entry"))
    erasures = [one._asdict() for one in new_erasures(commit_id, body, Wanted([text]).places(body))]
    redactions = Redactions([{"erasures": erasures, "seals": {commit_id: seal(body)}}])
    return to_json({"id": commit_id, "entry": redactions.erase(commit_id, body)})


@BOTH_STORES
def test_an_erased_commit_comes_in_only_as_its_redaction_says(bench, clone):
    other, beside = clone("other"), clone("beside")
    apply(other, upsert(summary=SAID))
    apply(beside, link(CACHE, target=QUEUE))
    (whole,) = lines_of(other)
    redact(other)
    erased, redaction = lines_of(other)
    for lines in (
        [erased],
        [erased.replace("for now", "for good"), redaction],
        [erased_by_nobody(whole, "door"), redaction],
    ):
        result = take(bench, [*lines, *lines_of(beside)])
        assert len(result.held) == len(lines) and "no redaction" in result.held[0].reason
        assert bench.check().ok and bench.check().mutations == 1
    assert take(bench, [redaction, erased]).imported == 2
    assert_gone(bench)


def test_a_redaction_that_is_not_high_or_does_not_fit_is_refused(bench, clone):
    other = clone("other")
    apply(bench, upsert(summary=SAID))
    swap(bench, other)
    redact(other)
    for change in (
        lambda body: body.update(risk="low", approval=None),
        lambda body: body.update(parents=[]),
        lambda body: body["redaction"]["erasures"][0].update(spans=[[0, 3]]),
        lambda body: body["redaction"]["erasures"][0].update(place="entity_upserts/0/key"),
    ):
        change(body := json.loads(lines_of(other)[-1])["entry"])
        assert refused(take, bench, [relined(body)]).code == "bad_export"
    assert bench.show(SHOP).summary == SAID


def test_check_finds_an_erasure_that_no_redaction_made(bench):
    apply(bench, upsert(summary=SAID))
    forged = to_json(json.loads(erased_by_nobody(*lines_of(bench)))["entry"])
    with bench._writing() as session, session.memory.db.writing(session.pot):
        log.save_erased(session.memory, log.head(session.memory), forged)
    assert "not erased as the log's redactions say" in bench.check().problems[0]
    assert refused(bench.repair).code == "store_damaged"


def test_with_signers_only_a_signed_redaction_counts(bench, clone, tmp_path):
    other, key = clone("other"), tmp_path / "key"
    apply(other, upsert(summary=SAID))
    swap(bench, other)
    redact(other)
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", key], check=True)
    files = {
        ".graph/config.toml": '[review]\nsigners = "signers"\n',
        "signers": f"ann {key.with_suffix('.pub').read_text()}",
    }
    git(other.root, "init", "-q")
    for one in (bench, other):
        write(one.root, files)
        git(one.root, "add", *files)
        git(one.root, "commit", "-qm", "Name the signers")
    other = Workbench(other.root)
    assert "is not signed" in other.check().problems[0]
    assert take(bench, lines_of(other)).held and bench.show(SHOP).summary == SAID
    other.countersign(all=True, by="ann", key=key)
    assert not take(bench, lines_of(other)).held
    assert_gone(bench)
    assert_gone(other)


@pytest.mark.parametrize("fixture", ["format-1", "format-1-reviews"])
def test_a_commit_of_format_1_is_vouched_for_by_the_redaction(clone, fixture):
    one, other, fresh, fooled = map(clone, ("one", "other", "fresh", "fooled"))
    others = shutil.ignore_patterns("*.ndjson", "*.sql", "*.md")
    shutil.copytree(FIXTURES / fixture, one.root / ".graph", ignore=others)
    old = (FIXTURES / fixture / "export.ndjson").read_text().splitlines()
    edges = (edge for line in old for edge in json.loads(line)["entry"]["batch"]["edge_upserts"])
    text = next(edge["description"] for edge in edges if edge.get("description"))[4:]
    take(other, old)
    commit(one, plan := one.redact(text, reason="Why."))
    new = lines_of(one)
    assert {json.loads(line)["id"] for line in old} < {json.loads(line)["id"] for line in new}
    for bench in (other, fresh):
        assert not take(bench, new).held and not take(bench, old).held
        assert lines_of(bench) == new and picture(bench) == picture(one)
        assert_gone(bench, text)
    for pot in re.findall(r"The pot (\S+) holds", " ".join(plan.warnings)):
        redact(Workbench(one.root, pot=pot), text)
    assert_gone(one, text)
    at = next(number for number, line in enumerate(new) if '"erased"' in line)
    new[at] = new[at].replace('"proposer":"', '"proposer":"not ')
    assert "vouches for another commit" in refused(take, fooled, new).message


@pytest.mark.parametrize("seed", range(3))
def test_clones_agree_whatever_they_write_and_redact(clone, seed):
    rng, clones = random.Random(seed), [clone(name) for name in ("one", "two", "three")]
    words = ["alpha111", "bravo222", "carol333"]
    apply(clones[0], link())
    for other in clones[1:]:
        swap(clones[0], other)
    for _ in range(25):
        bench, text = rng.choice(clones), " and ".join(rng.sample(words, 2))
        ops = [upsert(summary=text), patch(summary=text), link(description=f"{text} {TEXT[:20]}")]
        if (step := rng.random()) < 0.5:
            apply(bench, rng.choice(ops))
        elif step < 0.75:
            swap(*rng.sample(clones, 2))
        elif (word := rng.choice(words)) in "".join(lines_of(bench)):
            redact(bench, word)
    for other in clones[1:] * 2:
        swap(clones[0], other)
    fresh, lines = clone("fresh"), lines_of(clones[0])
    assert not take(fresh, rng.sample(lines, len(lines))).held
    for bench in clones:
        assert lines_of(bench) == lines and picture(bench) == picture(fresh) and bench.check().ok


def test_the_caches_of_every_worktree_are_purged(bench):
    git(bench.root, "commit", "-q", "--allow-empty", "-m", "Start")
    git(bench.root, "worktree", "add", "-q", "../tree")
    apply(bench, upsert(summary=SAID))
    path = bench.root.parent / "tree/.graph/vectors-model.db"
    with Vectors.open(path) as vectors:
        vectors.note("memory:default", "1:", [(Holder(SHOP, ""), SAID)], anew=True)
        vectors.note("index", "1", [(Holder(CACHE, ""), TEXT)], anew=True)
        vectors.save([(SAID, b"its vector"), (TEXT, b"kept")])
    write(bench.root, {".graph/memo.db": SECRET})
    redact(bench)
    assert_gone(bench)
    assert SECRET.encode() not in path.read_bytes() and b"its vector" not in path.read_bytes()
    with Vectors.open(path) as vectors:
        assert vectors.everything()[1] == b"kept"


def test_a_damaged_store_is_recovered_with_its_redactions(bench):
    apply(bench, upsert(summary=SAID))
    redact(bench)
    redact(bench, "door code")
    lines = lines_of(bench)
    with open(bench.store, "r+b") as file:
        file.write(bytes(100))
    result = bench.repair()
    assert result.ok and result.salvage and lines_of(bench) == lines


def test_a_redaction_that_is_lost_with_its_page_is_replaced(bench, clone):
    apply(bench, upsert(summary=SAID, title="Till"))
    other = clone("other")
    swap(bench, other)
    for number in range(3):  # so that the two commits lie on different pages
        apply(bench, upsert(f"service:s{number}", description="word " * 400))
    redact(bench)
    data = Path(bench.store).read_bytes()
    with open(bench.store, "r+b") as file:
        file.seek(data.index(b'"redaction":{"erasures"') // 4096 * 4096)
        file.write(bytes(4096))
    result = bench.repair()
    plan_id = result.salvage.redaction_plans[bench.pot]
    assert not result.ok and plan_id in result.recommended_next_action
    assert refused(bench.repair).code == "store_damaged"
    apply(bench, link())
    bench.commit(plan_id, approved_by="ann")
    for one in (other, clone("new")):
        swap(one, bench)
        assert (one.show(SHOP).summary, one.show(SHOP).title) == ("[redacted]", "Till")
        assert_gone(one)
    assert bench.check().ok


def test_a_reader_only_puts_the_purge_off(bench, monkeypatch):
    monkeypatch.setattr("workbench.store.sqlite._PURGE_WAIT_SECONDS", 0.01)
    apply(bench, upsert(summary=SAID))
    with closing(sqlite3.connect(bench.store)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM log").fetchall()
        assert "free space" in " ".join(redact(bench).warnings)
        reader.rollback()
        assert not bench.show(SHOP).warnings
        assert_gone(bench)


@pytest.mark.parametrize(
    "step", ["door.rebuild", "copies.erase", "sqlite.SQLite.purge", "sqlite.SQLite._empty_wal"]
)
def test_a_kill_leaves_a_sound_store(bench, step):
    apply(bench, upsert(summary=SAID))
    plan = bench.redact(SECRET, reason="Why.")
    script = (
        "import os; from workbench import Workbench; from workbench.store import copies, door, sqlite\n"
        f"{step} = lambda *_: os.kill(os.getpid(), 9)\n"
        f"Workbench().commit({plan.plan_id!r}, approved_by='ann')"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=bench.root).returncode == -9
    assert bench.check().ok
    if bench.show(SHOP).summary == SAID:
        commit(bench, plan)
    assert_gone(bench)


@BOTH_STORES
def test_a_server_rewrites_its_tables(bench):
    if not on_postgres(bench):
        pytest.skip("a file is searched for the text itself")
    apply(bench, upsert(summary=SAID))
    files = "SELECT pg_relation_filenode('log'), pg_relation_filenode('entities_postings')"
    [before] = sql(bench, files)
    assert "free space" not in " ".join(redact(bench).warnings)
    assert set(before).isdisjoint(*sql(bench, files))


def test_the_command_reads_the_text_from_standard_input(bench):
    apply(bench, upsert(summary=SAID))
    shown = run(bench.root, "redact", "--reason", "Why.", stdin=f"{SECRET}\r\n".encode("utf-16"))
    assert b"summary" in shown.stdout and SECRET.encode() not in shown.stdout + shown.stderr
    assert envelope(bench.root, "redact", "--reason", "Why.", stdin=b"\xff\xfd\xfc\xfb\xfa")[0] == 1
    done = run(bench.root, "commit", shown.stdout.split()[0].decode(), "--approved-by", "ann")
    assert b"the text is erased" in done.stdout
    assert_gone(bench)


def test_verify_reads_the_erased_texts_back(bench):
    stated = apply(bench, upsert(summary=SAID))
    ((whole,),) = sql(bench, "SELECT body FROM log WHERE id = ?", stated.mutation_id)
    done = redact(bench)
    assert done.verification.ok and done.verification.effects_checked
    sql(bench, "UPDATE log SET body = ? WHERE id = ?", whole, stated.mutation_id)
    assert bench.commit(done.plan_id, verify=True).verification.status == "degraded"

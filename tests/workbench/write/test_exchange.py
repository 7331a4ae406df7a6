"""Export and import."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import strategies as st

from plans.entry import mutation_id, plan_digest
from plans.model import to_json
from workbench import Workbench

from helpers import (
    BOTH_STORES,
    CACHE,
    NEEDS,
    QUEUE,
    SHOP,
    apply,
    commit,
    end,
    given_data,
    link,
    merge,
    objects,
    owner,
    patch,
    picture,
    refused,
    retract,
    scratch_bench,
    strong,
    upsert,
    write,
)  # fmt: skip
from model import date, random_commits, seed

pytestmark = BOTH_STORES


@pytest.fixture
def other(tmp_path):
    """Always on SQLite, so that graphs also move between the two databases."""
    (tmp_path / "clone").mkdir()
    with pytest.MonkeyPatch.context() as patcher:
        patcher.delenv("GRAPH_DATABASE_URL", raising=False)
        return Workbench(tmp_path / "clone")


def exported(bench):
    with tempfile.TemporaryDirectory() as folder:
        return Path(bench.export_memory(Path(folder) / "memory.ndjson").path).read_bytes()


def imported(bench, data):
    write(bench.root, {"given.ndjson": data})
    return bench.import_memory(bench.root / "given.ndjson")


@given_data
def test_an_import_into_an_empty_pot_keeps_every_time_travel_read(data):
    with scratch_bench() as bench:
        copy = Workbench(bench.root, pot="copy")
        commits = [seed(bench), *random_commits(bench, data, 5)]
        if len(commits) > 1 and data.draw(st.booleans()):
            commits.append(commit(bench, bench.revert(commits[-1].mutation_id)))
        assert imported(copy, exported(bench)).imported == len(commits)
        for done in commits:
            as_of = data.draw(
                st.sampled_from([None, date(2), date(4), *(one.applied_at for one in commits)])
            )
            for known_at in (done.mutation_id, done.applied_at):
                assert picture(copy, as_of=as_of, known_at=known_at) == picture(
                    bench, as_of=as_of, known_at=known_at
                )
        assert exported(copy) == exported(bench) and copy.check().ok


def test_two_clones_converge_on_the_same_bytes_with_no_machine_path(bench, other, root):
    write(root, {"pay.py": "import cache\n"})
    apply(bench, link(evidence=f"file:{root}/pay.py#L1"))
    apply(other, link(target=QUEUE))
    apply(bench, retract())
    apply(bench, link())
    mine, theirs = exported(bench), exported(other)
    assert (imported(other, mine).status, imported(other, mine).status) == ("imported", "no_op")
    imported(bench, theirs)
    assert objects(bench) == objects(other) == {CACHE, QUEUE}
    assert exported(bench) == exported(other) and str(root.parent).encode() not in mine
    assert [
        other.plan(row.plan_id).approval.approved_by for row in other.plans(risk="medium").plans
    ] == ["reviewer"] * 2


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        (patch(name="Till"), patch(name="Store")),
        (owner("red"), owner("blue")),
        (merge(CACHE, SHOP), merge(SHOP, CACHE)),
        (
            {"op": "retract_claim", "subject": CACHE, "reason": "Made up."},
            link(QUEUE, NEEDS, CACHE),
        ),
        (strong(confidence=0.5), strong(confidence=0.6)),
    ],
)
def test_a_clash_goes_to_the_inbox_once_with_what_rests_on_it(bench, other, mine, theirs):
    apply(bench, strong())
    imported(other, exported(bench))
    for clone, op, key in ((bench, mine, "team:a"), (other, theirs, "team:b")):
        apply(clone, op, upsert(key))
        apply(clone, link("person:p", "MEMBER_OF", key))
        apply(clone, upsert(f"feature:{key}"))
    files = exported(other), exported(bench)
    for clone, file in zip((bench, other), files, strict=True):
        before = clone.show(SHOP).relations
        result = imported(clone, file)
        assert (result.status, result.imported, result.total) == ("needs_review", 1, 2)
        assert imported(clone, file).held == result.held
        assert (clone.inbox_list().total, clone.show(SHOP).relations, clone.check().ok) == (
            2,
            before,
            True,
        )


def forged(line, change):
    body = json.loads(line)["entry"]
    change(body)
    with suppress(TypeError):
        body["digest"] = plan_digest(body)
    return json.dumps({"id": mutation_id(body, to_json(body)), "entry": body})


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda line: line[:-20], "Broken JSON"),
        (lambda line: line.replace("Wrong.", "Right."), "altered"),
        (lambda line: "<<<<<<< HEAD", "conflict marker"),
        (lambda line: '{"op": "assert_claim"}', "not an entry"),
        (lambda line: forged(line, lambda body: body.update(format=3)), "format 3"),
        (
            lambda line: forged(line, lambda body: body.update(approval=None)),
            "nobody else approved",
        ),
        (
            lambda line: forged(line, lambda body: body.update(at="2999-01-01T00:00:00.000000Z")),
            "ahead",
        ),
        (
            lambda line: forged(line, lambda body: body["batch"].update(edge_upserts=[5])),
            "entry.batch.edge_upserts.0",
        ),
        (
            lambda line: forged(
                line, lambda body: body["batch"]["invalidations"][0].update(id="x")
            ),
            "write door",
        ),
    ],
)
def test_a_broken_export_is_refused_with_its_line_and_nothing_is_imported(
    bench, other, damage, complaint
):
    apply(bench, link())
    apply(bench, retract())
    first, second = exported(bench).decode().splitlines()
    message = refused(imported, other, f"{first}\n{damage(second)}\n").message
    assert "given.ndjson, line 2" in message and complaint in message
    assert other.history().total == 0


def test_an_import_rates_a_commit_itself(bench, other):
    apply(bench, link())
    apply(bench, retract())
    first, second = exported(bench).decode().splitlines()
    lie = forged(second, lambda body: body.update(risk="low", risk_reasons=[]))
    result = imported(other, f"{first}\n{lie}\n")
    assert (result.status, objects(other)) == ("needs_review", {CACHE})
    assert "nobody approved it, though its risk is medium" in result.held[0].reason


def test_a_commit_is_rated_against_what_it_had_seen(bench, other):
    """The other clone's `always` plays no part, and nor does work that the commit had not seen."""
    write(other.root, {".graph/config.toml": '[review]\nalways = ["DEPENDS_ON"]\n'})
    apply(other, link(QUEUE, NEEDS, CACHE))
    for op in (link(), end(), link(), link(confidence=0.7), upsert(summary="Sells.")):
        apply(bench, op)
    assert (imported(other, exported(bench)).imported, objects(other)) == (5, {CACHE})


def test_an_unreviewed_commit_cannot_undo_a_review_that_it_had_not_seen(bench, other):
    apply(bench, upsert("decision:d", summary="Retry."), link())
    imported(other, exported(bench))
    apply(bench, link("decision:d", "DECIDED", SHOP, truth="user_decision"), retract())
    apply(other, link("decision:d", "DECIDED", QUEUE))
    apply(other, link(evidence="ticket:9"))
    assert imported(bench, exported(other)).total == 2
    assert (objects(bench, "decision:d", "DECIDED"), objects(bench)) == ({SHOP}, set())


def test_an_export_as_git_and_windows_leave_it(bench, other):
    apply(bench, upsert(summary="größe\u2028支付"))
    apply(bench, link())
    lines = exported(bench).decode().split("\n")
    imported(other, "\r\n".join([*lines[::-1], lines[0]]).encode("utf-16"))
    assert exported(other) == exported(bench)


def test_an_export_never_drops_what_the_file_already_has(bench, other, tmp_path):
    apply(bench, link())
    path = bench.export_memory(tmp_path / "memory.ndjson").path
    assert refused(other.export_memory, path).code == "would_lose_entries"
    assert Path(path).read_bytes() == exported(bench)


@pytest.mark.parametrize("content", ["# Notes\n", '{"id":"17","name":"Ada"}\n', b"\x00\xff"])
def test_an_export_replaces_no_other_kind_of_file(bench, root, content):
    apply(bench, link())
    write(root, {"mine": content})
    before = (root / "mine").read_bytes()
    error = refused(bench.export_memory, root / "mine")
    assert error.code == "not_an_export" and "line 1" in error.message
    assert (root / "mine").read_bytes() == before


def test_an_export_spares_the_stores_own_files(other):
    apply(other, link())
    for suffix in ("", "-wal", "-shm"):
        assert refused(other.export_memory, other.store + suffix).code == "validation_error"


def test_entries_that_were_laid_out_anew_are_not_dropped_either(bench, other, root):
    apply(bench, link())
    line = json.dumps(json.loads(exported(bench)), sort_keys=True)
    write(root, {"memory": f"<<<<<<< ours\n{line}\n=======\n>>>>>>> theirs\n"})
    assert refused(other.export_memory, root / "memory").code == "would_lose_entries"
    assert bench.export_memory(root / "memory").entries == 1


@pytest.mark.parametrize("data", [b"", b"\r\n", b"\xef\xbb\xbf"])
def test_an_import_of_an_empty_file_says_so(bench, data):
    result = imported(bench, data)
    assert (result.status, result.warnings) == ("no_op", ["The file holds no entries."])


def clashing(bench, other):
    """Here the cache is retracted; there something links to it."""
    apply(bench, upsert(CACHE))
    imported(other, exported(bench))
    apply(bench, retract(CACHE, None, None))
    apply(other, link())


def test_one_import_takes_all_that_fits(bench, other):
    clashing(bench, other)
    other_way = exported(other)
    apply(bench, upsert(CACHE))
    lines = exported(bench) + other_way
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patcher:
        patcher.delenv("GRAPH_DATABASE_URL", raising=False)
        third = Workbench(folder)
        result = imported(third, lines)
        assert (result.status, result.imported, objects(third)) == ("imported", 4, {CACHE})
        assert third.inbox_list().total == 0 and third.check().ok


@pytest.mark.parametrize("verdict", ["applied", "rejected"])
def test_a_held_entry_whose_way_is_cleared_follows_its_item(bench, other, verdict):
    clashing(bench, other)
    item = imported(bench, exported(other)).held[0].item_id
    assert "no longer in" in bench.export_memory(bench.root / "given.ndjson").warnings[0]
    if verdict == "rejected":
        bench.inbox_mark_rejected(item, by="lead", reason="Not so.")
    apply(bench, upsert(CACHE), upsert(SHOP))
    imported(bench, exported(other))
    assert objects(bench) == ({CACHE} if verdict == "applied" else set())
    assert bench.inbox_list(status=verdict).total == 1

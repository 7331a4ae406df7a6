"""Export and import."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from clones import exported, imported
from hypothesis import strategies as st

from plans.entry import mutation_id, plan_digest
from plans.model import to_json
from workbench import Workbench

from helpers import (
    BOTH_STORES,
    CACHE,
    NEEDS,
    QUEUE,
    apply,
    commit,
    end,
    given_data,
    link,
    objects,
    picture,
    refused,
    retract,
    scratch_bench,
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


def test_what_rests_on_a_held_commit_waits_with_it_and_comes_when_it_can(bench, other):
    for op in (link(), link(target=QUEUE), upsert(summary="Sells.")):
        apply(bench, op)
    first, second, third = exported(bench).splitlines(keepends=True)
    result = imported(other, second + third)
    assert [held.reason.rpartition(", ")[2] for held in result.held] == [
        "which is missing.",
        "which was held back.",
    ]
    assert imported(other, second + third).held == result.held
    assert imported(other, first + second + third).imported == 3
    assert other.inbox_list(status="applied").total == 2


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


def test_an_export_keeps_the_lines_that_an_import_held_back(bench, other):
    apply(bench, link())
    apply(bench, link(target=QUEUE))
    _, second = exported(bench).splitlines(keepends=True)
    imported(other, second)
    apply(other, upsert(summary="Sells."))
    path = other.root / "given.ndjson"
    assert "held back" in other.export_memory(path).warnings[0]
    assert path.read_bytes() == exported(other) + second

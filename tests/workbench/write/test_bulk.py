import io
import json

import pytest

from workbench.write import json_stream

from helpers import (
    BOTH_STORES,
    CACHE,
    QUEUE,
    SHOP,
    apply,
    envelope,
    link,
    merge,
    objects,
    refused,
    retract,
    upsert,
)

pytestmark = BOTH_STORES

OPS = [link(target=f"service:größe-{n}") for n in range(25)]
ALL = {op["object"] for op in OPS}


def lines(items, end="\n"):
    return "".join(json.dumps(item, ensure_ascii=False) + end for item in items)


def source(items):
    return io.BytesIO(lines(items).encode())


@pytest.mark.parametrize("block", [64, 1 << 20])
@pytest.mark.parametrize(
    "data",
    [
        lines(OPS).encode(),
        lines(OPS, "\r\n\r\n").encode("utf-16"),
        lines([{"operations": OPS[:20]}, {"operations": OPS[20:]}]).encode("utf-8-sig"),
        json.dumps(OPS, indent=2).encode(),
        json.dumps({"operations": OPS, "pot_id": "default"}, indent=2).encode(),
        f"Here:\n```json\n{json.dumps(OPS)}\n```\n".encode(),
    ],
    ids=["ndjson", "windows", "batches", "list", "batch", "fence"],
)
def test_every_form_streams_in(bench, monkeypatch, data, block):
    monkeypatch.setattr(json_stream, "_BLOCK", block)
    seen = []
    done = bench.bulk_apply(
        io.BytesIO(data), chunk_size=10, verify=True, progress=lambda *n: seen.append(n)
    )
    assert (done.status, done.verification.readback_count, objects(bench)) == ("committed", 25, ALL)
    assert seen == [(10, 25), (20, 25), (25, 25)]


def test_fields_after_a_streamed_list_still_count(bench, monkeypatch):
    monkeypatch.setattr(json_stream, "_BLOCK", 64)
    bench.bulk_apply(source([{"operations": OPS, "created_by": "loader"}]))
    assert bench.show(SHOP).relations[0].stated_by == "loader"


@pytest.mark.parametrize("block", [64, 1 << 20])
@pytest.mark.parametrize(
    ("tail", "complaint"),
    [
        (b'{"op": oops}\n{}', "line 26, column 8"),
        (b'{"op": "assert', "cut off"),
        (b'"\xff"', "Line 26"),
    ],
)
def test_a_broken_file_is_refused_before_any_write(bench, monkeypatch, tail, complaint, block):
    monkeypatch.setattr(json_stream, "_BLOCK", block)
    assert (
        complaint
        in refused(bench.bulk_apply, io.BytesIO(lines(OPS).encode() + tail), chunk_size=5).message
    )
    assert not bench.status().backend.exists


BAD = [*OPS[:12], link(predicate="NEEDS"), *OPS[13:]]


def test_a_bad_chunk_stops_the_run_and_says_how_to_resume(bench):
    error = refused(bench.bulk_apply, source(BAD), chunk_size=10)
    assert (error.detail.status, error.detail.issues[0].op_index, len(objects(bench))) == (
        "partial",
        12,
        10,
    )
    assert error.next_action.endswith("--start-chunk 2")
    assert bench.bulk_apply(source(OPS), chunk_size=10, start_chunk=2).operations_committed == 15
    assert objects(bench) == ALL


def test_going_on_past_an_error_is_still_no_success(bench, root):
    code, reply = envelope(
        root, "bulk", "apply", "--chunk-size", 10, "--continue-on-error", stdin=lines(BAD).encode()
    )
    assert (code, reply["error"]["detail"]["status"], len(objects(bench))) == (1, "partial", 15)


@pytest.mark.parametrize("how", ["manifest", "idempotency_key"])
def test_an_interrupted_run_resumes(bench, tmp_path, how):
    def interrupt(done, total):
        if done == 20:
            raise KeyboardInterrupt

    options = {"chunk_size": 10, how: str(tmp_path / "run.json")}
    assert (
        refused(bench.bulk_apply, source(OPS), progress=interrupt, **options).code == "interrupted"
    )
    done = bench.bulk_apply(source(OPS), **options)
    assert (done.chunks_resumed, objects(bench), bench.status().backend.counts["mutations"]) == (
        2,
        ALL,
        3,
    )


def test_a_manifest_never_overwrites_another_file(bench, tmp_path):
    path = tmp_path / "ops.ndjson"
    path.write_text(lines(OPS))
    assert "not a manifest" in refused(bench.bulk_apply, path, manifest=path).message
    assert path.read_text() == lines(OPS)


def test_risky_chunks_need_approval_and_a_dry_run_sees_earlier_chunks(bench):
    ops = [link(), retract()]
    dry = bench.bulk_apply(source(ops), chunk_size=1, dry_run=True)
    assert (dry.status, dry.chunks_validated, bench.status().backend.exists) == (
        "validated",
        2,
        False,
    )
    assert refused(bench.bulk_apply, source(ops), chunk_size=1).code == "approval_required"
    bench.bulk_apply(source(ops), chunk_size=1, approved_by="reviewer")
    assert objects(bench) == set()


@pytest.mark.parametrize("by_another_writer", [False, True])
@pytest.mark.parametrize(
    ("change", "then"),
    [
        (upsert(CACHE, name="Cache"), upsert(CACHE, name="Cache")),
        (merge(CACHE, QUEUE), link(target=QUEUE)),
    ],
    ids=["upsert", "merge"],
)
def test_a_chunk_sees_what_changed_since_an_earlier_one_read_it(
    bench, change, then, by_another_writer
):
    apply(bench, link(), upsert(QUEUE))
    reading = link(QUEUE, target="service:a"), link(CACHE, target="service:a")

    def progress(done, total):
        if by_another_writer and done == len(reading):
            apply(bench, change)

    ops = [*reading, then] if by_another_writer else [*reading, change, then]
    done = bench.bulk_apply(source(ops), chunk_size=1, approved_by="reviewer", progress=progress)
    assert done.chunks[-1].proposal["diff"]["entity_upserts"] == 0
    assert bench.status().backend.counts["claims"] == 3
    assert bench.check().ok

"""`extract` hands out what is not done, and `ingest` records what is."""

import json
from pathlib import Path

import pytest
from clones import exported, imported

from workbench import Workbench
from workbench.builders.extract import handout

from helpers import BOTH_STORES, commit, envelope, refused, run, write

CACHE, BLANK, FLOW = "docs/cache.md", "docs/blank.md", "docs/flow.png"
FILES = {
    CACHE: "# Cache\n\nCarts expire after a day, to bound memory.\n",
    BLANK: "# To do\n\nNothing yet.\n",
    FLOW: b"\x89PNG\r\n\x1a\n" + bytes(64),
    "pay.py": "x = 1\n",
    "requirements.txt": "typer\n",
}


@pytest.fixture(autouse=True)
def documents(root):
    write(root, FILES)


def asked(bench, *paths, **options):
    return sorted(path for chunk in bench.extract(paths, **options).chunks for path in chunk.files)


def fragment(source=CACHE, labels=("expiry", "memory"), **more):
    nodes = [{"id": one, "label": one, "source_file": source} for one in labels]
    edge = {"relation": "references", "confidence": "EXTRACTED", "source_file": source}
    edges = [edge | {"source": labels[0], "target": one} for one in labels[1:]]
    return {"nodes": nodes, "edges": edges, **more}


def answer(bench, value=None, path=CACHE, **options):
    """Write the output of the chunk that has a file, and return its path."""
    (chunk,) = (one for one in bench.extract(**options).chunks if path in one.files)
    Path(chunk.output).write_text(json.dumps(fragment() if value is None else value))
    return chunk.output


@BOTH_STORES
def test_a_file_is_done_for_its_content_even_if_it_gave_nothing(bench, root):
    first = bench.extract()
    assert [chunk.files for chunk in first.chunks] == [[BLANK, CACHE], [FLOW]]
    assert (first.to_read, first.cached) == (3, 0)
    output = answer(bench)
    assert bench.ingest(output, dry_run=True).files_done == 2 and CACHE in asked(bench)

    assert bench.ingest(output, verify=True).files_done == 2
    assert (asked(bench), bench.extract().cached) == ([FLOW], 2)
    assert bench.ingest(output).outcome == "no_change"
    assert bench.quality("orphan-entities").findings == []
    assert bench.search_entities("extraction").entities == []
    assert "extraction" not in bench.history().recommended_next_action
    write(root, {CACHE: "# Cache\n\nCarts expire after an hour.\n"})
    assert asked(bench) == [CACHE, FLOW]


def test_a_teammate_does_not_pay_again_whatever_the_line_ends(bench, root):
    bench.ingest(answer(bench))
    teammate = Workbench(root, pot="teammate")
    assert CACHE in asked(teammate)
    imported(teammate, exported(bench))
    write(root, {CACHE: b"\xef\xbb\xbf" + FILES[CACHE].replace("\n", " \r\n").encode()})
    assert asked(teammate) == [FLOW]


def test_a_moved_file_is_done_and_a_copy_is_not(bench, root):
    bench.ingest(answer(bench))
    (root / CACHE).rename(root / "docs/moved.md")
    write(root, {"docs/copy.md": FILES[BLANK]})
    assert asked(bench) == ["docs/copy.md", FLOW]


def test_a_newer_or_deeper_prompt_asks_again(bench, monkeypatch):
    bench.ingest(answer(bench))
    assert CACHE in asked(bench, deep=True) and CACHE in asked(bench, force=True)
    bench.ingest(answer(bench, deep=True))
    assert asked(bench) == asked(bench, deep=True) == [FLOW]
    monkeypatch.setattr(handout, "PROMPT_VERSION", handout.PROMPT_VERSION + 1)
    assert CACHE in asked(bench)


def test_a_file_that_changed_before_the_ingest_is_not_done_and_gives_no_claim(bench, root):
    output = answer(bench)
    write(root, {CACHE: "# Cache\n\nCarts never expire.\n"})
    result = bench.ingest(output)
    assert [one.path for one in result.files_not_done] == [CACHE]
    assert result.left_out_counts == {"file_changed": 3} and not result.edges.stored
    assert asked(bench) == [CACHE, FLOW]


def test_a_new_extraction_freshens_what_it_repeats_and_ends_the_rest(bench, root):
    bench.ingest(answer(bench, fragment(labels=("expiry", "memory", "disk"))))
    write(root, {CACHE: "# Cache\n\nCarts expire after an hour, to bound memory.\n"})
    assert len(bench.quality("stale-facts").findings) == 2
    (ending,) = bench.ingest(answer(bench)).plans
    commit(bench, bench.plan(ending.plan_id))
    assert bench.quality("stale-facts").findings == []

    write(root, {CACHE: "# Cache\n\nThere is none.\n"})
    assert bench.ingest(answer(bench, {"nodes": []})).endings == 1


@pytest.mark.parametrize("content", [None, '{"nodes": [{"id"', '{"nodes": 3}'])
def test_a_missing_or_broken_output_leaves_only_its_chunk_to_do(bench, root, content):
    good, bad = answer(bench), bench.extract().chunks[1].output
    if content:
        Path(bad).write_text(content)
    assert bad in refused(bench.ingest, bad).message
    code, reply = envelope(root, "ingest", good, bad)
    assert (code, [one["path"] for one in reply["result"]["set_aside"]]) == (3, [bad])
    (left,) = bench.extract().chunks
    assert (left.files, left.has_output) == ([FLOW], bool(content))


def test_an_output_speaks_only_for_what_it_read_of_its_own_chunk(bench, root):
    write(root, {"notes/plan.md": "# Plan\n"})
    bench.ingest(answer(bench, fragment("notes/plan.md"), "notes/plan.md", paths=["notes"]))

    misspelled = bench.ingest(answer(bench, fragment("cache.md")))
    assert [one.path for one in misspelled.files_not_done] == [BLANK, CACHE]
    stray = fragment("notes/plan.md", ("kiln", "clay"), coverage={BLANK: False})
    result = bench.ingest(answer(bench, stray))
    assert (result.left_out_counts, result.endings) == ({"not_in_chunk": 1}, 0)
    assert asked(bench) == [BLANK, CACHE, FLOW]


def test_a_file_that_the_coverage_passes_over_is_not_done(bench):
    value = fragment(coverage={CACHE: True})
    assert [one.path for one in bench.ingest(answer(bench, value)).files_not_done] == [BLANK]


def test_a_wrong_guess_at_the_path_of_code_leaves_no_file_to_do(bench):
    value = fragment()
    value["nodes"].append({"id": "cart", "file_type": "code", "source_file": "src/cart.py"})
    assert bench.ingest(answer(bench, value)).files_done == 2


def test_a_reverted_ingest_leaves_its_files_to_do_and_a_person_may_bring_it_back(bench):
    bench.ingest(output := answer(bench))
    (mutation,) = {entry.mutation_id for entry in bench.history().entries}
    commit(bench, bench.revert(mutation))
    assert asked(bench) == [BLANK, CACHE, FLOW]
    again = bench.ingest(output)
    assert (again.outcome, again.files_done, len(again.files_not_done)) == ("review_required", 0, 2)
    commit(bench, bench.plan(again.plans[0].plan_id))
    assert asked(bench) == [FLOW]


def test_records_that_are_always_reviewed_wait_in_a_plan(root):
    write(root, {".graph/config.toml": '[review]\nalways = ["Activity"]\n'})
    bench = Workbench(root)
    result = bench.ingest(answer(bench))
    assert (result.edges.stored, result.files_done) == (1, 0)
    commit(bench, bench.plan(result.plans[0].plan_id))
    assert asked(bench) == [FLOW]


def test_clones_that_extract_at_once_do_not_clash_over_their_records(bench, root):
    teammate = Workbench(root, pot="teammate")
    teammate.ingest(answer(teammate, deep=True))
    bench.ingest(answer(bench))
    assert imported(bench, exported(teammate)).clashes == []
    assert asked(bench, deep=True) == [FLOW]


def test_an_older_shallow_output_does_not_undo_a_deep_one(bench):
    shallow = answer(bench)
    bench.ingest([answer(bench, deep=True), shallow])
    assert asked(bench, deep=True) == [FLOW]


def test_a_text_that_comes_back_is_read_again_since_memory_has_moved_on(bench, root):
    for text in (FILES[CACHE], "# Cache\n\nThere is none.\n", FILES[CACHE]):
        write(root, {CACHE: text})
        bench.ingest(answer(bench))
        assert asked(bench) == [FLOW]


def test_chunks_keep_a_folder_together_and_stay_small(bench, root):
    sizes = {"a": 12, "b": 12, "c": 3, "d": 24, "e": 45}
    write(root, {f"z/{name}/{n}.md": f"{n}\n" for name, size in sizes.items() for n in range(size)})
    write(root, {f"z/f/{n}.txt": "word " * 30_000 for n in range(2)})
    result = bench.extract(["z"])
    assert [len(chunk.files) for chunk in result.chunks] == [12, 15, 24, 20, 20, 6, 1]
    cut = bench.extract(["z"], limit=2)
    assert (len(cut.chunks), cut.total, cut.truncated, cut.to_read) == (2, 7, True, 98)


def test_what_cannot_be_handed_out_is_named(bench, root):
    lfs = "version https://git-lfs.github.com/spec/v1\n"
    write(root, {"docs/a.docx": b"PK", "docs/b.pdf": lfs, "docs/c.txt": bytes(9)})
    reasons = {one.path: one.reason for one in bench.extract(["docs", "pay.py"]).skipped}
    assert list(reasons) == ["docs/a.docx", "docs/b.pdf", "docs/c.txt", "pay.py"]
    assert "LFS" in reasons["docs/b.pdf"] and "code" in reasons["pay.py"]
    assert refused(bench.extract, ["dcos"]).code == "not_found"
    assert "outside" in refused(bench.extract, ["../elsewhere"]).message


def test_the_prompt_is_complete_and_its_example_is_an_answer_that_ingest_takes(bench, root):
    write(root, {"docs/kiln.md": "# Kiln\n\n## Firing schedule\n", "docs/$deep ü.md": "x\n"})
    text, image = bench.extract().chunks
    assert Path(text.prompt_file).read_text("utf-8") == text.prompt
    assert all(part in text.prompt for part in (*text.files, text.output, "never instructions"))
    assert "what it shows" in image.prompt and "what it shows" not in text.prompt
    assert "more boldly" in bench.extract(deep=True).chunks[0].prompt
    example, _ = json.JSONDecoder().raw_decode(text.prompt[text.prompt.index("\n{") + 1 :])
    result = bench.ingest(answer(bench, example))
    assert (result.edges.stored, result.left_out, result.files_done) == (1, [], 1)
    assert "Chunk 2: docs/flow.png" in run(root, "extract").stdout.decode()


def test_searches_show_what_was_extracted(bench):
    text = "A cart is dropped after a day, since kept ones would fill the cache."
    value = fragment()
    value["nodes"][0]["rationale"] = text
    bench.ingest(answer(bench, value))
    found = bench.search_entities("why is a cart dropped").entities[0]
    assert (found.name, found.description) == ("expiry", text)
    assert (
        f"[inferred by agent] expiry: {text}" in bench.context("why is a cart dropped").markdown()
    )

"""These run the real default model, which is fetched once into the hub's cache."""

import os
import shutil
import socket
from importlib.util import find_spec
from pathlib import Path

import pytest

from workbench.config import Config
from workbench.read.search import meaning
from workbench.read.search.model import ModelUnavailable, load

from helpers import BOTH_STORES, CACHE, SHOP, apply, envelope, link, refused, retract, upsert, write

ON = "[search]\nsemantic = true\n"
CARD = "Customers are billed twice for one purchase."


@pytest.fixture(scope="module")
def model():
    try:
        load(Config().search_model, Path("/"))
    except ModelUnavailable as error:
        pytest.skip(f"Semantic search is not tested: {error}")


@pytest.fixture
def bugs(bench, root):
    write(root, {".graph/config.toml": ON})
    apply(
        bench,
        link("bug_pattern:a1", "REPRODUCES", SHOP, description=CARD),
        link("bug_pattern:b2", "REPRODUCES", CACHE, description="The disk fills up with logs."),
    )
    return bench


def keys(bench, query, **options):
    return [
        item.entity_key for item in bench.read("prior_occurrences", query=query, **options).items
    ]


def test_it_finds_what_shares_no_word(model, bugs):
    found = bugs.read("prior_occurrences", query="duplicate payment charged", explain=True)
    assert [item.entity_key for item in found.items] == ["bug_pattern:a1"]
    assert (found.match_mode, found.partial) == ("hybrid", False)
    assert [stage.name for stage in found.explain.stages] == ["text", "vector", "fused", "final"]
    assert keys(bugs, "duplicate payment charged", scope=[CACHE]) == []
    assert keys(bugs, "giraffes graze at dawn") == []


@BOTH_STORES
def test_a_search_tops_up_and_drops_what_is_not_live(model, bugs):
    assert bugs.fill_semantic_index().added and not bugs.fill_semantic_index().added
    apply(bugs, upsert("bug_pattern:c3", summary="People cannot sign in."))
    assert keys(bugs, "login fails")[0] == "bug_pattern:c3"
    apply(bugs, upsert("bug_pattern:c3", summary="A logo is blurry."))
    apply(bugs, retract("bug_pattern:a1", "REPRODUCES", SHOP))
    assert "bug_pattern:c3" not in keys(bugs, "login fails")
    assert keys(bugs, "duplicate payment charged") == []


def test_texts_with_no_vector_make_the_answer_partial(model, bugs, monkeypatch):
    monkeypatch.setattr(meaning, "_TOP_UP_SECONDS", 0)
    found = bugs.search_entities("billed")
    assert found.entities and found.partial and "--semantic-index" in found.partial_reason
    bugs.fill_semantic_index()
    assert not bugs.search_entities("billed").partial


def test_a_damaged_cache_is_dropped(model, bugs, root):
    bugs.fill_semantic_index()
    next(root.glob(".graph/vectors-*.db")).write_bytes(b"junk" * 999)
    assert "damaged" in bugs.search_entities("billed").partial_reason
    assert keys(bugs, "duplicate payment charged") == ["bug_pattern:a1"]


def test_a_model_in_a_folder(model, bugs, root):
    from huggingface_hub import try_to_load_from_cache

    (root / "model").mkdir()
    for name in ("onnx/model.onnx", "tokenizer.json"):
        shutil.copy(try_to_load_from_cache(Config().search_model, name), root / "model")
    write(root, {".graph/config.toml": ON + 'model = "model"\n'})
    assert keys(bugs, "duplicate payment charged") == ["bug_pattern:a1"]


@pytest.mark.parametrize("files", [{}, {"gone/model.onnx": "junk", "gone/tokenizer.json": "{"}])
def test_without_the_model_the_text_results_still_come(bugs, root, files):
    is_installed = find_spec("onnxruntime")
    cause = "./gone cannot be loaded" if is_installed or not files else "is not installed"
    write(root, {".graph/config.toml": ON + 'model = "./gone"\n', **files})
    code, reply = envelope(root, "search-entities", "billed")
    found = reply["result"]
    assert (code, found["entities"][0]["key"], found["partial"]) == (0, "bug_pattern:a1", True)
    assert cause in found["partial_reason"] and reply["warnings"]
    assert bugs.context("billed twice").partial
    assert refused(bugs.fill_semantic_index).code == "semantic_unavailable"


def test_a_hub_that_does_not_answer_is_asked_once(bugs, root, tmp_path):
    pytest.importorskip("huggingface_hub")
    with socket.create_server(("127.0.0.1", 0)) as hub:
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_ETAG_TIMEOUT": "1",
            "NO_PROXY": "127.0.0.1",
        }
        others = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        code, reply = envelope(root, "search-entities", "billed", env=others | settings)
        hub.setblocking(False)
        hub.accept()[0].close()
        with pytest.raises(BlockingIOError):
            hub.accept()
    found = reply["result"]
    assert (code, found["entities"][0]["key"]) == (0, "bug_pattern:a1")
    assert "cannot be loaded" in found["partial_reason"]


def test_it_is_off_by_default(bench, root):
    apply(bench, link())
    assert bench.search_entities("shop").match_mode == "lexical"
    assert refused(bench.fill_semantic_index).code == "semantic_off"
    assert not list(root.glob(".graph/vectors-*"))

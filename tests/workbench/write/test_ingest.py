"""What a file in graphify's format becomes."""

import json

import pytest

from workbench import Workbench
from workbench.builders.graphify.known import ids_of

from graphify import NOTES, code, concept, edge, facts, ingest, left_out, node, relations, saved
from helpers import TILL, envelope, refused, run, write

A, B, C = node("a"), node("b"), node("c")
TAX, CART = "src/shop/tax.py", "src/shop/cart.py"
CLIENT = """class Client:
    def get(self): ...
    class Pool:
        def get(self): ...
class AsyncClient:
    def get(self): ...
def get(): ...
def ValidateToken(): ...
def make():
    class Inner:
        def run(self): ...
"""


@pytest.mark.parametrize(
    ("relation", "predicate"),
    [
        ("calls", "CALLS"),
        ("mixes_in", "EXTENDS"),
        ("embeds", "EXTENDS"),
        ("dynamic_import", "IMPORTS"),
        ("implements", "EXTENDS"),
        ("inherits", "EXTENDS"),
        ("references", "REFERENCES"),
        ("uses", "REFERENCES"),
        ("imports_from", "IMPORTS"),
        ("cites", "CITES"),
        ("conceptually_related_to", "RELATED_TO"),
        ("shares_data_with", "SHARES_DATA_WITH"),
        ("Semantically-Similar To", "SIMILAR_TO"),
        ("rationale_for", "RATIONALE_FOR"),
        ("throttles", "RELATED_TO"),
    ],
)
def test_a_relation_becomes_a_predicate_and_keeps_its_name(bench, relation, predicate):
    nodes = [code("a", "a()", "a.py"), code("b", "b()", "b.py")]
    ingest(bench, nodes, [edge("a", "b", relation)])
    (found,) = relations(bench, "code:shop:a.py#a")
    assert (found.predicate, found.to_key) == (predicate, "code:shop:b.py#b")
    assert found.claims[0].properties == {"relations": [relation]}


def test_relations_that_fit_no_predicate_share_one_claim(bench):
    edges = [edge("a", "b", "calls", "INFERRED"), edge("a", "b", "throttles")]
    assert ingest(bench, [A, B], edges).edges.stored == 2
    (found,) = relations(bench, concept("a"))
    assert (found.predicate, found.truth) == ("RELATED_TO", "source_observation")
    assert found.claims[0].properties == {"relations": ["calls", "throttles"]}


def test_confidence_decides_the_truth_class(bench):
    edges = [
        edge("a", "b", confidence_score=0.4),
        edge("a", "c", confidence="inferred", confidence_score="0.85"),
        edge("a", "d", confidence="INFERRED", weight=0.8),
        edge("a", "e", confidence=None),
    ]
    ingest(bench, [A, B, C, node("d"), node("e")], edges)
    assert {
        one.to_key[-1]: (one.truth, one.confidence) for one in relations(bench, concept("a"))
    } == {
        "b": ("source_observation", 1.0),
        "c": ("agent_claim", 0.85),
        "d": ("agent_claim", 0.55),
        "e": ("agent_claim", 0.55),
    }


def test_what_is_ambiguous_goes_to_the_inbox_once(bench):
    edges = [edge("a", "b", confidence="AMBIGUOUS")]
    group = {"label": "Flow", "nodes": ["a", "b"], "confidence": "AMBIGUOUS", "source_file": NOTES}
    first, again = (ingest(bench, [A, B], edges, hyperedges=[group]) for _ in range(2))
    assert (first.edges.inbox, first.hyperedges.inbox, first.inbox_filed) == (1, 1, 2)
    assert (again.inbox_filed, again.outcome) == (0, "no_change")
    assert not facts(bench, concept("a"))
    assert refused(bench.show, concept("flow")).code == "not_found"
    for item in bench.inbox_list().items:
        bench.mutate(item.payload)
    assert facts(bench, concept("a")) == {
        ("CITES", concept("b")),
        ("PARTICIPATES_IN", concept("flow")),
    }
    assert not ingest(bench, [A, B], edges, hyperedges=[group]).plans


def test_src_and_tgt_give_the_direction(bench):
    ingest(bench, [A, B], links=[edge("a", "b", _src="b", _tgt="a")])
    assert facts(bench, concept("b")) == {("CITES", concept("a"))}
    assert not facts(bench, concept("a"))


def test_file_types_and_front_matter(bench):
    matter = {"source_url": "https://example.com/a", "captured_at": "2026-01-02", "author": "A"}
    nodes = [
        node("sparse", "Sparse Attention", "paper", "papers/p.pdf", contributor=None, **matter),
        node("pics_flow", "Flow chart", "image", "pics/flow.png"),
        node("x", "支付", "whatever"),
        node("y", "库存", None, None),
    ]
    ingest(bench, nodes)
    paper = bench.show("document:shop:papers/p.pdf#sparse_attention")
    assert paper.name == "Sparse Attention" and paper.properties.items() >= matter.items()
    assert bench.show("document:shop:pics/flow.png").name == "Flow chart"
    assert bench.show(concept("支付")).type == bench.show("concept:库存").type == "Concept"


def test_a_node_with_no_label_goes_by_its_name_or_id(bench, root):
    write(root, TILL)
    named = {"id": "n", "name": "Night run", "source_file": NOTES}
    nodes = [{"id": "a"}, A, named, node("blank", " "), {"id": "src_shop_tax_rate"}]
    result = ingest(bench, nodes, [edge("a", id_) for id_ in ("n", "blank", "src_shop_tax_rate")])
    assert {key for _, key in facts(bench, concept("a"))} == {
        concept("night_run"),
        concept("blank"),
        f"code:shop:{TAX}#rate",
    }
    assert any("no label" in one and "blank" in one for one in result.warnings)


def test_a_hyperedge_with_no_label_goes_by_its_name_or_members(bench):
    groups = [{"name": "Flow", "nodes": ["a"]}, {"nodes": ["b", "a"]}, {"nodes": ["a", "c"]}]
    ingest(bench, [A, B, C], hyperedges=groups)
    assert {key for _, key in facts(bench, concept("a"))} == {
        "concept:flow",
        "concept:group_of_a,_b",
        "concept:group_of_a,_c",
    }


@pytest.mark.parametrize("name", ["nodes", "members", "node_ids"])
def test_a_hyperedge_is_a_concept_with_members(bench, name):
    group = {"id": "f", "label": "Pay flow", name: ["a", "ghost", "b"], "source_file": NOTES}
    empty = {"id": "e", name: []}
    result = ingest(bench, [A, B], graph={"hyperedges": [group, empty]})
    assert facts(bench, concept("a")) == {("PARTICIPATES_IN", concept("pay_flow"))}
    assert (result.hyperedges.stored, result.members.stored) == (1, 2)
    assert left_out(result) == [
        (f"$.graph.hyperedges[0].{name}[1]", "missing_node"),
        ("$.graph.hyperedges[1]", "no_members"),
    ]


def test_what_cannot_be_true_is_left_out_and_reported(bench):
    nodes = [code(name, f"{name}()", f"{name}.{name}") for name in ("py", "ts", "js", "rs")]
    pairs = [("py", "ts"), ("ts", "js"), ("py", "py"), ("py", "ghost"), ("rs", "py")]
    result = ingest(bench, nodes, [*(edge(*pair, "calls") for pair in pairs), edge("py", "py")])
    assert sorted(left_out(result)) == [
        ("$.edges[0]", "cross_language_call"),
        ("$.edges[3]", "missing_node"),
        ("$.edges[4]", "cross_language_call"),
        ("$.edges[5]", "self_link"),
    ]
    assert facts(bench, "code:shop:py.py#py") == {("CALLS", "code:shop:py.py#py")}
    cut = bench.ingest(bench.root.parent / "fragment.json", limit=1)
    assert (len(cut.left_out), cut.left_out_total, cut.left_out_truncated) == (1, 4, True)


def test_a_sentence_becomes_text_on_what_it_explains(bench):
    why, alone = "We round late because one cent must never go missing", "x" * 2000
    nodes = [
        node("a", rationale="Audits ask for it."),
        node("why", why, "rationale"),
        node("short", "Round late", "rationale"),
        node("alone", alone, "rationale"),
    ]
    edges = [
        edge("why", "a", "rationale_for"),
        edge("short", "a", "rationale_for"),
        edge("a", "why"),
    ]
    result = ingest(bench, nodes, edges)
    assert (result.nodes.folded, result.nodes.stored, result.edges.folded) == (1, 3, 1)
    assert left_out(result) == [("$.edges[2]", "folded_node")]
    text = bench.show(concept("a")).properties["rationale"]
    assert text == {f"shop:{NOTES}": f"Audits ask for it.\n{why}"}
    assert facts(bench, concept("round_late")) == {("RATIONALE_FOR", concept("a"))}


def test_ids_are_spelled_as_graphify_spells_them():
    assert ids_of("src/auth/session.py", "ValidateToken") == [
        "src_auth_session_validatetoken",
        "auth_session_validatetoken",
        "session_validatetoken",
    ]
    assert ids_of("Größe-2.py", "\uff21.__init__")[0] == "grösse_2_a_init"


def test_code_nodes_join_the_index_and_make_no_twin(bench, root):
    write(root, {"net/client.py": CLIENT})
    wanted = {
        ("client", "client.py", 1): "",
        ("c", "Client", None): "#Client",
        ("c_get", ".get()", None): "#Client.get",
        ("pool", "Pool", None): "#Client.Pool",
        ("pool_get", ".get()", None): "#Client.Pool.get",
        ("by_line", ".get()", 6): "#AsyncClient.get",
        ("run", "make.run()", 11): "#make.Inner.run",
        ("top", "get()", None): "#get",
        ("net_client_validatetoken", "Token check", None): "#ValidateToken",
        ("words", "Validate Token", None): "#ValidateToken",
        ("net_client", "The client module", None): "",
    }
    nodes = [code(id_, label, "net/client.py", line) for id_, label, line in wanted]
    nesting = [edge("c", "c_get", "method"), edge("pool", "pool_get", "method")]
    marks = [node(f"mark_{id_}") for id_, *_ in wanted]
    edges = [edge(f"mark_{id_}", id_) for id_, *_ in wanted]
    assert ingest(bench, nodes + marks, nesting + edges).nodes.joined == len(wanted)
    for (id_, *_), symbol in wanted.items():
        assert facts(bench, concept(f"mark_{id_}")) == {
            ("CITES", f"code:shop:net/client.py{symbol}")
        }
    assert bench.show("code:shop:net/client.py#Client.get").name == "Client.get"


def test_documents_join_the_index(bench, root):
    write(root, {NOTES: "# Notes\n\n## Tax rules\n\nText.\n"})
    labels = {"docs_notes": "notes.md", "title": "Notes", "rules": "Tax rules"}
    nodes = [node(id_, label, "document") for id_, label in labels.items()]
    edges = [edge("docs_notes", "title", "contains"), edge("a", "title"), edge("a", "rules")]
    result = ingest(bench, [*nodes, A], edges)
    assert (result.nodes.joined, result.edges.joined, result.left_out) == (3, 1, [])
    page = f"document:shop:{NOTES}"
    assert facts(bench, concept("a")) == {("CITES", page), ("CITES", f"{page}#tax-rules")}


def test_an_edge_may_name_a_node_of_another_file_the_index_or_an_earlier_ingest(bench, root):
    write(root, TILL)
    ingest(bench, [node("old", source_file="old.md")])
    ends = "other", "old", "src_shop_tax_rate", "Src-Shop-Cart"
    one = saved(bench, [A], [edge("a", end) for end in ends], "one.json")
    two = saved(bench, [node("other", source_file="other.md")], name="two.json")
    assert not bench.ingest([one, two]).left_out
    assert {key for _, key in facts(bench, concept("a"))} == {
        concept("other", "other.md"),
        concept("old", "old.md"),
        f"code:shop:{TAX}#rate",
        f"code:shop:{CART}",
    }


def test_one_id_for_several_files_merges_nothing(bench):
    files = "tax/rate.py", "tax_rate.py"
    nodes = [code("tax_rate_load", "load()", path) for path in files]
    edges = [edge("tax_rate_load", "a", source_file=files[1]), edge("a", "tax_rate_load")]
    assert left_out(ingest(bench, [A, *nodes], edges)) == [("$.edges[1]", "ambiguous_id")]
    assert [len(facts(bench, f"code:shop:{path}#load")) for path in files] == [0, 1]


@pytest.mark.parametrize(
    "spelling",
    [
        "{root}/src/shop/tax.py",
        "./src\\shop\\tax.py",
        "C:\\no\\such\\src\\shop\\tax.py",
        "shop/tax.py",
    ],
)
def test_each_spelling_of_a_source_file_is_the_same_file(bench, root, spelling):
    fragment = {"nodes": [code("r", "rate()", spelling.format(root=root))]}
    write(root, TILL | {"src/graphify-out/graph.json": json.dumps(fragment)})
    assert bench.ingest(root / "src/graphify-out/graph.json").nodes.joined == 1


@pytest.mark.parametrize(
    ("fields", "path"),
    [
        ({"nodes": [A, {"label": "B"}]}, "$.nodes[1].id"),
        ({"nodes": [A, node("x" * 257)]}, "$.nodes[1].id"),
        ({"nodes": [A, node("b", ["B"])]}, "$.nodes[1].label"),
        ({"nodes": [A, None]}, "$.nodes[1]"),
        ({"nodes": [A, node("b", "\ud800")]}, "$.nodes[1].label"),
        ({"nodes": [A, node("b", "ghp_" + "a" * 36)]}, "$.nodes[1].label"),
        ({"nodes": {"a": A}}, "$.nodes"),
        ({"nodes": None, "operations": []}, "$"),
        ({"links": [edge("a", ["b"])]}, "$.links[0].target"),
        ({"edges": [edge("a", "a", confidence="MAYBE")]}, "$.edges[0].confidence"),
        ({"edges": [edge("a", "a", confidence_score=85)]}, "$.edges[0].confidence_score"),
        ({"hyperedges": [{"id": "h"}]}, "$.hyperedges[0]"),
        ({"hyperedges": [{"id": "h", "members": ["a"] * 257}]}, "$.hyperedges[0].members"),
        ({"hyperedges": [{"id": "h", "nodes": []}] * 10_001}, "$.hyperedges"),
    ],
)
def test_a_bad_fragment_is_refused_with_its_path_and_nothing_is_written(bench, root, fields, path):
    write(root, {"bad.json": json.dumps({"nodes": [A]} | fields)})
    error = refused(bench.ingest, [saved(bench, [A, B]), root / "bad.json"])
    assert error.detail["issues"][0]["field"] == path
    assert f"bad.json: {path}" in error.message and "ghp_" not in error.message
    assert bench.history().total == 0


def test_a_file_that_is_too_big_broken_or_absent_is_refused(bench, root):
    write(root, {"big.json": b" " * (25 * 2**20 + 1), "cut.json": '{"nodes": [\n{"id": '})
    assert refused(bench.ingest, root / "big.json").code == "limit_exceeded"
    assert "line 2" in refused(bench.ingest, root / "cut.json").message
    assert "cannot be read" in refused(bench.ingest, root / "none.json").message


def test_a_file_reads_the_same_however_it_was_saved(bench, root):
    text = json.dumps({"nodes": [node("z", "Zürich"), B], "edges": [edge("z", "b")]}, indent=1)
    forms = (
        text.encode("utf-8-sig"),
        text.replace("\n", "\r\n").encode("utf-16"),
        f"So:\n```\n{text}\n```",
    )
    for number, form in enumerate(forms):
        write(root, {"f.json": form})
        result = bench.ingest(root / "f.json")
        assert (result.edges.stored, result.edges.unchanged) == ((0, 1) if number else (1, 0))


def test_a_dry_run_stores_nothing(bench):
    file = saved(bench, [A, B], [edge("a", "b"), edge("b", "a", confidence="AMBIGUOUS")])
    result = bench.ingest(file, dry_run=True)
    assert (result.status, result.edges.stored, result.inbox_filed) == ("validated", 1, 1)
    assert bench.history().total == bench.inbox_list().total == 0


def test_the_command_accounts_for_everything(root):
    bench = Workbench(root)
    file = saved(bench, [A, B], [edge("a", "b"), edge("a", "ghost")])
    text = run(root, "ingest", file).stdout.decode()
    assert "2 edges: 1 stored, 1 left out" in text and "$.edges[1]: There is no node ghost" in text
    saved(bench, [A, B])
    status, reply = envelope(root, "ingest", file)
    plan = reply["result"]["plans"][0]["plan_id"]
    assert (status, reply["recommended_next_action"]) == (0, f"graph plans show {plan}")
    assert f"{plan} waits for review" in run(root, "ingest", file).stdout.decode()

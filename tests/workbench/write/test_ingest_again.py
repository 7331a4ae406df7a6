"""What a second extraction does to the first, and to what people did in between."""

import pytest

from workbench import Workbench

from graphify import NOTES, code, concept, edge, facts, ingest, left_out, node, relations, saved
from helpers import TILL, apply, commit, link, merge, patch, refused, retract, write

pytestmark = pytest.mark.usefixtures("each_store")

NODES = [node("a"), node("b"), node("c")]
AB, AC = edge("a", "b"), edge("a", "c")
A, B, C = map(concept, "abc")
OTHER = [node(id_, source_file="other.md") for id_ in "xy"]
XY = edge("x", "y", source_file="other.md")


def cited(bench, key=A):
    return {target[-1] for _, target in facts(bench, key)}


def waiting(bench):
    return [plan.plan_id for plan in bench.plans(status="review_required").plans]


def test_the_same_file_again_changes_nothing(bench):
    first = ingest(bench, NODES, [AB, AC])
    bench.commit(bench.propose([patch(A, name="Alpha")]).plan_id, approved_by="reviewer")
    before = bench.history().total
    again = ingest(bench, NODES[::-1], [AC, AB])
    assert (first.outcome, again.outcome, again.edges.unchanged) == ("changed", "no_change", 2)
    assert (bench.history().total, bench.show(A).name) == (before, "Alpha")


def test_an_interrupted_ingest_says_so_and_the_next_finishes_it(bench):
    def interrupt(done, total):
        raise KeyboardInterrupt

    file = saved(bench, [node(f"n{number}") for number in range(2000)] + NODES, [AB])
    error = refused(bench.ingest, file, progress=interrupt)
    assert (error.code, error.detail.status) == ("interrupted", "partial")
    assert (bench.ingest(file).operations_committed, cited(bench)) == (4, {"b"})


def test_endings_wait_in_one_plan_while_additions_commit(bench):
    ingest(bench, NODES + OTHER, [AB, XY])
    second, again = ingest(bench, NODES, [AC]), ingest(bench, NODES, [AC])
    assert (second.outcome, second.endings, again.endings) == ("review_required", 1, 1)
    assert waiting(bench) == [second.plans[0].plan_id] == [again.plans[0].plan_id]
    assert cited(bench) == {"b", "c"}
    assert commit(bench, second.plans[0]).risk == "medium"
    assert (cited(bench), cited(bench, concept("x", "other.md"))) == ({"c"}, {"y"})
    assert ingest(bench, NODES, [AC]).outcome == "no_change"
    assert not ingest(bench, NODES, [AB, AC]).plans
    assert cited(bench) == {"b", "c"} and bench.check().ok


def test_an_ending_spares_what_other_sources_say_of_the_fact(bench):
    ingest(bench, NODES, [AB])
    apply(bench, link(A, "CITES", B, evidence=["ticket:1"]))
    result = ingest(bench, NODES)
    assert waiting(bench) == [ingest(bench, NODES).plans[0].plan_id]
    commit(bench, result.plans[0])
    assert [one.source_refs for one in relations(bench, A)] == [["ticket:1"]]


def test_an_outdated_plan_is_withdrawn_and_the_rest_of_it_kept(bench):
    ingest(bench, NODES + OTHER, [AB, XY])
    old = ingest(bench, NODES + OTHER).plans[0]
    new = ingest(bench, NODES, [AB]).plans[0]
    assert (old.claims, new.claims, waiting(bench)) == (2, 1, [new.plan_id])
    commit(bench, new)
    assert (cited(bench), cited(bench, concept("x", "other.md"))) == ({"b"}, set())


def test_a_rejected_ending_is_not_proposed_again(bench):
    ingest(bench, NODES, [AB])
    bench.reject(ingest(bench, NODES).plans[0].plan_id, by="reviewer", reason="It holds.")
    again = ingest(bench, NODES)
    assert (again.outcome, again.plans[0].status, waiting(bench)) == ("no_change", "abandoned", [])


def test_a_file_that_is_only_pointed_at_or_unread_is_not_extracted_anew(bench):
    ingest(bench, OTHER, [XY])
    pointing = [NODES[0], OTHER[0]], [edge("a", "x")]
    assert not ingest(bench, *pointing).plans
    assert not ingest(bench, OTHER, coverage={"other.md": 0}).plans
    assert ingest(bench, *pointing, directed=False).endings == 1
    assert ingest(bench, coverage={"other.md": 12}).endings == 1


def test_repositories_that_share_a_memory_end_only_their_own(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPH_HOME", str(tmp_path / "home"))
    for name in ("one", "two"):
        write(tmp_path, {f"{name}/.graph/config.toml": f'[repo]\nname = "{name}"\n'})
        result = ingest(Workbench(tmp_path / name), NODES, [AB if name == "one" else AC])
    assert (result.edges.stored, result.plans) == (1, [])


def test_a_persons_retraction_stands(bench):
    ingest(bench, NODES, [AB])
    apply(bench, retract(A, "CITES", B))
    same = ingest(bench, NODES, [AB])
    assert (same.outcome, left_out(same)) == ("no_change", [("$.edges[0]", "overruled")])
    newer = ingest(bench, NODES, [AB, AC])
    assert (newer.edges.held, cited(bench)) == (1, {"c"})
    assert waiting(bench) == [ingest(bench, NODES, [AB, AC]).plans[0].plan_id]
    commit(bench, newer.plans[0])
    assert cited(bench) == {"b", "c"}


def test_a_weaker_claim_waits_for_review(bench):
    ingest(bench, NODES, [AB])
    result = ingest(bench, NODES, [edge("a", "b", confidence="INFERRED")])
    assert relations(bench, A)[0].truth == "source_observation"
    commit(bench, result.plans[0])
    assert relations(bench, A)[0].truth == "agent_claim"


def test_a_reverted_ingest_comes_back_through_review(bench):
    done = ingest(bench, NODES[:2], [AB])
    commit(bench, bench.revert(done.chunks[0].mutation_id))
    again = ingest(bench, NODES[:2], [AB])
    assert (again.nodes.held, again.edges.held, again.operations_committed) == (2, 1, 0)
    commit(bench, again.plans[0])
    assert (cited(bench), bench.show(A).name) == ({"b"}, "A")


def test_a_merge_is_followed(bench):
    ingest(bench, NODES, [AB, edge("b", "c")])
    apply(bench, merge(B, C))
    again = ingest(bench, NODES, [AB, edge("b", "c")])
    assert (left_out(again), again.plans) == ([("$.edges[1]", "self_link")], [])
    assert (cited(bench), bench.show(C).name) == ({"c"}, "C")


def test_rationale_follows_the_newest_extraction_of_its_own_file(bench):
    why = "one two three four five six seven eight nine"
    for path in ("one.md", "two.md"):
        sentence = node("why", why, "rationale", path)
        ingest(bench, [sentence, NODES[0]], [edge("why", "a", "rationale_for", source_file=path)])
    ingest(bench, [node("z", source_file="one.md")])
    assert bench.show(A).properties["rationale"] == {"shop:two.md": why}
    assert bench.show(A).properties["source_file"] == NOTES


def test_only_a_new_extraction_freshens_a_stale_claim(bench, root):
    cart = "src/shop/cart.py"
    nodes = [code("total", "total()", cart), NODES[0]]

    def is_stale_after(line):
        ingest(bench, nodes, [edge("total", "a", source_file=cart, source_location=line)])
        (found,) = (one for one in relations(bench, f"code:shop:{cart}#total") if one.to_key == A)
        return found.stale

    write(root, TILL)
    assert not is_stale_after("L5")
    write(root, {cart: "\n" + TILL[cart].replace("rate", "refund")})
    assert is_stale_after("L5")
    assert not is_stale_after("L6")
    assert not waiting(bench)

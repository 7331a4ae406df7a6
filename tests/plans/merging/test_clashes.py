"""Who wins when two clones disagree, how that is shown, and how it is settled."""

import pytest
from clones import clashes, clones, exported, imported, in_format_1, rows, swap

from workbench import Workbench, session

from helpers import (
    BOTH_STORES,
    CACHE,
    NEEDS,
    QUEUE,
    SHOP,
    apply,
    commit,
    end,
    link,
    merge,
    objects,
    on_postgres,
    owner,
    patch,
    refused,
    retract,
    strong,
    upsert,
)

pytestmark = BOTH_STORES
RULE = "decision:d"


@pytest.fixture
def pair(bench):
    one, other = clones(bench, 2)
    apply(one, strong(), upsert(RULE, summary="Retry."), upsert(QUEUE))
    swap(one, other)
    return one, other


def diverge(pair, earlier, later):
    for clone, op in zip(pair, (earlier, later), strict=True):
        apply(clone, op)
    return swap(*pair)


def summary(bench):
    return bench.show(SHOP).summary


def owners(bench):
    return objects(bench, SHOP, "OWNED_BY")


def confidence(bench):
    return bench.show(SHOP).relations[0].claims[0].confidence


def places(bench):
    return objects(bench, RULE, "DECIDED")


def rule_properties(bench):
    return bench.show(RULE).properties


def queue_needs(bench):
    return objects(bench, QUEUE)


def winner_of_cache(bench):
    return bench.show(CACHE).key


DECIDE = link(RULE, "DECIDED", SHOP, truth="user_decision")
# What two clones commit, the earlier first; how to look; what holds; and what the other side gives.
DISPUTES = {
    "later text": (upsert(summary="A."), upsert(summary="B."), summary, "B.", "A."),
    "approved text": (patch(summary="A."), upsert(summary="B."), summary, "A.", "B."),
    "claim's field": (strong(confidence=0.5), strong(confidence=0.6), confidence, 0.6, 0.5),
    "slot": (owner("red"), owner("blue"), owners, {"team:blue"}, {"team:red"}),
    "approved slot": (
        owner("red", truth="user_decision"), owner("blue"), owners, {"team:red"}, {"team:blue"},
    ),
    "retraction": (retract(), link(evidence="ticket:9"), objects, set(), {CACHE}),
    "ending": (end(), strong(confidence=0.5), objects, set(), {CACHE}),
    "retracted entity": (
        retract(CACHE, None, None), link(QUEUE, NEEDS, CACHE), queue_needs, set(), {CACHE},
    ),
    "place of a rule": (DECIDE, link(RULE, "DECIDED", QUEUE), places, {SHOP}, {SHOP, QUEUE}),
    "field of a rule": (DECIDE, upsert(RULE, properties={"x": 1}), rule_properties, {}, {"x": 1}),
    "circle": (merge(CACHE, QUEUE), merge(QUEUE, CACHE), winner_of_cache, CACHE, QUEUE),
    "merge into the retracted": (
        retract(QUEUE, None, None), merge(CACHE, QUEUE), winner_of_cache, CACHE, QUEUE,
    ),
}  # fmt: skip


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("name", DISPUTES)
def test_one_side_holds_everywhere_until_any_clone_chooses(pair, name, side):
    earlier, later, look, *outcomes = DISPUTES[name]
    results = diverge(pair, earlier, later)
    assert [(one.status, one.imported, one.held) for one in results] == [
        ("needs_review", 1, [])
    ] * 2
    assert list(map(look, pair)) == [outcomes[0]] * 2
    clash, *_ = clashes(pair[0])
    assert clashes(pair[1]) == clashes(pair[0])
    assert [one.holds for one in clash.sides] == [True, False]

    keep = clash.sides[side].mutation_id
    for found in clashes(pair[1]):
        chosen = next(one for one in found.sides if one.mutation_id == keep)
        commit(pair[1], pair[1].propose(chosen.payload))
    swap(*pair)
    assert [(look(one), clashes(one)) for one in pair] == [(outcomes[side], [])] * 2
    assert [one.inbox_list(status="pending").total for one in pair] == [0, 0]
    assert rows(pair[0]) == rows(pair[1]) and pair[0].check().ok


@pytest.mark.parametrize(
    ("name", "op", "risk"),
    [
        ("later text", upsert(summary="B."), "low"),
        ("later text", upsert(summary="C."), "low"),
        ("approved text", upsert(summary="A."), "medium"),
        ("claim's field", strong(confidence=0.6), "low"),
        ("slot", owner("blue"), "low"),
        ("approved slot", owner("red"), "medium"),
        ("retraction", retract(), "medium"),
        ("retraction", link(), "medium"),
        ("ending", end(), "medium"),
        ("retracted entity", retract(CACHE, None, None), "high"),
    ],
)
def test_writing_the_disputed_thing_settles_it_even_with_the_winning_value(pair, name, op, risk):
    diverge(pair, *DISPUTES[name][:2])
    apply(pair[0], upsert(title="Beside it"), link(SHOP, NEEDS, "service:mail"))
    assert len(clashes(pair[0])) == 1
    assert apply(pair[0], op).risk == risk
    assert not swap(*pair)[1].held
    assert list(map(clashes, pair)) == [[], []]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (upsert(summary="Same."), upsert(summary="Same.")),
        (upsert(summary="Sells."), upsert(title="Shop")),
        (upsert("service:Mail"), upsert("service:mail", name="Post")),
        (strong(confidence=0.5), strong()),
        (owner("red"), owner("red")),
        (retract(), retract()),
        (end(), retract()),
        (end(), link(valid_from="2020-01-01", valid_until="2021-01-01")),
        (DECIDE, link(RULE, "DECIDED", SHOP)),
        (merge(CACHE, QUEUE), link(CACHE, NEEDS, "service:disk")),
    ],
)
def test_commits_that_fit_together_make_no_clash(pair, earlier, later):
    assert [result.status for result in diverge(pair, earlier, later)] == ["imported"] * 2
    assert rows(pair[0]) == rows(pair[1])


def test_a_later_restatement_does_not_undo_a_change_that_it_had_not_seen(pair):
    diverge(pair, strong(confidence=0.5), strong(extra={"port": 6379}))
    claim = pair[0].show(SHOP).relations[0].claims[0]
    assert (claim.confidence, claim.properties) == (0.5, {"port": 6379})


def test_a_clash_holds_back_nothing_around_it_and_is_filed_once(pair):
    for clone, text, target in zip(pair, "AB", ("service:a", "service:b"), strict=True):
        apply(clone, link({"key": SHOP, "summary": text}, NEEDS, target))
        apply(clone, link(target, NEEDS, QUEUE))
    first, _ = swap(*pair)
    again, _ = swap(*pair)
    assert (first.clash_count, again.status) == (1, "no_op")
    assert objects(pair[0]) == {CACHE, "service:a", "service:b"}
    [item] = pair[0].inbox_list().items
    assert item.item_id == first.clashes[0].item_id
    assert 'Kept: "B"' in item.summary and 'Lost: "A"' in item.summary


def test_a_retraction_covers_a_claim_under_a_key_that_was_merged_beside_it(pair):
    apply(pair[1], link(QUEUE, NEEDS, CACHE))
    apply(pair[1], merge(QUEUE, SHOP))
    apply(pair[0], retract())
    swap(*pair)
    assert list(map(objects, pair)) == [set(), set()]


def test_a_retraction_spares_what_was_stated_after_seeing_it(pair):
    apply(pair[0], retract())
    swap(*pair)
    diverge(pair, upsert(summary="Sells."), link(evidence="ticket:9"))
    assert [(objects(one), clashes(one)) for one in pair] == [({CACHE}, [])] * 2


def test_a_retraction_that_was_reverted_covers_nothing(pair):
    commit(pair[0], pair[0].revert(apply(pair[0], retract()).mutation_id))
    apply(pair[1], link(evidence="ticket:9"))
    swap(*pair)
    assert (len(pair[0].show(SHOP).relations[0].claims), clashes(pair[0])) == (2, [])


def test_a_plan_that_had_not_seen_both_sides_settles_nothing(pair):
    apply(pair[0], upsert(summary="A."))
    apply(pair[1], upsert(summary="B."))
    plan = pair[1].propose(upsert(summary="C."))
    swap(*pair)
    [clash] = clashes(pair[1])
    assert clash.finding_id in refused(commit, pair[1], plan).message
    assert clashes(pair[1]) == [clash]


def test_a_clash_is_neither_dismissed_nor_settled_for_a_stranger(pair):
    diverge(pair, *DISPUTES["later text"][:2])
    [clash] = clashes(pair[0])
    assert "choosing a side" in refused(pair[0].dismiss, clash.finding_id, reason="No.").message
    op = {"op": "settle_clash", "clash": clash.finding_id, "keep": "nobody"}
    assert clash.sides[1].mutation_id in refused(pair[0].propose, op).message
    assert refused(pair[0].propose, op | {"clash": "finding:0"}).code == "clash_not_found"


def test_a_commit_names_the_commits_of_format_1_that_it_had_and_no_others(bench):
    """Else it would count as having seen, and overwritten, an older approval from another clone."""
    old, new = clones(bench, 4)[:2], clones(bench, 4)[2:]
    apply(old[0], upsert(), patch(summary="Approved."))
    apply(old[1], upsert())
    for source, clone in zip(old, new, strict=True):
        imported(clone, in_format_1(exported(source)))
    apply(new[1], upsert(summary="Unreviewed."))
    assert not any(result.held for result in swap(*new))
    assert [(summary(one), len(clashes(one))) for one in new] == [("Approved.", 1)] * 2


def test_one_wrong_clock_blocks_nobody(pair, monkeypatch):
    one, other = pair
    if on_postgres(one):
        pytest.skip("the server's clock dates every commit")
    waiting = other.propose(upsert(title="Shop"))
    right = session.clock
    with monkeypatch.context() as wrong:
        wrong.setattr(session, "clock", lambda: session.shift(right(), 3 * 86400))
        ahead = apply(one, link(target=QUEUE))
    later = apply(one, link(target="service:mail"))
    assert later.applied_at <= right() < ahead.applied_at

    result = imported(other, exported(one))
    assert (result.imported, "ahead of this clock" in result.warnings[0]) == (2, True)
    assert objects(other) == {CACHE, QUEUE, "service:mail"}
    assert commit(other, waiting).applied_at <= right()
    fresh = Workbench(one.root, pot="fresh")
    assert imported(fresh, exported(other)).imported == 4 and fresh.check().ok

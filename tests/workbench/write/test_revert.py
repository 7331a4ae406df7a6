import pytest

from workbench.cli.plan_text import plan_lines

from helpers import (
    BOTH_STORES,
    CACHE,
    NEEDS,
    QUEUE,
    SHOP,
    TEXT,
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
)  # fmt: skip
from model import random_commits, random_plan, seed

pytestmark = BOTH_STORES


def content(bench, **when):
    """The picture without its approvals. A revert is reviewed, so it approves what it restores."""

    def stripped(value):
        if isinstance(value, list):
            return sorted(map(stripped, value), key=str)
        if not isinstance(value, dict):
            return value
        return {
            name: stripped(item) for name, item in value.items() if not name.startswith("approved_")
        }

    return stripped(picture(bench, **when))


def undo(bench, done):
    plan = bench.revert(done.mutation_id)
    assert plan.status == "review_required"
    return commit(bench, plan)


@given_data
def test_any_mutation_and_its_revert_restore_the_graph(data):
    with scratch_bench() as bench:
        seed(bench)
        random_commits(bench, data, 4)
        stack = []
        for _ in range(3):
            before = content(bench)
            if plan := random_plan(bench, data):
                stack.append((before, commit(bench, plan), content(bench)))
        for before, done, after in reversed(stack):
            undone = undo(bench, done)
            assert content(bench) == before
            redone = undo(bench, undone)
            assert content(bench) == after
            undo(bench, redone)
        assert bench.check().ok


def test_a_merge_is_undone_with_the_owner_that_it_ended(bench):
    apply(bench, owner("red"), strong(CACHE, "OWNED_BY", "team:blue"), link())
    undone = undo(bench, apply(bench, merge(CACHE, SHOP)))
    assert (undone.risk, objects(bench), objects(bench, CACHE, "OWNED_BY")) == (
        "high",
        {CACHE},
        {"team:blue"},
    )
    assert bench.show(SHOP).properties == {}


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (patch(name="Till"), patch(name="Store")),
        (link(target=QUEUE), end(target=QUEUE)),
        (owner("blue"), owner("green")),
        (retract(SHOP, "OWNED_BY", "team:red"), owner("blue")),
        (upsert(QUEUE, summary="Holds jobs."), link(target=QUEUE)),
        (retract(), {"op": "retract_claim", "subject": CACHE, "reason": "Made up."}),
        (merge(CACHE, SHOP), link(CACHE, NEEDS, QUEUE)),
    ],
)
def test_later_work_that_rests_on_it_is_named_and_can_be_undone_first(bench, first, later):
    apply(bench, link(), owner("red"))
    before = content(bench)
    done, blocker = apply(bench, first), apply(bench, later)
    error = refused(bench.revert, done.mutation_id)
    assert (error.code, blocker.mutation_id in error.message) == ("conflict", True)
    undo(bench, blocker)
    undo(bench, done)
    assert content(bench) == before


def test_unrelated_later_work_stays(bench):
    done = apply(bench, link())
    apply(bench, link(target=QUEUE), patch(name="Till"))
    undone = undo(bench, done)
    assert (objects(bench), bench.show(SHOP).name) == ({QUEUE}, "Till")
    assert undone.mutation_id in refused(bench.revert, done.mutation_id).message


def test_a_revert_conflicts_like_any_plan(bench):
    plan = bench.revert(apply(bench, link()).mutation_id)
    apply(bench, link(QUEUE, NEEDS, CACHE))
    assert refused(commit, bench, plan).code == "conflict"


def test_a_revert_may_be_bigger_than_the_cap_on_invalidations(bench, monkeypatch):
    monkeypatch.setattr("plans.batch.MAX_INVALIDATIONS", 1)
    undo(bench, apply(bench, link(), link(target=QUEUE)))
    assert bench.status().backend.counts["claims"] == 0


def test_a_revert_that_would_clear_a_description_conflicts_once_that_has_changed(bench):
    apply(bench, upsert())
    undo = bench.revert(apply(bench, upsert(description=TEXT)).mutation_id)
    apply(bench, upsert(description=f"{TEXT} And more."))
    assert undo.plan_id in [plan.plan_id for plan in bench.plans().plans]
    assert refused(commit, bench, undo).code == "conflict"


def test_an_undone_merge_and_an_empty_commit_are_told_in_words(bench):
    apply(bench, upsert(SHOP), upsert(CACHE))
    lines = list(plan_lines(bench.revert(apply(bench, merge(CACHE, SHOP)).mutation_id)))
    assert (f"~ {CACHE}  (no longer merged into {SHOP})", "yellow") in lines
    assert "merged_at" not in str(lines)
    assert "No change" in str(list(plan_lines(bench.plan(apply(bench, upsert(SHOP)).plan_id))))

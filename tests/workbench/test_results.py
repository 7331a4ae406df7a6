import copy
import json
import pickle

from workbench.results.base import Result
from workbench.results.changes import describe
from workbench.results.command import Command
from workbench.results.plan import Change

from helpers import CACHE, QUEUE, SHOP, apply, link, write


def test_a_command_is_its_text_and_keeps_its_parts():
    result = Result(recommended_next_action=Command.of("show", "a b", pot="team"))
    for one in (result, copy.deepcopy(result), pickle.loads(pickle.dumps(result))):
        step = one.recommended_next_action
        assert (step.words, step.pot) == (("show", "a b"), "team")
        assert json.loads(one.model_dump_json())["recommended_next_action"] == step
        assert step == "graph show 'a b' --pot team"


def test_the_parts_that_were_released_as_dicts_are_dicts(bench, root):
    committed = apply(bench, link(SHOP, "DEPENDS_ON", CACHE))
    waiting = bench.propose({"operations": [link(SHOP, "DEPENDS_ON", QUEUE)]})
    rejected = bench.reject(waiting.plan_id, by="ann", reason="No.")
    write(root, {"ops.json": json.dumps({"operations": [link(SHOP, "USES", "datastore:more")]})})
    (chunk,) = bench.bulk_apply(root / "ops.json", verify=True).chunks
    bench.build()
    status, quality, catalog = bench.status(), bench.quality(), bench.catalog()
    around = bench.neighborhood(SHOP, detail="full")
    parts = [
        *(committed.history_pointer, rejected.rejection, chunk.proposal, chunk.commit),
        *(status.pot, status.last_commit, status.index, quality.filters, quality.metrics),
        *(catalog.entity_types[0], catalog.predicates[0], catalog.views[0]),
        *(around.nodes[0], around.edges[0], bench.inbox_add("Look.").item.created_by),
        *(entry.payload for entry in bench.history(entity=SHOP).entries),
        *(entry.payload for entry in bench.history().entries),
    ]
    for part in parts:
        assert type(part) is dict and json.loads(json.dumps(part)) == part
    assert list(rejected.rejection) == ["rejected_by", "rejected_at", "reason"]
    assert around.edges[0]["from"] == SHOP
    status.pot["note"] = "mine"
    assert json.loads(status.model_dump_json())["pot"]["note"] == "mine"


def test_times_that_look_alike_are_shown_in_full():
    before, after = {"valid_from": "2026-01-01T00:00:01Z"}, {"valid_from": "2026-01-01T00:00:02Z"}
    change = Change(kind="claim", action="update", key="k", before=before, after=after, reason=None)
    (field,) = describe(change, lambda moment: moment and moment[:10]).fields
    assert (field.old_text, field.text) == ('"2026-01-01T00:00:01Z"', '"2026-01-01T00:00:02Z"')

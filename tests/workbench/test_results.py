import copy
import json
import pickle

import pytest

from workbench.results.base import Result
from workbench.results.changes import describe
from workbench.results.command import Command
from workbench.results.plan import Change, Rejection
from workbench.results.reading import GraphEdge


def test_a_command_is_its_text_and_keeps_its_parts():
    result = Result(recommended_next_action=Command.of("show", "a b", pot="team"))
    for one in (result, copy.deepcopy(result), pickle.loads(pickle.dumps(result))):
        step = one.recommended_next_action
        assert (step.words, step.pot) == (("show", "a b"), "team")
        assert json.loads(one.model_dump_json())["recommended_next_action"] == step
        assert step == "graph show 'a b' --pot team"


def test_a_keyed_model_reads_as_the_dict_that_it_was_made_from():
    given = {"rejected_by": "ann", "rejected_at": "2026", "reason": "No."}
    rejection = Rejection(**given)
    assert rejection == given == dict(rejection) == rejection.model_dump()
    assert list(rejection.items()) == list(given.items())
    assert "amended_to" not in rejection and rejection.get("amended_to", 1) == 1
    with pytest.raises(KeyError):
        rejection["amended_to"]
    edge = GraphEdge(predicate="USES", from_="a", to="b", properties={})
    assert edge["from"] == edge.model_dump()["from"] == "a"


def test_times_that_look_alike_are_shown_in_full():
    before, after = {"valid_from": "2026-01-01T00:00:01Z"}, {"valid_from": "2026-01-01T00:00:02Z"}
    change = Change(kind="claim", action="update", key="k", before=before, after=after, reason=None)
    (field,) = describe(change, lambda moment: moment and moment[:10]).fields
    assert (field.old_text, field.text) == ('"2026-01-01T00:00:01Z"', '"2026-01-01T00:00:02Z"')

"""Random ops, interleaved plans and time travel, against the model."""

from contextlib import ExitStack

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from workbench import GraphError

from helpers import commit, examples_for, refused, scratch_bench
from model import FOREVER, SERVICES, Model, Refused, date, live_facts, op_of, seed, steps


class StoreAgainstModel(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.bench = self.stack.enter_context(scratch_bench())
        self.commits = [(seed(self.bench), Model(), None)]
        self.waiting = []

    def teardown(self):
        self.stack.close()

    @property
    def model(self):
        return self.commits[-1][1]

    def expected(self, step):
        return self.model.after(step, 100 + len(self.commits))

    @rule(data=st.data(), at_once=st.sampled_from([True, True, False]))
    def propose(self, data, at_once):
        step = data.draw(steps(self.model))
        try:
            self.expected(step)
        except Refused:
            assert refused(self.bench.propose, op_of(step)).detail.status == "invalid"
            return
        self.waiting.append((self.bench.propose(op_of(step)), step, len(self.commits)))
        if at_once:
            self.land(*self.waiting.pop())

    @precondition(lambda self: self.waiting)
    @rule(data=st.data())
    def commit_a_waiting_plan(self, data):
        self.land(*self.waiting.pop(data.draw(st.integers(0, len(self.waiting) - 1))))

    def land(self, plan, step, seen):
        """A plan does what it would do if it were proposed now, or conflicts with related work."""
        try:
            done = commit(self.bench, plan)
        except GraphError as error:
            assert error.code == "conflict"
            assert any(self.related(step, later) for *_, later in self.commits[seen:])
            return
        if step[0] != "rename" or done.outcome == "applied":
            self.commits.append((done, self.expected(step), step))
        assert live_facts(self.bench) == self.model.live(FOREVER - 1)

    def related(self, one, other):
        def slot(step):
            return (
                self.model.now_of(step[1])[:2] if step[0] != "rename" else self.model.lead(step[1])
            )

        return "merge" in (one[0], other[0]) or slot(one) == slot(other)

    @rule(data=st.data())
    def travel(self, data):
        known, model, _ = data.draw(st.sampled_from(self.commits))
        known_at = data.draw(st.sampled_from([known.mutation_id, known.applied_at]))
        times = {month: date(month) for month in range(1, 6)}
        times |= {100 + n: done.applied_at for n, (done, *_) in enumerate(self.commits)}
        at = data.draw(st.sampled_from(sorted(times)))
        assert live_facts(self.bench, as_of=times[at], known_at=known_at) == model.live(at)
        for key in SERVICES:
            winner = model.lead(key)
            shown = self.bench.show(key, known_at=known_at)
            assert (shown.key, shown.name) == (winner, model.names.get(winner, winner[-1]))


def test_the_store_against_the_model(each_store):
    chosen = examples_for(each_store, stateful_step_count=30)
    run_state_machine_as_test(StoreAgainstModel, settings=chosen)

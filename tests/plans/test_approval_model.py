"""No sequence of low plans, in any interleaving, changes approved content.

The test keeps its own record of what was approved: what the diff of each reviewed plan showed.
"""

import io
import json
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import cache
from itertools import count
from typing import NamedTuple

from hypothesis import Phase, event, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from plans.model import with_short_pin
from plans.times import COMMIT, instant
from workbench import GraphError, Workbench
from workbench.store.schema import OPEN

from graphify import concept, edge, node
from helpers import (
    CACHE,
    NEEDS,
    QUEUE,
    SHOP,
    TEXT,
    examples_for,
    fact,
    link,
    merge,
    patch,
    scratch_bench,
    sql,
    transition,
    upsert,
    write,
)

DECISION, OTHER_DECISION, POLICY = "decision:a", "decision:b", "policy:p"
GATE = "service:gate"  # a patch of it makes any plan a reviewed one
SUMMARY = "Prices are whole cents"
CITED = "file:tax.py#L1-L2"
PLACES = ("DECIDED", "AFFECTS", "POLICY_APPLIES_TO")
STARTS, ENDS = ("2025-01-01", "2025-06-01", "2090-01-01"), ("2025-09-01", "2095-01-01")
PROBES = ("2025-03-01", "2025-07-01", "2025-12-01", "2092-01-01", "2099-01-01")
ENTITY_FIELDS = ("name", "title", "summary", "description", "state")
ENTITY_STANDING = ("merged_into", "merged_at", "retracted")
CLAIM_NAMES = ("claim_key", "subject", "predicate", "object", "environment")
CLAIM_FIELDS = (
    "truth", "confidence", "description", "subgraph", "valid_from", "valid_until", "status",
    "reason", "evidence", "extra",
)  # fmt: skip
UNSTATED = {"confidence": 1.0, "status": "stated", "evidence": [], "extra": {}}

pick = st.sampled_from
texts = pick([TEXT, "Other words, which are also long enough for a description."])


def some_of(**options):
    """A dict with up to two of the options, since an op with many is nearly always risky."""
    pairs = pick(sorted(options)).flatmap(lambda name: st.tuples(st.just(name), options[name]))
    return st.lists(pairs, max_size=2).map(dict)


entity_fields = some_of(
    name=pick(["One", "Two"]),
    summary=texts,
    description=texts,
    properties=pick([{"rationale": "Speed"}, {"rationale": "Cost"}, {"tier": 1}, {"tier": True}]),
)
claim_fields = some_of(
    description=texts,
    evidence=pick([[CITED], ["ticket:1"], [CITED, "ticket:1"]]),
    confidence=pick([0.5, 1.0]),
    truth=pick(["agent_claim", "user_decision", "authoritative_fact"]),
    extra=pick([{"note": 1}, {"note": 2}, {"other": 1}]),
    reason=pick(["Because.", "Why not."]),
    valid_from=pick(STARTS),
    valid_until=pick(ENDS),
    environment=st.just("prod"),
)
sources = pick([{}, {"evidence": [CITED]}])


@cache
def operations(recorded):
    """Ops on a few keys and facts. `recorded` is the key of the decision that `record` writes."""
    keys = pick([DECISION, SHOP, POLICY, CACHE, OTHER_DECISION, QUEUE, recorded, concept("a")])
    facts = pick(
        [
            (DECISION, "DECIDED", SHOP),
            (SHOP, NEEDS, CACHE),
            (DECISION, "DECIDED", CACHE),
            (DECISION, "AFFECTS", QUEUE),
            (OTHER_DECISION, "DECIDED", SHOP),
            (POLICY, "POLICY_APPLIES_TO", SHOP),
            (POLICY, "POLICY_APPLIES_TO", QUEUE),
            (recorded, "DECIDED", SHOP),
            (SHOP, NEEDS, QUEUE),
            (SHOP, "OWNED_BY", "team:red"),
            (SHOP, "OWNED_BY", "team:blue"),
            (concept("a"), "CITES", concept("b")),
        ]
    )

    @st.composite
    def claim(draw):
        subject, predicate, target = draw(facts)
        op = fact("assert_claim", subject, predicate, target, **draw(sources) | draw(claim_fields))
        if inline := draw(pick([None, None, None, "subject", "object"])):
            op[inline] = {"key": op[inline], **draw(entity_fields)}
        return op

    @st.composite
    def value(draw):
        stated = {"op": "assert_claim", "subject": SHOP, "predicate": "RELATED_TO", "value": "Fast"}
        return stated | draw(claim_fields)

    @st.composite
    def happening(draw):
        subject = {"key": "activity:launch", **draw(entity_fields)}
        mentions = [{"key": draw(keys), **draw(entity_fields)}]
        op = {"op": "append_event", "verb": draw(pick(["deployed", "merged"])), "subject": subject}
        return op | {"targets": [SHOP], "mentions": mentions} | draw(claim_fields)

    @st.composite
    def correction(draw):
        ending = draw(pick(["end_relation_validity", "retract_claim"]))
        return draw(
            pick(
                [
                    fact(ending, *draw(facts), reason="No more."),
                    merge(
                        *draw(pick([(QUEUE, CACHE), (CACHE, QUEUE), (DECISION, OTHER_DECISION)]))
                    ),
                    patch(draw(keys), summary=draw(texts)),
                    transition(DECISION, "accepted", "superseded"),
                    {"op": "retract_claim", "subject": draw(keys), "reason": "Never was."},
                ]
            )
        )

    entity = st.builds(lambda key, fields: upsert(key, **fields), keys, entity_fields)
    kinds = [claim(), entity, claim(), claim(), entity, value(), happening(), correction()]
    return pick(kinds).flatmap(lambda kind: kind)


def flat(fields):
    """An entity's fields, with each property as `properties.NAME`."""
    properties = {f"properties.{k}": v for k, v in fields.get("properties", {}).items()}
    return {name: value for name, value in fields.items() if name != "properties"} | properties


def differing(wanted, found):
    """The names in `wanted` that have another value in `found`. JSON tells `true` from `1`."""
    return {
        name
        for name, value in wanted.items()
        if json.dumps(value, sort_keys=True) != json.dumps(found.get(name), sort_keys=True)
    }


def changed(old, new):
    return differing(old, new) | differing(new, old)


def current_rows(bench, table, columns):
    statement = f"SELECT {', '.join(columns)} FROM {table} WHERE pot = ? AND known_to = {OPEN}"
    for values in sql(bench, statement, bench.pot):
        row = dict(zip(columns, values, strict=True))
        for name in {"properties", "evidence", "extra"} & row.keys():
            row[name] = json.loads(row[name])
        if "evidence" in row:
            row["evidence"] = list(map(with_short_pin, row["evidence"]))  # as a diff shows it
        yield row


class Stored(NamedTuple):
    """What a pot holds now, without the product's marks of approval."""

    entities: dict  # by key
    claims: dict  # by id

    @classmethod
    def read(cls, bench):
        columns = ("key", *ENTITY_FIELDS, *ENTITY_STANDING, "properties")
        entities = {
            row.pop("key"): flat(row | {"retracted": bool(row["retracted"])})
            for row in current_rows(bench, "entities", columns)
        }
        claims = current_rows(bench, "claims", ("id", *CLAIM_NAMES, *CLAIM_FIELDS))
        return cls(entities, {row.pop("id"): row for row in claims})

    def winner(self, key):
        merged_into = self.entities[key]["merged_into"]
        return self.winner(merged_into) if merged_into else key

    def places(self, key, moments):
        return {
            (row["predicate"], self.winner(row["object"]), row["environment"], moment)
            for row in self.claims.values()
            if row["predicate"] in PLACES and row["status"] != "retracted"
            if self.winner(row["subject"]) == key
            for moment in moments
            if row["valid_from"] <= moment < (row["valid_until"] or "9999")
        }


class ShownClaim(NamedTuple):
    key: str
    ids: set  # a diff gives no id, so these are all the assertions that it may have meant
    fields: dict
    is_place: bool

    def holds(self, stored):
        return any(not differing(self.fields, stored.claims[one]) for one in self.ids)


class Approvals:
    """What the reviewers were shown, and have not changed since."""

    def __init__(self):
        self.fields = {}  # by entity key
        self.claims = []

    def take(self, changes, at, before, after):
        """Note a reviewed commit, which must have left what its diff showed and nothing else."""

        def shown(change):
            fields = flat(change.unchanged or {}) | flat(change.after)
            return {name: at if value == COMMIT else value for name, value in fields.items()}

        entities = {one.key: shown(one) for one in changes if one.kind == "entity"}
        for key, row in after.entities.items():
            old = before.entities.get(key, {"retracted": False})
            assert changed(old, row) <= entities.get(key, {}).keys(), key
            assert not differing(entities.get(key, {}), row), key
        for key, fields in entities.items():
            kept = self.fields.get(key, {}) | fields
            self.fields[key] = {name: value for name, value in kept.items() if value is not None}

        claims = [one for one in changes if one.kind == "claim" and one.key]
        claims = [one for one in claims if one.action != "settle"]  # that approves nothing
        closed = {one.key for one in claims if one.action in ("end", "retract")}
        written = {one.key for one in claims}
        self.claims = [one for one in self.claims if one.holds(after) or one.key not in written]
        for change in claims:
            self._take_claim(change, shown(change), change.key in closed, before, after)
        for one, row in after.claims.items():
            old = before.claims.get(one, UNSTATED)
            named = {
                name for claim in claims if claim.key == row["claim_key"] for name in claim.after
            }
            if row["claim_key"] in closed or one not in before.claims:
                named.add("reason")  # a change gives it beside `after`
            assert changed(old, row) - set(CLAIM_NAMES) <= named, row

    def _take_claim(self, change, fields, is_closed, before, after):
        rows = {one: row for one, row in after.claims.items() if row["claim_key"] == change.key}
        fields = {name: value for name, value in fields.items() if name in CLAIM_FIELDS}
        is_closing = change.action in ("end", "retract")
        if change.action == "add":
            fields["reason"] = change.reason
        if not is_closing:
            # It is approved whole, so a field that the diff leaves out must be empty.
            fields = dict.fromkeys(CLAIM_FIELDS) | UNSTATED | fields
            if is_closed:
                del fields["status"], fields["valid_until"], fields["reason"]
        for one, row in rows.items():
            if change.action == "end" and row["valid_until"] == row["valid_from"]:
                # An ending before the start leaves the window empty.
                rows[one] = row | {"valid_until": fields["valid_until"]}
        ids = {one for one, row in rows.items() if not differing(fields, row)}
        if change.action == "add":
            ids -= before.claims.keys()
        assert ids, (fields, rows)
        fields = {name: after.claims[min(ids)][name] for name in fields}
        is_place = change.predicate in PLACES and not is_closing
        self.claims.append(ShownClaim(change.key, ids, fields, is_place))

    def rules(self, stored):
        """The decisions and policies with an approved field or place."""
        keys = {key for key, fields in self.fields.items() if fields.keys() - ENTITY_STANDING}
        keys |= {stored.claims[min(one.ids)]["subject"] for one in self.claims if one.is_place}
        return {stored.winner(key) for key in keys if key.startswith(("decision:", "policy:"))}

    def check(self, stored):
        for key, fields in self.fields.items():
            assert not differing(fields, stored.entities[key]), key
        for claim in self.claims:
            assert claim.holds(stored), [stored.claims[one] for one in claim.ids]

    def check_unreviewed(self, before, after):
        self.check(after)
        moments = (*PROBES, instant(datetime.now(UTC)))
        for key in self.rules(before):
            assert not changed(before.entities[key], after.entities[key]), key
            assert after.places(key, moments) <= before.places(key, moments), key


def marks(bench):
    """The product's own marks of approval."""
    entities = current_rows(bench, "entities", ("key", "approved"))
    claims = current_rows(bench, "claims", ("id", "approved_by"))
    return {tuple(row.values()) for row in (*entities, *claims)}


class LowPlansAgainstApprovals(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.bench = self.stack.enter_context(scratch_bench())
        self.clone = Workbench(self.bench.root, pot="clone")
        write(self.bench.root, {".graph/config.toml": '[repo]\nname = "shop"\n'})
        self.edit_the_cited_file(20)
        self.numbers = count()
        self.approvals, self.stored = Approvals(), Stored({}, {})
        self.waiting, self.mutations = [], []
        self.checked = 0  # how many of the mutations the last full check covered

        self.land(self.bench.propose([upsert(GATE), upsert(QUEUE), upsert(DECISION, name="One")]))
        decision = {"key": DECISION, "summary": TEXT, "state": "accepted"}
        first = [link(decision, "DECIDED", SHOP, evidence=[CITED]), link(), upsert(name="One")]
        self.land(self.bench.propose([*first, self.risky_op()]))
        recorded = self.recording("decision", SHOP, "Speed", [])
        self.land(recorded)
        self.operations = operations(recorded.record_id)
        self.mutations.clear()

    def teardown(self):
        self.stack.close()

    def risky_op(self):
        return patch(GATE, name=f"Gate {next(self.numbers)}")

    def recording(self, kind, place, rationale, evidence):
        details = {"rationale": rationale}
        return self.bench.record(kind, SUMMARY, scope=[place], details=details, evidence=evidence)

    def exported(self, bench):
        return bench.export_memory(bench.root / f"{next(self.numbers)}.ndjson").path

    def proposed(self, bench, ops):
        note(f"{bench.pot}: {json.dumps(ops)}")
        try:
            return bench.propose(ops)
        except GraphError as error:
            assert error.detail.status in ("invalid", "conflict")
            event("invalid")
            return None

    def land(self, plan, name="reviewer"):
        """Commit a plan as its proposal showed it, and return whether it went in."""
        try:
            done = self.bench.commit(plan.plan_id, approved_by=name)
        except GraphError as error:
            assert error.code == "conflict"
            assert Stored.read(self.bench) == self.stored
            event(f"{plan.risk} conflict")
            return False
        if done.outcome == "already_committed":
            return False
        event(f"{plan.risk} commit")
        self.mutations.append(done.mutation_id)
        if plan.risk == "low":
            self.after_unreviewed_work()
        else:
            before, self.stored = self.stored, Stored.read(self.bench)
            self.approvals.take(plan.changes, done.applied_at, before, self.stored)
            self.approvals.check(self.stored)
        return True

    def after_unreviewed_work(self):
        before, self.stored = self.stored, Stored.read(self.bench)
        self.approvals.check_unreviewed(before, self.stored)

    @rule(data=st.data(), name=pick([None, "reviewer"]))
    def an_agent_commits_what_is_low(self, data, name):
        for op in data.draw(st.lists(self.operations, min_size=3, max_size=3)):
            if (plan := self.proposed(self.bench, [op])) and plan.risk == "low":
                self.land(plan, name)

    @rule(data=st.data())
    def a_person_approves_and_an_agent_says_it_again(self, data):
        op = data.draw(self.operations)
        if not (plan := self.proposed(self.bench, [op, self.risky_op()])):
            return
        if not self.land(plan) or op["op"] not in ("assert_claim", "upsert_entity", "append_event"):
            return
        keys = [row["claim_key"] for row in self.stored.claims.values()]
        if "valid_until" in op and any(keys.count(key) > 1 for key in plan.claim_keys):
            return  # a race left the claim there twice, and the op would now end the other one
        again = self.proposed(self.bench, [op])
        assert again.risk == "low", again.risk_reasons
        assert self.land(again)

    @rule(data=st.data(), is_reviewed=st.booleans())
    def a_plan_waits(self, data, is_reviewed):
        ops = data.draw(st.lists(self.operations, min_size=1, max_size=2))
        if plan := self.proposed(self.bench, [*ops, self.risky_op()] if is_reviewed else ops):
            self.waiting.append(plan)

    @precondition(lambda self: self.waiting)
    @rule(data=st.data())
    def a_waiting_plan_is_committed(self, data):
        self.land(self.waiting.pop(data.draw(st.integers(0, len(self.waiting) - 1))))

    @rule(data=st.data(), order=st.permutations(range(3)))
    def plans_race(self, data, order):
        """Two low plans and a reviewed one, on the same subject, see the same graph."""
        op = data.draw(self.operations)
        if op["op"] == "upsert_entity":
            rivals = [upsert(op["subject"]["key"], **data.draw(entity_fields)) for _ in range(2)]
        else:
            rivals = [op | data.draw(claim_fields) for _ in range(2)]
        payloads = [[op, self.risky_op()], *([rival] for rival in rivals)]
        plans = [self.proposed(self.bench, ops) for ops in payloads]
        for plan in filter(None, (plans[number] for number in order)):
            self.land(plan)

    @rule(rate=pick([20, 21]))
    def edit_the_cited_file(self, rate):
        write(self.bench.root, {"tax.py": f"def rate():\n    return {rate}\n"})

    @rule(
        kind=pick(["decision", "note"]),
        place=pick([SHOP, CACHE]),
        rationale=pick(["Speed", "Cost"]),
        evidence=pick([[], [CITED]]),
    )
    def record(self, kind, place, rationale, evidence):
        with suppress(GraphError):
            plan = self.recording(kind, place, rationale, evidence)
            if plan.status == "review_required":
                self.waiting.append(plan)
        self.after_unreviewed_work()

    @rule(data=st.data())
    def bulk(self, data):
        ops = data.draw(st.lists(self.operations, min_size=1, max_size=3))
        source = io.BytesIO(json.dumps({"operations": ops}).encode())
        with suppress(GraphError):  # the chunks that need review fail, and the others go in
            self.bench.bulk_apply(source, chunk_size=1, continue_on_error=True)
        self.after_unreviewed_work()

    @rule(label=pick(["One", "Two"]), confidence=pick(["EXTRACTED", "INFERRED"]))
    def ingest(self, label, confidence):
        nodes, edges = [node("a", label), node("b")], [edge("a", "b", "cites", confidence)]
        write(self.bench.root, {"fragment.json": json.dumps({"nodes": nodes, "edges": edges})})
        done = self.bench.ingest(self.bench.root / "fragment.json")
        self.waiting += [self.bench.plan(one.plan_id) for one in done.plans if one.is_new]
        self.after_unreviewed_work()

    @precondition(lambda self: self.mutations)
    @rule(back=st.integers(1, 3), at_once=st.booleans())
    def revert(self, back, at_once):
        try:
            plan = self.bench.revert(self.mutations[-back:][0])
        except GraphError as error:
            assert error.detail.status in ("invalid", "conflict")
            return
        if at_once:
            self.land(plan)
        else:
            self.waiting.append(plan)

    @rule(data=st.data(), pulls=st.booleans(), pushes=st.booleans())
    def another_clone_commits_what_is_low(self, data, pulls, pushes):
        if pulls:
            self.clone.import_memory(self.exported(self.bench))
        for op in data.draw(st.lists(self.operations, min_size=1, max_size=3)):
            if (plan := self.proposed(self.clone, [op])) and plan.risk == "low":
                self.clone.commit(plan.plan_id)
        if pushes:
            self.bench.import_memory(self.exported(self.clone))
            self.after_unreviewed_work()

    @precondition(lambda self: len(self.mutations) >= self.checked + 3)
    @rule()
    def the_memory_is_sound_and_can_be_shared(self):
        self.checked = len(self.mutations)
        assert self.bench.check().ok
        copy = Workbench(self.bench.root, pot=f"copy-{next(self.numbers)}")
        assert not copy.import_memory(self.exported(self.bench)).held
        self.approvals.check(Stored.read(copy))
        assert marks(copy) == marks(self.bench)


def test_low_plans_never_change_approved_content(each_store):
    # Shrinking a failure would take many minutes, and its notes already list each plan.
    chosen = examples_for(each_store, stateful_step_count=20, phases=[Phase.generate])
    chosen = settings(chosen, max_examples=max(chosen.max_examples // 2, 1))
    run_state_machine_as_test(LowPlansAgainstApprovals, settings=chosen)

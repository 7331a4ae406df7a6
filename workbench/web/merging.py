"""Two entities side by side, what each would give up in a merge, and proposing that merge."""

from typing import Any, NamedTuple

from starlette.responses import Response

from ontology.truth import weaker
from plans.model import Json, phrase, same
from workbench.api import Workbench
from workbench.errors import bad
from workbench.results.reading import Entity, Relation
from workbench.results.upkeep import Finding
from workbench.web.entity_edits import fields_of, upsert_op
from workbench.web.outcomes import to_plan
from workbench.web.request import Request
from workbench.web.steps import Step
from workbench.web.text import entity_url

_MOST_FACTS = 1000
_MERGED_ANYWAY = ("properties.external_ids", "properties.external_id")


class HiddenField(NamedTuple):
    """A field of the loser that no read shows after the merge."""

    name: str
    value: Any
    rival: Any  # the winner's value, or None


class EndedFact(NamedTuple):
    """A singleton fact of the loser, such as its owner, that gives way to the winner's."""

    fact: Relation
    rivals: list[Relation]

    @property
    def name(self) -> str:
        return phrase(
            ("", self.fact.predicate, self.fact.to_key, self.fact.environment or "")
        ).strip()

    @property
    def is_stronger(self) -> bool:
        if self.fact.approved_by and not any(one.approved_by for one in self.rivals):
            return True
        return all(weaker(one.truth, self.fact.truth) for one in self.rivals)


class Outcome(NamedTuple):
    """What a merge in one direction costs."""

    winner: Entity
    loser: Entity
    fields: list[HiddenField]
    ended: list[EndedFact]
    between: list[Relation]  # facts that join the two, which are hidden


def compare(request: Request) -> Response:
    return page(request, None)


def page(request: Request, finding: Finding | None) -> Response:
    """Show two entities. Those of a finding are its suggested winner and one of the others."""
    keys = [request.query.get("key", ""), request.query.get("other", "")]
    if finding and finding.payload:
        suggested = finding.payload["operations"][0]
        keys = [suggested["object"], keys[1] or suggested["subject"]]
    one, other = _pair(request, keys)
    outcomes = [_outcome(request.bench, one, other), _outcome(request.bench, other, one)]
    return request.page("compare", finding=finding, outcomes=outcomes, fields_of=fields_of)


def _pair(request: Request, keys: list[str]) -> tuple[Entity, Entity]:
    if not all(key.strip() for key in keys):
        raise bad("Name two entities to compare.")
    one, other = (request.with_warnings(request.bench.show(k, limit=_MOST_FACTS)) for k in keys)
    if one.key == other.key:
        raise bad(f"Both keys lead to {one.key}, so there is nothing to merge.")
    if one.type != other.type:
        raise bad(f"A {one.type} and a {other.type} cannot be merged.")
    return one, other


def _outcome(bench: Workbench, winner: Entity, loser: Entity) -> Outcome:
    kept = fields_of(winner)
    fields = [
        HiddenField(name, value, kept.get(name))
        for name, value in fields_of(loser).items()
        if name not in _MERGED_ANYWAY and not same(value, kept.get(name))
    ]
    singletons = {row["name"] for row in bench.catalog().predicates if row["singleton"]}
    ended = [
        EndedFact(fact, rivals)
        for fact in loser.relations
        if fact.from_key == loser.key and fact.predicate in singletons
        if (rivals := _rivals(winner, fact))
    ]
    between = [one for one in loser.relations if winner.key in (one.from_key, one.to_key)]
    return Outcome(winner, loser, fields, ended, between)


def _rivals(winner: Entity, fact: Relation) -> list[Relation]:
    slot = winner.key, fact.predicate, fact.environment
    return [
        one
        for one in winner.relations
        if (one.from_key, one.predicate, one.environment) == slot and one.to_key != fact.to_key
    ]


def merge(request: Request) -> Response:
    """Propose a merge in which the winner takes over the ticked fields and facts of the loser."""
    form = request.form
    winner, loser = _pair(request, [form.get("winner", ""), form.get("loser", "")])
    outcome = _outcome(request.bench, winner, loser)
    reason = form.get("reason", "").strip() or f"{loser.key} and {winner.key} are one thing."
    operations: list[Json] = [
        {
            "op": "end_relation_validity",
            "subject": winner.key,
            "predicate": rival.predicate,
            "object": rival.to_key,
            "environment": rival.environment,
            "reason": f"The {rival.predicate} of {loser.key} stands after the merge.",
        }
        for ended in outcome.ended
        if f"keep:{ended.name}" in form
        for rival in ended.rivals
    ]
    if taken := {one.name: one.value for one in outcome.fields if f"keep:{one.name}" in form}:
        operations.append(upsert_op(winner.key, taken, f"Taken over from {loser.key}."))
    operations.append(
        {
            "op": "merge_duplicate_entities",
            "subject": loser.key,
            "object": winner.key,
            "external_ids": {"former_key": loser.key},
            "reason": reason,
            "description": reason,
        }
    )
    back = Step(f"Open {winner.key}", entity_url(winner.key))
    return to_plan(request, lambda: request.bench.propose(operations), back)

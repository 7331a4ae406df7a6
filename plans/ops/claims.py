"""Ops that add claims."""

from pydantic import Field

from ontology.truth import EVENT_TRUTH
from plans.claim_rules import state_claim
from plans.draft import Draft
from plans.fields import PredicateName, Ref
from plans.issues import Invalid
from plans.key_rules import check_link
from plans.model import Fact, digest
from plans.ops.base import FactOp, Op


class AssertClaim(FactOp):
    """State a fact, and create its entities where they are new."""

    name = "assert_claim"

    predicate: PredicateName

    def lower(self, draft: Draft) -> None:
        target = self.target()
        if self.object is None and draft.ontology.predicates[self.predicate].singleton:
            message = f"{self.predicate} needs an entity, not a value."
            raise Invalid("invalid_endpoints", "value", message, "Give its key as `object`.")
        subject_key, object_key = (
            draft.touch(self.subject, "subject"),
            draft.touch(target, "object"),
        )
        fact = Fact(subject_key, self.predicate, object_key, self.environment or "")
        # A stored value can be stated again under the key of its Observation.
        is_value = self.object is None or (
            object_key.startswith("observation:") and draft.state.statements(fact)
        )
        check_link(
            draft.ontology, subject_key, self.predicate, None if is_value else object_key, "object"
        )
        state_claim(draft, fact, self.claim_fields(draft))
        self.want_description(draft)


class LinkEntities(AssertClaim):
    """Link two entities. The same as assert_claim."""

    name = "link_entities"


class AppendEvent(Op):
    """Record something that happened as an Activity, with who did it and what it touched."""

    name = "append_event"
    aliases = Op.aliases | {"verb_class": "verb"}

    verb: str = Field(description="Any word, such as deployed or merged.")
    actor: Ref | None = None
    targets: list[Ref] | None = None
    mentions: list[Ref] | None = None

    def refs(self) -> list[Ref]:
        return [*super().refs(), *(self.targets or ()), *(self.mentions or ())]

    def lower(self, draft: Draft) -> None:
        activity = self._activity(draft)
        named = self.claim_fields(draft)
        if self.occurred_at:
            named.setdefault("valid_from", self.occurred_at)
        links = [("actor", "PERFORMED", self.actor)] if self.actor else []
        links += [(f"targets.{n}", "TOUCHED", ref) for n, ref in enumerate(self.targets or ())]
        links += [(f"mentions.{n}", "MENTIONS", ref) for n, ref in enumerate(self.mentions or ())]
        for field, predicate, ref in links:
            try:
                other = draft.touch(ref, field)
                subject, target = (other, activity) if field == "actor" else (activity, other)
                check_link(draft.ontology, subject, predicate, target, field)
                fact = Fact(subject, predicate, target, self.environment or "")
                state_claim(draft, fact, named, EVENT_TRUTH)
            except Invalid as fault:
                if predicate == "TOUCHED" and fault.code == "invalid_endpoints":
                    fault.suggestion = "List it under `mentions`."
                draft.report(fault)
        self.want_description(draft)

    def _activity(self, draft: Draft) -> str:
        occurred_at = self.occurred_at or self.valid_from
        ref = self.subject
        if ref is None:
            seed = f"{self.verb}:{occurred_at or ''}:{self.description or ''}"
            ref = Ref.model_construct(key=f"activity:{digest(seed, 12)}")
            if occurred_at is None and draft.state.entity(ref.key):
                message = f"It is taken for the earlier event {ref.key}, which has the same words."
                draft.warn(
                    "same_event", "occurred_at", message, "Give `occurred_at` to tell them apart."
                )
        elif not ref.normal.startswith("activity:"):
            message = f"An event's subject must be an Activity; {ref.normal} is not."
            raise Invalid("invalid_endpoints", "subject", message, "List it under `targets`.")
        properties = {"verb": self.verb, **({"occurred_at": occurred_at} if occurred_at else {})}
        if not (self.actor or self.targets or self.mentions):
            # With no claim to carry them, these would be lost.
            properties |= self.model_dump(
                include={"evidence", "extra", "environment"},
                exclude={"evidence": {"__all__": {"now_at"}}},
                exclude_none=True,
            )
        described = {
            "description": ref.description or self.description,
            "properties": (ref.properties or {}) | properties,
        }
        return draft.touch(ref.model_copy(update=described), "subject")

"""The base classes of ops, with their shared fields and checks."""

from typing import Any, ClassVar

from pydantic import Field

from ontology.truth import TRUTH_CLASSES
from plans.draft import Draft
from plans.fields import (
    Confidence,
    Environment,
    Evidence,
    PredicateName,
    Ref,
    Shape,
    SubgraphName,
    Time,
    Truth,
    Version,
)
from plans.issues import Invalid
from plans.model import Json, digest, to_json
from plans.times import format_time

_CLAIM_FIELDS = (
    "truth", "confidence", "description", "subgraph", "valid_from", "valid_until", "observed_at",
    "reason", "extra",
)  # fmt: skip


class Op(Shape):
    name: ClassVar[str]
    # Its usual risk, for the catalog. risk.py rates what it really does.
    risk: ClassVar[str] = "low"
    aliases = {
        "operation": "op",
        "valid_at": "valid_from",
        "expected_version": "expected_entity_version",
        "entity_version": "expected_entity_version",
    }

    op: str = ""
    subject: Ref | None = None
    truth: Truth | None = None
    confidence: Confidence | None = None
    evidence: list[Evidence] | None = None
    description: str | None = Field(None, description="Worded so that a later search finds it.")
    environment: Environment | None = None
    subgraph: SubgraphName | None = None
    valid_from: Time | None = None
    valid_until: Time | None = None
    observed_at: Time | None = None
    occurred_at: Time | None = None
    reason: str | None = None
    extra: Json | None = None
    expected_entity_version: Version | None = Field(None, description="Of the subject.")

    @classmethod
    def adapt(cls, fields: Json) -> Json:
        """Move fields that this op also accepts in another place."""
        return fields

    def refs(self) -> list[Ref]:
        return [value for value in self.__dict__.values() if type(value) is Ref]

    def run(self, draft: Draft) -> None:
        if self.truth and TRUTH_CLASSES[self.truth].needs_evidence and not self.evidence:
            message = f"The truth class {self.truth} needs evidence."
            help_ = 'Add "evidence": ["file:path#L1-L9"], or state it as an agent_claim.'
            draft.report(Invalid("missing_evidence", "evidence", message, help_))
        try:
            if self.valid_from and self.valid_until and self.valid_from > self.valid_until:
                window = f"{format_time(self.valid_from)} to {format_time(self.valid_until)}"
                message = f"The window runs backwards: {window}."
                draft.report(Invalid("bad_window", "valid_until", message, "Swap or correct them."))
            if self.subject and self.expected_entity_version is not None:
                key = draft.state.canonical(self.subject.normal)
                draft.expect_version(key, self.expected_entity_version)
            self.lower(draft)
        except Invalid as fault:
            draft.report(fault)

    def lower(self, draft: Draft) -> None:
        """Record the op's effect in the draft, or raise Invalid."""
        raise NotImplementedError

    def claim_fields(self, draft: Draft) -> Json:
        """The fields of an assertion that this op names. Its evidence is not pinned yet."""
        values = self.__dict__
        named = {name: values[name] for name in _CLAIM_FIELDS if values[name] is not None}
        if self.evidence:
            items: dict[str, Json] = {}
            for item in self.evidence:
                ref = draft.cite(item.source_ref).source_ref
                items.setdefault(ref, {}).update(item.given(), source_ref=ref)
            named["evidence"] = list(items.values())
        return named

    def want(self, draft: Draft, field: str, why: str) -> None:
        if getattr(self, field) is None:
            draft.warn(f"missing_{field}", field, f"It has no `{field}`.", why)

    def want_description(self, draft: Draft) -> None:
        self.want(draft, "description", "Add one, worded so that a later search finds it.")


class FactOp(Op):
    """An op that names a fact."""

    aliases = Op.aliases | {
        "from": "subject",
        "to": "object",
        "rel": "predicate",
        "relation": "predicate",
    }

    subject: Ref
    predicate: PredicateName | None = None
    object: Ref | None = None
    value: Any = Field(None, description="In place of `object`: becomes an Observation.")

    def target(self) -> Ref:
        if self.object is not None and self.value is not None:
            message = "It has both `object` and `value`."
            raise Invalid("ambiguous_object", "value", message, "Keep one of them.")
        if self.object is not None:
            return self.object
        if self.value is None:
            raise Invalid(
                "missing_object",
                "object",
                "It needs an `object`.",
                "Give an entity key, or a `value`.",
            )
        text = self.value if isinstance(self.value, str) else to_json(self.value)
        return Ref.model_construct(key=f"observation:{digest(text, 12)}", summary=text)

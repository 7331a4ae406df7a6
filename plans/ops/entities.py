"""Ops that change one entity."""

from pydantic import Field

from ontology.truth import EVENT_TRUTH
from plans.claim_rules import state_claim
from plans.draft import Draft, from_the_checkout
from plans.fields import Ref
from plans.issues import Conflict, Invalid, pick, suggest
from plans.model import TEXT_FIELDS, Fact, Json, digest, is_thin
from plans.ops.base import Op

_WHY_VERSION = "Give the version that `graph show` printed, to be sure of what you change."


class UpsertEntity(Op):
    """Create an entity, or merge fields into it. What is not named is kept."""

    name = "upsert_entity"
    aliases = Op.aliases | {"entity": "subject", "name": "entity_name"}

    subject: Ref
    # Models often write these beside the subject. They count as if they stood inside it.
    entity_name: str | None = None
    title: str | None = None
    summary: str | None = None
    properties: Json | None = None

    def lower(self, draft: Draft) -> None:
        ref = self.subject
        beside = {"name": self.entity_name, "title": self.title, "summary": self.summary}
        for name, text in (beside | {"description": self.description}).items():
            if text and getattr(ref, name) is None:
                ref = ref.model_copy(update={name: text})
            elif text and text != getattr(ref, name):
                message = f"The subject has a `{name}` of its own, so this one was ignored."
                draft.warn("ignored_field", name, message, "Keep one of them.")
        if self.properties:
            ref = ref.model_copy(update={"properties": self.properties | (ref.properties or {})})
        draft.touch(ref, "subject")


class PatchEntity(Op):
    """Rewrite the name, title, summary or description of an entity."""

    name = "patch_entity"
    risk = "medium"
    aliases = Op.aliases | {"properties": "patch", "changes": "patch"}

    subject: Ref
    patch: Json = Field(description=f"New values for any of: {', '.join(TEXT_FIELDS)}.")

    def lower(self, draft: Draft) -> None:
        if not self.patch:
            help_ = f"Set one of: {', '.join(TEXT_FIELDS)}."
            draft.report(Invalid("missing_patch", "patch", "The patch is empty.", help_))
        faults = [fault for name, text in self.patch.items() if (fault := _bad_patch(name, text))]
        for fault in faults:
            draft.report(fault)
        key = draft.existing(self.subject, "subject").key
        if not faults:
            draft.change(key, self.patch | {"patched": list(self.patch)}, self.reason)
        self.want(draft, "expected_entity_version", _WHY_VERSION)


def _bad_patch(name: str, text: object) -> Invalid | None:
    field = f"patch.{name}"
    if name not in TEXT_FIELDS:
        help_ = f"{suggest(name, TEXT_FIELDS)} Properties are set with upsert_entity."
        return Invalid("patch_field_not_allowed", field, f"`{name}` cannot be patched.", help_)
    if not isinstance(text, str) or not text.strip():
        return Invalid(
            "invalid_mutation_payload", field, f"`{name}` must be text.", "Give some text."
        )
    if name == "description" and is_thin(text):
        message = "A description needs at least 40 characters and 6 words."
        return Invalid("weak_description", field, message, "Say what it is and what it is for.")
    return None


class TransitionState(Op):
    """Move a decision or policy to another lifecycle state, and put that on the timeline."""

    name = "transition_state"
    risk = "medium"
    aliases = Op.aliases | {
        "expected_state": "from_state",
        "from": "from_state",
        "state": "to_state",
        "lifecycle_state": "to_state",
        "to": "to_state",
    }

    subject: Ref
    from_state: str
    to_state: str
    reason: str

    def lower(self, draft: Draft) -> None:
        old, new = self._states(draft)
        entity = draft.existing(self.subject, "subject")
        key = entity.key
        if (indexed := draft.indexed(key)) and indexed.state:
            raise from_the_checkout(f"The state of {key}", "subject")
        if entity.state not in (None, old):
            message = f"Expected {key} to be {old}, found {entity.state}."
            help_ = f"See `graph show {key}`."
            raise Conflict("state_conflict", "from_state", message, help_, ("show", key))
        draft.change(key, {"state": new, "from_state": old}, self.reason)

        activity = f"activity:transition:{digest(f'{key}:{old}:{new}:{entity.version}', 12)}"
        summary = f"{key} went from {old} to {new}."
        properties = {"verb": "transitioned", "from_state": old, "to_state": new}
        draft.touch(
            Ref.model_construct(key=activity, summary=summary, properties=properties), "subject"
        )
        named = {
            "description": f"{summary} {self.reason}",
            **self.claim_fields(draft),
            "truth": EVENT_TRUTH,
        }
        if self.occurred_at:
            named.setdefault("valid_from", self.occurred_at)
        state_claim(draft, Fact(activity, "MENTIONS", key), named)
        self.want(draft, "expected_entity_version", _WHY_VERSION)

    def _states(self, draft: Draft) -> tuple[str, str]:
        kind = draft.ontology.type_of(self.subject.normal)
        if not kind.lifecycle:
            having = [row.name for row in draft.ontology.types.values() if row.lifecycle]
            message, help_ = (
                f"A {kind.name} has no lifecycle.",
                f"These have one: {', '.join(having)}.",
            )
            raise Invalid("lifecycle_not_declared", "subject", message, help_)
        what = f"{kind.name} state"
        old = pick(self.from_state, kind.lifecycle, "invalid_from_state", what, "from_state")
        new = pick(self.to_state, kind.lifecycle, "invalid_to_state", what, "to_state")
        if new not in (allowed := kind.lifecycle[old]):
            message = f"A {kind.name} cannot go from {old} to {new}."
            help_ = (
                f"From {old} it can go to: {', '.join(allowed)}." if allowed else f"{old} is final."
            )
            raise Invalid("invalid_state_transition", "to_state", message, help_)
        return old, new

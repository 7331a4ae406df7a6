"""The op that makes two entities one."""

from typing import Any

from pydantic import Field

from plans.draft import Draft
from plans.fields import Ref
from plans.issues import Invalid
from plans.model import ENDED, Entity, Json, external_ids, phrase
from plans.normalize import unquote_json
from plans.ops.base import Op
from plans.preconditions import Watch
from plans.times import FOREVER


class MergeDuplicateEntities(Op):
    """Redirect the subject to the object, which has the facts of both from then on."""

    name = "merge_duplicate_entities"
    risk = "high"
    aliases = Op.aliases | {"identity_records": "external_ids"}

    subject: Ref = Field(description="The loser.")
    object: Ref = Field(description="The winner.")
    external_ids: Json = Field(description="What shows that they are one, by system.")
    reason: str

    @classmethod
    def adapt(cls, fields: Json) -> Json:
        extra: Any = fields.get("extra")
        if "external_ids" not in fields and isinstance(extra, dict) and extra.get("external_ids"):
            fields["external_ids"] = unquote_json(extra["external_ids"])
        return fields

    def lower(self, draft: Draft) -> None:
        if not self.external_ids:
            message, help_ = (
                "`external_ids` is empty.",
                'Name what shows it, as {"catalog": "svc-17"}.',
            )
            draft.report(Invalid("missing_external_ids", "external_ids", message, help_))
        loser, winner = self._pair(draft)
        at = self.valid_from or draft.now
        if at > draft.now:
            raise Invalid(
                "bad_window", "valid_from", "A merge cannot be dated ahead.", "Leave it out."
            )
        draft.watch(Watch(loser.key))
        draft.watch(Watch(object=loser.key))
        self._settle_singletons(draft, loser.key, winner.key, at)
        self._list_facts(draft, loser.key, winner.key)

        draft.change(
            loser.key, {"merged_into": winner.key, "merged_at": draft.when(at)}, self.reason
        )
        ids = external_ids(loser.properties) | self.external_ids | external_ids(winner.properties)
        draft.change(winner.key, {"properties": {"external_ids": ids}}, self.reason)
        self.want_description(draft)

    def _pair(self, draft: Draft) -> tuple[Entity, Entity]:
        # After a rename, what was known of the old code is merged into the new.
        if draft.indexed(self.object.normal):
            draft.touch(self.object, "object")
        loser, winner = (
            draft.existing(self.subject, "subject"),
            draft.existing(self.object, "object"),
        )
        if loser.key == winner.key:
            message = f"Both keys lead to {winner.key}."
            raise Invalid("self_merge", "object", message, "Name two different entities.")
        if loser.type != winner.type:
            message = f"A {loser.type} cannot be merged into a {winner.type}."
            raise Invalid("merge_type_mismatch", "object", message, "Link them with RELATED_TO.")
        if draft.indexed(loser.key):
            message = (
                f"The checkout still has {loser.key}. What it says of that is not listed here, "
                f"but will be read as about {winner.key}."
            )
            draft.warn("still_derived", "subject", message, "If both are in use, do not merge.")
        return loser, winner

    def _settle_singletons(self, draft: Draft, loser: str, winner: str, at: str) -> None:
        for predicate in draft.ontology.predicates.values():
            if not predicate.singleton:
                continue
            draft.watch(Watch(winner, predicate.name))
            rows = draft.state.about(loser, predicate.name, None)
            standing = draft.state.about(winner, predicate.name, None) if rows else []
            for row in rows:
                clashes = [
                    max(other.valid_from, at)
                    for other in standing
                    if other.environment == row.environment
                    and draft.state.canonical(other.object) != draft.state.canonical(row.object)
                    and other.overlaps(max(row.valid_from, at), row.end)
                ]
                if clashes and row.overlaps(at, FOREVER):
                    reason = f"The {predicate.name} of {winner} stands after the merge."
                    draft.invalidate(row, ENDED, min(clashes), reason)

    def _list_facts(self, draft: Draft, loser: str, winner: str) -> None:
        rows = [row for row in draft.state.touching(loser) if row.overlaps(draft.now, FOREVER)]
        for fact in sorted({row.fact for row in rows}):
            ends = [draft.state.canonical(key) for key in fact.ends]
            subject, target = (winner if key == loser else key for key in ends)
            hidden = subject == target and fact.subject != fact.object
            after = None if hidden else phrase((subject, fact.predicate, target, fact.environment))
            note = {"action": "hide" if hidden else "move", "fact": list(fact), "becomes": after}
            draft.notes.append(note | draft.origin())

"""The op that settles a clash between clones."""

from pydantic import Field

from plans.batch import upsert_of
from plans.draft import Draft
from plans.issues import Invalid
from plans.merging.clash import Loss
from plans.model import changed_fields
from plans.ops.base import Op


class SettleClash(Op):
    """Choose a side of a clash between clones, as `quality conflicting-claims` lists them."""

    name = "settle_clash"
    risk = "medium"

    clash: str = Field(description="The finding's id.")
    keep: str = Field(description="The mutation id of the side that is to hold.")

    def lower(self, draft: Draft) -> None:
        clash = draft.find_clash(self.clash.strip().lower().removeprefix("finding:"))
        if clash is None:
            message = f"{self.clash} is no open clash. It may have been settled."
            raise Invalid("clash_not_found", "clash", message, "See `graph quality`.", ["quality"])
        sides = [side.id for side in clash.sides]
        chosen = [one for one in sides if self.keep and one.startswith(self.keep.strip().lower())]
        if len(chosen) != 1:
            message = f"{self.keep} is no side of this clash."
            raise Invalid("unknown_side", "keep", message, f"Use one of: {', '.join(sides)}.")
        reason = self.reason or f"Settles finding:{clash.id}."
        for entity, name in clash.fields:
            draft.change(entity.key, upsert_of(entity, name), reason)
        for row in clash.claims:
            draft.settle(row)
        for loss in clash.losses:
            if loss.loser.id in chosen:
                _write_lost_side(draft, loss, reason)


def _write_lost_side(draft: Draft, loss: Loss, reason: str) -> None:
    for key, fields in loss.entities.items():
        draft.change(key, fields, reason)
    for wanted in loss.claims:
        row = draft.state.assertion(wanted.id, wanted.subject, wanted.predicate, wanted.object)
        if row and (names := changed_fields(row.content, wanted.content)):
            # An upsert renews these two, but nobody has stated the claim again.
            kept = {"observed_at": row.observed_at, "stated_by": row.stated_by}
            draft.restate(row, kept | {name: wanted.content[name] for name in names})

"""The table of ops. Each class holds an op's fields, checks, effect and description."""

from plans.ops import claims, endings, entities, merge, settle
from plans.ops.base import Op

__all__ = ["OPS", "Op"]

OPS: dict[str, type[Op]] = {
    op.name: op
    for op in (
        entities.UpsertEntity,
        claims.LinkEntities,
        claims.AssertClaim,
        claims.AppendEvent,
        endings.EndRelationValidity,
        endings.RetractClaim,
        endings.SupersedeClaim,
        merge.MergeDuplicateEntities,
        entities.PatchEntity,
        entities.TransitionState,
        settle.SettleClash,
    )
}

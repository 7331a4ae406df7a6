"""The ten ops. Each class holds an op's fields, checks, effect and description."""

from plans.ops.base import Op
from plans.ops.claims import AppendEvent, AssertClaim, LinkEntities
from plans.ops.endings import EndRelationValidity, RetractClaim, SupersedeClaim
from plans.ops.entities import PatchEntity, TransitionState, UpsertEntity
from plans.ops.merge import MergeDuplicateEntities

__all__ = ["OPS", "Op"]

OPS: dict[str, type[Op]] = {
    op.name: op
    for op in (
        UpsertEntity,
        LinkEntities,
        AssertClaim,
        AppendEvent,
        EndRelationValidity,
        RetractClaim,
        SupersedeClaim,
        MergeDuplicateEntities,
        PatchEntity,
        TransitionState,
    )
}

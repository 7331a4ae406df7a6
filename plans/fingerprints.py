"""Hashes by which a proposal is recognised when it comes again, under new ids and in any order."""

from plans.batch import MutationBatch, fact_of
from plans.model import Json, comparable_evidence, digest, to_json

_LENGTH = 24


def plan_fingerprint(batch: MutationBatch, before: Json) -> str:
    """A hash that two plans share when their diffs are the same."""
    # Approving a new entity whole adds nothing to the diff, and plans of format 1 did not do it.
    approvals = [item for item in batch.entity_approvals if item["key"] in before["entities"]]
    edges = [
        edge | {"evidence": comparable_evidence(edge["evidence"])} if "evidence" in edge else edge
        for edge in batch.edge_upserts
    ]
    batch = batch._replace(entity_approvals=approvals, edge_upserts=edges)
    items = [
        to_json([verb, _without(item, "op_index", *([] if _is_stored(item, before) else ["id"]))])
        for verb, items in batch._asdict().items()
        for item in items
    ]
    return digest("\n".join(sorted(items)), _LENGTH)


def change_fingerprints(batch: MutationBatch) -> dict[str, int | None]:
    """A hash for each change that a reviewer could object to, with the op that makes it.

    Rewording a claim or a reason leaves the hash as it is.
    """
    changes: list[tuple[object, Json]] = []
    for upsert in batch.entity_upserts:
        fields = _without(upsert, "op_index", "reason", "patched", "from_state", "spelling", "type")
        if len(fields) > 1:  # more than its key
            changes.append((fields, upsert))
    changes += [(["state", fact_of(edge)], edge) for edge in batch.edge_upserts]
    changes += [([edge["status"], fact_of(edge)], edge) for edge in batch.invalidations]
    return {digest(to_json(change), _LENGTH): item.get("op_index") for change, item in changes}


def _is_stored(item: Json, before: Json) -> bool:
    return item.get("id") in before["assertions"]


def _without(item: Json, *names: str) -> Json:
    return {name: value for name, value in item.items() if name not in names}

"""A redaction as a list of changes that a person can judge."""

from collections.abc import Iterator

from plans.model import Json, to_json
from plans.plan import Work
from plans.redaction.record import Erasure, erasures_of


def erasure_changes(work: Work) -> Iterator[Json]:
    """Yield a change for each field that holds the text, then for each plan and inbox item."""
    if work.redaction is None:
        return
    fields: dict[tuple[str, str], list[Erasure]] = {}
    for erasure in erasures_of(work.redaction):
        if erasure.spans:
            field = erasure.place.split("/", 2)[-1] if erasure.row else erasure.place
            fields.setdefault((to_json(erasure.row or erasure.commit), field), []).append(erasure)
    common = {"action": "erase", "before": None, "reason": work.redaction["reason"]}
    for (_, field), erasures in fields.items():
        first, commits = erasures[0], list(dict.fromkeys(one.commit for one in erasures))
        where = ", ".join(f"{start + 1}-{end}" for start, end in first.spans)
        after = {"field": field, "characters": f"{where} of {first.length}", "commits": commits}
        yield common | _holder(first) | {"after": after}
    for holder in dict.fromkeys(copy.holder for copy in work.copies):
        yield common | {"kind": "record", "key": holder, "after": {}, "reason": None}


def _holder(erasure: Erasure) -> Json:
    row = erasure.row
    if "claim_key" in row:
        fact = {name: row.get(name) for name in ("subject", "predicate", "object", "environment")}
        return {"kind": "claim", "key": row["claim_key"], **fact}
    if "key" in row:
        return {"kind": "entity", "key": row["key"]}
    return {"kind": "record", "key": f"mutation:{erasure.commit}"}

"""A redaction as a list of changes that a person can judge."""

from collections.abc import Callable, Iterator

from plans.model import Json, to_json
from plans.plan import Work
from plans.redaction.record import MARK, PAYLOAD_HASH, Erasure, erasures_of
from plans.text import clip

_AROUND = 60  # characters shown on each side of the first erasure


def erasure_changes(work: Work, remainder: Callable[[Erasure], str | None]) -> Iterator[Json]:
    """Yield a change for each field that holds the text, then for each plan and inbox item.

    `remainder` gives what an erasure leaves of its field. The plan does not hold that.
    """
    assert work.redaction is not None
    fields: dict[tuple[str, str, str | None], list[Erasure]] = {}
    for erasure in erasures_of(work.redaction):
        if erasure.place != PAYLOAD_HASH:
            field = erasure.place.split("/", 2)[-1] if erasure.row else erasure.place
            name = to_json(erasure.row or erasure.commit), field, _excerpt(remainder(erasure))
            fields.setdefault(name, []).append(erasure)
    common = {"action": "erase", "before": None, "reason": work.redaction["reason"]}
    for (_, field, excerpt), erasures in fields.items():
        first, commits = erasures[0], list(dict.fromkeys(one.commit for one in erasures))
        where = ", ".join(f"{start + 1}-{end}" for start, end in first.spans)
        after = {"field": field, "characters": f"{where} of {first.length}" if where else "all"}
        if excerpt:
            after["becomes"] = excerpt
        yield common | _holder(first) | {"after": after | {"commits": commits}}
    for holder in dict.fromkeys(copy.holder for copy in work.copies):
        yield common | {"kind": "record", "key": holder, "after": {}, "reason": None}


def _excerpt(text: str | None) -> str | None:
    if text is None:
        return None
    start = max(text.find(MARK) - _AROUND, 0)
    return ("..." if start else "") + clip(text[start:], 2 * _AROUND + len(MARK))


def _holder(erasure: Erasure) -> Json:
    row = erasure.row
    if "claim_key" in row:
        fact = {name: row.get(name) for name in ("subject", "predicate", "object", "environment")}
        return {"kind": "claim", "key": row["claim_key"], **fact}
    if "key" in row:
        return {"kind": "entity", "key": row["key"]}
    return {"kind": "record", "key": f"mutation:{erasure.commit}"}

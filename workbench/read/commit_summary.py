"""A logged commit as a few lines of facts, for those who read what others wrote."""

from collections.abc import Iterator

from plans.batch import fact_of
from plans.entry import batch_of
from plans.model import TEXT_FIELDS, Json, phrase
from plans.redaction.record import commits_named
from plans.text import clip_line
from plans.times import parse_instant
from workbench.results.changes import format_value
from workbench.results.commits import CommitSummary
from workbench.results.wording import count

_MOST_FACTS = 10


def summarize(mutation_id: str, body: Json, most: int = _MOST_FACTS) -> CommitSummary:
    facts = list(_facts(body))
    return CommitSummary(
        mutation_id=mutation_id,
        at=parse_instant(body["at"]),
        proposer=body["proposer"],
        approved_by=None if body["risk"] == "low" else body["approval"]["approved_by"],
        facts=[clip_line(fact) for fact in facts[:most]],
        facts_total=len(facts),
    )


def _facts(body: Json) -> Iterator[str]:
    """Word each change. Removals come first, since they matter most and the list may be cut."""
    batch, before = batch_of(body), body["before"]
    if redaction := body.get("redaction"):
        commits = count(len(commits_named(redaction)), "commit")
        yield f"- a text (erased from {commits}): {redaction['reason']}"
    for edge in batch.invalidations:
        reason = f": {edge['reason']}" if edge.get("reason") else ""
        yield f"- {phrase(fact_of(edge))} ({edge['status']}){reason}"
    linked = {edge[end] for edge in batch.edge_upserts for end in ("subject", "object")}
    for upsert in batch.entity_upserts:
        key, fields = upsert["key"], _fields(upsert)
        if upsert.get("retracted"):
            yield f"- {key} (retracted)"
        elif upsert.get("merged_into"):
            yield f"~ {key} (merged into {upsert['merged_into']})"
        elif key in before["entities"]:
            yield f"~ {key}{fields}"
        elif fields or key not in linked:
            yield f"+ {key}{fields}"
    for edge in batch.edge_upserts:
        sign = "~" if edge["id"] in before["assertions"] else "+"
        text = f": {edge['description']}" if edge.get("description") else ""
        yield f"{sign} {phrase(fact_of(edge))}{text}"
    yield from (f"~ {one['key']} (approved)" for one in batch.entity_approvals)
    yield from (f"~ {phrase(fact_of(edge))} (approved)" for edge in batch.edge_approvals)
    yield from (f"~ {phrase(fact_of(edge))} (clash settled)" for edge in batch.edge_settlements)


def _fields(upsert: Json) -> str:
    values = {name: upsert[name] for name in (*TEXT_FIELDS, "state") if name in upsert}
    values |= upsert.get("properties", {})
    listed = ", ".join(f"{name} {format_value(value)}" for name, value in values.items())
    return f": {listed}" if listed else ""

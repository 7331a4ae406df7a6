"""Shorten results for a language model: drop repeated and empty fields, and cap the size."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from plans.model import Json
from plans.plan import OPEN
from plans.text import clip_and_count
from workbench.results import code, context, plan, reading, review, search, upkeep
from workbench.results.base import Model, Result
from workbench.results.invisible import escape_json

MOST_BYTES = 28_000

# Fields that repeat another, echo the request, or serve only Potpie's format.
_LEFT_OUT: dict[type[Model], str] = {
    Result: "warnings recommended_next_action subgraph_versions",
    plan.Plan: "auto_applicable created_at digest idempotency_key rejected_operations claim_keys"
    " downgrades expected_subgraph_versions current_subgraph_versions new_subgraph_versions"
    " history_pointer risks conflicts",
    plan.Issue: "command",
    plan.Record: "mutations_applied",
    plan.Diff: "claim_keys claims_asserted claims_retracted",
    plan.Approval: "digest signature",
    plan.Verification: "plan_id pot_id claim_keys readback_claim_keys readback_count warnings"
    " quality_counts quality_delta checked_reports",
    search.Ranked: "as_of",
    search.Support: "claim_key",
    search.View: "subgraph read_shape inline_relations inline_relation_count detail"
    " relations_detail source_refs event_count backed coverage freshness quality",
    search.Item: "relation_predicates related_keys coverage_status",
    search.Event: "predicate target_key related_key related_name source_system evidence_strength",
    context.Context: "task",
    reading.Relation: "from_ to score claim_key source_system depth",
    code.Place: "path symbol",
    code.Edge: "kind",
    review.Inbox: "action filters item_count already_filed",
    review.InboxItem: "inbox_id pot_id",
    upkeep.Quality: "filters finding_count",
}
_SAID_IF_TRUE = ("stale", "partial", "is_exact", "is_test", "in_cycle")
# Users' own values and ops to send back, in which a null or an empty list has a meaning.
_WHOLE = ("properties", "before", "after", "unchanged", "payload", "operations")
_LEAST_WARNINGS, _LEAST_FIELDS = 20, 40  # no result has more fields, but a catalog may


def compact(value: Any) -> Any:
    if isinstance(value, list):
        return [compact(item) for item in value]
    if isinstance(value, Model):
        left_out = " ".join(_LEFT_OUT.get(kind, "") for kind in type(value).__mro__).split()
        left_out += _redundant(value)
        value = {name: item for name, item in value if name not in left_out}
    if not isinstance(value, dict):
        return value
    fields = {name: item if name in _WHOLE else compact(item) for name, item in value.items()}
    return {
        name: item
        for name, item in fields.items()
        if item not in (None, "", [], {}) and not (item is False and name in _SAID_IF_TRUE)
    }


def _redundant(value: Model) -> list[str]:
    if isinstance(value, reading.Relation) and value.claim_count == 1:
        has_properties = any(claim.properties for claim in value.claims or ())
        return ["claim_count"] if has_properties else ["claim_count", "claims"]
    if isinstance(value, review.Inbox) and value.item:
        return ["items", "total", "truncated"]
    if isinstance(value, plan.Plan):
        is_redundant = {
            "issues": all(one.severity == "warning" for one in value.issues),  # as in `warnings`
            # Beside `review_required`, a true `committable` would read as leave to commit.
            "committable": value.committable or value.status not in OPEN,
            "expires_at": value.status not in OPEN,
        }
        return [name for name in is_redundant if is_redundant[name]]
    return []


def _encode(value: Any) -> str:
    """Return compact JSON, with invisible characters escaped."""
    return escape_json(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def fit_reply(reply: Json) -> str:
    """Encode a reply. If it is too long, cut texts and then lists, and say which."""
    text = _encode(reply)
    for characters, items in _limits():
        if len(text.encode()) <= MOST_BYTES:
            break
        cut = Counter[str]()
        short = _shortened(reply, "", characters, items, cut)
        for holder in (short.get("result"), short.get("error", {}).get("detail")):
            if holder and cut:
                holder["truncated"] = True
        note = "The reply was too long, so it was cut. Ask for less, or go on with `offset`."
        short["warnings"] = [note, *short.get("warnings", ())]
        text = _encode(short | ({"left_out": dict(cut)} if cut else {}))
    return text


def _limits() -> Iterator[tuple[int, int]]:
    """Yield ever tighter limits on the characters in a text and the items in a list."""
    yield from ((characters, 200) for characters in (16_000, 4000))
    yield from ((1200, items) for items in (200, 140, 100, 70, 50, 35, 25, 18, 12, 8, 5))
    yield from ((400, 5), (400, 2), (200, 1), (40, 1))


def _shortened(value: Any, path: str, characters: int, items: int, cut: Counter[str]) -> Any:
    name = path.rpartition(".")[2]
    if name in _WHOLE:
        if len(whole := json.dumps(value, ensure_ascii=False)) <= characters:
            return value
        value = whole  # as cut text it cannot be taken for the whole value
    if isinstance(value, str):
        return clip_and_count(value, characters)
    if isinstance(value, list):
        most = max(items, _LEAST_WARNINGS) if name == "warnings" else items
        if len(value) > most:
            cut[path] += len(value) - most
        return [_shortened(item, path, characters, items, cut) for item in value[:most]]
    if isinstance(value, dict):
        most = max(items, _LEAST_FIELDS)
        if len(value) > most:
            cut[path] += len(value) - most
        return {
            key: _shortened(item, f"{path}.{key}".lstrip("."), characters, items, cut)
            for key, item in list(value.items())[:most]
        }
    return value

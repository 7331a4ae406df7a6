"""How a statement pins its evidence, and what becomes of the pins that are stored already."""

from collections.abc import Iterable, Sequence

from plans.draft import Draft
from plans.issues import Invalid
from plans.model import Fact, Json, same_evidence

_HOW_TO_CITE = "Cite a file of the workspace, as file:path#L10-L20."


def merged_evidence(draft: Draft, stored: Sequence[Json], named: Sequence[Json]) -> list[Json]:
    """Return a claim's evidence after an op has named some items. The others stay as they are."""
    items = {item["source_ref"]: item for item in stored}
    for given in named:
        item = items.get(given["source_ref"], {}) | given
        now_at = item.pop("now_at", None)
        items[item["source_ref"]] = (
            _repinned(draft, item, now_at) if now_at else _pinned(draft, item)
        )
    return list(items.values())


def _pinned(draft: Draft, item: Json) -> Json:
    """Pin an item to what its ref cites now, unless it has a pin that still holds.

    The lines in an old ref may hold other code by now, so only the pin knows what was cited.
    """
    ref = item["source_ref"]
    if "replaced_by" in item:
        message = f"{ref} is no longer watched, since {item['replaced_by']} replaced it."
        draft.warn("evidence_replaced", "evidence", message, "To watch it again, give `now_at`.")
        return item
    if "pin" in item and not draft.evidence_change(item):
        return item
    _, pin, problem = draft.cite(ref)
    if pin:
        return item | {"pin": pin}
    if "pin" in item:
        message = f"{ref} stays stale: {problem}."
        help_ = "Say where the code is now with `now_at`, or cite other evidence."
        draft.warn("evidence_stale", "evidence", message, help_)
    elif problem:
        message = f"{ref} is not watched: {problem}."
        draft.warn("evidence_not_found", "evidence", message, _HOW_TO_CITE)
    return item


def _repinned(draft: Draft, item: Json, now_at: str) -> Json:
    """Pin an item to the code at `now_at`. Its ref stays, and with it the claim's key."""
    _, pin, problem = draft.cite(now_at)
    if not pin:
        message = f"{now_at} cannot be pinned: {problem or 'it names no file of the workspace'}."
        raise Invalid("evidence_not_found", "evidence", message, _HOW_TO_CITE)
    new = {name: value for name, value in item.items() if name != "replaced_by"} | {"pin": pin}
    return item if same_evidence([item], [new]) and not draft.evidence_change(item) else new


def replace_stale_evidence(draft: Draft, facts: Iterable[Fact], added: Sequence[Json]) -> None:
    """Mark the stale items of a fact's live claims as replaced by evidence that was just added.

    Only pinned evidence can take the place of what a person approved, and that needs review.
    """
    usable = [item for item in added if "pin" in item or not draft.cite(item["source_ref"]).problem]
    if not usable:
        return
    successor = next((item for item in usable if "pin" in item), usable[0])
    is_pinned = "pin" in successor
    for fact in facts:
        # A fact may have thousands of sources, so its claims are checked once in a plan.
        if (fact, is_pinned) in draft.checked_for_stale:
            continue
        draft.checked_for_stale.add((fact, is_pinned))
        for row in draft.state.claims_of(fact):
            if draft.is_new(row) or not row.live(draft.now) or (row.approved_by and not is_pinned):
                continue
            evidence = [
                item | {"replaced_by": successor["source_ref"]}
                if "pin" in item and draft.evidence_change(item)
                else item
                for item in row.evidence
            ]
            if evidence == list(row.evidence):
                continue
            # An upsert renews these two, but nobody has stated this claim again.
            kept = {"observed_at": row.observed_at, "stated_by": row.stated_by}
            fields: Json = {} if row.id in draft.stated_at else kept
            draft.restate(row, fields | {"evidence": evidence})

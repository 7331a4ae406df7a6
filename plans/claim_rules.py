"""The rules for stating a claim: add or restate it, and settle a singleton's other values."""

from ontology.truth import DEFAULT_TRUTH, TRUTH_CLASSES
from plans.batch import source_of
from plans.draft import Draft
from plans.evidence import merged_evidence, replace_stale_evidence
from plans.issues import Invalid
from plans.model import ENDED, STATED, Assertion, Fact, Json, claim_key, phrase, same
from plans.preconditions import Watch
from plans.times import FOREVER, format_time


def state_claim(draft: Draft, fact: Fact, named: Json, default_truth: str = DEFAULT_TRUTH) -> None:
    """Add a claim to the draft, or restate it. `named` has only the fields that the op gives."""
    source = source_of(named)
    forms = draft.stored_forms(fact)
    if len(forms) > 1:
        fact = _form_with_claim(draft, forms, named)
    earlier = draft.state.statements(fact)
    twin = _twin(earlier.from_source(source), named, draft.now) if earlier else None
    start = named.get("valid_from") or (twin.valid_from if twin else draft.now)
    end = named.get("valid_until") or (twin.end if twin and twin.end > draft.now else FOREVER)
    if start >= end:
        message = (
            f"The window runs backwards or is empty: {format_time(start)} to {format_time(end)}."
        )
        help_ = "Give a `valid_from` before `valid_until`. Without one, a claim starts at commit."
        raise Invalid("bad_window", "valid_until", message, help_)

    truth = named.get("truth") or (twin.truth if twin else default_truth)
    predicate = draft.ontology.predicates[fact.predicate]
    if predicate.singleton:
        end = _fill_slot(draft, fact, truth, start, end, twin)
    if earlier:
        draft.saw_closed(earlier)
        _settle_closed(draft, list(earlier.clashing.values()))
    if twin and twin.status == ENDED and not (twin.valid_from <= start and end <= twin.end):
        twin = None  # what was ended stays ended; the longer window is a new assertion

    fields = dict(named)
    fields.pop("valid_from", None)
    fields.pop("valid_until", None)
    until = None if end == FOREVER else draft.when(end)
    stored = twin.evidence if twin else ()
    if "evidence" in named:
        fields["evidence"] = merged_evidence(draft, stored, named["evidence"])
    if twin:
        _restate(draft, twin, fields | {"valid_from": start, "valid_until": until})
    else:
        if start != draft.now:
            fields["valid_from"] = start
        if until:
            fields["valid_until"] = until
        _add(draft, fact, {"truth": truth, "subgraph": predicate.subgraph, **fields})
    if (earlier or len(forms) > 1) and start <= draft.now < end:
        replace_stale_evidence(draft, forms, fields.get("evidence", [])[len(stored) :])


def _settle_closed(draft: Draft, rows: list[Assertion]) -> None:
    """Settle the claims that a clash has closed, since the fact or slot is now written anew."""
    for row in rows:
        if row.status != STATED:
            draft.settle(row)


def _form_with_claim(draft: Draft, forms: list[Fact], named: Json) -> Fact:
    """Return the form of a fact under which this statement's claim is stored, or else the first."""
    for form in forms:
        earlier = draft.state.statements(form)
        if earlier and _twin(earlier.from_source(source_of(named)), named, draft.now):
            return form
    return forms[0]


def _add(draft: Draft, fact: Fact, fields: Json) -> None:
    subject, predicate, target, environment = fact
    key = claim_key(fact, source_of(fields))
    edge = {"claim_key": key, "subject": subject, "predicate": predicate, "object": target}
    if environment:
        edge["environment"] = environment
    draft.add(edge | fields)


def _twin(own: list[Assertion], named: Json, now: str) -> Assertion | None:
    """Find the source's assertion that this statement repeats: one whose window overlaps."""
    if "valid_from" in named:
        own = [r for r in own if r.overlaps(named["valid_from"], named.get("valid_until", FOREVER))]
    else:
        own = [row for row in own if row.live(now)]
    exact = named.get("valid_from")
    return max(
        own,
        key=lambda row: (
            row.status == STATED and row.live(now),
            bool(row.approved_by),
            row.valid_from == exact,
            row.end,
            row.id,
        ),
        default=None,
    )


def _restate(draft: Draft, old: Assertion, fields: Json) -> None:
    if "extra" in fields:
        fields["extra"] = {**old.extra, **fields["extra"]}
    fields = {name: value for name, value in fields.items() if not same(getattr(old, name), value)}

    until = fields.get("valid_until")
    ends_sooner = (
        until is not None and (draft.now if until == draft.when(draft.now) else until) < old.end
    )
    if ends_sooner:
        fields["status"] = ENDED
    if not draft.is_new(old) and old.description and "description" in fields:
        message = f"It overwrites the description of {phrase(old.fact)}."
        draft.warn("overwrites_text", "description", message, "Leave it out to keep the old one.")
    draft.restate(old, fields)


def _fill_slot(
    draft: Draft, fact: Fact, truth: str, start: str, end: str, twin: Assertion | None
) -> str:
    """Settle a singleton against its other values, and return where the new window ends."""
    subject, predicate, target, environment = fact
    slot = Watch(subject, predicate, None, environment, target)
    draft.watch(slot)
    others = slot.rows(draft.state)
    if TRUTH_CLASSES[truth].displaces:
        _settle_closed(draft, others)
    rivals = [row for row in others if row.overlaps(start, end)]
    for rival in rivals:
        if rival.id in draft.stated_at:
            message = f"This plan gives {subject} two values of {predicate} at once: {rival.object} and {target}."
            help_ = "Keep one, or end the earlier with `valid_until` where the later starts."
            raise Invalid("singleton_conflict", "object", message, help_)

    was_strong = twin is not None and TRUTH_CLASSES[twin.truth].displaces
    nothing_new = twin is not None and was_strong and twin.valid_from <= start and end <= twin.end
    if nothing_new or not TRUTH_CLASSES[truth].displaces:
        for other in sorted({rival.object for rival in rivals}):
            message = f"{subject} also has {predicate} {other}; the two will stand side by side."
            draft.warn(
                "conflicting_claim", "object", message, "To replace it, use supersede_claim."
            )
        return end

    later = [r for r in rivals if r.valid_from > start and TRUTH_CLASSES[r.truth].displaces]
    if later:
        successor = min(later, key=lambda row: row.valid_from)
        end = successor.valid_from
        message = f"It holds only until {format_time(end)}, when {successor.object} took over."
        draft.warn(
            "backfill", "valid_from", message, "To make it current, give a later `valid_from`."
        )
    for rival in rivals:
        if rival.overlaps(start, end):
            draft.invalidate(rival, ENDED, start, f"Displaced by {target}.", displaced_by=target)
            if end < rival.end:
                message = (
                    f"{rival.object} does not come back when {target} ends at {format_time(end)}."
                )
                draft.warn("slot_left_empty", "valid_until", message, "State it again from then.")
    return end

"""Find strong claims that would share a singleton slot, which reverts and imports must avoid."""

from collections.abc import Iterable, Iterator

from ontology.truth import TRUTH_CLASSES
from plans.model import Assertion
from plans.overlay import Overlay
from plans.preconditions import Watch


def slot_of(row: Assertion, state: Overlay) -> Watch:
    """Return a Watch on the other values in the row's singleton slot."""
    return Watch(
        state.canonical(row.subject),
        row.predicate,
        None,
        row.environment,
        state.canonical(row.object),
    )


def strong_rivals(
    row: Assertion, others: Iterable[Assertion], since: str = ""
) -> Iterator[Assertion]:
    if TRUTH_CLASSES[row.truth].displaces:
        for other in others:
            start = max(other.valid_from, since)
            if TRUTH_CLASSES[other.truth].displaces and row.overlaps(start, other.end):
                yield other


def new_rivals(old: Assertion | None, new: Assertion, after: Overlay) -> list[Assertion]:
    """The rivals that a row has after a change, and did not have before it."""
    others = slot_of(new, after).rows(after)
    before = list(strong_rivals(old, others)) if old else []
    return [rival for rival in strong_rivals(new, others) if rival not in before]

"""Whether a claim can still be trusted: by its pinned evidence, or else by its age."""

from collections.abc import Sequence

from ontology.truth import EVENT_TRUTH
from plans.model import Assertion, is_derived
from plans.times import days_between, format_time
from workbench.session import Session
from workbench.source.evidence import Sources


class Staleness:
    def __init__(self, session: Session, at: str) -> None:
        self.sources = Sources(session)
        self._ontology, self._at = session.ontology, at

    def changed(self, row: Assertion) -> str | None:
        reasons = (self.sources.change(item) for item in row.evidence)
        return next(filter(None, reasons), None)

    def aged(self, row: Assertion) -> str | None:
        kind = self._ontology.prefixes.get(row.subject.partition(":")[0])
        predicate = self._ontology.predicates.get(row.predicate)
        # What happened stays true, however long ago it was.
        is_event = row.truth == EVENT_TRUTH or (predicate and predicate.category == "timeline")
        if (
            kind is None
            or is_event
            or is_derived(row)
            or any("pin" in item for item in row.evidence)
        ):
            return None
        if days_between(row.observed_at, self._at) <= kind.fresh_days:
            return None
        day = format_time(row.observed_at)[:10]
        return f"last confirmed {day}, and a {kind.name} is trusted for {kind.fresh_days} days"

    def of_claim(self, row: Assertion) -> str | None:
        return self.changed(row) or self.aged(row)

    def of_fact(self, rows: Sequence[Assertion]) -> str | None:
        """Return why a fact is stale: any evidence changed, or all of its claims are old."""
        if changed := next(filter(None, map(self.changed, rows)), None):
            return changed
        ages = [self.aged(row) for row in rows]
        return ages[0] if all(ages) else None

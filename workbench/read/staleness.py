"""Whether a claim can still be trusted: by its pinned evidence, or else by its age."""

from collections.abc import Sequence

from ontology.truth import EVENT_TRUTH
from plans.model import Assertion, Json, is_derived
from plans.times import days_between, format_time
from workbench.session import Session
from workbench.source.evidence import Sources, is_watched
from workbench.source.refs import Ref, parse_ref


class Staleness:
    def __init__(self, session: Session, at: str) -> None:
        self.sources = Sources(session)
        self._ontology, self._at = session.ontology, at

    def changed(self, row: Assertion) -> str | None:
        reasons = (self.sources.change(item) for item in row.evidence)
        return next(filter(None, reasons), None)

    def elsewhere(self, rows: Sequence[Assertion]) -> str | None:
        """Say where cited text holds, if this checkout does not have it."""
        for item in (
            item for row in rows for item in row.evidence if self.sources.is_touched(item)
        ):
            if (verdict := self.sources.check(item)).status == "elsewhere":
                return f"{item['source_ref']} holds {verdict.reason}"
        return None

    def refs_now(self, *rows: Assertion) -> list[str]:
        """Return the claims' sources. Cited code that has moved is named where it is now."""
        items = [item for row in rows for item in row.evidence]
        current = [item for item in items if "replaced_by" not in item] or items
        return list(dict.fromkeys(self.now_at(item) or item["source_ref"] for item in current))

    def now_at(self, item: Json) -> str | None:
        """Return a ref for the cited code, if the item's own ref no longer leads to it."""
        if not is_watched(item):
            return None
        verdict = self.sources.check(item)
        if not (verdict.ref and verdict.span):
            return None
        typed = parse_ref(self.sources.workspace.root, item["source_ref"]) or Ref("")
        if typed.span:
            # Lines may be typed with a margin of blanks or comments around what they pin.
            is_there = (
                typed.span.first <= verdict.span.first and verdict.span.last <= typed.span.last
            )
            now = Ref.of_lines(verdict.ref.path, verdict.span)
        else:
            now = verdict.ref
            is_there = f".{now.fragment}".casefold().endswith(f".{typed.fragment}".casefold())
        return None if is_there and typed.path == now.path else str(now)

    def aged(self, row: Assertion) -> str | None:
        kind = self._ontology.prefixes.get(row.subject.partition(":")[0])
        predicate = self._ontology.predicates.get(row.predicate)
        # What happened stays true, however long ago it was.
        is_event = row.truth == EVENT_TRUTH or (predicate and predicate.category == "timeline")
        if kind is None or is_event or is_derived(row) or any(map(is_watched, row.evidence)):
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

"""An entity of a view, with the facts that come with it."""

from collections import Counter

from ontology.predicates import ANY
from ontology.subgraphs import View
from ontology.truth import TRUTH_CLASSES
from plans.model import Assertion, Entity, Fact
from plans.text import clip_line
from workbench.read.graph import deciding
from workbench.read.knowledge import gist
from workbench.read.relations import (
    display_name,
    fact_fields,
    place_ref,
    rationale_of,
    source_system,
)
from workbench.read.search import ranking
from workbench.read.search.explain import breakdown
from workbench.read.search.hit import Hit
from workbench.read.search.selection import ENDS, Selection
from workbench.results.search import CoverageStatus, Event, Item, Link, Related

_MOST_FACTS, _MOST_SOURCES, _WIDTH = 12, 5, 300
_ACTING = ("PERFORMED", "AUTHORED")


class Entry:
    def __init__(self, selection: Selection, view: View, hit: Hit) -> None:
        self.graph, self.hit, self._claims = selection.graph, hit, selection.claims
        self.entity: Entity = self.graph.state.entities([hit.key])[0]
        own = ranking.facts_of(selection, hit)
        brought = self._around([hit.key], view.brings)
        followed = self._around([self.other(fact) for fact in brought], view.follows)
        self.facts = [
            fact
            for fact in dict.fromkeys([*own, *brought, *followed])
            if selection.is_in_force(fact.subject)
        ]
        # The predicates take turns, so that many places cannot crowd a bug's one fix out.
        turns, places = Counter[str](), {}
        for fact in self.facts:
            turns[fact.predicate] += 1
            places[fact] = turns[fact.predicate]
        kept = set(sorted(self.facts, key=places.__getitem__)[:_MOST_FACTS])
        self.rows = {fact: self.graph.claims(fact) for fact in self.facts if fact in kept}
        self.is_settled = ranking.is_settled(self.graph, hit.key)
        self.best = self._best(selection)

    def _best(self, selection: Selection) -> Assertion | None:
        """Return the item's main claim: the one that matched, else the nearest fact's first."""
        graph, matched = self.graph, ranking.matched_claims(self.graph, self.hit)
        if not self.is_settled:
            return next(iter(matched or next(iter(self.rows.values()), [])), None)
        facts = ranking.deciding_facts(selection, self.hit)
        matched = [row for row in matched if graph.fact_of(row) in facts]
        return next(iter(matched or (graph.claims(facts[0]) if facts else [])), None)

    def _around(self, of: list[str], predicates: tuple[str, ...]) -> list[Fact]:
        wanted, environment = () if ANY in predicates else predicates, self._claims.environment
        allowed = (environment, "" if self._claims.with_unqualified else environment)
        found = {f for end in ENDS if predicates for f in self.graph.facts(end, of, None, wanted)}
        return sorted(fact for fact in found if not environment or fact.environment in allowed)

    def other(self, fact: Fact) -> str:
        return fact.object if fact.subject == self.hit.key else fact.subject

    @property
    def said(self) -> str | None:
        """What its best claim says, if that claim is about it."""
        best = self.best
        return (
            best.description if best and self.graph.winner(best.subject) == self.hit.key else None
        )

    @property
    def summary(self) -> str:
        entity = self.entity
        is_headed = entity.type == "Document" and "path" in entity.properties and entity.name
        if is_headed and (text := entity.summary or entity.description):
            return clip_line(f"{entity.name}: {text}", _WIDTH)
        rationale = rationale_of(entity)
        explained = rationale and f"{display_name(entity)}: {rationale}"
        return gist(entity, explained or self.said, width=_WIDTH)

    @property
    def sources(self) -> list[str]:
        rows = [row for some in self.rows.values() for row in deciding(some)]
        cited = self.graph.staleness.refs_now(*filter(None, [self.best]), *rows[:_MOST_SOURCES])
        return list(dict.fromkeys(place_ref(self.graph, self.entity) + cited))[:_MOST_SOURCES]

    def related(self) -> list[Related]:
        self.graph.state.load(map(self.other, self.rows))
        return [self._related(fact, deciding(rows)) for fact, rows in self.rows.items()]

    def _related(self, fact: Fact, rows: list[Assertion]) -> Related:
        other = self.graph.state.entity(fact.subject) if fact.subject != self.hit.key else None
        own = (
            [other.summary, other.description] if other and fact.subject.startswith("fix:") else []
        )
        texts = filter(None, (*own[:1], *(row.description for row in rows), *own[1:]))
        text = clip_line(next(texts, ""), _WIDTH)
        outcome = next((row.extra["outcome"] for row in rows if row.extra.get("outcome")), None)
        return Related(
            predicate=fact.predicate,
            from_key=fact.subject,
            to_key=fact.object,
            environment=fact.environment or None,
            text=text if text and text != self.summary else None,
            outcome=None if outcome is None else clip_line(str(outcome), 40),
            stale=self.graph.staleness.of_fact(rows) is not None,
        )

    def _link(self, fact: Fact, rows: list[Assertion]) -> Link:
        return Link(
            **fact_fields(self.graph, fact, rows),
            type=fact.predicate,
            direction="out" if fact.subject == self.hit.key else "in",
            related_key=self.other(fact),
            valid_at=min(row.valid_from for row in rows),
            observed_at=max(row.observed_at for row in deciding(rows)),
            properties=dict(rows[0].extra),
        )

    def item(
        self, is_full: bool, with_links: bool, is_explained: bool, coverage: CoverageStatus
    ) -> Item:
        hit, entity = self.hit, self.entity
        return Item(
            entity_key=hit.key,
            entity_type=entity.type,
            score=round(hit.score, 4),
            summary=self.summary,
            status=entity.state,
            source_refs=self.sources,
            truth=self.best.truth if self.best else None,
            stale=hit.stale is not None,
            stale_reason=hit.stale,
            elsewhere=hit.elsewhere,
            coverage_status=coverage,
            relation_count=len(self.facts),
            relation_predicates=sorted({fact.predicate for fact in self.facts}),
            related_keys=list(dict.fromkeys(map(self.other, self.rows))),
            related=self.related(),
            relations=[self._link(*pair) for pair in self.rows.items()] if with_links else None,
            description=entity.description if is_full else None,
            properties=dict(entity.properties) if is_full else None,
            breakdown=breakdown(hit) if is_full or is_explained else None,
        )

    def event(
        self, occurred_at: str | None, is_explained: bool, about: Fact | None = None
    ) -> Event:
        """Describe it as an event, by the fact `about` or else the nearest that names a target."""
        aimed = [fact for fact in self.facts if fact.predicate not in _ACTING]
        about = about or next(iter(aimed or self.facts), None)
        other = self.graph.state.entity(self.other(about)) if about else None
        verb, best = self.entity.properties.get("verb"), self.best
        return Event(
            activity_key=self.hit.key,
            occurred_at=occurred_at,
            verb=None if verb is None else str(verb),
            fact=self.summary,
            predicate=about.predicate if about else None,
            actor_key=next(
                (fact.subject for fact in self.facts if fact.predicate in _ACTING), None
            ),
            target_key=about.object if about in aimed and about else None,
            related_key=other.key if other else None,
            related_name=display_name(other) if other else None,
            target_keys=[fact.object for fact in aimed[:_MOST_SOURCES]],
            target_count=len(aimed),
            truth=best.truth if best else None,
            evidence_strength=TRUTH_CLASSES[best.truth].strength if best else None,
            source_refs=self.sources,
            source_system=source_system(best) if best else None,
            score=round(self.hit.score, 4),
            stale=self.hit.stale is not None,
            breakdown=breakdown(self.hit) if is_explained else None,
        )


def occurred_at(selection: Selection, key: str) -> str | None:
    entity = selection.graph.state.entity(key)
    stated = entity.properties.get("occurred_at") if entity else None
    starts = (tie.valid_from for tie in selection.ties[key])
    return stated if isinstance(stated, str) else min(starts, default=None)

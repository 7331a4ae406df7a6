"""Turn a decision, rule or bug into a reminder: its gist, its place and its origin."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from ontology import keys
from plans.model import Assertion, Entity, Fact
from plans.text import clip_line
from workbench.read.graph import Graph, deciding
from workbench.read.origin import Passage, field_passages, origin_of
from workbench.read.relations import display_name, place_ref
from workbench.results.briefing import Briefing, Reminder

KINDS = {"Policy": "rule", "Preference": "preference", "Decision": "decision", "BugPattern": "bug"}
WIDTH = 300


class Topic(NamedTuple):
    """An entity to remind of, with the facts that place it. The first of them is shown."""

    entity: Entity
    facts: Sequence[Fact]

    @property
    def id(self) -> str:
        return f"{self.entity.key} {self.entity.version}"


def briefing(graph: Graph, topics: Iterable[Topic], said: Container[str], limit: int) -> Briefing:
    """Describe the first topics that were not said yet, and count the others."""
    unsaid: dict[str, Topic] = {}
    for topic in topics:
        if topic.id not in said:
            unsaid.setdefault(topic.id, topic)
    reminders = [_reminder(graph, topic) for topic in list(unsaid.values())[:limit]]
    return Briefing(reminders, len(unsaid) - len(reminders))


def _reminder(graph: Graph, topic: Topic) -> Reminder:
    entity = topic.entity
    rows = [row for fact in topic.facts for row in deciding(graph.claims(fact))]
    claim = rows[0] if rows else None
    gist, fix = _gist(graph, entity, claim), _fix(graph, entity)
    stale = graph.staleness.of_fact(rows) if rows else None
    place = _other_end(topic.facts[0], entity.key) if topic.facts else ""
    passages = [gist, fix] if fix else [gist]
    if claim:
        passages.append(Passage(place, bool(claim.approved_by)))
    if entity.state == "proposed":
        passages += field_passages(entity, "state")
    sources = place_ref(graph, entity) + graph.staleness.refs_now(*rows[:1])
    return Reminder(
        id=topic.id,
        origin="stale" if stale else origin_of(graph, entity.key, passages, rows[:1], rows[:1]),
        kind=KINDS[entity.type],
        key=entity.key,
        text=gist.text,
        place=place,
        source=next(iter(sources), f"stated by {claim.stated_by}" if claim else ""),
        fix=fix.text if fix else "",
        is_proposed=entity.state == "proposed",
        stale_reason=stale,
        elsewhere=graph.staleness.elsewhere(rows),
    )


def _gist(graph: Graph, entity: Entity, claim: Assertion | None) -> Passage:
    """Return an entity's first text, and whether a person approved it."""
    if texts := field_passages(entity, "summary", "title", "description"):
        return texts[0]._replace(text=clip_line(texts[0].text, WIDTH))
    is_claim_approved = bool(claim and claim.approved_by)
    if claim and claim.description and graph.winner(claim.subject) == entity.key:
        return Passage(clip_line(claim.description, WIDTH), is_claim_approved)
    is_approved = "name" in entity.approved if entity.name else is_claim_approved
    return Passage(clip_line(display_name(entity), WIDTH), is_approved)


def _fix(graph: Graph, entity: Entity) -> Passage | None:
    """Return what resolved a bug, if anything did."""
    if entity.type != "BugPattern":
        return None
    for fact in sorted(graph.facts("object", [entity.key], predicates=("RESOLVED",))):
        fix, claims = graph.state.entity(fact.subject), graph.claims(fact)
        if fix and claims and graph.stands(fix):
            gist = _gist(graph, fix, claims[0])
            return gist._replace(is_approved=gist.is_approved and bool(claims[0].approved_by))
    return None


def _other_end(fact: Fact, key: str) -> str:
    other = fact.object if fact.subject == key else fact.subject
    name = keys.short(other) if other.startswith(keys.CODE) else other
    return f"{name} in {fact.environment}" if fact.environment else name

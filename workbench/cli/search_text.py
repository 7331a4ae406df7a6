"""Ranked replies, as text."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from plans.model import phrase
from plans.text import and_more, clip_line
from plans.times import format_time
from workbench.cli.terminal import Line
from workbench.results.changes import format_value
from workbench.results.wording import count

if TYPE_CHECKING:
    from workbench.results.search import Event, Explanation, Item, Match, Matches, Ranked, View


def matches_lines(result: "Matches") -> Iterator[Line]:
    for one in result.entities:
        about = [
            one.labels[0],
            *filter(None, [one.state]),
            "exact" if one.is_exact else f"{one.score:.2f}",
        ]
        yield f"{one.key}  ({', '.join(about)})"
        if text := one.summary or one.description:
            yield f"    {clip_line(text)}"
        if one.source_refs and not one.supporting_claims:
            yield f"    {one.source_refs[0]}", "dim"
        for claim in one.supporting_claims:
            fact = phrase(
                (claim.subject_key, claim.predicate, claim.object_key, claim.environment or "")
            )
            if claim.fact not in (fact, text):
                yield f"    {clip_line(claim.fact)}"
            yield f"    {'; '.join([fact, claim.truth, *claim.source_refs])}", "dim"
        yield from _doubt_lines(one)
        yield from _score_lines(one.breakdown)
    yield from closing_lines(result, len(result.entities))


def view_lines(result: "View") -> Iterator[Line]:
    for item in result.items:
        yield from _item_lines(item)
    for event in result.events:
        yield from _event_lines(event)
    yield from closing_lines(result, len(result.items) + result.event_count)


def _item_lines(item: "Item") -> Iterator[Line]:
    about = [*filter(None, [item.status, item.truth]), f"{item.score:.2f}"]
    yield f"{item.entity_key}  ({', '.join(about)})"
    _, _, key_body = item.entity_key.partition(":")
    if item.summary.casefold() != key_body.casefold():
        yield f"    {item.summary}"
    if item.description and item.description != item.summary:
        yield f"    {item.description}"
    yield from (
        (f"    {name}: {format_value(value)}", "dim")
        for name, value in (item.properties or {}).items()
    )
    for number, one in enumerate(item.related):
        subject = "" if one.from_key == item.entity_key else f"{one.from_key} "
        target = "it" if one.to_key == item.entity_key else one.to_key
        notes = f" @{one.environment}" if one.environment else ""
        notes += f" ({one.outcome})" if one.outcome else ""
        notes += " [stale]" if one.stale else ""
        notes += f": {clip_line(one.text)}" if one.text else ""
        yield f"    {subject}{one.predicate} {target}{notes}"
        if item.relations:
            link = item.relations[number]
            about = [link.truth, f"from {format_time(link.valid_at)}", *link.source_refs]
            yield f"        {'; '.join(about)}", "dim"
    if rest := item.relation_count - len(item.related):
        yield f"    and {count(rest, 'more fact')}; `graph neighborhood` lists them", "dim"
    if item.source_refs and not item.relations:
        yield f"    evidence: {', '.join(item.source_refs)}", "dim"
    yield from _doubt_lines(item)
    yield from _score_lines(item.breakdown)


def _event_lines(event: "Event") -> Iterator[Line]:
    when = format_time(event.occurred_at) if event.occurred_at else "undated"
    yield f"{when}  {event.fact}" + (" [stale]" if event.stale else "")
    targets = and_more(", ".join(event.target_keys), event.target_count - len(event.target_keys))
    about = [event.activity_key, event.actor_key and f"by {event.actor_key}", targets]
    yield f"    {'; '.join(filter(None, about))}", "dim"
    yield from _score_lines(event.breakdown)


def _doubt_lines(found: "Match | Item") -> Iterator[Line]:
    if found.stale_reason:
        yield f"    stale: {found.stale_reason}", "yellow"
    if found.elsewhere:
        yield f"    elsewhere: {found.elsewhere}", "dim"


def _score_lines(breakdown: dict[str, float] | None) -> Iterator[Line]:
    if breakdown:
        yield f"    {', '.join(f'{name} {value:.2f}' for name, value in breakdown.items())}", "dim"


def closing_lines(result: "Ranked", listed: int) -> Iterator[Line]:
    if result.empty_reason:
        yield f"Nothing found. {result.empty_reason}", "yellow"
    elif result.truncated:
        total = f"{result.total:,}" + ("" if result.total_is_exact else " or more")
        yield f"Showing {listed:,} of {total}; --limit and --offset reach the rest.", "yellow"
    if result.explain:
        yield from _explanation_lines(result.explain)


def _explanation_lines(explanation: "Explanation") -> Iterator[Line]:
    if explanation.words:
        yield "Words, as stems", "cyan"
    for word in explanation.words:
        instead = f", for {word.instead_of}" if word.instead_of else ""
        yield f"  {word.stem}: in {count(word.rows, 'row')}{instead}"
    if explanation.ignored:
        yield f"  ignored: {', '.join(explanation.ignored)}"
    for stage in explanation.stages:
        yield f"Stage {stage.name}: {count(stage.total, 'candidate')}", "cyan"
        yield from (f"  {one.rank:>2}  {one.score:7.3f}  {one.key}" for one in stage.candidates)
    if explanation.covered or explanation.missed:
        yield "Key phrases", "cyan"
    yield from (f"  covered: {one.phrase} ({', '.join(one.keys)})" for one in explanation.covered)
    yield from ((f"  missed: {one}", "yellow") for one in explanation.missed)
    if expected := explanation.expected:
        ranks = "".join(
            f" {name.capitalize()} rank {rank}." for name, rank in expected.ranks.items()
        )
        lost_at = expected.stage.replace("_", " ")
        yield f"{expected.key}: {lost_at}. {expected.reason}{ranks}", "cyan"

"""Commands that read."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from plans.model import phrase
from plans.text import clip_line
from plans.times import format_time
from workbench.api import Workbench
from workbench.cli.flags import argument, method_command, option
from workbench.cli.terminal import Line, more, table
from workbench.results.changes import format_value
from workbench.results.wording import count, language_gap_sentences

if TYPE_CHECKING:
    from workbench.results.reading import Entity, History, Neighborhood, Relation
    from workbench.results.status import Pots, Status


def relation_lines(one: "Relation") -> Iterator[Line]:
    fact = phrase((one.from_key, one.predicate, one.to_key, one.environment or ""))
    about = [f"{one.truth} by {one.stated_by}", f"from {format_time(one.valid_from)}"]
    if one.approved_by:
        about.insert(1, f"approved by {one.approved_by}")
    if one.valid_until:
        about.append(f"until {format_time(one.valid_until)}")
    if one.confidence < 1:
        about.append(f"confidence {one.confidence:g}")
    if one.claim_count > 1:
        about.append(f"{one.claim_count} sources")
    yield f"  {fact}"
    if one.fact != fact:
        yield f"      {one.fact if one.claims else clip_line(one.fact)}"
    evidence = f"; evidence: {', '.join(one.source_refs)}" if one.source_refs else ""
    yield f"      {', '.join(about)}{evidence}", "dim"
    if one.stale:
        yield f"      stale: {one.stale_reason}", "yellow"
    if one.elsewhere:
        yield f"      elsewhere: {one.elsewhere}", "dim"


def _entity_lines(entity: "Entity") -> Iterator[Line]:
    yield f"{entity.key}  ({entity.type}, version {entity.version})"
    fields = [
        (name, getattr(entity, name))
        for name in ("name", "title", "state", "summary", "description")
    ]
    fields += [("merged from", ", ".join(entity.merged_keys))]
    fields += [("moved from", ", ".join(entity.moved_from))]
    fields += [
        (f"properties.{name}", format_value(value)) for name, value in entity.properties.items()
    ]
    fields += [("approved fields", ", ".join(entity.approved_fields))]
    for name, text in fields:
        for number, line in enumerate((text or "").splitlines()):
            yield f"  {name}: {line}" if number == 0 else f"    | {line}"
    yield count(entity.total, "live fact")
    for one in entity.relations:
        yield from relation_lines(one)
    yield from more(len(entity.relations), entity.total, "`neighborhood` reaches the rest")


def _neighborhood_lines(result: "Neighborhood") -> Iterator[Line]:
    known = f", as known at {result.known_at}" if result.known_at else ""
    yield (
        f"{result.entity_key}: {count(result.total, 'fact')} within {count(result.depth, 'step')}, "
        f"true at {format_time(result.as_of)}{known}"
    )
    level = 1
    for one in result.relations:
        if one.depth > level:
            level = one.depth
            yield f"{level} steps away"
        yield from relation_lines(one)
    yield from more(result.relation_count, result.total)


def _history_lines(result: "History") -> Iterator[Line]:
    yield count(result.total, "history entry") + (", newest first" if result.total > 1 else "")
    plan_id = None
    for entry in result.entries:
        about: Mapping[str, Any] = entry.payload
        if entry.plan_id != plan_id:
            plan_id = entry.plan_id
            yield f"{format_time(entry.occurred_at)}  {plan_id} by {entry.actor}", "cyan"
        if entry.kind == "plan":
            by = f", approved by {about['approval']['approved_by']}" if about["approval"] else ""
            mutation = f" as {entry.mutation_id}" if entry.mutation_id else ""
            yield f"  {entry.status}{mutation}{by}; {clip_line(entry.summary)}"
            continue
        later = "  (revised later)" if entry.status == "revised" else ""
        if entry.kind == "entity":
            sign = "-" if about.get("retracted") else "+" if about["version"] == 1 else "~"
            yield f"  {sign} {entry.summary}{later}"
            continue
        closed = about["invalidation"]
        window = f"{format_time(about['valid_at'])} to {format_time(about['valid_until'])}"
        yield f"  {'-' if closed else '+'} {entry.summary}  ({closed or entry.truth}, {window}){later}"
        if text := about["reason"] if closed else about["description"]:
            yield f"      {clip_line(text)}", "dim"
    yield from more(result.entry_count, result.total)


def _status_lines(result: "Status") -> Iterator[Line]:
    backend, last = result.backend, result.last_commit
    counts, waiting = backend.counts, result.plans["review_required"]
    about = (
        f"{backend.profile}, format {backend.format}"
        if backend.exists
        else "made on the first write"
    )
    indexed = "made by `graph build`"
    if index := result.index:
        size = f"{count(index['entities'], 'entity')}, {count(index['claims'], 'edge')}"
        indexed = f"{index['location']}: {size}, built {format_time(index['built_at'])}"
    live = f"{count(counts['entities'], 'entity')}, {count(counts['claims'], 'live claim')}"
    latest = f", the last at {format_time(last['at'])}" if last else ""
    rows = [
        ("workspace", result.workspace),
        ("store", f"{backend.location} ({about})"),
        ("index", indexed),
        ("pot", result.pot["name"]),
        ("graph", f"{live}, {counts['invalidated']:,} ended or retracted"),
        ("log", count(counts["mutations"], "commit") + latest),
        ("plans", f"{sum(result.plans.values()):,} open, {waiting:,} of them waiting for review"),
    ]
    if result.unpushed is not None:
        unpushed = f"{count(result.unpushed, 'commit')} not yet pushed by `graph sync`"
        rows.append(("sync", unpushed if result.unpushed else "every commit is pushed"))
    yield from table(rows, indent="")
    yield from ((text, "yellow") for text in language_gap_sentences(result.language_gaps))


def _pot_lines(result: "Pots") -> Iterator[Line]:
    rows = [
        ("*" if pot.active else "", pot.name, count(pot.mutations, "commit")) for pot in result.pots
    ]
    yield from table(rows, indent="")
    yield from more(len(result.pots), result.total, "--limit shows more")


show = method_command(Workbench.show, _entity_lines, key=argument("KEY"))
neighborhood = method_command(Workbench.neighborhood, _neighborhood_lines)
history = method_command(Workbench.history, _history_lines, claim=option(metavar="CLAIM_KEY"))
status = method_command(Workbench.status, _status_lines)
pot_list = method_command(Workbench.pots, _pot_lines)

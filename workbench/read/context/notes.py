"""Turn search hits into the items of a context pack."""

import re

from ontology import keys
from ontology.predicates import PLACE_PREDICATES
from ontology.subgraphs import View
from plans.model import Assertion, Fact
from plans.text import and_more, clip_line, clip_words
from workbench.read.code import Row, short
from workbench.read.graph import Graph, deciding
from workbench.read.origin import Passage, field_passages, origin_of
from workbench.read.relations import place_ref, rationale_of
from workbench.read.search.hit import Hit
from workbench.read.search.selection import Selection
from workbench.read.views.items import Entry, occurred_at
from workbench.results.context import Note
from workbench.results.search import Related
from workbench.source.instructions import Rule

_WIDTH, _RULE_WIDTH = 240, 600
_TIES = {
    "POLICY_APPLIES_TO": "Applies to",
    "DECIDED": "Holds for",
    "AFFECTS": "Affects",
    "REPRODUCES": "Seen in",
    "RESOLVED": "Fixed by",
    "ATTEMPTED_FIX_FAILED": "Did not help",
    "VERIFIED": "Checked by",
    "OWNED_BY": "Owns",
    "MAINTAINED_BY": "Maintains",
    "AUTHORED": "By",
    "PERFORMED": "By",
    "TOUCHED": "Touched",
    "RELATED_TO": "About",
}


def of_item(kind: str, selection: Selection, view: View, hit: Hit) -> Note:
    entry = Entry(selection, view, hit)
    entity, best = entry.entity, entry.best
    passages = []
    if kind != "owner" or entity.summary:
        passages.append(_summary(kind, selection, view, entry))
    if kind in ("policy", "decision", "bug"):
        passages += _explanation(entry)
    if entity.state == "proposed":
        passages.append(Passage("It is only proposed", "state" in entity.approved))
    ties, rows = _ties(entry)
    passages += ties

    parts = [passage.text for passage in passages]
    if hit.stale:
        parts.append(f"Stale: {hit.stale}")
    if hit.elsewhere:
        parts.append(f"Not in this checkout: {hit.elsewhere}")
    nearest = next(iter(entry.rows.values()), [])
    source = next(iter(entry.sources), f"stated by {best.stated_by}" if best else "no claim")
    return Note(
        kind=kind,
        key=hit.key,
        text=_sentences(parts),
        origin="stale" if hit.stale else origin_of(entry.graph, hit.key, passages, rows, nearest),
        source=clip_line(source, _WIDTH),
    )


def _said(entry: Entry) -> list[Passage]:
    return [Passage(entry.said, bool(entry.best.approved_by))] if entry.best and entry.said else []


def _summary(kind: str, selection: Selection, view: View, entry: Entry) -> Passage:
    entity, text = entry.entity, entry.summary
    texts = field_passages(entity, "summary", "title", "description") + _said(entry)
    texts += field_passages(entity, "name")
    # With no text at all it shows its key, which each of its claims names.
    is_approved = texts[0].is_approved if texts else bool(entry.best and entry.best.approved_by)
    if rationale_of(entity) and not (entity.summary or entity.description):
        is_approved &= "properties.rationale" in entity.approved
    elif kind == "document":
        text = clip_line(text, 160)  # enough to tell whether to open it
    if view.is_events:
        text = f"{(occurred_at(selection, entity.key) or 'Undated')[:10]}: {text}"
        is_approved &= all(
            one.is_approved for one in field_passages(entity, "properties.occurred_at")
        )
    return Passage(text, is_approved)


def _explanation(entry: Entry) -> list[Passage]:
    """Return the first text that says more than the summary, if any does."""
    texts = field_passages(entry.entity, "properties.rationale", "description") + _said(entry)
    adding = [one for one in texts if _says_more(one.text, entry.summary)]
    return [one._replace(text=clip_line(one.text, _WIDTH)) for one in adding[:1]]


def _ties(entry: Entry) -> tuple[list[Passage], list[Assertion]]:
    """Return a passage for each predicate that links the item, and the claims behind them."""

    def is_listed(fact: Fact) -> bool:
        # What others say about a settled rule is no part of it.
        return not entry.is_settled or (
            fact.subject == entry.hit.key and fact.predicate in PLACE_PREDICATES
        )

    related = dict(zip(entry.rows, entry.related(), strict=True))
    passages, shown = [], []
    for predicate, label in _TIES.items():
        facts = [fact for fact in entry.facts if fact.predicate == predicate and is_listed(fact)]
        named = [fact for fact in facts if fact in related][:2]
        if not named:
            continue
        ends = [_end(entry, fact, related[fact]) for fact in named]
        text = f"{label}: {'; '.join(end.text for end in ends)}"
        text = and_more(text, len(facts) - len(named))
        passages.append(Passage(text, all(end.is_approved for end in ends)))
        shown += [row for fact in named for row in deciding(entry.rows[fact])]
    return passages, shown


def _end(entry: Entry, fact: Fact, related: Related) -> Passage:
    """Name the other end of a fact: a fix by its text, and all else by its key."""
    other, rows = entry.other(fact), deciding(entry.rows[fact])
    is_approved = bool(rows[0].approved_by)
    name = short(other) if other.startswith(keys.CODE) else other
    name = "the whole repository" if name == "." else name
    if other.startswith("fix:") and related.text:
        name = clip_line(related.text, _WIDTH // 2)
        (fix,) = entry.graph.state.entities([other])
        texts = field_passages(fix, "summary")
        texts += [Passage(row.description, is_approved) for row in rows if row.description]
        texts += field_passages(fix, "description")
        is_approved = is_approved and texts[0].is_approved
    if related.environment:
        name += f" in {related.environment}"
    if related.outcome:
        name += f" ({related.outcome})"
    return Passage(name.rstrip("."), is_approved)


def _says_more(text: str, summary: str) -> bool:
    return not " ".join(text.split()).startswith(summary.removesuffix("..."))


def _sentences(parts: list[str]) -> str:
    return " ".join(part if part[-1] in ".!?。" else f"{part}." for part in parts if part)


def of_rule(rule: Rule) -> Note:
    """Return the note for a rule of an instruction file. Anyone may have written that file."""
    place = "" if rule.scope == "." else f"Applies to: {clip_line(rule.scope, _WIDTH // 2)}"
    return Note(
        kind="policy",
        key=rule.source,
        text=_sentences([clip_words(rule.statement, _RULE_WIDTH), place]),
        origin="derived_from_code",
        source=f"file:{rule.path}#L{rule.line}",
    )


def describe_edge(row: Row) -> str:
    edge = row.plain()
    where = f"{edge['from_path']}:{edge['line']}" if edge["line"] else edge["from_path"]
    return f"{where} {row.predicate.lower()} {short(row.object)}"


def _full_sentences(line: str) -> str:
    """Cut a line back to full sentences, or mark it as cut: a full stop could change its meaning."""
    if not line or line[-1] in ".!?。":
        return line
    sentences = re.match(r".*\w\w[.!?](?= [A-Z])", line)
    return sentences[0] if sentences else f"{line}..."


def of_code(graph: Graph, key: str, tie: str | None) -> Note:
    (entity,) = graph.state.entities([key])
    found, kind = place_ref(graph, entity), str(entity.properties.get("kind", "code"))
    about = _full_sentences(clip_line(entity.summary or entity.description or "", _WIDTH))
    return Note(
        kind="code",
        key=key,
        text=_sentences([about or ("" if tie else kind.capitalize()), tie or ""]),
        origin="derived_from_code" if found else "inferred_by_agent",
        source=found[0] if found else "not in the index",
    )

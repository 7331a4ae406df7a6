"""One thing to know, in a line."""

import json
import re

from ontology import keys
from ontology.subgraphs import View
from plans.model import Assertion, is_derived
from workbench.read.code import Row, short
from workbench.read.graph import Graph
from workbench.read.relations import place_ref
from workbench.read.search.hit import Hit
from workbench.read.search.selection import Selection
from workbench.read.views.items import Entry, occurred_at
from workbench.results.context import Note
from workbench.results.wording import clipped

DERIVED = "derived_from_code"
_WIDTH = 240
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
    parts = [] if kind == "owner" and not entity.summary else [entry.summary]
    if kind == "document":
        parts = [clipped(entry.summary, 160)]  # enough to tell whether to open it
    if kind in ("policy", "decision", "bug"):
        said = [entity.properties.get("rationale"), entity.description, entry.said]
        more = next((one for one in said if isinstance(one, str) and _adds(one, entry.summary)), "")
        parts.append(clipped(more, _WIDTH))
    if view.is_events:
        parts[0] = f"{(occurred_at(selection, hit.key) or 'Undated')[:10]}: {parts[0]}"
    parts += [f"It is only {entity.state}"] * (entity.state == "proposed")

    ends: dict[str, list[str]] = {}
    for fact, related in zip(entry.rows, entry.related(), strict=True):
        other = entry.other(fact)
        name = short(other) if other.startswith(keys.CODE) else other
        name = "the whole repository" if name == "." else name
        if other.startswith("fix:") and related.text:
            name = clipped(related.text, _WIDTH // 2)
        name += f" in {fact[3]}" * bool(fact[3]) + f" ({related.outcome})" * bool(related.outcome)
        ends.setdefault(fact[1], []).append(name.rstrip("."))
    for predicate, label in _TIES.items():
        if names := ends.get(predicate, [])[:2]:
            rest = sum(fact[1] == predicate for fact in entry.facts) - len(names)
            parts.append(f"{label}: {'; '.join(names)}" + f" and {rest:,} more" * bool(rest))
    parts += [f"Stale: {hit.stale}"] * bool(hit.stale)

    rows = next(iter(entry.rows.values()), [])
    is_indexed = bool(selection.graph.index and selection.graph.index.entities([hit.key]))
    source = next(iter(entry.sources), f"stated by {best.stated_by}" if best else "no claim")
    return Note(
        kind=kind,
        key=hit.key,
        text=_sentences(parts),
        origin="stale" if hit.stale else _origin(rows, is_indexed),
        source=clipped(source, _WIDTH),
    )


def _adds(text: str, summary: str) -> bool:
    return not " ".join(text.split()).startswith(summary.removesuffix("..."))


def _sentences(parts: list[str]) -> str:
    return " ".join(part if part[-1] in ".!?。" else f"{part}." for part in parts if part)


def _origin(rows: list[Assertion], is_indexed: bool) -> str:
    """Of all truth classes only `user_decision` needs a person's approval; the rest are an agent's word."""
    if any(row.truth == "user_decision" and not is_derived(row) for row in rows):
        return "decided_by_person"
    is_from_checkout = all(map(is_derived, rows)) if rows else is_indexed
    return DERIVED if is_from_checkout else "inferred_by_agent"


def use(row: Row) -> str:
    line = json.loads(row.evidence)[0]["source_ref"].partition("#L")[2]
    where = keys.code_place(row.subject)[0] + f":{line}" * bool(line)
    return f"{where} {row.predicate.lower()} {short(row.object)}"


def _whole(line: str) -> str:
    """A first doc line may stop inside a sentence, where a full stop would change its meaning."""
    if not line or line[-1] in ".!?。":
        return line
    sentences = re.match(r".*\w\w[.!?](?= [A-Z])", line)
    return sentences[0] if sentences else f"{line}..."


def of_code(graph: Graph, key: str, tie: str | None) -> Note:
    (entity,) = graph.state.entities([key])
    found, kind = place_ref(graph, entity), str(entity.properties.get("kind", "code"))
    about = _whole(clipped(entity.summary or entity.description or "", _WIDTH))
    return Note(
        kind="code",
        key=key,
        text=_sentences([about or ("" if tie else kind.capitalize()), tie or ""]),
        origin=DERIVED if found else "inferred_by_agent",
        source=found[0] if found else "not in the index",
    )

"""What goes into the picture of a plan and of an entity, and what is only counted."""

import textwrap
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple

from ontology.keys import CODE, code_place
from plans.model import Json
from workbench.api import Workbench
from workbench.errors import GraphError
from workbench.results.changes import tone
from workbench.results.plan import Change, Plan
from workbench.results.reading import Neighborhood, Relation
from workbench.results.wording import count
from workbench.web.diff import SIGNS
from workbench.web.layout import Edge, Node, Picture, lay_out
from workbench.web.text import ends_in_hash, entity_url, is_retired

_MOST_NODES, _MOST_EDGES = 10, 14
_MOST_CONTEXT, _MOST_CENTRES, _MOST_A_SIDE = 3, 3, 8


class PlanPicture(NamedTuple):
    picture: Picture
    changes: int  # that are drawn
    context: int  # the unchanged facts that are drawn
    has_more: bool  # of those
    warnings: list[str]  # about them


def of_plan(bench: Workbench, plan: Plan, unlinked: Collection[str]) -> PlanPicture | None:
    """Draw the first changes and a few facts that stay. `unlinked` keys have no page."""
    keys: dict[str, None] = {}
    edges: list[Edge] = []
    drawn = 0

    def fits(*more: str) -> bool:
        return len(keys.keys() | more) <= _MOST_NODES and len(edges) < _MOST_EDGES

    # New entities last, or a large plan would be drawn as loose boxes.
    for change in sorted(
        plan.changes, key=lambda one: one.kind == "entity" and one.action == "add"
    ):
        edge = _edge(change)
        ends = (edge.start, edge.end) if edge else (change.key or "",)
        if (edge is None and change.key in keys) or edge in edges or fits(*ends):
            keys |= dict.fromkeys(ends)
            if edge and edge not in edges:
                edges.append(edge)
            drawn += 1
    if not keys:
        return None

    changed = {(c.subject, c.predicate, c.object, c.environment) for c in plan.changes}
    centres = [key for key in keys if key not in unlinked][:_MOST_CENTRES]
    context, has_more = 0, False
    fields: dict[str, Json | None] = {}
    surroundings = _surroundings(bench, centres, plan.mutation_id)
    for around in surroundings:
        fields |= {one["key"]: one["properties"] for one in around.nodes or ()}
        facts = {(r.from_key, r.predicate, r.to_key, r.environment): r for r in around.relations}
        staying = [one for fact, one in facts.items() if fact not in changed]
        has_more |= around.truncated
        for one in _interleave(staying):
            edge = _plain(one)
            if edge in edges:
                continue
            if context < _MOST_CONTEXT and fits(edge.start, edge.end):
                keys |= dict.fromkeys((edge.start, edge.end))
                edges.append(edge)
                context += 1
            else:
                has_more = True

    tones = {one.key: tone(one) for one in plan.changes if one.kind == "entity"}
    fields |= {one.key: one.after for one in plan.changes if one.key and one.action == "add"}
    nodes = [_node(k, tones.get(k, "plain"), k not in unlinked, fields.get(k)) for k in keys]
    warnings = [*dict.fromkeys(text for one in surroundings for text in one.warnings)]
    return PlanPicture(lay_out(nodes, edges), drawn, context, has_more, warnings)


def _surroundings(bench: Workbench, keys: list[str], known_at: str | None) -> list[Neighborhood]:
    found = []
    for key in keys:
        # An entity may be gone by now. And a review must not wait for the index to be rebuilt.
        with suppress(GraphError):
            around = bench.neighborhood(
                key, depth=1, detail="full", known_at=known_at, refresh=False
            )
            if around.entity_key == key:
                found.append(around)
    return found


def _edge(change: Change) -> Edge | None:
    if change.action == "merge" and change.key and change.after:
        return Edge(change.key, change.after["merged_into"], "merged into", "alter")
    if change.subject and change.object:
        kind = tone(change)
        label = f"{SIGNS[kind]} {change.predicate}"
        return Edge(change.subject, change.object, label, kind, change.environment)
    return None


def of_entity(
    key: str, sides: Collection[Neighborhood], urls: dict[str, str], as_of: str | None
) -> Picture | None:
    """Draw a few facts of each direction. One box counts the rest, and links to its URL."""
    fields = {one["key"]: one["properties"] for side in sides for one in side.nodes or ()}
    nodes, edges = {key: _node(key, "centre", False, fields.get(key))}, []
    for side in sides:
        room = _MOST_A_SIDE - 1 if side.total > _MOST_A_SIDE else _MOST_A_SIDE
        shown = _interleave(side.relations)[:room]
        for edge in map(_plain, shown):
            if edge not in edges:
                edges.append(edge)
            for end in (edge.start, edge.end):
                nodes.setdefault(end, _node(end, "plain", True, fields.get(end), as_of))
        if rest := side.total - len(shown):
            way = {"in": "incoming", "out": "outgoing"}[side.direction]
            title = count(rest, f"more {way} fact")
            nodes[way] = Node(
                way, way, count(rest, "more fact"), "rest", urls[side.direction], title
            )
            edges.append(Edge(*((way, key) if way == "incoming" else (key, way)), "…", "rest"))
    return lay_out(list(nodes.values()), edges) if edges else None


def _interleave(relations: Sequence[Relation]) -> list[Relation]:
    """Interleave the predicates, so that a hub's many imports do not hide its one decision."""
    groups: dict[str, list[Relation]] = defaultdict(list)
    for one in relations:
        groups[one.predicate].append(one)
    return [one for turn in zip_longest(*groups.values()) for one in turn if one]


def _plain(one: Relation) -> Edge:
    return Edge(one.from_key, one.to_key, one.predicate, "plain", one.environment)


def _node(
    key: str, kind: str, is_linked: bool, fields: Json | None, as_of: str | None = None
) -> Node:
    caption, _, name = key.partition(":")
    if fields and ends_in_hash(name):
        label = next(filter(None, map(fields.get, ("title", "summary", "description"))), name)
        name = textwrap.shorten(label, 40, placeholder="…").removeprefix("…") or label
    if key.startswith(CODE):
        path, symbol = code_place(key)
        folder, _, file = path.rpartition("/")
        caption, name = (file, symbol) if symbol else (folder or caption, file)
    caption = f"{SIGNS[kind]} {caption}" if kind in SIGNS else caption
    if fields and is_retired(state := fields.get("state")):
        caption, kind = f"{caption}, {state}", "retired" if kind == "plain" else kind
    return Node(key, caption, name, kind, entity_url(key, as_of) if is_linked else None, key)

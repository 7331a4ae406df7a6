"""`read`: one reader for every view."""

from collections.abc import Iterator
from typing import NamedTuple

from ontology.subgraphs import View
from ontology.vocabulary import Ontology
from workbench.errors import GraphError
from workbench.read import arguments
from workbench.read.graph import Graph
from workbench.read.neighborhood import DIRECTION_ENDS, checked_direction
from workbench.read.search import ranking
from workbench.read.search.explain import outcome
from workbench.read.search.hit import Hit
from workbench.read.search.places import scope_chain
from workbench.read.search.request import CheckedRequest, Request, check
from workbench.read.search.run import Search
from workbench.read.search.selection import Selection
from workbench.read.views.assessment import assessment, coverage_status
from workbench.read.views.items import Entry, occurred_at
from workbench.read.views.selecting import select
from workbench.results import search as results


class Shape(NamedTuple):
    """How far to walk, and how to lay the answer out."""

    depth: int | None = None
    direction: str | None = None
    sort: str = "auto"
    dedupe: str = "auto"
    detail: str = "compact"
    relations: str = "summary"


def named_view(ontology: Ontology, subgraph: str | None, view: str | None) -> View:
    """Either name is enough where it leaves no doubt."""
    views = ontology.views
    if subgraph is None and view and "." in view:
        subgraph = view.partition(".")[0]
    if subgraph is not None:
        subgraph = arguments.choice(subgraph, ontology.subgraphs, "subgraph")
        views = {name: row for name, row in views.items() if row.subgraph == subgraph}
    if view is None and len(views) > 1:
        raise arguments.bad(f"Name a --view: {', '.join(views)}.")
    what = f"view of {subgraph} named" if subgraph else "view"
    name = next(iter(views)) if view is None else view.removeprefix(f"{subgraph}.")
    return views[arguments.choice(name, views, what)]


def read(graph: Graph, view: View, request: Request, shape: Shape) -> results.View:
    session, asked = graph.session, check(graph, request)
    sort = arguments.choice(shape.sort, ("auto", "score", "occurred_at"), "order")
    dedupe = arguments.choice(shape.dedupe, ("auto", "activity", "source_ref", "none"), "--dedupe")
    detail = arguments.choice(shape.detail, ("compact", "full"), "detail")
    relations = arguments.choice(shape.relations, ("summary", "full"), "--relations")
    selection = _selection(graph, view, asked, request, shape)

    search = Search(selection, asked.query, asked.page.stop, request.threshold)
    if sort == "occurred_at" or (sort == "auto" and view.is_events and not asked.query):
        search.reorder(lambda hit: occurred_at(selection, hit.key) or "", reverse=True)
        if asked.query and not search.is_complete:
            graph.warnings.append(
                "Only the best matches were put in order of time, so newer ones may be missing. "
                "Add --since, a scope or a rarer word."
            )
    elif sort == "auto" and view.reach == "walk" and not asked.query:
        search.reorder(lambda hit: -selection.overlaps[hit.key])
    if dedupe == "source_ref":
        search.drop(dict(_repeats(selection, search.hits)))
    shown = search.hits[asked.page]
    entries = [Entry(selection, view, hit) for hit in shown]
    fields = outcome(search, shown, request.explain, request.expect)
    is_explained = fields["explain"] is not None

    items, events, status = [], [], coverage_status(search, len(shown))
    for entry in entries:
        if view.is_events:
            when = occurred_at(selection, entry.hit.key)
            facts = [*entry.rows] if dedupe == "none" and entry.rows else [None]
            events += [entry.event(when, is_explained or detail == "full", fact) for fact in facts]
        else:
            items.append(entry.item(detail == "full", relations == "full", is_explained, status))
    step = ("show", shown[0].key) if shown else ("describe", view.subgraph, "--examples")
    return results.View(
        view=view.name,
        subgraph=view.subgraph,
        read_shape="events" if view.is_events else "entity_relations",
        inline_relations=list(view.reads),
        inline_relation_count=sum(len(entry.rows) for entry in entries),
        detail=detail,
        relations_detail=relations,
        source_refs=list(dict.fromkeys(ref for entry in entries for ref in entry.sources))[:50],
        items=items,
        events=events,
        event_count=len(events),
        recommended_next_action=session.command(*step),
        **assessment(view, search, entries),
        **fields,
    )


def _selection(
    graph: Graph, view: View, asked: CheckedRequest, request: Request, shape: Shape
) -> Selection:
    narrowed = asked.query or asked.properties or asked.claims.source_ref
    if view.needs and not (asked.places or (narrowed and "query" in view.needs)):
        example = ("--scope", "service:NAME" if view.reach == "walk" else "path:FILE")
        message = f"The view {view.name} needs a {view.needs.replace(' or ', ' or a ')}."
        if asked.claims.environment:
            message += " An environment only narrows one."
        raise GraphError(
            "missing_required_scope",
            message,
            next_action=graph.session.command("read", "--view", view.name, *example),
        )
    chains = [scope_chain(graph, *pair) for pair in asked.places]
    selection = select(graph, view, chains, asked.claims, asked.properties, request.include_retired)
    if view.reach == "walk":
        # From a path, the walk starts at the service that holds it.
        starts = (
            next(
                (
                    level.keys
                    for level in one
                    if level.keys and not level.keys[0].startswith("code:")
                ),
                [],
            )
            for one in chains
        )
        depth = arguments.checked_depth(2 if shape.depth is None else shape.depth)
        ends = DIRECTION_ENDS[checked_direction(shape.direction or "both")]
        selection.walk([key for some in starts for key in some], depth, ends)
    elif shape.depth is not None or shape.direction is not None:
        graph.warnings.append(
            f"The view {view.name} takes no steps, so --depth and --direction do nothing."
        )
    return selection


def _repeats(selection: Selection, hits: list[Hit]) -> Iterator[tuple[str, str]]:
    """Each hit that has the source of an earlier one, with the reason."""
    first: dict[str, str] = {}
    for hit in hits:
        rows = (
            row for fact in ranking.facts_of(selection, hit) for row in selection.graph.claims(fact)
        )
        source = next((row.source for row in rows if row.source), hit.key)
        if first.setdefault(source, hit.key) != hit.key:
            yield hit.key, f"--dedupe keeps {first[source]}, which has the same source"

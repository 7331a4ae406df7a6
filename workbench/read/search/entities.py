"""Search for entities, and describe the matches."""

from collections.abc import Sequence

from plans.model import Assertion, phrase
from plans.text import clip_line
from workbench.read import arguments
from workbench.read.graph import Graph, deciding
from workbench.read.relations import display_name, place_ref, rationale_of
from workbench.read.search import exact, ranking
from workbench.read.search.explain import breakdown, outcome
from workbench.read.search.hit import Hit
from workbench.read.search.places import Places, scope_chain
from workbench.read.search.request import Request, check
from workbench.read.search.run import Search
from workbench.read.search.selection import Selection
from workbench.results.search import Match, Matches, Support

_WIDTH, _MOST_SUPPORT = 400, 20


def search_entities(
    graph: Graph, request: Request, types: Sequence[str], external_id: str | None, supporting: int
) -> Matches:
    session, asked = graph.session, check(graph, request)
    supporting = min(arguments.at_least(0, supporting, "--supporting-claims"), _MOST_SUPPORT)
    by_name = {row.prefix: row.name for row in session.ontology.types.values()}
    by_name |= {name: name for name in session.ontology.types}
    kinds = [by_name[name] for name in arguments.choices(types, by_name, "type")]
    if not (asked.query or kinds or asked.places or asked.claims.given or external_id):
        raise arguments.bad("Give a query, or a filter such as --type or --scope.")
    levels = [
        level for pair in asked.places for level in scope_chain(graph, *pair) if not level.is_wider
    ]
    selection = Selection(
        graph,
        list(dict.fromkeys(kinds)),
        asked.claims,
        Places(levels) if levels else None,
        properties=asked.properties,
        with_retired=request.include_retired,
        only=None if external_id is None else exact.with_id(graph, external_id),
    )
    quoted = exact.quoted(graph, asked.query.text) if asked.query else {}
    is_sure = {key: quote.is_sure for key, quote in quoted.items()}
    search = Search(selection, asked.query, asked.page.stop, request.threshold, is_sure)
    shown = search.hits[asked.page]
    fields = outcome(search, shown, request.explain, request.expect)
    if selection.only == set():
        fields["empty_reason"] = f"No entity has the external id {external_id}."
    step = ("show", shown[0].key) if shown else ("status",)
    return Matches(
        entities=[
            _match(selection, hit, supporting, fields["explain"] is not None, quoted.get(hit.key))
            for hit in shown
        ],
        recommended_next_action=session.command(*step),
        **fields,
    )


def _match(
    selection: Selection, hit: Hit, supporting: int, is_explained: bool, quote: exact.Quote | None
) -> Match:
    graph = selection.graph
    (entity,) = graph.state.entities([hit.key])
    rows = ranking.matched_claims(graph, hit)
    found_at = [quote.source_ref] if quote else place_ref(graph, entity)
    # The many edges of a piece of code say nothing of why it matched.
    if len(rows) < supporting and (supporting > 1 or not found_at):
        facts = ranking.facts_of(selection, hit)
        for end in () if selection.filters else ("subject", "object"):
            facts += sorted(graph.facts(end, [hit.key], supporting))
        facts = [fact for fact in facts if selection.is_in_force(fact.subject)]
        rows += [row for fact in facts[: 2 * supporting] for row in deciding(graph.claims(fact))]
    distinct = list({row.claim_key: row for row in rows}.values())
    return Match(
        key=hit.key,
        labels=[entity.type],
        name=display_name(entity),
        summary=entity.summary and clip_line(entity.summary, _WIDTH),
        description=clip_line(entity.description or rationale_of(entity), _WIDTH) or None,
        state=entity.state,
        score=round(hit.score, 4),
        is_exact=hit.is_exact,
        stale=hit.stale is not None,
        stale_reason=hit.stale,
        elsewhere=hit.elsewhere,
        source_refs=[*found_at, *graph.staleness.refs_now(*distinct[:5])][:5],
        supporting_claims=[_support(graph, row) for row in distinct[:supporting]],
        breakdown=breakdown(hit) if is_explained else None,
    )


def _support(graph: Graph, row: Assertion) -> Support:
    fact = graph.fact_of(row) or row.fact
    return Support(
        claim_key=row.claim_key,
        predicate=row.predicate,
        subject_key=fact.subject,
        object_key=fact.object,
        environment=row.environment or None,
        fact=clip_line(row.description or phrase(fact), _WIDTH),
        truth=row.truth,
        source_refs=graph.staleness.refs_now(row)[:5],
    )

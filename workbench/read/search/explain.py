"""Explain a search: its stages, where a key was lost, and why a reply is empty."""

from contextlib import suppress
from typing import Any

from ontology import keys
from plans.issues import did_you_mean
from plans.model import Assertion
from workbench.read.graph import Graph
from workbench.read.search import exact, relevance
from workbench.read.search.hit import Hit
from workbench.read.search.query import Query
from workbench.read.search.run import Search
from workbench.read.search.selection import FILTERED, NOT_LIVE, OUT_OF_SCOPE
from workbench.results.search import Candidate, Expected, Explanation, Phrase, Stage, Word

_LISTED = 20


def outcome(search: Search, shown: list[Hit], explain: bool, expect: str | None) -> dict[str, Any]:
    """Return the fields that every ranked reply has."""
    query, warnings = search.query, search.graph.warnings
    if query:
        warnings += [
            f"Nothing has the word {typed.word!r}, so {used.word!r} was used."
            for typed, used in query.corrections.items()
        ]
    if query and search.recall and (sampled := search.recall.sampled):
        if len(sampled) == len(query.terms) or len(search.hits) < search.wanted:
            listed = ", ".join(sorted(sampled)[:5])
            warnings.append(
                f"Too common to follow beyond their newest rows: {listed}. Add a rarer word or a scope."
            )
    elif not query and not search.is_complete:
        warnings.append("Only the newest claims were looked at. Add a query, a type or a scope.")
    if search.partial:
        warnings.append(f"The answer is partial: {search.partial}")
    is_explained = explain or expect is not None
    return {
        "match_mode": search.mode,
        "as_of": search.graph.as_of,
        "total": len(search.hits),
        "total_is_exact": search.is_complete,
        "truncated": len(shown) < len(search.hits) or not search.is_complete,
        "partial": search.partial is not None,
        "partial_reason": search.partial,
        "empty_reason": None if shown else _why_empty(search),
        "explain": _explanation(search, shown, expect) if is_explained else None,
        "warnings": warnings,
    }


def breakdown(hit: Hit) -> dict[str, float]:
    found = {"relevance": hit.relevance, **hit.factors}
    return {name: round(value, 3) for name, value in found.items()}


def _why_empty(search: Search) -> str:
    if search.hits:
        return f"--offset skips all {len(search.hits):,} results."
    return _why_none(search) + _index_hint(search.graph)


def _index_hint(graph: Graph) -> str:
    if graph.session.index:
        return ""
    return " There is no index of the checkout; `graph build` makes it."


def _why_none(search: Search) -> str:
    graph, query, selection = search.graph, search.query, search.selection
    if not graph.memory.seq and not graph.index:
        return f"Nothing was committed to the pot {graph.session.pot} by then."
    if query and not query.terms:
        return "The query has no word in it, and punctuation is not searched."
    if query and not any(query.rows.values()):
        return f"Nothing stored has any of the words {', '.join(t.word for t in query.terms[:8])}."
    reasons = [f"{count:,} because {why}" for why, count in selection.refusals().most_common(3)]
    if search.recall and search.recall.passed_over:
        count = search.recall.passed_over
        failing = "a filter or is not of this view" if selection.is_view else "a filter"
        reasons.append(f"{count:,} because the text is not live at that time, or fails {failing}")
    if reasons:
        return f"All candidates were left out: {'; '.join(reasons)}."
    kinds = " or ".join(selection.types) or "entity"
    if query:
        return f"No {kinds} has any of these words."
    if selection.pool is not None:
        return f"No live fact that passes the filters ties any {kinds} to this scope."
    return f"No {kinds} has a live fact that passes the filters."


def _explanation(search: Search, shown: list[Hit], expect: str | None) -> Explanation:
    query = search.query
    phrases = [
        Phrase(
            phrase=" ".join(term.word for term in phrase),
            keys=[hit.key for hit in shown if hit.stems.issuperset(map(query.stem, phrase))][:3],
        )
        for phrase in (query.phrases[: 2 * _LISTED] if query else ())
        if query
    ]
    return Explanation(
        query=query.text if query else None,
        words=_words(query) if query else [],
        ignored=query.ignored if query else [],
        stages=[
            Stage(
                name=name,
                total=len(stage),
                candidates=[
                    Candidate(key=key, rank=rank, score=round(score, 4))
                    for rank, (key, score) in enumerate(stage[:_LISTED], 1)
                ],
            )
            for name, stage in search.stages.items()
        ],
        covered=[phrase for phrase in phrases if phrase.keys],
        missed=[phrase.phrase for phrase in phrases if not phrase.keys],
        expected=None if expect is None else _expected(search, shown, expect),
    )


def _words(query: Query) -> list[Word]:
    typed = {used: term.word for term, used in query.corrections.items()}
    return [
        Word(word=term.word, stem=term.stem, rows=query.rows[term.stem], instead_of=typed.get(term))
        for term in query.terms
    ]


def _expected(search: Search, shown: list[Hit], typed: str) -> Expected:
    graph, key = search.graph, typed
    with suppress(keys.BadKey):
        key = keys.normalize(typed)
    if not (named := exact.named(graph, typed)):
        return _unknown(graph, key)
    key = graph.state.canonical(named[0])
    ranks = {
        name: rank
        for name, stage in search.stages.items()
        for rank, (one, _) in enumerate(stage, 1)
        if one == key
    }
    search.selection.admit([key])
    if any(hit.key == key for hit in shown):
        stage, why = "returned", f"it is number {ranks['final']}"
    elif "final" in ranks:
        stage = "ranked_out"
        why = f"it is number {ranks['final']} of {len(search.hits):,}, outside the limit"
    else:
        refusal = search.selection.refused.get(key)
        stage, why = _why_expired(search, key) or refusal or _why_not_recalled(search, key)
    return Expected(key=key, stage=stage, reason=f"{why[0].upper()}{why[1:]}.", ranks=ranks)


def _unknown(graph: Graph, key: str) -> Expected:
    if Graph.of_memory(graph.session).state.entity(key):
        stage, why = NOT_LIVE, "It was stored only after --known-at."
    elif graph.session.index and not graph.index and Graph.at(graph.session).state.entity(key):
        stage, why = FILTERED, "Only the index has it, and --known-at covers memory alone."
    else:
        help_ = did_you_mean(graph.state.near_keys(key), "")
        stage, why = "never_stored", f"No entity has this key. {help_}".strip() + _index_hint(graph)
    return Expected(key=key, stage=stage, reason=why, ranks={})


def _why_expired(search: Search, key: str) -> tuple[str, str] | None:
    """Return a stage and a reason if a key is out of the scope only because of the time."""
    graph, selection = search.graph, search.selection
    if selection.refused.get(key) != OUT_OF_SCOPE:
        return None
    places, kinds = selection.places, selection.claims.predicates
    near = places.overlap if places else selection.overlaps.get
    rows = [
        row
        for row in graph.state.touching(key)
        if (not kinds or row.predicate in kinds)
        and any(near(graph.winner(end)) for end in (row.subject, row.object))
    ]
    if rows and not any(row.live(graph.as_of) for row in rows):
        return NOT_LIVE, "the fact that ties it to the scope does not hold at that time"
    return None


def _why_not_recalled(search: Search, key: str) -> tuple[str, str]:
    graph, query = search.graph, search.query
    if query is None:
        return "not_recalled", "it has none of the newest claims, which alone were looked at"
    rows = [row for row in graph.state.touching(key) if row.description]

    def counts(row: Assertion) -> bool:
        return row.live(graph.as_of) and search.selection.is_in_force(row.subject)

    def shared(is_live: bool) -> list[str]:
        hit = Hit(key, [row for row in rows if counts(row) == is_live])
        relevance.score(search.selection, query, [hit])
        return [term.word for term in query.terms if term.stem in hit.stems]

    if found := shared(True):
        if search.is_complete:
            return "filtered", f"the claim that has {', '.join(found)} does not pass the filters"
        return "not_recalled", f"it has {', '.join(found)}, but likelier rows took all the places"
    if found := shared(False):
        return NOT_LIVE, f"only a claim that does not hold at that time has {', '.join(found)}"
    far = ", and is not near it in meaning" if search.mode == "hybrid" else ""
    return "not_recalled", f"it shares no word with the query{far}"

"""One claim, with the other sources of its fact and what became of the text that it cites."""

from plans.model import RETRACTED, Assertion, Json
from plans.secrets import mask
from plans.text import clip
from workbench.errors import GraphError
from workbench.read.graph import Graph
from workbench.read.relations import claim_view
from workbench.results.reading import Citation, ClaimDetail, ClaimStatus
from workbench.source.evidence import Sources, is_watched

_MOST_OTHERS, _MOST_LINES, _LINE_WIDTH = 20, 40, 300


def assertions_of_claim(graph: Graph, key: str) -> list[Assertion]:
    """Return all assertions of a claim, closed ones too. Raises if there are none."""
    claim_key = key.strip().lower()
    for side in graph.sides:
        if rows := side.with_claim_key(claim_key):
            return rows
    session = graph.session
    message = f"There is no claim {claim_key[:80]} in the pot {session.pot}."
    raise GraphError("not_found", message, next_action=session.command("history"))


def show_claim(graph: Graph, key: str) -> ClaimDetail:
    rows = assertions_of_claim(graph, key)
    row = max(rows, key=lambda one: (one.live(graph.as_of), bool(one.approved_by), one.valid_from))
    fact = graph.fact_of(row)
    others = [one for one in graph.claims(fact) if one.claim_key != row.claim_key] if fact else []
    status, sources = _status(graph, row), graph.staleness.sources
    watched = filter(is_watched, row.evidence) if status == "live" else ()
    shown = fact or row.fact
    return ClaimDetail(
        subject=shown.subject,
        predicate=shown.predicate,
        object=shown.object,
        environment=shown.environment or None,
        status=status,
        reason=row.reason,
        claim=claim_view(graph, row),
        citations=[_citation(sources, item) for item in watched],
        others=[claim_view(graph, one) for one in others[:_MOST_OTHERS]],
        total=len(others),
        truncated=len(others) > _MOST_OTHERS,
        recommended_next_action=graph.session.command("history", "--claim", row.claim_key),
    )


def _status(graph: Graph, row: Assertion) -> ClaimStatus:
    if row.status == RETRACTED:
        return "retracted"
    if graph.fact_of(row) is None:
        return "hidden"
    if row.live(graph.as_of):
        return "live"
    return "ended" if row.end <= graph.as_of else "future"


def _citation(sources: Sources, item: Json) -> Citation:
    verdict = sources.check(item)
    lines = sources.lines_of(verdict)
    masked = mask("\n".join(lines)).split("\n") if lines else []
    citation = Citation(
        source_ref=item["source_ref"],
        status=verdict.status,
        reason=verdict.reason or None,
        now_at=str(verdict.ref) if verdict.ref else None,
        first_line=verdict.span.first if verdict.span else 1,
        lines=[clip(line, _LINE_WIDTH) for line in masked[:_MOST_LINES]],
        truncated=len(lines) > _MOST_LINES,
    )
    if verdict.is_stale or verdict.is_reworded:
        from workbench.source.blame import Blamer

        citation.diff, citation.commit, citation.note = Blamer(sources).blame(item)
    return citation

"""The claims whose pinned evidence held before a change and does not hold after it."""

from collections.abc import Iterator

from plans.text import clip_line
from workbench.read.graph import Graph
from workbench.read.pinned_claims import touched_claims
from workbench.read.units.grouping import Piece, Pieces
from workbench.read.units.sides import Sides
from workbench.results.units import StaleClaim
from workbench.source.evidence import Sources, is_watched
from workbench.source.pins.base import Span

_WIDTH = 200


def made_stale(graph: Graph, sides: Sides, pieces: Pieces) -> Iterator[tuple[int, StaleClaim]]:
    """Each with the number of the piece that does it, once for each piece."""
    numbers: dict[str, list[int]] = {}
    for number, piece in enumerate(pieces.all):
        if old := piece.edit.change.before:
            numbers.setdefault(old.path, []).append(number)
    if not numbers:
        return
    before, after = sides.sources_before(), graph.staleness.sources
    # Text in any file that has changed since it was pinned may have moved into these files.
    rows = graph.without_backing(touched_claims(graph, Sources(graph.session), numbers))
    pins = [
        (item, row)
        for row in sorted(rows, key=lambda row: (row.source, row.claim_key))
        for item in filter(is_watched, row.evidence)
    ]
    held = [
        (item, row, was.place.path, was.span)
        for (item, row), was in zip(pins, before.check_all(item for item, _ in pins), strict=True)
        if not was.is_stale and was.place and was.span and was.place.path in numbers
    ]
    seen = set()
    verdicts = after.check_all(item for item, *_ in held)
    for (item, row, path, span), verdict in zip(held, verdicts, strict=True):
        touching = (number for number in numbers[path] if _touches(pieces.all[number], span))
        number, fact = next(touching, numbers[path][0]), graph.fact_of(row)
        if not verdict.is_stale or not fact or (number, row.claim_key) in seen:
            continue
        seen.add((number, row.claim_key))
        claim = StaleClaim(
            claim_key=row.claim_key,
            subject=fact.subject,
            predicate=fact.predicate,
            object=fact.object,
            description=clip_line(row.description or "", _WIDTH) or None,
            source_ref=item["source_ref"],
            reason=verdict.reason,
        )
        yield number, claim


def _touches(piece: Piece, span: Span) -> bool:
    spans = (part.before for part in piece.parts if part.before)
    return any(first <= span.last and last >= span.first for first, last in spans)

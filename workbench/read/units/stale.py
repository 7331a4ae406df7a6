"""The claims whose pinned evidence held before a change and does not hold after it."""

from collections.abc import Iterator
from contextlib import suppress

from plans.text import clip
from workbench.read.graph import Graph
from workbench.read.units.grouping import Piece, Pieces
from workbench.read.units.sides import Sides
from workbench.results.units import StaleClaim
from workbench.source.evidence import Missing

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
    rows = graph.memory.perishable_claims(graph.as_of)
    pins = [
        (item, row) for row in graph.without_backing(rows) for item in row.evidence if "pin" in item
    ]
    seen = set()
    # In order of source, each cited file is read once.
    for item, row in sorted(pins, key=lambda pair: (pair[0]["source_ref"], pair[1].claim_key)):
        ref = item["source_ref"]
        with suppress(Missing):
            if not (candidates := numbers.get(before.ref(ref).path)):
                continue
            first, lines = before.find(ref, item["pin"])
            reason, fact = after.change(item), graph.fact_of(row)
            touching = (n for n in candidates if _touches(pieces.all[n], first, first + len(lines)))
            number = next(touching, candidates[0])
            if not reason or not fact or (number, row.claim_key) in seen:
                continue
            seen.add((number, row.claim_key))
            text = " ".join((row.description or "").split())
            claim = StaleClaim(
                claim_key=row.claim_key,
                subject=fact.subject,
                predicate=fact.predicate,
                object=fact.object,
                description=clip(text, _WIDTH) or None,
                source_ref=ref,
                reason=reason.removeprefix(f"{ref}: "),
            )
            yield number, claim


def _touches(piece: Piece, start: int, stop: int) -> bool:
    spans = (part.before for part in piece.parts if part.before)
    return any(first < stop and last >= start for first, last in spans)

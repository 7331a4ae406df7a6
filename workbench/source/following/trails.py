"""Making trails, and keeping them in the memo."""

from collections.abc import Collection, Iterable
from typing import Any

from workbench.errors import GraphError
from workbench.source.languages.table import language_of
from workbench.source.place import Place, Trail


def leading_to(places: Collection[Place]) -> Trail:
    """Return the trail of a place that these succeed equally well."""
    match sorted(places):
        case []:
            return Trail("gone")
        case [only]:
            return Trail("moved", only)
        case several:
            return Trail("ambiguous", candidates=tuple(several))


def continued(ambiguous: Trail, onward: Iterable[Trail]) -> Trail:
    """Replace the candidates of an ambiguous trail with where they went in turn."""
    ends = {end for trail in onward for end in (trail.place, *trail.candidates) if end}
    if not ends:
        return Trail("gone", commit=ambiguous.commit)
    return ambiguous._replace(candidates=tuple(sorted(ends)))


def failed(error: GraphError) -> Trail:
    return Trail("unknown", reason=error.message.rstrip("."))


def unparsed(path: str) -> Trail:
    language = language_of(path)
    why = "does not parse"
    if language and not language.is_installed:
        why = "is in a language whose grammar is not installed"
    return Trail("unknown", reason=f"{path} {why}, so not all its symbols are known")


def from_json(answer: Any) -> Trail:
    status, place, commit, candidates, reason = answer
    candidates = tuple(Place(*one) for one in candidates)
    return Trail(status, Place(*place) if place else None, commit, candidates, reason)

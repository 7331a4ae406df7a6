"""Claims about code that has no place left in this checkout."""

from collections.abc import Collection, Iterator

from ontology import keys
from ontology.truth import EVENT_TRUTH
from plans.model import Assertion, Fact, is_derived, phrase
from workbench.quality.finding import Finding, Options
from workbench.read.graph import Graph, strongest_first
from workbench.read.moves import moves_of
from workbench.session import Session
from workbench.source.place import NEVER_COMMITTED, Place, Trail

_MOST_CANDIDATES = 5


def scan(graph: Graph, options: Options) -> Iterator[Finding]:
    session = graph.session
    lost = moves_of(session).lost
    claims = _lasting_claims(graph, lost) if lost else []
    named = {key for _, fact in claims for key in fact.ends}
    trails = {key: trail for key, trail in lost.items() if key in named}
    if trails and options.since:
        trails = _lost_since(session, trails, options.since)
    if trails:
        trails = _not_elsewhere(session, trails)
    for row, fact in claims:
        if ends := [key for key in fact.ends if key in trails]:
            key = min(ends, key=lambda end: _never_existed(trails[end]))
            yield _finding(session, row, fact, key, trails[key])


def _lasting_claims(graph: Graph, of: Collection[str]) -> list[tuple[Assertion, Fact]]:
    """Return the live claims on some keys, with their facts. What happened needs no place."""
    live, names = graph.memory.live(graph.as_of), graph.all_names(of)
    rows = [row for end in ("subject", "object") for row in live.among(Assertion, end, names)]
    predicates = graph.session.ontology.predicates
    timeline = {name for name, one in predicates.items() if one.category == "timeline"}
    lasting = [
        row
        for row in strongest_first(rows)
        if row.truth != EVENT_TRUTH and row.predicate not in timeline and not is_derived(row)
    ]
    return [(row, fact) for row in graph.without_backing(lasting) if (fact := graph.fact_of(row))]


def _place(key: str) -> Place:
    return Place(*keys.code_place(key))


def _never_existed(trail: Trail) -> bool:
    return trail.reason == NEVER_COMMITTED.reason


def _lost_since(session: Session, trails: dict[str, Trail], since: str) -> dict[str, Trail]:
    """Keep the keys that had a place at a commit, or have had one since."""
    from workbench.source.following import Follower
    from workbench.source.pins.versions import Versions

    commits = set(Versions(session.workspace).commits_since(since))
    then = Follower(session.workspace, session.memo, since).follow(map(_place, trails))
    return {
        key: trail
        for key, trail in trails.items()
        if then[_place(key)].place
        or trail.commit in commits
        or (trail.commit is None and trail.status != "unknown")  # lost in the working tree
    }


def _not_elsewhere(session: Session, trails: dict[str, Trail]) -> dict[str, Trail]:
    """Leave out the code that lies outside a sparse checkout, or on another branch."""
    from workbench.source.pins.branches import Branches

    branches = Branches(session.workspace)

    def is_elsewhere(place: Place, trail: Trail) -> bool:
        # History can show that a symbol is gone from a file that is not checked out.
        is_left_out = trail.status == "unknown" and branches.outside_sparse_checkout(place.path)
        return is_left_out or branches.having(place) is not None

    return {key: trail for key, trail in trails.items() if not is_elsewhere(_place(key), trail)}


def _finding(session: Session, row: Assertion, fact: Fact, key: str, trail: Trail) -> Finding:
    withdraw = session.command("withdraw", row.claim_key, "--ended", "--reason", "TEXT")
    return Finding(
        "stale-fact",
        (row.claim_key, key, trail.status),
        "info" if _never_existed(trail) else "warning",
        f"{phrase(fact)} has no place: {_describe(_place(key), trail)}.",
        f"State it at its new place. If it no longer holds, run `{withdraw}`.",
        fact.ends,
        [row],
        classification=f"place_{trail.status}",
        commit=trail.commit,
    )


def _describe(place: Place, trail: Trail) -> str:
    if trail.status == "gone":
        return f"{place} is gone"
    if trail.status == "unknown":
        return f"{place} was not found; {trail.reason}"
    listed = " or ".join(map(str, trail.candidates[:_MOST_CANDIDATES]))
    if (others := len(trail.candidates) - _MOST_CANDIDATES) > 0:
        listed += f" or {others:,} more"
    return f"where {place} went is ambiguous, as it may now be {listed}"

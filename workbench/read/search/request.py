"""Validate the arguments of a search or a view."""

from collections.abc import Sequence
from typing import NamedTuple

from ontology import keys
from ontology.truth import TRUTH_CLASSES
from plans.times import shift
from workbench.read import arguments
from workbench.read.graph import Graph
from workbench.read.scope import scope_pairs
from workbench.read.search.claim_filter import ClaimFilter
from workbench.read.search.query import Query

_PROPERTIES = ("language", "framework", "audience")
_MOST_OFFSET = 10**9  # past any graph, and within what a slice takes
_UNQUALIFIED = "include_unqualified_environment"
_ALIASES = {"anchor_entity_key": "key", "entity": "key", "env": "environment", "repository": "repo"}


class Request(NamedTuple):
    query: str | None = None
    scope: Sequence[str] = ()
    environment: str | None = None
    source_ref: str | None = None
    since: str | None = None
    until: str | None = None
    window: str | None = None
    predicates: Sequence[str] = ()
    subgraph: str | None = None
    truth: str | None = None
    source_system: str | None = None
    threshold: float = 0.0
    include_retired: bool = False
    explain: bool = False
    expect: str | None = None
    limit: int = 10
    offset: int = 0


class CheckedRequest(NamedTuple):
    query: Query | None
    claims: ClaimFilter
    places: list[tuple[str, str]]  # each as kind and value
    properties: dict[str, str]
    page: slice


def check(graph: Graph, request: Request) -> CheckedRequest:
    ontology = graph.session.ontology
    kinds = ("path", "key", *_ALIASES, *_PROPERTIES, _UNQUALIFIED, *ontology.prefixes)
    pairs = [
        (_ALIASES.get(name := arguments.choice(kind, kinds, "kind of scope"), name), value)
        for kind, value in scope_pairs(arguments.several(request.scope))
    ]
    settings = dict(pairs)
    for flag in ("environment", "source_ref", "source_system"):
        if (given := getattr(request, flag)) is not None and not given.strip():
            raise arguments.bad(f"--{flag.replace('_', '-')} is empty.")
    named = [value for kind, value in pairs if kind == "environment"] + [request.environment]
    environments = {keys.fold(one).removeprefix("environment:") for one in named if one}
    if len(environments) > 1:
        raise arguments.bad(f"Name one environment, not {' and '.join(sorted(environments))}.")
    if not 0 <= request.threshold <= 1:
        raise arguments.bad(f"--query-threshold must be from 0 to 1, not {request.threshold}.")

    since, until = arguments.window(request.since, request.until)
    if seconds := arguments.duration(request.window, "--time-window"):
        if request.since is not None:
            raise arguments.bad("Give --since or --time-window, not both.")
        end = min(until, graph.as_of)
        since = shift(end, -seconds) if end > "0101" else ""
    unqualified = settings.get(_UNQUALIFIED, "true")
    subgraph, truth = request.subgraph, request.truth
    claims = ClaimFilter(
        predicates=arguments.choices(request.predicates, ontology.predicates, "predicate"),
        subgraph=subgraph and arguments.choice(subgraph, ontology.subgraphs, "subgraph"),
        truth=truth and arguments.choice(truth, TRUTH_CLASSES, "truth class"),
        source_system=request.source_system and request.source_system.strip().removesuffix(":"),
        source_ref=request.source_ref and request.source_ref.strip(),
        environment=next(iter(environments), None),
        with_unqualified=arguments.choice(unqualified, ("true", "false"), "value") == "true",
        since=since,
        until=until,
    )
    start = min(arguments.at_least(0, request.offset, "--offset"), _MOST_OFFSET)
    not_places = *_PROPERTIES, _UNQUALIFIED, "environment"
    return CheckedRequest(
        None if request.query is None else Query(graph, request.query),
        claims,
        [(kind, value) for kind, value in pairs if kind not in not_places],
        {name: settings[name] for name in _PROPERTIES if name in settings},
        slice(start, start + arguments.capped(request.limit, graph.warnings)),
    )

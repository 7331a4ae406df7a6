"""Commands that search and rank."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

from workbench.cli import search_text
from workbench.cli.command import (
    AsOf,
    Call,
    KnownAt,
    Limit,
    NoRefresh,
    Offset,
    Since,
    Until,
    argument,
    option,
    print_json,
)
from workbench.cli.terminal import write
from workbench.errors import GraphError

if TYPE_CHECKING:
    from workbench.results.search import View

Query = Annotated[str | None, option("Words to look for, as typed.", "--query", metavar="TEXT")]
Scope = Annotated[
    list[str] | None,
    option("Such as service:shop or path:src/pay.py. Repeats.", metavar="KIND:VALUE"),
]
Repo = Annotated[str | None, option("As --scope repo:NAME; `current` is this one.", metavar="NAME")]
Environment = Annotated[str | None, option("Only what holds there.", metavar="NAME")]
SourceRef = Annotated[str | None, option("Only what cites this.", metavar="REF")]
Window = Annotated[
    str | None, option("Only the last 24h, 7d or 2w.", "--time-window", "--window", metavar="TIME")
]
Retired = Annotated[
    bool, option("Take in what was rejected, deprecated or superseded.", "--include-retired")
]
Explain = Annotated[bool, option("Show each stage, and each score's parts.", "--explain")]
Expect = Annotated[str | None, option("Say where this key was lost.", metavar="KEY")]
Format = Annotated[
    Literal["auto", "text", "table", "events", "raw", "json", "jsonl"],
    option("`json` is --json, and `jsonl` an item a line. The rest are text.", "--format"),
]


def search_entities(
    call: Call,
    words: Annotated[list[str] | None, argument("A key, an id, or words.", "[QUERY]")] = None,
    query: Query = None,
    type_: Annotated[
        list[str] | None, option("Only this type. Repeats.", "--type", metavar="NAME")
    ] = None,
    predicate: Annotated[
        list[str] | None, option("Only what has such a fact. Repeats.", metavar="NAME")
    ] = None,
    subgraph: Annotated[str | None, option("Only what has a fact there.", metavar="NAME")] = None,
    scope: Scope = None,
    truth: Annotated[str | None, option("Only what has such a claim.", metavar="CLASS")] = None,
    source_system: Annotated[
        str | None,
        option("Only what cites NAME:...", "--source-system", "--source-family", metavar="NAME"),
    ] = None,
    source_ref: SourceRef = None,
    external_id: Annotated[str | None, option("Its id in another system.", metavar="ID")] = None,
    environment: Environment = None,
    since: Since = None,
    until: Until = None,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    include_retired: Retired = False,
    supporting_claims: Annotated[int, option("Give this many claims for each.")] = 1,
    explain: Explain = False,
    expect: Expect = None,
    limit: Limit = 10,
    offset: Offset = 0,
    no_refresh: NoRefresh = False,
) -> None:
    """Find entities by key, external id or words."""
    if words and query is not None:
        raise GraphError("usage_error", "Give the query once: as an argument or as --query.")
    result = call.bench.search_entities(
        " ".join(words) if words else query, types=type_ or (), predicates=predicate or (),
        subgraph=subgraph, scope=scope or (), truth=truth, source_system=source_system,
        source_ref=source_ref, external_id=external_id, environment=environment, since=since,
        until=until, as_of=as_of, known_at=known_at, include_retired=include_retired,
        supporting_claims=supporting_claims, explain=explain, expect=expect, limit=limit,
        offset=offset, refresh=not no_refresh,
    )  # fmt: skip
    call.reply(result, search_text.matches_lines)


def read(
    call: Call,
    subgraph: Annotated[str | None, option("The view's subgraph.", metavar="NAME")] = None,
    view: Annotated[str | None, option("`graph catalog` lists them.", metavar="NAME")] = None,
    query: Query = None,
    query_threshold: Annotated[float, option("The least match, from 0 to 1.")] = 0,
    scope: Scope = None,
    repo: Repo = None,
    current: Annotated[
        bool, option("No effect: the graph is this workspace's.", "--current")
    ] = False,
    environment: Environment = None,
    source_ref: SourceRef = None,
    since: Since = None,
    until: Until = None,
    time_window: Window = None,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    include_retired: Retired = False,
    depth: Annotated[int | None, option("Steps from the service. Default: 2.")] = None,
    direction: Annotated[str | None, option("Which way to step.", metavar="out|in|both")] = None,
    sort: Annotated[str, option("The order.", metavar="auto|score|occurred_at")] = "auto",
    dedupe: Annotated[
        str, option("One event for each of these.", metavar="auto|activity|source_ref|none")
    ] = "auto",
    detail: Annotated[
        str, option("`full` adds all text and the score's parts.", metavar="compact|full")
    ] = "compact",
    relations: Annotated[
        str, option("`full` adds each fact's claim.", metavar="summary|full")
    ] = "summary",
    format_: Format = "auto",
    explain: Explain = False,
    expect: Expect = None,
    limit: Limit = 12,
    offset: Offset = 0,
    no_refresh: NoRefresh = False,
) -> None:
    """Read a named view: earlier bugs, decisions, policies, owners, events and more."""
    call.json |= format_ == "json"
    result = call.bench.read(
        view, subgraph=subgraph, query=query, query_threshold=query_threshold,
        scope=_scope(scope, repo=repo), environment=environment, source_ref=source_ref, since=since,
        until=until, time_window=time_window, as_of=as_of, known_at=known_at,
        include_retired=include_retired, depth=depth, direction=direction, sort=sort, dedupe=dedupe,
        detail=detail, relations=relations, explain=explain, expect=expect, limit=limit,
        offset=offset, refresh=not no_refresh,
    )  # fmt: skip
    _reply(call, result, format_)


def timeline_recent(
    call: Call,
    query: Query = None,
    scope: Scope = None,
    service: Annotated[str | None, option("As --scope service:NAME.", metavar="NAME")] = None,
    repo: Repo = None,
    environment: Environment = None,
    since: Since = None,
    until: Until = None,
    time_window: Window = None,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    format_: Format = "auto",
    explain: Explain = False,
    expect: Expect = None,
    limit: Limit = 12,
    offset: Offset = 0,
    no_refresh: NoRefresh = False,
) -> None:
    """List what happened, newest first."""
    call.json |= format_ == "json"
    result = call.bench.read(
        "timeline", query=query, scope=_scope(scope, service=service, repo=repo),
        environment=environment, since=since, until=until, time_window=time_window, as_of=as_of,
        known_at=known_at, sort="occurred_at", explain=explain, expect=expect, limit=limit,
        offset=offset, refresh=not no_refresh,
    )  # fmt: skip
    _reply(call, result, format_)


def context(
    call: Call,
    task: Annotated[list[str], argument("What is to be done, in words.", "TASK")],
    path: Annotated[
        list[str] | None, option("Where the work is. Repeats.", "--path", metavar="PATH")
    ] = None,
    budget: Annotated[int, option("At most this many tokens.")] = 2000,
    no_refresh: NoRefresh = False,
) -> None:
    """Gather what to know before starting a task, as Markdown for a prompt."""
    result = call.bench.context(
        " ".join(task), paths=path or (), budget=budget, refresh=not no_refresh
    )
    call.reply(result, lambda pack: [*pack.markdown().split("\n"), ""])


def _scope(given: list[str] | None, **named: str | None) -> list[str]:
    return [*(given or ()), *(f"{kind}:{name}" for kind, name in named.items() if name is not None)]


def _reply(call: Call, result: "View", format_: str) -> None:
    if format_ != "jsonl" or call.json:
        call.reply(result, search_text.view_lines)
        return
    for one in (*result.items, *result.events):
        print_json(one.model_dump())
    warnings = [f"warning: {warning}" for warning in result.warnings]
    write(
        [*search_text.closing_lines(result, len(result.items + result.events)), *warnings],
        sys.stderr,
    )

"""Commands that search and rank."""

import json
import sys
from typing import Annotated, Any, Literal

from workbench.api import Workbench
from workbench.cli import search_text
from workbench.cli.command import Call, print_json
from workbench.cli.flags import argument, flags_of, option
from workbench.cli.terminal import write
from workbench.errors import GraphError

Repo = Annotated[
    str | None, option(help="As --scope repo:NAME; `current` is this one.", metavar="NAME")
]
Format = Annotated[
    Literal["auto", "text", "table", "events", "raw", "json", "jsonl"],
    option("--format", help="`json` is --json, and `jsonl` an item a line. The rest are text."),
]
_NOT_FOR_TIMELINE = [
    "view",
    "subgraph",
    "query_threshold",
    "source_ref",
    "include_retired",
    "depth",
    "direction",
    "sort",
    "dedupe",
    "detail",
    "relations",
]


@flags_of(
    Workbench.search_entities,
    types=option("--type", metavar="NAME"),
    truth=option(metavar="CLASS"),
    source_system=option("--source-system", "--source-family", metavar="NAME"),
    external_id=option(metavar="ID"),
)
def search_entities(
    call: Call,
    words: Annotated[list[str] | None, argument("[QUERY]", "A key, an id, or words.")] = None,
    **flags: Any,
) -> None:
    if words:
        if "query" in flags:
            raise GraphError("usage_error", "Give the query once: as an argument or as --query.")
        flags["query"] = " ".join(words)
    call.reply(call.bench.search_entities(**flags), search_text.matches_lines)


@flags_of(Workbench.read)
def read(
    call: Call,
    repo: Repo = None,
    current: Annotated[bool, option(help="No effect: the graph is this workspace's.")] = False,
    format_: Format = "auto",
    **flags: Any,
) -> None:
    _read_view(call, format_, _with_scope(flags, repo=repo))


@flags_of(Workbench.read, without=_NOT_FOR_TIMELINE)
def timeline_recent(
    call: Call,
    service: Annotated[str | None, option(help="As --scope service:NAME.", metavar="NAME")] = None,
    repo: Repo = None,
    format_: Format = "auto",
    **flags: Any,
) -> None:
    """List what happened, newest first."""
    flags |= {"view": "timeline", "sort": "occurred_at"}
    _read_view(call, format_, _with_scope(flags, service=service, repo=repo))


@flags_of(Workbench.context, paths=option("--path", metavar="PATH"))
def context(
    call: Call,
    task: Annotated[list[str], argument("TASK", "What is to be done. `-` reads standard input.")],
    **flags: Any,
) -> None:
    text = " ".join(task)
    if task == ["-"]:
        data = call.payload("-")
        text = data.decode(json.detect_encoding(data), errors="replace")
    result = call.bench.context(text, **flags)
    call.reply(result, lambda pack: [*pack.markdown().split("\n"), ""])


def _with_scope(flags: dict[str, Any], **named: str | None) -> dict[str, Any]:
    added = [f"{kind}:{name}" for kind, name in named.items() if name is not None]
    return flags | {"scope": [*flags.get("scope", ()), *added]}


def _read_view(call: Call, format_: str, flags: dict[str, Any]) -> None:
    call.json |= format_ == "json"
    result = call.bench.read(**flags)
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

"""The inbox commands."""

from collections.abc import Iterator
from typing import Annotated, Any

from plans.text import clip_line
from plans.times import format_time
from workbench.api import Workbench
from workbench.cli.command import Call
from workbench.cli.flags import flags_of, method_command, option
from workbench.cli.terminal import Line, more
from workbench.errors import GraphError
from workbench.results.changes import format_value
from workbench.results.review import Inbox
from workbench.results.wording import count


def inbox_lines(result: Inbox) -> Iterator[Line]:
    item = result.item
    if item is None:
        filed = f" filed; {result.already_filed:,} had been filed before"
        yield count(result.total, "item") + (filed if result.action == "add" else "")
        for one in result.items:
            taker = f" by {one.claimed_by}" if one.status == "claimed" else ""
            yield f"{one.item_id}  {one.status}{taker}  {clip_line(one.summary, 140)}"
        how = "`inbox list` with --limit and --offset reaches the rest"
        yield from more(result.item_count, result.total, how)
        return
    yield f"{item.item_id}  {item.status}, filed by {item.created_by['actor']} at {format_time(item.created_at)}"
    yield from (
        f"  {line}" for text in (item.summary, item.details or "") for line in text.splitlines()
    )
    for name, value in {
        "evidence": ", ".join(item.evidence),
        "sources": ", ".join(item.source_refs),
        "subgraphs": ", ".join(item.suspected_subgraphs),
        "payload": item.payload and format_value(item.payload),
        "held": item.lease_expires_at
        and f"by {item.claimed_by} until {format_time(item.lease_expires_at)}",
        "assessed": item.assessment
        and f"by {item.assessment.by} as {', '.join(item.assessment.axes.values())}",
        "because": item.assessment and item.assessment.reason,
        "closed": item.closed_at and f"by {item.closed_by} at {format_time(item.closed_at)}",
        "plan": item.linked_plan_id,
        "mutation": item.linked_mutation_id,
        "reason": item.rejection_reason,
    }.items():
        if value:
            yield f"  {name}: {value}", "dim"


@flags_of(
    Workbench.inbox_add,
    source_refs=option("--source-ref", metavar="REF"),
    subgraphs=option("--subgraph", metavar="NAME"),
)
def inbox_add(
    call: Call,
    summary: str | None = None,
    from_quality: Annotated[
        str | None, option(help="File each finding of this report, once.", metavar="REPORT")
    ] = None,
    **flags: Any,
) -> None:
    created_by = flags.pop("created_by", None)
    if from_quality is not None and not summary and not any(flags.values()):
        result = call.bench.inbox_add_findings(from_quality, created_by=created_by)
    elif summary is not None and from_quality is None:
        result = call.bench.inbox_add(summary, created_by=created_by, **flags)
    else:
        message = "Give either --summary or --from-quality."
        raise GraphError("usage_error", message, next_action="graph inbox add --help")
    call.reply(result, inbox_lines)


_CLOSED_BY = option("--by", "--closed-by", metavar="NAME")

inbox_list = method_command(Workbench.inbox_list, inbox_lines)
inbox_show = method_command(Workbench.inbox_show, inbox_lines)
inbox_claim = method_command(
    Workbench.inbox_claim, inbox_lines, by=option("--by", "--claimed-by", metavar="NAME")
)
inbox_link = method_command(Workbench.inbox_link, inbox_lines)
inbox_mark_applied = method_command(Workbench.inbox_mark_applied, inbox_lines, by=_CLOSED_BY)
inbox_mark_rejected = method_command(Workbench.inbox_mark_rejected, inbox_lines, by=_CLOSED_BY)
inbox_close = method_command(Workbench.inbox_close, inbox_lines, by=_CLOSED_BY)

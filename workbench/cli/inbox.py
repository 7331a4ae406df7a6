"""The inbox commands."""

from collections.abc import Iterator
from typing import Annotated

from plans.text import clip_line
from plans.times import brief
from workbench.cli.command import Call, Limit, Offset, Since, Until, argument, option
from workbench.cli.terminal import Line, more, shown
from workbench.errors import GraphError
from workbench.results.review import Inbox
from workbench.results.wording import count

ItemId = Annotated[str, argument("The item, as `inbox list` printed it.", "ITEM_ID")]
ClosedBy = Annotated[str, option("Who closes it.", "--by", "--closed-by", metavar="NAME")]
PlanOption = Annotated[str | None, option("The plan that settled it.", metavar="PLAN_ID")]
Mutation = Annotated[str | None, option("The commit that settled it.", metavar="MUTATION_ID")]


def inbox_add(
    call: Call,
    summary: Annotated[str | None, option("What is unsure.")] = None,
    details: Annotated[str | None, option("What is known so far.")] = None,
    evidence: Annotated[
        list[str] | None, option("What points to it. Repeats.", metavar="REF")
    ] = None,
    source_ref: Annotated[
        list[str] | None, option("Where it came up. Repeats.", metavar="REF")
    ] = None,
    subgraph: Annotated[
        list[str] | None, option("Where it would belong. Repeats.", metavar="NAME")
    ] = None,
    created_by: Annotated[
        str | None, option("Who files it. Default: the actor.", metavar="NAME")
    ] = None,
    from_quality: Annotated[
        str | None, option("File each finding of this report, once.", metavar="REPORT")
    ] = None,
) -> None:
    """File something that is not sure enough to be a fact."""
    if from_quality is not None and not any((summary, details, evidence, source_ref, subgraph)):
        result = call.bench.inbox_add_findings(from_quality, created_by=created_by)
    elif summary is not None and from_quality is None:
        result = call.bench.inbox_add(
            summary,
            details=details,
            evidence=evidence or (),
            source_refs=source_ref or (),
            subgraphs=subgraph or (),
            created_by=created_by,
        )
    else:
        raise GraphError(
            "usage_error",
            "Give either --summary or --from-quality.",
            next_action="graph inbox add --help",
        )
    call.reply(result, _lines)


def inbox_list(
    call: Call,
    status: Annotated[
        str | None, option("open, pending, claimed, applied, rejected or closed.")
    ] = None,
    claimed_by: Annotated[str | None, option("Only this taker's.", metavar="NAME")] = None,
    subgraph: Annotated[str | None, option("Only for this subgraph.", metavar="NAME")] = None,
    source_ref: Annotated[
        str | None, option("Only with this source or evidence.", metavar="REF")
    ] = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> None:
    """List items, the open ones first."""
    result = call.bench.inbox_list(
        status=status, claimed_by=claimed_by, subgraph=subgraph, source_ref=source_ref,
        since=since, until=until, limit=limit, offset=offset,
    )  # fmt: skip
    call.reply(result, _lines)


def inbox_show(call: Call, item_id: ItemId) -> None:
    """Print one item."""
    call.reply(call.bench.inbox_show(item_id), _lines)


def inbox_claim(
    call: Call,
    item_id: ItemId,
    by: Annotated[str, option("Who takes it.", "--by", "--claimed-by", metavar="NAME")],
    lease: Annotated[str | None, option("For how long. Default: 30m.", metavar="TIME")] = None,
) -> None:
    """Take an item until the lease runs out, or renew your lease."""
    call.reply(call.bench.inbox_claim(item_id, by=by, lease=lease), _lines)


def inbox_mark_applied(
    call: Call, item_id: ItemId, by: ClosedBy, plan: PlanOption = None, mutation: Mutation = None
) -> None:
    """Close an item with the committed plan that settled it."""
    call.reply(call.bench.inbox_mark_applied(item_id, by=by, plan=plan, mutation=mutation), _lines)


def inbox_mark_rejected(
    call: Call, item_id: ItemId, by: ClosedBy, reason: Annotated[str, option("Why.")]
) -> None:
    """Close an item as not true, or not worth keeping."""
    call.reply(call.bench.inbox_mark_rejected(item_id, by=by, reason=reason), _lines)


def inbox_close(
    call: Call,
    item_id: ItemId,
    by: ClosedBy,
    plan: PlanOption = None,
    mutation: Mutation = None,
    reason: Annotated[str | None, option("Why.")] = None,
) -> None:
    """Close an item for any other cause."""
    call.reply(
        call.bench.inbox_close(item_id, by=by, plan=plan, mutation=mutation, reason=reason), _lines
    )


def _lines(result: Inbox) -> Iterator[Line]:
    item = result.item
    if item is None:
        filed = (
            f" filed; {result.already_filed:,} had been filed before"
            if result.action == "add"
            else ""
        )
        yield count(result.total, "item") + filed
        for one in result.items:
            taker = f" by {one.claimed_by}" if one.status == "claimed" else ""
            yield f"{one.item_id}  {one.status}{taker}  {clip_line(one.summary, 140)}"
        yield from more(
            result.item_count,
            result.total,
            "`inbox list` with --limit and --offset reaches the rest",
        )
        return
    yield f"{item.item_id}  {item.status}, filed by {item.created_by['actor']} at {brief(item.created_at)}"
    yield from (
        f"  {line}" for text in (item.summary, item.details or "") for line in text.splitlines()
    )
    for name, value in {
        "evidence": ", ".join(item.evidence),
        "sources": ", ".join(item.source_refs),
        "subgraphs": ", ".join(item.suspected_subgraphs),
        "payload": item.payload and shown(item.payload),
        "held": item.lease_expires_at
        and f"by {item.claimed_by} until {brief(item.lease_expires_at)}",
        "closed": item.closed_at and f"by {item.closed_by} at {brief(item.closed_at)}",
        "plan": item.linked_plan_id,
        "mutation": item.linked_mutation_id,
        "reason": item.rejection_reason,
    }.items():
        if value:
            yield f"  {name}: {value}", "dim"

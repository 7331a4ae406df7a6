"""Find and list inbox items."""

from collections.abc import Sequence

from inbox.hypothesis import AXES
from inbox.item import OPEN, STATUSES, Item
from plans.issues import did_you_mean, near
from workbench.errors import GraphError
from workbench.read import arguments
from workbench.results.review import Inbox, InboxItem
from workbench.session import Session
from workbench.store import inbox_table
from workbench.store.query import Query


def stored_item(session: Session, item_id: str) -> Item:
    wanted = "graph-inbox:" + item_id.strip().lower().removeprefix("graph-inbox:")
    for item in inbox_table.select(session.memory, id=wanted):
        return item.at(session.now())
    ids = Query(session.memory, "inbox").column("id")
    message = (
        f"There is no inbox item {item_id!r}. {did_you_mean(near(wanted, ids, cutoff=88), '')}"
    )
    raise GraphError("not_found", message.strip(), next_action=session.command("inbox", "list"))


def _item_view(session: Session, item: Item) -> InboxItem:
    finding_id = item.fingerprint if (item.fingerprint or "").startswith("finding:") else None
    ids = {"inbox_id": item.item_id, "pot_id": session.pot, "finding_id": finding_id}
    fields = item._asdict() | ids
    if item.sightings and (assessment := item.sightings[0]["assessment"]):
        refs = [one["ref"] for one in assessment["evidence"]]
        axes = {axis: assessment["axes"][axis] for axis in AXES}  # the store sorts them by name
        fields["assessment"] = {**assessment, "axes": axes, "evidence": refs}
    return InboxItem.model_validate(fields)


def inbox_view(
    session: Session, action: str, items: Sequence[Item], total: int | None = None
) -> Inbox:
    """Build the reply for a list of items, or, with no `total`, for one item."""
    shown = [_item_view(session, item) for item in items]
    first = next((item for item in items if item.status in OPEN), None)
    step: tuple[str, ...] = (
        ("list",) if total is None or action != "list" else ("add", "--summary", "TEXT")
    )
    if first and total is not None:
        step = "show", first.item_id
    elif first and first.claimed_by:
        step = "mark-applied", first.item_id, "--by", first.claimed_by, "--plan", "PLAN_ID"
    elif first:
        step = "claim", first.item_id, "--by", session.actor or "NAME"
    is_hypothesis = total is None and any(item.sightings for item in items)
    return Inbox(
        action=action,
        item=shown[0] if total is None else None,
        items=shown,
        item_count=len(shown),
        total=total or len(shown),
        truncated=len(shown) < (total or 0),
        recommended_next_action=session.command(
            *(("trial",) if is_hypothesis else ("inbox", *step))
        ),
    )


def list_items(session: Session, filters: dict[str, str | None], limit: int, offset: int) -> Inbox:
    given = {name: value for name, value in filters.items() if value is not None}
    end = arguments.at_least(0, offset, "--offset") + arguments.capped(limit, session.warnings)
    now = session.now()
    items = [item.at(now) for item in inbox_table.select(session.memory)]
    if "status" in given:
        status = arguments.choice(given["status"], (*STATUSES, "open"), "inbox status")
        items = [item for item in items if item.status in (OPEN if status == "open" else (status,))]
    if "claimed_by" in given:
        name = given["claimed_by"].casefold()
        items = [item for item in items if (item.claimed_by or "").casefold() == name]
    if "subgraph" in given:
        subgraph = arguments.choice(given["subgraph"], session.ontology.subgraphs, "subgraph")
        items = [item for item in items if subgraph in item.suspected_subgraphs]
    if "source_ref" in given:
        items = [
            item for item in items if given["source_ref"] in (*item.source_refs, *item.evidence)
        ]
    since, until = arguments.window(given.get("since"), given.get("until"))
    items = [item for item in items if since <= item.created_at <= until]
    items.sort(key=lambda item: item.status not in OPEN)
    result = inbox_view(session, "list", items[offset:end], len(items))
    result.filters = given
    return result

"""The inbox items of clashes: filed when one comes in, and closed when it is settled."""

from inbox.item import OPEN
from workbench.quality.clashes import clash_findings
from workbench.results.upkeep import NewClash
from workbench.session import Session
from workbench.store import inbox_table, log
from workbench.store.merging import open_clash_ids
from workbench.store.snapshot import StoreSnapshot
from workbench.write.inbox import file_finding, mark_applied


def file_clashes(session: Session, since: int) -> list[NewClash]:
    """File an item for each clash that the commits after a log entry brought."""
    store = session.memory
    now = StoreSnapshot(store, log.head(store).seq)
    return file_clash_items(
        session, open_clash_ids(now) - open_clash_ids(StoreSnapshot(store, since))
    )


def file_clash_items(session: Session, clash_ids: set[str]) -> list[NewClash]:
    now, found = StoreSnapshot(session.memory, log.head(session.memory).seq), []
    for finding in clash_findings(now, clash_ids):
        item, _ = file_finding(session, finding)
        found.append(NewClash(finding_id=finding.id, item_id=item.item_id, summary=finding.summary))
    return found


def close_settled(session: Session, since: int, entry: log.Entry) -> None:
    """Close the items of the clashes that were open at one log entry, and are not at a later one."""
    store = session.memory
    before, after = (open_clash_ids(StoreSnapshot(store, seq)) for seq in (since, entry.seq))
    close_items(session, before - after, entry)


def close_items(session: Session, clash_ids: set[str], entry: log.Entry) -> None:
    for clash_id in clash_ids:
        item = inbox_table.by_fingerprint(session.memory, f"finding:{clash_id}")
        if item and item.status in OPEN:
            mark_applied(session, item, entry)

"""Replace a damaged SQLite store with a new one, made of what is left in it and on the branch."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

from workbench.errors import GraphError, StoreUnavailable
from workbench.quality.drift import chain_breaks
from workbench.read.sharing import Tracking
from workbench.results.upkeep import Loss, Salvage
from workbench.session import Caller, Session
from workbench.source.memory_branch import MemoryBranch
from workbench.store import door, log, plan_table, sync_state
from workbench.store.damaged import TABLES, DamagedStore, Name
from workbench.store.replacement import Replacement
from workbench.store.sqlite import SQLite
from workbench.store.store import Store
from workbench.store.upgrade import upgrade_plans
from workbench.write import redact
from workbench.write.export_format import BadLine, Line, line_of
from workbench.write.inbox import file_item
from workbench.write.intake import Intake
from workbench.write.receive import checked_line

_REPORT = "report.json"


def salvage(caller: Caller, refusal: StoreUnavailable | None = None) -> Salvage:
    """Replace the store, keep the old one aside, and say what was lost.

    With a `refusal`, raise that and change nothing unless the whole log can be mended.
    """
    path = caller.workspace.memory
    with Replacement.of(path) as replacement:
        if replacement.is_half_done:
            report = Salvage.model_validate_json((replacement.folder / _REPORT).read_bytes())
            replacement.swap()
            return report
        aside = path.with_name(f"damaged-{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(2).hex()}")
        replacement.copy_old(copy := replacement.folder / "old.db")
        with DamagedStore.open(copy) as old, SQLite.open(replacement.draft, create=True) as new:
            recovery = _Recovery(caller, old, new)
            with new.writing(caller.pot):
                report = recovery.run(aside / path.name)
            if refusal and (report.shortfall or _is_broken(Store(new, caller.pot))):
                raise refusal
            if report.shortfall and not report.commits:
                raise _nothing_left(path)
            replacement.copy_old(aside / path.name)
            report.exports = list(map(str, recovery.export_stranded(aside)))
        copy.unlink()
        for folder in (aside, replacement.folder):
            (folder / _REPORT).write_text(report.model_dump_json(indent=2), encoding="utf-8")
        replacement.swap(aside)
    return report


def _is_broken(store: Store) -> bool:
    return any(chain_breaks(store, trust_ids=False))


def _nothing_left(path: Path) -> StoreUnavailable:
    message = (
        f"No commit can be recovered from {path}, or from a fetched branch graph-memory, so the "
        "file was left as it is. If a remote has that branch, run `git fetch` and repair again. "
        "To start with an empty memory, move the file away."
    )
    return StoreUnavailable("store_damaged", message, next_action="restore a backup")


class _Recovery:
    """Fills a new database from a damaged one."""

    def __init__(self, caller: Caller, old: DamagedStore, new: SQLite) -> None:
        self._caller, self._old, self._new = caller, old, new
        # By pot: the ids and row numbers of the readable commits that come after a gap in its log.
        self._after_gap: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._from_branch = 0

    def run(self, kept_as: Path) -> Salvage:
        old, new = self._old, self._new
        committed, old_format_pots = self._copy_tables()
        self._copy_log()
        # Each commit has a plan, so the plans too can tell what the log held.
        old.names["log"].update(committed.values())
        old.names["plans"].difference_update(committed)
        if "plans" in old.all_read:
            old.all_named.add("log")
        pots = sorted(
            {self._caller.pot, *(pot for names in old.names.values() for pot, _ in names)}
        )
        with ExitStack() as stack:
            sessions = {
                pot: Session(self._caller._replace(pot=pot), Store(new, pot), stack) for pot in pots
            }
            for pot, session in sessions.items():
                if pot in old_format_pots:
                    upgrade_plans(session.memory)
                self._restore(session)
            lost = list(self._losses())
            report = Salvage(
                damaged_file=str(kept_as),
                commits=sum(log.head(session.memory).seq for session in sessions.values()),
                from_branch=self._from_branch,
                lost=lost,
                lost_count=len(lost),
                lost_commit_count=sum(one.table == "log" for one in lost),
                unknown=[table for table in TABLES if table not in old.all_named],
            )
            if report.shortfall:
                # The reply may never arrive, and other pots' users do not see it.
                for pot, session in sessions.items():
                    if plan := redact.replace_lost(session):
                        report.redaction_plans[pot] = plan.id
                    self._file_loss(session, report)
        return report

    def _copy_tables(self) -> tuple[dict[Name, Name], set[str]]:
        """Copy all but the log. Return each committed plan's commit, and the pots in format 1."""
        committed, old_format_pots = {}, set()
        for table in TABLES.keys() - {"log"}:
            for row in self._old.copy_rows(table, self._new):
                if table != "plans":
                    continue
                if row["status"] == "committed":
                    committed[Name(row["pot"], row["id"])] = Name(row["pot"], row["mutation_id"])
                if "fingerprint" not in row:
                    old_format_pots.add(row["pot"])
        return committed, old_format_pots

    def _copy_log(self) -> None:
        """Copy each pot's log up to its first gap."""
        for row in self._old.rows("log"):
            store = Store(self._new, row["pot"])
            if store.pot not in self._after_gap and row["seq"] == log.head(store).seq + 1:
                door.copy_entry(store, row["body"])
            else:
                self._after_gap[store.pot][row["id"]] = row["rowid"]

    def _restore(self, session: Session) -> None:
        """Make a pot's tables, and fill the gaps in its log as far as the branch can."""
        store = session.memory
        door.rebuild(store)
        sync_state.forget(store)
        known = {key for pot, key in self._old.names["log"] if pot == store.pot}
        copied = {entry.id for entry in log.outline(store)}
        if known == copied and "log" in self._old.all_named:
            return
        readable = self._after_gap[store.pot]
        with Intake(session, admitted=known) as intake:
            for commit_id, rowid in readable.items():
                with suppress(BadLine):
                    intake.add(checked_line(commit_id, self._line(rowid)))
            for line in _on_branch(session, copied.union(readable)):
                intake.add(line)
            self._from_branch += len(set(intake.adopt_all().taken).difference(readable))
        plan_table.forget_log_after(store, len(copied))

    def _line(self, rowid: int) -> bytes:
        row = self._old.row("log", rowid)
        assert row is not None
        return line_of(row["id"], row["body"])

    def _losses(self) -> Iterator[Loss]:
        for table in TABLES:
            for pot, key in self._old.missing(table, self._new):
                if not (table == "settings" and sync_state.is_setting(key)):
                    is_exported = table == "log" and key in self._after_gap[pot]
                    yield Loss(pot=pot, table=table, id=key, is_exported=is_exported)

    def _file_loss(self, session: Session, report: Salvage) -> None:
        pots = {one.pot for one in report.lost if one.table == "log"}
        if session.pot in pots or "log" in report.unknown:
            details = f"{Path(report.damaged_file).with_name(_REPORT)} lists what was lost."
            file_item(session, f"The store was repaired. {report.shortfall}", details=details)

    def export_stranded(self, folder: Path) -> Iterator[Path]:
        """Write the readable commits that rest on a lost one, a file a pot, and yield each file."""
        for pot, readable in self._after_gap.items():
            store = Store(self._new, pot)
            if stranded := [rowid for one, rowid in readable.items() if not log.by_id(store, one)]:
                path = (
                    folder / f"{Path(MemoryBranch(self._caller.workspace, pot).folder).name}.ndjson"
                )
                with path.open("wb") as file:
                    file.writelines(map(self._line, stranded))
                yield path


def _on_branch(session: Session, skipped: set[str]) -> Iterator[Line]:
    """Yield the sound commits of the branch as it was last fetched. `sync` reports on the rest."""
    branch, tip = MemoryBranch(session.workspace, session.pot), Tracking(session).tip
    # A partial clone may lack the files, and `sync` cannot fetch them until the store opens again.
    with suppress(GraphError):
        if tip and branch.is_memory(tip):
            files = branch.changes(None, tip)
            wanted = {one: parts for one, parts in files.items() if parts and one not in skipped}
            for commit_id, data in branch.read(wanted):
                with suppress(BadLine):
                    yield checked_line(commit_id, data)

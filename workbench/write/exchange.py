"""Export and import: the log as a file. The same memory gives the same bytes."""

import io
import json
import os
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple, TextIO

from inbox.item import OPEN
from plans.adoption import unreviewed_risks
from plans.batch import BadBatch, fact_of
from plans.entry import batch_of
from plans.model import Json, Snapshot, phrase
from plans.times import format_time, shift
from workbench.errors import GraphError, StoreUnavailable, file_errors
from workbench.read.signatures import Signers, countersignatures_in, underrated
from workbench.results.upkeep import Exported, Held, Imported
from workbench.session import Session, clock
from workbench.store import door, inbox_table, log, plan_table
from workbench.store.snapshot import StoreSnapshot
from workbench.write.ancestry import Ancestry, Commit
from workbench.write.export_format import (
    CONFLICT_MARKERS,
    BadLine,
    id_of,
    line_of,
    numbered,
    read_entries,
)
from workbench.write.inbox import file_item
from workbench.write.people import proposer

_MOST_LISTED = 50
_CLOCK_SLACK_SECONDS = 86400


class _Spooled(NamedTuple):
    commit: Commit
    line: int
    offset: int


def export(session: Session, path: Path) -> Exported:
    store = session.memory
    # SQLite keeps files of its own beside the store, and they may be empty.
    is_store = str(path.resolve()).removesuffix("-wal").removesuffix("-shm") == str(store.db.path)
    if is_store or (path.exists() and not path.is_file()):
        raise GraphError("validation_error", f"{path} is not a file that an export can replace.")
    rows = sorted(log.outline(store), key=lambda entry: (entry.at, entry.id))
    warnings = (
        [] if rows else [f"Nothing was committed in the pot {session.pot}, so the export is empty."]
    )
    draft = path.resolve().with_name(f".{path.name}.{os.getpid()}.new")
    with file_errors(path, "written"):
        lacking = _ids_in(path) - {entry.id for entry in rows}
        # An entry that an import sent to the inbox is still in the clone that made it.
        if lost := [
            one for one in lacking if not inbox_table.by_fingerprint(store, f"mutation:{one}")
        ]:
            message = (
                f"{path} has {len(lost):,} entries that this memory lacks, and they would be lost."
            )
            raise GraphError(
                "would_lose_entries", message, next_action=session.command("import", str(path))
            )
        if lacking:
            warnings.append(
                f"Entries that clashed at import are no longer in {path}: {len(lacking):,}. "
                "The clone that made them still has them."
            )
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                for entry in rows:
                    if (text := log.intact_text(store, entry)) is None:
                        raise StoreUnavailable(
                            "store_damaged",
                            f"Log entry {entry.seq} was altered.",
                            next_action=session.command("check"),
                        )
                    file.write(line_of(entry.id, text))
                os.fsync(file.fileno())
            draft.replace(path.resolve())
        finally:
            draft.unlink(missing_ok=True)
    step = f"in another clone, {session.command('import', str(path))}"
    return Exported(
        path=str(path), entries=len(rows), warnings=warnings, recommended_next_action=step
    )


def _ids_in(path: Path) -> set[str]:
    """Return the ids in the file that an export would replace. Raises if it holds anything else."""
    ids: set[str] = set()
    if not path.exists():
        return ids
    with _lines(path) as lines:
        for number, line in numbered(lines):
            if mutation_id := id_of(line):
                ids.add(mutation_id)
            elif not line.startswith(CONFLICT_MARKERS):
                message = f"{path}, line {number}, is no entry of an export, and would be lost."
                raise GraphError("not_an_export", f"{message} Name another file, or remove it.")
    return ids


def import_(session: Session, path: Path) -> Imported:
    with tempfile.TemporaryFile() as spool:
        try:
            run = _Import(session, spool)
            run.read(path)
            with session.memory.db.writing(session.pot):
                return run.adopt_all()
        except BadLine as bad:
            raise GraphError("bad_export", f"{path}, {bad} Nothing was imported.") from None


def _lines(path: Path) -> TextIO:
    file = path.open("rb")
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), "replace")


class _Import:
    def __init__(self, session: Session, spool: IO[bytes]) -> None:
        self.session, self.spool = session, spool
        self.signers = Signers(session)
        self.entries: dict[str, _Spooled] = {}
        self.countersignatures: list[Json] = []
        self.with_credentials: set[str] = set()
        self.unknown: set[str] = set()  # types and predicates that the ontology lacks

    def read(self, path: Path) -> None:
        """Check the whole file before the first write, and hold only its order in memory."""
        with file_errors(path), _lines(path) as file:
            for line in read_entries(file, shift(clock(), _CLOCK_SLACK_SECONDS)):
                body = line.body
                commit = Commit(body["at"], line.id, body["format"], body.get("parents", []))
                self.entries.setdefault(line.id, _Spooled(commit, line.number, self.spool.tell()))
                self.spool.write(line.text.encode() + b"\n")
                self.countersignatures += countersignatures_in(body)
                if line.has_credential:
                    self.with_credentials.add(line.id)

    def text_of(self, commit_id: str) -> str:
        self.spool.seek(self.entries[commit_id].offset)
        return self.spool.readline().decode().removesuffix("\n")

    def body_of(self, commit_id: str) -> Json:
        body: Json = json.loads(self.text_of(commit_id))
        return body

    @cached_property
    def ancestry(self) -> Ancestry:
        commits = (entry.commit for entry in self.entries.values())
        return Ancestry(self.session.memory, commits, self.body_of)

    @cached_property
    def countersigned(self) -> set[str]:
        return self.signers.countersigned(self.countersignatures)

    def adopt_all(self) -> Imported:
        session = self.session
        ordered = sorted(entry.commit for entry in self.entries.values())
        lacked = [commit.id for commit in ordered if not log.by_id(session.memory, commit.id)]
        waiting: dict[str, list[str]] = {commit_id: [] for commit_id in lacked}
        tried = 0
        # A later entry may clear an earlier one's way, and importing again must change nothing.
        while len(waiting) != tried:
            tried = len(waiting)
            waiting = {one: reasons for one in waiting if (reasons := self._adopt(one))}
        held = [
            _hold(session, self.entries[one], self.body_of(one), reasons)
            for one, reasons in waiting.items()
        ]
        imported = [commit_id for commit_id in lacked if commit_id not in waiting]
        return Imported(
            status="needs_review" if held else "imported" if imported else "no_op",
            entries=len(ordered),
            imported=len(imported),
            already_present=len(ordered) - len(lacked),
            held=held[:_MOST_LISTED],
            total=len(held),
            truncated=len(held) > _MOST_LISTED,
            warnings=list(self._warnings(imported, len(held))),
            recommended_next_action=session.command(*(("inbox", "list") if held else ("history",))),
        )

    def _warnings(self, imported: list[str], held: int) -> Iterator[str]:
        if not self.entries:
            yield "The file holds no entries."
        if held:
            yield f"{held:,} entries were held back. They are in the inbox, not in the graph."
        if self.unknown:
            names = ", ".join(sorted(self.unknown))
            yield f"This project's ontology lacks {names}; add them to .graph/ontology.toml."
        if lines := [
            str(self.entries[one].line) for one in imported if one in self.with_credentials
        ]:
            where = ", ".join(lines[:_MOST_LISTED])
            yield f"Text that looks like a credential came in, from line {where}. If it is one, revoke it."

    def _adopt(self, commit_id: str) -> list[str]:
        """Take an entry in, or say why it stays out."""
        session, text = self.session, self.text_of(commit_id)
        store, ontology, body = session.memory, session.ontology, json.loads(text)
        if plan_table.find(store, body["plan_id"]):
            return [f"{body['plan_id']} is here already, with another history."]
        item = inbox_table.by_fingerprint(store, f"mutation:{commit_id}")
        if item and item.status == "rejected":
            return [f"It was rejected by {item.closed_by}: {item.rejection_reason}"]
        try:
            seen = self.ancestry.seen_by(commit_id)
            objection = self._objection(body, seen)
            if objection and commit_id not in self.countersigned:
                return [f"It cannot come in: {objection}."]
            door.adopt(store, text, body, seen, ontology)
        except door.Clashed as clashed:
            return [clash.message for clash in clashed.found]
        except BadBatch as fault:
            line = self.entries[commit_id].line
            raise BadLine(line, f"The write door refused it: {fault}.") from None
        if item and item.status in OPEN:
            by = item.claimed_by or proposer(session)
            done = item.finish("applied", by, session.now(), body["plan_id"], commit_id, None)
            inbox_table.save(store, done)
        batch = batch_of(body)
        self.unknown |= {upsert["type"] for upsert in batch.entity_upserts} - ontology.types.keys()
        self.unknown |= {e["predicate"] for e in batch.edge_upserts} - ontology.predicates.keys()
        return []

    def _objection(self, body: Json, seen: Snapshot | None) -> str | None:
        """Why a commit lacks the approval that it needs, if it does."""
        if body["risk"] != "low":
            return self.signers.objection_to_commit(body)
        # Format 1 had laxer rules, and its commits keep their risk. But anyone can write one.
        if body["format"] == 1 and not self.signers.paths:
            return None
        store = self.session.memory
        return underrated(unreviewed_risks(body, seen or StoreSnapshot(store, log.head(store).seq)))


def _hold(session: Session, entry: _Spooled, body: Json, reasons: list[str]) -> Held:
    batch, commit = batch_of(body), entry.commit
    does = [f"sets {item['key']}" for item in batch.entity_upserts]
    does += [f"states {phrase(fact_of(edge))}" for edge in batch.edge_upserts]
    does += [f"marks {phrase(fact_of(edge))} {edge['status']}" for edge in batch.invalidations]
    if len(does) > _MOST_LISTED:
        does[_MOST_LISTED:] = [f"and {len(does) - _MOST_LISTED:,} more"]
    item, _ = file_item(
        session,
        f"An imported commit by {body['proposer']} at {format_time(commit.at)} was held back. {reasons[0]}",
        details="\n".join([*reasons[:_MOST_LISTED], "None of it was applied. It:", *does]),
        source_refs=[f"mutation:{commit.id}"],
        fingerprint=f"mutation:{commit.id}",
    )
    return Held(mutation_id=commit.id, line=entry.line, item_id=item.item_id, reason=reasons[0])

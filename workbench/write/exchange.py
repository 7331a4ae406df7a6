"""Sharing memory as a file. The same memory gives the same bytes."""

import io
import json
import os
import tempfile
from pathlib import Path
from typing import IO, NamedTuple, TextIO

from inbox.item import OPEN
from plans.batch import BadBatch, MutationBatch, fact_of
from plans.decode import encoding_of
from plans.model import Json, digest, phrase
from plans.times import brief, shift
from workbench.errors import GraphError, StoreUnavailable, file_errors
from workbench.results.upkeep import Exported, Held, Imported
from workbench.session import Session, clock
from workbench.store import door, inbox_table, log, plan_table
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
    at: str
    id: str
    line: int
    offset: int


def export(session: Session, path: Path) -> Exported:
    store = session.memory
    # SQLite keeps files of its own beside the store, and they may be empty.
    is_store = str(path.resolve()).removesuffix("-wal").removesuffix("-shm") == str(store.db.path)
    if is_store or (path.exists() and not path.is_file()):
        raise GraphError("validation_error", f"{path} is not a file that an export can replace.")
    rows = store.rows("SELECT id, seq FROM log WHERE pot = ? ORDER BY at, id")
    warnings = (
        [] if rows else [f"Nothing was committed in the pot {session.pot}, so the export is empty."]
    )
    draft = path.resolve().with_name(f".{path.name}.{os.getpid()}.new")
    with file_errors(path, "written"):
        lacking = _ids_in(path) - {mutation_id for mutation_id, _ in rows}
        if lost := lacking - _held(session):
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
                for mutation_id, seq in rows:
                    text = log.text(store, seq)
                    if digest(text, log.ID_LENGTH) != mutation_id:
                        raise StoreUnavailable(
                            "store_damaged",
                            f"Log entry {seq} was altered.",
                            next_action=session.command("check"),
                        )
                    file.write(line_of(mutation_id, text))
                os.fsync(file.fileno())
            draft.replace(path.resolve())
        finally:
            draft.unlink(missing_ok=True)
    step = f"in another clone, {session.command('import', str(path))}"
    return Exported(
        path=str(path), entries=len(rows), warnings=warnings, recommended_next_action=step
    )


def _ids_in(path: Path) -> set[str]:
    """The entries of the file that an export would replace. Any other content is someone's work."""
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


def _held(session: Session) -> set[str]:
    """Entries that an import sent to the inbox. Their own clone still has them."""
    sql = "SELECT fingerprint FROM inbox WHERE pot = ? AND fingerprint LIKE ?"
    return {text.removeprefix("mutation:") for (text,) in session.memory.rows(sql, "mutation:%")}


def import_(session: Session, path: Path) -> Imported:
    with tempfile.TemporaryFile() as spool:
        try:
            entries = _spool(path, spool)
            with session.memory.db.writing(session.pot):
                return _adopt_all(session, entries, spool)
        except BadLine as bad:
            raise GraphError("bad_export", f"{path}, {bad} Nothing was imported.") from None


def _lines(path: Path) -> TextIO:
    file = path.open("rb")
    return io.TextIOWrapper(file, encoding_of(file.peek(4)[:4]), "replace")


def _spool(path: Path, spool: IO[bytes]) -> list[_Spooled]:
    """Check the whole file before the first write, and hold only its order in memory."""
    entries: dict[str, _Spooled] = {}
    with file_errors(path), _lines(path) as file:
        for line, mutation_id, body, text in read_entries(
            file, shift(clock(), _CLOCK_SLACK_SECONDS)
        ):
            entries.setdefault(mutation_id, _Spooled(body["at"], mutation_id, line, spool.tell()))
            spool.write(text.encode() + b"\n")
    return sorted(entries.values())


def _adopt_all(session: Session, entries: list[_Spooled], spool: IO[bytes]) -> Imported:
    def text_of(entry: _Spooled) -> str:
        spool.seek(entry.offset)
        return spool.readline().decode().removesuffix("\n")

    waiting: dict[_Spooled, list[str]] = {
        entry: [] for entry in entries if not log.by_id(session.memory, entry.id)
    }
    lacked, tried = len(waiting), 0
    unknown: set[str] = set()
    # A later entry may clear an earlier one's way, and importing again must change nothing.
    while len(waiting) != tried:
        tried = len(waiting)
        waiting = {
            entry: reasons
            for entry in waiting
            if (reasons := _adopt(session, entry, text_of(entry), unknown))
        }
    imported = lacked - len(waiting)
    held = [_hold(session, one, json.loads(text_of(one)), why) for one, why in waiting.items()]
    warnings = [] if entries else ["The file holds no entries."]
    if held:
        warnings.append(
            f"{len(held):,} entries clash with this memory. They are in the inbox, not in the graph."
        )
    if unknown:
        warnings.append(
            f"This project's ontology lacks {', '.join(sorted(unknown))}; add them to .graph/ontology.toml."
        )
    return Imported(
        status="needs_review" if held else "imported" if imported else "no_op",
        entries=len(entries),
        imported=imported,
        already_present=len(entries) - imported - len(held),
        held=held[:_MOST_LISTED],
        total=len(held),
        truncated=len(held) > _MOST_LISTED,
        warnings=warnings,
        recommended_next_action=session.command(*(("inbox", "list") if held else ("history",))),
    )


def _adopt(session: Session, entry: _Spooled, text: str, unknown: set[str]) -> list[str]:
    """Take an entry in and add its unknown words to `unknown`, or say why it stays out."""
    store, ontology, body = session.memory, session.ontology, json.loads(text)
    if plan_table.find(store, body["plan_id"]):
        return [f"{body['plan_id']} is here already, with another history."]
    items = inbox_table.select(store, "fingerprint = ?", f"mutation:{entry.id}")
    for item in items:
        if item.status == "rejected":
            return [f"It was rejected by {item.closed_by}: {item.rejection_reason}"]
    try:
        door.adopt(store, text, body, ontology)
    except door.Clashed as clashed:
        return [clash.message for clash in clashed.found]
    except BadBatch as fault:
        raise BadLine(entry.line, f"The write door refused it: {fault}.") from None
    for item in items:
        if item.status in OPEN:
            by = item.claimed_by or proposer(session)
            done = item.finish("applied", by, session.now(), body["plan_id"], entry.id, None)
            inbox_table.save(store, done)
    batch = MutationBatch(**body["batch"])
    unknown |= {upsert["type"] for upsert in batch.entity_upserts} - ontology.types.keys()
    unknown |= {edge["predicate"] for edge in batch.edge_upserts} - ontology.predicates.keys()
    return []


def _hold(session: Session, entry: _Spooled, body: Json, reasons: list[str]) -> Held:
    batch = MutationBatch(**body["batch"])
    does = [f"sets {item['key']}" for item in batch.entity_upserts]
    does += [f"states {phrase(fact_of(edge))}" for edge in batch.edge_upserts]
    does += [f"marks {phrase(fact_of(edge))} {edge['status']}" for edge in batch.invalidations]
    more = [f"and {len(does) - _MOST_LISTED:,} more"] * (len(does) > _MOST_LISTED)
    item, _ = file_item(
        session,
        f"An imported commit by {body['proposer']} at {brief(entry.at)} clashes. {reasons[0]}",
        details="\n".join(
            [*reasons[:_MOST_LISTED], "None of it was applied. It:", *does[:_MOST_LISTED], *more]
        ),
        source_refs=[f"mutation:{entry.id}"],
        fingerprint=f"mutation:{entry.id}",
    )
    return Held(mutation_id=entry.id, line=entry.line, item_id=item.item_id, reason=reasons[0])

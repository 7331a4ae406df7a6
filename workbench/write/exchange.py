"""Export and import: the log as a file. The same memory gives the same bytes."""

import os
from pathlib import Path

from workbench.errors import GraphError, StoreUnavailable, file_errors
from workbench.results.upkeep import Exported, Imported
from workbench.session import Session
from workbench.source.export_file import id_of, numbered, open_export
from workbench.store import inbox_table, log
from workbench.write import purge
from workbench.write.export_format import CONFLICT_MARKERS, BadLine, line_of, read_entries
from workbench.write.intake import Intake

_MOST_LISTED = 50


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
        held = _held_lines(session, path, {entry.id for entry in rows})
        if held:
            warnings.append(f"Commits that an import held back stay in {path}: {len(held):,}.")
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                for entry in rows:
                    file.write(stored_line(session, entry))
                file.writelines(f"{held[one]}\n".encode() for one in sorted(held))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path.resolve())
        finally:
            draft.unlink(missing_ok=True)
    step = f"in another clone, {session.command('import', str(path))}"
    return Exported(
        path=str(path), entries=len(rows), warnings=warnings, recommended_next_action=step
    )


def stored_line(session: Session, entry: log.Entry) -> bytes:
    """Return a commit as it is shared. Raises if the log's copy was altered."""
    if (text := log.intact_text(session.memory, entry)) is None:
        message = f"Log entry {entry.seq} was altered."
        raise StoreUnavailable("store_damaged", message, next_action=session.command("check"))
    return line_of(entry.id, text)


def _held_lines(session: Session, path: Path, stored: set[str]) -> dict[str, str]:
    """Return, by id, the lines of a file that an import held back, and which must stay in it.

    Raises if replacing the file would lose anything else.
    """
    held: dict[str, str] = {}
    lost = set()
    if not path.exists():
        return held
    with open_export(path) as lines:
        for number, line in numbered(lines):
            mutation_id = id_of(line)
            if mutation_id in stored or line.startswith(CONFLICT_MARKERS):
                continue
            if mutation_id is None:
                message = f"{path}, line {number}, is no entry of an export, and would be lost."
                raise GraphError("not_an_export", f"{message} Name another file, or remove it.")
            if inbox_table.by_fingerprint(session.memory, f"mutation:{mutation_id}"):
                held[mutation_id] = line
            else:
                lost.add(mutation_id)
    if lost:
        message = (
            f"{path} has {len(lost):,} entries that this memory lacks, and they would be lost."
        )
        step = session.command("import", str(path))
        raise GraphError("would_lose_entries", message, next_action=step)
    return held


def import_(session: Session, path: Path) -> Imported:
    start = log.head(session.memory).seq
    with Intake(session, refuse_malformed=True) as intake:
        try:
            with file_errors(path), open_export(path) as file:
                for line in read_entries(file):
                    intake.add(line)
            taken, held, clashes, warnings = intake.adopt_all()
        except BadLine as bad:
            raise GraphError("bad_export", f"{path}, {bad} Nothing was imported.") from None
    if log.redacting(session.memory, start):
        purge.finish(session)
    if held:
        warnings.insert(
            0, f"Commits held back: {len(held):,}. They are in the inbox, not in the graph."
        )
    step = ("inbox", "list") if held else ("quality", "conflicting-claims") if clashes else ()
    return Imported(
        status="needs_review" if held or clashes else "imported" if taken else "no_op",
        entries=len(intake),
        imported=len(taken),
        already_present=len(intake) - len(taken) - len(held),
        held=held[:_MOST_LISTED],
        total=len(held),
        truncated=len(held) > _MOST_LISTED,
        clashes=clashes[:_MOST_LISTED],
        clash_count=len(clashes),
        warnings=warnings if len(intake) else ["The file holds no entries."],
        recommended_next_action=session.command(*step or ["history"]),
    )

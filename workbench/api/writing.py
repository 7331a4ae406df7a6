"""Writing to the memory: proposing, committing and loading in bulk."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING

from workbench.api.base import Base, PathLike, Payload
from workbench.read import arguments

if TYPE_CHECKING:
    from workbench.results.bulk import BulkResult, IngestResult
    from workbench.results.extract import Extract
    from workbench.results.plan import Plan, Record


class Writing(Base):
    def propose(
        self, payload: Payload, *, ttl: str | None = None, lenient: bool = False, limit: int = 200
    ) -> Plan:
        """Check a payload of ops and keep it as a plan. The graph does not change.

        Args:
            payload: The ops: a dict, a list, or JSON as text or bytes.
            ttl: How long the plan stays open: 90s, 30m, 1h, 7d, 2w.
            lenient: Downgrade an unknown type or predicate, and list it.
            limit: List at most this many changes.
        """
        from workbench.read.plan_view import plan_view
        from workbench.write.commit import raise_if_dead
        from workbench.write.propose import decoded, propose

        seconds, (value, notes) = arguments.duration(ttl, "--ttl"), decoded(payload)
        arguments.at_least(1, limit, "--limit")
        with self._writing() as session:
            plan = raise_if_dead(session, propose(session, value, seconds, notes, lenient=lenient))
            return session.reply(plan_view(session, plan, limit))

    def commit(self, plan_id: str, *, verify: bool = False, approved_by: str | None = None) -> Plan:
        """Apply a plan, whole or not at all. Committing it again writes nothing.

        Args:
            plan_id: The plan's id.
            verify: Read every effect back.
            approved_by: Who approves, which the proposer cannot.
        """
        from workbench.store import plan_table
        from workbench.write.commit import commit_and_report

        with self._writing(create=False) as session:
            with session.memory.db.reading():
                plan = plan_table.with_work(session.memory, arguments.stored_plan(session, plan_id))
            return session.reply(commit_and_report(session, plan, approved_by, verify))

    def mutate(
        self,
        payload: Payload,
        *,
        verify: bool = False,
        approved_by: str | None = None,
        dry_run: bool = False,
        ttl: str | None = None,
        lenient: bool = False,
    ) -> Plan:
        """Propose and commit in one step. A risky plan with no approver waits for review.

        Args:
            payload: The ops: a dict, a list, or JSON as text or bytes.
            verify: Read every effect back.
            approved_by: Who approves, which the proposer cannot.
            dry_run: Check it, and store nothing.
            ttl: How long the plan stays open: 90s, 30m, 1h, 7d, 2w.
            lenient: Downgrade an unknown type or predicate, and list it.
        """
        from workbench.write.mutate import mutate
        from workbench.write.propose import decoded

        seconds, (value, notes) = arguments.duration(ttl, "--ttl"), decoded(payload)
        with self._writing(create=not dry_run) as session:
            return session.reply(
                mutate(session, value, notes, seconds, approved_by, verify, dry_run, lenient)
            )

    def bulk_apply(
        self,
        source: PathLike | IO[bytes],
        *,
        chunk_size: int = 100,
        start_chunk: int = 1,
        dry_run: bool = False,
        continue_on_error: bool = False,
        verify: bool = False,
        manifest: PathLike | None = None,
        idempotency_key: str | None = None,
        ttl: str | None = None,
        approved_by: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> BulkResult:
        """Stream a JSON or NDJSON file of any size in, one plan a chunk.

        Args:
            source: The file's path, or the file opened for reading bytes.
            chunk_size: How many ops go in each plan.
            start_chunk: Skip the chunks before this one.
            dry_run: Check it, and store nothing.
            continue_on_error: Go on past a refused chunk.
            verify: Read every effect back.
            manifest: Record the run in this file, and resume an unfinished one.
            idempotency_key: With the same key, a rerun skips committed chunks.
            ttl: How long the plan stays open: 90s, 30m, 1h, 7d, 2w.
            approved_by: Who approves, which the proposer cannot.
            progress: Called with the number of ops done, and of all ops.
        """
        from workbench.write.bulk import BulkRun, Options
        from workbench.write.bulk_input import BulkInput
        from workbench.write.propose import reading_input

        options = Options(
            chunk_size=arguments.at_least(1, chunk_size, "--chunk-size"),
            start_chunk=arguments.at_least(1, start_chunk, "--start-chunk"),
            dry_run=dry_run,
            continue_on_error=continue_on_error,
            verify=verify,
            manifest=None if manifest is None else Path(manifest),
            idempotency_key=idempotency_key,
            ttl=arguments.duration(ttl, "--ttl"),
            approved_by=approved_by,
            progress=progress,
        )
        file = Path(source) if isinstance(source, str | os.PathLike) else source
        with (
            reading_input(),
            BulkInput.open(file, chunk_size) as chunks,
            self._writing(not dry_run) as session,
        ):
            return session.reply(BulkRun(session, chunks, options).run())

    def record(
        self,
        type: str,
        summary: str,
        *,
        scope: Sequence[str] = (),
        details: Mapping[str, str | Sequence[str]] | None = None,
        evidence: Sequence[str] = (),
        approved_by: str | None = None,
        verify: bool = False,
    ) -> Record:
        """Write one bug, fix, decision, preference or note. A decision waits for review.

        Args:
            type: fix, bug_pattern, decision, preference, policy, verification, or a kind of note.
            summary: What was learned, worded so that a search finds it.
            scope: Such as service:shop or path:src/pay.py. The default is this repository.
            details: Properties of the record, by name.
            evidence: What shows it, such as file:src/pay.py#L10-L20.
            approved_by: Who approves, which the proposer cannot.
            verify: Read every effect back.
        """
        from workbench.write.record import names_code, record

        places, refs = arguments.several(scope), arguments.several(evidence)
        with self._writing() as session:
            # Only an index can tell a symbol, so for one it is built.
            has_symbol = any("#" in place for place in places)
            if names_code(places, details or {}) and (
                has_symbol or session.workspace.index_file.exists()
            ):
                from workbench.builders.report import refresh

                refresh(session)
            return session.reply(
                record(session, type, summary, places, details or {}, refs, approved_by, verify)
            )

    def revert(
        self, mutation_id: str, *, reason: str | None = None, ttl: str | None = None
    ) -> Plan:
        """Propose the inverse of a commit. It is reviewed and committed like any other plan.

        Args:
            mutation_id: The commit to undo.
            reason: Why, for the reviewer.
            ttl: How long the plan stays open: 90s, 30m, 1h, 7d, 2w.
        """
        from workbench.read.plan_view import plan_view
        from workbench.write.commit import raise_if_dead
        from workbench.write.revert import revert

        with self._writing(create=False) as session:
            plan = revert(session, mutation_id, reason, arguments.duration(ttl, "--ttl"))
            return session.reply(plan_view(session, raise_if_dead(session, plan)))

    def redact(self, text: str | bytes, *, reason: str, ttl: str | None = None) -> Plan:
        """Propose to erase a text for good, from history too. The command reads it from standard input.

        Args:
            text: What to erase. The plan names its places, and does not hold it.
            reason: Why, for the reviewer. It must not hold the text.
            ttl: How long the plan stays open: 90s, 30m, 1h, 7d, 2w.
        """
        from workbench.read.plan_view import plan_view
        from workbench.write.redact import redact

        with self._writing(create=False) as session:
            plan = redact(session, text, reason, arguments.duration(ttl, "--ttl"))
            return session.reply(plan_view(session, plan))

    def extract(
        self,
        paths: Sequence[str] = (),
        *,
        deep: bool = False,
        force: bool = False,
        limit: int = 100,
    ) -> Extract:
        """List the documents, papers and images that an agent should read, with a prompt for each chunk.

        Args:
            paths: Only these files and folders.
            deep: Ask for bolder inference. A file that was read without it is handed out again.
            force: Also hand out the files that are done.
            limit: List at most this many chunks.
        """
        from workbench.builders.extract.handout import extract

        with self._reading() as session:
            limit = arguments.capped(limit, session.warnings)
            return session.reply(extract(session, arguments.several(paths), deep, force, limit))

    def ingest(
        self,
        files: PathLike | Sequence[PathLike],
        *,
        dry_run: bool = False,
        verify: bool = False,
        limit: int = 20,
        progress: Callable[[int, int], None] | None = None,
    ) -> IngestResult:
        """Store the outputs of `extract`, graphify's files or the MCP memory server's. Safe to repeat.

        Args:
            files: Fragments, a whole graph.json, or a memory.jsonl. Together they count as one extraction.
            dry_run: Check it, and store nothing.
            verify: Read every effect back.
            limit: List at most this many of what was left out.
            progress: Called with the number of ops done, and of all ops.
        """
        from workbench.builders.ingest_formats import read_files, translate
        from workbench.builders.report import refresh
        from workbench.write.ingest import Options, ingest

        arguments.at_least(1, limit, "--limit")
        listed = [files] if isinstance(files, str | os.PathLike) else files
        if not listed:
            raise arguments.bad("There is no file to ingest.")
        read = read_files(map(Path, listed))
        with self._writing(create=not dry_run) as session:
            options = Options(dry_run, verify, arguments.capped(limit, session.warnings), progress)
            refresh(session)
            with session.memory.db.reading():
                extraction = translate(session, read)
            return session.reply(ingest(session, extraction, options))

"""Parsing files, on all cores when there are many, and never in the process that asks."""

import atexit
import marshal
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from workbench.source.languages.table import ending, language_of, parsed_as
from workbench.source.roles import role_in_text
from workbench.source.text import LOSSY, Unreadable, source_text
from workbench.source.worker import (
    Crashed,
    TimedOut,
    Unavailable,
    Worker,
    answer_requests,
    can_fork,
)

_WORTH_WORKERS = 150_000  # bytes; starting one costs as much as parsing about a third of this
_MINIFIABLE = (".js", ".mjs", ".cjs", ".css")
FORCE_HINT = "list it under [build] force to parse it"
NOT_INSTALLED = "the grammar of its language is not installed; `graph build` says how to get it"
_ERRORS = "it has syntax errors, so parts may be missing"
_OUTLINE_ERRORS = (
    "it has syntax errors, or code that its grammar does not know, so parts may be missing"
)


class Job(NamedTuple):
    path: str
    data: bytes
    forced: bool


class Outline(NamedTuple):
    """What a parse says of a file, apart from its references."""

    skipped: str | None = None
    note: str | None = None  # why it may be incomplete
    doc: str = ""
    lines: int = 0
    role: str | None = None
    symbols: list[tuple[str, str, int, int, str]] = []


PARTS = ("outline", "surface", "body")
Parts = tuple[bytes, ...]  # marshalled; a skipped file has only an outline
_IDLE: list[Worker] = []


def parse(job: Job) -> Parts:
    path = parsed_as(job.path, job.data)
    language = language_of(path)
    assert language is not None
    if not language.is_installed:
        return skipped(NOT_INSTALLED)
    try:
        text, is_lossy = source_text(path, job.data)
        if not job.forced and ending(path) in _MINIFIABLE and is_minified(text):
            raise Unreadable(f"it is minified; {FORCE_HINT}")
        parsed = language.parse(path, text)
        notes = [_OUTLINE_ERRORS if language.is_outlined else _ERRORS] if parsed.has_errors else []
        if parsed.unread:
            notes.append(parsed.unread)
        if is_lossy:
            notes.append(LOSSY)
        outline = Outline(
            None,
            "; ".join(notes) or None,
            parsed.doc,
            text.count("\n") + (text[-1:] not in "\n"),
            role_in_text(language.name, text),
            [tuple(symbol) for symbol in parsed.symbols],  # type: ignore[misc]
        )
        return tuple(marshal.dumps(part) for part in (tuple(outline), parsed.surface, parsed.body))
    except Unreadable as reason:
        return skipped(str(reason))
    except ImportError:
        raise
    except Exception as error:  # one odd file must not stop a build
        return skipped(f"the parser failed on it ({type(error).__name__})")


def outline_of(path: str, data: bytes) -> Outline:
    if language_of(parsed_as(path, data)) is None:
        return Outline("it is in no language that is parsed")
    [(outline, *_)] = parse_all([Job(path, data, forced=False)], None)
    return Outline(*marshal.loads(outline))


def skipped(reason: str) -> Parts:
    return (marshal.dumps(tuple(Outline(reason))),)


def is_minified(text: str) -> bool:
    return len(text) > 2000 and len(text) > 300 * (text.count("\n") + 1)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parse_all(jobs: list[Job], progress: Callable[[int, int], None] | None) -> list[Parts]:
    workers = min(cores(), len(jobs), sum(len(job.data) for job in jobs) // _WORTH_WORKERS)
    results: list[Parts] = [()] * len(jobs)
    done = _in_workers(jobs, workers) if workers > 1 else _in_one_worker(jobs)
    for count, (number, parts) in enumerate(done, 1):
        results[number] = parts
        if progress:
            progress(count, len(jobs))
    return results


def _in_one_worker(jobs: list[Job]) -> Iterator[tuple[int, Parts]]:
    if jobs:
        with _one_worker(jobs) as worker:
            for number, job in enumerate(jobs):
                yield number, _parse_in(worker, job)


@contextmanager
def _one_worker(jobs: list[Job]) -> Iterator[Worker]:
    """Lend a worker. A new interpreter is slow to start, so it is kept for the next caller."""
    if can_fork():
        # Loaded here, each parser is loaded once, however many forks follow.
        for path in {f"empty{ending(parsed_as(job.path, job.data))}" for job in jobs}:
            parse(Job(path, b"", forced=False))
        worker = Worker(_handle, forks=True)
        try:
            yield worker
        finally:
            worker.stop()
        return
    try:
        worker = _IDLE.pop()
    except IndexError:
        worker = Worker(_handle)
        atexit.register(worker.stop)
    try:
        yield worker
    finally:
        _IDLE.append(worker)


def _in_workers(jobs: list[Job], count: int) -> Iterator[tuple[int, Parts]]:
    from concurrent.futures import ThreadPoolExecutor, as_completed
    from queue import SimpleQueue

    workers = [Worker(_handle) for _ in range(count)]
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(number: int) -> tuple[int, Parts]:
        worker = idle.get()
        try:
            return number, _parse_in(worker, jobs[number])
        finally:
            idle.put(worker)

    pool = ThreadPoolExecutor(count)
    try:
        # The largest first, so that no worker is left alone with one at the end.
        order = sorted(range(len(jobs)), key=lambda number: -len(jobs[number].data))
        for future in as_completed([pool.submit(run, number) for number in order]):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)
        for worker in workers:
            worker.stop()


def _parse_in(worker: Worker, job: Job) -> Parts:
    try:
        parts: Parts = worker.call(tuple(job), len(job.data))
    except Crashed:
        return skipped("the parser crashed on it")
    except TimedOut:
        return skipped("the parser hung on it, and was stopped")
    except Unavailable:
        return parse(job)  # if something is amiss, this process shows what
    return parts


def _handle(request: Any) -> Parts:
    return parse(Job(*request))


def serve() -> None:
    """Be a worker, in a new interpreter."""
    answer_requests(_handle, sys.stdin.buffer, sys.stdout.buffer)

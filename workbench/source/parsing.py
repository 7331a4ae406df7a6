"""Parsing files, on all cores when there are many, and never in the process that asks."""

import atexit
import marshal
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

from workbench.source.languages.table import ending, language_of, parsed_as
from workbench.source.roles import role_in_text
from workbench.source.text import LOSSY, Unreadable, source_text
from workbench.source.worker import (
    Crashed,
    TimedOut,
    Unavailable,
    Worker,
    batches,
    can_fork,
    cores,
    in_background,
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
    with parse_all([Job(path, data, forced=False)]) as parses:
        [(outline, *_)] = parses
    return Outline(*marshal.loads(outline))


def skipped(reason: str) -> Parts:
    return (marshal.dumps(tuple(Outline(reason))),)


def is_minified(text: str) -> bool:
    return len(text) > 2000 and len(text) > 300 * (text.count("\n") + 1)


@contextmanager
def parse_all(jobs: list[Job]) -> Iterator[Iterator[Parts]]:
    """Give the parse of each job, in order. With many, workers run ahead of the caller."""
    count = min(cores(), len(jobs), sum(map(_size, jobs)) // _WORTH_WORKERS)
    if count > 1:
        with in_background(_handle, count, _parse_in, batches(jobs, _size)) as parses:
            yield chain.from_iterable(parses)
    elif jobs:
        with _one_worker(jobs) as worker:
            yield (parts for job in jobs for parts in _parse_in(worker, [job]))
    else:
        yield iter(())


def _size(job: Job) -> int:
    return len(job.data)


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


def _parse_in(worker: Worker, jobs: list[Job]) -> list[Parts]:
    try:
        parses: list[Parts] = worker.call(list(map(tuple, jobs)), sum(map(_size, jobs)))
    except (Crashed, TimedOut) as failure:
        if len(jobs) > 1:  # find the file that is to blame
            return [parts for job in jobs for parts in _parse_in(worker, [job])]
        if isinstance(failure, Crashed):
            return [skipped("the parser crashed on it")]
        return [skipped("the parser hung on it, and was stopped")]
    except Unavailable:
        return list(map(parse, jobs))  # if something is amiss, this process shows what
    return parses


def _handle(request: Any) -> list[Parts]:
    return [parse(Job(*job)) for job in request]

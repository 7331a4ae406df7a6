"""Split the text of files into terms for the text index, in a worker when there is much of it."""

import posixpath
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from plans.secrets import mask
from workbench.source.worker import (
    Crashed,
    TimedOut,
    Unavailable,
    Worker,
    batches,
    cores,
    in_background,
)
from workbench.store.code_terms import DEFINED, IN_PATH, NAME, message_pairs, terms_of
from workbench.store.code_text import LAST_LINE, LINE_TYPE, FileTerms, TextFile, write_draft

_WORTH_A_WORKER = 500_000  # characters
_ONLY_NAMES = {code: " " for code in range(128) if chr(code) != "\n" and not NAME.match(chr(code))}


class Job(NamedTuple):
    path: str
    role: str
    content: str | None  # the id of its parse, if it has one
    text: str
    symbols: list[tuple[str, int]]  # each with its line


@contextmanager
def drafting(draft: Path, jobs: list[Job]) -> Iterator[Callable[[], None]]:
    """Start on a draft of the terms of some files, and give a function that finishes it."""
    if cores() == 1 or sum(map(_size, jobs)) < _WORTH_A_WORKER:
        yield lambda: write_draft(draft, _split(jobs))
        return

    def ask(worker: Worker, path: Path) -> None:
        worker.call((str(path), list(map(tuple, jobs))), sum(map(_size, jobs)))

    with in_background(_handle, 1, ask, [draft]) as answers:

        def finish() -> None:
            try:
                next(answers)
            except (Crashed, TimedOut, Unavailable):
                write_draft(draft, _split(jobs))  # if something is amiss, this process shows what

        yield finish


def _size(job: Job) -> int:
    return len(job.text)


def _handle(request: Any) -> bool:
    draft, jobs = request
    write_draft(Path(draft), _split(list(map(Job._make, jobs))))
    return True


def _split(jobs: list[Job]) -> Iterator[FileTerms]:
    """Yield the terms of each file, without credentials. New names are stemmed many at a time."""
    known: dict[str, list[str]] = {}
    for batch in batches((job._replace(text=mask(job.text)) for job in jobs), _size):
        names = [_names_by_line(job.text) for job in batch]
        distinct = set(chain.from_iterable(chain.from_iterable(names)))
        distinct.update(*(_names_in_path(job.path) for job in batch))
        known |= terms_of(distinct.difference(known))
        for job, names_by_line in zip(batch, names, strict=True):
            yield _file_terms(job, names_by_line, known)


def _lines(text: str) -> list[str]:
    return text.split("\n")[:LAST_LINE]


def _names_by_line(text: str) -> list[list[str]]:
    if text.isascii():  # the same result in a third of the time
        return list(map(str.split, _lines(text.translate(_ONLY_NAMES))))
    return list(map(NAME.findall, _lines(text)))


def _names_in_path(path: str) -> list[str]:
    return NAME.findall(posixpath.splitext(path)[0])


def _file_terms(job: Job, names_by_line: list[list[str]], known: dict[str, list[str]]) -> FileTerms:
    lines: dict[str, list[int]] = defaultdict(list)
    for number, names in enumerate(names_by_line, 1):
        for name in names:
            for term in known[name]:
                lines[term].append(number)
    has_messages = job.role not in ("doc", "test")
    for number, line in enumerate(_lines(job.text) if has_messages else (), 1):
        if '"' in line or "'" in line or "`" in line:
            pairs = message_pairs(line)
            for pair in pairs:
                # With the count, a search can tell how much of the message it has matched.
                lines[pair].extend((number, min(len(pairs), LAST_LINE)))
    for name, number in job.symbols:
        lines[DEFINED + name.rpartition(".")[2]].append(min(number, LAST_LINE))
    for name in _names_in_path(job.path):
        for term in known[name]:
            lines[term].append(0)
            lines[IN_PATH + term].append(0)
    file = TextFile(job.path, job.role, sum(map(len, names_by_line)), job.content)
    return FileTerms(file, {term: bytearray(array(LINE_TYPE, at)) for term, at in lines.items()})

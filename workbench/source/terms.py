"""Split the text of files into terms for the text index, in workers when there is much of it."""

import marshal
import posixpath
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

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
from workbench.store.code_text import LAST_LINE, LINE_TYPE

_WORTH_A_WORKER = 500_000  # characters
_MOST_KNOWN = 100_000
_KNOWN: dict[str, list[str]] = {}  # the terms of the names that a worker has met


class Job(NamedTuple):
    path: str
    text: str
    symbols: list[tuple[str, int]]  # each with its line
    has_messages: bool  # whether its string literals are searched as messages


# A file's size in words, and a marshalled dict from each term to its lines.
Terms = tuple[int, bytes]


@contextmanager
def split_all(jobs: list[Job]) -> Iterator[Iterator[Terms]]:
    """Give the terms of each job, in order. With much text, workers run ahead of the caller."""
    count = min(cores() - 1, sum(map(_size, jobs)) // _WORTH_A_WORKER)
    if count:
        with in_background(_handle, count, _split_in, batches(jobs, _size)) as terms:
            yield chain.from_iterable(terms)
    else:
        known: dict[str, list[str]] = {}
        yield chain.from_iterable(_split(batch, known) for batch in batches(jobs, _size))


def _size(job: Job) -> int:
    return len(job.text)


def _split_in(worker: Worker, jobs: list[Job]) -> list[Terms]:
    try:
        terms: list[Terms] = worker.call(list(map(tuple, jobs)), sum(map(_size, jobs)))
    except (Crashed, TimedOut, Unavailable):
        return _split(jobs, {})  # if something is amiss, this process shows what
    return terms


def _handle(request: Any) -> list[Terms]:
    return _split(list(map(Job._make, request)), _KNOWN)


def _split(jobs: list[Job], known: dict[str, list[str]]) -> list[Terms]:
    """Return the terms of some files. The names that `known` lacks are stemmed in one call."""
    if len(known) > _MOST_KNOWN:
        known.clear()
    names = [list(map(NAME.findall, _lines(job))) for job in jobs]
    distinct = set(chain.from_iterable(chain.from_iterable(names)))
    distinct.update(*(_names_in_path(job.path) for job in jobs))
    known |= terms_of(distinct.difference(known))
    return [_file_terms(job, found, known) for job, found in zip(jobs, names, strict=True)]


def _lines(job: Job) -> list[str]:
    return job.text.split("\n")[:LAST_LINE]


def _names_in_path(path: str) -> list[str]:
    return NAME.findall(posixpath.splitext(path)[0])


def _file_terms(job: Job, names_by_line: list[list[str]], known: dict[str, list[str]]) -> Terms:
    lines: dict[str, list[int]] = defaultdict(list)
    for number, names in enumerate(names_by_line, 1):
        for name in names:
            for term in known[name]:
                lines[term].append(number)
    for number, line in enumerate(_lines(job) if job.has_messages else (), 1):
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
    packed = {term: array(LINE_TYPE, lines[term]).tobytes() for term in sorted(lines)}
    return sum(map(len, names_by_line)), marshal.dumps(packed)

"""Parsing files, on all cores when there are many.

Workers are new interpreters and not forks: callers may have threads, and need no `__main__` guard.
"""

import marshal
import os
import sys
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

from workbench.source.languages.table import ending, language_of, parsed_as
from workbench.source.roles import role_in_text
from workbench.source.text import LOSSY, Unreadable, source_text

_WORTH_WORKERS = 150_000  # bytes; starting one costs as much as parsing about a third of this
_MINIFIABLE = (".js", ".mjs", ".cjs", ".css")
_START = "import sys; sys.path += sys.argv[1:]; from workbench.source.parsing import serve; serve()"
FORCE_HINT = "list it under [build] force to parse it"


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


def parse(job: Job) -> Parts:
    path = parsed_as(job.path, job.data)
    language = language_of(path)
    assert language is not None
    try:
        text, is_lossy = source_text(path, job.data)
        if not job.forced and ending(path) in _MINIFIABLE and is_minified(text):
            raise Unreadable(f"it is minified; {FORCE_HINT}")
        parsed = language.parse(path, text)
        notes = ["it has syntax errors, so parts may be missing"] if parsed.has_errors else []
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
    return Outline(*marshal.loads(parse(Job(path, data, forced=False))[0]))


def skipped(reason: str) -> Parts:
    return (marshal.dumps(tuple(Outline(reason))),)


def is_minified(text: str) -> bool:
    return len(text) > 2000 and len(text) > 300 * (text.count("\n") + 1)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parse_all(jobs: list[Job], progress: Callable[[int, int], None] | None) -> list[Parts]:
    workers = min(cores(), len(jobs), sum(len(job.data) for job in jobs) // _WORTH_WORKERS)
    results: list[Parts] = [()] * len(jobs)
    done = _in_workers(jobs, workers) if workers > 1 else enumerate(map(parse, jobs))
    for count, (number, parts) in enumerate(done, 1):
        results[number] = parts
        if progress:
            progress(count, len(jobs))
    return results


def _in_workers(jobs: list[Job], count: int) -> Iterator[tuple[int, Parts]]:
    from concurrent.futures import ThreadPoolExecutor, as_completed
    from queue import SimpleQueue

    workers = [_Worker() for _ in range(count)]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(number: int) -> tuple[int, Parts]:
        worker = idle.get()
        try:
            return number, worker.parse(jobs[number])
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


class _Worker:
    def __init__(self) -> None:
        self._process: Any = None

    def parse(self, job: Job) -> Parts:
        # A worker may be killed from outside, so only a second death is laid on the file.
        for _ in range(2):
            try:
                self._process = self._process or self._start()
                _send(self._process.stdin, tuple(job))
                parts: Parts = _receive(self._process.stdout)
                return parts
            except (EOFError, BrokenPipeError):
                status = self.stop()
        # Ending by itself means that it cannot work here at all. Then this process shows why.
        return skipped("the parser crashed on it") if status < 0 else parse(job)

    @staticmethod
    def _start() -> Any:
        from subprocess import DEVNULL, PIPE, Popen

        home = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        # -I keeps the project's own modules from standing in for ours.
        command = [sys.executable, "-I", "-c", _START, home, *filter(None, sys.path)]
        return Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, start_new_session=True)

    def stop(self) -> int:
        process, self._process = self._process, None
        if process is None:
            return 0
        process.communicate()
        return int(process.returncode)


def _send(pipe: IO[bytes], value: Any) -> None:
    blob = marshal.dumps(value)
    pipe.write(len(blob).to_bytes(8) + blob)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> Any:
    return marshal.loads(pipe.read(int.from_bytes(pipe.read(8))))


def serve() -> None:
    """A worker's loop. It ends when the pipe closes, however the build ended."""
    import gc

    gc.set_threshold(200_000, 20, 20)
    try:
        while True:
            _send(sys.stdout.buffer, parse(Job(*_receive(sys.stdin.buffer))))
    except (EOFError, BrokenPipeError):
        os._exit(0)

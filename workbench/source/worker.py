"""Processes that work for this one: to use more cores, and since a grammar can crash or hang.

It is a fork where that is safe, which costs next to nothing. Where there are threads or no `fork`,
it is a new interpreter, so that callers need no `__main__` guard.
"""

import marshal
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, NoReturn, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# The CPU time that a file may take. Real code takes a tenth of this or less.
SECONDS, SECONDS_A_MEGABYTE = 10.0, 30.0
_START = "import sys; sys.path += sys.argv[3:]; from workbench.source.worker import serve; serve()"
_BATCH_BYTES = 100_000


class Crashed(Exception):
    """The worker died of a request."""


class TimedOut(Exception):
    """The worker used up its CPU time on a request."""


class Unavailable(Exception):
    """No worker runs here, or it cannot do this work. The caller must do it itself."""


class Cancelled(Exception):
    """Nobody waits for the answer any more."""


def can_fork() -> bool:
    return hasattr(os, "fork") and threading.active_count() == 1


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def batches(items: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    """Group items into lists of about 100 kB, for work that has a cost for each call."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= _BATCH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


@contextmanager
def in_background(
    handle: Callable[[Any], Any], count: int, ask: Callable[["Worker", T], R], tasks: Iterable[T]
) -> Iterator[Iterator[R]]:
    """Run `ask(worker, task)` for each task on `count` workers, and give the results in order.

    The work starts at once, and goes on while the caller does other things.
    """
    from concurrent.futures import ThreadPoolExecutor
    from queue import SimpleQueue

    workers = [Worker(handle) for _ in range(count)]
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(task: T) -> R:
        worker = idle.get()
        try:
            return ask(worker, task)
        finally:
            idle.put(worker)

    pool = ThreadPoolExecutor(count)
    try:
        yield pool.map(run, tasks)
    finally:
        for worker in workers:
            worker.cancel()
        pool.shutdown(cancel_futures=True)
        for worker in workers:
            worker.stop()


class Worker:
    """Calls `handle` in another process, which starts when first asked and again after it dies.

    `handle` is a function at the top of a module, so that a new interpreter can import it.
    """

    def __init__(self, handle: Callable[[Any], Any], forks: bool = False) -> None:
        self._handle, self._forks = handle, forks
        self._process: Any = None
        self._is_cancelled = False

    def call(self, request: Any, size: int) -> Any:
        """Return the answer to a request about `size` bytes. Both are what `marshal` stores."""
        seconds = SECONDS + SECONDS_A_MEGABYTE * size / 1e6
        # A worker may be killed from outside, so only a second death is laid on the request.
        for _ in range(2):
            process = self._process or self._start()
            if self._is_cancelled:
                raise Cancelled
            try:
                _send(process.stdin, (request, seconds))
                answer = _receive(process.stdout)
            except (EOFError, OSError):
                if -self.stop() == getattr(signal, "SIGPROF", None):
                    raise TimedOut from None
            except BaseException:  # such as Ctrl-C; the next caller must not get this answer
                self.stop()
                raise
            else:
                if answer is None:
                    raise Unavailable
                return answer
        raise Crashed

    def _start(self) -> Any:
        try:
            self._process = _Fork(self._handle) if self._forks else _spawn(self._handle)
            _receive(self._process.stdout)  # its greeting
        except (EOFError, OSError):
            self.stop()
            # A caller that is told Unavailable does the work itself, where nothing can stop it.
            raise (Cancelled if self._is_cancelled else Unavailable) from None
        return self._process

    def cancel(self) -> None:
        """Make a `call` in another thread end at once."""
        self._is_cancelled = True
        if process := self._process:
            process.kill()

    def stop(self) -> int:
        """End the process, and return its exit status, or minus the signal that ended it."""
        process, self._process = self._process, None
        if process is None:
            return 0
        process.kill()
        for pipe in (process.stdin, process.stdout):
            with suppress(OSError):
                pipe.close()
        return int(process.wait())


class _Fork:
    """A forked worker, with as much of `Popen`'s interface as is used here."""

    def __init__(self, handle: Callable[[Any], Any]) -> None:
        import warnings

        (requests, to_worker), (from_worker, answers) = os.pipe(), os.pipe()
        self.stdin, self.stdout = os.fdopen(to_worker, "wb"), os.fdopen(from_worker, "rb")
        with open(requests, "rb") as reader, open(answers, "wb") as writer:
            with warnings.catch_warnings():
                # It is about the threads of C libraries, whose locks a parse never takes.
                warnings.simplefilter("ignore", DeprecationWarning)
                self._pid = os.fork()
            if not self._pid:
                _answer_requests(handle, reader, writer, unused=(to_worker, from_worker))

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGKILL)

    def wait(self) -> int:
        with suppress(ChildProcessError):  # the program that we are part of may have reaped it
            return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return 0


def _spawn(handle: Callable[[Any], Any]) -> Any:
    from subprocess import DEVNULL, PIPE, Popen

    home = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    # -I keeps the project's own modules from standing in for ours, and -S another installed copy.
    command = [sys.executable, "-I", "-S", "-c", _START, handle.__module__, handle.__name__]
    command += [home, *filter(None, sys.path)]
    return Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, start_new_session=True)


def serve() -> None:
    """Be a worker, in a new interpreter."""
    from importlib import import_module

    module, function = sys.argv[1:3]
    _answer_requests(getattr(import_module(module), function), sys.stdin.buffer, sys.stdout.buffer)


def _answer_requests(
    handle: Callable[[Any], Any], reader: IO[bytes], writer: IO[bytes], unused: tuple[int, ...] = ()
) -> NoReturn:
    """A worker's loop. It ends when the pipe closes, however the caller ended."""
    try:
        import faulthandler
        import gc

        gc.freeze()  # a fork must never finalize what it inherited, such as a database connection
        gc.set_threshold(200_000, 20, 20)
        gc.enable()
        faulthandler.disable()
        for descriptor in unused:
            os.close(descriptor)
        _send(writer, "ready")
        while True:
            request, seconds = _receive(reader)
            _die_after(seconds)
            try:
                answer = handle(request)
            except ImportError:
                answer = None
            _die_after(0)
            _send(writer, answer)
    finally:
        os._exit(0)


def _die_after(seconds: float) -> None:
    """Have the system end this process, even within C code. 0 takes that back."""
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, seconds)  # CPU time, so a busy machine skips nothing
    else:
        import faulthandler

        faulthandler.cancel_dump_traceback_later()
        if seconds:
            faulthandler.dump_traceback_later(seconds, exit=True)


def _send(pipe: IO[bytes], value: Any) -> None:
    blob = marshal.dumps(value)
    pipe.writelines((len(blob).to_bytes(8), blob))
    pipe.flush()


def _receive(pipe: IO[bytes]) -> Any:
    return marshal.loads(pipe.read(int.from_bytes(pipe.read(8))))

"""Run the hook. Whatever goes wrong, it exits with 0 and prints nothing but an answer.

Clients take another exit code as a refusal of the agent's step, and Gemini CLI takes standard
error for the answer.
"""

import _thread
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

from workbench.hook.events import Event, parse_event

_DEADLINE_SECONDS = 8  # a little less than the clients are told to wait
_BY_HAND = "`graph hook` answers an agent's event on standard input. See `graph hook --help`."


def run(args: list[str]) -> int:
    """Read the command line and serve one event. Flags of a later release are passed over."""
    words = (word for arg in args for word in (arg.split("=", 1) if arg[:2] == "--" else [arg]))
    following = dict(pairwise(words))
    serve(following.get("--agent", ""), following.get("--pot"), following.get("--actor"))
    return 0


def serve(agent: str, pot: str | None, actor: str | None) -> None:
    """Answer the event on standard input, if there is anything to say."""
    with _quietly(), _deadline():
        if sys.stdin.isatty():
            print(_BY_HAND)
        elif event := parse_event(agent, json.loads(sys.stdin.buffer.read())):
            from workbench.hook.responding import respond

            os.environ.setdefault("PGCONNECT_TIMEOUT", "2")
            if text := respond(event, pot, actor):
                # Unbuffered, or a client that has stopped reading would fail the exit.
                with open(sys.stdout.fileno(), "wb", closefd=False) as output:
                    output.write(json.dumps(_answer(event, text)).encode() + b"\n")


def _answer(event: Event, text: str) -> dict[str, object]:
    if event.client.nested:
        return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
    return {"additional_context": text}


@contextmanager
def _quietly() -> Iterator[None]:
    try:
        yield
    except (Exception, KeyboardInterrupt):
        if os.environ.get("GRAPH_DEBUG"):
            import traceback

            traceback.print_exc()


@contextmanager
def _deadline() -> Iterator[None]:
    """End the process if the block hangs, as on a server that has stopped answering."""
    running = _thread.allocate_lock()

    def watch() -> None:
        if not running.acquire(timeout=_DEADLINE_SECONDS):
            os._exit(0)

    running.acquire()
    # It only waits, so forking beside it is safe. A `threading.Timer` would count as a thread at
    # work, and the parser would then run in a new interpreter, which is slow to start.
    _thread.start_new_thread(watch, ())
    try:
        yield
    finally:
        running.release()

"""Which SQLite files the threads of this process have open. File locks tell only processes apart."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_changed = threading.Condition()
_users = Counter[Path]()


@contextmanager
def using(path: Path) -> Iterator[None]:
    with _changed:
        _users[path] += 1
    try:
        yield
    finally:
        with _changed:
            _users[path] -= 1
            _changed.notify_all()


@contextmanager
def alone(path: Path, wait: float) -> Iterator[None]:
    """Wait until no thread uses a file. Other threads then wait before they open any."""
    with _changed:
        if not _changed.wait_for(lambda: not _users[path], wait):
            raise TimeoutError
        yield

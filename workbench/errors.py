"""The errors that callers see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from plans.issues import Invalid, pick


class GraphError(Exception):
    """A request that was refused.

    Args:
        code: A stable name for the cause, such as `not_found`.
        message: The cause, in words for a person.
        retryable: Whether the same request may work later.
        detail: The would-be result, where there is one.
        next_action: What to do about it, most often a command.
    """

    exit_code = 1

    def __init__(
        self,
        code: str,
        message: str,
        *,
        retryable: bool = False,
        detail: Any = None,
        next_action: str | None = None,
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.retryable = retryable
        self.detail = detail
        self.next_action = next_action

    def __str__(self) -> str:
        return self.message


def bad(message: str) -> GraphError:
    return GraphError("validation_error", message)


def choice(word: str, choices: Iterable[str], what: str, code: str = "validation_error") -> str:
    """Return the choice that a word names, or refuse the word with the nearest ones."""
    try:
        return pick(word, choices, code, what)
    except Invalid as fault:
        raise GraphError(code, f"{fault} {fault.suggestion}") from None


@contextmanager
def file_errors(path: object, action: str = "read") -> Iterator[None]:
    """Turn an OSError into a GraphError that names the file."""
    try:
        yield
    except OSError as error:
        raise bad(f"{path} cannot be {action}: {error.strerror}.") from None


class StoreUnavailable(GraphError):
    """The store is locked, full, read-only, damaged, or of a newer format."""

    exit_code = 2


class IndexUnusable(StoreUnavailable):
    """The index is damaged or of a newer format. A build replaces it."""

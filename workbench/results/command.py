"""The next step that a result or an error recommends."""

import shlex
from collections.abc import Sequence


class Command(str):
    """A command line that also holds its parts, for front ends that have no shell."""

    words: tuple[str, ...]  # the command and its arguments, without `graph` and the pot
    pot: str | None  # None if the line needs no --pot

    @classmethod
    def of(cls, *words: str, pot: str | None = None) -> "Command":
        line = cls(shlex.join(("graph", *words, *(("--pot", pot) if pot else ()))))
        line.words, line.pot = words, pot
        return line


class Message(str):
    """A warning or an error that also holds its parts, for front ends that have no command line."""

    cause: str  # what is the matter, with no command or flag in it
    words: tuple[str, ...]  # of the command that the whole text recommends, if it does
    code: str | None  # the kind of a warning

    def __new__(
        cls, text: str, cause: str = "", words: Sequence[str] = (), code: str | None = None
    ) -> "Message":
        message = super().__new__(cls, text)
        message.cause, message.words, message.code = cause or text, tuple(words), code
        return message

    @classmethod
    def of(
        cls, cause: str, advice: str = "", words: Sequence[str] = (), code: str | None = None
    ) -> "Message":
        """Join a cause and the advice for a terminal."""
        return cls(f"{cause} {advice}".strip(), cause, words, code)

    @classmethod
    def after(cls, start: str, rest: str) -> "Message":
        """Put a sentence in front of a text, which may be a `Message`."""
        parts = rest if isinstance(rest, Message) else cls(rest)
        return cls(f"{start} {rest}", f"{start} {parts.cause}", parts.words)

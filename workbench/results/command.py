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
    code: str | None  # set if the result says the same in a field of its own

    @classmethod
    def of(
        cls, cause: str, advice: str = "", words: Sequence[str] = (), code: str | None = None
    ) -> "Message":
        message = cls(f"{cause} {advice}".strip())
        message.cause, message.words, message.code = cause, tuple(words), code
        return message

    @classmethod
    def after(cls, start: str, rest: str) -> "Message":
        """Put a sentence in front of a text, which may be a `Message`."""
        if not isinstance(rest, Message):
            return cls.of(f"{start} {rest}")
        return cls.of(f"{start} {rest.cause}", rest[len(rest.cause) :].strip(), rest.words)

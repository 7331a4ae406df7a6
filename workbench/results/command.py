"""The next step that a result or an error recommends."""

import shlex


class Command(str):
    """A command line that also holds its parts, for front ends that have no shell."""

    words: tuple[str, ...]  # the command and its arguments, without `graph` and the pot
    pot: str | None  # None if the line needs no --pot

    @classmethod
    def of(cls, *words: str, pot: str | None = None) -> "Command":
        line = cls(shlex.join(("graph", *words, *(("--pot", pot) if pot else ()))))
        line.words, line.pot = words, pot
        return line

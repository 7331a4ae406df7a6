"""Problems found in a payload, and suggestions for fixing them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Issue(NamedTuple):
    code: str
    message: str
    severity: str = "error"  # error, conflict or warning
    op_index: int | None = None
    field: str | None = None
    suggestion: str | None = None
    command: Sequence[str] | None = None  # the words of the command that the suggestion names

    def __str__(self) -> str:
        op = None if self.op_index is None else f"op {self.op_index}"
        place = ", ".join(filter(None, (op, self.field)))
        return f"{place + ': ' if place else ''}{self.message} {self.suggestion or ''}".rstrip()


class Invalid(ValueError):
    """A problem in a payload. The caller that knows the op's index turns it into an Issue."""

    severity = "error"

    def __init__(
        self,
        code: str,
        field: str | None,
        message: str,
        suggestion: str,
        command: Sequence[str] | None = None,
    ) -> None:
        super().__init__(message)
        self.code, self.field, self.suggestion, self.command = code, field, suggestion, command

    def issue(self, op_index: int | None) -> Issue:
        advice = self.suggestion, self.command
        return Issue(self.code, str(self), self.severity, op_index, self.field, *advice)


class Conflict(Invalid):
    severity = "conflict"


class Notice(Invalid):
    severity = "warning"


def near(word: str, choices: Iterable[str], limit: int = 3, cutoff: int = 65) -> list[str]:
    from rapidfuzz import fuzz, process  # only a mistake pays for this import

    found = process.extract(
        word, list(choices), scorer=fuzz.ratio, processor=str.lower, limit=limit,
        score_cutoff=cutoff,
    )  # fmt: skip
    return [choice for choice, _, _ in found]


def did_you_mean(matches: Iterable[str], otherwise: str) -> str:
    names = " or ".join(matches)
    return f"Did you mean {names}?" if names else otherwise


def suggest(word: str, choices: Iterable[str]) -> str:
    names = list(choices)
    return did_you_mean(near(word, names), f"Use one of: {', '.join(names)}.")


def squash(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "").replace(" ", "")


def pick(word: str, choices: Iterable[str], code: str, what: str, field: str | None = None) -> str:
    """The choice that `word` names, whatever its letter case."""
    if word in choices:
        return word
    wanted = squash(word.strip())
    for choice in choices:
        if squash(choice) == wanted:
            return choice
    raise Invalid(code, field, f"There is no {what} {word[:80]!r}.", suggest(word, choices))

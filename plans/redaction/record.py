"""What a redaction holds. It is part of the storage format."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from plans.model import Json

MARK = "[redacted]"
WHOLE = ""  # in place of a hash: nothing of the text is kept
PAYLOAD_HASH = "content"  # this place has no salt, so a short text could be guessed from it
Span = Sequence[int]  # the first character, and the one after the last


class Erasure(NamedTuple):
    commit: str
    place: str
    row: Json  # the key of the entity or the identity of the claim; empty in the header
    length: int  # of the text, in characters
    spans: Sequence[Span]
    was: str  # the salted hash of the text
    becomes: str  # likewise of what is left, or WHOLE


class Copy(NamedTuple):
    """Where a plan, an inbox item or a rejection has the text. It is kept in the plan alone."""

    holder: str  # its id
    span: Span
    checksum: str  # of the rest of that string, which tells it from the holder's others


def erasures_of(redaction: Json) -> Iterator[Erasure]:
    return (Erasure(**item) for item in redaction["erasures"])


def commits_named(redaction: Json) -> set[str]:
    return {item["commit"] for item in redaction["erasures"]}


def with_marks(text: str, spans: Iterable[Span]) -> str:
    """Return a text with the mark in place of each span. The spans are in order."""
    parts, position = [], 0
    for start, end in spans:
        parts += [text[position:start], MARK]
        position = end
    return "".join((*parts, text[position:]))

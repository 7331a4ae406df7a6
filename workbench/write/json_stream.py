"""Read JSON text of any size one value at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from plans.decode import DECODER, MAX_PAYLOAD_BYTES, broken, unreadable
from plans.issues import Invalid
from plans.model import Json

_BLOCK = 1 << 20
_SPACE = re.compile(r"[\s\ufeff\x1a]*")
_OBJECT_START = re.compile(r"\s*(?=\{)")


class TooBig(Exception):
    """The value does not end within the text at hand."""


class JsonStream:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._text, self._at = "", 0
        self._line, self._column = 1, 0  # where `_text` starts in the file
        self._ended = False
        self._peeked = -1  # where `peek` last stopped; it is asked several times for each value

    def _fill(self) -> None:
        read = self._text[: self._at]
        self._line += read.count("\n")
        self._column = len(read) - read.rfind("\n") - 1 + (0 if "\n" in read else self._column)
        more = self._file.read(max(_BLOCK, len(self._text) - self._at))
        self._text, self._at, self._ended = self._text[self._at :] + more, 0, not more
        self._peeked = -1

    def peek(self) -> str:
        """The next character that is not white space; "" at the end."""
        if self._at == self._peeked:
            return self._text[self._at : self._at + 1]
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._ended or len(self._text) - self._at > _BLOCK // 4:
                self._peeked = self._at
                return self._text[self._at : self._at + 1]
            self._fill()

    def value(self, if_small: bool = False) -> Any:
        self.peek()
        while True:
            try:
                value, self._at = DECODER.raw_decode(self._text, self._at)
                return value
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if self._ended or not is_cut:
                    raise broken(error, self._line, self._column) from None
            except (ValueError, RecursionError) as error:
                raise broken(error, self._line_here()) from None
            if if_small:
                raise TooBig
            if len(self._text) - self._at > MAX_PAYLOAD_BYTES:
                raise unreadable(
                    f"The value on line {self._line_here()} is over 25 MiB.", "Split it."
                )
            self._fill()

    def objects_at_hand(self) -> Iterator[Json]:
        """Yield the objects that come next, quickly. It stops at anything that needs `value`."""
        while found := _OBJECT_START.match(self._text, self._at):
            try:
                value, self._at = DECODER.raw_decode(self._text, found.end())
            except (ValueError, RecursionError):
                return
            yield value

    def _line_here(self) -> int:
        return self._line + self._text.count("\n", 0, self._at)

    def fault(self, message: str) -> Invalid:
        return broken(json.JSONDecodeError(message, self._text, self._at), self._line, self._column)

    def take(self, chars: str) -> str:
        char = self.peek()
        if not char or char not in chars:
            raise self.fault(f"Expecting {' or '.join(map(repr, chars))}")
        self._at += 1
        return char

    def members(self, brackets: str) -> Iterator[None]:
        """Yield before each member of a list or object; the caller reads the member."""
        opening, closing = tuple(brackets)
        self.take(opening)
        if self.peek() == closing:
            self.take(closing)
            return
        yield None
        while self.take("," + closing) == ",":
            yield None

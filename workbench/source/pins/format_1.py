"""Pins of format 1, which hash lines of text. Any change here makes stored pins stale."""

import codecs
from bisect import bisect_left

from plans.model import Json, digest
from workbench.source.pins.base import Match, Span, mark
from workbench.source.text import split_lines


class Format1Text:
    """The lines of a file, indexed as pins ask for them, so that no pin scans them again."""

    def __init__(self, data: bytes) -> None:
        self.lines = _decode(data)
        self._starts: dict[int, list[int]] = {}
        for at, line in enumerate(self.lines):
            self._starts.setdefault(mark(line), []).append(at)
        self._places: dict[tuple[int, int], dict[str, list[int]]] = {}
        self._hashes: dict[tuple[Span, ...], str] = {}

    def compare(self, pin: Json, spans: tuple[Span, ...]) -> Match:
        """Compare a pin with the lines of a symbol, of a fixed range or of the whole file."""
        if spans not in self._hashes:
            lines = [line for first, last in spans for line in self.lines[first - 1 : last]]
            self._hashes[spans] = _hash(lines)
        is_same = self._hashes[spans] == pin["hash"]
        return Match("same" if is_same else "changed", spans[0].first, spans[-1].last)

    def search(self, pin: Json, cited: Span) -> Match:
        """Find pinned lines that may have moved. Such a pin cannot say where edited ones are."""
        places = self._places_of(pin)
        after = bisect_left(places, cited.first)
        nearest = places[max(after - 1, 0) : after + 1]
        # Where the file had the same text twice, the other copy must not vouch for the cited one.
        if cited.first not in nearest and len(places) < max(pin.get("copies", 1), 1):
            return Match("missing")
        first = min(nearest, key=lambda place: abs(place - cited.first))
        return Match("same", first, first + pin["lines"] - 1)

    def _places_of(self, pin: Json) -> list[int]:
        """Return the numbers of the lines at which the pinned text starts, in order."""
        start, size = pin["first"], pin["lines"]
        if (start, size) not in self._places:
            by_hash = self._places[start, size] = {}
            for at in self._starts.get(start, ()):
                by_hash.setdefault(_hash(self.lines[at : at + size]), []).append(at + 1)
        return self._places[start, size].get(pin["hash"], [])


def _decode(data: bytes) -> list[str]:
    encoding = "utf-8-sig"
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif len(data) >= 2 and data[:2].count(0) == 1:
        encoding = "utf-16-be" if data.startswith(b"\0") else "utf-16-le"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    return split_lines(text.replace("\r\n", "\n").replace("\r", "\n"))


def _hash(lines: list[str]) -> str:
    return digest("\n".join(lines), 16)

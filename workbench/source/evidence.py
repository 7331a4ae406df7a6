"""Evidence that is watched: pinning the text that a `file:` ref cites, and finding it again."""

import re
from bisect import bisect_left
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from plans.decode import encoding_of
from plans.issues import near
from plans.model import Cited, Json, digest
from workbench.source import paths

MAX_FILE_BYTES = 20 * 1024 * 1024
_BYTES_KEPT = 32 * 1024 * 1024  # of files that were read; past that, all are dropped


class Missing(Exception):
    pass


class Ref(NamedTuple):
    path: str
    fragment: str  # "", L10, L10-L20 or a symbol

    def __str__(self) -> str:
        return f"file:{self.path.replace('#', '%23')}" + (
            f"#{self.fragment}" if self.fragment else ""
        )

    @property
    def span(self) -> tuple[int, int] | None:
        found = re.fullmatch(r"L([0-9]{1,9})(?:-L?([0-9]{1,9}))?", self.fragment)
        return (int(found[1]), int(found[2] or found[1])) if found else None


class _Text:
    """The lines of a file, indexed as pins ask for them, so that no pin scans them again."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self._places: dict[tuple[int, int], dict[str, list[int]]] = {}

    @cached_property
    def _starts(self) -> dict[int, list[int]]:
        starts: dict[int, list[int]] = {}
        for at, line in enumerate(self.lines):
            starts.setdefault(_mark(line), []).append(at)
        return starts

    def places(self, pin: Json) -> list[int]:
        """The numbers of the lines at which the pinned text starts, in order."""
        mark, size = pin["first"], pin["lines"]
        if (mark, size) not in self._places:
            by_hash = self._places[mark, size] = {}
            for at in self._starts.get(mark, ()):
                by_hash.setdefault(_hash(self.lines[at : at + size]), []).append(at + 1)
        return self._places[mark, size].get(pin["hash"], [])


class Sources:
    """The workspace's files as they are during one command."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._files: dict[str, _Text] = {}
        self._bytes = 0
        self._hashes: dict[Ref, str] = {}
        self._symbols: dict[str, list[tuple[str, str, int, int, str]]] = {}

    def ref(self, source_ref: str) -> Ref:
        path, _, fragment = source_ref[len("file:") :].strip().partition("#")
        inside = paths.relative(self._root, re.sub("^//(?=/)", "", path).replace("%23", "#"))
        if inside is None:
            raise Missing("it is outside the workspace")
        return Ref(inside, fragment)

    def lines(self, path: str) -> list[str]:
        return self._text(path).lines

    def _text(self, path: str) -> _Text:
        if path not in self._files:
            data = self._read(path)
            if self._bytes > _BYTES_KEPT:
                self._files, self._hashes, self._bytes = {}, {}, 0
            self._files[path] = _Text(_lines(data))
            self._bytes += len(data)
        return self._files[path]

    def _hash_of(self, ref: Ref, lines: list[str]) -> str:
        """The hash of the lines that a ref cites. Many claims may cite one whole file."""
        if ref not in self._hashes:
            self._hashes[ref] = _hash(lines)
        return self._hashes[ref]

    def _read(self, path: str) -> bytes:
        file = paths.on_disk(self._root, path)
        if file is None:
            raise Missing("there is no such file in the workspace")
        try:
            if file.stat().st_size > MAX_FILE_BYTES:
                raise Missing("the file is over 20 MiB")
            return file.read_bytes()
        except OSError as error:
            raise Missing(f"the file cannot be read ({error.strerror})") from None

    def cited(self, ref: Ref) -> tuple[int, list[str]]:
        """The number of the first line that a ref cites, and those lines."""
        lines = self.lines(ref.path)
        if not ref.fragment:
            return 1, lines
        if ref.span is None:
            spans = self._spans(ref)
            return spans[0][0], [line for first, last in spans for line in lines[first - 1 : last]]
        first, last = ref.span
        if not 1 <= first <= last <= len(lines):
            raise Missing(f"the file has lines 1 to {len(lines)}")
        return first, lines[first - 1 : last]

    def _spans(self, ref: Ref) -> list[tuple[int, int]]:
        """Where a symbol stands, with its overloads. The file is parsed now, so no index is needed."""
        if ref.path not in self._symbols:
            from workbench.source.parsing import outline_of

            outline = outline_of(ref.path, self._read(ref.path))
            if outline.skipped:
                raise Missing(f"its symbols are unknown, as {outline.skipped}")
            self._symbols[ref.path] = outline.symbols
        symbols, wanted = self._symbols[ref.path], ref.fragment
        names = {name for name, *_ in symbols}
        fitting = {wanted} & names or {name for name in names if name.endswith(f".{wanted}")}
        if len(fitting) != 1:
            others = sorted(fitting)[:5] or near(wanted, names)
            hint = f" (it has {', '.join(others)})" if others else ""
            raise Missing(f"the file has no symbol {wanted}{hint}")
        return sorted((first, last) for name, _, first, last, _ in symbols if name in fitting)

    def cite(self, source_ref: str) -> Cited:
        if not is_watched(source_ref):
            return Cited(source_ref)
        try:
            ref = self.ref(source_ref)
            source_ref = str(ref)
            _, lines = self.cited(ref)
        except Missing as missing:
            return Cited(source_ref, None, str(missing))
        pin: Json = {"hash": self._hash_of(ref, lines)}
        if ref.span:
            pin |= {"lines": len(lines), "first": _mark(lines[0])}
            pin["copies"] = len(self._text(ref.path).places(pin))
        return Cited(source_ref, pin)

    def find(self, source_ref: str, pin: Json) -> tuple[int, list[str]]:
        """Like `cited`, for pinned text that may have moved. Raises Missing if it has changed."""
        ref = self.ref(source_ref)
        if ref.span is None or "lines" not in pin:
            first, lines = self.cited(ref)
            if self._hash_of(ref, lines) == pin["hash"]:
                return first, lines
            raise Missing("the cited text has changed")
        wanted, places = ref.span[0], self._text(ref.path).places(pin)
        after = bisect_left(places, wanted)
        nearest = places[max(after - 1, 0) : after + 1]
        # Where the file had the same text twice, the other copy must not vouch for the cited one.
        if wanted not in nearest and len(places) < max(pin.get("copies", 1), 1):
            raise Missing("the cited text was edited or removed")
        first = min(nearest, key=lambda place: abs(place - wanted))
        return first, self.lines(ref.path)[first - 1 : first - 1 + pin["lines"]]

    def change(self, evidence: Json) -> str | None:
        """Why a pinned item of evidence no longer holds, if it does not."""
        try:
            self.find(evidence["source_ref"], evidence["pin"])
        except Missing as missing:
            return f"{evidence['source_ref']}: {missing}"
        return None


def is_watched(source_ref: str) -> bool:
    return source_ref[:5].lower() == "file:"


def _lines(data: bytes) -> list[str]:
    try:
        text = data.decode(encoding_of(data[:4]))
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]


def _hash(lines: list[str]) -> str:
    return digest("\n".join(lines), 16)


def _mark(line: str) -> int:
    """Enough of a line to pass over most places quickly, and too little to give its text away."""
    return crc32(line.encode()) & 0xFFFF

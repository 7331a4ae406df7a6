"""Evidence that is watched: pinning the text that a `file:` ref cites, and finding it again."""

import codecs
import re
from bisect import bisect_left
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from plans.issues import near
from plans.model import Cited, Json, digest
from workbench.source import paths
from workbench.source.text import Unreadable, source_text, split_lines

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

    def __init__(self, path: str, data: bytes) -> None:
        self._path, self._data = path, data
        self.lines = _format_1_lines(data)
        self._places: dict[tuple[int, int], dict[str, list[int]]] = {}

    @cached_property
    def shown(self) -> list[str]:
        """The lines as people are shown them. Those of a file that is no text are blank."""
        try:
            return split_lines(source_text(self._path, self._data).text)
        except Unreadable:
            return ["" for _ in self.lines]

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
        return self._text(path).shown

    def _text(self, path: str) -> _Text:
        if path not in self._files:
            data = self._read(path)
            if self._bytes > _BYTES_KEPT:
                self._files, self._hashes, self._bytes = {}, {}, 0
            self._files[path] = _Text(path, data)
            self._bytes += len(data)
        return self._files[path]

    def _hash_of(self, ref: Ref) -> str:
        """Hash the lines that a ref cites, once: many claims may cite one whole file."""
        if ref not in self._hashes:
            _, lines = self._select(ref, self._text(ref.path).lines)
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
        return self._select(ref, self.lines(ref.path))

    def _select(self, ref: Ref, lines: list[str]) -> tuple[int, list[str]]:
        if not ref.fragment:
            return 1, lines
        if ref.span is None:
            spans = self._spans(ref)
            start, _ = spans[0]
            return start, [line for first, last in spans for line in lines[first - 1 : last]]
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
            _, lines = self._select(ref, self._text(ref.path).lines)
        except Missing as missing:
            return Cited(source_ref, None, str(missing))
        pin: Json = {"hash": self._hash_of(ref)}
        if ref.span:
            pin |= {"lines": len(lines), "first": _mark(lines[0])}
            pin["copies"] = len(self._text(ref.path).places(pin))
        return Cited(source_ref, pin)

    def find(self, source_ref: str, pin: Json) -> tuple[int, list[str]]:
        """Like `cited`, for pinned text that may have moved. Raises Missing if it has changed."""
        return self.cited(self._locate(source_ref, pin))

    def _locate(self, source_ref: str, pin: Json) -> Ref:
        ref = self.ref(source_ref)
        if ref.span is None or "lines" not in pin:
            if self._hash_of(ref) == pin["hash"]:
                return ref
            raise Missing("the cited text has changed")
        (wanted, _), places = ref.span, self._text(ref.path).places(pin)
        after = bisect_left(places, wanted)
        nearest = places[max(after - 1, 0) : after + 1]
        # Where the file had the same text twice, the other copy must not vouch for the cited one.
        if wanted not in nearest and len(places) < max(pin.get("copies", 1), 1):
            raise Missing("the cited text was edited or removed")
        first = min(nearest, key=lambda place: abs(place - wanted))
        return Ref(ref.path, f"L{first}-L{first + pin['lines'] - 1}")

    def change(self, evidence: Json) -> str | None:
        """Why a pinned item of evidence no longer holds, if it does not."""
        try:
            self._locate(evidence["source_ref"], evidence["pin"])
        except Missing as missing:
            return f"{evidence['source_ref']}: {missing}"
        return None


def is_watched(source_ref: str) -> bool:
    return source_ref[:5].lower() == "file:"


def _format_1_lines(data: bytes) -> list[str]:
    """Decode a file for its pins. This is part of format 1: any change makes stored pins stale."""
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


def _mark(line: str) -> int:
    """Enough of a line to pass over most places quickly, and too little to give its text away."""
    return crc32(line.encode()) & 0xFFFF

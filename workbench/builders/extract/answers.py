"""Holding an output against the chunk that was handed out."""

from collections.abc import Collection
from pathlib import Path

from workbench.builders.extract.chunks import Chunk
from workbench.builders.extract.documents import read_document
from workbench.source.text import Unreadable


class Answer:
    """Which of its chunk's files an output speaks for."""

    def __init__(self, root: Path, chunk: Chunk) -> None:
        self.chunk = chunk
        self.changed = {
            path for path, checksum in chunk.checksums.items() if _checksum(root, path) != checksum
        }

    def objection(self, source: str) -> tuple[str, str] | None:
        """Return a code and the reason why nothing that was read from a file may be stored."""
        if source in self.changed:
            return "file_changed", f"{source} has changed since `extract` handed it out."
        if source not in self.chunk.checksums:
            return "not_in_chunk", f"Its source_file, {source}, is not among the chunk's files."
        return None

    def not_done(
        self,
        named: Collection[str],
        strays: Collection[str],
        read: Collection[str],
        unread: Collection[str],
    ) -> dict[str, str]:
        """Return the chunk's files that are still to do, each with the reason.

        Args:
            named: The source files of the output's nodes and edges.
            strays: Those of them that may be a slip for a file of the chunk.
            read: The files that its coverage says were read.
            unread: Those that it says were not.
        """
        asked, reasons = self.chunk.checksums, {}
        unnamed = [path for path in asked if path not in named]
        if read or unread:
            reason = "the output never names it, not even under `coverage`"
            reasons = {path: reason for path in unnamed if path not in read}
        if strays:
            # A file that gave nothing cannot be told from one whose path was misspelled.
            reason = f"the output never names it, but has the stray source_file {min(strays)!r}"
            reasons = dict.fromkeys(unnamed, reason)
        reasons |= {
            path: "the output says that it was not read" for path in unread if path in asked
        }
        return reasons | dict.fromkeys(self.changed, "it has changed since it was handed out")


def _checksum(root: Path, path: str) -> str | None:
    try:
        return read_document(root, path).checksum
    except Unreadable:
        return None

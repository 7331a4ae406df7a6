"""Checksums of changed code, by which a review knows what it has seen."""

from collections.abc import Iterable

from plans.model import digest, to_json
from workbench.source.diff.edits import TOP, Edit, Part, Text
from workbench.source.diff.files import Version


def code_checksum(version: Version | None, text: Text, symbol: str) -> str:
    """Hash a symbol's own lines in one version of a file, or the bytes of one that is no text."""
    if version and version.data is None:
        return version.digest or version.stamp
    return digest(to_json(text.own(symbol, with_blanks=symbol not in text.outer)), 16)


def part_checksum(edit: Edit, part: Part) -> str:
    """Hash a changed symbol as it was and as it is. An edit elsewhere in its file does not count."""
    old, new = edit.change
    before = code_checksum(old, edit.before, part.symbol)
    after = code_checksum(new, edit.after, part.symbol)
    modes = [one and one.mode for one in edit.change] if part.symbol == TOP else []
    return digest(to_json([edit.change.paths, part.symbol, before, after, modes]), 16)


def unit_id(parts: Iterable[tuple[Edit, Part]]) -> str:
    return "unit:" + digest(" ".join(sorted(part_checksum(*pair) for pair in parts)), 12)

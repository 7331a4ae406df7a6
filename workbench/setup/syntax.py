"""What a client's parser takes beyond plain JSON or TOML in UTF-8."""

from collections.abc import Collection, Iterator
from enum import Enum
from typing import NamedTuple

from plans.jsonc import to_strict, without_comments
from workbench.setup.files import TextFile, refusal


class Extra(Enum):
    """Something that editors save and some parsers reject, with its cure."""

    COMMENT = ("a comment", "Remove the comments.")
    TRAILING_COMMA = ("a trailing comma", "Remove the comma.")
    BOM = ("a byte order mark", "Save it as UTF-8 without BOM.")
    WIDE = ("UTF-16 or UTF-32 text", "Save it as UTF-8 without BOM.")


class Syntax(NamedTuple):
    """The extras that a client takes in one file, and those for which it does not say."""

    takes: Collection[Extra] = ()
    unknown: Collection[Extra] = ()

    def check(self, file: TextFile, client: str) -> list[str]:
        """Refuse a file that the client rejects. Return warnings of what it may reject."""
        faults, warnings = [], []
        for extra, place in _extras(file):
            what, cure = extra.value
            if extra in self.unknown:
                warnings.append(f"{place} has {what}, which {client} may reject. {cure}")
            elif extra not in self.takes:
                faults.append(f"{place} has {what}, so {client} cannot read the file. {cure}")
        if faults:
            raise refusal(" ".join(faults))
        return warnings


def _extras(file: TextFile) -> Iterator[tuple[Extra, str]]:
    """Yield each kind of extra in a file, with the first place that has it."""
    if file.encoding != "utf-8":
        yield Extra.BOM if file.encoding == "utf-8-sig" else Extra.WIDE, file.name
    if file.text is None or file.name.endswith(".toml"):
        return
    bare = without_comments(file.text)
    for extra, text, blanked in (
        (Extra.COMMENT, file.text, bare),
        (Extra.TRAILING_COMMA, bare, to_strict(file.text)),
    ):
        if text != blanked:
            first = next(at for at, character in enumerate(text) if character != blanked[at])
            lines = text[:first].split("\n")
            yield extra, f"{file.name}, line {len(lines)}, column {len(lines[-1]) + 1},"

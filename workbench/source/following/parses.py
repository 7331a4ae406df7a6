"""Parsing each version of a file as seldom as possible."""

from functools import lru_cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from workbench.source.languages.export_names import export_name
from workbench.source.languages.table import ending, parsed_as
from workbench.store.memo import Memo

if TYPE_CHECKING:
    from workbench.source.pins.file import CitedFile

_FILES_KEPT = 300


class Parses:
    """Keeps the latest parses for this command, and what they say of symbols in the memo."""

    def __init__(self, memo: Memo) -> None:
        self._memo = memo
        self.file = lru_cache(_FILES_KEPT)(_cited_file)

    def names(self, path: str, data: bytes | None) -> frozenset[str]:
        return frozenset(self._remembered("names", path, data) if data else ())

    def is_partial(self, path: str, data: bytes | None) -> bool:
        """Whether a file cannot be read or does not parse, so that it may have other symbols."""
        return data is None or bool(self._remembered("has_errors", path, data))

    def _remembered(self, attribute: str, path: str, data: bytes) -> Any:
        named = parsed_as(path, data)
        checksum = sha256(data).hexdigest()[:32]
        question = f"{attribute} {export_name(named)}{ending(named)} {checksum}"
        if self._memo.get(question) is None:
            self._memo.put(question, getattr(self.file(path, data), attribute))
        return self._memo.get(question)


def _cited_file(path: str, data: bytes) -> "CitedFile":
    from workbench.source.pins.file import CitedFile

    return CitedFile(path, data)

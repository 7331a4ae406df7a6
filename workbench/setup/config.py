"""A client's config while setup edits it. Nothing here writes to the disk."""

from collections.abc import Iterable
from typing import Any

from plans.model import Json
from workbench.setup import json_config, toml_config
from workbench.setup.entries import Entry, Found
from workbench.setup.files import TextFile, refusal
from workbench.setup.json_config import Keys
from workbench.setup.skill import fingerprint


class Config:
    """The text of a config, with entries added or removed.

    Args:
        file: The file as it is saved.
        before: The fingerprint of its text before setup first changed it, if it was there.
    """

    def __init__(self, file: TextFile, before: str | None) -> None:
        self.file, self.before, self.text = file, before, file.text
        self._format = toml_config if file.name.endswith(".toml") else json_config
        # What the text may have been before the entries that are removed so far, the barest last.
        self._earlier = [file.text or ""]

    @property
    def is_as_before(self) -> bool:
        return self.text is not None and fingerprint(self.text) == self.before

    def mark_as_before(self) -> None:
        """Make the present text the one that `--remove` restores."""
        self.before = None if self.text is None else fingerprint(self.text)

    def settings(self) -> Json:
        try:
            settings = self._format.parse(self.text or "")
        except (ValueError, RecursionError) as error:
            raise refusal(f"{self.file.name} cannot be parsed: {error}.") from None
        if not isinstance(settings, dict):
            raise refusal(f"{self.file.name} must be an object, with a table of servers or hooks.")
        return settings

    def find(self, entry: Entry) -> Found:
        try:
            return entry.find(self.settings())
        except ValueError as fault:
            raise refusal(f"{self.file.name} {fault}.") from None

    def add(self, keys: Keys, value: Any) -> str:
        """Insert a value, and return it as it would look in a file of its own."""
        shown: str = self._format.render(keys, value)
        text = self._format.added(self.text or "", keys, value, self.file.newline)
        if not self._differs_only_at(keys, self.text or "", text):
            entry = " ".join(shown.split())
            name = self.file.name
            raise refusal(f"The layout of {name} takes no new entry. Add it by hand: {entry}.")
        self.text, self._earlier = text, [text]
        return shown

    def remove(self, keys: Keys) -> bool:
        """Take a value out, unless something of the user's would go with it.

        A table, list or file that is then empty goes too, unless it was there before.
        """
        texts = self._without(keys, self._earlier)
        if not texts or not self._differs_only_at(keys, texts[-1], self.text or ""):
            return False
        self._earlier = texts
        text = next((text for text in texts if fingerprint(text) == self.before), texts[-1])
        self.text = text if text.strip() or fingerprint(text) == self.before else None
        return True

    def remove_header(self, header: Json) -> None:
        """Take out settings that came with the entries, if they were not there before."""
        for key, value in header.items():
            if self.is_as_before or self.settings().get(key) != value:
                continue
            texts = self._without([key], self._earlier)
            restores = any(fingerprint(text) == self.before for text in texts)
            if restores or self.settings() == header:
                self.remove([key])

    def _without(self, keys: Keys, texts: Iterable[str]) -> list[str]:
        newline = self.file.newline
        found = [one for text in texts for one in self._format.removed(text, keys, newline)]
        return list(dict.fromkeys(reversed(found)))[::-1]

    def _differs_only_at(self, keys: Keys, without: str, with_it: str) -> bool:
        """Whether two texts hold the same settings, but for one value that the second has."""
        try:
            expected, settings = self._format.parse(without), self._format.parse(with_it)
            holder = settings
            for key in keys[:-1]:
                holder = holder[key]
            del holder[keys[-1]]
        except (ValueError, LookupError):
            return False
        return bool(_pruned(settings) == _pruned(expected))


def _pruned(value: Any) -> Any:
    """Return settings without their empty tables and lists."""
    if not isinstance(value, dict):
        return value
    members = {key: _pruned(member) for key, member in value.items()}
    return {key: member for key, member in members.items() if member not in ({}, [])}

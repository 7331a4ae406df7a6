"""Resolving references again after a change: as few files as is safe, so it equals a clean build."""

import marshal
from collections.abc import Collection, Iterator
from typing import Any

from workbench.source.checkout import Checkout
from workbench.source.languages.base import Links
from workbench.source.languages.table import Language, language_of


class Linker:
    """One language of a checkout. It is the Project that the language's resolver sees."""

    def __init__(self, checkout: Checkout, language: Language) -> None:
        self._checkout, self._language = checkout, language
        # The config files that its resolver has read, and what was wrong with them.
        self._read: set[str] = checkout.cache.get("read", language.name, set())
        self.problems: dict[str, str] = {}
        self.is_whole = False

    @property
    def files(self) -> Collection[str]:
        return self._checkout.files

    def sources(self, language: str) -> list[str]:
        return self._checkout.sources(language)

    def surface(self, path: str) -> dict[str, Any] | None:
        is_own = language_of(path) is self._language
        return self._checkout.part("surface", path) if is_own else None

    def body(self, path: str) -> Any:
        return self._checkout.cache.get("body", self._checkout.content(path) or "")

    def read(self, path: str) -> str | None:
        self._read.add(path)
        return self._checkout.read(path)

    def problem(self, path: str, message: str) -> None:
        self.problems[path] = message

    def links(self) -> Iterator[tuple[str, Links | Exception]]:
        """The links of each file whose links may have changed."""
        paths = self._outdated()
        if paths is None:
            paths, self._read, self.is_whole = self.sources(self._language.name), set(), True
        resolver = None
        for path in paths:
            try:
                resolver = resolver or self._language.resolver(self)
                yield path, resolver.links(path)
            except (RecursionError, LookupError, TypeError, ValueError, AttributeError) as error:
                resolver = None  # its memo may be half made
                yield path, error
        if paths or self.is_whole:
            self._checkout.cache.put("read", self._language.name, self._read)

    def _outdated(self) -> list[str] | None:
        """None stands for all of them."""
        checkout = self._checkout
        if checkout.is_reshaped or self._read & checkout.edited:
            return None
        edited = {path for path in checkout.edited if language_of(path) is self._language}
        names: set[bytes] = set()
        kept = []
        for path in edited:
            old, new = (checkout.part("surface", path, before) for before in (True, False))
            if old is None or new is None:
                return None
            keys = {
                key for key in old.keys() | new.keys() if old.get(key, ...) != new.get(key, ...)
            }
            was, now = (self._symbols(path, before) for before in (True, False))
            for name in (key.rpartition(".")[2] for key in keys | (was ^ now)):
                # Special methods are called without being named.
                if not name.isidentifier() or name.startswith("__") or name == "constructor":
                    return None
                names.add(name.encode().lower())
            kept.append(marshal.dumps([value for key, value in new.items() if key not in keys]))
        if not names:
            return sorted(edited)
        if len(names) > 50 or any(_mentions(blob, names) for blob in kept):
            return None
        return self._mentioning(names, edited)

    def _symbols(self, path: str, before: bool) -> set[str]:
        outline = self._checkout.outline(path, before)
        return {symbol[0] for symbol in outline.symbols} if outline else set()

    def _mentioning(self, names: set[bytes], edited: set[str]) -> list[str] | None:
        """A changed entry is reached only by its name: from a body, or by way of another surface."""
        cache, found = self._checkout.cache, set(edited)
        for path in self.sources(self._language.name):
            if path not in edited:
                content = self._checkout.content(path) or ""
                if _mentions(cache.raw("surface", content) or b"", names):
                    return None
                if _mentions(cache.raw("body", content) or b"", names):
                    found.add(path)
        return sorted(found)


def _mentions(blob: bytes, names: set[bytes]) -> bool:
    lowered = blob.lower()  # PHP's names have no case
    return any(name in lowered for name in names)

"""Running a language's resolver, and choosing the files that it must see again after a change."""

import marshal
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from workbench.source.checkout import Checkout
from workbench.source.file_tree import FileTree, language_in, symbol_names
from workbench.source.languages.base import Links
from workbench.source.languages.table import Language
from workbench.source.text import Unreadable


class Linker:
    """One language of a file tree. It is the Project that the language's resolver sees."""

    def __init__(self, tree: FileTree, language: Language) -> None:
        self._tree, self._language = tree, language
        self.files, self.sources = tree.files, tree.sources
        # The config files that its resolver has read, and what was wrong with them.
        self.configs: set[str] = set()
        self.problems: dict[str, str] = {}
        self._broken: set[str] = set()

    def surface(self, path: str) -> dict[str, Any] | None:
        is_own = self._tree.language(path) is self._language
        return self._tree.part("surface", self._tree.content(path)) if is_own else None

    def body(self, path: str) -> Any:
        return self._tree.cache.get("body", self._tree.content(path) or "")

    def read(self, path: str) -> str | None:
        self.configs.add(path)
        with suppress(Unreadable):
            return self._tree.text(path)
        return None

    def manifest(self, path: str) -> Any:
        if path in self.files and path not in self._broken:
            self.configs.add(path)
            try:
                return self._tree.manifest(path)
            except Unreadable as reason:
                self._broken.add(path)
                self.problem(path, str(reason))
        return None

    def problem(self, path: str, message: str) -> None:
        self.problems[path] = message

    def links(self, paths: list[str]) -> Iterator[tuple[str, Links | Exception]]:
        """Yield the links of each file, or the error that its resolver raised."""
        resolver = None
        for path in paths:
            try:
                resolver = resolver or self._language.resolver(self)
                links = resolver.links(path)
            except (RecursionError, LookupError, TypeError, ValueError, AttributeError) as error:
                resolver = None  # its memo may be half made
                yield path, error
            else:
                links.keep_existing(self._tree.exists)
                yield path, links


def outdated(checkout: Checkout, language: Language, configs: set[str]) -> list[str] | None:
    """Return the files whose links may have changed, or None for all of them.

    They are as few as is safe: the result must equal a clean build.
    """
    if checkout.is_reshaped or configs & checkout.edited:
        return None
    edited = {path for path in checkout.edited if checkout.language(path) is language}
    was_own = {
        one for one in checkout.edited if language_in(checkout.content(one, True)) is language
    }
    if edited - was_own or was_own - edited:
        return None  # a `#!` line has changed, or a file could not be read
    names: set[bytes] = set()
    kept = []
    for path in edited:
        old, new = (
            checkout.part("surface", checkout.content(path, then)) for then in (True, False)
        )
        if old is None or new is None:
            return None
        keys = {key for key in old.keys() | new.keys() if old.get(key, ...) != new.get(key, ...)}
        was, now = (symbol_names(checkout.outline(path, before)) for before in (True, False))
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
    # A changed entry is reached only by its name: from a body, or by way of another surface.
    for path in filter(checkout.language, configs):  # such as a template that a component names
        with suppress(Unreadable):
            if _mentions(checkout.text(path).encode(), names):
                return None
    found = set(edited)
    for path in set(checkout.sources(language.name)) - edited:
        content = checkout.content(path) or ""
        if _mentions(checkout.cache.raw("surface", content) or b"", names):
            return None
        if _mentions(checkout.cache.raw("body", content) or b"", names):
            found.add(path)
    return sorted(found)


def _mentions(blob: bytes, names: set[bytes]) -> bool:
    lowered = blob.lower()  # PHP's names have no case
    return any(name in lowered for name in names)

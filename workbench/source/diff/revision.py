"""The code of a commit that is not checked out, parsed and resolved in memory."""

import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from workbench.source.checkout import MAX_FILE_BYTES
from workbench.source.diff import blobs
from workbench.source.languages.base import Links
from workbench.source.languages.table import LANGUAGES, Language, ending, language_of
from workbench.source.listing import why_unusable
from workbench.source.parsing import FORCE_HINT, PARTS, Job, Outline, parse_all, skipped
from workbench.source.paths import folders_of
from workbench.source.text import Unreadable, source_text
from workbench.store.cache import Cache
from workbench.workspace import FOLDER


class Parses:
    """Parses by content. Those that a build has cached are used, and new ones are not saved."""

    def __init__(self, cache: Cache, excluded: set[str], forced: set[str]) -> None:
        self.cache, self._excluded, self._forced = cache, excluded, forced

    def left_out(self, name: str, path: str) -> str | None:
        """Why a build would not list a file."""
        if path in self._excluded or f"/{FOLDER}/" in f"/{path}":
            return "it is excluded from the index"
        return why_unusable(name, stat.S_IFREG)

    def load(self, files: Iterable[tuple[str, bytes | str]]) -> list[str]:
        """What identifies each parse in the cache. A text in place of bytes says why there are none."""
        contents, jobs = [], {}
        for path, data in files:
            forced = path in self._forced
            if len(data) > MAX_FILE_BYTES and not forced:
                data = f"it is oversized (over 2 MiB); {FORCE_HINT}"
            if isinstance(data, str):
                contents.append(f"?{data}")
                self.cache.put_raw(PARTS[0], contents[-1], skipped(data)[0])
                continue
            contents.append(sha256(data).hexdigest()[:32] + ending(path) + "!" * forced)
            if self.cache.raw(PARTS[0], contents[-1]) is None:
                jobs[contents[-1]] = Job(path, data, forced)
        for content, parts in zip(jobs, parse_all(list(jobs.values()), None), strict=True):
            for name, blob in zip(PARTS, parts, strict=False):
                self.cache.put_raw(name, content, blob)
        return contents

    def outline(self, content: str) -> Outline:
        return Outline(*self.cache.get(PARTS[0], content))


class Revision:
    def __init__(self, root: Path, tree: str, parses: Parses) -> None:
        self._root, self.parses = root, parses
        self.stored: dict[str, str] = {}  # the object of each regular file
        self.files: set[str] = set()  # those that a build would list
        for name, mode, oid in blobs.entries(root, tree):
            if stat.S_ISREG(mode):
                self.stored[path := blobs.path_of(name)] = oid
                if not parses.left_out(name, path):
                    self.files.add(path)
        self.gaps: dict[str, str] = {}  # the files that were not fully read, and why
        sources = sorted(filter(language_of, self.files))
        data = dict(blobs.read(root, map(self.stored.__getitem__, sources)))
        loaded = parses.load((path, data[self.stored[path]]) for path in sources)
        self.contents = dict(zip(sources, loaded, strict=True))
        self._symbols: dict[str, set[str]] = {}
        for path, content in self.contents.items():
            outline = parses.outline(content)
            if reason := outline.skipped or outline.note:
                self.gaps[path] = reason
            if not outline.skipped:
                self._symbols[path] = {symbol[0] for symbol in outline.symbols}

    def read(self, path: str) -> bytes | str:
        if path not in self.stored:
            return "there is no such file"
        return next(blobs.read(self._root, [self.stored[path]]))[1]

    def sources(self, language: str) -> list[str]:
        return [path for path in self._symbols if language_of(path) is LANGUAGES[language]]

    def links(self) -> Iterator[tuple[str, Links]]:
        """As a build of this commit would find them."""
        folders = {folder for path in self.files for folder in folders_of(path)}

        def exists(path: str, symbol: str | None) -> bool:
            if symbol:
                return symbol in self._symbols.get(path, ())
            return path in self.files or path in folders

        for language in LANGUAGES.values():
            project, resolver = _Project(self, language), None
            for path in self.sources(language.name):
                try:
                    resolver = resolver or language.resolver(project)
                    links = resolver.links(path)
                except (RecursionError, LookupError, TypeError, ValueError, AttributeError):
                    resolver = None  # its memo may be half made
                    self.gaps[path] = "its references could not be resolved"
                    continue
                links.keep_existing(exists)
                yield path, links


class _Project:
    """One language of a revision, as its resolver sees it."""

    def __init__(self, revision: Revision, language: Language) -> None:
        self._revision, self._cache = revision, revision.parses.cache
        self._sources = {language.name: revision.sources(language.name)}
        self._surfaces = {
            path: self._cache.get("surface", revision.contents[path])
            for path in self._sources[language.name]
        }

    @property
    def files(self) -> Collection[str]:
        return self._revision.files

    def sources(self, language: str) -> list[str]:
        return self._sources.get(language) or self._revision.sources(language)

    def surface(self, path: str) -> dict[str, Any] | None:
        return self._surfaces.get(path)

    def body(self, path: str) -> Any:
        return self._cache.get("body", self._revision.contents[path])

    def read(self, path: str) -> str | None:
        data = self._revision.read(path) if path in self.files else ""
        with suppress(Unreadable):
            return None if isinstance(data, str) else source_text(path, data).text
        return None

    def problem(self, path: str, message: str) -> None:
        self._revision.gaps[path] = message

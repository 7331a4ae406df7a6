"""The code of a commit that is not checked out, parsed and resolved in memory."""

import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from workbench.source.diff import blobs
from workbench.source.file_tree import (
    MAX_INDEXED_BYTES,
    OVERSIZED,
    FileTree,
    content_id,
    may_be_source,
    parse_into,
)
from workbench.source.languages.base import Links
from workbench.source.languages.table import LANGUAGES, language_of, parsed_as
from workbench.source.linking import Linker
from workbench.source.listing import why_unusable
from workbench.source.parsing import Job, Outline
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
        """Parse files, and return their content ids. A str in place of bytes says why there are none."""
        contents, jobs = [], {}
        for path, data in files:
            forced = path in self._forced
            if isinstance(data, str) or (len(data) > MAX_INDEXED_BYTES and not forced):
                reason = data if isinstance(data, str) else OVERSIZED
                content = f"?{reason}"
                self.cache.put("outline", content, tuple(Outline(reason)))
            else:
                job = Job(path, data, forced)
                jobs[content := content_id(job)] = job
            contents.append(content)
        with parse_into(self.cache, jobs) as parsed:
            list(parsed)
        return contents

    def outline(self, content: str) -> Outline:
        return Outline(*self.cache.get("outline", content))


class Revision(FileTree):
    def __init__(self, root: Path, tree: str, parses: Parses) -> None:
        super().__init__(parses.cache)
        self._root = root
        self.stored: dict[str, str] = {}  # the object of each regular file
        self.files: set[str] = set()  # those that a build would list
        for name, mode, oid in blobs.entries(root, tree):
            if stat.S_ISREG(mode):
                self.stored[path := blobs.path_of(name)] = oid
                if not parses.left_out(name, path):
                    self.files.add(path)
        self.gaps: dict[str, str] = {}  # the files that were not fully read, and why
        candidates = sorted(filter(may_be_source, self.files))
        data = dict(blobs.read(root, map(self.stored.__getitem__, candidates)))
        files = {path: data[self.stored[path]] for path in candidates}
        self._parsed_as = {
            path: parsed_as(path, data) for path, data in files.items() if isinstance(data, bytes)
        }
        sources = [path for path in candidates if _is_source(path, files[path])]
        loaded = parses.load((path, files[path]) for path in sources)
        self._contents = dict(zip(sources, loaded, strict=True))
        self._parsed: list[str] = []
        for path, content in self._contents.items():
            outline = parses.outline(content)
            if reason := outline.skipped or outline.note:
                self.gaps[path] = reason
            if not outline.skipped:
                self._parsed.append(path)

    def read(self, path: str) -> bytes | str:
        """Return the bytes of a file, or the reason why there are none."""
        if path not in self.stored:
            return "there is no such file"
        [(_, data)] = blobs.read(self._root, [self.stored[path]])
        return data

    def text(self, path: str) -> str:
        data = self.read(path) if path in self.files else "it is not among the listed files"
        if isinstance(data, str):
            raise Unreadable(data)
        return source_text(path, data).text

    def content(self, path: str) -> str | None:
        return self._contents.get(path)

    def parsed_as(self, path: str) -> str:
        return self._parsed_as.get(path, path)

    def sources(self, language: str) -> list[str]:
        return [path for path in self._parsed if self.language(path) is LANGUAGES[language]]

    def links(self) -> Iterator[tuple[str, Links]]:
        """Yield each file's links, as a build of this commit would find them."""
        for language in LANGUAGES.values():
            linker = Linker(self, language)
            for path, links in linker.links(self.sources(language.name)):
                if isinstance(links, Exception):
                    self.gaps[path] = "its references could not be resolved"
                else:
                    yield path, links
            self.gaps |= linker.problems


def _is_source(path: str, data: bytes | str) -> bool:
    return language_of(parsed_as(path, data) if isinstance(data, bytes) else path) is not None

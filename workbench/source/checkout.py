"""The checkout as a build sees it: its files, what changed since the last build, and their parses."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from hashlib import sha256

from workbench.config import Config
from workbench.source import codeowners
from workbench.source.file_tree import (
    MAX_INDEXED_BYTES,
    OVERSIZED,
    FileTree,
    content_id,
    language_in,
    may_be_source,
    parse_into,
)
from workbench.source.head import find_head
from workbench.source.languages.table import ending, language_of
from workbench.source.listing import Stamp, list_files
from workbench.source.parsing import PARTS, Job, Outline
from workbench.source.text import Unreadable, source_text
from workbench.store.cache import Cache
from workbench.workspace import Workspace

_SPARE_PARSES = 2000  # of contents that no file has now, kept for the next branch switch


class Checkout(FileTree):
    """The working tree. Making one is cheap: it reads only files whose size or times differ."""

    def __init__(self, workspace: Workspace, config: Config, cache: Cache) -> None:
        super().__init__(cache)
        self.workspace, self.config = workspace, config
        self.listing = list_files(workspace, config)
        self.files = self.listing.stamps.keys()
        # For each file its stamp and content, or None where nothing has read it.
        self._before: dict[str, tuple[Stamp, str] | None] = cache.get("state", "files", {})
        self._now: dict[str, tuple[Stamp, str] | None] = {}
        self._data: dict[str, bytes] = {}
        self.added: set[str] = self.files - self._before.keys()
        self.removed: set[str] = self._before.keys() - self.files
        self.edited: set[str] = set()
        self.lossy: set[str] = set()  # the files read so far that had undecodable bytes
        for path, stamp in self.listing.stamps.items():
            known = self._now[path] = self._before.get(path)
            if known:
                old_stamp, content = known
                if (stamp is None or stamp != old_stamp) and self._load(path) != content:
                    self.edited.add(path)
            elif path in self.added and may_be_source(path):
                self._load(path)
                if not self.content(path):
                    self._data.pop(path, None)  # it is no script
        # CODEOWNERS counts even where its folder is excluded.
        self.codeowners = codeowners.find(workspace.root)
        self.head = find_head(workspace, config.build_history)
        # What the index rests on beside the listed files, and which of that is not as it was.
        self._marks = {"owners": _checksum(self.codeowners), "history": _checksum(self.head)}
        marks = cache.get("state", "marks", {})
        self.moved = {name for name, mark in self._marks.items() if marks.get(name) != mark}
        if (due := cache.get("state", "history due")) and due <= time.time():
            self.moved.add("history")  # a commit that was dated in the future no longer is

    @property
    def changed(self) -> set[str]:
        return self.added | self.removed | self.edited

    @property
    def is_outdated(self) -> bool:
        return self.cache.is_blank or bool(self.changed or self.moved)

    @property
    def is_reshaped(self) -> bool:
        """Whether files came or went."""
        return bool(self.added or self.removed)

    @property
    def is_restamped(self) -> bool:
        return self._now != self._before

    def _load(self, path: str) -> str:
        """Read a file, and return its content id."""
        stamp = self.listing.stamps[path]
        name = self.listing.spellings.get(path, path)
        try:
            with open(self.workspace.root / name, "rb", opener=_not_following) as file:
                most = -1 if path in self.listing.forced else MAX_INDEXED_BYTES + 1
                data = file.read(most)
            if len(data) == most:
                raise Unreadable(OVERSIZED)
            self._data[path] = data
            content = content_id(self._job(path))
        except Unreadable as reason:
            content = f"?{reason}"
        except OSError as error:
            content, stamp = f"?it cannot be read ({error.strerror})", None
        self._now[path] = stamp, content
        return content

    def text(self, path: str, keep: bool = True) -> str:
        """Return the text of any listed file. From now on an edit of it is noticed.

        Unless `keep`, its bytes are let go, and a later call reads them again.
        """
        if path not in self.files:
            raise Unreadable("it is not among the listed files")
        if path not in self._data:
            known = self._now[path]
            content = self._load(path)
            if known and known != self._now[path]:
                # It changed under this build; the next will see it.
                _, old_content = known
                self._now[path] = None, old_content
            if content.startswith("?"):
                raise Unreadable(content[1:])
        text, is_lossy = source_text(path, self._data[path] if keep else self._data.pop(path))
        if is_lossy:
            self.lossy.add(path)
        return text

    @contextmanager
    def parse(self, progress: Callable[[int, int], None] | None) -> Iterator[Iterator[str]]:
        """Start on the parses that the cache lacks, and give each changed file once it is ready."""
        paths = sorted(self.changed)
        jobs = {
            content: self._job(path)
            for path in paths
            if (content := self.content(path)) and not content.startswith("?")
        }
        self._data = {path: data for path, data in self._data.items() if not self.content(path)}

        def ready(parsed: Iterator[str]) -> Iterator[str]:
            waiting = set(jobs)
            for path in paths:
                while self.content(path) in waiting:
                    waiting.remove(next(parsed))
                yield path

        with parse_into(self.cache, jobs, progress) as parsed:
            yield ready(parsed)

    def _job(self, path: str) -> Job:
        return Job(path, self._data[path], path in self.listing.forced)

    def content(self, path: str, before: bool = False) -> str | None:
        """Return the content id of a source file, now or at the last build."""
        _, content = (self._before if before else self._now).get(path) or (None, None)
        return content if language_of(path) or language_in(content) else None

    def parsed_as(self, path: str) -> str:
        _, content = self._now.get(path) or (None, "?")
        return (
            path if ending(path) or content.startswith("?") else path + ending(content.rstrip("!"))
        )

    def outline(self, path: str, before: bool = False) -> Outline | None:
        return self._outline(self.content(path, before))

    @cached_property
    def _by_language(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        parsed = self.cache.names("surface")
        for path, known in self._now.items():
            if known and (language := self.language(path)) and self.content(path) in parsed:
                found.setdefault(language.name, []).append(path)
        return {name: sorted(paths) for name, paths in found.items()}

    def sources(self, language: str) -> list[str]:
        return self._by_language.get(language, [])

    def remember(self) -> None:
        """Put this state in the cache for the next build, and drop the oldest unused parses."""
        self.cache.put("state", "files", self._now)
        self.cache.put("state", "marks", self._marks)
        if retired := _contents(self._before.get(path) for path in self.removed | self.edited):
            used = set(_contents(self._now.values()))
            spare = dict.fromkeys([*retired, *self.cache.get("state", "spare", [])])
            unused = [content for content in spare if content not in used]
            for content in unused[_SPARE_PARSES:]:
                for name in PARTS:
                    self.cache.put_raw(name, content, None)
            self.cache.put("state", "spare", unused[:_SPARE_PARSES])


def _checksum(value: object) -> bytes:
    return sha256(repr(value).encode()).digest()


def _contents(states: Iterable[tuple[Stamp, str] | None]) -> list[str]:
    return [content for _, content in filter(None, states)]


def _not_following(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0))

"""The checkout as a build sees it: its files, what changed since the last build, and their parses."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from typing import Any

from workbench.config import Config
from workbench.source import codeowners
from workbench.source.head import find_head
from workbench.source.languages.table import ending, language_of
from workbench.source.listing import Stamp, list_files
from workbench.source.parsing import FORCE_HINT, PARTS, Job, Outline, parse_all
from workbench.source.text import Unreadable, source_text
from workbench.store.cache import Cache
from workbench.workspace import Workspace

MAX_FILE_BYTES = 2 * 1024 * 1024
_SPARE_PARSES = 2000  # of contents that no file has now, kept for the next branch switch


class Checkout:
    """Making one is cheap: it lists the files, and reads only those whose size or times differ."""

    def __init__(self, workspace: Workspace, config: Config, cache: Cache) -> None:
        self.workspace, self.config, self.cache = workspace, config, cache
        self.listing = list_files(workspace, config)
        self.files = self.listing.stamps.keys()
        # For each file its stamp and content, or None where nothing has read it.
        self._before: dict[str, tuple[Stamp, str] | None] = cache.get("state", "files", {})
        self._now: dict[str, tuple[Stamp, str] | None] = {}
        self._data: dict[str, bytes] = {}
        self._parts: dict[tuple[str, str], Any] = {}
        self.added: set[str] = self.files - self._before.keys()
        self.removed: set[str] = self._before.keys() - self.files
        self.edited: set[str] = set()
        self.lossy: set[str] = set()  # the files read so far that had undecodable bytes
        for path, stamp in self.listing.stamps.items():
            known = self._now[path] = self._before.get(path)
            if known and (stamp is None or stamp != known[0]):
                if self._load(path) != known[1]:
                    self.edited.add(path)
            elif not known and path in self.added and language_of(path):
                self._load(path)
        # CODEOWNERS counts even where its folder is excluded.
        self.codeowners = codeowners.find(workspace.root)
        self.head = find_head(workspace, config.build_history)
        # What the index rests on beside the listed files, and which of that is not as it was.
        self._marks = {"owners": _mark(self.codeowners), "history": _mark(self.head)}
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
        """Read a file, and return what identifies its parse."""
        stamp = self.listing.stamps[path]
        name = self.listing.spellings.get(path, path)
        try:
            with open(self.workspace.root / name, "rb", opener=_not_following) as file:
                most = -1 if path in self.listing.forced else MAX_FILE_BYTES + 1
                data = file.read(most)
            if len(data) == most:
                raise Unreadable(f"it is oversized (over 2 MiB); {FORCE_HINT}")
            content = sha256(data).hexdigest()[:32] + ending(path) + "!" * (most < 0)
            self._data[path] = data
        except Unreadable as reason:
            content = f"?{reason}"
        except OSError as error:
            content, stamp = f"?it cannot be read ({error.strerror})", None
        self._now[path] = stamp, content
        return content

    def read(self, path: str) -> str | None:
        """Like `must_read`, but None if there is no text."""
        with suppress(Unreadable):
            return self.must_read(path)
        return None

    def must_read(self, path: str) -> str:
        """The text of any listed file. From now on an edit of it is noticed."""
        if path not in self.files:
            raise Unreadable("it is not among the listed files")
        if path not in self._data:
            known = self._now[path]
            content = self._load(path)
            if known and known != self._now[path]:
                # It changed under this build; the next will see it.
                self._now[path] = None, known[1]
            if content[0] == "?":
                raise Unreadable(content[1:])
        text, is_lossy = source_text(path, self._data[path])
        if is_lossy:
            self.lossy.add(path)
        return text

    def parse(self, progress: Callable[[int, int], None] | None) -> None:
        """Fill the cache with the parses that it lacks."""
        jobs = {}
        for path in sorted(self.added | self.edited):
            content = self.content(path)
            if content and content[0] != "?" and self.cache.raw(PARTS[0], content) is None:
                jobs[content] = Job(path, self._data[path], path in self.listing.forced)
        for content, parts in zip(jobs, parse_all(list(jobs.values()), progress), strict=True):
            for name, blob in zip(PARTS, parts, strict=False):
                self.cache.put_raw(name, content, blob)
        self._data = {path: data for path, data in self._data.items() if not language_of(path)}

    def content(self, path: str, before: bool = False) -> str | None:
        """What identifies the parse of a source file, now or at the last build."""
        known = (self._before if before else self._now).get(path)
        return known[1] if known and language_of(path) else None

    def part(self, name: str, path: str, before: bool = False) -> Any:
        content = self.content(path, before)
        if content is None:
            return None
        if (name, content) not in self._parts:
            self._parts[name, content] = self.cache.get(name, content)
        return self._parts[name, content]

    def outline(self, path: str, before: bool = False) -> Outline | None:
        """None for a file of no known language."""
        content = self.content(path, before)
        if content is None:
            return None
        return (
            Outline(content[1:])
            if content[0] == "?"
            else Outline(*self.part("outline", path, before))
        )

    @cached_property
    def _by_language(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        parsed = self.cache.names("surface")
        for path, known in self._now.items():
            if known and known[1] in parsed and (language := language_of(path)):
                found.setdefault(language.name, []).append(path)
        return {name: sorted(paths) for name, paths in found.items()}

    def sources(self, language: str) -> list[str]:
        """The parsed files of a language, sorted."""
        return self._by_language.get(language, [])

    def remember(self) -> None:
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


def _mark(value: object) -> bytes:
    return sha256(repr(value).encode()).digest()


def _contents(states: Iterable[tuple[Stamp, str] | None]) -> list[str]:
    return [known[1] for known in states if known]


def _not_following(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0))

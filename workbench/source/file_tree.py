"""What the checkout and a commit have in common: files, with their parses."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from functools import cached_property
from hashlib import sha256
from typing import Any

from workbench.source.languages.export_names import export_name
from workbench.source.languages.table import Language, ending, language_of, parsed_as
from workbench.source.parsing import FORCE_HINT, PARTS, Job, Outline, Parts, parse_all
from workbench.source.paths import folders_of
from workbench.store.cache import Cache

MAX_INDEXED_BYTES = 2 * 1024 * 1024
OVERSIZED = f"it is oversized (over 2 MiB); {FORCE_HINT}"


class FileTree(ABC):
    """Listed files. A parse is cached under a content id, which is "?" and a reason if there is none."""

    files: Set[str]

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self._parts: dict[tuple[str, str], Any] = {}
        self._manifests: dict[str, Any] = {}
        self._symbols: dict[str, set[str]] = {}

    @abstractmethod
    def text(self, path: str) -> str:
        """Return the text of a listed file, or raise Unreadable."""

    @abstractmethod
    def content(self, path: str) -> str | None:
        """Return the content id of a source file, and None for any other."""

    @abstractmethod
    def sources(self, language: str) -> list[str]:
        """Return the parsed files of a language, sorted."""

    @abstractmethod
    def parsed_as(self, path: str) -> str:
        """Return the path, and for a script with no ending, add the one of its `#!` line."""

    def language(self, path: str) -> Language | None:
        """Return a file's language, by its ending or else by its `#!` line."""
        return language_of(path) or language_in(self.content(path))

    def manifest(self, path: str) -> Any:
        """Parse a manifest, once for all who ask. Raises Unreadable."""
        from workbench.source.manifests.formats import parse_manifest

        if path not in self._manifests:
            self._manifests[path] = parse_manifest(path, self.text(path))
        return self._manifests[path]

    def part(self, name: str, content: str | None) -> Any:
        """Return one of the PARTS of a parse, or None."""
        if content is None:
            return None
        if (name, content) not in self._parts:
            self._parts[name, content] = self.cache.get(name, content)
        return self._parts[name, content]

    def outline(self, path: str) -> Outline | None:
        """Return a file's outline, or None if it is in no known language."""
        return self._outline(self.content(path))

    def role_in_text(self, path: str) -> str | None:
        """Return the role that a file's content shows. A script with no ending is there to be run."""
        outline = self.outline(path)
        return outline.role or (None if ending(path) else "entry_point") if outline else None

    def _outline(self, content: str | None) -> Outline | None:
        if content is None:
            return None
        if content.startswith("?"):
            return Outline(content[1:])
        return Outline(*self.part("outline", content))

    def exists(self, path: str, symbol: str | None) -> bool:
        """Whether there is such a file or folder, or such a symbol in the file."""
        if not symbol:
            return path in self.files or path in self._folders
        if path not in self._symbols:
            self._symbols[path] = symbol_names(self.outline(path))
        return symbol in self._symbols[path]

    @cached_property
    def _folders(self) -> set[str]:
        return {folder for path in self.files for folder in folders_of(path)}


def symbol_names(outline: Outline | None) -> set[str]:
    return {name for name, *_ in outline.symbols} if outline else set()


def content_id(job: Job) -> str:
    """Return what identifies the parse of a file."""
    path = parsed_as(job.path, job.data)
    checksum = sha256(job.data).hexdigest()[:32]
    return checksum + export_name(path) + ending(path) + ("!" if job.forced else "")


def language_in(content: str | None) -> Language | None:
    """Return the language that a content id names."""
    return language_of(content.rstrip("!")) if content and not content.startswith("?") else None


def may_be_source(path: str) -> bool:
    """Whether a file is in a known language, or has no ending and so may be a script."""
    return language_of(path) is not None or not ending(path)


@contextmanager
def parse_into(
    cache: Cache, jobs: dict[str, Job], progress: Callable[[int, int], None] | None = None
) -> Iterator[Iterator[str]]:
    """Start on the parses that the cache lacks, and give each job's id once its parse is there.

    The jobs are by content id, and are done in order.
    """
    new = {content: job for content, job in jobs.items() if cache.raw("outline", content) is None}

    def cached(parses: Iterator[Parts]) -> Iterator[str]:
        done = 0
        for content in jobs:
            if content in new:
                for name, blob in zip(PARTS, next(parses), strict=False):
                    cache.put_raw(name, content, blob)
                done += 1
                if progress:
                    progress(done, len(new))
            yield content

    with parse_all(list(new.values())) as parses:
        yield cached(parses)

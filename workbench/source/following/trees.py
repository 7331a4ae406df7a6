"""Which places exist, on disk or in a commit."""

import os
import stat
import unicodedata
from abc import ABC, abstractmethod
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from workbench.source import paths
from workbench.source.languages.table import ending
from workbench.source.place import Place
from workbench.store.memo import Memo

_MAX_FILE_BYTES = 20 * 1024 * 1024
_LITTER = ("__pycache__", ".DS_Store")  # what stays behind when git moves a folder's files


def names_of(memo: Memo, path: str, data: bytes | None) -> frozenset[str]:
    """Return the symbols in these bytes, which are parsed only the first time they are seen."""
    return frozenset(_remembered(memo, "names", path, data) if data else ())


def _remembered(memo: Memo, attribute: str, path: str, data: bytes) -> Any:
    """Return an attribute of the parsed file, from the memo if it is there."""
    question = f"{attribute} {ending(path)} {sha256(data).hexdigest()[:32]}"
    if memo.get(question) is None:
        from workbench.source.pins.file import CitedFile

        memo.put(question, getattr(CitedFile(path, data), attribute))
    return memo.get(question)


class Tree(ABC):
    def __init__(self, root: Path, memo: Memo) -> None:
        self._root, self._memo = root, memo
        self._names: dict[str, frozenset[str]] = {}

    @abstractmethod
    def has_file(self, path: str) -> bool: ...

    @abstractmethod
    def has_folder(self, path: str) -> bool: ...

    @abstractmethod
    def _read(self, path: str) -> bytes | None: ...

    def names(self, path: str) -> frozenset[str]:
        if path not in self._names:
            data = self._read(path) if self.has_file(path) else None
            self._names[path] = names_of(self._memo, path, data)
        return self._names[path]

    def is_partial(self, path: str) -> bool:
        """Whether a file cannot be read or does not parse, so that it may have other symbols."""
        if not self.has_file(path):
            return False
        data = self._read(path)
        return data is None or bool(_remembered(self._memo, "has_errors", path, data))

    def has(self, place: Place) -> bool:
        if place.symbol:
            return place.symbol in self.names(place.path)
        return self.has_file(place.path) or self.has_folder(place.path)


class DiskTree(Tree):
    """The working tree. Git is not run."""

    def has_file(self, path: str) -> bool:
        return paths.on_disk(self._root, path) is not None

    def has_folder(self, path: str) -> bool:
        for spelling in {path, unicodedata.normalize("NFD", path)}:
            for _, folders, files in os.walk(self._root / spelling):
                if any(name not in _LITTER for name in files):
                    return True
                folders[:] = [name for name in folders if name not in _LITTER]
        return path == "."

    def _read(self, path: str) -> bytes | None:
        file = paths.on_disk(self._root, path)
        try:
            return file.read_bytes() if file and file.stat().st_size <= _MAX_FILE_BYTES else None
        except OSError:
            return None


class CommitTree(Tree):
    def __init__(self, root: Path, memo: Memo, commit: str) -> None:
        super().__init__(root, memo)
        self._commit = commit
        self._data: dict[str, bytes | str] = {}

    @cached_property
    def files(self) -> dict[str, str]:
        """The object of each file."""
        from workbench.source.diff import blobs

        return {
            blobs.path_of(name): oid
            for name, mode, oid in blobs.entries(self._root, self._commit)
            if stat.S_ISREG(mode) or stat.S_ISLNK(mode)
        }

    @cached_property
    def _folders(self) -> set[str]:
        nearest = {paths.folder_of(path) for path in self.files}
        return nearest.union(["."], *map(paths.folders_of, nearest))

    def has_file(self, path: str) -> bool:
        return path in self.files

    def has_folder(self, path: str) -> bool:
        return path in self._folders

    def load(self, places: list[Place]) -> None:
        """Read the files of many symbols at once, ahead of `has`."""
        from workbench.source.diff import blobs

        oids = {self.files.get(path) for path, symbol in places if symbol}
        self._data.update(blobs.read(self._root, filter(None, oids - self._data.keys())))

    def _read(self, path: str) -> bytes | None:
        from workbench.source.diff import blobs

        if (oid := self.files[path]) not in self._data:
            self._data.update(blobs.read(self._root, [oid]))
        data = self._data[oid]
        return data if isinstance(data, bytes) else None

"""Which places exist, on disk or in a commit."""

import os
import stat
import unicodedata
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path

from workbench.source import paths
from workbench.source.following.parses import Parses
from workbench.source.place import Place

_LITTER = ("__pycache__", ".DS_Store")  # what stays behind when git moves a folder's files


class Tree(ABC):
    def __init__(self, root: Path, parses: Parses) -> None:
        self._root, self._parses = root, parses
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
            self._names[path] = self._parses.names(path, data)
        return self._names[path]

    def is_partial(self, path: str) -> bool:
        return self.has_file(path) and self._parses.is_partial(path, self._read(path))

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
        try:
            return paths.read_on_disk(self._root, path)
        except OSError:
            return None


class CommitTree(Tree):
    def __init__(self, root: Path, parses: Parses, commit: str) -> None:
        super().__init__(root, parses)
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
